"""A shop's customers from outside the crowd. They spend a steady sum, so they buy less when it is dear."""

from kamigym.engine.call import add_amount, add_item, begin, new_call
from kamigym.engine.inventory import balance
from kamigym.engine.shops import check_line, rough_price
from kamigym.jit.compile import kernel
from kamigym.jit.random import uniform
from kamigym.population.crowd import Crowd
from kamigym.population.errands import walk
from kamigym.population.market import usual_multiple
from kamigym.population.sending import send
from kamigym.population.styles import Gap, RivalStyle
from kamigym.transactions.base import Verb
from kamigym.world.rules.codes import NONE
from kamigym.world.rules.compiled import Rules
from kamigym.world.state.offchain import MAX_ENTRIES, Mind
from kamigym.world.state.world import World


@kernel
def _shop(world: World, rules: Rules, crowd: Crowd, account: int, npc: int, seconds: float) -> None:
    """At the usual price it buys what the shop expects to sell, which keeps the price where it is."""
    call, funds = new_call(), balance(world, account, rules.musu)
    begin(call, Verb.BUY, account, npc)
    for row in range(rules.npcs[npc].listings.start, rules.npcs[npc].listings.stop):
        listing, multiple = rules.listings[row], usual_multiple(rules, crowd, row)
        if not multiple or listing.currency != rules.musu or call.item_count == MAX_ENTRIES:
            continue
        spending = multiple * listing.price * listing.rate * seconds / listing.period_s
        amount = int(spending / max(rough_price(world, rules, row), 1e-3) + uniform(world.random))
        refusal, price = check_line(world, rules, account, row, amount, True) if amount else (1, 0)
        if not refusal and price <= funds:
            funds -= price
            add_item(call, listing.item)
            add_amount(call, amount)
    if call.item_count:
        send(world, rules, call)


@kernel
def _visit(world: World, rules: Rules, crowd: Crowd, mind: Mind) -> Gap:
    group, npc = crowd.groups[mind.group], rules.rooms[mind.home].nearest_shop
    if npc != NONE and walk(world, rules, mind.account, rules.npcs[npc].room or mind.home):
        _shop(world, rules, crowd, mind.account, npc, (group.visit_s[0] + group.visit_s[1]) / 2)
    return group.visit_s[0], group.visit_s[1], 1.0


STYLE = RivalStyle(_visit)
