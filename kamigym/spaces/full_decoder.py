"""From an entry that `verbs="full"` adds to the table, to the call that it stands for."""

import numpy as np

from kamigym.engine.call import Call, add_amount, add_item, add_kami, begin
from kamigym.engine.commits import is_revealable
from kamigym.engine.conditions import measure
from kamigym.engine.inventory import balance
from kamigym.engine.naming import numbered_name, prefix
from kamigym.engine.vendor import vendor_price_wei
from kamigym.jit.compile import kernel
from kamigym.jit.keccak import precedes
from kamigym.spaces.full_table import ALIASES, ARGUMENTS, ASKING_MUSU, DEPOSIT_SHARDS, NUMBERS, Choice
from kamigym.transactions.base import Verb
from kamigym.world.rules.codes import NONE, Quantity
from kamigym.world.rules.compiled import Rules
from kamigym.world.rules.tasks import Task
from kamigym.world.state.full_rows import CommitKind, QuestState
from kamigym.world.state.offchain import Board, View
from kamigym.world.state.world import World

VERBS = np.array([Verb[ALIASES.get(name, name).upper()] for name in ARGUMENTS])
_PET = prefix("pet ")
_MOST_REVEALS = 10


@kernel
def objective_left(world: World, rules: Rules, account: int, quest: int, row: int) -> int:
    """How far an objective is from its range. One that counts from acceptance has not begun before it."""
    objective = rules.conditions[row]
    counts = objective.quantity == Quantity.RISE or objective.quantity == Quantity.FALL
    if objective.quantity == Quantity.UNMODELLED:
        return 1
    if counts and world.quest_states[account, quest] != QuestState.OPEN:
        return objective.low
    value = measure(world, rules, objective, account, NONE)
    return max(objective.low - value, value - objective.high, 0)


@kernel
def _give(world: World, rules: Rules, quest: int, objective: int, call: Call) -> bool:
    """Burn what an open quest's objective still lacks, or as much of it as is held."""
    row = rules.quests[quest].objectives.start + objective
    if row >= rules.quests[quest].objectives.stop or rules.tasks[row].task != Task.BURN_ITEM:
        return False
    item, is_open = rules.tasks[row].item, world.quest_states[call.account, quest] == QuestState.OPEN
    add_item(call, item)
    add_amount(
        call, min(objective_left(world, rules, call.account, quest, row), balance(world, call.account, item))
    )
    return is_open and call.amounts[0] > 0


@kernel
def _for_item(world: World, rules: Rules, view: View, item: int, second: int, call: Call) -> bool:
    if call.verb == Verb.CREATE_TRADE:
        add_item(call, rules.musu)
        add_amount(call, ASKING_MUSU[second])
        call.first_items = call.first_amounts = 1
    elif call.verb == Verb.TRANSFER:
        if not view.rival_count:
            return False
        call.holder = world.kamis[view.rivals[0].kami].owner
    add_item(call, item)
    add_amount(call, 1)
    return True


@kernel
def _for_kami(world: World, view: View, board: Board, slot: int, second: int, call: Call) -> bool:
    casts = call.verb == Verb.CAST
    if slot >= (view.rival_count if casts else view.party_size):
        return False
    add_kami(call, view.rivals[slot].kami if casts else view.party[slot].kami)
    call.index = 0  # the slot of equipment
    if call.verb == Verb.NAME:
        numbered_name(call.name, _PET, world.kamis[call.kamis[0]].index)
    elif casts or call.verb == Verb.EQUIP:
        add_item(call, board.spells[second] if casts else board.gear[second])
        return call.items[0] != NONE
    return True


@kernel
def _for_row(world: World, rules: Rules, board: Board, slot: int, call: Call) -> bool:
    verb = call.verb
    if verb == Verb.CRAFT:
        call.index = slot if slot < len(rules.recipes) else NONE
        add_amount(call, 1)
    elif verb == Verb.SCAVENGE:
        call.index = board.bars[slot]
    elif verb == Verb.CONTRIBUTE or verb == Verb.CLAIM_GOAL:
        call.index = board.goals[slot]
        if verb == Verb.CONTRIBUTE and call.index != NONE:
            add_amount(call, balance(world, call.account, rules.goals[call.index].item))
            return call.amounts[0] > 0
    elif verb == Verb.EXECUTE_TRADE:
        call.index = board.offers[slot]
    else:
        call.index = board.trades[slot] if verb <= Verb.CANCEL_TRADE else board.receipts[slot]
    return call.index != NONE


