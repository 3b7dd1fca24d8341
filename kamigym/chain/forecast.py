"""What the engine expects of a transaction on a chain."""

from typing import NamedTuple

from kamigym.engine.call import to_call
from kamigym.engine.dispatch import transact
from kamigym.engine.refusals import Refusal
from kamigym.meter import books
from kamigym.meter.tariff import Tariff
from kamigym.transactions import Transaction
from kamigym.world.catalog import Catalog
from kamigym.world.codes import NONE
from kamigym.world.state import World


class Forecast(NamedTuple):
    refusal: Refusal
    quote: books.Quote
    after: World
    spent_musu: int


def forecast(
    transaction: Transaction, world: World, catalog: Catalog, tariff: Tariff, earlier_s: int = 0
) -> Forecast:
    """For the account in row 0. The world is left as it is."""
    calls, after, musu = to_call(transaction, 0, world, catalog), world.copy(), catalog.rules.musu
    after.now -= earlier_s
    refusal = transact(after, catalog.rules, calls)
    spent = (
        0 if musu == NONE else max(0, int(world.inventory[0, musu])) - max(0, int(after.inventory[0, musu]))
    )
    return Forecast(refusal, books.quote(world, tariff, calls), after, max(0, spent))
