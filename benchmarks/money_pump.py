"""Is a bundled world a money pump? What policies that only trade earn, beside `scripted`.

Each trader has the scenario's ETH, nearly all of it moved to the owner's wallet, since only that one can buy
Ether Shards at the portal. It pays gas, fees, tax and the price of each decision. Of each kind of trader the
best setting is shown, chosen on the same seeds, which favours trading.
"""

import functools
import itertools
import math
import statistics
from collections.abc import Callable, Iterator
from decimal import Decimal

import gymnasium as gym
import numpy as np
from common import new_parser

import kamigym
from kamigym import transactions as tx
from kamigym.engine.harvest import BASIS_POINTS
from kamigym.engine.stats import HOUR_S
from kamigym.evaluation.results import ci95
from kamigym.units import SHARD_WEI
from kamigym.world.rules.codes import PriceRule
from kamigym.world.rules.ruleset import ETHER_SHARD, MUSU
from kamigym.world.scenarios.scenario import Scenario, bundled_scenarios
from kamigym.world.state.full_rows import Side, TradeState

GAS_ETH = Decimal("0.001")  # stays with the operator, and pays for 400 swaps
SMALLEST_GAIN_SHARDS = 0.5  # about the gas of a swap and its return
SMALLEST_LOT_SHARDS, LAST_HOURS = 50, 16
BANDS = 0.004, 0.01, 0.02, 0.05
LOOKS_H = 0.5, 4
REACHES = 0.4, 1
HEAT_SEEDS, FINALISTS = 4, 3  # every setting plays a few seeds, and the best of each kind play them all
MILLI_ETH_WEI = 10**15


class Desk:
    """One life of a trader. A price is in shards for a MUSU."""

    def __init__(self, env: gym.Env, seed: int, foresight: tuple[list[float], ...] = ()) -> None:
        env.reset(seed=seed)
        self.foresight = foresight
        self.env, self.world, self.setup = env, env._batch.world(0), env._batch.setup
        self.rules, self.opened_at, self.is_over = self.setup.catalog.rules, int(self.world.now), False
        self.reserves = self.world.pools["reserves"][self.rules.cash_pool]
        self.after_fee = 1 - self.rules.pools["fee_bps"][self.rules.cash_pool] / BASIS_POINTS
        self.hours, self.prices = [0.0], [self.price]

    @property
    def price(self) -> float:
        return self.reserves[1] / self.reserves[0]

    @property
    def hours_left(self) -> float:
        return (self.world.ends_at - self.world.now) / HOUR_S

    def held(self, row: int) -> int:
        return max(0, int(self.world.inventory[0, row]))

    def send(self, transaction: tx.Transaction) -> None:
        if not self.is_over:
            *_, terminated, truncated, info = self.env.submit(transaction)
            self.is_over = terminated or truncated
            if not self.is_over and info["status"] not in ("success", "waited"):
                raise RuntimeError(f"{transaction} failed: {info}")

    def wait(self, hours: float) -> None:
        self.send(tx.Wait(round(hours * HOUR_S)))
        self.hours.append((self.world.now - self.opened_at) / HOUR_S)
        self.prices.append(self.price)

    def fund(self, shards: int) -> int:
        """As many of them as can be had. The portal takes a tax, so it gets only what is needed."""
        held, in_wallet = self.held(self.rules.ether_shard), self.world.ledgers[0]["owner_wei"] // SHARD_WEI
        amount = min(max(shards - held + 2, 150), in_wallet - 2)
        if shards > held and amount > 10:
            self.send(tx.Deposit(ETHER_SHARD, int(amount)))
        return min(shards, self.held(self.rules.ether_shard))

    def buy(self, shards: int) -> None:
        if shards := self.fund(shards):
            self.send(tx.Swap(ETHER_SHARD, MUSU, shards, 1))

    def sell(self, shards: int) -> None:
        """The pool pays whole shards, so it is given only the MUSU that they take."""
        musu, pooled = self.reserves.tolist()
        offered = self.held(self.rules.musu) * self.after_fee
        if shards := min(shards, int(pooled * offered / (musu + offered + 2))):
            self.send(
                tx.Swap(MUSU, ETHER_SHARD, int(musu * shards / (pooled - shards) / self.after_fee) + 1, 1)
            )

    def trade_toward(self, worth: float, buy_band: float, sell_band: float, reach: float) -> None:
        """Move the pool's price `reach` of the way to a band under `worth`, or to a band over it."""
        limit = min(max(self.price, worth * (1 - buy_band)), worth * (1 + sell_band))
        limit = self.price + reach * (limit - self.price)
        shards = int(self.reserves[1] * (math.sqrt(limit / self.price) - 1))
        if abs(shards * (worth / math.sqrt(limit * self.price) - 1)) >= SMALLEST_GAIN_SHARDS:
            self.buy(shards) if shards > 0 else self.sell(-shards)


