"""A rival who sees every harvest in its territory, walks to a rich one, and strikes soon after it arrives."""

from kamigym.engine.estimates import is_killer
from kamigym.engine.harvest import check_node
from kamigym.engine.liquidation import threshold
from kamigym.engine.vitals import health_now, project
from kamigym.jit.compile import inlined, kernel
from kamigym.jit.random import between, uniform
from kamigym.jit.wide import never_inline
from kamigym.population.alarms import are_friends, raise_alarm
from kamigym.population.chores import can_visit
from kamigym.population.combat import heal, scouted_kamis, strike, withdraw
from kamigym.population.crowd import Crowd, Group
from kamigym.population.errands import restock, walk
from kamigym.population.sending import send_start, send_use_item
from kamigym.population.styles import Gap, RivalStyle
from kamigym.population.timing import draw_delay_s
from kamigym.world.rules.codes import NONE, BonusType, ItemGroup, State
from kamigym.world.rules.compiled import Rules
from kamigym.world.state.core_rows import Kami
from kamigym.world.state.offchain import Mind
from kamigym.world.state.world import World

_ENERGY_DRINK = 11409
_STRIDE = 1_000_003  # a prime above any number of kamis, so that steps of it reach every row
_MOVE_MUSU = 50  # what a room further away takes from a prey's worth
_LOOK_AGAIN_S = 600, 1800
_CATCH_BREATH_S = 600, 900


@inlined
def _worth(world: World, rules: Rules, group: Group, mind: Mind, killer: Kami, victim: Kami) -> int:
    """Of a harvester, as prey. NONE if it is safe from this hunter."""
    room, here = rules.nodes[victim.node].room, world.accounts[mind.account].room
    if rules.moves[mind.home, room] > group.territory_moves or not can_visit(rules, here, room, mind.home):
        return NONE
    line = threshold(rules, killer, victim)
    if not line or are_friends(world, mind.account, victim.owner):
        return NONE
    health, bounty = project(rules, victim, world.now)
    if health >= line or check_node(world, rules, killer, victim.node):
        return NONE
    return max(bounty - _MOVE_MUSU * rules.moves[here, room], 0)


@kernel
def _scout(world: World, rules: Rules, group: Group, mind: Mind, killer: Kami, only_node: int) -> None:
    """Look through the world in a random order, and take the richest of the first few that it could kill."""
    never_inline()
    rows, best_worth, found = scouted_kamis(world), NONE, 0
    row, stride, mind.prey = between(world.random, 0, rows - 1), _STRIDE % rows, NONE
    for _ in range(rows):
        row += stride - rows * (row + stride >= rows)
        victim = world.kamis[row]
        if victim.state != State.HARVESTING or (only_node != NONE and victim.node != only_node):
            continue
        worth = _worth(world, rules, group, mind, killer, victim)
        if worth > best_worth:
            mind.prey, best_worth = row, worth
        found += worth != NONE
        if found == group.scouts:
            return


@kernel
def _pick_killer(world: World, mind: Mind) -> int:
    """Any that rests, and one that is built to kill if there is such a one."""
    chosen, best_rank, row = NONE, -1.0, world.accounts[mind.account].first_kami
    while row != NONE:
        kami = world.kamis[row]
        rank = is_killer(kami) + uniform(world.random)
        if kami.state == State.RESTING and rank > best_rank:
            chosen, best_rank = row, rank
        row = kami.next_owned
    return chosen


@kernel
def _prepare(world: World, rules: Rules, group: Group, mind: Mind, killer: Kami) -> None:
    """Before a start or a strike. The drink shortens the cooldown that follows."""
    heal(world, rules, mind, killer, mind.stop_at)
    has_cooldown = rules.cooldown_s + killer.bonus[BonusType.STND_COOLDOWN_SHIFT] > 0
    if has_cooldown and uniform(world.random) < group.drink_chance:
        for position in range(
            rules.item_groups[ItemGroup.BOOST].start, rules.item_groups[ItemGroup.BOOST].stop
        ):
            if rules.items[rules.grouped_items[position].row].index == _ENERGY_DRINK:
                send_use_item(world, rules, killer, rules.grouped_items[position].row)


@kernel
def _is_game(world: World, rules: Rules, group: Group, mind: Mind, killer: Kami, node: int) -> bool:
    """Whether there is still prey on the node: the one that it came for, or another."""
    victim = world.kamis[max(mind.prey, 0)]
    is_there = mind.prey != NONE and victim.state == State.HARVESTING and victim.node == node
    if not is_there or _worth(world, rules, group, mind, killer, victim) == NONE:
        _scout(world, rules, group, mind, killer, node)
    return mind.prey != NONE


@kernel
def _hunt(world: World, rules: Rules, crowd: Crowd, mind: Mind, killer: Kami) -> int:
    """Take the next step. Returns the seconds until the one after, or 0 when the hunt is over."""
    group, is_out = crowd.groups[mind.group], killer.state == State.HARVESTING
    if world.now < killer.ready_at:
        return killer.ready_at - world.now
    if killer.state == State.DEAD or mind.kills_left <= 0 or (mind.prey == NONE and not is_out):
        return 0
    node = killer.node if is_out else world.kamis[mind.prey].node
    if node == NONE or not _is_game(world, rules, group, mind, killer, node):
        return 0
    if not walk(world, rules, mind.account, rules.nodes[node].room):
        return between(world.random, _CATCH_BREATH_S[0], _CATCH_BREATH_S[1])
    _prepare(world, rules, group, mind, killer)
    victim = world.kamis[mind.prey]
    if is_out and strike(world, rules, killer, victim):
        mind.kills_left -= 1
        raise_alarm(world, rules, crowd, killer, victim.owner)
    elif not is_out and send_start(world, rules, killer, health_now(world, rules, killer), node):
        raise_alarm(world, rules, crowd, killer, NONE)
    else:
        return 0
    return killer.ready_at - world.now + draw_delay_s(world, group.strike_seconds)


@kernel
def _visit(world: World, rules: Rules, crowd: Crowd, mind: Mind) -> Gap:
    group, was_hunting = crowd.groups[mind.group], mind.killer != NONE
    if not was_hunting:
        withdraw(world, rules, mind)
        if mind.ran_out:
            restock(world, rules, mind)
        killer = _pick_killer(world, mind)
        if killer != NONE:
            _scout(world, rules, group, mind, world.kamis[killer], NONE)
        if mind.prey == NONE:
            return min(_LOOK_AGAIN_S[0], group.visit_s[0]), min(_LOOK_AGAIN_S[1], group.visit_s[1]), 1.0
        mind.killer, mind.kills_left = (
            killer,
            between(world.random, group.kills_per_hunt[0], group.kills_per_hunt[1]),
        )
    seconds = _hunt(world, rules, crowd, mind, world.kamis[mind.killer])
    if seconds:
        return seconds, seconds, 1.0
    mind.prey = mind.killer = NONE
    withdraw(world, rules, mind)
    return group.visit_s[0], group.visit_s[1], float(mind.hunt_pace)


@kernel
def _begin(world: World, rules: Rules, crowd: Crowd, mind: Mind) -> None:
    mind.home, mind.first_read = world.accounts[mind.account].room, max(mind.first_read, 0)


STYLE = RivalStyle(_visit, _begin, hunts=True)
