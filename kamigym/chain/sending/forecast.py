"""What the engine expects of a transaction on a chain."""

from typing import NamedTuple

from kamigym.engine.call import to_call
from kamigym.engine.dispatch import transact
from kamigym.engine.inventory import balance
from kamigym.engine.refusals import Refusal
from kamigym.meter import books
from kamigym.meter.tariff import Tariff
from kamigym.transactions import Transaction
from kamigym.world.rules.catalog import Catalog
from kamigym.world.state.world import World

NO_VERDICT = (Refusal.UNMODELLED, Refusal.NO_ROW, Refusal.NO_ORDER)
"""The simulator's own limits, and an order that may be a bid. Only the chain can judge such a transaction."""


class Forecast(NamedTuple):
    refusal: Refusal
    quote: books.Quote
    after: World
    spent_musu: int
    paid_wei: int
    """The ETH that the game would keep, if the engine accepts the transaction."""

    @property
    def is_refused(self) -> bool:
        return bool(self.refusal) and self.refusal not in NO_VERDICT


def forecast(
    transaction: Transaction,
    world: World,
    catalog: Catalog,
    tariff: Tariff,
    earlier_s: int = 0,
    agent: int = 0,
) -> Forecast:
    """The world is left as it is. The block's number goes back with the time."""
    calls, after, musu = to_call(transaction, agent, world, catalog), world.copy(), catalog.rules.musu
    after.now -= earlier_s
    refusal = transact(after, catalog.rules, calls)
    held, left = (int(balance(state, agent, musu)) for state in (world, after))
    if refusal and transaction.spec.priced:  # should the chain accept it, the price is not known
        left = 0
    quote = books.quote(world, catalog.rules, tariff, calls)
    return Forecast(refusal, quote, after, max(0, held - left), int(calls[0]["paid_wei"]))
