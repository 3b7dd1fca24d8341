"""The accounts that list kamis on the market, and buy those that agents list cheaply.

They have no minds: they act on the hour, from a stream of their own. docs/crowd.md explains the figures.
"""

from kamigym.engine.accounts import open_account
from kamigym.engine.kami_market import has_expired, put_on_market, sell, take_off_market
from kamigym.engine.roster import create_kami, join_owner
from kamigym.engine.stats import HOUR_S
from kamigym.jit.compile import kernel
from kamigym.jit.random import between, uniform
from kamigym.jit.wide import never_inline
from kamigym.population.crowd import Crowd
from kamigym.population.draw import draw_traits, teach
from kamigym.population.purse import pool_price
from kamigym.units import SHARD_WEI
from kamigym.world.rules.codes import NONE, Stat, State
from kamigym.world.rules.compiled import Rules
from kamigym.world.state.core_rows import Kami
from kamigym.world.state.world import World

NEW_KAMI_WEI = 3 * 10**15
_DOUBLING_LEVEL = 50  # also the highest that a dealer starts with
_HIGHEST_MARKUP = 0.6
_PRICE_STEP_WEI = 10**13
_BID_SHARE = 0.9  # of the worth, which is the least that a dealer asks
_TICKET_SHARE = 0.8
_MEAN_STAY_HOURS = 7 * 24  # on the market, and off it
_SLOWEST_SALE_HOURS, _BARGAIN_HASTE = 48, 20


@kernel
def _level_premium_wei(kami: Kami) -> float:
    share = kami.level / _DOUBLING_LEVEL
    return NEW_KAMI_WEI * share * share * share


@kernel
def _ticket_wei(world: World, rules: Rules) -> float:
    """A Gacha Ticket's target price. An agent can move the pool, so the rivals' price counts if lower."""
    for auction in rules.auctions:
        if auction.item == rules.gacha_ticket and auction.currency == rules.musu:
            return auction.price * (SHARD_WEI / max(pool_price(world, rules), world.fair_price))
    return 0.0


@kernel
def _highest_bid_wei(world: World, rules: Rules, kami: Kami) -> float:
    """The gacha is far cheaper than the market, so a kami from it is worth only what it cost."""
    base_wei = float(NEW_KAMI_WEI)
    if world.kami_extras[kami.row].rerolls:
        base_wei = min(base_wei, _TICKET_SHARE * _ticket_wei(world, rules))
    return _BID_SHARE * (base_wei + _level_premium_wei(kami))


@kernel
def _offer(world: World, rules: Rules, kami: Kami, at: int) -> None:
    asked_wei = (NEW_KAMI_WEI + _level_premium_wei(kami)) * (1 + _HIGHEST_MARKUP * uniform(world.dealing))
    put_on_market(world, rules, kami, (int(asked_wei / _PRICE_STEP_WEI) + 1) * _PRICE_STEP_WEI, 0, at)


@kernel
def open_dealerships(world: World, rules: Rules, crowd: Crowd) -> None:
    """They have the last accounts, and the kamis before the vendor's. Half of those start listed."""
    never_inline()
    world.first_dealer, world.dealers = len(world.accounts) - crowd.dealers, crowd.dealers
    world.dealers_due_at, builds = world.now + HOUR_S, crowd.groups[0].builds
    for account in range(world.first_dealer, len(world.accounts)):
        open_account(world, rules, world.accounts[account])
    for number in range(crowd.dealer_kamis):
        kami = world.kamis[len(world.kamis) - crowd.market_kamis - 1 - number]
        kami.index, kami.owner = kami.row + 1, world.first_dealer + number // 2 % crowd.dealers
        create_kami(world, rules, kami, draw_traits(world.dealing, rules, crowd, 1, Stat.HARMONY))
        share = uniform(world.dealing)
        kami.level = kami.skill_points = 1 + int(_DOUBLING_LEVEL * share * share)
        teach(world, rules, crowd, between(world.dealing, builds.start, builds.stop - 1), kami)
        join_owner(world, kami)
        if number % 2:
            _offer(world, rules, kami, world.now - between(world.dealing, 1, _MEAN_STAY_HOURS * HOUR_S))


@kernel
def _consider(world: World, rules: Rules, kami: Kami, at: int) -> None:
    listing, bid_wei = world.kami_listings[kami.row], _highest_bid_wei(world, rules, kami)
    if not 0 < listing.price_wei <= bid_wei or has_expired(listing.expires_at, at):
        return
    if uniform(world.dealing) * _SLOWEST_SALE_HOURS < 1 + _BARGAIN_HASTE * (1 - listing.price_wei / bid_wei):
        sell(world, rules, kami, world.first_dealer + between(world.dealing, 0, world.dealers - 1), at)


@kernel
def _turn_over(world: World, rules: Rules, kami: Kami, at: int) -> None:
    if uniform(world.dealing) * _MEAN_STAY_HOURS >= 1:
        return
    if kami.state == State.LISTED:
        take_off_market(world, kami)
    elif kami.state == State.RESTING:
        _offer(world, rules, kami, at)


@kernel
def run_dealers(world: World, rules: Rules) -> None:
    """Catch up with the clock. No agent has acted since the first hour that is due."""
    never_inline()
    while world.dealers_due_at <= world.now:
        at = world.dealers_due_at
        for number in range(world.dealers + len(world.ledgers)):
            is_dealer = number < world.dealers
            row = world.accounts[
                world.first_dealer + number if is_dealer else number - world.dealers
            ].first_kami
            while row != NONE:
                kami = world.kamis[row]
                row = kami.next_owned
                if is_dealer:
                    _turn_over(world, rules, kami, at)
                elif kami.state == State.LISTED:
                    _consider(world, rules, kami, at)
        world.dealers_due_at += HOUR_S
