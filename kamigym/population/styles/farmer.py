"""A rival with a herd, who knows when each kami will be tired or rested, and tends them in batches."""

import math

from kamigym.engine.call import Call, add_amount, begin, new_call
from kamigym.engine.estimates import rested_at, tired_at
from kamigym.engine.harvest import check_node
from kamigym.engine.inventory import balance
from kamigym.engine.skills import check_level_up
from kamigym.engine.vitals import health_now
from kamigym.jit.compile import inlined, kernel
from kamigym.jit.random import uniform
from kamigym.population.chores import can_visit, list_chores, nearby_room, station
from kamigym.population.copying import LOWEST_STOP, STEP, stops_at
from kamigym.population.crowd import Crowd, Group
from kamigym.population.defence import react
from kamigym.population.errands import train, treat, walk
from kamigym.population.sending import (
    add_claim,
    add_start,
    send_batch,
    send_claim,
    send_use_item,
)
from kamigym.population.shopping import go_shopping
from kamigym.population.styles import Gap, RivalStyle
from kamigym.population.timing import draw_delay_s
from kamigym.transactions.base import Verb
from kamigym.units import DAY_S
from kamigym.world.rules.codes import NONE, ItemGroup, State
from kamigym.world.rules.compiled import Rules
from kamigym.world.state.core_rows import Kami
from kamigym.world.state.offchain import Chore, Mind
from kamigym.world.state.world import World

_RETRY_S = 600
_MOST_ROOMS_A_VISIT = 8
_LEAST_HARVEST = 0.1  # of full health, between starting and stopping
_MOST_DAILY_MEALS = 3  # what a kami eats that is fed whenever it tires


@inlined
def _stop_health(group: Group, mind: Mind, kami: Kami) -> float:
    return min(mind.stop_at + mind.stop_shift, group.start_at_health - _LEAST_HARVEST) * kami.max_health


@inlined
def _start_health(group: Group, kami: Kami) -> int:
    return math.ceil(group.start_at_health * kami.max_health)


@inlined
def _feed(world: World, rules: Rules, mind: Mind, kami: Kami) -> bool:
    """Its own stock covers the meals that it is used to. Those that it has copied come from the shop."""
    draw = uniform(world.random)
    if draw < mind.feed_chance:
        return treat(world, rules, mind, kami, ItemGroup.FOOD)
    if draw >= mind.feed_chance + mind.shop_feed_chance:
        return False
    mind.ran_out |= balance(world, mind.account, mind.shop_food) <= 1
    return send_use_item(world, rules, kami, mind.shop_food)


@inlined
def _tend(world: World, rules: Rules, group: Group, mind: Mind, kami: Kami, stops: Call) -> None:
    health = health_now(world, rules, kami)
    if health > _stop_health(group, mind, kami) + 1:
        return
    if _feed(world, rules, mind, kami):
        if uniform(world.random) < group.collect_chance:
            send_claim(world, rules, kami, Verb.COLLECT)
        return
    if health == 0 and treat(world, rules, mind, kami, ItemGroup.FOOD):  # a starving kami cannot stop
        health = kami.health
    add_claim(world, rules, stops, kami, health)


@inlined
def _send_out(world: World, rules: Rules, group: Group, mind: Mind, chore: Chore, starts: Call) -> None:
    kami = world.kamis[chore.kami]
    if not check_level_up(rules, kami.owner, kami) and uniform(world.random) < group.level_chance:
        train(world, rules, kami)
    health = health_now(world, rules, kami)
    if health < _start_health(group, kami) or add_start(world, rules, starts, kami, health):
        return
    if starts.index == NONE or check_node(world, rules, kami, starts.index):  # it has outgrown the node
        station(mind, chore, nearby_room(world, rules, kami, chore.room, 0))


@inlined
def _due_at(world: World, rules: Rules, group: Group, mind: Mind, kami: Kami) -> int:
    due_at = world.now
    if kami.state == State.HARVESTING:
        due_at = tired_at(rules, kami, _stop_health(group, mind, kami))
    elif kami.state == State.RESTING:
        due_at = rested_at(kami, _start_health(group, kami))
    return max(due_at, kami.ready_at, world.now + _RETRY_S)


@inlined
def _send_stops(world: World, group: Group, stops: Call) -> None:
    """A bot that sees no receipt in time sends the batch again, which then does nothing."""
    send_batch(world, stops, 1 + (stops.kami_count > 0 and uniform(world.random) < group.repeat_chance))


