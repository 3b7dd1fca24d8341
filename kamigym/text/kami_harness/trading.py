"""The tools that buy, sell and give items."""

from kamigym import transactions as tx
from kamigym.engine.transfers import TRANSFER_FEE_MUSU
from kamigym.text.kami_harness.caller import Caller
from kamigym.text.kami_harness.declaration import Function, Id, Json
from kamigym.text.kami_harness.sending import (
    LABEL,
    check_served,
    concluded,
    count_of,
    first_reason,
    item_name,
    refused,
    send,
    send_each,
)
from kamigym.text.kami_harness.wallets import recipient
from kamigym.world.state.core_rows import from_words
from kamigym.world.state.full_rows import TradeState


def listing_buy(caller: Caller, merchant_index: int, item_indices: list[int], amounts: list[int]) -> Json:
    """Buy from the shopkeeper in your room. The two lists go entry by entry. Prices rise with each sale."""
    return send(caller, tx.Buy(merchant_index, tuple(item_indices), tuple(amounts)))


def auction_buy(caller: Caller, item_index: int, amount: int = 1) -> Json:
    """Buy Gacha Tickets (item 10) or Reroll Tickets (item 11) at the auction's price, from any room."""
    return send(caller, tx.BuyAtAuction(item_index, amount))


def pool_swap(caller: Caller, item_in: int, item_out: int, amount_in: int, min_amount_out: int) -> Json:
    """Trade amount_in of one item for another in their pool, from any room. It is refused if it would pay
    less than min_amount_out, which pool_swap_quote suggests."""
    if not min_amount_out:
        raise refused("min_amount_out must be above 0. pool_swap_quote gives one.")
    pools = zip(caller.player.catalog.ruleset.pools, caller.world.pools["reserves"].tolist(), strict=True)
    terms = [
        (pool.fee_bps, reserves[::-1] if pool.items[0] == item_out else reserves)
        for pool, reserves in pools
        if {*pool.items} == {item_in, item_out}
    ]
    receipt = send(caller, tx.Swap(item_in, item_out, amount_in, min_amount_out))
    changes = {change["item_index"]: change["change"] for change in receipt.get("inventory_changes", ())}
    outcome = {
        "item_in": item_name(caller, item_in),
        "item_in_index": item_in,
        "item_out": item_name(caller, item_out),
        "item_out_index": item_out,
        "amount_in": amount_in,
        "expected_out": changes.get(item_out, 0),
        "min_amount_out": min_amount_out,
    }
    for fee_bps, (reserve_in, reserve_out) in terms:
        impact = 1 - changes.get(item_out, 0) * reserve_in / (amount_in * reserve_out)
        outcome |= {"fee_bps": fee_bps, "price_impact_pct": round(100 * max(impact, 0), 4)}
    return receipt | outcome


def create_trade(caller: Caller, sell_item: int, sell_amount: int, buy_item: int, buy_amount: int) -> Json:
    """Offer anybody sell_amount of one item, which goes into escrow, for buy_amount of another. One of the
    two must be MUSU (item 1). Each step of a trade costs more outside room 66."""
    return send(caller, tx.CreateTrade((buy_item,), (buy_amount,), (sell_item,), (sell_amount,)))


def take_trade(caller: Caller, trade_id: Id) -> Json:
    """Pay all that another player's trade asks, and take what it offers."""
    return send(caller, tx.ExecuteTrade(trade_id))


def complete_trade(caller: Caller, trade_id: Id) -> Json:
    """Collect the payment for a trade of yours that somebody has taken."""
    return send(caller, tx.CompleteTrade(trade_id))


def cancel_trade(caller: Caller, trade_id: Id) -> Json:
    """Withdraw a trade of yours that nobody has taken, and get its items back."""
    return send(caller, tx.CancelTrade(trade_id))


def complete_all_trades(caller: Caller, allow_partial: bool = False) -> Json:
    """complete_trade for each of your trades that somebody has taken."""
    check_served(caller, tx.CompleteTrade)
    trades = caller.world.trades[caller.world.trades["maker"] == caller.player.row]
    taken = [from_words(trade["id"]) for trade in trades[trades["state"] == TradeState.EXECUTED]]
    total = len(taken) + int((trades["state"] == TradeState.PENDING).sum())
    results = send_each(caller, [({"trade_id": hex(trade)}, tx.CompleteTrade(trade)) for trade in taken])
    completed = count_of(results, "success")
    outcome = {"account": LABEL, "total_found": total, "executed_found": len(taken), "completed": completed}
    outcome |= {"failed": len(taken) - completed, "results": results}
    return concluded(outcome, first_reason(results, "error", "skipped"), allow_partial)


def transfer_items(
    caller: Caller, item_indices: list[int], amounts: list[int], to_account: str = "", to_address: str = ""
) -> Json:
    """Give items to the account whose owner is to_address, for 15 MUSU for each kind. It cannot be undone."""
    owner = recipient(to_account, to_address)
    return send(caller, tx.TransferItems(tuple(item_indices), tuple(amounts), int(owner, 16))) | {
        "source": LABEL,
        "destination": owner,
        "destination_owner": owner,
        "item_indices": item_indices,
        "amounts": amounts,
        "item_types": len(item_indices),
        "fee_musu": TRANSFER_FEE_MUSU * len(item_indices),
    }


TOOLS: list[Function] = [
    *(listing_buy, auction_buy, pool_swap, transfer_items),
    *(create_trade, take_trade, complete_trade, cancel_trade, complete_all_trades),
]
