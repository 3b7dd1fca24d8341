"""What to buy, and whether it is worth the walk."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from kamigym.agents.quester.needs import Needs
from kamigym.agents.quester.sight import REVIVE_SLOT, Sight, Wishes, whole
from kamigym.spaces import table
from kamigym.world.rules.tasks import Task

_DETOUR_MOVES = 2
_DETOUR_PANTRY = 0.3
"""A detour stops the whole party, so the rich make one only when this little of their pantry is left."""
_CHEAP_MUSU_PER_HEALTH = 0.35, 2.0
"""The second is for a rich account with nothing left to save for."""
_BULK = table.BUY_AMOUNTS[-1]
_BULK_PRICE = 1.3 * _BULK
"""Each unit that is bought raises the price of the next."""
_UNSEEN_MARKUP = 2
"""Of list prices, for a shop whose own are not observed, so that no walk ends at a price out of reach."""


class _Purchase(NamedTuple):
    item: int
    amount: int
    is_due: bool
    """It is worth a walk of any length."""


def _prices(sight: Sight, room: int) -> dict[int, float]:
    """Of what the account can afford. Behind a quest's gate the observation shows another shop, or none."""
    listed, wares = sight.almanac.shops[room], whole(sight.units["wares"]["item"])
    prices = {
        item: price
        for item, price in zip(wares, sight.units["prices"]["price"].tolist(), strict=True)
        if item
    }
    if room != sight.room and prices.keys() != listed.keys():
        prices = {item: _UNSEEN_MARKUP * price for item, price in listed.items()}
    return {item: price for item, price in prices.items() if 0 < price < sight.musu + 0.5}


def _basket(sight: Sight, needs: Needs, room: int) -> Iterator[_Purchase]:
    """Best first."""
    almanac, prices, counts = sight.almanac, _prices(sight, room), sight.units["inventory"]["count"]
    most = {item: _BULK if sight.musu > _BULK_PRICE * price else 1 for item, price in prices.items()}
    yield from (_Purchase(item, 1, is_due) for item, is_due in needs.purchases.items() if item in prices)
    for item in sorted(almanac.revives & prices.keys()):
        if sight.dead.any() and not counts[REVIVE_SLOT]:
            yield _Purchase(item, most[item], True)
        elif sight.stock.get(item, 0) < sight.size - 1 and most[item] > 1:
            yield _Purchase(item, _BULK, False)
    to_spend = needs.tasks.get(Task.SPEND_IN_SHOPS) or needs.tasks.get(Task.BUY_ANYTHING)
    if food := next((item for item in almanac.foods if item in prices), None):
        larder = needs.spare & Counter(sight.stock) if sight.is_revised else needs.spare  # not drops to come
        pantry = sum(larder[item] * health for item, health in almanac.foods.items())
        share = _DETOUR_PANTRY if sight.is_rich and room != sight.room and not to_spend else 1
        has_room, is_bare = pantry < share * sight.style.pantry * sight.size, pantry < almanac.foods[food]
        is_cheap = (
            prices[food] < _CHEAP_MUSU_PER_HEALTH[sight.is_rich and not sight.vacancies] * almanac.foods[food]
        )
        if (sight.starving.any() and not counts[0]) or (to_spend and has_room):
            yield _Purchase(food, most[food], True)
        if sight.is_fed and most[food] > 1 and (is_bare or (is_cheap and has_room)):
            yield _Purchase(food, _BULK, is_bare)
    if to_spend:  # in as few purchases as can be
        lots = [_Purchase(item, amount, True) for item in prices for amount in {1, most[item]}]
        yield from sorted(lots, key=lambda lot: abs(prices[lot.item] * lot.amount - to_spend))


def shop(sight: Sight, needs: Needs) -> Wishes:
    if sight.account["at_shop"] and sight.room in sight.almanac.shops:
        wares = whole(sight.units["wares"]["item"])
        yield from (("buy", wares.index(lot.item), lot.amount) for lot in _basket(sight, needs, sight.room))


def shops_to_visit(sight: Sight, needs: Needs) -> Iterator[int]:
    yield from (sight.almanac.sellers[item] for item, is_due in needs.purchases.items() if is_due)
    if (room := sight.nearest(sight.almanac.shops)) is not None:
        is_near = sight.walks[room].moves <= _DETOUR_MOVES
        if any(lot.is_due or is_near for lot in _basket(sight, needs, room)):
            yield room