@kernel
def _work_here(world: World, rules: Rules, group: Group, mind: Mind) -> int:
    """Do what is due in this room. Returns the place of the chore that is due next."""
    account, room, starts, stops = mind.account, world.accounts[mind.account].room, new_call(), new_call()
    node = rules.rooms[room].node
    begin(starts, Verb.START, account, node)
    begin(stops, Verb.STOP, account, NONE)
    if group.tax_bps:
        starts.holder, starts.names_holder = world.minds[len(world.minds) - 1].account, True
        add_amount(starts, group.tax_bps)
    crop = NONE if node == NONE or rules.nodes[node].item == rules.musu else rules.nodes[node].item
    earliest, earliest_at, opening_crop = mind.chores.start, 2**62, balance(world, account, crop)
    for place in range(mind.chores.start, mind.chores.stop):
        chore = world.chores[place]
        if chore.due_at <= world.now and chore.room == room:
            kami = world.kamis[chore.kami]
            if kami.owner == account and kami.state == State.HARVESTING:
                _tend(world, rules, group, mind, kami, stops)
                if stops.kami_count == group.batch:
                    _send_stops(world, group, stops)
            elif kami.owner == account and kami.state == State.RESTING:
                _send_out(world, rules, group, mind, chore, starts)
                if starts.kami_count == group.batch:
                    send_batch(world, starts, 1)
            elif kami.owner == account and kami.state == State.DEAD:
                treat(world, rules, mind, kami, ItemGroup.REVIVE)
            chore.due_at = _due_at(world, rules, group, mind, kami)
        if chore.due_at < earliest_at:
            earliest, earliest_at = place, chore.due_at
    _send_stops(world, group, stops)
    send_batch(world, starts, 1)
    mind.standing.break_even -= balance(world, account, crop) - opening_crop  # VIPP trades near one MUSU
    return earliest


@kernel
def _give_up(world: World, rules: Rules, mind: Mind) -> None:
    """Of the kamis that belong where it cannot go, it takes home those that do not harvest there."""
    room = world.accounts[mind.account].room
    for place in range(mind.chores.start, mind.chores.stop):
        chore = world.chores[place]
        if chore.due_at > world.now or can_visit(rules, room, chore.room, mind.home):
            continue
        if world.kamis[chore.kami].state == State.HARVESTING:
            chore.due_at = world.now + DAY_S
        else:
            station(mind, chore, room)


@kernel
def _visit(world: World, rules: Rules, crowd: Crowd, mind: Mind) -> Gap:
    group, wait_s = crowd.groups[mind.group], 0
    if mind.intruder != NONE and mind.reacts_at <= world.now:
        react(world, rules, group, mind)
    is_free = mind.chores.start < mind.chores.stop and (
        not mind.ran_out or go_shopping(world, rules, group, mind)
    )
    for _ in range(_MOST_ROOMS_A_VISIT if is_free else 0):
        chore = world.chores[_work_here(world, rules, group, mind)]
        wait_s = chore.due_at - world.now
        if wait_s > 0:
            break
        if not can_visit(rules, world.accounts[mind.account].room, chore.room, mind.home):
            _give_up(world, rules, mind)
        elif not walk(world, rules, mind.account, chore.room):
            break
    soonest_s, latest_s = max(group.visit_s[0], wait_s), max(group.visit_s[1], wait_s + group.visit_s[0])
    if mind.intruder != NONE and mind.reacts_at - world.now < latest_s:
        soonest_s = latest_s = mind.reacts_at - world.now
    return soonest_s, latest_s, 1.0


@kernel
def _begin(world: World, rules: Rules, crowd: Crowd, mind: Mind) -> None:
    group = crowd.groups[mind.group]
    if group.reaction_seconds[1]:
        mind.reaction_s = draw_delay_s(world, group.reaction_seconds)
    if not can_visit(rules, world.accounts[mind.account].room, mind.home, mind.home):
        mind.home = world.accounts[mind.account].room
    list_chores(world, rules, group, mind)


@kernel
def _imitate(world: World, rules: Rules, crowd: Crowd, mind: Mind, model: int) -> None:
    """Farmers invent nothing: what spreads among them is what one has taken from an agent."""
    if model < len(world.ledgers):
        stop_shift = stops_at(world, model, mind.stop_at + mind.stop_shift) - mind.stop_at
        feeds = min(world.standings[model].daily_meals / _MOST_DAILY_MEALS, 1)
        shop_feed_chance = max(feeds - mind.feed_chance, 0) * (world.transaction_counts[model, Verb.BUY] > 0)
    else:
        other = world.minds[model - len(world.ledgers)]
        stop_shift, shop_feed_chance = float(other.stop_shift), float(other.shop_feed_chance)
    stop_shift = mind.stop_shift + STEP * (stop_shift - mind.stop_shift)
    mind.stop_shift = max(stop_shift, min(LOWEST_STOP - mind.stop_at, 0))
    mind.shop_feed_chance += STEP * (shop_feed_chance - mind.shop_feed_chance)


STYLE = RivalStyle(_visit, _begin, _imitate, harvests=True)
