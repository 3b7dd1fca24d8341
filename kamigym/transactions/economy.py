"""Shops, pools and moving items."""

from dataclasses import replace

from kamigym.transactions.arguments import Amount, Amounts, Holder, Item, Items, Place, ShopAmounts
from kamigym.transactions.base import Gas, Signer, Spec, Transaction, Verb

SLIPPAGE_BPS = 100
"""How far under its expected output a swap's minimum is set."""


class Buy(Transaction):
    """Buy from the shopkeeper in the account's room."""

    npc: Place
    items: Items
    amounts: ShopAmounts
    spec = Spec(Verb.BUY, "system.listing.buy", Gas(949_468, 2_100_000, 600_000, 900_000), priced=True)


class Sell(Transaction):
    """Sell to a shopkeeper. No shop in the bundled ruleset buys anything."""

    npc: Place
    items: Items
    amounts: ShopAmounts
    spec = Spec(Verb.SELL, "system.listing.sell", replace(Buy.spec.gas, measured=False))


class Swap(Transaction):
    """Trade `amount` of one item for at least `min_out` of another, in their pool."""

    item_in: Item
    item_out: Item
    amount: Amount
    min_out: Amount
    spec = Spec(Verb.SWAP, "system.pool", Gas(714_821, 1_400_000), "swap", priced=True)


class AddLiquidity(Transaction):
    """Deposit two items at their pool's ratio, for shares."""

    item_a: Item
    item_b: Item
    amount_a: Amount
    amount_b: Amount
    min_a: Amount = 0
    min_b: Amount = 0
    spec = Spec(
        Verb.ADD_LIQUIDITY,
        "system.pool",
        Gas(1_100_000, 2_000_000, measured=False),
        "addLiquidity",
        priced=True,
    )


class RemoveLiquidity(Transaction):
    """Return shares for their part of both reserves."""

    item_a: Item
    item_b: Item
    shares: Amount
    min_a: Amount = 0
    min_b: Amount = 0
    spec = Spec(
        Verb.REMOVE_LIQUIDITY, "system.pool", Gas(600_000, 1_400_000, measured=False), "removeLiquidity"
    )


class TransferItems(Transaction):
    """Give items to another account, for 15 MUSU a line."""

    items: Items
    amounts: Amounts
    account: Holder
    spec = Spec(
        Verb.TRANSFER,
        "system.item.transfer",
        Gas(651_652, 1_400_000, 400_000, 600_000),
        signer=Signer.EITHER,
        gives_away=True,
        priced=True,
    )


class BurnItems(Transaction):
    """Destroy items."""

    items: Items
    amounts: Amounts
    spec = Spec(
        Verb.BURN,
        "system.item.burn",
        Gas(450_000, 1_000_000, 250_000, 400_000, measured=False),
        gives_away=True,
        priced=True,
        topic="quests",
    )
