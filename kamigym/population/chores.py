"""A farmer's list of its kamis: where each belongs, and when it next needs a look."""

from kamigym.engine.harvest import check_node
from kamigym.jit.compile import kernel
from kamigym.jit.random import between
from kamigym.population.alarms import room_bit
from kamigym.population.crowd import Group
from kamigym.world.rules.codes import NONE
from kamigym.world.rules.compiled import UNREACHABLE, Rules
from kamigym.world.state.core_rows import Kami
from kamigym.world.state.offchain import Chore, Mind
from kamigym.world.state.world import World

_FIRST_STARTS_S = 10 * 3600  # about one cycle of harvest and rest, so that a new herd is out of step


@kernel
def can_visit(rules: Rules, origin: int, room: int, home: int) -> bool:
    """Some doors open only one way, and a rival goes nowhere that it could not come home from."""
    return rules.moves[origin, room] < UNREACHABLE and rules.moves[room, home] < UNREACHABLE


@kernel
def nearby_room(world: World, rules: Rules, kami: Kami, origin: int, skipped: int) -> int:
    """The room of a node that admits the kami: the nearest after so many others, or else the last."""
    found = origin
    for node in rules.nearby_nodes[origin]:
        if node == NONE or skipped < 0:
            break
        room = rules.nodes[node].room
        if can_visit(rules, origin, room, origin) and not check_node(world, rules, kami, node):
            found, skipped = room, skipped - 1
    return found


@kernel
def station(mind: Mind, chore: Chore, room: int) -> None:
    chore.room = room
    mind.watched_bits |= room_bit(room)


@kernel
def list_chores(world: World, rules: Rules, group: Group, mind: Mind) -> None:
    """A kami keeps the node that it last worked. New ones are dealt to the group's number of nodes."""
    place = 0
    for other in world.minds:
        place = max(place, other.chores.stop)
    mind.chores.start, row = place, world.accounts[mind.account].first_kami
    while row != NONE and place < len(world.chores):
        kami, chore = world.kamis[row], world.chores[place]
        chore.kami, chore.due_at = row, world.now
        if kami.node == NONE:
            station(mind, chore, nearby_room(world, rules, kami, mind.home, place % group.nodes))
            chore.due_at += between(world.random, 0, _FIRST_STARTS_S)
        else:
            station(mind, chore, rules.nodes[kami.node].room)
        row, place = kami.next_owned, place + 1
    mind.chores.stop = place
