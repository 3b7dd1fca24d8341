"""Write a world into an observation, in game units, and then scale it."""

from typing import Annotated, Any

import numpy as np

from kamigym.engine.accounts import stamina_now
from kamigym.engine.conditions import day_phase
from kamigym.engine.inventory import balance
from kamigym.engine.shops import check_shop, rough_price
from kamigym.engine.skills import level_cost_xp
from kamigym.engine.stats import HOUR_S
from kamigym.engine.vitals import REST_RATE_SCALE, project
from kamigym.jit.compile import array_type, inlined, kernel, record_type
from kamigym.jit.memory import stack_allocator, viewer
from kamigym.jit.store import record
from kamigym.jit.wide import never_inline, trailing_zeros
from kamigym.meter.ledger import spendable_wei
from kamigym.meter.tariff import Tariff
from kamigym.spaces.features import (
    HIGHS,
    KAMI_FEATURES,
    LISTING_SLOTS,
    OBSERVATION,
    SIZE,
    KamiFeatures,
    Observation,
)
from kamigym.spaces.neighbours import survey
from kamigym.spaces.outlook import kill_line_of
from kamigym.world.rules.codes import NONE, PriceRule, State
from kamigym.world.rules.compiled import Rules
from kamigym.world.state.core_rows import Kami
from kamigym.world.state.offchain import EXIT_SLOTS, ITEM_SLOTS, KAMI_ITEM_SLOTS, PRICE_LIST, Ledger, View
from kamigym.world.state.prefetch import warm_next_row
from kamigym.world.state.world import World

Values = Annotated[np.ndarray, array_type(np.float32)]
Single = Annotated[Any, record_type(np.dtype(np.float32))]
_new_values = stack_allocator(record(values=(np.float32, SIZE)))
_new_distances = stack_allocator(record(moves=(np.int64, 2 + EXIT_SLOTS)))  # no exit, each exit, later exits
_FAR = 2**15
_as_prices = viewer(record(list=PRICE_LIST))
assert PRICE_LIST.itemsize == OBSERVATION["prices"].itemsize
_as_observation = viewer(OBSERVATION)
as_kami_features = viewer(KAMI_FEATURES)  # the party's and the rivals' slots both begin with these
_SCALES = 1 / HIGHS
_ZERO, _ONE, _LEAST_REST = np.float32(0), np.float32(1), np.float32(1e-7)
_RESTING, _HARVESTING = np.eye(len(State), dtype=np.float32)[[State.RESTING, State.HARVESTING]]  # no branch


@inlined
def scale(raw: Single, factor: Single) -> Single:
    """The layout then brings it under 1."""
    value = raw * factor
    return value if value > _ZERO else _ZERO


@inlined
def unscale(shown: Single, high: Single, softness: Single) -> Single:
    """From a layout's value back to game units. `softness` is 1 for an amount of v1, and otherwise 0."""
    return shown * high / max(_ONE - softness * shown, _LEAST_REST)


@kernel
def _account(world: World, rules: Rules, tariff: Tariff, ledger: Ledger, out: Observation) -> None:
    account, features = world.accounts[ledger.account], out.account[0]
    features.stamina = stamina_now(world, rules, account)
    features.musu = balance(world, ledger.account, rules.musu)
    features.shards = balance(world, ledger.account, rules.ether_shard)
    features.runway = spendable_wei(ledger) / max(tariff.session_floor_wei, 1)
    features.time_left = (world.ends_at - world.now) * (1 / HOUR_S)
    phase = day_phase(world.now)
    features.daylight, features.evenfall, features.moonside = phase == 1, phase == 2, phase == 3
    npc = rules.rooms[account.room].nearest_shop
    features.at_shop = npc != NONE and not check_shop(world, rules, ledger.account, npc)
    if rules.cash_pool != NONE:
        reserves = world.pools[rules.cash_pool].reserves
        out.pool[0].price, out.pool[0].depth = reserves[0] / max(reserves[1], 1), reserves[1]


@kernel
def describe_kami(world: World, kami: Kami, health: int, bounty: int, features: KamiFeatures) -> None:
    features.present = 1
    features.health = np.float32(health) / np.float32(max(kami.max_health, 1))
    features.max_health, features.bounty, features.cooldown = (
        kami.max_health,
        bounty,
        kami.ready_at - world.now,
    )
    features.power, features.violence, features.harmony = kami.power, kami.violence, kami.harmony
    features.body, features.hand = kami.body, kami.hand


