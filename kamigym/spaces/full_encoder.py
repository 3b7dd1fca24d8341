"""Write what `verbs="full"` observes beyond the core, in game units, and then scale it."""

import numpy as np

from kamigym.engine.auctions import auction_price
from kamigym.engine.commits import blocks_left
from kamigym.engine.conditions import PHASE_S
from kamigym.engine.crafting import affordable_batches, check_recipe
from kamigym.engine.gacha import free_kamis
from kamigym.engine.goals import lacking
from kamigym.engine.inventory import balance
from kamigym.engine.marks import mark_of
from kamigym.engine.stats import HOUR_S
from kamigym.engine.vendor import check_newcomer, vendor_price_wei
from kamigym.engine.vitals import health_now
from kamigym.jit.compile import kernel
from kamigym.jit.memory import stack_allocator, viewer
from kamigym.jit.store import record
from kamigym.meter.ledger import in_liquidity
from kamigym.spaces.board import musu_side, occupied
from kamigym.spaces.encoder import Values, as_kami_features, describe_kami, scale
from kamigym.spaces.features import LISTING_SLOTS
from kamigym.spaces.full_decoder import objective_left
from kamigym.spaces.full_features import (
    AUCTION_SLOTS,
    FINISHED_SLOTS,
    HIGHS,
    OBJECTIVE_SLOTS,
    OBSERVATION,
    RECIPE_SLOTS,
    SIZE,
    TRADE_FEATURES,
    Observation,
    TradeFeatures,
)
from kamigym.units import SHARD_WEI
from kamigym.world.rules.codes import NONE, State
from kamigym.world.rules.compiled import UNREACHABLE, Rules
from kamigym.world.state.full_rows import CommitKind, QuestState, Trade, TradeState
from kamigym.world.state.offchain import EXIT_SLOTS, Board, Ledger, View
from kamigym.world.state.prefetch import warm_row
from kamigym.world.state.world import World

_new_values = stack_allocator(record(values=(np.float32, SIZE)))
_as_observation, _as_trade_features = viewer(OBSERVATION), viewer(TRADE_FEATURES)
_SCALES = 1 / HIGHS


@kernel
def _index_of(rules: Rules, item: int) -> int:
    return 0 if item == NONE else rules.items[item].index


@kernel
def _standing(world: World, rules: Rules, ledger: Ledger, out: Observation) -> None:
    account, features = ledger.account, out.standing[0]
    features.room, features.phase_left = (
        world.accounts[account].room,
        (PHASE_S - world.now % PHASE_S) / HOUR_S,
    )
    features.operator_eth, features.owner_eth = ledger.operator_wei / SHARD_WEI, ledger.owner_wei / SHARD_WEI
    features.liquidity = in_liquidity(world, rules, account)[1]
    complete = 0
    for row in range(len(rules.quests)):
        complete += world.quest_states[account, row] == QuestState.COMPLETE
    for row in range(min(len(rules.quests), FINISHED_SLOTS)):
        out.finished[row].complete = world.quest_states[account, row] == QuestState.COMPLETE
    features.quests = complete
    features.agency = mark_of(world, account, rules.reputation_marks[0])
    features.elders = mark_of(world, account, rules.reputation_marks[1])
    features.nursery = mark_of(world, account, rules.reputation_marks[2])
    features.newcomer = not check_newcomer(world, rules, account)
    features.vendor_price, features.gacha_kamis = (
        vendor_price_wei(world, rules) / SHARD_WEI,
        free_kamis(world),
    )
    for commit in world.commits:
        left = blocks_left(world, commit)
        if commit.kind != CommitKind.FREE and commit.holder == account and left > 0:
            features.reveal_blocks = min(features.reveal_blocks, left) if features.commits else left
            features.commits += 1


@kernel
def _surroundings(world: World, rules: Rules, view: View, account: int, out: Observation) -> None:
    room = rules.rooms[world.accounts[account].room]
    for slot in range(min(room.doors.stop - room.doors.start, EXIT_SLOTS)):
        out.exits[slot].room = rules.doors[room.doors.start + slot].room
    for slot in range(view.party_size):
        kami, duty = world.kamis[view.party[slot].kami], out.duties[slot]
        duty.wears = _index_of(rules, world.kami_extras[kami.row].worn)
        if kami.state == State.HARVESTING:
            duty.node, duty.hours = kami.node, (world.now - kami.harvest_started_at) / HOUR_S
    for slot in range(len(view.items)):
        out.supplies[slot].item = _index_of(rules, view.items[slot])
    if room.nearest_shop != NONE:
        listings = rules.npcs[room.nearest_shop].listings
        for slot in range(min(listings.stop - listings.start, LISTING_SLOTS)):
            out.wares[slot].item = _index_of(rules, rules.listings[listings.start + slot].item)


