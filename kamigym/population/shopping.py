"""A farmer's trips to the shop, for the meals that its own stock does not cover."""

import math

from kamigym.engine.call import add_amount, add_item, begin, new_call
from kamigym.engine.inventory import balance
from kamigym.engine.shops import check_line, rough_price
from kamigym.jit.compile import kernel
from kamigym.jit.wide import never_inline
from kamigym.population.chores import can_visit
from kamigym.population.crowd import Group
from kamigym.population.errands import held, walk
from kamigym.population.sending import send
from kamigym.transactions.base import Verb
from kamigym.world.rules.codes import NONE, ItemGroup, PriceRule
from kamigym.world.rules.compiled import Rules
from kamigym.world.state.offchain import Mind
from kamigym.world.state.world import World

_MEALS_A_KAMI = 10  # about four days' worth, for a kami that is fed whenever it tires
_REVIVES = 8
_SMALLEST_ORDER = 5


@kernel
def _order_size(world: World, rules: Rules, group: Group, mind: Mind, row: int, wanted: int) -> int:
    """As many as it wants and can pay for, but none for more than its limit."""
    listing = rules.listings[row]
    limit = max(group.price_limit * listing.price, 1)
    if listing.buy != PriceRule.GDA or listing.currency != rules.musu:
        return 0
    below_limit = math.log(limit / rough_price(world, rules, row)) * listing.rate / -listing.ln_decay
    amount = int(min(wanted, below_limit, balance(world, mind.account, rules.musu) / limit))
    is_worth_a_trip = amount >= min(wanted, _SMALLEST_ORDER) and amount > 0
    return (
        amount if is_worth_a_trip and not check_line(world, rules, mind.account, row, amount, True)[0] else 0
    )


@kernel
def _best_listing(rules: Rules, npc: int, group: int) -> int:
    """Of the item that restores most, since a meal's gas costs more than its food."""
    for position in range(rules.item_groups[group].start, rules.item_groups[group].stop):
        for row in range(rules.npcs[npc].listings.start, rules.npcs[npc].listings.stop):
            if rules.listings[row].item == rules.grouped_items[position].row:
                return row
    return NONE


@kernel
def go_shopping(world: World, rules: Rules, group: Group, mind: Mind) -> bool:
    """False while it is on its way. It reads the prices from afar, and stays home if they are too high."""
    never_inline()
    account, npc, call = mind.account, rules.rooms[mind.home].nearest_shop, new_call()
    mind.ran_out = False
    if npc == NONE:
        return True
    room = rules.npcs[npc].room or world.accounts[account].room
    share = mind.shop_feed_chance + mind.feed_chance * (held(world, rules, account, ItemGroup.FOOD) == NONE)
    meals = math.ceil(_MEALS_A_KAMI * share * (mind.chores.stop - mind.chores.start))
    revives = _REVIVES * (held(world, rules, account, ItemGroup.REVIVE) == NONE)
    for kind, wanted in ((ItemGroup.FOOD, meals), (ItemGroup.REVIVE, revives)):
        row = _best_listing(rules, npc, kind) if wanted else NONE
        if row == NONE or balance(world, account, rules.listings[row].item):
            continue
        amount = _order_size(world, rules, group, mind, row, wanted)
        if not (amount and can_visit(rules, world.accounts[account].room, room, mind.home)):
            continue
        if not walk(world, rules, account, room):
            mind.ran_out = True
            return False
        begin(call, Verb.BUY, account, npc)
        add_item(call, rules.listings[row].item)
        add_amount(call, amount)
        if send(world, rules, call) and kind == ItemGroup.FOOD:
            mind.shop_food = rules.listings[row].item
    return True
