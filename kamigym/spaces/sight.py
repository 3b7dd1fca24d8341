"""The features that v1 adds: the time, the whole party, what has happened, the wallets and the map."""

from typing import Annotated, Any

from kamigym.engine.estimates import is_killer, rested_at, tired_at
from kamigym.engine.skills import check_level_up
from kamigym.engine.stats import HOUR_S, PER_MILLE
from kamigym.engine.vitals import node_multiplier, project
from kamigym.jit.compile import kernel, record_type
from kamigym.jit.wide import never_inline
from kamigym.meter.ledger import profit_wei
from kamigym.meter.tariff import Tariff
from kamigym.spaces.declarations import index
from kamigym.spaces.features import Feature, Section, flag, record_of
from kamigym.spaces.herd import is_endangered, is_rested, is_weak
from kamigym.spaces.outlook import MOVE_DISCOUNT, kill_line_of, party_rate
from kamigym.units import DAY_S, GAS_PRICE_WEI, SHARD_WEI
from kamigym.world.rules.codes import NONE, State
from kamigym.world.rules.compiled import UNREACHABLE, Rules
from kamigym.world.state.world import World

NODE_SLOTS = 96
SECTIONS = {
    "clock": Section(
        1,
        Feature("hour", 24, "hour", "the time of day, in UTC"),
        Feature("elapsed", 30, "days", "game time since the start"),
    ),
    "here": Section(
        1,
        index("room", "the room that the account is in", 256),
        Feature("killers", 2, "kamis", "rival kamis on its node that are built to kill"),
        Feature(
            "best_rate",
            3000,
            "MUSU/h",
            "`rate` of the node that `travel(best)` goes to; 0 if that is this one",
        ),
        Feature("best_moves", 10, "moves", "how far that node is"),
        Feature("multiplier", 1, "times", "what its node multiplies a yield by now; 0 with no node"),
    ),
    "herd": Section(
        1,
        Feature("kamis", 10, "kamis", "the size of the whole party"),
        Feature("rested", 10, "kamis", "how many rest with at least 90% of their health"),
        Feature("weak", 10, "kamis", "how many harvest with at most half"),
        Feature("endangered", 10, "kamis", "how many harvest less than 10% above their kill lines"),
        Feature("can_train", 10, "kamis", "how many rest with a level due or a point to spend"),
        Feature("least_time_left", 2, "h", "until the first harvester sinks to its kill line; 0 with none"),
        Feature("mean_time_left", 4, "h", "the same, as a mean of the harvesters"),
        Feature("mean_rest_left", 4, "h", "until a resting kami has full health, as their mean"),
        Feature("multiplier", 1, "times", "the harvesters' mean; each keeps that of its last action"),
    ),
    "since": Section(
        1,
        Feature("time", 1, "h", "since the last decision, as for all of this section"),
        Feature("gain", 10, "shards", "the rise in profit, if it rose"),
        Feature("loss", 1, "shards", "its fall, if it fell"),
        Feature("deaths", 1, "kamis", "kamis of the party that were killed"),
        Feature("kills", 1, "kamis", "rival kamis that were killed on this node, and are still dead"),
        Feature("arrivals", 5, "kamis", "rival kamis that started on this node, and are still there"),
        Feature("killer_arrivals", 1, "kamis", "those of them that are built to kill"),
    ),
    "fuel": Section(
        1,
        Feature("operator", 1000, "shards", "the operator's ETH"),
        Feature("owner", 1000, "shards", "the owner's ETH"),
        Feature("bills", 100, "shards", "inference and rent so far, which the wallets must cover"),
        Feature("receipts", 4, "receipts", "open withdrawals to the operator"),
        Feature("in_portal", 100, "shards", "what they will pay"),
        Feature("due", 100, "shards", "the part of that which can be claimed now"),
        Feature("next_due_in", 12, "h", "until the next of the others is due"),
        Feature("gas_price", 1, "of Yominet's", "the price of gas"),
        Feature("decision_price", 0.002, "shards", "what each decision costs"),
    ),
    "map": Section(
        NODE_SLOTS,
        Feature(
            "moves", 10, "moves", "how far the node with this index is; 0 if it is here, or out of reach"
        ),
        Feature(
            "rate", 3000, "units/h", "the party's mean yield there over six hours; 0 if it is out of reach"
        ),
        flag("pays_musu", "the node yields MUSU"),
    ),
}
SIGHT = record_of(SECTIONS)
Sight = Annotated[Any, record_type(SIGHT)]


