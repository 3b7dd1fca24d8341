"""Which of the entries that `verbs="full"` adds would succeed now.

Most name an empty slot or lack something obvious. Only the others are put to the engine.
"""

from typing import Annotated, Any

import numpy as np

from kamigym.engine import dispatch
from kamigym.engine.call import new_call
from kamigym.engine.crafting import has_inputs
from kamigym.engine.inventory import balance
from kamigym.engine.items import check_onyx_revive
from kamigym.engine.shops import check_shop
from kamigym.engine.skills import check_respec
from kamigym.engine.vendor import check_newcomer
from kamigym.jit.compile import inlined, kernel, record_type
from kamigym.jit.memory import stack_allocator
from kamigym.jit.store import record
from kamigym.jit.wide import trailing_zeros
from kamigym.meter.tariff import Tariff, check_sendable, gas_table
from kamigym.spaces.board import occupied
from kamigym.spaces.features import LISTING_SLOTS
from kamigym.spaces.full_decoder import VERBS, decode_full
from kamigym.spaces.full_features import AUCTION_SLOTS, OBJECTIVE_SLOTS, RECIPE_SLOTS
from kamigym.spaces.full_table import ASKING_MUSU, DEPOSIT_SHARDS, NUMBERS, SIZE, Choice
from kamigym.spaces.mask import Mask
from kamigym.transactions.base import Signer
from kamigym.world.rules.codes import NONE, ItemTarget, State
from kamigym.world.rules.compiled import Rules
from kamigym.world.rules.tasks import Task
from kamigym.world.state.full_rows import CommitKind, QuestState
from kamigym.world.state.offchain import BOARD_SLOTS, Board, View
from kamigym.world.state.world import World

_FIRST = np.searchsorted(NUMBERS[:, 0], np.arange(len(Choice)))
_BY_OWNER = gas_table()["signer"][VERBS] == Signer.OWNER
_GEAR_SLOTS, _SPELL_SLOTS = BOARD_SLOTS["gear"], BOARD_SLOTS["spells"]
_PRICES = len(ASKING_MUSU)
_SHORTLIST = record(size=np.int64, owner_is_broke=np.bool_, entries=(np.int16, SIZE))
_Shortlist = Annotated[Any, record_type(_SHORTLIST)]
_new_shortlist = stack_allocator(_SHORTLIST)


@inlined
def _add(shortlist: _Shortlist, choice: int, first: int, count: int) -> None:
    """`count` entries of a choice, from its `first` on."""
    for offset in range(0 if _BY_OWNER[choice] and shortlist.owner_is_broke else count):
        shortlist.entries[shortlist.size] = _FIRST[choice] + first + offset
        shortlist.size += 1


@kernel
def supplied_recipes(world: World, rules: Rules, account: int) -> int:
    """A bit for each recipe slot whose inputs the account holds."""
    supplied = 0
    for slot in range(min(len(rules.recipes), RECIPE_SLOTS)):
        supplied |= has_inputs(world, rules, account, rules.recipes[slot]) << slot
    return supplied


@kernel
def _quests(world: World, rules: Rules, board: Board, account: int, shortlist: _Shortlist) -> None:
    for slot in range(occupied(board.quests)):
        if world.quest_states[account, board.quests[slot]] != QuestState.OPEN:
            _add(shortlist, Choice.ACCEPT_QUEST, slot, 1)
            continue
        _add(shortlist, Choice.COMPLETE_QUEST, slot, 1)
        _add(shortlist, Choice.DROP_QUEST, slot, 1)
        objectives = rules.quests[board.quests[slot]].objectives
        for number in range(min(objectives.stop - objectives.start, OBJECTIVE_SLOTS)):
            if rules.tasks[objectives.start + number].task == Task.BURN_ITEM:
                _add(shortlist, Choice.GIVE, slot * OBJECTIVE_SLOTS + number, 1)


@kernel
def _goods(world: World, rules: Rules, view: View, board: Board, account: int, shortlist: _Shortlist) -> None:
    held = occupied(board.held)
    for slot in range(held):
        if rules.items[board.held[slot]].target == ItemTarget.ACCOUNT:
            _add(shortlist, Choice.USE_HELD, slot, 1)
        _add(shortlist, Choice.CREATE_TRADE, slot * _PRICES, 1)
    _add(shortlist, Choice.BURN, 0, held)
    _add(shortlist, Choice.TRANSFER, 0, held if view.rival_count else 0)
    _add(shortlist, Choice.CAST, 0, 0 if board.spells[0] == NONE else view.rival_count * _SPELL_SLOTS)
    npc = rules.rooms[world.accounts[account].room].nearest_shop
    if npc != NONE and not check_shop(world, rules, account, npc):
        listings = rules.npcs[npc].listings
        _add(shortlist, Choice.SELL, 0, min(listings.stop - listings.start, LISTING_SLOTS))


