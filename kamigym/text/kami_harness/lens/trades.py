"""Reads of the trades that players offer each other."""

from typing import Any, Literal

import numpy as np

from kamigym.text.kami_harness.caller import Caller
from kamigym.text.kami_harness.declaration import Failure, Json, OwnIndex
from kamigym.text.kami_harness.lens.answers import Limit, fitting, paged
from kamigym.text.kami_harness.lens.scope import Lens
from kamigym.world.rules.codes import NONE
from kamigym.world.rules.ruleset import MUSU
from kamigym.world.state.core_rows import from_words
from kamigym.world.state.full_rows import Side, TradeState

_ORDERS = {"buyOrder": Side.WANTED, "sellOrder": Side.OFFERED}
_TYPES = {(True, True): "Forex", (False, False): "Barter", (False, True): "Buy", (True, False): "Sell"}
"""By whether the wanted and the offered item are MUSU."""
_BOOK_DEPTH = 50


def _open_trades(lens: Lens) -> np.ndarray:
    trades = lens.world.trades
    is_own = (trades["maker"] == lens.me) | (trades["taker"] == lens.me)
    is_public = (trades["state"] == TradeState.PENDING) & (trades["taker"] == NONE)
    is_open = (trades["state"] == TradeState.PENDING) | (trades["state"] == TradeState.EXECUTED)
    found: np.ndarray = trades[is_open & (is_own | is_public | (not lens.hides))]
    return found


def _is_named(lens: Lens, account: int) -> bool:
    return account != NONE and (account == lens.me or not lens.hides)


def _partial(lens: Lens) -> Json:
    note = "Trades of accounts that have no kami may be missing: a chain cannot list them."
    return {} if lens.hides or lens.knows_every_account else {"partial": note}


def _trade(lens: Lens, trade: Any) -> Json:
    items = [*map(lens.item_at, trade["items"])]
    shown = {"id": hex(from_words(trade["id"])), "state": TradeState(trade["state"]).name}
    shown["type"] = _TYPES[items[0] == MUSU, items[1] == MUSU]
    people = {role: int(trade[role]) for role in ("maker", "taker")}
    return {
        **shown,
        **{role: lens.account_ref(row) for role, row in people.items() if _is_named(lens, row)},
        **{
            name: {"items": [lens.item_ref(items[side])], "amounts": [int(trade["amounts"][side])]}
            for name, side in _ORDERS.items()
        },
    }


def _offer(lens: Lens, trade: Any) -> Json:
    shown: Json = {"tradeId": str(from_words(trade["id"])), "state": TradeState(trade["state"]).name}
    for role in ("maker", "taker"):
        row = int(trade[role])
        shown[role] = lens.account_id_ref(row) if row == NONE or _is_named(lens, row) else None
    for name, side in _ORDERS.items():
        item = lens.item_at(trade["items"][side])
        shown[name] = [
            {"itemIndex": item, "item": lens.item_ref(item), "amount": str(trade["amounts"][side])}
        ]
    return shown | {"timestamps": None}


def lens_trades(caller: Caller, account_index: OwnIndex = -1, offset: int = 0, limit: Limit = 50) -> Json:
    """Open trades: a maker gives its sellOrder for its buyOrder. `openOffers` has an account's own (-1:
    yours), and an EXECUTED one waits for complete_trade. Closed trades are not kept."""
    lens = Lens(caller, everyone=True)
    trades = _open_trades(lens)
    pending = [*trades[trades["state"] == TradeState.PENDING]]
    data = paged("open", pending, lambda trade: _trade(lens, trade), offset, limit) | _partial(lens)
    if account_index >= 0 or lens.is_registered:
        account = lens.account_row(account_index)
        offers = fitting(_offer(lens, trade) for trade in trades[trades["maker"] == account])
        data |= {"account": lens.account_ref(account), "history": None, "openOffers": offers}
    return lens.answer(data)


def _order(lens: Lens, trade: Any, side: int) -> Json:
    """`side` has the item."""
    amount, musu, maker = int(trade["amounts"][side]), int(trade["amounts"][1 - side]), int(trade["maker"])
    return {
        **{"trade_id": hex(from_words(trade["id"])), "qty": amount, "musu_total": musu},
        "unit_price": round(musu / amount, 2) if amount else 0,
        "maker_account_id": str(lens.entity_of(maker)) if _is_named(lens, maker) else None,
        **({"own": "main"} if maker == lens.me else {}),
    }


def get_item_orderbook(
    caller: Caller, item_index: int, side: Literal["buy", "sell", "both"] = "both"
) -> Json:
    """The 50 best open trades of an item for MUSU. To buy, take one of the `asks`; to sell, one of the
    `bids`."""
    if side not in ("buy", "sell", "both"):
        raise Failure('side must be "buy", "sell" or "both".')
    if item_index == MUSU:
        raise Failure("Prices are in MUSU, so it has no order book. Name another item.")
    lens = Lens(caller, everyone=True)
    name, trades, books = lens.item(item_index).name, _open_trades(lens), {}
    pending = trades[trades["state"] == TradeState.PENDING]
    public = pending[pending["taker"] == NONE]
    for book, has_item in (("ask", Side.OFFERED), ("bid", Side.WANTED)):
        is_item = public["items"][:, has_item] == lens.catalog.item_rows[item_index]
        chosen = public[is_item & (public["items"][:, 1 - has_item] == lens.rules.musu)]
        orders = [_order(lens, trade, has_item) for trade in chosen]
        books[book] = sorted(orders, key=lambda order: order["unit_price"], reverse=book == "bid")
    skipped = {"executed": len(trades) - len(pending), "targeted": len(pending) - len(public)}
    skipped["other_item"] = len(public) - sum(map(len, books.values()))
    shown = {
        "item_index": item_index,
        "item_name": name,
        "open_trades_all_items": len(trades),
        "skipped": skipped,
    }
    for book in {"buy": ["ask"], "sell": ["bid"]}.get(side, books):
        best = books[book][0]["unit_price"] if books[book] else None
        shown |= {f"{book}s": books[book][:_BOOK_DEPTH], f"best_{book}": best}
    return shown | _partial(lens)
