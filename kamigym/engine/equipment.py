"""What a kami wears. Neither verb syncs it, so its pending rest is later paid at the new rate."""

from kamigym.engine.bonuses import attach, expire
from kamigym.engine.call import Call
from kamigym.engine.inventory import credit, debit
from kamigym.engine.items import check_stock
from kamigym.engine.refusals import Refusal
from kamigym.engine.vitals import check_mine_in
from kamigym.jit.compile import kernel
from kamigym.world.rules.codes import NONE, BonusEnding, BonusType, State
from kamigym.world.rules.compiled import Rules
from kamigym.world.state.core_rows import Kami
from kamigym.world.state.world import World


@kernel
def check_equip(world: World, rules: Rules, call: Call) -> int:
    account, kami, item = call.account, world.kamis[call.kamis[0]], call.items[0]
    refusal = check_mine_in(account, kami, State.RESTING)
    if refusal or item == NONE:
        return refusal or Refusal.NOT_AN_ITEM
    if rules.items[item].disabled:
        return Refusal.ITEM_DISABLED
    if not rules.items[item].is_equipment:
        return Refusal.NOT_EQUIPMENT
    if not rules.items[item].has_slot:
        return Refusal.NO_SLOT
    worn = world.kami_extras[kami.row].worn
    if worn == NONE and kami.bonus[BonusType.EQUIP_CAPACITY_SHIFT] < 0:
        return Refusal.AT_CAPACITY
    return check_stock(world, rules, account, item, 0 if worn == item else 1)


@kernel
def check_unequip(world: World, rules: Rules, call: Call) -> int:
    refusal = check_mine_in(call.account, world.kamis[call.kamis[0]], State.RESTING)
    is_empty = call.index == NONE or world.kami_extras[call.kamis[0]].worn == NONE
    return Refusal.SLOT_EMPTY if not refusal and is_empty else refusal


@kernel
def unequip(world: World, rules: Rules, kami: Kami) -> None:
    """Of a kami that wears nothing, too."""
    extras = world.kami_extras[kami.row]
    if extras.worn != NONE:
        expire(world, rules, kami, BonusEnding.UPON_UNEQUIP)
        credit(world, rules, kami.owner, extras.worn, 1)
        extras.worn = NONE


@kernel
def run_unequip(world: World, rules: Rules, call: Call) -> None:
    unequip(world, rules, world.kamis[call.kamis[0]])


@kernel
def equip(world: World, rules: Rules, call: Call) -> None:
    kami, item = world.kamis[call.kamis[0]], call.items[0]
    unequip(world, rules, kami)
    debit(world, kami.owner, item, 1)
    world.kami_extras[kami.row].worn = item
    attach(world, rules, kami, rules.items[item].worn)
