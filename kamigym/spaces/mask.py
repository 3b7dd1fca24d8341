"""Which entries of the action table would succeed now, by the engine's own checks."""

from typing import Annotated, Any

import numpy as np

from kamigym.engine import accounts, harvest, items, liquidation, pools, shops, skills
from kamigym.engine.call import new_call
from kamigym.engine.vitals import is_near
from kamigym.jit.compile import array_type, inlined, kernel, record_type
from kamigym.jit.memory import stack_allocator
from kamigym.jit.store import record
from kamigym.jit.wide import never_inline, trailing_zeros
from kamigym.meter.tariff import MAX_TRANSACTION_GAS, Tariff, check_sendable
from kamigym.spaces import table
from kamigym.spaces.decoder import decode, next_skill, offered
from kamigym.spaces.features import LISTING_SLOTS
from kamigym.spaces.herd import herd_batches, is_endangered, is_rested, is_weak
from kamigym.spaces.table import BUY_AMOUNTS, SKILL_COLUMNS, SWAPS, PartyAction
from kamigym.world.rules.codes import NONE, State
from kamigym.world.rules.compiled import Rules
from kamigym.world.state.core_rows import Kami
from kamigym.world.state.offchain import (
    EXIT_SLOTS,
    ITEM_SLOTS,
    KAMI_ITEM_SLOTS,
    NAMED_BATCHES,
    RIVAL_SLOTS,
    Ledger,
    View,
)
from kamigym.world.state.prefetch import warm_first_tables
from kamigym.world.state.world import World

Mask = Annotated[np.ndarray, array_type(np.int8)]
_DOSES = record(by_state=(np.int64, len(State)))
Doses = Annotated[Any, record_type(_DOSES)]
_new_doses = stack_allocator(_DOSES)
_KNOWN = 1 << KAMI_ITEM_SLOTS  # so that no answer is 0


@kernel
def _at_rest(world: World, rules: Rules, view: View, account: int, slot: int, mask: Mask) -> None:
    member, bit = view.party[slot], 1 << slot
    kami, node = world.kamis[member.kami], rules.rooms[world.accounts[account].room].node
    if node != NONE and not harvest.check_start(world, rules, account, kami, member.health, node):
        mask[table.START + slot] = 1
        view.batches[PartyAction.START_READY] |= bit
        view.batches[PartyAction.START_RESTED] |= bit * is_rested(kami, member.health)
    mask[table.LEVEL_UP + slot] = not skills.check_level_up(rules, account, kami)
    if kami.skill_points >= rules.cheapest_skill and not skills.check_pupil(rules, account, kami):
        for column in range(SKILL_COLUMNS):
            skill = next_skill(world, rules, kami, column)
            if skill != NONE:
                refusal = skills.check_upgrade(world, rules, account, kami, skill)
                mask[table.UPGRADE_SKILL + slot * SKILL_COLUMNS + column] = not refusal


@kernel
def _at_harvest(world: World, rules: Rules, view: View, account: int, slot: int, mask: Mask) -> None:
    member, bit = view.party[slot], 1 << slot
    kami = world.kamis[member.kami]
    if not harvest.check_claim(world, rules, account, kami, member.health):
        mask[table.COLLECT + slot] = mask[table.STOP + slot] = 1
        view.batches[PartyAction.COLLECT_READY] |= bit
        view.batches[PartyAction.STOP_READY] |= bit
        view.batches[PartyAction.STOP_WEAK] |= bit * is_weak(kami, member.health)
        endangered = is_endangered(kami, member.health, member.kill_line)
        view.batches[PartyAction.STOP_ENDANGERED] |= bit * endangered
    if view.rival_count and not liquidation.check_killer(world, rules, account, kami, member.health):
        for rival in range(view.rival_count):
            victim = view.rivals[rival]
            refusal = liquidation.check_victim(rules, kami, world.kamis[victim.kami], victim.health)
            mask[table.LIQUIDATE + slot * RIVAL_SLOTS + rival] = not refusal


@kernel
def _usable_items(world: World, rules: Rules, view: View, account: int) -> int:
    """A bit for each item slot that passes the checks which are the same for every kami."""
    usable = 0
    for slot in range(KAMI_ITEM_SLOTS):
        item = view.items[slot]
        if not (items.check_for_kami(rules, item) or items.check_stock(world, rules, account, item, 1)):
            usable |= 1 << slot
    return usable


