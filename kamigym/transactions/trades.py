"""Trades between players, and auctions."""

from kamigym.transactions.arguments import Amounts, Holder, Item, Items, ShopAmount, Trade
from kamigym.transactions.base import Gas, Signer, Spec, Transaction, Verb


def _spec(verb: Verb, step: str, used: int, pays: bool = False) -> Spec:
    gas = Gas(used, 2 * used, measured=False)
    return Spec(verb, f"system.trade.{step}", gas, signer=Signer.OWNER_FIRST, gives_away=pays, priced=pays)


class CreateTrade(Transaction):
    """Put one item in escrow and ask for another; one of the two is MUSU. `taker` 0 is anybody."""

    wanted_items: Items
    wanted_amounts: Amounts
    offered_items: Items
    offered_amounts: Amounts
    taker: Holder = 0
    spec = _spec(Verb.CREATE_TRADE, "create", 2_000_000, pays=True)


class ExecuteTrade(Transaction):
    """Pay what another player's trade asks, and take what it offers."""

    trade: Trade
    spec = _spec(Verb.EXECUTE_TRADE, "execute", 1_600_000, pays=True)


class CompleteTrade(Transaction):
    """Collect the payment for one's own trade, once it is executed."""

    trade: Trade
    spec = _spec(Verb.COMPLETE_TRADE, "complete", 900_000)


class CancelTrade(Transaction):
    """Take back one's own offer, before it is executed."""

    trade: Trade
    spec = _spec(Verb.CANCEL_TRADE, "cancel", 900_000)


class BuyAtAuction(Transaction):
    """Buy Gacha Tickets or Reroll Tickets at their moving price."""

    item: Item
    amount: ShopAmount = 1
    spec = Spec(
        Verb.BUY_AT_AUCTION,
        "system.auction.buy",
        Gas(941_910, 1_800_000),
        signer=Signer.OWNER_FIRST,
        priced=True,
        topic="getting-kamis",
    )