@kernel
def _party(world: World, rules: Rules, view: View, out: Observation, values: Values) -> int:
    """Returns a bit for each slot whose kami harvests."""
    harvesters, resting, resting_health = 0, _ZERO, _ZERO
    for slot in range(view.party_size):
        warm_next_row(values, slot)
        member, features = view.party[slot], out.party[slot]
        kami = world.kamis[member.kami]
        describe_kami(world, kami, member.health, member.bounty, as_kami_features(features))
        features.resting, features.harvesting = _RESTING[kami.state], _HARVESTING[kami.state]
        features.kill_line = np.float32(member.kill_line) / np.float32(max(kami.max_health, 1))
        features.strain, features.rate = member.strain, member.first_rate
        features.rate_growth = 2 * member.rate_growth  # a higher intensity is paid for the past too
        features.rest_rate = kami.rest_rate * (HOUR_S / REST_RATE_SCALE)
        features.level, features.skill_points = kami.level, kami.skill_points
        features.xp = np.float32(kami.xp) / np.float32(max(level_cost_xp(rules, kami), 1))
        harvesters |= (kami.state == State.HARVESTING) << slot
        resting, resting_health = (
            resting + features.resting,
            resting_health + features.resting * features.health,
        )
    out.totals[0].resting, out.totals[0].resting_health = resting, resting_health / max(resting, _ONE)
    return harvesters


@kernel
def _harvesters(world: World, rules: Rules, view: View, here: int, slots: int, out: Observation) -> None:
    """Written with few branches, since which kamis are away is random."""
    totals, nearest = out.totals[0], _new_distances().moves
    harvesting = away = starving = 0
    bounty, health, lowest_health, lowest_margin = _ZERO, _ZERO, _ONE, _ONE
    for way in range(len(nearest)):
        nearest[way] = _FAR
    while slots:
        slot, slots = trailing_zeros(slots), slots & (slots - 1)
        member, features = view.party[slot], out.party[slot]
        kami = world.kamis[member.kami]
        hours = (2 * world.now - kami.harvest_reset_at - kami.harvest_synced_at) * (1 / HOUR_S)
        features.rate = (member.first_rate + member.rate_growth * hours) * (member.health != 0)
        room = rules.nodes[kami.node].room
        features.away, way = room != here, min(1 + rules.first_door[here, room], 1 + EXIT_SLOTS)
        nearest[np.uint8(way)] = min(nearest[np.uint8(way)], rules.moves[here, room])
        harvesting, away, starving = harvesting + 1, away + (room != here), starving + (member.health == 0)
        bounty, health = bounty + features.bounty, health + features.health
        lowest_health = min(lowest_health, features.health)
        lowest_margin = min(lowest_margin, features.health - features.kill_line)
    for way in range(1, 1 + EXIT_SLOTS):
        out.nodes[way].party_moves = nearest[way] * (nearest[way] != _FAR)
    totals.harvesting, totals.away, totals.starving, totals.bounty = harvesting, away, starving, bounty
    totals.dead = view.party_size - totals.resting - totals.harvesting
    totals.harvesting_health = health / max(totals.harvesting, _ONE)
    totals.lowest_health, totals.lowest_margin = lowest_health, lowest_margin


@kernel
def _whole_party(world: World, rules: Rules, account: int, out: Observation) -> None:
    """The totals and the ways to the party anew, with the kamis that have no slot."""
    never_inline()
    totals, here, row = out.totals[0], world.accounts[account].room, world.accounts[account].first_kami
    totals.resting = totals.harvesting = totals.dead = totals.away = totals.starving = totals.bounty = 0
    resting_health, harvesting_health = 0.0, 0.0
    while row != NONE:
        kami = world.kamis[row]
        (points, bounty), row = project(rules, kami, world.now), kami.next_owned
        health = points / max(kami.max_health, 1)
        if kami.state == State.RESTING:
            totals.resting, resting_health = totals.resting + 1, resting_health + health
        elif kami.state != State.HARVESTING:
            totals.dead += 1
        else:
            room, line = rules.nodes[kami.node].room, kill_line_of(world, rules, kami, NONE)
            totals.harvesting, harvesting_health = totals.harvesting + 1, harvesting_health + health
            totals.away, totals.starving = totals.away + (room != here), totals.starving + (points == 0)
            totals.bounty, totals.lowest_health = totals.bounty + bounty, min(totals.lowest_health, health)
            totals.lowest_margin = min(totals.lowest_margin, health - line / max(kami.max_health, 1))
            if 0 <= rules.first_door[here, room] < EXIT_SLOTS:
                way = out.nodes[1 + rules.first_door[here, room]]
                way.party_moves = min(way.party_moves or _FAR, rules.moves[here, room])
    totals.resting_health = resting_health / max(totals.resting, 1)
    totals.harvesting_health = harvesting_health / max(totals.harvesting, 1)


