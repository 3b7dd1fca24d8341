"""Trades between players, and auctions."""

from kamigym import transactions as tx
from kamigym.engine.auctions import auction_price
from kamigym.engine.call import Call, add_amount, add_item
from kamigym.jit.compile import kernel
from kamigym.spaces.board import musu_side, occupied
from kamigym.spaces.declarations import (
    ITEM,
    Action,
    Features,
    features,
    index,
    item_index,
    of_one_item,
    of_row,
)
from kamigym.spaces.features import Feature, Section, flag
from kamigym.world.rules.compiled import Rules
from kamigym.world.state.full_rows import TradeState
from kamigym.world.state.offchain import BOARD_SLOTS, Board
from kamigym.world.state.world import World

AUCTION_SLOTS = 2
_ASKING_MUSU = (100, 1000)
_TRADE = (
    index("item", "the item that is not MUSU; 0 for an empty slot"),
    Feature("amount", 1024, "items", "how many"),
    Feature("musu", 2**16, "MUSU", "their price, before tax"),
    flag("buys", "its maker pays the MUSU"),
)


@kernel
def _offer(world: World, rules: Rules, item: int, asking_musu: int, call: Call) -> bool:
    add_item(call, rules.musu)
    add_amount(call, asking_musu)
    call.first_items = call.first_amounts = 1
    return of_one_item(world, rules, item, 0, call)


@kernel
def _bid(world: World, rules: Rules, auction: int, _: int, call: Call) -> bool:
    return auction < len(rules.auctions) and of_one_item(world, rules, rules.auctions[auction].item, 0, call)


ACTIONS = (
    Action(
        tx.CreateTrade, ["held", _ASKING_MUSU], _offer, "item_out amount_out item amount", checks_once=True
    ),
    Action(tx.ExecuteTrade, ["offers"], of_row, "offer", by_entry=True),
    Action(tx.CompleteTrade, ["trades"], of_row, "trade", by_entry=True),
    Action(tx.CancelTrade, ["trades"], of_row, "trade", by_entry=True),
    Action(tx.BuyAtAuction, [range(AUCTION_SLOTS)], _bid, "item amount"),
)


@kernel
def _describe(world: World, rules: Rules, row: int) -> tuple[int, int, int, int]:
    """The values of `_TRADE`."""
    trade = world.trades[row]
    side = musu_side(rules, trade)
    return item_index(rules, trade.items[1 - side]), trade.amounts[1 - side], trade.amounts[side], side


@features(
    offers=Section(BOARD_SLOTS["offers"], *_TRADE),
    trades=Section(BOARD_SLOTS["trades"], *_TRADE, flag("executed", "it can be completed")),
    auctions=Section(AUCTION_SLOTS, ITEM, Feature("price", 2**16, "currency", "the price of one")),
)
def encode_markets(world: World, rules: Rules, board: Board, account: int, out: Features) -> None:
    for slot in range(occupied(board.offers)):
        offer = out.offers[slot]
        offer.item, offer.amount, offer.musu, offer.buys = _describe(world, rules, board.offers[slot])
    for slot in range(occupied(board.trades)):
        own = out.trades[slot]
        own.item, own.amount, own.musu, own.buys = _describe(world, rules, board.trades[slot])
        own.executed = world.trades[board.trades[slot]].state == TradeState.EXECUTED
    for slot in range(min(len(rules.auctions), AUCTION_SLOTS)):
        out.auctions[slot].item = item_index(rules, rules.auctions[slot].item)
        out.auctions[slot].price = auction_price(world, rules, slot, 1)
