"""The engine's front door: check any call, and run it."""

from typing import Annotated

import numpy as np

from kamigym.engine import (
    accounts,
    batches,
    dispatch_full,
    items,
    liquidation,
    pools,
    shops,
    skills,
    transfers,
)
from kamigym.engine.call import Call
from kamigym.engine.refusals import REFUSALS, Refusal
from kamigym.engine.vitals import health_now
from kamigym.jit.compile import array_type, entry, kernel
from kamigym.jit.memory import copy_block
from kamigym.jit.store import Block
from kamigym.transactions.base import Verb
from kamigym.world.rules.codes import NONE, HarvestState
from kamigym.world.rules.compiled import Rules, as_rules
from kamigym.world.state.offchain import CALL
from kamigym.world.state.world import World, as_world

Calls = Annotated[np.ndarray, array_type(CALL)]


@kernel
def _check_liquidation(world: World, rules: Rules, call: Call) -> int:
    if call.kamis[0] == NONE or world.kamis[call.kamis[0]].harvest_state == HarvestState.NEVER_STARTED:
        return Refusal.NOT_A_HARVEST
    if call.kamis[1] == NONE:
        return Refusal.NO_KAMI
    victim, killer = world.kamis[call.kamis[0]], world.kamis[call.kamis[1]]
    health, victim_health = health_now(world, rules, killer), health_now(world, rules, victim)
    return liquidation.check_liquidate(world, rules, call.account, killer, health, victim, victim_health)


@kernel
def _check_kami_call(world: World, rules: Rules, call: Call) -> int:
    verb, account = call.verb, call.account
    if verb == Verb.UPGRADE_SKILL and call.index == NONE:
        return Refusal.NO_SKILL
    if call.kamis[0] == NONE:
        if verb == Verb.UPGRADE_SKILL:
            return Refusal.NOT_A_SKILL_HOLDER
        return Refusal.NOT_A_KAMI if verb == Verb.RESPEC else Refusal.NO_KAMI
    kami = world.kamis[call.kamis[0]]
    if verb == Verb.USE_ITEM:
        return items.check_use_item(world, rules, account, kami, call.items[0])
    if verb == Verb.LEVEL_UP:
        return skills.check_level_up(rules, account, kami)
    if verb == Verb.UPGRADE_SKILL:
        return skills.check_upgrade(world, rules, account, kami, call.index)
    if verb == Verb.RESPEC:
        return skills.check_respec(world, rules, account, kami)
    return items.check_onyx_revive(world, rules, account, kami)


@kernel
def check(world: World, rules: Rules, call: Call) -> int:
    """Why the call would be refused, without changing anything. See `apply` for the exception."""
    verb = call.verb
    if verb >= Verb.ACCEPT_QUEST:
        return dispatch_full.check(world, rules, call)
    if verb == Verb.REGISTER:
        return accounts.check_register(world, call)
    if call.account == NONE or not world.accounts[call.account].registered:
        return Refusal.NO_ACCOUNT if verb == Verb.TRANSFER else Refusal.NO_OPERATOR
    if verb == Verb.START or verb == Verb.COLLECT or verb == Verb.STOP:
        return batches.check_harvests(world, rules, call)
    if verb == Verb.MOVE:
        return accounts.check_move(world, rules, call.account, call.index)
    if verb == Verb.LIQUIDATE:
        return _check_liquidation(world, rules, call)
    if verb == Verb.USE_ACCOUNT_ITEM:
        return items.check_account_item(world, rules, call.account, call.items[0], call.amounts[0])
    if verb == Verb.BUY or verb == Verb.SELL:
        return shops.check_order(world, rules, call)
    if verb == Verb.SWAP or verb == Verb.ADD_LIQUIDITY or verb == Verb.REMOVE_LIQUIDITY:
        return pools.check_pool_call(world, rules, call)
    if verb == Verb.TRANSFER or verb == Verb.BURN:
        return transfers.check_parting(world, rules, call)
    return _check_kami_call(world, rules, call)


@kernel
def _apply_kami_call(world: World, rules: Rules, call: Call) -> None:
    verb, kami = call.verb, world.kamis[call.kamis[0]]
    if verb == Verb.USE_ITEM:
        items.use_item(world, rules, kami, call.items[0])
    elif verb == Verb.LIQUIDATE:
        liquidation.liquidate(world, rules, world.kamis[call.kamis[1]], kami)
    elif verb == Verb.LEVEL_UP:
        skills.level_up(world, rules, kami)
    elif verb == Verb.UPGRADE_SKILL:
        skills.upgrade(world, rules, kami, call.index)
    elif verb == Verb.RESPEC:
        skills.respec(world, rules, kami)
    else:
        items.onyx_revive(world, rules, kami)


@kernel
def apply(world: World, rules: Rules, call: Call) -> int:
    """Run a call that has passed `check`.

    Entries that depend on each other (a kami named twice, several lines of items) can still be
    refused half-way. No action of the table and no rival makes such a call; others use `apply_whole`.
    """
    verb = call.verb
    if verb == Verb.START or verb == Verb.COLLECT or verb == Verb.STOP:
        return batches.run_harvests(world, rules, call)
    if verb >= Verb.ACCEPT_QUEST:
        return dispatch_full.apply(world, rules, call)
    if verb == Verb.BUY or verb == Verb.SELL:
        return shops.run_order(world, rules, call)
    if verb == Verb.TRANSFER or verb == Verb.BURN:
        return transfers.part_with(world, rules, call)
    if verb == Verb.MOVE:
        accounts.move(world, rules, call.account, call.index)
    elif verb == Verb.REGISTER:
        accounts.register(world, rules, call)
    elif verb == Verb.USE_ACCOUNT_ITEM:
        items.use_account_item(world, rules, call.account, call.items[0], call.amounts[0])
    elif verb == Verb.SWAP or verb == Verb.ADD_LIQUIDITY or verb == Verb.REMOVE_LIQUIDITY:
        pools.run_pool_call(world, rules, call)
    else:
        _apply_kami_call(world, rules, call)
    return Refusal.OK


@kernel
def _may_stop_half_way(call: Call) -> bool:
    verb = call.verb
    if verb == Verb.BUY or verb == Verb.SELL or verb == Verb.TRANSFER or verb == Verb.BURN:
        return call.item_count > 1
    if verb == Verb.START or verb == Verb.COLLECT or verb == Verb.STOP:
        return call.kami_count > 1
    return verb == Verb.MINT or verb == Verb.REVEAL_KAMIS


@kernel
def apply_whole(world: Block, spare: Block, rules: Rules, call: Call) -> int:
    """`apply`, undone if it is refused half-way. `spare` is scratch memory of the world's size."""
    keeps_copy = _may_stop_half_way(call)
    if keeps_copy:
        copy_block(world, spare)
    refusal = apply(as_world(world), rules, call)
    if refusal and keeps_copy:
        copy_block(spare, world)
    return refusal


@entry
def _transact(world: Block, spare: Block, rules_block: Block, calls: Calls) -> int:
    rules = as_rules(rules_block)
    return check(as_world(world), rules, calls[0]) or apply_whole(world, spare, rules, calls[0])


def transact(world: World, rules: Rules, calls: np.ndarray) -> Refusal:
    """Run one call as the chain would: whole, or not at all."""
    return REFUSALS[_transact(world.block, np.empty_like(world.block), rules.block, calls)]