@kernel
def _nodes(world: World, rules: Rules, view: View, account: int, out: Observation) -> None:
    here = world.accounts[account].room
    doors = rules.rooms[here].doors
    for slot in range(1 + min(doors.stop - doors.start, EXIT_SLOTS)):
        features, way = out.nodes[slot], view.prospects[slot]
        features.present, features.best_rate, features.best_moves = 1, way.best_rate, way.best_moves
        node = rules.rooms[rules.doors[doors.start + slot - 1].room if slot else here].node
        if node != NONE:
            features.has_node, features.pays_musu, features.rate = (
                1,
                rules.nodes[node].item == rules.musu,
                way.rate,
            )
            features.affinity_a, features.affinity_b = (
                rules.nodes[node].affinities[0],
                rules.nodes[node].affinities[1],
            )
            if not (slot and world.drift.hides):
                features.harvesters, features.top_violence = survey(world, view, node, account)


@kernel
def _signpost_shop(rules: Rules, here: int, out: Observation) -> None:
    npc = rules.rooms[here].nearest_shop
    if npc != NONE and 0 <= rules.first_door[here, rules.npcs[npc].room] < EXIT_SLOTS:
        shop = rules.npcs[npc].room
        out.nodes[1 + rules.first_door[here, shop]].shop_moves = rules.moves[here, shop]


@kernel
def _inventory(world: World, rules: Rules, view: View, account: int, out: Observation) -> None:
    for slot in range(ITEM_SLOTS):
        if view.items[slot] != NONE:
            item, features = rules.items[view.items[slot]], out.inventory[slot]
            features.count = balance(world, account, view.items[slot])
            features.restores = item.health if slot < KAMI_ITEM_SLOTS else item.stamina


@inlined
def _prices(world: World, rules: Rules, npc: int, out: Observation) -> None:
    listings = rules.npcs[npc].listings
    for slot in range(min(listings.stop - listings.start, LISTING_SLOTS)):
        row = listings.start + slot
        listing, offer = rules.listings[row], out.prices[slot]
        item = rules.items[listing.item]
        offer.health, offer.stamina, offer.revives = item.health, item.stamina, item.revives
        if listing.buy == PriceRule.GDA:
            offer.price = rough_price(world, rules, row)
        elif listing.buy == PriceRule.FIXED:
            offer.price = listing.price


@inlined
def _shop(world: World, rules: Rules, npc: int, out: Observation) -> None:
    """Among several agents, the first to see a shop leaves its prices for the others."""
    prices, is_shared = _as_prices(out.prices), len(world.price_lists) > 0
    if is_shared and world.price_lists[npc].at == world.now:
        prices.list = world.price_lists[npc].list
        return
    _prices(world, rules, npc, out)
    if is_shared:
        world.price_lists[npc].at, world.price_lists[npc].list = world.now, prices.list


@kernel
def _show_list_prices(rules: Rules, npc: int, out: Observation) -> None:
    listings = rules.npcs[npc].listings
    for slot in range(min(listings.stop - listings.start, LISTING_SLOTS)):
        if out.prices[slot].price:
            out.prices[slot].price = rules.listings[listings.start + slot].price


@kernel
def encode(world: World, rules: Rules, tariff: Tariff, ledger: Ledger, view: View, values: Values) -> None:
    """`view` is up to date."""
    raw = _new_values().values  # on the stack, so that `values` is written in one pass
    out = _as_observation(raw)
    _account(world, rules, tariff, ledger, out)
    here = world.accounts[ledger.account].room
    _harvesters(world, rules, view, here, _party(world, rules, view, out, values), out)
    if view.herd_key:
        _whole_party(world, rules, ledger.account, out)
    for slot in range(view.rival_count):
        rival = view.rivals[slot]
        describe_kami(
            world, world.kamis[rival.kami], rival.health, rival.bounty, as_kami_features(out.rivals[slot])
        )
    _nodes(world, rules, view, ledger.account, out)
    _signpost_shop(rules, here, out)
    _inventory(world, rules, view, ledger.account, out)
    if rules.rooms[here].nearest_shop != NONE:
        _shop(world, rules, rules.rooms[here].nearest_shop, out)
        if world.drift.hides and not out.account[0].at_shop:
            _show_list_prices(rules, rules.rooms[here].nearest_shop, out)
    for position in range(SIZE):
        values[position] = scale(raw[position], _SCALES[position])
