"""What a drawn world has for sale: kamis in the gacha and at the vendor, and other players' offers."""

import math

from kamigym.engine.call import add_amount, add_item, begin, new_call
from kamigym.engine.gacha import put_in_pool
from kamigym.engine.inventory import put
from kamigym.engine.roster import create_kami
from kamigym.engine.stats import refresh
from kamigym.engine.trades import open_trade
from kamigym.jit.compile import kernel
from kamigym.population.crowd import Crowd
from kamigym.population.draw import draw_traits
from kamigym.transactions.base import Verb
from kamigym.world.rules.codes import NONE, PriceRule, Stat
from kamigym.world.rules.compiled import Rules
from kamigym.world.state.world import World


@kernel
def _post_offers(world: World, crowd: Crowd) -> None:
    call = new_call()
    for number in range(len(crowd.offers) if len(world.minds) else 0):
        offer, maker = crowd.offers[number], world.minds[number % len(world.minds)].account
        begin(call, Verb.CREATE_TRADE, maker, NONE)
        for side in range(2):
            add_item(call, offer.items[side])
            add_amount(call, offer.amounts[side])
        put(world, maker, offer.items[1], offer.amounts[1])
        open_trade(world, call)


@kernel
def usual_multiple(rules: Rules, crowd: Crowd, row: int) -> float:
    """Of a listing's list price, if the scenario gives one, or 0."""
    listing = rules.listings[row]
    for level in crowd.shop_prices:
        if listing.buy == PriceRule.GDA and level.item_index == rules.items[listing.item].index:
            return level.multiple
    return 0.0


@kernel
def open_shops(world: World, rules: Rules, crowd: Crowd) -> None:
    """At their usual prices: as if nothing had been sold for as long as it takes to sink there."""
    for row in range(len(world.listings)):
        listing, multiple = rules.listings[row], usual_multiple(rules, crowd, row)
        unsold_s = math.ceil(listing.period_s * math.log(multiple) / listing.ln_decay) if multiple else 0
        world.listings[row].sold, world.listings[row].started_at = 0, world.now - unsold_s


@kernel
def open_market(world: World, rules: Rules, crowd: Crowd) -> None:
    """Its kamis have the last rows. They come from another stream, so that no player changes."""
    for row in range(len(world.kamis) - crowd.market_kamis, len(world.kamis)):
        kami = world.kamis[row]
        kami.index = row + 1
        create_kami(world, rules, kami, draw_traits(world.chance, rules, crowd, 1, Stat.HARMONY))
        refresh(world, rules, kami)
        if world.vendor_size < len(world.vendor):
            world.vendor[world.vendor_size].index = kami.index
            world.vendor_size += 1
        else:
            put_in_pool(world, rules, kami)
    world.vendor_started_at = world.now
    for auction in world.auctions:
        auction.started_at = world.now
    _post_offers(world, crowd)