@kernel
def _party(world: World, rules: Rules, agent: int, since: int, out: Sight) -> None:
    herd, row, position = out.herd[0], world.accounts[agent].first_kami, 0
    harvesting, resting, least_s, harvest_s, rest_s = 0, 0, 2**62, 0, 0
    while row != NONE:
        kami = world.kamis[row]
        health = project(rules, kami, world.now)[0]
        if kami.state == State.HARVESTING:
            line = kill_line_of(world, rules, kami, position)
            left_s = max(tired_at(rules, kami, line) - world.now, 0)
            harvesting, least_s, harvest_s = harvesting + 1, min(least_s, left_s), harvest_s + left_s
            herd.multiplier += (kami.multiplier or rules.nodes[kami.node].multiplier) / PER_MILLE
            herd.weak += is_weak(kami, health)
            herd.endangered += is_endangered(kami, health, line)
        elif kami.state == State.RESTING:
            resting, rest_s = resting + 1, rest_s + max(rested_at(kami, kami.max_health) - world.now, 0)
            herd.rested += is_rested(kami, health)
            herd.can_train += kami.skill_points > 0 or not check_level_up(rules, agent, kami)
        elif kami.state == State.DEAD:
            out.since[0].deaths += kami.synced_at > since
        row, position = kami.next_owned, position + 1
    herd.kamis, herd.least_time_left = position, least_s / HOUR_S if harvesting else 0
    herd.mean_time_left = harvest_s / (HOUR_S * max(harvesting, 1))
    herd.multiplier /= max(harvesting, 1)
    herd.mean_rest_left = rest_s / (HOUR_S * max(resting, 1))


@kernel
def _count_dead(world: World, agent: int, node: int, since: int) -> int:
    never_inline()
    count, latest = 0, 0
    for kami in world.kamis:
        if kami.state == State.DEAD and kami.node == node:
            count, latest = (
                count + (kami.synced_at > since and kami.owner != agent),
                max(latest, kami.synced_at),
            )
    if len(world.graves):
        world.graves[node].latest_at = latest
    return count


@kernel
def _node(world: World, agent: int, node: int, since: int, out: Sight) -> None:
    row, happened = world.nodes[node].first_kami, out.since[0]
    while row != NONE:
        kami = world.kamis[row]
        is_rival = kami.owner != agent
        kills, is_new = is_rival and is_killer(kami), is_rival and kami.harvest_synced_at > since
        is_new = is_new and kami.harvest_started_at > since
        out.here[0].killers += kills
        happened.arrivals += is_new
        happened.killer_arrivals += is_new and kills
        row = kami.next_on_node
    if not len(world.graves) or world.graves[node].latest_at > since:
        happened.kills = _count_dead(world, agent, node, since)


@kernel
def _fuel(world: World, tariff: Tariff, agent: int, out: Sight) -> None:
    fuel, ledger, next_s = out.fuel[0], world.ledgers[agent], 0
    fuel.operator, fuel.owner = ledger.operator_wei / SHARD_WEI, ledger.owner_wei / SHARD_WEI
    fuel.bills, fuel.gas_price = (
        (ledger.inference + ledger.rent) / SHARD_WEI,
        tariff.gas_price_wei / GAS_PRICE_WEI,
    )
    fuel.decision_price = tariff.inference_wei_per_step / SHARD_WEI
    for row in range(len(world.receipts) if world.accounts[agent].has_dealings else 0):
        receipt = world.receipts[row]
        if receipt.amount and receipt.holder == agent and receipt.to_operator:
            left_s = receipt.due_at - world.now
            fuel.receipts += 1
            fuel.in_portal += receipt.amount
            fuel.due += receipt.amount * (left_s <= 0)
            next_s = left_s if left_s > 0 and (not next_s or left_s < next_s) else next_s
    fuel.next_due_in = next_s / HOUR_S


@kernel
def _map(world: World, rules: Rules, agent: int, here: int, out: Sight) -> int:
    """Returns the room of the best MUSU node, or NONE."""
    best_room, best_score = NONE, 1e-6
    for node in rules.nearby_nodes[here]:
        if node == NONE:
            break
        room, pays_musu = rules.nodes[node].room, rules.nodes[node].item == rules.musu
        moves = rules.moves[here, room]
        rate = party_rate(world, rules, agent, node) if moves else world.views[agent].prospects[0].rate
        if node < NODE_SLOTS and moves < UNREACHABLE:
            out.map[node].moves, out.map[node].rate, out.map[node].pays_musu = moves, rate, pays_musu
        if pays_musu and rate * (1 - MOVE_DISCOUNT * moves) > best_score:
            best_room, best_score = room, rate * (1 - MOVE_DISCOUNT * moves)
            out.here[0].best_rate, out.here[0].best_moves = rate * (moves > 0), moves
    return best_room


@kernel
def describe(world: World, rules: Rules, tariff: Tariff, agent: int, out: Sight) -> None:
    """In game units, into zeros. The view's slots and outlook are up to date."""
    state, ledger, here = world.agents[agent], world.ledgers[agent], world.accounts[agent].room
    since = state.decided_at or world.now
    out.clock[0].hour, out.clock[0].elapsed = (
        world.now % DAY_S / HOUR_S,
        (world.now - ledger.opened_at) / DAY_S,
    )
    out.here[0].room, out.since[0].time = here, (world.now - since) / HOUR_S
    if state.decided_at:
        out.since[0].gain = (profit_wei(ledger, tariff.marked) - state.profit_then_wei) / SHARD_WEI
        out.since[0].loss = -out.since[0].gain
    _party(world, rules, agent, since, out)
    if rules.rooms[here].node != NONE:
        out.here[0].multiplier = node_multiplier(world, rules, rules.rooms[here].node) / PER_MILLE
        _node(world, agent, rules.rooms[here].node, since, out)
    _fuel(world, tariff, agent, out)
    world.views[agent].best_room = _map(world, rules, agent, here, out)
