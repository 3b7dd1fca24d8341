"""Using items on a kami or on the account."""

from kamigym.engine.accounts import sync_stamina
from kamigym.engine.bonuses import expire
from kamigym.engine.call import Call
from kamigym.engine.conditions import check_conditions
from kamigym.engine.effects import affect_account, affect_kami, check_effects
from kamigym.engine.inventory import balance, debit
from kamigym.engine.marks import count
from kamigym.engine.refusals import Refusal
from kamigym.engine.stats import adjusted_health
from kamigym.engine.vitals import can_sync, is_near, sync
from kamigym.jit.compile import inlined, kernel
from kamigym.world.rules.codes import NONE, BonusEnding, ItemTarget, State
from kamigym.world.rules.compiled import Rules
from kamigym.world.rules.counters import CounterEvent
from kamigym.world.state.core_rows import Kami
from kamigym.world.state.world import World

ONYX_REVIVE_SHARDS = 33
ONYX_REVIVE_HEALTH = 33


@kernel
def _ended_by(rules: Rules, item: int) -> int:
    return 0 if rules.items[item].keeps_bonuses else BonusEnding.UPON_HARVEST_ACTION


@kernel
def check_stock(world: World, rules: Rules, account: int, item: int, amount: int) -> int:
    if balance(world, account, item) < amount:
        return Refusal.NOT_ENOUGH
    return Refusal.OK if rules.items[item].modelled else Refusal.UNMODELLED


@kernel
def check_patient(world: World, rules: Rules, account: int, kami: Kami) -> int:
    """The checks of an item's use that do not depend on the item."""
    if kami.owner != account:
        return Refusal.NOT_MINE
    if not is_near(world, rules, kami):
        return Refusal.KAMI_TOO_FAR
    return Refusal.ON_COOLDOWN if world.now < kami.ready_at else Refusal.OK


@kernel
def check_for_kami(rules: Rules, item: int) -> int:
    target = ItemTarget.OTHER if item == NONE else rules.items[item].target
    if target != ItemTarget.KAMI and target != ItemTarget.ANY_KAMI:
        return Refusal.NOT_FOR_KAMI
    return Refusal.ITEM_DISABLED if rules.items[item].disabled else Refusal.OK


@inlined
def check_dose(world: World, rules: Rules, kami: Kami, item: int) -> int:
    """The checks that depend on both the kami and the item."""
    conditions, states = rules.items[item].conditions, rules.items[item].states
    if states == NONE:
        refusal = check_conditions(world, rules, conditions, kami.owner, kami.row, Refusal.ITEM_CONDITIONS)
    else:
        refusal = Refusal.OK if (states >> kami.state) & 1 else Refusal.ITEM_CONDITIONS
    return Refusal.BAD_BONUS if not refusal and not can_sync(rules, kami, _ended_by(rules, item)) else refusal


@kernel
def check_use_item(world: World, rules: Rules, account: int, kami: Kami, item: int) -> int:
    return (
        check_patient(world, rules, account, kami)
        or check_for_kami(rules, item)
        or check_dose(world, rules, kami, item)
        or check_stock(world, rules, account, item, 1)
    )


@kernel
def check_use_call(world: World, rules: Rules, call: Call) -> int:
    return check_use_item(world, rules, call.account, world.kamis[call.kamis[0]], call.items[0])


@kernel
def use_item(world: World, rules: Rules, kami: Kami, item: int) -> None:
    expire(world, rules, kami, _ended_by(rules, item))  # before the sync, so the whole stretch loses them
    sync(world, rules, kami)
    debit(world, kami.owner, item, 1)
    affect_kami(world, rules, kami, rules.items[item].effects)
    count(world, rules, kami.owner, CounterEvent.FED, item, 1)
    if kami.state == State.HARVESTING:
        kami.harvest_reset_at = world.now


@kernel
def run_use_call(world: World, rules: Rules, call: Call) -> None:
    use_item(world, rules, world.kamis[call.kamis[0]], call.items[0])


@kernel
def check_account_item(world: World, rules: Rules, account: int, item: int, amount: int) -> int:
    if item != NONE and rules.items[item].disabled:
        return Refusal.ITEM_DISABLED
    if item == NONE or rules.items[item].target != ItemTarget.ACCOUNT:
        return Refusal.NOT_FOR_ACCOUNT
    refusal = check_conditions(
        world, rules, rules.items[item].conditions, account, NONE, Refusal.ITEM_CONDITIONS
    )
    refusal = refusal or check_stock(world, rules, account, item, amount)
    return refusal or check_effects(world, rules, rules.items[item].effects)


@kernel
def check_account_call(world: World, rules: Rules, call: Call) -> int:
    return check_account_item(world, rules, call.account, call.items[0], call.amounts[0])


@kernel
def use_account_item(world: World, rules: Rules, call: Call) -> None:
    account, item, amount = call.account, call.items[0], call.amounts[0]
    sync_stamina(world, rules, world.accounts[account])
    debit(world, account, item, amount)
    affect_account(world, rules, account, rules.items[item].effects, amount)
    count(world, rules, account, CounterEvent.USED, item, amount)


@kernel
def check_onyx_revive(world: World, rules: Rules, account: int, kami: Kami) -> int:
    if kami.owner != account:
        return Refusal.NOT_MINE
    if kami.state != State.DEAD:
        return Refusal.NOT_DEAD
    return (
        Refusal.NOT_ENOUGH if balance(world, account, rules.onyx_shard) < ONYX_REVIVE_SHARDS else Refusal.OK
    )


@kernel
def check_revive_call(world: World, rules: Rules, call: Call) -> int:
    return check_onyx_revive(world, rules, call.account, world.kamis[call.kamis[0]])


@kernel
def onyx_revive(world: World, rules: Rules, call: Call) -> None:
    kami = world.kamis[call.kamis[0]]
    debit(world, kami.owner, rules.onyx_shard, ONYX_REVIVE_SHARDS)
    count(world, rules, kami.owner, CounterEvent.SPENT_TOKEN, rules.onyx_shard, ONYX_REVIVE_SHARDS)
    sync(world, rules, kami)
    kami.state = State.RESTING
    kami.health = adjusted_health(kami, ONYX_REVIVE_HEALTH)
