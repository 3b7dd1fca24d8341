"""The engine's figures and verdicts for Python, which cannot run most kernels. They change nothing."""

from typing import Annotated, Any

import numpy as np
from numpy import bool_, float64, int64

from kamigym.engine.accounts import max_stamina, stamina_now
from kamigym.engine.auctions import auction_price
from kamigym.engine.call import begin, new_call
from kamigym.engine.conditions import check_conditions, day_phase, measure
from kamigym.engine.liquidation import check_killer, check_victim, recoil, split_bounty, threshold
from kamigym.engine.pools import swap_output
from kamigym.engine.quests import check_accept, check_finish
from kamigym.engine.refusals import Refusal
from kamigym.engine.shops import listing_quote
from kamigym.engine.skills import check_prerequisites, check_upgrade
from kamigym.engine.stats import HOUR_S, PER_MILLE
from kamigym.engine.vitals import REST_RATE_SCALE, intensity, node_multiplier, project, strain_ratio
from kamigym.jit.compile import array_type, entry, kernel, record_type
from kamigym.jit.store import Block, record
from kamigym.transactions.base import Verb
from kamigym.world.rules.codes import NONE, BonusType, Quantity, State
from kamigym.world.rules.compiled import STAT_LIMIT, Rules, as_rules
from kamigym.world.state.core_rows import KAMI, Kami
from kamigym.world.state.world import World, as_world

_VITALS = record(
    health=int64,
    bounty=int64,
    hourly_health=float64,
    hourly_mean=float64,  # what each hour since the last sync is paid
    hourly_spot=float64,  # how fast the bounty grows now, which is more, as that mean rises too
    **dict.fromkeys(("threshold", "spoils", "salvage", "recoil"), int64),
    is_killable=bool_,
    is_modelled=bool_,
)
_Vitals = Annotated[Any, record_type(_VITALS)]
_VitalsList = Annotated[np.ndarray, array_type(_VITALS)]
_Kamis = Annotated[np.ndarray, array_type(KAMI)]
_Table = Annotated[np.ndarray, array_type(int64, 2)]


@kernel
def _rates(rules: Rules, kami: Kami, now: int, out: _Vitals) -> None:
    if kami.state == State.RESTING:
        out.hourly_health = kami.rest_rate * HOUR_S / REST_RATE_SCALE
    elif kami.state == State.HARVESTING and out.health > 0:
        minutes = max(0, now - kami.harvest_reset_at) // 60
        mean = kami.fertility + intensity(rules, kami, minutes)
        growth = (intensity(rules, kami, minutes + 60) - intensity(rules, kami, minutes)) / HOUR_S
        spot = mean + growth * (now - kami.harvest_synced_at)
        hourly = max(0, rules.bounty_boost + kami.bonus[BonusType.HARV_BOUNTY_BOOST]) * HOUR_S
        scale = hourly / rules.bounty_divisor
        multiplier = (kami.multiplier or rules.nodes[kami.node].multiplier) / PER_MILLE
        numerator, denominator = strain_ratio(rules, kami)
        out.hourly_mean, out.hourly_spot = mean * scale * multiplier, spot * scale * multiplier
        out.hourly_health = -spot * scale * max(numerator, 0) / denominator


@kernel
def _preview(rules: Rules, killer: Kami, victim: Kami, out: _Vitals) -> None:
    lowest = min(killer.violence, killer.harmony, victim.violence, victim.harmony)
    highest = max(killer.violence, killer.harmony, victim.violence, victim.harmony)
    out.is_modelled = lowest >= 0 and highest < STAT_LIMIT
    if out.is_modelled:
        out.threshold = threshold(rules, killer, victim)
        out.salvage, out.spoils = split_bounty(rules, killer, victim, out.bounty)
        out.recoil = recoil(rules, killer, victim, out.spoils)
        out.is_killable = victim.row != killer.row and not check_victim(rules, killer, victim, out.health)


@entry
def _vitals(now: int, rules_block: Block, kamis: _Kamis, killers: _Kamis, out: _VitalsList) -> None:
    rules = as_rules(rules_block)
    for row in range(len(kamis)):
        out[row].health, out[row].bounty = project(rules, kamis[row], now)
        _rates(rules, kamis[row], now, out[row])
        if len(killers):
            _preview(rules, killers[0], kamis[row], out[row])


