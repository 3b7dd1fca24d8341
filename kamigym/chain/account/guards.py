"""What a live env refuses to send although the game would accept it."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, NamedTuple

from kamigym.chain.account import reserve
from kamigym.chain.limits import Limits
from kamigym.chain.mirror.mirror import Mirror
from kamigym.chain.rpc.networks import most_wei
from kamigym.chain.sending.forecast import Forecast
from kamigym.chain.sending.journal import AGENT, REFUEL, Journal
from kamigym.chain.sending.payments import at_stake_wei, payment_of, pays_ether
from kamigym.engine.harvest import BASIS_POINTS
from kamigym.engine.inventory import balance
from kamigym.engine.refusals import Refusal
from kamigym.errors import ConfigError, unknown
from kamigym.meter.tariff import MAX_TRANSACTION_GAS
from kamigym.transactions import KINDS, Liquidate, Swap, Transaction
from kamigym.transactions.base import Verb
from kamigym.transactions.economy import SLIPPAGE_BPS
from kamigym.transactions.harvest import LARGEST_BATCH
from kamigym.units import DAY_S
from kamigym.world.rules.catalog import Catalog
from kamigym.world.state.world import World

_TAX, _OWN_KILL, APPROVE, TOP_UP = "tax", "liquidate_own", "approve", "top_up"
_GIVING = {kind: Verb(kind.spec.verb).name.lower() for kind in KINDS if kind.spec.gives_away}


def permissions(allow: Any) -> frozenset[str]:
    """`allow` has names, or the transactions' classes or their names."""
    names: dict[Any, str] = {name: name for name in (*_GIVING.values(), _TAX, _OWN_KILL, APPROVE, TOP_UP)}
    spellings = names | _GIVING | {kind.__name__: name for kind, name in _GIVING.items()}
    entries = [allow] if isinstance(allow, str | type) else allow
    if not isinstance(entries, Iterable):
        raise ConfigError(f"allow must be a sequence of names from: {', '.join(names)}.")
    entries = list(entries)
    for entry in entries:
        if not isinstance(entry, str | type) or entry not in spellings:
            raise unknown("entry of allow", entry, names)
    return frozenset(spellings[entry] for entry in entries)


