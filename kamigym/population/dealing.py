"""Giving a scenario's habits to accounts that it did not draw, by what the chain shows of each."""

import numpy as np

from kamigym.population.crowd import Crowd
from kamigym.population.styles.table import HUNTS
from kamigym.units import DAY_S
from kamigym.world.rules.catalog import Catalog
from kamigym.world.rules.codes import BonusType, State
from kamigym.world.state.core_rows import to_name, to_words
from kamigym.world.state.world import World

_DORMANT_S = 7 * DAY_S
_OUTSIDERS = 0xC << 156  # made-up addresses


def active_accounts(world: World) -> np.ndarray:
    """Those with a kami that harvests, or that has done anything in the last week."""
    kamis = world.kamis
    is_active = (kamis["synced_at"] > world.now - _DORMANT_S) | (kamis["state"] == State.HARVESTING)
    return np.unique(kamis["owner"][is_active])


def _sizes_by_group(crowd: Crowd) -> list[np.ndarray]:
    return np.split(crowd.sizes["kamis"], np.cumsum(crowd.groups["accounts"])[:-1])


def _outsiders(crowd: Crowd) -> list[int]:
    """The group of each account that has no kami."""
    sizes = _sizes_by_group(crowd)
    return [number for number in range(1, len(sizes)) for size in sizes[number] if not size]


def furnished(world: World, catalog: Catalog, crowd: Crowd, players: list[int]) -> tuple[World, list[int]]:
    """A copy with the crowd's traders and shoppers, and the rows of those. The players get its supplies."""
    groups, first = _outsiders(crowd), len(world.accounts)
    world = world.resized(catalog, accounts=first + len(groups))
    for row, number in enumerate(groups, first):
        account, group = world.accounts[row], crowd.groups[number]
        world.accounts_registered += 1
        account["registered"], account["index"] = True, world.accounts["index"].max() + 1
        account["stamina"] = account["stamina_base"] = catalog.rules.stamina_start
        account["room"] = crowd.rooms["room"][group["rooms"]["start"]] % len(catalog.rules.rooms)
        account["entity"], account["operator"] = (to_words(_OUTSIDERS + 2 * row + side) for side in (0, 1))
        account["name"] = to_name(f"outsider-{row}")
        account["registered_at"] = account["stamina_synced_at"] = world.now
    for number in range(1, len(crowd.groups)):
        holders = [row for row, group in enumerate(groups, first) if group == number] or players
        for item, amount in crowd.items[slice(*crowd.groups[number]["items"].tolist())].tolist():
            if amount and (
                holders is not players or item not in (catalog.rules.musu, catalog.rules.ether_shard)
            ):
                world.inventory[holders, item] = world.inventory[holders, item].clip(amount)
    return world, list(range(first, len(world.accounts)))


def deal_groups(world: World, crowd: Crowd) -> None:
    """Set the group of each mind. One that is left at 0 is guessed when an episode starts."""
    kamis, accounts = world.kamis[world.kamis["owner"] >= 0], world.minds["account"]
    shifts = kamis["bonus"][:, BonusType.ATK_THRESHOLD_SHIFT]
    sizes = np.bincount(kamis["owner"], minlength=len(world.accounts))[accounts]
    killers = np.bincount(kamis["owner"], shifts > 0, len(world.accounts))[accounts]
    by_group, dealt = _sizes_by_group(crowd), world.minds["group"]
    groups = [number for number in range(1, len(by_group)) if by_group[number].any()]

    for mind, number in zip(np.flatnonzero(sizes == 0), _outsiders(crowd), strict=False):
        dealt[mind] = number

    hunting = [number for number in groups if HUNTS[crowd.groups["style"][number]]]
    hunts = (sizes > 0) & (2 * killers >= sizes) & bool(hunting)
    strength = np.bincount(kamis["owner"], shifts.clip(0), len(world.accounts))[accounts]
    seats = [number for number in hunting for _ in by_group[number]]
    for rank, mind in enumerate(sorted(np.flatnonzero(hunts), key=lambda mind: -strength[mind])):
        dealt[mind] = seats[min(rank, len(seats) - 1)]
    if hunts.any() and sizes.sum() < (usual_kamis := sum(each.sum() for each in by_group[1:])):
        kills = crowd.groups["kills_per_hunt"].mean(axis=1) * crowd.groups["awake_s"]
        efforts = kills / crowd.groups["visit_s"].mean(axis=1).clip(1)
        excess = efforts[dealt[hunts]].sum() / efforts[seats].sum() * usual_kamis / sizes.sum()
        world.minds["hunt_pace"][hunts] = max(
            excess, 1
        )  # so that a kami is hunted as often as in the scenario

    farming = [number for number in groups if number not in hunting]
    seat_groups = np.array([number for number in farming for _ in by_group[number]])
    seat_sizes = np.array([size for number in farming for size in by_group[number]])
    taken = np.zeros(len(seat_groups))
    for mind in sorted(np.flatnonzero((sizes > 0) & ~hunts & bool(farming)), key=lambda mind: -sizes[mind]):
        seat = np.argmin(np.abs(np.log(seat_sizes / sizes[mind])) + taken)  # so that like sizes share out
        dealt[mind], taken[seat] = seat_groups[seat], taken[seat] + 0.1
