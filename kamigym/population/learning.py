"""Once a day a rival looks at its books, and at those of others, and may change its ways."""

from kamigym.engine.inventory import balance
from kamigym.jit.compile import kernel
from kamigym.jit.random import between, uniform
from kamigym.meter.ledger import profit_wei
from kamigym.population.crowd import AGENT_STYLE, Crowd, Group
from kamigym.population.errands import headcount, seen_at
from kamigym.population.purse import funds_wei, pool_price
from kamigym.population.styles.table import follow, paced_gap_s
from kamigym.units import DAY_S, SHARD_WEI
from kamigym.world.rules.codes import NONE, State
from kamigym.world.rules.compiled import Rules
from kamigym.world.state.offchain import QUICKEST_PACE, SLOWEST_PACE, Mind, Standing
from kamigym.world.state.world import World

_MEMORY_S = 4 * DAY_S
_CANDIDATES = 3
_STEP = 0.5  # of the way toward a better player's habit
_WHIM = 0.05
_EAGERNESS = 1.03
_WORTH_HUNTING_MUSU = 10  # a remembered income fades, but never to 0
_BROKE_WEI = 5 * 10**14
_OBOL_MUSU = 2000  # spoils alone do not pay for a hunt's gas, so hunters must prize what each kill mints


@kernel
def draw_habits(world: World, group: Group, mind: Mind) -> None:
    mind.stop_at = group.stop_at[0] + uniform(world.random) * (group.stop_at[1] - group.stop_at[0])
    mind.feed_chance, mind.pace = group.feed_chance, 1


@kernel
def _agent_musu(world: World, agent: int) -> float:
    return profit_wei(world.ledgers[agent], True) * world.fair_price / SHARD_WEI


@kernel
def _rival_musu(world: World, rules: Rules, mind: Mind) -> float:
    obols = balance(world, mind.account, rules.obol)
    return balance(world, mind.account, rules.musu) + _OBOL_MUSU * obols


@kernel
def open_standings(world: World, rules: Rules) -> None:
    """From now on the rivals keep score, and trade around today's price."""
    world.fair_price = pool_price(world, rules)
    for mind in world.minds:
        mind.standing.at, mind.standing.break_even = world.now, _rival_musu(world, rules, mind)
    for agent in range(len(world.ledgers)):
        world.standings[agent].at, world.standings[agent].break_even = world.now, _agent_musu(world, agent)


@kernel
def _settle(world: World, standing: Standing, account: int, musu: float) -> None:
    """Fold the time since the last settlement into the income, if that is a day or more."""
    seconds = world.now - standing.at
    if seconds >= DAY_S:
        daily = (musu - standing.break_even) * DAY_S / seconds / max(headcount(world, account)[1], 1)
        standing.income += (daily - standing.income) * min(seconds / _MEMORY_S, 1)
        standing.at, standing.break_even = world.now, musu


@kernel
def _find_model(world: World, crowd: Crowd, style: int, income: float) -> int:
    """The best of a few players of this style, if it earns more: an agent's row, or a mind's after those."""
    model, agents = NONE, len(world.ledgers)
    for _ in range(_CANDIDATES):
        number = between(world.random, 0, agents + len(world.minds) - 1)
        if number < agents:
            standing, its_style = world.standings[number], AGENT_STYLE
            _settle(world, standing, number, _agent_musu(world, number))
        else:
            other = world.minds[number - agents]
            standing, its_style = other.standing, crowd.groups[other.group].style
        if its_style == style and standing.income > income:
            model, income = number, standing.income
    return model


@kernel
def _toward(world: World, habit: float, model: float, lowest: float, highest: float) -> float:
    return min(
        max(habit + _STEP * (model - habit) + _WHIM * (2 * uniform(world.random) - 1), lowest), highest
    )


@kernel
def _stops_at(world: World, account: int, otherwise: float) -> float:
    """The mean health that the account's resting kamis came back with, as the chain still shows it."""
    total, count, row = 0.0, 0, world.accounts[account].first_kami
    while row != NONE:
        kami = world.kamis[row]
        if kami.state == State.RESTING and kami.synced_at == kami.harvest_synced_at:
            total, count = total + kami.health / max(kami.max_health, 1), count + 1
        row = kami.next_owned
    return total / count if count else otherwise


@kernel
def _imitate(world: World, rules: Rules, crowd: Crowd, group: Group, mind: Mind, model: int) -> None:
    """Of an agent it copies only what the chain shows."""
    if model < len(world.ledgers):
        room = seen_at(world, rules, model)
        mind.stop_at = _toward(world, mind.stop_at, _stops_at(world, model, mind.stop_at), 0.05, 1)
    else:
        other = world.minds[model - len(world.ledgers)]
        room, theirs = other.home, crowd.groups[other.group]
        slower = paced_gap_s(group.style, theirs) / paced_gap_s(group.style, group)
        mind.stop_at = _toward(world, mind.stop_at, other.stop_at, 0.05, 1)
        mind.feed_chance = _toward(world, mind.feed_chance, other.feed_chance, 0, 1)
        mind.pace = _toward(world, mind.pace, other.pace * slower, QUICKEST_PACE, SLOWEST_PACE)
    follow(group.style, world, rules, group, mind, room)


@kernel
def review(world: World, rules: Rules, crowd: Crowd, group: Group, mind: Mind) -> None:
    if world.now - mind.standing.at < DAY_S:
        return
    _settle(world, mind.standing, mind.account, _rival_musu(world, rules, mind))
    if funds_wei(world, rules, mind) < _BROKE_WEI:
        mind.purse_wei += group.stake_wei
        if mind.standing.income < 0:  # a new player takes the account over
            draw_habits(world, group, mind)
    if group.stalks:  # it looks more often while hunting pays
        change = 1 / _EAGERNESS if mind.standing.income > _WORTH_HUNTING_MUSU else _EAGERNESS
        mind.pace = min(max(mind.pace * change, QUICKEST_PACE), SLOWEST_PACE)
    if group.imitation and uniform(world.random) < group.imitation:
        model = _find_model(world, crowd, group.style, mind.standing.income)
        if model != NONE:
            _imitate(world, rules, crowd, group, mind, model)
