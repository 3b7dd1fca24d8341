"""The map: which rooms adjoin, and the shortest walks between them."""

from collections import deque
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from kamigym.world.rules.codes import NONE
from kamigym.world.rules.compiled import UNREACHABLE
from kamigym.world.rules.ruleset import Condition, Room, Ruleset

Doors = dict[int, list[tuple[int, list[Condition]]]]
"""For each room, the rooms that one move reaches, by index, each with the gates on the way."""


class Walk(NamedTuple):
    moves: int
    first_door: int
    first_room: int


def _adjoin(room: Room, other: Room) -> bool:
    (x, y, z), (other_x, other_y, other_z) = room.location, other.location
    return other.index in room.exits or (z == other_z and abs(x - other_x) + abs(y - other_y) == 1)


def find_doors(ruleset: Ruleset) -> Doors:
    return {
        room.index: [
            (other.index, [gate.condition for gate in other.gates if gate.from_room in (0, room.index)])
            for other in ruleset.rooms
            if _adjoin(room, other)
        ]
        for room in ruleset.rooms
    }


def find_walks(doors: Doors, origin: int, is_open: Callable[[Condition], bool]) -> dict[int, Walk]:
    """The shortest to each room, through the doors whose gates are all open."""
    walks, queue = {origin: Walk(0, NONE, origin)}, deque([origin])
    while queue:
        room = queue.popleft()
        for door, (neighbour, gates) in enumerate(doors.get(room, ())):
            if neighbour not in walks and all(map(is_open, gates)):
                so_far = Walk(0, door, neighbour) if room == origin else walks[room]
                walks[neighbour] = so_far._replace(moves=so_far.moves + 1)
                queue.append(neighbour)
    return walks


def find_routes(ruleset: Ruleset, doors: Doors) -> dict[str, np.ndarray]:
    """The tables `moves`, `first_door` and `nearby_nodes`. They are advice: the engine checks each move."""

    def is_open(gate: Condition) -> bool:
        return (gate.type, gate.logic) == ("GOAL", "BOOL_IS") and gate.index in ruleset.finished_goals

    size = max(doors) + 1
    moves = np.full((size, size), UNREACHABLE, np.int8)
    first_door = np.full((size, size), NONE, np.int8)
    nearby_nodes = np.full((size, len(ruleset.nodes) + 1), NONE, np.int16)
    for origin in doors:
        walks = find_walks(doors, origin, is_open)
        for room, walk in walks.items():
            moves[origin, room], first_door[origin, room] = walk.moves, walk.first_door
        nodes = sorted((walks[node.room].moves, node.index) for node in ruleset.nodes if node.room in walks)
        nearby_nodes[origin, : len(nodes)] = [index for _, index in nodes]
    return {"moves": moves, "first_door": first_door, "nearby_nodes": nearby_nodes}