def vitals_of(world: World, rules: Rules, rows: Any, killer: int = NONE) -> np.ndarray:
    """With what the kami in the row `killer` would make of each. A projection writes, so it gets copies."""
    out, killers = np.zeros(len(rows), _VITALS), world.kamis.take([killer][: killer != NONE])
    _vitals(world.now, rules.block, world.kamis.take(rows), killers, out)
    return out


@entry
def killer_refusal(world_block: Block, rules_block: Block, row: int, health: int) -> int:
    """Of a kami that an account has."""
    world = as_world(world_block)
    return check_killer(world, as_rules(rules_block), world.kamis[row].owner, world.kamis[row], health)


@entry
def stamina_of(world_block: Block, rules_block: Block, row: int) -> tuple[int, int]:
    """Now, and at most."""
    world = as_world(world_block)
    return stamina_now(world, as_rules(rules_block), world.accounts[row]), max_stamina(world.accounts[row])


@entry
def multiplier_of(world_block: Block, rules_block: Block, node: int) -> int:
    return node_multiplier(as_world(world_block), as_rules(rules_block), node)


@entry
def phase_at(now: int) -> int:
    return day_phase(now)


@entry
def shop_price(world_block: Block, rules_block: Block, row: int, buying: bool) -> int:
    """Of one unit, or 0 if there is none."""
    return listing_quote(as_world(world_block), as_rules(rules_block), row, 1, buying)[1]


@entry
def ticket_price(world_block: Block, rules_block: Block, row: int) -> int:
    """Of one unit at an auction, or 0 if there is none."""
    return auction_price(as_world(world_block), as_rules(rules_block), row, 1)


@entry
def swap_pays(world_block: Block, rules_block: Block, pool: int, side: int, amount: int) -> int:
    return swap_output(as_world(world_block), as_rules(rules_block), pool, side, amount)


@entry
def _judge_quests(world_block: Block, rules_block: Block, account: int, out: _Table) -> None:
    world, rules, call = as_world(world_block), as_rules(rules_block), new_call()
    for row in range(len(rules.quests)):
        requirements = rules.quests[row].requirements
        out[row, 0] = check_conditions(world, rules, requirements, account, NONE, Refusal.REQUIREMENTS)
        out[row, 1] = check_accept(world, rules, account, row)
        begin(call, Verb.COMPLETE_QUEST, account, row)
        out[row, 2] = check_finish(world, rules, call)


def quest_refusals(world: World, rules: Rules, account: int) -> list[list[int]]:
    """For each quest: by its requirements alone, of accepting it, and of completing it."""
    out = np.zeros((len(rules.quests), 3), int64)
    _judge_quests(world.block, rules.block, account, out)
    return list(out.tolist())


@entry
def measured(world_block: Block, rules_block: Block, row: int, account: int) -> tuple[int, int]:
    """What an objective measures now, and whether it holds. The second is NONE if it has no model."""
    world, rules = as_world(world_block), as_rules(rules_block)
    condition = rules.conditions[row]
    if condition.quantity == Quantity.UNMODELLED:
        return 0, NONE
    amount = measure(world, rules, condition, account, NONE)
    return amount, 1 if condition.low <= amount <= condition.high else 0


@entry
def _judge_skills(world_block: Block, rules_block: Block, row: int, out: _Table) -> None:
    world, rules = as_world(world_block), as_rules(rules_block)
    kami = world.kamis[row]
    for skill in range(len(rules.skills)):
        out[skill, 0] = check_prerequisites(world, rules, kami, skill)
        out[skill, 1] = check_upgrade(world, rules, kami.owner, kami, skill)


def skill_refusals(world: World, rules: Rules, row: int) -> list[list[int]]:
    """For each skill of a kami that an account has: by its prerequisites alone, and of an upgrade now."""
    out = np.zeros((len(rules.skills), 2), int64)
    _judge_skills(world.block, rules.block, row, out)
    return list(out.tolist())
