"""The meter's report to the agent."""

from dataclasses import dataclass
from types import SimpleNamespace

from kamigym.meter import ledger as books
from kamigym.meter.tariff import Tariff
from kamigym.world.state.world import World


@dataclass(frozen=True)
class Statement:
    """`balance = seed + earnings - gas - inference - rent + transfers`, under the chosen valuation."""

    balance_wei: int
    """The score."""
    seed_wei: int
    """The ETH and Ether Shards owned at the start."""
    earnings_wei: int
    """Marked or realised, as the env's `valuation` says."""
    gas_wei: int
    """The fees paid."""
    inference_wei: int
    """The bill for decisions and for a model's tokens."""
    rent_wei: int
    """The scenario's bill for each game day."""
    transfers_wei: int
    """What has come from other accounts. It is no profit."""
    profit_wei: int
    """The balance without the seed and the transfers: the sum of the rewards."""
    marked_earnings_wei: int
    """Earnings, with MUSU at what the pool would pay for it."""
    realised_earnings_wei: int
    """Earnings in Ether Shards and ETH alone."""
    spendable_wei: int
    """The ETH of both wallets, less the bills."""
    session_floor_wei: int
    """The life ends when `spendable_wei` falls below this."""
    elapsed_s: int
    """The game time since the start."""
    quests: int = 0
    """How many have been completed for the first time."""


def make_statement(world: World, tariff: Tariff, agent: int = 0) -> Statement:
    row = world.ledgers[agent]
    ledger = SimpleNamespace(**dict(zip(row.dtype.names, row.tolist(), strict=True)))
    return Statement(
        balance_wei=books.balance_wei(ledger, tariff.marked),
        seed_wei=ledger.seed,
        earnings_wei=books.earnings_wei(ledger, tariff.marked),
        gas_wei=ledger.gas,
        inference_wei=ledger.inference,
        rent_wei=ledger.rent,
        transfers_wei=books.transfers_wei(ledger, tariff.marked),
        profit_wei=books.profit_wei(ledger, tariff.marked),
        marked_earnings_wei=books.earnings_wei(ledger, True),
        realised_earnings_wei=books.earnings_wei(ledger, False),
        spendable_wei=books.spendable_wei(ledger),
        session_floor_wei=tariff.session_floor_wei,
        elapsed_s=world.now - ledger.opened_at,
        quests=ledger.quests,
    )


def score_between(tariff: Tariff, before: Statement, after: Statement) -> tuple[float, bool]:
    """The reward of a step on a chain, where amounts can pass 64 bits, and whether the agent is dead."""
    gains = after.profit_wei - before.profit_wei, after.quests - before.quests
    return books.score(tariff, *gains, after.spendable_wei)
