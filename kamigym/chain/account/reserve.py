"""The gas that is kept back, so that harvesting kamis can always be brought to rest."""

import numpy as np

from kamigym.chain.rpc.networks import most_wei
from kamigym.engine.vitals import health_of
from kamigym.transactions import Buy, Move, StartHarvest, StopHarvest, Transaction, UseItem
from kamigym.world.rules.catalog import Catalog
from kamigym.world.rules.codes import NONE, ItemGroup, State
from kamigym.world.state.world import World

_LONGEST_WALK = 30  # for a room that no open way leads to
_MOVE_WEI = most_wei(Move.spec.gas.limit)
_CARE_WEI = most_wei(StopHarvest.spec.gas.limit) + most_wei(UseItem.spec.gas.limit)


def _harvesters(world: World) -> np.ndarray:
    return world.kamis[(world.kamis["owner"] == 0) & (world.kamis["state"] == State.HARVESTING)]


def _starving(world: World, catalog: Catalog) -> int:
    return sum(health_of(world, catalog.rules, row) == 0 for row in _harvesters(world)["row"].tolist())


def _has_food(world: World, catalog: Catalog) -> bool:
    foods = catalog.rules.grouped_items["row"][slice(*catalog.rules.item_groups[ItemGroup.FOOD].tolist())]
    return bool((world.inventory[0, foods] > 0).any())


def _moves(catalog: Catalog, start: int, goal: int) -> int:
    return min(int(catalog.rules.moves[start, goal]), _LONGEST_WALK)


def _shopping_wei(catalog: Catalog, room: int) -> int:
    """For food, there and back."""
    npc = catalog.rules.rooms[room]["nearest_shop"]
    shop = room if npc == NONE else catalog.rules.npcs[npc]["room"] or room
    return most_wei(Buy.spec.gas.limit) + 2 * _moves(catalog, room, shop) * _MOVE_WEI


def reserve_wei(world: World, catalog: Catalog) -> int:
    """To walk to each harvesting kami, nearest first, feed it once and stop it; and to buy food once."""
    harvesters, here = _harvesters(world), int(world.accounts[0]["room"])
    rooms = set(catalog.rules.nodes["room"][harvesters["node"]].tolist())
    needed_wei = len(harvesters) * _CARE_WEI + max(
        (_shopping_wei(catalog, room) for room in rooms), default=0
    )
    while rooms:
        moves, here = min((_moves(catalog, here, room), room) for room in rooms)
        needed_wei += moves * _MOVE_WEI
        rooms.remove(here)
    return needed_wei


def first_harvest_wei(world: World, catalog: Catalog) -> int:
    """To start one kami in this room, with what is then kept back."""
    shopping_wei = _shopping_wei(catalog, int(world.accounts[0]["room"]))
    return most_wei(StartHarvest.spec.gas.limit) + _CARE_WEI + shopping_wei


def largest_rise_wei(party_size: int, walk: int = _LONGEST_WALK) -> int:
    """By how much one action can raise the reserve, if no way has more moves than `walk`."""
    return party_size * _CARE_WEI + most_wei(Buy.spec.gas.limit) + 4 * walk * _MOVE_WEI


def is_homeward(before: World, after: World, catalog: Catalog) -> bool:
    """Whether the change is a step toward stopping the harvests."""
    is_nearer = reserve_wei(after, catalog) < reserve_wei(before, catalog)
    return is_nearer or _starving(after, catalog) < _starving(before, catalog)


def kept_wei(transaction: Transaction, before: World, after: World, catalog: Catalog) -> int:
    """What must be left after the transaction. A step toward stopping may spend the reserve."""
    if is_homeward(before, after, catalog):
        return 0
    if (
        _starving(before, catalog)
        and not _has_food(before, catalog)
        and (isinstance(transaction, Move) or _has_food(after, catalog))
    ):
        return len(_harvesters(after)) * _CARE_WEI
    return reserve_wei(after, catalog)
