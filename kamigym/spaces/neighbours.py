"""What an agent sees of the other players on a node.

Agents that share a world ask about the same nodes, so a node keeps what holds for all of them.
"""

import numpy as np

from kamigym.engine.liquidation import threshold
from kamigym.engine.vitals import project
from kamigym.jit.compile import inlined, kernel
from kamigym.jit.memory import stack_allocator
from kamigym.jit.store import record
from kamigym.jit.wide import never_inline
from kamigym.world.rules.codes import NONE, State
from kamigym.world.rules.compiled import Rules
from kamigym.world.state.core_rows import STATS_CHANGE, Kami
from kamigym.world.state.offchain import PARTY_SLOTS, RANKED, RANKING, RIVAL_SLOTS, Member, Ranking, View
from kamigym.world.state.world import World

_ROW_BITS = 15
_HEALTH_STEPS = 2**29  # fine enough to tell apart any two fractions of health
_LEAST_KEY, _NOBODY = 2**61, 2**62
_new_ranking = stack_allocator(RANKING)
_new_floats = stack_allocator(record(keys=(np.float64, RANKED)))


@kernel
def _rank(world: World, rules: Rules, node: int, left_out: int, ranking: Ranking) -> None:
    """The least fraction of health first, ties by index.

    Both are in one key, with the row. Read as a float it keeps its order, and then sorts with no branch.
    """
    never_inline()
    least = _new_floats().keys
    for place in range(RANKED):
        least[place] = np.int64(_NOBODY).view(np.float64)
    row = world.nodes[node].first_kami
    while row != NONE:
        kami = world.kamis[row]
        row = kami.next_on_node
        if kami.owner == left_out:
            continue
        steps = int(project(rules, kami, world.now)[0] * float(_HEALTH_STEPS) / max(kami.max_health, 1))
        ranked = (min(steps, 4 * _HEALTH_STEPS - 1) << _ROW_BITS) + kami.index
        key = np.int64(_LEAST_KEY + (ranked << _ROW_BITS) + kami.row).view(np.float64)
        for place in range(RANKED - 1, 0, -1):
            later = least[place - 1] if least[place - 1] > key else key
            least[place] = least[place] if least[place] < later else later
        least[0] = least[0] if least[0] < key else key
    ranking.at, ranking.version = world.now, world.nodes[node].version
    for place in range(RANKED):
        ranking.keys[place] = np.float64(least[place]).view(np.int64)


@inlined
def _take_rivals(world: World, rules: Rules, view: View, account: int, ranking: Ranking) -> bool:
    """False if the agent's own kamis have pushed some out of the ranking."""
    view.rival_count = 0
    for place in range(RANKED):
        if ranking.keys[place] == _NOBODY:
            return True
        kami, seen = world.kamis[ranking.keys[place] & (2**_ROW_BITS - 1)], view.rivals[view.rival_count]
        seen.kami = kami.row
        seen.health, seen.bounty = project(rules, kami, world.now)
        view.rival_count += kami.owner != account
        if view.rival_count == RIVAL_SLOTS:
            return True
    return False


@kernel
def fill_rivals(world: World, rules: Rules, view: View, account: int) -> None:
    """The weakest of the other players' kamis on the room's node."""
    node, view.rival_count = rules.rooms[world.accounts[account].room].node, 0
    if node == NONE or world.nodes[node].first_kami == NONE:
        return
    if len(world.rankings):
        shared = world.rankings[node]
        if shared.at != world.now or shared.version != world.nodes[node].version:
            _rank(world, rules, node, -(2**15), shared)
        if _take_rivals(world, rules, view, account, shared):
            return
    ranking = _new_ranking()
    _rank(world, rules, node, account, ranking)
    _take_rivals(world, rules, view, account, ranking)


@kernel
def update_kill_line(world: World, rules: Rules, member: Member, kami: Kami, node: int, changes: int) -> None:
    """The highest threshold of a rival on the node, after so many changes of its version.

    While the same killer is there, only those who came since can raise it, and they are first in the list.
    """
    killer = world.kamis[member.killer]
    is_there = killer.state == State.HARVESTING and killer.node == node
    is_same = not member.kill_line or (is_there and killer.version == member.killer_version)
    if not (is_same and 0 <= changes < STATS_CHANGE):
        member.kill_line, changes = 0, len(world.kamis)
    row = NONE if node == NONE else world.nodes[node].first_kami
    while row != NONE and changes:
        other = world.kamis[row]
        line = threshold(rules, other, kami) * (other.owner != kami.owner)
        if line > member.kill_line:
            member.kill_line, member.killer, member.killer_version = line, row, other.version
        row, changes = other.next_on_node, changes - 1


@kernel
def _count_harvesters(world: World, node: int) -> None:
    never_inline()
    place, row = world.nodes[node], world.nodes[node].first_kami
    place.surveyed_version = place.version
    place.harvesters = place.top_violence = place.other_violence = 0
    while row != NONE:
        kami = world.kamis[row]
        row, place.harvesters = kami.next_on_node, place.harvesters + 1
        if kami.owner != place.top_owner:
            place.other_violence = max(place.other_violence, min(kami.violence, place.top_violence))
        if kami.violence > place.top_violence:
            place.top_violence, place.top_owner = kami.violence, kami.owner


@inlined
def survey(world: World, view: View, node: int, account: int) -> tuple[int, int]:
    """How many kamis of other players are on the node, and their highest violence."""
    place, own = world.nodes[node], 0
    if place.surveyed_version != place.version:
        _count_harvesters(world, node)
    if (view.party_node_bits >> (node & 63)) & 1:
        for slot in range(PARTY_SLOTS):
            own += view.party_nodes[slot] == node
    row = view.first_unseen
    while row != NONE:
        own += world.kamis[row].state == State.HARVESTING and world.kamis[row].node == node
        row = world.kamis[row].next_owned
    return place.harvesters - own, place.other_violence if place.top_owner == account else place.top_violence