def with_minimum(transaction: Transaction, world: World, after: World, catalog: Catalog) -> Transaction:
    """A swap that sets no real minimum gets one, just under what it is expected to pay."""
    if (
        not isinstance(transaction, Swap)
        or transaction.min_out > 1
        or transaction.item_out not in catalog.item_rows
    ):
        return transaction
    row = catalog.item_rows[transaction.item_out]
    output = int(balance(after, 0, row) - balance(world, 0, row))
    return replace(transaction, min_out=max(1, output - output * SLIPPAGE_BPS // BASIS_POINTS))


class _Allowance(NamedTuple):
    """What is left under each cap, by its name in a message."""

    wei: dict[str, int]
    musu: dict[str, int]


class Guards:
    def __init__(self, mirror: Mirror, journal: Journal, limits: Limits, allowed: frozenset[str]) -> None:
        self._mirror, self._journal, self.limits, self.allowed = mirror, journal, limits, allowed
        self.for_refuel_wei = 0
        """What else is kept back in the operator's wallet."""
        self.for_food_musu = 0
        """What is kept back under each cap on MUSU."""

    def _room(self, signer: str) -> _Allowance:
        room = _Allowance({f"the wallet {signer}": self._mirror.wallets[signer].balance_wei}, {})
        for period, since in (("run", 0), ("day", self._mirror.block_time - DAY_S)):
            for unit, left, spent in zip(room._fields, room, self._journal.spending(since), strict=True):
                cap = getattr(self.limits, f"{unit}_per_{period}")
                if cap is not None:
                    left[f"Limits.{unit}_per_{period}"] = max(0, cap - spent)
        return room

    def are_far(self, held_musu: int) -> bool:
        """Whether no `is_plain` action of the table can meet a cap."""
        mirror, room = self._mirror, self._room(self._mirror.operator)
        needed_wei = reserve.reserve_wei(mirror.world, mirror.catalog) + reserve.largest_rise_wei(
            LARGEST_BATCH
        )
        has_gas = min(room.wei.values()) >= needed_wei + self.for_refuel_wei + most_wei(MAX_TRANSACTION_GAS)
        return has_gas and all(held_musu + self.for_food_musu <= left for left in room.musu.values())

    def is_plain(self, transaction: Transaction, signer: str) -> bool:
        """Whether it costs only MUSU, items and the operator's gas."""
        return signer == self._mirror.operator and not pays_ether(transaction)

    def caps_left(self) -> tuple[dict[str, int], dict[str, int]]:
        """What each cap on wei leaves, and each on MUSU, by its name in a message."""
        wei, musu = self._room(self._mirror.operator)
        return {name: left for name, left in wei.items() if name.startswith("Limits")}, musu

    def gas_objection(self, signer: str, gas_limit: int) -> str:
        """For a transaction that costs only its gas."""
        for name, left in self._room(signer).wei.items():
            if most_wei(gas_limit) > left:
                return f"it may cost {most_wei(gas_limit):,} wei, and {name} leaves {left:,}"
        return ""

    def forbidden(self, transaction: Transaction) -> str:
        """Why it needs a permission that it lacks, or nothing."""
        needed = _GIVING.get(type(transaction))
        if getattr(transaction, "tax_bps", 0) and getattr(transaction, "taxer", 0) != self._mirror.account:
            needed = _TAX
        if isinstance(transaction, Liquidate) and transaction.victim in self._mirror.party:
            needed = _OWN_KILL
        if needed is None or needed in self.allowed:
            return ""
        return f"it gives things away or destroys them; permit that with allow=[{needed!r}] (--allow)"

    def objection(
        self, transaction: Transaction, signer: str, gas_limit: int, expected: Forecast, origin: str
    ) -> str:
        """Which cap it would break, or nothing. What is kept back is for the keeper and the wind-up."""
        keeps_back = origin in (AGENT, REFUEL)
        payment, room = payment_of(transaction, expected, self._mirror), self._room(signer)
        for name, left in room.musu.items():
            if expected.spent_musu > left:
                return f"it may spend {expected.spent_musu:,} MUSU, and {name} leaves {left:,}"
            if keeps_back and expected.spent_musu > max(0, left - self.for_food_musu):
                return f"{name} leaves {left:,} MUSU, and {self.for_food_musu} are kept back for food"
        if (
            isinstance(transaction, Swap)
            and expected.refusal is Refusal.UNMODELLED
            and transaction.min_out <= 1
        ):
            return "the simulator cannot price this swap, so it needs a min_out"
        kept_wei, for_refuel_wei, mirror = 0, 0, self._mirror
        if self.limits.keep_gas_to_stop and keeps_back:
            kept_wei = reserve.kept_wei(transaction, mirror.world, expected.after, mirror.catalog)
            for_refuel_wei = self.for_refuel_wei and self.for_refuel_wei * (
                origin == AGENT and not reserve.is_homeward(mirror.world, expected.after, mirror.catalog)
            )
        fuel_wei = -expected.paid_wei * expected.quote.pays_operator  # what a claim adds to the reserve
        for name, left in room.wei.items():
            is_cap = name.startswith("Limits")
            cost_wei = most_wei(gas_limit) + (
                at_stake_wei(transaction, payment) if is_cap else payment.held_wei
            )
            if cost_wei > left:
                return f"it may cost {cost_wei:,} wei, and {name} leaves {left:,}"
            drains_reserve = is_cap or (signer == self._mirror.operator and cost_wei > fuel_wei)
            if drains_reserve and cost_wei + kept_wei > left:
                return f"{name} leaves {left:,} wei, and {kept_wei:,} are kept back to stop the harvests"
            if drains_reserve and not is_cap and cost_wei + kept_wei + for_refuel_wei > left:
                return (
                    f"{name} leaves {left:,} wei, and {kept_wei + for_refuel_wei:,} are kept back to refuel"
                )
        return ""
