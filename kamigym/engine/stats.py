"""A kami's stats, and the rates that follow from them."""

from kamigym.jit.compile import inlined, kernel
from kamigym.world.rules.codes import NONE, Affinity, BonusType, HarvestState, Stat
from kamigym.world.rules.compiled import Efficacy, Rules
from kamigym.world.state.core_rows import NOT_PROJECTED, STATS_CHANGE, Kami
from kamigym.world.state.world import World

PER_MILLE = 1000
HOUR_S = 3600


@kernel
def boosted(points: int, boost: int) -> int:
    return max(0, (PER_MILLE + boost) * points) // PER_MILLE


@kernel
def total(kami: Kami, stat: int) -> int:
    own = kami.stats[stat]
    points = own.base + own.shift + kami.bonus[BonusType.STAT_HEALTH_SHIFT + stat]
    return boosted(points, own.boost + kami.bonus[BonusType.STAT_HEALTH_BOOST + stat])


@kernel
def _trait_efficacy(bonuses: Efficacy, trait: int, side: int, boost: int) -> int:
    """Written without branches, since affinities are random."""
    normal = trait == Affinity.NORMAL
    neutral = normal | (side == Affinity.NORMAL) | (side == Affinity.EMPTY) | (trait == Affinity.EMPTY)
    half_boost = (boost + (boost < 0)) >> 1  # rounded toward zero
    facing = (trait == side) * (bonuses.match + boost + bonuses.clash) - bonuses.clash
    return neutral * (bonuses.neutral + normal * half_boost) + (not neutral) * facing


@inlined
def efficacy(rules: Rules, kami: Kami, node: int) -> int:
    """How well the kami's body and hand suit the node, per mille."""
    for_body, for_hand = rules.nodes[node].affinities[0], rules.nodes[node].affinities[1]
    if (kami.body == for_hand) | ((kami.body != for_body) & (kami.hand == for_body)):
        for_body, for_hand = for_hand, for_body
    boost = kami.bonus[BonusType.HARV_FERTILITY_BOOST]
    body = _trait_efficacy(rules.body_efficacy, kami.body, for_body, boost)
    return max(
        0, rules.efficacy_base + body + _trait_efficacy(rules.hand_efficacy, kami.hand, for_hand, boost)
    )


@inlined
def fertility_with(gain: int, rules: Rules, kami: Kami, node: int) -> int:
    return gain * kami.power * efficacy(rules, kami, node) // HOUR_S


@inlined
def fertility(rules: Rules, kami: Kami, node: int) -> int:
    """The steady part of the yield, in units a second x 10**6."""
    return fertility_with(rules.fertility_gain, rules, kami, node)


@kernel
def refresh(world: World, rules: Rules, kami: Kami) -> None:
    """Recompute the derived fields, after a change of stat or bonus."""
    kami.max_health = total(kami, Stat.HEALTH)
    kami.power = total(kami, Stat.POWER)
    kami.violence = total(kami, Stat.VIOLENCE)
    kami.harmony = total(kami, Stat.HARMONY)
    metabolism = rules.rest_boost + kami.bonus[BonusType.REST_METABOLISM_BOOST]
    kami.rest_rate = rules.rest_gain * (kami.harmony + rules.rest_harmony) * metabolism // HOUR_S
    kami.fertility = 0 if kami.node == NONE else fertility(rules, kami, kami.node)
    kami.overdrawn = (
        kami.bonus[BonusType.REST_METABOLISM_BOOST] < 0
        or kami.bonus[BonusType.STND_STRAIN_BOOST] < -rules.strain_boost
        or kami.bonus[BonusType.HARV_BOUNTY_BOOST] < -rules.bounty_boost
    )
    kami.version += 1
    kami.projected_for_s = NOT_PROJECTED
    if kami.harvest_state == HarvestState.ACTIVE:
        world.nodes[kami.node].version += STATS_CHANGE


@kernel
def adjusted_health(kami: Kami, change: int) -> int:
    """No change means no clamp: health can stay above a maximum that has fallen."""
    return kami.health if change == 0 else min(max(kami.health + change, 0), kami.max_health)


@kernel
def grant(world: World, rules: Rules, kami: Kami, stat: int, shift: int, boost: int, amount: int) -> None:
    if shift != 0 or boost != 0:
        kami.stats[stat].shift += shift
        kami.stats[stat].boost += boost
        refresh(world, rules, kami)
    current = (kami.health if stat == Stat.HEALTH else kami.stats[stat].current) + amount
    if amount > 0:
        current = min(max(current, 0), total(kami, stat))
    if stat == Stat.HEALTH:
        kami.health = current
    else:
        kami.stats[stat].current = current
