"""Using an item on another player's kami."""

from kamigym.engine.accounts import spend_stamina, stamina_now
from kamigym.engine.call import Call
from kamigym.engine.conditions import check_conditions
from kamigym.engine.effects import affect_kami
from kamigym.engine.inventory import debit
from kamigym.engine.items import check_stock
from kamigym.engine.marks import count
from kamigym.engine.refusals import Refusal
from kamigym.engine.vitals import can_sync, room_of, sync
from kamigym.jit.compile import kernel
from kamigym.world.rules.codes import NONE, ItemTarget, State
from kamigym.world.rules.compiled import Rules
from kamigym.world.rules.counters import CounterEvent
from kamigym.world.state.world import World

CAST_STAMINA = 10


@kernel
def is_castable(rules: Rules, item: int) -> bool:
    return (
        rules.items[item].target == ItemTarget.ENEMY_KAMI or rules.items[item].target == ItemTarget.ANY_KAMI
    )


@kernel
def check_cast(world: World, rules: Rules, call: Call) -> int:
    account, target, item = call.account, world.kamis[call.kamis[0]], call.items[0]
    if room_of(world, rules, target) != world.accounts[account].room:
        return Refusal.KAMI_TOO_FAR
    if target.owner == account:
        return Refusal.OWN_KAMI
    if target.state != State.HARVESTING:
        return Refusal.NOT_HARVESTING
    if item == NONE or not is_castable(rules, item):
        return Refusal.NOT_FOR_ENEMY
    conditions = rules.items[item].conditions
    refusal = check_conditions(world, rules, conditions, target.owner, target.row, Refusal.ITEM_CONDITIONS)
    if refusal or rules.items[item].disabled:
        return refusal or Refusal.ITEM_DISABLED
    if stamina_now(world, rules, world.accounts[account]) < CAST_STAMINA:
        return Refusal.NO_STAMINA
    return check_stock(world, rules, account, item, 1) if can_sync(rules, target, 0) else Refusal.BAD_BONUS


@kernel
def cast(world: World, rules: Rules, call: Call) -> None:
    account, target, item = call.account, world.kamis[call.kamis[0]], call.items[0]
    spend_stamina(world, rules, world.accounts[account], CAST_STAMINA)
    sync(world, rules, target)
    debit(world, account, item, 1)
    affect_kami(world, rules, target, rules.items[item].effects)
    count(world, rules, account, CounterEvent.CAST, item, 1)
