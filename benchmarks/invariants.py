"""What holds in every simulated world, whatever was played."""

from collections.abc import Iterator

import numpy as np

from kamigym.engine.derive import derive
from kamigym.world.rules.codes import ABSENT, NONE, HarvestState, State
from kamigym.world.rules.compiled import Rules
from kamigym.world.state.world import World

_FAR_FROM_OVERFLOW = 2**61
_DERIVED = ["max_health", "power", "violence", "harmony", "rest_rate", "bonus", "endings"]


def _chain(first: int, following: np.ndarray) -> set[int]:
    rows: set[int] = set()
    while first != NONE and first not in rows:
        rows.add(first)
        first = int(following[first])
    return rows if first == NONE else {NONE}  # a loop


def _lists_match(firsts: np.ndarray, following: np.ndarray, places: np.ndarray) -> bool:
    listed = {(row, place) for place, first in enumerate(firsts.tolist()) for row in _chain(first, following)}
    return listed == {(row, place) for row, place in enumerate(places.tolist()) if place >= 0}


def _claims(world: World, rules: Rules) -> Iterator[tuple[str, object]]:
    kamis, wake_ups = world.kamis[world.kamis["level"] > 0], world.wake_ups["at"]
    harvesting, dead = kamis["state"] == State.HARVESTING, kamis["state"] == State.DEAD
    yield (
        "health is never negative, and the dead have none",
        (kamis["health"] >= 0) & ~(dead & (kamis["health"] > 0)),
    )
    yield (
        "a kami harvests if its harvest is active",
        harvesting == (kamis["harvest_state"] == HarvestState.ACTIVE),
    )
    yield (
        "nothing was synced in the future",
        np.maximum(kamis["synced_at"], kamis["harvest_synced_at"]) <= world.now,
    )
    yield "levels, points and experience are not negative", (kamis["skill_points"] >= 0) & (kamis["xp"] >= 0)
    yield "stamina is not negative", world.accounts["stamina"] >= 0
    for name, amounts in {
        "inventories": world.inventory,
        "scavenge bars": world.scavenge_points,
        "pool shares": world.pool_shares,
        "bounties": kamis["bounty"],
    }.items():
        yield f"{name} are absent or in range", (amounts >= ABSENT) & (amounts < _FAR_FROM_OVERFLOW)
    for name in world.ledgers.dtype.names:
        yield f"the ledger's {name} is in range", np.abs(world.ledgers[name]) < _FAR_FROM_OVERFLOW
    yield (
        "wallets are not overdrawn",
        np.minimum(world.ledgers["operator_wei"], world.ledgers["owner_wei"]) >= 0,
    )
    yield "the pool has both reserves", world.pools["reserves"][rules.cash_pool] > 0
    yield "no rival has overslept", wake_ups >= world.now
    yield "the rivals' queue is a heap", wake_ups[1:] >= wake_ups[np.arange(len(wake_ups[1:])) // 2]
    every = world.kamis
    nodes = np.where(every["state"] == State.HARVESTING, every["node"], NONE)
    yield "nodes list their harvesters", _lists_match(world.nodes["first_kami"], every["next_on_node"], nodes)
    yield (
        "accounts list their kamis",
        _lists_match(world.accounts["first_kami"], every["next_owned"], every["owner"]),
    )
    fresh = world.copy()
    derive(fresh, rules)
    yield "cached stats equal fresh ones", fresh.kamis[every["level"] > 0][_DERIVED] == kamis[_DERIVED]


def broken(world: World, rules: Rules) -> list[str]:
    """The claims that do not hold."""
    return [claim for claim, holds in _claims(world, rules) if not np.all(holds)]


def shards(world: World, rules: Rules) -> int:
    """Ether Shards in all inventories and pools. The core verbs only move them."""
    pooled = world.pools["reserves"][rules.pools["items"] == rules.ether_shard]
    return int(world.inventory[:, rules.ether_shard].clip(0).sum() + pooled.sum())