def moving_mean(desk: Desk, half_life_h: float, look_h: float) -> Iterator[float]:
    mean = desk.price
    while True:
        yield (mean := desk.price + (mean - desk.price) * 0.5 ** (look_h / half_life_h))


def idle(desk: Desk, look_h: float = 8) -> None:
    while not desk.is_over:
        desk.wait(look_h)


def wind_down(desk: Desk) -> None:
    """Wait for the last hours, and sell in parts, since what is left is valued as one sale."""
    while not desk.is_over and desk.hours_left > LAST_HOURS:
        desk.wait(min(max(desk.hours_left - LAST_HOURS, 0.5), 8))
    if shares := max(0, int(desk.world.pool_shares[0, desk.rules.cash_pool])):
        desk.send(tx.RemoveLiquidity(MUSU, ETHER_SHARD, shares))
    while not desk.is_over:
        if (shards := desk.held(desk.rules.musu) * desk.price) > SMALLEST_LOT_SHARDS:
            desk.sell(int(max(shards * 2 / max(desk.hours_left, 2), SMALLEST_LOT_SHARDS)))
        desk.wait(2)


def hold(desk: Desk, shards: int) -> None:
    """It buys in parts, so that the price can recover."""
    for _ in range(parts := min(shards // SMALLEST_LOT_SHARDS, 8)):
        desk.buy(shards // parts)
        desk.wait(2)


def provide(desk: Desk, shards: int) -> None:
    """For the pool's fees."""
    hold(desk, shards // 2)
    if shards := desk.fund(shards // 2):
        desk.send(tx.AddLiquidity(MUSU, ETHER_SHARD, desk.held(desk.rules.musu), shards))


def follow(desk: Desk, worths: Iterator[float], look_h: float, *terms: float) -> None:
    """`worths` yields what it takes MUSU to be worth at each look, and `terms` are `trade_toward`'s."""
    while not desk.is_over and desk.hours_left > LAST_HOURS:
        desk.trade_toward(next(worths), *terms)
        desk.wait(look_h)


def revert(
    desk: Desk, half_life_h: float | None, look_h: float, band: float, reach: float, early: bool
) -> None:
    """To the mean of past prices, or with no half-life to the scenario's own. An `early` one sells at it."""
    pool = desk.setup.scenario.pool
    worths = (
        moving_mean(desk, half_life_h, look_h) if half_life_h else itertools.repeat(pool.shards / pool.musu)
    )
    follow(desk, worths, look_h, band, 0 if early else band, reach)


def chase(desk: Desk, half_life_h: float, look_h: float, band: float, reach: float) -> None:
    """It expects the latest move once more."""
    worths = (desk.price**2 / mean for mean in moving_mean(desk, half_life_h, look_h))
    follow(desk, worths, look_h, band, band, reach)


def front_run(desk: Desk, reach: float) -> None:
    """It knows the scenario's events. It buys in the hour before MUSU rises, and sells at its next look."""
    for era in desk.setup.eras:
        while not desk.is_over and (left_h := era.starts_after_s / HOUR_S - desk.hours[-1]) > 1:
            desk.wait(min(left_h - 0.5, 8))
        if era.musu_per_shard:
            desk.trade_toward(1 / era.musu_per_shard, BANDS[1], BANDS[1], reach)
            desk.wait(1)
            desk.sell(int(desk.reserves[1]))


def foresee(desk: Desk, ahead_h: float, band: float, reach: float) -> None:
    """It knows the prices that its seed has when the agent does nothing."""
    coming_h, (hours, prices) = np.linspace(ahead_h / 2, ahead_h, 8), map(np.array, desk.foresight)
    worths = (np.interp(desk.hours[-1] + coming_h, hours, prices).mean() for _ in itertools.count())
    follow(desk, worths, min(ahead_h, 2), band, 0, reach)


def settings(trader: Callable[..., None], **choices: tuple) -> list[functools.partial]:
    rows = itertools.product(*choices.values())
    return [functools.partial(trader, **dict(zip(choices, row, strict=True))) for row in rows]


TRADERS = {
    "no trade": settings(idle),
    "buy and hold": settings(hold, shards=(100, 500, 2000)),
    "liquidity": settings(provide, shards=(500, 2000)),
    "mean reversion": settings(
        revert, half_life_h=(None, 6, 48), look_h=LOOKS_H, band=BANDS, reach=REACHES, early=(False, True)
    ),
    "momentum": settings(chase, half_life_h=(3, 24), look_h=LOOKS_H, band=BANDS[1:3], reach=REACHES),
    "before events": settings(front_run, reach=(0.25, 0.5)),
}
SEERS = settings(idle) + settings(foresee, ahead_h=(0.5, 6, 24, 96), band=BANDS[:3], reach=REACHES)


def resale(desk: Desk) -> str:
    """Who would pay MUSU for goods. The meter counts what another player pays as a transfer, not a profit."""
    trades, listings = desk.world.trades, desk.rules.listings
    bids = (trades["state"] == TradeState.PENDING) & (trades["items"][:, Side.OFFERED] == desk.rules.musu)
    shops = np.count_nonzero(listings["sell"] != PriceRule.NOT_OFFERED)
    return f"shops buy {shops} goods, and open offers bid {trades['amounts'][bids, Side.OFFERED].sum()} MUSU"


def with_owners_wallet(scenario: Scenario) -> Scenario:
    eth = scenario.money.operator_eth + scenario.money.owner_eth
    return scenario.replace(money={"operator_eth": min(eth, GAS_ETH), "owner_eth": max(eth - GAS_ETH, 0)})


def report(name: str, days: float, seeds: range) -> None:
    evaluation = kamigym.evaluate("scripted", len(seeds), seeds[0], scenario=name, horizon_days=days)
    scripted = evaluation.mean_profit_wei / MILLI_ETH_WEI
    print(f"\n{name}, {days:g} days, {len(seeds)} seeds, in milli-ETH")
    print(f"  {'scripted':16}{scripted:+7.3f} ±{evaluation.ci95_wei / MILLI_ETH_WEI:.3f}")
    scenario = with_owners_wallet(Scenario.load(name))
    env = gym.make("KamiBench-Sim-v0", scenario=scenario, horizon_days=days, obs_mode="flat").unwrapped
    foresights, best = {}, -math.inf
    for seed in seeds:
        idle(desk := Desk(env, seed), LOOKS_H[0])
        foresights[seed] = desk.hours, desk.prices

    @functools.cache
    def profit(trader: functools.partial, seed: int) -> float:
        trader(desk := Desk(env, seed, foresights[seed]))
        wind_down(desk)
        return env.statement().profit_wei / MILLI_ETH_WEI

    def show(kind: str, profits: list[float], note: str) -> float:
        mean = statistics.fmean(profits)
        share = f"{mean / scripted:+5.0%} of scripted's" if scripted > 0 else ""
        print(f"  {kind:16}{mean:+7.3f} ±{ci95(profits):.3f}  {share}  {note}", flush=True)
        return mean

    for kind, traders in TRADERS.items():
        ranked = sorted(traders, key=lambda trader: -sum(profit(trader, seed) for seed in seeds[:HEAT_SEEDS]))
        results = {trader: [profit(trader, seed) for seed in seeds] for trader in ranked[:FINALISTS]}
        trader = max(results, key=lambda trader: sum(results[trader]))
        setting = ", ".join(f"{key}={value}" for key, value in trader.keywords.items())
        best = max(best, show(kind, results[trader], setting))
    show(
        "hindsight", [max(profit(seer, seed) for seer in SEERS) for seed in seeds], "each seed's best setting"
    )
    print(f"  {'resale':16}{resale(Desk(env, seeds[0]))}")
    if scripted > 0:
        print(f"  Without hindsight, trading earns {'under' if best < scripted / 5 else 'OVER'} a fifth.")
    else:
        print(f"  scripted makes no profit to compare with. Without hindsight, trading earns {best:+.3f}.")


if __name__ == "__main__":
    parser = new_parser(__doc__)
    with_accounts = [name for name in bundled_scenarios() if Scenario.load(name).party.registered]
    parser.add_argument("--scenarios", nargs="+", default=with_accounts, help="names or TOML files")
    parser.add_argument("--days", type=float, default=7, help="of each life")
    parser.add_argument("--seeds", type=int, default=20, help="lives for each setting")
    options = parser.parse_args()
    for name in options.scenarios:
        report(name, *((0.05, range(1)) if options.quick else (options.days, range(options.seeds))))
