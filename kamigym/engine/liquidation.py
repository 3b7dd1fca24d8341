"""One kami killing another."""

import numpy as np

from kamigym.engine.bonuses import expire
from kamigym.engine.call import Call
from kamigym.engine.conditions import at_node
from kamigym.engine.harvest import end_harvest
from kamigym.engine.inventory import credit
from kamigym.engine.marks import count
from kamigym.engine.refusals import Refusal
from kamigym.engine.stats import adjusted_health
from kamigym.engine.vitals import (
    can_sync,
    check_fit,
    check_ready,
    health_now,
    is_near,
    set_cooldown,
    strain,
    sync,
)
from kamigym.jit.compile import inlined, kernel
from kamigym.jit.wide import div
from kamigym.world.rules.codes import NONE, BonusEnding, BonusType, HarvestState, Matchup, State
from kamigym.world.rules.compiled import STAT_LIMIT, Rules, Share
from kamigym.world.rules.counters import CounterEvent
from kamigym.world.state.core_rows import Kami
from kamigym.world.state.world import World


@inlined
def threshold(rules: Rules, killer: Kami, victim: Kami) -> int:
    """The killer can liquidate the victim while its health is below this."""
    matchup = np.uint8(rules.matchups[np.uint8(killer.hand), np.uint8(victim.body)])  # no test for a sign
    efficacy = rules.attack_efficacy[matchup]
    ratio = killer.bonus[BonusType.ATK_THRESHOLD_RATIO] - victim.bonus[BonusType.DEF_THRESHOLD_RATIO]
    efficacy += ratio * ((matchup == Matchup.STRONG) | (matchup == Matchup.SPECIAL))
    shift = killer.bonus[BonusType.ATK_THRESHOLD_SHIFT] - victim.bonus[BonusType.DEF_THRESHOLD_SHIFT]
    animosity = rules.animosity[min(killer.violence, STAT_LIMIT - 1), min(victim.harmony, STAT_LIMIT - 1)]
    reach = animosity * max(0, efficacy) + rules.threshold_shift_scale * shift
    return div(max(0, reach) * victim.max_health, rules.threshold_divisor)


@kernel
def _share(share: Share, amount: int, power: int, bonus: int) -> int:
    return amount * min(share.whole, share.base + share.per_power * power + bonus) // share.whole


@kernel
def split_bounty(rules: Rules, killer: Kami, victim: Kami, bounty: int) -> tuple[int, int]:
    """The victim's salvage and the killer's spoils. The rest is destroyed."""
    salvage = _share(rules.salvage, bounty, victim.power, victim.bonus[BonusType.DEF_SALVAGE_RATIO])
    return salvage, _share(
        rules.spoils, bounty - salvage, killer.power, killer.bonus[BonusType.ATK_SPOILS_RATIO]
    )


@kernel
def recoil(rules: Rules, killer: Kami, victim: Kami, spoils: int) -> int:
    karma = rules.karma[victim.violence, killer.harmony]
    karma += max(0, rules.karma_efficacy[rules.matchups[victim.hand, killer.body]])
    boost = killer.bonus[BonusType.ATK_RECOIL_BOOST] + victim.bonus[BonusType.DEF_RECOIL_BOOST]
    return karma * strain(rules, killer, spoils) * max(0, rules.recoil_boost + boost) // rules.recoil_divisor


@kernel
def check_killer(world: World, rules: Rules, account: int, killer: Kami, health: int) -> int:
    """The checks that do not depend on the victim."""
    refusal = check_ready(world, account, killer, State.HARVESTING) or check_fit(rules, killer, health)
    return Refusal.NODE_TOO_FAR if not refusal and not is_near(world, rules, killer) else refusal


@inlined
def check_victim(rules: Rules, killer: Kami, victim: Kami, victim_health: int) -> int:
    """The checks on a victim that harvests on the killer's node."""
    if max(killer.violence, killer.harmony, victim.violence, victim.harmony) >= STAT_LIMIT:
        return Refusal.UNMODELLED
    if victim_health >= threshold(rules, killer, victim):
        return Refusal.TOO_WEAK
    lowest_stat = min(killer.violence, killer.harmony, victim.violence, victim.harmony)
    lowest_bonus = min(killer.bonus[BonusType.ATK_SPOILS_RATIO], victim.bonus[BonusType.DEF_SALVAGE_RATIO])
    return (
        Refusal.OK
        if lowest_stat > 0 and lowest_bonus >= 0 and can_sync(rules, victim, 0)
        else Refusal.BAD_BONUS
    )


@kernel
def check_liquidate(world: World, rules: Rules, call: Call) -> int:
    """All the checks, with the victim's two put in their place among the killer's."""
    if call.kamis[0] == NONE or world.kamis[call.kamis[0]].harvest_state == HarvestState.NEVER_STARTED:
        return Refusal.NOT_A_HARVEST
    if call.kamis[1] == NONE:
        return Refusal.NO_KAMI
    account, victim, killer = call.account, world.kamis[call.kamis[0]], world.kamis[call.kamis[1]]
    refusal = check_ready(world, account, killer, State.HARVESTING)
    if not refusal and victim.harvest_state != HarvestState.ACTIVE:
        return Refusal.HARVEST_INACTIVE
    refusal = check_killer(world, rules, account, killer, health_now(world, rules, killer))
    if (not refusal or refusal == Refusal.NODE_TOO_FAR) and victim.node != killer.node:
        return Refusal.TARGET_TOO_FAR
    return refusal or check_victim(rules, killer, victim, health_now(world, rules, victim))


@kernel
def _log(world: World, killer: Kami, victim: Kami, salvage: int, spoils: int) -> None:
    kill = world.kills[world.kills_logged % len(world.kills)]
    kill.at, kill.node = world.now, victim.node
    kill.bounty, kill.salvage, kill.spoils = victim.bounty, salvage, spoils
    kill.killer, kill.killer_owner = killer.index, killer.owner
    kill.victim, kill.victim_owner = victim.index, victim.owner
    world.kills_logged += 1


@kernel
def liquidate(world: World, rules: Rules, call: Call) -> None:
    victim, killer = world.kamis[call.kamis[0]], world.kamis[call.kamis[1]]
    sync(world, rules, killer)
    sync(world, rules, victim)
    salvage, spoils = split_bounty(rules, killer, victim, victim.bounty)
    if len(world.kills):
        _log(world, killer, victim, salvage, spoils)
    if salvage > 0:
        item = rules.musu if rules.salvage_in_musu else rules.nodes[victim.node].item
        credit(world, rules, victim.owner, item, salvage)
        victim.xp += salvage
    killer.bounty += spoils
    killer.health = adjusted_health(killer, -recoil(rules, killer, victim, spoils))
    if rules.obol != NONE:
        credit(world, rules, killer.owner, rules.obol, 1)
    count(world, rules, killer.owner, CounterEvent.KILLED, at_node(world, victim.node), 1)
    count(world, rules, victim.owner, CounterEvent.WAS_KILLED, 0, 1)
    if 0 <= victim.owner < len(world.agents):
        world.agents[victim.owner].deaths += 1
    expire(world, rules, killer, BonusEnding.UPON_LIQUIDATION | BonusEnding.UPON_KILL_OR_KILLED)
    set_cooldown(world, rules, killer)
    victim.health = 0
    if len(world.graves):
        world.graves[victim.node].latest_at = world.now
    end_harvest(world, rules, victim, State.DEAD)
    expire(world, rules, victim, BonusEnding.UPON_DEATH | BonusEnding.UPON_KILL_OR_KILLED)