@kernel
def _quest(world: World, rules: Rules, account: int, row: int, slot: int, out: Observation) -> None:
    quest, features, here = rules.quests[row], out.quests[slot], world.accounts[account].room
    features.quest, features.main, features.repeatable = quest.index, quest.is_main, quest.repeat_s != NONE
    features.open = world.quest_states[account, row] == QuestState.OPEN
    objectives, done = quest.objectives.stop - quest.objectives.start, 0.0
    for number in range(objectives):
        position = quest.objectives.start + number
        left, task = objective_left(world, rules, account, row, position), rules.tasks[position]
        progress = 1 - min(left / max(rules.conditions[position].low, 1), 1)
        done += progress
        if number < OBJECTIVE_SLOTS:
            shown = out.objectives[slot * OBJECTIVE_SLOTS + number]
            shown.task, shown.subject, shown.left, shown.progress = task.task, task.subject, left, progress
            if task.room:
                shown.moves = min(rules.moves[here, task.room], UNREACHABLE)
                shown.exit = 1 + rules.first_door[here, task.room]
    features.progress = done / objectives if objectives else 1


@kernel
def _goods(world: World, rules: Rules, board: Board, account: int, out: Observation) -> None:
    for slot in range(occupied(board.held)):
        item = board.held[slot]
        out.held[slot].item, out.held[slot].count = _index_of(rules, item), balance(world, account, item)
    for slot in range(len(board.gear)):
        out.gear[slot].item = _index_of(rules, board.gear[slot])
    for slot in range(len(board.spells)):
        out.spells[slot].item = _index_of(rules, board.spells[slot])


@kernel
def _recipes(
    world: World, rules: Rules, account: int, supplied: int, out: Observation, values: Values
) -> None:
    for slot in range(min(len(rules.recipes), RECIPE_SLOTS)):
        warm_row(values, slot)
        recipe, features = rules.recipes[slot], out.recipes[slot]
        features.recipe, features.stamina = recipe.index, recipe.stamina
        if recipe.outputs.start < recipe.outputs.stop:
            features.output = _index_of(rules, rules.lots[recipe.outputs.start].item)
        features.allowed = not check_recipe(world, rules, account, recipe)
        if (supplied >> slot) & 1:
            features.batches = affordable_batches(world, rules, account, recipe)


@kernel
def _places(world: World, rules: Rules, board: Board, account: int, out: Observation) -> None:
    for slot in range(len(board.bars)):
        node, bar = board.bars[slot], out.scavenging[slot]
        if node != NONE:
            bar.node, bar.cost = node, rules.nodes[node].scavenge_cost
            bar.rolls = world.scavenge_points[account, node] / rules.nodes[node].scavenge_cost
    for slot in range(len(board.goals)):
        if board.goals[slot] != NONE:
            goal, features = rules.goals[board.goals[slot]], out.goals[slot]
            features.item, features.room = _index_of(rules, goal.item), goal.room
            features.progress = 1 - lacking(world, goal) / max(goal.target, 1)
            features.given = mark_of(world, account, goal.contribution_mark)


@kernel
def _trade(rules: Rules, trade: Trade, features: TradeFeatures) -> None:
    side = musu_side(rules, trade)
    features.item, features.amount = _index_of(rules, trade.items[1 - side]), trade.amounts[1 - side]
    features.musu, features.buys = trade.amounts[side], side


@kernel
def _dealings(world: World, rules: Rules, board: Board, out: Observation) -> None:
    for slot in range(len(board.offers)):
        if board.offers[slot] != NONE:
            _trade(rules, world.trades[board.offers[slot]], _as_trade_features(out.offers[slot]))
    for slot in range(len(board.trades)):
        if board.trades[slot] != NONE:
            _trade(rules, world.trades[board.trades[slot]], _as_trade_features(out.trades[slot]))
            out.trades[slot].executed = world.trades[board.trades[slot]].state == TradeState.EXECUTED
    for slot in range(min(len(rules.auctions), AUCTION_SLOTS)):
        out.auctions[slot].item = _index_of(rules, rules.auctions[slot].item)
        out.auctions[slot].price = auction_price(world, rules, slot, 1)
    for slot in range(len(board.display)):
        if board.display[slot] != NONE:
            kami = world.kamis[board.display[slot]]
            describe_kami(world, kami, health_now(world, rules, kami), 0, as_kami_features(out.vendor[slot]))
    for slot in range(len(board.receipts)):
        if board.receipts[slot] != NONE:
            receipt, features = world.receipts[board.receipts[slot]], out.receipts[slot]
            features.item, features.amount = _index_of(rules, receipt.item), receipt.amount
            features.due_in = (receipt.due_at - world.now) / HOUR_S


@kernel
def encode_full(world: World, rules: Rules, agent: int, supplied: int, values: Values) -> None:
    """The agent's view and board are up to date. `supplied` is from `supplied_recipes`."""
    ledger, board, raw = world.ledgers[agent], world.boards[agent], _new_values().values
    out = _as_observation(raw)
    _standing(world, rules, ledger, out)
    _surroundings(world, rules, world.views[agent], ledger.account, out)
    for slot in range(len(board.quests)):
        if board.quests[slot] != NONE:
            _quest(world, rules, ledger.account, board.quests[slot], slot, out)
    _goods(world, rules, board, ledger.account, out)
    _recipes(world, rules, ledger.account, supplied, out, values)
    _places(world, rules, board, ledger.account, out)
    _dealings(world, rules, board, out)
    for position in range(SIZE):
        values[position] = scale(raw[position], _SCALES[position])
