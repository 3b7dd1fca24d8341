"""Once a day a rival looks at its books, and at those of others, and may change its ways."""

from kamigym.engine.inventory import balance
from kamigym.engine.stats import HOUR_S
from kamigym.jit.compile import kernel
from kamigym.jit.random import between, scramble, uniform
from kamigym.meter.ledger import profit_wei
from kamigym.population.crowd import Crowd, Group
from kamigym.population.errands import headcount
from kamigym.population.purse import funds_wei, pool_price
from kamigym.population.styles.table import HARVESTS, imitate
from kamigym.transactions.base import Verb
from kamigym.units import DAY_S, SHARD_WEI
from kamigym.world.rules.codes import NONE
from kamigym.world.rules.compiled import Rules
from kamigym.world.state.offchain import QUICKEST_PACE, SLOWEST_PACE, Mind, Standing
from kamigym.world.state.world import World

_MEMORY_S = 4 * DAY_S
_CANDIDATES = 3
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
    world.fair_price, world.price_drift, world.drift_hour = pool_price(world, rules), 0, world.now // HOUR_S
    world.drift_key = scramble(world.random.state ^ world.now)  # so a twin has another, whatever its seed
    for mind in world.minds:
        mind.standing.at, mind.standing.break_even = world.now, _rival_musu(world, rules, mind)
    for agent in range(len(world.ledgers)):
        world.standings[agent].at, world.standings[agent].break_even = world.now, _agent_musu(world, agent)
        world.standings[agent].meals = world.transaction_counts[agent, Verb.USE_ITEM]


@kernel
def _settle(world: World, standing: Standing, account: int, musu: float) -> None:
    """Fold the time since the last settlement into the income, if that is a day or more."""
    seconds = world.now - standing.at
    if seconds >= DAY_S:
        kamis, weight = max(headcount(world, account)[1], 1), min(seconds / _MEMORY_S, 1)
        standing.income += ((musu - standing.break_even) * DAY_S / seconds / kamis - standing.income) * weight
        if account < len(world.ledgers):
            meals = world.transaction_counts[account, Verb.USE_ITEM]
            daily_meals, standing.meals = (meals - standing.meals) * DAY_S / seconds / kamis, meals
            standing.daily_meals += (daily_meals - standing.daily_meals) * weight
        standing.at, standing.break_even = world.now, musu


@kernel
def _find_model(world: World, crowd: Crowd, style: int, income: float) -> int:
    """The best of a few players of this style, if it earns more: an agent's row, or a mind's after those."""
    model, agents = NONE, len(world.ledgers)
    for _ in range(_CANDIDATES):
        number = between(world.random, 0, agents + len(world.minds) - 1)
        if number < agents:
            standing, its_style = world.standings[number], style if HARVESTS[style] else NONE
            _settle(world, standing, number, _agent_musu(world, number))
        else:
            other = world.minds[number - agents]
            standing, its_style = other.standing, crowd.groups[other.group].style
        if its_style == style and standing.income > income:
            model, income = number, standing.income
    return model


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
            imitate(group.style, world, rules, crowd, mind, model)