@inlined
def _doses(world: World, rules: Rules, view: View, kami: Kami, usable: int, known: Doses) -> int:
    """A bit for each item slot that this kami can take. `known` has what holds for a whole state."""
    is_plain = not (kami.endings or kami.overdrawn)
    if is_plain and known.by_state[kami.state]:
        return known.by_state[kami.state]
    doses = _KNOWN
    while usable:
        slot, usable = trailing_zeros(usable), usable & (usable - 1)
        doses |= (not items.check_dose(world, rules, kami, view.items[slot])) << slot
        is_plain &= rules.items[view.items[slot]].states != NONE
    if is_plain:
        known.by_state[kami.state] = doses
    return doses


@kernel
def _errands(world: World, rules: Rules, view: View, account: int, mask: Mask) -> None:
    room = rules.rooms[world.accounts[account].room]
    for door in range(min(room.doors.stop - room.doors.start, EXIT_SLOTS)):
        mask[table.MOVE + door] = not accounts.check_door(world, rules, account, room.doors.start + door)
    for slot in range(KAMI_ITEM_SLOTS, ITEM_SLOTS):
        if view.items[slot] != NONE:
            refusal = items.check_account_item(world, rules, account, view.items[slot], 1)
            mask[table.USE_ACCOUNT_ITEM + slot - KAMI_ITEM_SLOTS] = not refusal
    if room.nearest_shop != NONE and not shops.check_shop(world, rules, account, room.nearest_shop):
        listings = rules.npcs[room.nearest_shop].listings
        for entry in range(min(listings.stop - listings.start, LISTING_SLOTS) * len(BUY_AMOUNTS)):
            row, amount = listings.start + entry // len(BUY_AMOUNTS), BUY_AMOUNTS[entry % len(BUY_AMOUNTS)]
            mask[table.BUY + entry] = not shops.check_line(world, rules, account, row, amount, True)[0]
    for choice in range(len(SWAPS)):
        amount = offered(world, rules, account, choice)
        if amount:
            refusal = pools.check_swap(world, rules, account, rules.cash_pool, choice >> 1, amount)
            mask[table.SWAP + choice] = not refusal


@kernel
def _drop_unsendable(
    world: World, rules: Rules, tariff: Tariff, ledger: Ledger, view: View, mask: Mask
) -> None:
    never_inline()
    call = new_call()
    for action in range(table.MOVE, table.SIZE):
        if mask[action] and decode(world, rules, view, ledger.account, action, call):
            mask[action] = not check_sendable(world, rules, tariff, ledger, call)


@kernel
def fill_mask(world: World, rules: Rules, tariff: Tariff, ledger: Ledger, view: View, mask: Mask) -> None:
    """Also settles who is in each named batch. `view` is otherwise up to date."""
    for action in range(table.SIZE):
        mask[action] = 0
    for action in range(table.MOVE):
        mask[action] = 1
    for batch in range(NAMED_BATCHES):
        view.batches[batch] = 0
    account = ledger.account
    if not world.accounts[account].registered:
        return
    usable, known = _usable_items(world, rules, view, account), _new_doses()
    for slot in range(view.party_size):
        warm_first_tables(world, account, slot)
        kami = world.kamis[view.party[slot].kami]
        if not is_near(world, rules, kami):  # then every check of it fails
            continue
        if usable and not items.check_patient(world, rules, account, kami):
            doses = _doses(world, rules, view, kami, usable, known)
            for item in range(KAMI_ITEM_SLOTS):
                mask[table.USE_ITEM + slot * KAMI_ITEM_SLOTS + item] = (doses >> item) & 1
        if kami.state == State.RESTING:
            _at_rest(world, rules, view, account, slot, mask)
        elif kami.state == State.HARVESTING:
            _at_harvest(world, rules, view, account, slot, mask)
    beyond_slots = herd_batches(world, rules, account) if view.herd_key else 0
    for batch in range(NAMED_BATCHES):
        mask[table.BATCH + batch] = (view.batches[batch] | (beyond_slots >> batch) & 1) != 0
    _errands(world, rules, view, account, mask)
    if ledger.operator_wei <= MAX_TRANSACTION_GAS * tariff.gas_price_wei:
        _drop_unsendable(world, rules, tariff, ledger, view, mask)
