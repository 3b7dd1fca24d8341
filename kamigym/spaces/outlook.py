"""What a player works out from public state: yields, dangers and the best nodes nearby.

These change rarely, so each is kept until the versions that it was made from change.
"""

from kamigym.engine.harvest import check_node
from kamigym.engine.stats import HOUR_S, fertility
from kamigym.engine.vitals import intensity, strain_ratio
from kamigym.jit.compile import kernel
from kamigym.jit.wide import never_inline
from kamigym.spaces.neighbours import update_kill_line
from kamigym.world.rules.codes import NONE, BonusType, State
from kamigym.world.rules.compiled import Rules
from kamigym.world.state.core_rows import STATS_CHANGE, Kami
from kamigym.world.state.offchain import EXIT_SLOTS, Member
from kamigym.world.state.world import World

LOOKAHEAD_MOVES = 5
MOVE_DISCOUNT = 0.01
"""A node further away must be better by this much for each move."""
_TYPICAL_HARVEST_MINUTES = 360
_KEY_MIXER = 6364136223846793005


@kernel
def _hourly(rules: Rules, kami: Kami, rate: int) -> float:
    return (
        rate * HOUR_S * (rules.bounty_boost + kami.bonus[BonusType.HARV_BOUNTY_BOOST]) / rules.bounty_divisor
    )


@kernel
def _assess_yield(world: World, rules: Rules, member: Member, kami: Kami, node: int) -> None:
    numerator, denominator = strain_ratio(rules, kami)
    member.strain, member.first_rate, member.rate_growth = numerator / denominator, 0, 0
    if node != NONE and (kami.state == State.HARVESTING or not check_node(world, rules, kami, node)):
        first = intensity(rules, kami, 0)
        member.first_rate = _hourly(rules, kami, fertility(rules, kami, node) + first)
        member.rate_growth = _hourly(rules, kami, intensity(rules, kami, 60) - first)


@kernel
def _reassess(
    world: World, rules: Rules, member: Member, kami: Kami, node: int, key: int, version: int
) -> None:
    never_inline()
    if member.key != key:
        _assess_yield(world, rules, member, kami, node)
    changes = version - member.node_version if member.key == key else STATS_CHANGE
    update_kill_line(world, rules, member, kami, node, changes)
    member.key, member.node_version = key, version


@kernel
def _party_rate(world: World, rules: Rules, agent: int, node: int) -> float:
    if world.party_rates[agent, node]:
        return world.party_rates[agent, node]
    view, rate = world.views[agent], 1e-9
    for slot in range(view.party_size):
        kami = world.kamis[view.party[slot].kami]
        if not check_node(world, rules, kami, node):
            rate += _hourly(
                rules, kami, fertility(rules, kami, node) + intensity(rules, kami, _TYPICAL_HARVEST_MINUTES)
            )
    world.party_rates[agent, node] = rate * rules.nodes[node].multiplier / 1000
    return world.party_rates[agent, node]


@kernel
def _find_prospects(world: World, rules: Rules, agent: int, room: int) -> None:
    never_inline()
    view = world.views[agent]
    for prospect in range(1 + EXIT_SLOTS):
        way = view.prospects[prospect]
        way.rate = way.best_rate = way.best_moves = way.best_score = 0
    doors = rules.rooms[room].doors
    for door in range(min(doors.stop - doors.start, EXIT_SLOTS)):
        node = rules.rooms[rules.doors[doors.start + door].room].node
        if node != NONE:
            view.prospects[1 + door].rate = _party_rate(world, rules, agent, node)
    for rank in range(rules.nearby_nodes.shape[1]):
        node = rules.nearby_nodes[room, rank]
        if node == NONE or rules.moves[room, rules.nodes[node].room] > LOOKAHEAD_MOVES:
            return
        moves, door = (
            rules.moves[room, rules.nodes[node].room],
            rules.first_door[room, rules.nodes[node].room],
        )
        pays_musu = rules.nodes[node].item == rules.musu
        if door >= EXIT_SLOTS or (moves > 0 and not pays_musu):
            continue
        way = view.prospects[1 + door]  # the room itself has door NONE
        rate = _party_rate(world, rules, agent, node)
        if moves == 0:
            way.rate = rate
        if pays_musu and rate * (1 - MOVE_DISCOUNT * moves) > way.best_score:
            way.best_rate, way.best_moves, way.best_score = rate, moves, rate * (1 - MOVE_DISCOUNT * moves)


@kernel
def update_outlook(world: World, rules: Rules, agent: int) -> None:
    view, room = world.views[agent], world.accounts[world.ledgers[agent].account].room
    party_key, here = 1, rules.rooms[room].node
    for slot in range(view.party_size):
        member = view.party[slot]
        kami = world.kamis[member.kami]
        own_key = (kami.row << 16) + (kami.version & 0xFFFF)
        party_key = party_key * _KEY_MIXER + own_key
        node = kami.node if kami.state == State.HARVESTING else here
        key = (own_key << 16) + 2 * (node + 2) + (kami.state == State.HARVESTING)
        version = 0 if node == NONE else world.nodes[node].version
        if member.key != key or member.node_version != version:
            _reassess(world, rules, member, kami, node, key, version)
    if view.party_key != party_key:
        view.party_key, view.prospects_room = party_key, NONE
        for node in range(len(rules.nodes)):
            world.party_rates[agent, node] = 0
    if view.prospects_room != room:
        view.prospects_room = room
        _find_prospects(world, rules, agent, room)
