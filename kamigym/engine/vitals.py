"""What time does to a kami. Nothing ticks: a sync settles the whole stretch since the last one."""

import numpy as np

from kamigym.engine.bonuses import expire, lasting
from kamigym.engine.refusals import Refusal
from kamigym.engine.stats import PER_MILLE, adjusted_health
from kamigym.jit.compile import entry, inlined, kernel
from kamigym.jit.store import Block
from kamigym.jit.wide import div, mul_div
from kamigym.world.rules.codes import BonusEnding, BonusType, State
from kamigym.world.rules.compiled import Rules, as_rules
from kamigym.world.state.core_rows import NOT_PROJECTED, Kami
from kamigym.world.state.world import World, as_world

REST_RATE_SCALE = 10**9
_MAX_STRETCH_BOUNTY = 2**25  # reached only by years without any strain


@kernel
def strain_ratio(rules: Rules, kami: Kami) -> tuple[int, int]:
    """Health lost per unit of bounty, as a numerator and a denominator."""
    numerator = rules.strain_gain * (rules.strain_boost + kami.bonus[BonusType.STND_STRAIN_BOOST])
    return numerator, rules.strain_divisor * (kami.harmony + rules.strain_harmony)


@kernel
def strain(rules: Rules, kami: Kami, bounty: int) -> int:
    numerator, denominator = strain_ratio(rules, kami)
    return div(bounty * max(numerator, 0) + denominator - 1, denominator)


@kernel
def intensity(rules: Rules, kami: Kami, minutes: int) -> int:
    """The part of the yield that grows while a kami is left alone, in units a second x 10**6."""
    boost = rules.intensity_boost + max(0, kami.bonus[BonusType.HARV_INTENSITY_BOOST])
    points = rules.intensity_violence * kami.violence + minutes
    return div(rules.intensity_gain * points * boost, rules.intensity_divisor)


@inlined
def _harvested(rules: Rules, kami: Kami, now: int) -> int:
    """The bounty since the last sync. The rate at its end is paid for all of it, until health runs out."""
    kami.projected_lasts_s, stretch_s = 0, now - kami.harvest_synced_at
    if kami.health <= 0:
        return 0
    undisturbed_s = max(0, now - kami.harvest_reset_at)
    minutes = div(undisturbed_s, 60)
    rate = kami.fertility + intensity(rules, kami, minutes)
    boost = max(0, rules.bounty_boost + kami.bonus[BonusType.HARV_BOUNTY_BOOST])
    bounty = mul_div(rate * stretch_s, boost, rules.bounty_divisor)
    if 0 < stretch_s - kami.projected_for_s < 60 and rate * boost > 0 and bounty < _MAX_STRETCH_BOUNTY:
        # It is looked at often, so work out when the next unit or the next minute comes.
        lacking = (bounty + 1) * rules.bounty_divisor - rate * stretch_s * boost
        kami.projected_lasts_s = min(div(lacking - 1, rate * boost), 59 - (undisturbed_s - 60 * minutes))
    bounty = min(bounty, _MAX_STRETCH_BOUNTY)
    numerator, denominator = strain_ratio(rules, kami)
    starves = numerator > 0 and bounty * numerator > kami.health * denominator
    return div(kami.health * denominator, numerator) if starves else bounty


