"""What a live env refuses to send although the game would accept it."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, NamedTuple

from kamigym.chain.forecast import Forecast
from kamigym.chain.journal import Journal
from kamigym.chain.limits import Limits
from kamigym.chain.mirror import Mirror
from kamigym.chain.networks import GAS_PRICE_WEI
from kamigym.engine.vitals import health_of
from kamigym.errors import ConfigError, unknown
from kamigym.meter.ledger import DAY_S
from kamigym.meter.tariff import MAX_TRANSACTION_GAS, fee_wei
from kamigym.transactions import KINDS, Liquidate, Move, StopHarvest, Swap, Transaction, UseItem
from kamigym.transactions.base import Verb
from kamigym.world.catalog import Catalog
from kamigym.world.codes import State
from kamigym.world.state import World

_TAX, _OWN_KILL = "tax", "liquidate_own"
_GIVING = {kind: Verb(kind.spec.verb).name.lower() for kind in KINDS if kind.spec.gives_away}
_LONGEST_WALK = 20
_SLIPPAGE_PERCENT = 1


def permissions(allow: Any) -> frozenset[str]:
    """`allow` has names, or the transactions' classes or their names."""
    names: dict[Any, str] = {name: name for name in (*_GIVING.values(), _TAX, _OWN_KILL)}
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
    before, later = (
        max(0, int(state.inventory[0, catalog.item_rows[transaction.item_out]])) for state in (world, after)
    )
    return replace(transaction, min_out=max(1, later - before - (later - before) * _SLIPPAGE_PERCENT // 100))


def _most_wei(gas_limit: int) -> int:
    return fee_wei(GAS_PRICE_WEI, gas_limit, 0, False)


def _reserve_wei(world: World, catalog: Catalog) -> int:
    """What it may cost to walk to each of the account's harvesting kamis, feed it once, and stop it."""
    out = world.kamis[(world.kamis["owner"] == 0) & (world.kamis["state"] == State.HARVESTING)]
    rooms, here, moves = set(catalog.rules.nodes["room"][out["node"]].tolist()), world.accounts[0]["room"], 0
    while rooms:
        distance, here = min((int(catalog.rules.moves[here, room]), room) for room in rooms)
        moves += min(distance, _LONGEST_WALK)
        rooms.remove(here)
    care_wei = _most_wei(StopHarvest.spec.gas.limit) + _most_wei(UseItem.spec.gas.limit)
    return len(out) * care_wei + moves * _most_wei(Move.spec.gas.limit)


class _Room(NamedTuple):
    """What is left under each cap, by its name in a message."""

    wei: dict[str, int]
    musu: dict[str, int]


class Guards:
    def __init__(self, mirror: Mirror, journal: Journal, limits: Limits, allowed: frozenset[str]) -> None:
        self._mirror, self._journal, self._limits, self._allowed = mirror, journal, limits, allowed

    def _room(self, signer: str) -> _Room:
        room = _Room({f"the wallet {signer}": self._mirror.wallets[signer].balance_wei}, {})
        for period, since in (("run", 0), ("day", self._mirror.block_time - DAY_S)):
            for unit, left, spent in zip(room._fields, room, self._journal.spending(since), strict=True):
                cap = getattr(self._limits, f"{unit}_per_{period}")
                if cap is not None:
                    left[f"Limits.{unit}_per_{period}"] = max(0, cap - spent)
        return room

    def are_far(self, held_musu: int) -> bool:
        """Whether no action of the table can meet a cap."""
        room, kamis = self._room(self._mirror.operator), len(self._mirror.party)
        most_wei = (
            _most_wei(MAX_TRANSACTION_GAS) * (2 + kamis // 4) + _most_wei(Move.spec.gas.limit) * _LONGEST_WALK
        )
        reserve_wei = _reserve_wei(self._mirror.world, self._mirror.catalog)
        return min(room.wei.values()) >= most_wei + reserve_wei and all(
            held_musu <= left for left in room.musu.values()
        )

    def forbidden(self, transaction: Transaction) -> str:
        """Why it needs a permission that it lacks, or nothing."""
        needed = _GIVING.get(type(transaction))
        if getattr(transaction, "tax_bps", 0) and getattr(transaction, "taxer", 0) != self._mirror.account:
            needed = _TAX
        if isinstance(transaction, Liquidate) and transaction.victim in self._mirror.party:
            needed = _OWN_KILL
        if needed is None or needed in self._allowed:
            return ""
        return f"it gives things away or destroys them; to send it, make the env with allow=[{needed!r}]"

    def objection(self, transaction: Transaction, signer: str, gas_limit: int, expected: Forecast) -> str:
        """Which cap it would break, or nothing."""
        room, cost_wei = self._room(signer), _most_wei(gas_limit)
        for name, left in room.musu.items():
            if expected.spent_musu > left:
                return f"it spends {expected.spent_musu:,} MUSU, and {name} leaves {left:,}"
        kept_wei = self._kept_wei(transaction, expected) if self._limits.keep_gas_to_stop else 0
        for name, left in room.wei.items():
            if cost_wei > left:
                return f"it may cost {cost_wei:,} wei, and {name} leaves {left:,}"
            if cost_wei + kept_wei > left and (signer == self._mirror.operator or name.startswith("Limits")):
                return f"{name} leaves {left:,} wei, and {kept_wei:,} are kept back to stop the harvests"
        return ""

    def _kept_wei(self, transaction: Transaction, expected: Forecast) -> int:
        """Nothing for a step toward stopping: that is what the reserve is for."""
        world, catalog = self._mirror.world, self._mirror.catalog
        kept_wei = _reserve_wei(expected.after, catalog)
        if (
            isinstance(transaction, UseItem)
            and not expected.refusal
            and _starves(world, catalog, transaction.kami)
        ):
            return kept_wei * _starves(expected.after, catalog, transaction.kami)
        return 0 if kept_wei < _reserve_wei(world, catalog) else kept_wei


def _starves(world: World, catalog: Catalog, index: int) -> bool:
    row = world.kami_row(index)
    return bool(world.kamis[row]["state"] == State.HARVESTING) and health_of(world, catalog.rules, row) == 0
