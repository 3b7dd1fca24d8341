"""What a player works out from public state: yields, dangers and the best nodes nearby.

These change rarely, so each is kept until the versions that it was made from change.
"""

from kamigym.engine.harvest import check_node
from kamigym.engine.stats import HOUR_S, fertility, fertility_with
from kamigym.engine.vitals import intensity, node_multiplier, strain_ratio
from kamigym.jit.compile import inlined, kernel
from kamigym.jit.memory import stack_allocator
from kamigym.jit.wide import never_inline
from kamigym.spaces.neighbours import update_kill_line
from kamigym.world.rules.codes import NONE, BonusType, State
from kamigym.world.rules.compiled import Rules
from kamigym.world.state.core_rows import STATS_CHANGE, Kami
from kamigym.world.state.offchain import EXIT_SLOTS, MEMBER, PARTY_SLOTS, Member
from kamigym.world.state.world import World

LOOKAHEAD_MOVES = 5
MOVE_DISCOUNT = 0.01
"""A node further away must be better by this much for each move."""
_TYPICAL_HARVEST_MINUTES = 360
_KEY_MIXER = 6364136223846793005
_new_member = stack_allocator(MEMBER)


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


@inlined
def _own_key(kami: Kami) -> int:
    return (kami.row << 16) + (kami.version & 0xFFFF)


@inlined
def mixed_key(key: int, kami: Kami) -> int:
    return key * _KEY_MIXER + _own_key(kami)


@inlined
def _update_member(world: World, rules: Rules, member: Member, kami: Kami, node: int) -> None:
    key = (_own_key(kami) << 16) + 2 * (node + 2) + (kami.state == State.HARVESTING)
    version = 0 if node == NONE else world.nodes[node].version
    if member.key != key or member.node_version != version:
        _reassess(world, rules, member, kami, node, key, version)


@kernel
def kill_line_of(world: World, rules: Rules, kami: Kami, position: int) -> int:
    """Of an agent's harvesting kami, whether or not it has a slot. `position` in the party may be NONE."""
    view, member = world.views[kami.owner], _new_member()
    if 0 <= position < PARTY_SLOTS and not view.herd_key:
        member = view.party[position]
    elif len(world.members):
        member = world.members[kami.row % len(world.members)]
    _update_member(world, rules, member, kami, kami.node)
    return member.kill_line


@kernel
def _assess_node(world: World, rules: Rules, agent: int, node: int, is_seen: bool) -> float:
    """As it is, or else as it is published."""
    never_inline()
    view, rate, row, count = world.views[agent], 1e-9, world.accounts[agent].first_kami, 0
    gain, multiplier = rules.fertility_gain, node_multiplier(world, rules, node)
    if not is_seen:
        gain = world.drift.published_fertility_gain
        multiplier = world.drift.published_multiplier if node == world.rich_node else multiplier
    while row != NONE and (count < PARTY_SLOTS or view.herd_key):
        kami = world.kamis[row]
        if not check_node(world, rules, kami, node):
            steady = fertility_with(gain, rules, kami, node)
            rate += _hourly(rules, kami, steady + intensity(rules, kami, _TYPICAL_HARVEST_MINUTES))
        row, count = kami.next_owned, count + 1
    return rate * multiplier / 1000


@inlined
def party_rate(world: World, rules: Rules, agent: int, node: int) -> float:
    """As it looks from afar."""
    if not world.party_rates[agent, node]:
        world.party_rates[agent, node] = _assess_node(world, rules, agent, node, not world.drift.hides)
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
            view.prospects[1 + door].rate = party_rate(world, rules, agent, node)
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
        rate = party_rate(world, rules, agent, node)
        if moves == 0:
            way.rate = _assess_node(world, rules, agent, node, True) if world.drift.hides else rate
            rate = way.rate
        if pays_musu and rate * (1 - MOVE_DISCOUNT * moves) > way.best_score:
            way.best_rate, way.best_moves, way.best_score = rate, moves, rate * (1 - MOVE_DISCOUNT * moves)


@kernel
def update_outlook(world: World, rules: Rules, agent: int) -> None:
    view, room = world.views[agent], world.accounts[world.ledgers[agent].account].room
    party_key, here = 1, rules.rooms[room].node
    for slot in range(view.party_size):
        member = view.party[slot]
        kami = world.kamis[member.kami]
        party_key = mixed_key(party_key, kami)
        _update_member(world, rules, member, kami, kami.node if kami.state == State.HARVESTING else here)
    party_key = view.herd_key or party_key
    if view.party_key != party_key:
        view.party_key, view.prospects_room = party_key, NONE
        for node in range(len(rules.nodes)):
            world.party_rates[agent, node] = 0
    if view.prospects_room != room:
        view.prospects_room = room
        _find_prospects(world, rules, agent, room)
