"""Decide what the further slots of `verbs="full"` stand for. No order depends on the rows of a world."""

from typing import Annotated, Any

import numpy as np

from kamigym.engine.casting import is_castable
from kamigym.engine.crafting import has_inputs
from kamigym.engine.marks import mark_of
from kamigym.engine.quests import check_accept
from kamigym.engine.roster import find_kami
from kamigym.engine.trades import is_open
from kamigym.engine.vendor import displayed
from kamigym.jit.compile import array_type, kernel
from kamigym.jit.keccak import byte_at
from kamigym.jit.memory import stack_allocator, viewer
from kamigym.jit.store import record
from kamigym.world.rules.codes import ABSENT, NONE
from kamigym.world.rules.compiled import Rules
from kamigym.world.state.full_rows import QuestState, Trade, TradeState
from kamigym.world.state.offchain import BOARD_SLOTS, Board
from kamigym.world.state.prefetch import warm_next_possessions, warm_next_progress
from kamigym.world.state.world import World

RECIPE_SLOTS = 56
Slots = Annotated[Any, array_type(np.int16, contiguous=False)]
Ranks = Annotated[Any, array_type(np.float64, contiguous=False)]
as_rows = viewer(record(rows=(np.int16, sum(BOARD_SLOTS.values()))))  # all the slots of a board
_new_ranks = stack_allocator(record(values=(np.float64, max(BOARD_SLOTS.values()))))


@kernel
def occupied(slots: Slots) -> int:
    count = 0
    for slot in range(len(slots)):
        count += slots[slot] != NONE
    return count


@kernel
def _append(slots: Slots, size: int, row: int) -> int:
    if size < len(slots):
        slots[size] = row
    return size + 1


@kernel
def _insert(slots: Slots, ranks: Ranks, row: int, rank: float) -> None:
    """Keep the rows of lowest rank, in order. Of two that tie, the earlier stays first."""
    slot = occupied(slots)
    while slot > 0 and rank < ranks[slot - 1]:
        if slot < len(slots):
            slots[slot], ranks[slot] = slots[slot - 1], ranks[slot - 1]
        slot -= 1
    if slot < len(slots):
        slots[slot], ranks[slot] = row, rank


@kernel
def _fill_quests(world: World, rules: Rules, board: Board, account: int) -> None:
    size = opened = 0
    for row in range(len(rules.quests)):
        opened += world.quest_states[account, row] == QuestState.OPEN
    for row in range(len(rules.quests)):
        if size == opened:  # counting is much quicker than this search
            break
        if world.quest_states[account, row] == QuestState.OPEN:
            size = _append(board.quests, size, row)
    for row in range(len(rules.quests)):
        quest = rules.quests[row]
        if quest.follows != NONE and world.quest_states[account, quest.follows] != QuestState.COMPLETE:
            continue
        could_be_taken = world.quest_states[account, row] == QuestState.NOT_TAKEN or quest.repeat_s != NONE
        if could_be_taken and not check_accept(world, rules, account, row):
            size = _append(board.quests, size, row)


@kernel
def _fill_items(world: World, rules: Rules, board: Board, account: int) -> None:
    held = gear = spells = 0
    for item in range(len(rules.items)):
        if world.inventory[account, item] > 0:
            held = _append(board.held, held, item)
            if rules.items[item].is_equipment:
                gear = _append(board.gear, gear, item)
            elif is_castable(rules, item):
                spells = _append(board.spells, spells, item)


@kernel
def _fill_places(world: World, rules: Rules, board: Board, account: int) -> None:
    ranks, here = _new_ranks().values, rules.rooms[world.accounts[account].room].node
    if here != NONE and rules.nodes[here].scavenge_cost > 0:
        _insert(board.bars, ranks, here, -np.inf)
    for node in range(len(rules.nodes)):
        points = world.scavenge_points[account, node]
        if points > 0 and node != here and rules.nodes[node].scavenge_cost > 0:
            _insert(board.bars, ranks, node, -points / rules.nodes[node].scavenge_cost)
    size = 0
    for row in range(len(rules.goals)):
        goal = rules.goals[row]
        is_due = world.marks[account, goal.contribution_mark] != ABSENT and not mark_of(
            world, account, goal.claim_mark
        )
        if is_due or not world.goals[goal.state].finished:
            size = _append(board.goals, size, row)


@kernel
def musu_side(rules: Rules, trade: Trade) -> int:
    return trade.items[1] == rules.musu


@kernel
def _trade_rank(rules: Rules, trade: Trade) -> float:
    """By price, and then by the start of the id."""
    start = byte_at(trade.id, 0) << 16 | byte_at(trade.id, 1) << 8 | byte_at(trade.id, 2)
    return trade.amounts[musu_side(rules, trade)] + start / 2**24


@kernel
def _fill_markets(world: World, rules: Rules, board: Board, account: int) -> None:
    own_ranks, offer_ranks, receipt_ranks = _new_ranks().values, _new_ranks().values, _new_ranks().values
    for row in range(len(world.trades)):
        trade = world.trades[row]
        if trade.maker == account:
            if is_open(trade):
                _insert(board.trades, own_ranks, row, _trade_rank(rules, trade))
        elif trade.state == TradeState.PENDING and (trade.taker == NONE or trade.taker == account):
            _insert(board.offers, offer_ranks, row, _trade_rank(rules, trade))
    for row in range(len(world.receipts)):
        receipt = world.receipts[row]
        if receipt.amount and receipt.holder == account:
            _insert(board.receipts, receipt_ranks, row, receipt.due_at + byte_at(receipt.id, 0) / 256)
    for slot in range(len(board.display)):
        position = displayed(world, rules, slot)
        board.display[slot] = NONE if position == NONE else find_kami(world, world.vendor[position].index)


@kernel
def fill_board(world: World, rules: Rules, board: Board, account: int) -> None:
    warm_next_progress(world)
    for position in range(len(as_rows(board).rows)):
        as_rows(board).rows[position] = NONE
    _fill_quests(world, rules, board, account)
    _fill_items(world, rules, board, account)
    _fill_places(world, rules, board, account)
    _fill_markets(world, rules, board, account)
    warm_next_possessions(world, 0)
    board.supplied = 0
    for slot in range(min(len(rules.recipes), RECIPE_SLOTS)):
        board.supplied |= has_inputs(world, rules, account, rules.recipes[slot]) << slot
    warm_next_possessions(world, 1)
