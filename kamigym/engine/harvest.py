"""Starting, collecting and stopping one harvest."""

from kamigym.engine.bonuses import attach, expire
from kamigym.engine.conditions import at_node, check_conditions
from kamigym.engine.inventory import credit, receive
from kamigym.engine.marks import count
from kamigym.engine.refusals import Refusal
from kamigym.engine.stats import fertility
from kamigym.engine.vitals import check_fit, check_ready, is_near, node_multiplier, set_cooldown, sync
from kamigym.jit.compile import inlined, kernel
from kamigym.world.rules.codes import NONE, BonusEnding, HarvestState, State
from kamigym.world.rules.compiled import Rules
from kamigym.world.rules.counters import CounterEvent
from kamigym.world.state.core_rows import Kami
from kamigym.world.state.world import World

BASIS_POINTS = 10_000
MAX_TAX_BPS = 2000
_MAX_SCAVENGE_POINTS = 2**31 - 1


@kernel
def node_exists(rules: Rules, node: int) -> bool:
    return 0 <= node < len(rules.nodes) and rules.nodes[node].exists


@inlined
def check_node(world: World, rules: Rules, kami: Kami, node: int) -> int:
    """Whether the node admits this kami at all."""
    if not rules.nodes[node].modelled:
        return Refusal.UNMODELLED
    conditions = rules.nodes[node].conditions
    return check_conditions(world, rules, conditions, kami.owner, kami.row, Refusal.NODE_CONDITIONS)


@inlined
def check_start(world: World, rules: Rules, account: int, kami: Kami, health: int, node: int) -> int:
    """For a node that exists. `health` is projected to now, here and in every check."""
    refusal = check_ready(world, account, kami, State.RESTING) or check_fit(rules, kami, health)
    if refusal:
        return refusal
    if world.accounts[account].room != rules.nodes[node].room:
        return Refusal.WRONG_ROOM
    return check_node(world, rules, kami, node)


@kernel
def join_node(world: World, kami: Kami) -> None:
    place = world.nodes[kami.node]
    if place.first_kami != NONE:
        world.kamis[place.first_kami].previous_on_node = kami.row
    kami.previous_on_node, kami.next_on_node, place.first_kami = NONE, place.first_kami, kami.row
    place.version += 1


@kernel
def start(world: World, rules: Rules, kami: Kami, node: int, taxer: int, tax_bps: int) -> None:
    sync(world, rules, kami)
    attach(world, rules, kami, rules.nodes[node].bonuses)
    if kami.node != node:  # else `refresh` has kept it up to date
        kami.node, kami.fertility = node, fertility(rules, kami, node)
    kami.taxer, kami.tax_bps = taxer if tax_bps else NONE, tax_bps
    kami.harvest_started_at = kami.harvest_reset_at = kami.harvest_synced_at = world.now
    kami.multiplier = node_multiplier(world, rules, node)
    kami.state, kami.harvest_state = State.HARVESTING, HarvestState.ACTIVE
    join_node(world, kami)
    set_cooldown(world, rules, kami)


@inlined
def check_claim(world: World, rules: Rules, account: int, kami: Kami, health: int) -> int:
    """Collect and stop have the same checks."""
    if kami.harvest_state == HarvestState.NEVER_STARTED:
        return Refusal.NO_HARVEST
    refusal = check_ready(world, account, kami, State.HARVESTING) or check_fit(rules, kami, health)
    return Refusal.KAMI_TOO_FAR if not refusal and not is_near(world, rules, kami) else refusal


@kernel
def end_harvest(world: World, rules: Rules, kami: Kami, state: int) -> None:
    place = world.nodes[kami.node]
    if kami.previous_on_node == NONE:
        place.first_kami = kami.next_on_node
    else:
        world.kamis[kami.previous_on_node].next_on_node = kami.next_on_node
    if kami.next_on_node != NONE:
        world.kamis[kami.next_on_node].previous_on_node = kami.previous_on_node
    place.version += 1
    kami.next_on_node = NONE
    kami.state, kami.harvest_state, kami.bounty = state, HarvestState.INACTIVE, 0
    expire(world, rules, kami, BonusEnding.UPON_HARVEST_ACTION | BonusEnding.UPON_HARVEST_STOP)


@kernel
def claim(world: World, rules: Rules, kami: Kami, stop: bool) -> None:
    sync(world, rules, kami)
    node, paid = rules.nodes[kami.node], kami.bounty
    if kami.tax_bps:
        tax = paid * kami.tax_bps // BASIS_POINTS
        paid -= tax
        if kami.taxer != NONE:  # a taxer that the world has no row for takes the tax out of it
            receive(world, rules, kami.owner, kami.taxer, node.item, tax)
    credit(world, rules, kami.owner, node.item, paid)
    kami.bounty = 0
    kami.xp += paid
    if 0 <= kami.owner < len(world.claimed):
        world.claimed[kami.owner].amount += paid
    count(world, rules, kami.owner, CounterEvent.CLAIMED, at_node(world, kami.node), paid)
    if stop:
        seconds = world.now - kami.harvest_started_at
        count(world, rules, kami.owner, CounterEvent.HARVESTED_FOR, at_node(world, kami.node), seconds)
        end_harvest(world, rules, kami, State.RESTING)
    set_cooldown(world, rules, kami)
    expire(world, rules, kami, BonusEnding.UPON_HARVEST_ACTION)
    if node.scavenges:
        points = max(world.scavenge_points[kami.owner, kami.node], 0) + paid
        world.scavenge_points[kami.owner, kami.node] = min(points, _MAX_SCAVENGE_POINTS)