@kernel
def _party(world: World, rules: Rules, view: View, board: Board, account: int, shortlist: _Shortlist) -> None:
    _add(shortlist, Choice.NAME, 0, view.party_size if balance(world, account, rules.holy_dust) else 0)
    for slot in range(view.party_size):
        kami = world.kamis[view.party[slot].kami]
        if kami.state == State.RESTING:
            _add(shortlist, Choice.RESPEC, slot, not check_respec(world, rules, account, kami))
            _add(shortlist, Choice.SACRIFICE, slot, 1)
            _add(shortlist, Choice.REROLL, slot, 1)
            _add(shortlist, Choice.UNEQUIP, slot, world.kami_extras[kami.row].worn != NONE)
            _add(shortlist, Choice.EQUIP, slot * _GEAR_SLOTS, occupied(board.gear))
        elif not check_onyx_revive(world, rules, account, kami):
            _add(shortlist, Choice.ONYX_REVIVE, slot, 1)


@kernel
def _dealings(world: World, rules: Rules, board: Board, account: int, shortlist: _Shortlist) -> None:
    _add(shortlist, Choice.SCAVENGE, 0, occupied(board.bars))
    _add(shortlist, Choice.CONTRIBUTE, 0, occupied(board.goals))
    _add(shortlist, Choice.CLAIM_GOAL, 0, occupied(board.goals))
    _add(shortlist, Choice.EXECUTE_TRADE, 0, occupied(board.offers))
    _add(shortlist, Choice.COMPLETE_TRADE, 0, occupied(board.trades))
    _add(shortlist, Choice.CANCEL_TRADE, 0, occupied(board.trades))
    _add(shortlist, Choice.CLAIM_WITHDRAWAL, 0, occupied(board.receipts))
    _add(shortlist, Choice.CANCEL_WITHDRAWAL, 0, occupied(board.receipts))
    _add(
        shortlist,
        Choice.BUY_FIRST_KAMI,
        0,
        0 if check_newcomer(world, rules, account) else len(board.display),
    )
    _add(shortlist, Choice.BUY_AT_AUCTION, 0, AUCTION_SLOTS)
    kinds = 0
    for row in range(len(world.commits)):
        kinds |= (world.commits[row].holder == account) << world.commits[row].kind
    _add(shortlist, Choice.REVEAL_DROPS, 0, (kinds >> CommitKind.ITEM_DROPTABLE_COMMIT) & 1)
    _add(shortlist, Choice.REVEAL_KAMIS, 0, (kinds >> CommitKind.GACHA_COMMIT) & 1)
    _add(shortlist, Choice.REVEAL_SACRIFICES, 0, (kinds >> CommitKind.KAMI_SACRIFICE_COMMIT) & 1)
    _add(shortlist, Choice.MINT, 0, 1)


@kernel
def _cash(world: World, rules: Rules, account: int, shortlist: _Shortlist) -> None:
    _add(shortlist, Choice.DEPOSIT, 0, len(DEPOSIT_SHARDS))
    if balance(world, account, rules.ether_shard):
        _add(shortlist, Choice.WITHDRAW, 0, 1)
        _add(shortlist, Choice.WITHDRAW_TO_OPERATOR, 0, 1)
        _add(shortlist, Choice.ADD_LIQUIDITY, 0, 2)
    if rules.cash_pool != NONE and world.pool_shares[account, rules.cash_pool] > 0:
        _add(shortlist, Choice.REMOVE_LIQUIDITY, 0, 2)


@kernel
def fill_full_mask(world: World, rules: Rules, tariff: Tariff, agent: int, supplied: int, mask: Mask) -> None:
    """The agent's view and board are up to date. `supplied` is from `supplied_recipes`."""
    ledger, view, board = world.ledgers[agent], world.views[agent], world.boards[agent]
    account, shortlist, call = ledger.account, _new_shortlist(), new_call()
    shortlist.owner_is_broke = ledger.owner_wei <= 0
    _quests(world, rules, board, account, shortlist)
    _goods(world, rules, view, board, account, shortlist)
    _party(world, rules, view, board, account, shortlist)
    _dealings(world, rules, board, account, shortlist)
    _cash(world, rules, account, shortlist)
    while supplied:
        _add(shortlist, Choice.CRAFT, trailing_zeros(supplied), 1)
        supplied &= supplied - 1
    for entry in range(SIZE):
        mask[entry] = 0
    for position in range(shortlist.size):
        entry = shortlist.entries[position]
        mask[entry] = (
            decode_full(world, rules, agent, entry, call)
            and not dispatch.check(world, rules, call)
            and not check_sendable(world, rules, tariff, ledger, call)
        )
    for slot in range(occupied(board.held)):  # no check reads the asking price
        first = _FIRST[Choice.CREATE_TRADE] + slot * _PRICES
        for price in range(1, _PRICES):
            mask[first + price] = mask[first]