@kernel
def _for_offer(world: World, rules: Rules, board: Board, slot: int, call: Call) -> bool:
    if call.verb == Verb.BUY_FIRST_KAMI:
        add_kami(call, board.display[slot])
        call.value_wei = vendor_price_wei(world, rules)
        return call.kamis[0] != NONE
    add_amount(call, 1)
    if call.verb == Verb.BUY_AT_AUCTION:
        add_item(call, rules.auctions[slot].item if slot < len(rules.auctions) else NONE)
        return call.items[0] != NONE
    call.index = rules.rooms[world.accounts[call.account].room].nearest_shop
    if call.index == NONE:
        return False
    listings = rules.npcs[call.index].listings
    add_item(
        call, rules.listings[listings.start + slot].item if listings.start + slot < listings.stop else NONE
    )
    return call.items[0] != NONE


@kernel
def _reveal(world: World, kind: int, call: Call) -> bool:
    """The account's commits that can be revealed, by id."""
    while call.commit_count < _MOST_REVEALS:
        lowest, last = NONE, call.commits[call.commit_count - 1] if call.commit_count else NONE
        for row in range(len(world.commits)):
            commit = world.commits[row]
            if (
                commit.kind == kind
                and commit.holder == call.account
                and is_revealable(world, commit)
                and (last == NONE or precedes(world.commits[last].id, commit.id))
                and (lowest == NONE or precedes(commit.id, world.commits[lowest].id))
            ):
                lowest = row
        if lowest == NONE:
            break
        call.commits[call.commit_count] = lowest
        call.commit_count += 1
    return call.commit_count > 0


@kernel
def _for_cash(world: World, rules: Rules, first: int, call: Call) -> bool:
    account, verb = call.account, call.verb
    if verb >= Verb.DEPOSIT:
        add_item(call, rules.ether_shard)
        add_amount(
            call,
            DEPOSIT_SHARDS[first] if verb == Verb.DEPOSIT else balance(world, account, rules.ether_shard),
        )
        return rules.ether_shard != NONE and call.amounts[0] > 0
    if rules.cash_pool == NONE:
        return False
    add_item(call, rules.musu)
    add_item(call, rules.ether_shard)
    if verb == Verb.ADD_LIQUIDITY:
        add_amount(call, balance(world, account, rules.musu) >> first)
        add_amount(call, balance(world, account, rules.ether_shard) >> first)
    else:
        add_amount(call, max(world.pool_shares[account, rules.cash_pool], 0) >> first)
    add_amount(call, 0)
    add_amount(call, 0)
    return call.amounts[0] > 0


@kernel
def decode_full(world: World, rules: Rules, agent: int, entry: int, call: Call) -> bool:
    """Fill `call`. False if a slot that the entry names is empty. `entry` counts from the core's end."""
    view, board = world.views[agent], world.boards[agent]
    choice, first, second = NUMBERS[entry, 0], NUMBERS[entry, 1], NUMBERS[entry, 2]
    begin(call, VERBS[choice], world.ledgers[agent].account, NONE)
    if choice <= Choice.GIVE:
        call.index = board.quests[first]
        return call.index != NONE and (choice != Choice.GIVE or _give(world, rules, call.index, second, call))
    if choice <= Choice.CREATE_TRADE:
        return board.held[first] != NONE and _for_item(world, rules, view, board.held[first], second, call)
    if choice <= Choice.CAST:
        return _for_kami(world, view, board, first, second, call)
    if choice <= Choice.CANCEL_WITHDRAWAL:
        return _for_row(world, rules, board, first, call)
    if choice <= Choice.SELL:
        return _for_offer(world, rules, board, first, call)
    if choice <= Choice.REVEAL_SACRIFICES:
        return _reveal(world, CommitKind.ITEM_DROPTABLE_COMMIT + choice - Choice.REVEAL_DROPS, call)
    if choice == Choice.MINT:
        add_amount(call, 1)
        return True
    return _for_cash(world, rules, first, call)
