"""The MUSU and shards that an account owns outside its inventory: in its trades and portal receipts."""

from collections.abc import Iterator
from typing import Self

from kamigym.chain.mirror.mirror import Mirror
from kamigym.chain.rpc import abi
from kamigym.ecs import ids
from kamigym.ecs.values import codec
from kamigym.files import Model
from kamigym.units import SHARD_WEI
from kamigym.world.rules.compiled import Rules
from kamigym.world.rules.ruleset import ETHER_SHARD, MUSU
from kamigym.world.state import core_rows
from kamigym.world.state.full_rows import TradeState

Line = tuple[int, int]
"""An item's index, and an amount."""
TRADE_OWNER, RECEIPT_OWNER = "id.trade.owns", "id.token.withdraw.owns"


class Escrow(Model):
    """A trade that the account has made, or a receipt for Ether Shards."""

    owned: Line
    """What cancelling it, or completing it once it is executed, gives back."""
    payout: Line | None = None
    """What it will own once somebody executes it. None if that is done, or if it is a receipt."""
    is_receipt: bool = False

    @classmethod
    def of_trade(cls, wanted: Line, offered: Line, rules: Rules) -> Self:
        item, amount = wanted
        tax = amount * int(rules.trade_tax) // int(rules.trade_tax_divisor) if item == MUSU else 0
        return cls(owned=offered, payout=(item, max(0, amount - tax)))

    def executed(self) -> Self:
        return type(self)(owned=self.payout) if self.payout else self


def escrows_of(mirror: Mirror) -> dict[int, Escrow]:
    """By id, as the refreshed world has them."""
    world, rules, escrows = mirror.world, mirror.catalog.rules, {}
    if not world.accounts[mirror.row]["has_dealings"]:
        return {}
    indices = rules.items["index"]
    for trade in world.trades[world.in_use("trades") & (world.trades["maker"] == mirror.row)]:
        wanted, offered = zip(indices[trade["items"]].tolist(), trade["amounts"].tolist(), strict=True)
        escrow = Escrow.of_trade(wanted, offered, rules)
        is_executed = trade["state"] == TradeState.EXECUTED
        escrows[core_rows.from_words(trade["id"])] = escrow.executed() if is_executed else escrow
    for receipt in world.receipts[world.in_use("receipts") & (world.receipts["holder"] == mirror.row)]:
        if indices[receipt["item"]] == ETHER_SHARD:
            owned = ETHER_SHARD, int(receipt["amount"])
            escrows[core_rows.from_words(receipt["id"])] = Escrow(owned=owned, is_receipt=True)
    return escrows


def escrows_opened(mirror: Mirror, changes: abi.Changes) -> Iterator[tuple[int, Escrow]]:
    """Those that one transaction made."""
    account = mirror.account.to_bytes(32)
    owned = [write for write in changes.writes if write[0] in (TRADE_OWNER, RECEIPT_OWNER)]
    cells = {write[:2]: write[2] for write in changes.writes} if owned else {}

    def line(side: int) -> Line:
        item, amount = (
            (*codec(name).decode(cells.get((name, side)) or b""), 0)[0] for name in ("keys", "values")
        )
        return item, amount

    for name, entity, content in owned:
        if content == account and name == TRADE_OWNER:
            wanted, offered = (line(ids.hashed(side, entity)) for side in ("trade.buy", "trade.sell"))
            yield entity, Escrow.of_trade(wanted, offered, mirror.catalog.rules)
        elif content == account and int.from_bytes(cells.get(("index.item", entity)) or b"") == ETHER_SHARD:
            amount = int.from_bytes(cells.get(("value", entity)) or b"") // SHARD_WEI
            yield entity, Escrow(owned=(ETHER_SHARD, amount), is_receipt=True)
