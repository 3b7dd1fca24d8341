"""The ETH that a transaction moves besides its gas. What the portal pays out is in `holdings`."""

from typing import Any, NamedTuple

from kamigym.chain.local import image
from kamigym.chain.mirror.mirror import Mirror
from kamigym.chain.rpc import abi
from kamigym.chain.sending.forecast import Forecast
from kamigym.transactions import (
    BuyListedKamis,
    Deposit,
    FundOperator,
    OfferForAnyKamis,
    OfferForKami,
    Transaction,
    WalletTransfer,
)
from kamigym.units import SHARD_WEI
from kamigym.world.rules.ruleset import ETHER_SHARD

_MOST_WEI = 2**62  # so that the journal can hold it


class Payment(NamedTuple):
    value_wei: int = 0
    """What it carries. The game returns any excess."""
    paid_wei: int = 0
    """What the game is expected to keep, or to take as tokens."""
    pledged_wei: int = 0
    """What a bid lets a seller take later."""

    @property
    def held_wei(self) -> int:
        """What the signer must hold, besides the gas."""
        return max(self.value_wei, self.paid_wei)


def pulls_tokens(mirror: Mirror) -> bool:
    """The game's portal takes a deposit from the wallet. The devnet's has no tokens, and is sent the ETH."""
    portal = Deposit.spec.system
    return mirror.registry.systems.get(portal) != image.system_address(portal)


def _deposited_wei(deposit: Deposit) -> int:
    return deposit.amount * SHARD_WEI * (deposit.item == ETHER_SHARD)


def value_of(transaction: Transaction, mirror: Mirror) -> int:
    if isinstance(transaction, Deposit) and not pulls_tokens(mirror):
        return _deposited_wei(transaction)
    return int(getattr(transaction, "value_wei", 0))


def recipient_of(transaction: Transaction, mirror: Mirror) -> str | None:
    """The address that it is sent to. None if the chain lacks its system."""
    if isinstance(transaction, WalletTransfer):
        return mirror.operator if isinstance(transaction, FundOperator) else mirror.owner
    return mirror.registry.systems[transaction.spec.system]


def at_stake_wei(transaction: Transaction, payment: Payment) -> int:
    """The most that it can take from the two wallets together, besides its gas."""
    return 0 if isinstance(transaction, WalletTransfer) else payment.held_wei + payment.pledged_wei


def pays_ether(transaction: Transaction) -> bool:
    return bool(getattr(transaction, "value_wei", 0)) or isinstance(transaction, Deposit)


def payment_of(transaction: Transaction, expected: Forecast, mirror: Mirror) -> Payment:
    if isinstance(transaction, Deposit):
        return Payment(value_of(transaction, mirror), _deposited_wei(transaction))
    if isinstance(transaction, WalletTransfer):
        return Payment(transaction.value_wei)
    if isinstance(transaction, OfferForKami | OfferForAnyKamis):
        return Payment(pledged_wei=min(transaction.price_wei * getattr(transaction, "amount", 1), _MOST_WEI))
    value_wei, price_wei = value_of(transaction, mirror), expected.paid_wei
    if isinstance(transaction, BuyListedKamis):
        prices = mirror.read("value", transaction.listings)
        price_wei = sum(prices) * all(prices)
    return Payment(value_wei, min(value_wei, price_wei) if price_wei > 0 else value_wei)


def paid_wei(payment: Payment, receipt: dict[str, Any]) -> int:
    """For a success. The vendor's price moves with the market, so its event overrules the forecast."""
    sales = abi.game_events(receipt["logs"], "NEWBIE_VENDOR_BUY")
    return min(sales[0][2], payment.value_wei) if sales and len(sales[0]) > 2 else payment.paid_wei