@kernel
def _project_harvest(rules: Rules, kami: Kami, now: int) -> None:
    harvested = _harvested(rules, kami, now)
    multiplier = kami.multiplier if kami.multiplier else rules.nodes[kami.node].multiplier
    kami.projected_gain = div(harvested * multiplier + PER_MILLE // 2, PER_MILLE)
    kami.projected_health = adjusted_health(kami, -strain(rules, kami, harvested))
    kami.projected_for_s = now - kami.harvest_synced_at


@inlined
def project(rules: Rules, kami: Kami, now: int) -> tuple[int, int]:
    """The health and the unclaimed bounty that a sync at `now` would leave.

    Deciding, checking and syncing all ask at the same second, so the kami keeps the last answer.
    """
    if kami.state == State.RESTING:
        return adjusted_health(kami, max(0, (now - kami.synced_at) * kami.rest_rate) // REST_RATE_SCALE), 0
    if kami.state != State.HARVESTING:
        return kami.health, 0
    if now == kami.harvest_synced_at:
        return kami.health, max(kami.bounty, 0)
    if np.uint64(now - kami.harvest_synced_at - kami.projected_for_s) > np.uint64(kami.projected_lasts_s):
        _project_harvest(rules, kami, now)
    return kami.projected_health, max(kami.bounty, 0) + kami.projected_gain


@inlined
def health_now(world: World, rules: Rules, kami: Kami) -> int:
    return project(rules, kami, world.now)[0]


@inlined
def node_multiplier(world: World, rules: Rules, node: int) -> int:
    """Per mille. A harvest keeps the one that it found at its last sync."""
    return world.rich_multiplier if node == world.rich_node else rules.nodes[node].multiplier


@inlined
def sync(world: World, rules: Rules, kami: Kami) -> None:
    kami.health, bounty = project(rules, kami, world.now)
    kami.synced_at, kami.projected_for_s = world.now, NOT_PROJECTED
    if kami.state == State.HARVESTING:
        kami.bounty = bounty
        kami.multiplier = node_multiplier(world, rules, kami.node)
        kami.harvest_synced_at = world.now


@inlined
def can_sync(rules: Rules, kami: Kami, after_endings: int) -> bool:
    """False where a sum of bonuses is so far below zero that the contracts' unsigned maths reverts."""
    if not kami.endings & after_endings and not kami.overdrawn:
        return True
    if kami.state == State.RESTING:
        return lasting(rules, kami, BonusType.REST_METABOLISM_BOOST, after_endings) >= 0
    return kami.state != State.HARVESTING or (
        lasting(rules, kami, BonusType.STND_STRAIN_BOOST, after_endings) >= -rules.strain_boost
        and lasting(rules, kami, BonusType.HARV_BOUNTY_BOOST, after_endings) >= -rules.bounty_boost
    )


@kernel
def set_cooldown(world: World, rules: Rules, kami: Kami) -> None:
    kami.ready_at = world.now + max(0, rules.cooldown_s + kami.bonus[BonusType.STND_COOLDOWN_SHIFT])
    expire(world, rules, kami, BonusEnding.UPON_COOLDOWN_SET)


@kernel
def is_near(world: World, rules: Rules, kami: Kami) -> bool:
    """Whether the kami is in its owner's room, as it always is unless it harvests."""
    here = rules.nodes[max(kami.node, 0)].room == world.accounts[kami.owner].room
    return here | (kami.state != State.HARVESTING)


@kernel
def room_of(world: World, rules: Rules, kami: Kami) -> int:
    """0 for a kami that no account has."""
    if kami.state == State.HARVESTING:
        return rules.nodes[kami.node].room
    return world.accounts[kami.owner].room if kami.owner >= 0 else 0


@kernel
def check_mine_in(account: int, kami: Kami, state: int) -> int:
    """`state` is RESTING or HARVESTING."""
    if kami.owner != account:
        return Refusal.NOT_MINE
    if kami.state != state:
        return Refusal.NOT_RESTING if state == State.RESTING else Refusal.NOT_HARVESTING
    return Refusal.OK


@inlined
def check_fit(rules: Rules, kami: Kami, health: int) -> int:
    """The sync and the check for starving that follows it. `health` is projected to now."""
    if not can_sync(rules, kami, 0):
        return Refusal.BAD_BONUS
    return Refusal.OK if health > 0 else Refusal.STARVING


@kernel
def check_ready(world: World, account: int, kami: Kami, state: int) -> int:
    refusal = check_mine_in(account, kami, state)
    return Refusal.ON_COOLDOWN if not refusal and world.now < kami.ready_at else refusal


@entry
def _projected(world_block: Block, rules_block: Block, row: int) -> tuple[int, int]:
    world = as_world(world_block)
    return project(as_rules(rules_block), world.kamis[row], world.now)


def projected(world: World, rules: Rules, row: int) -> tuple[int, int]:
    """`project` to now, for Python."""
    return _projected(world.block, rules.block, row)


def health_of(world: World, rules: Rules, row: int) -> int:
    return projected(world, rules, row)[0]
