"""Route the verbs from `ACCEPT_QUEST` on. They are kept out of line, so that the core's step stays small."""

from kamigym.engine import (
    auctions,
    casting,
    crafting,
    drops,
    equipment,
    gacha,
    goals,
    naming,
    portal,
    quests,
    sacrifice,
    trades,
    vendor,
)
from kamigym.engine.call import Call
from kamigym.engine.marks import has_progress
from kamigym.engine.refusals import Refusal
from kamigym.jit.compile import kernel
from kamigym.jit.wide import never_inline
from kamigym.transactions.base import Verb
from kamigym.world.rules.codes import NONE
from kamigym.world.rules.compiled import Rules
from kamigym.world.state.full_rows import MOST_MINTS
from kamigym.world.state.world import World


@kernel
def _check_before_signer(world: World, call: Call) -> int:
    verb = call.verb
    if verb >= Verb.LIST_KAMI:
        return Refusal.UNMODELLED
    if verb == Verb.CRAFT and call.index == NONE:
        return Refusal.NO_RECIPE
    if verb == Verb.MINT and call.amounts[0] > MOST_MINTS:
        return Refusal.TOO_MANY_MINTS
    if call.account == NONE or not world.accounts[call.account].registered:
        by_owner = Verb.CREATE_TRADE <= verb <= Verb.REROLL or verb >= Verb.DEPOSIT
        return Refusal.NO_ACCOUNT if by_owner else Refusal.NO_OPERATOR
    return Refusal.OK


@kernel
def _check_progress(world: World, rules: Rules, call: Call) -> int:
    verb, account = call.verb, call.account
    if not has_progress(world, account):
        return Refusal.UNMODELLED
    if verb == Verb.ACCEPT_QUEST:
        return quests.check_accept(world, rules, account, call.index)
    if verb == Verb.CONTRIBUTE:
        return goals.check_contribute(world, rules, account, call.index, call.amounts[0])
    if verb == Verb.CLAIM_GOAL:
        return goals.check_claim(world, rules, account, call.index)
    return quests.check_ending(world, rules, call)


@kernel
def _check_kami_call(world: World, rules: Rules, call: Call) -> int:
    verb, account = call.verb, call.account
    if call.kamis[0] == NONE:
        if verb == Verb.SACRIFICE:
            return Refusal.NO_SUCH_KAMI
        return Refusal.TARGET_NOT_A_KAMI if verb == Verb.CAST else Refusal.NO_KAMI
    kami = world.kamis[call.kamis[0]]
    if verb == Verb.EQUIP:
        return equipment.check_equip(world, rules, account, kami, call.items[0])
    if verb == Verb.UNEQUIP:
        return equipment.check_unequip(world, account, kami, call.index)
    if verb == Verb.CAST:
        return casting.check_cast(world, rules, account, kami, call.items[0])
    if verb == Verb.NAME:
        return naming.check_name(world, rules, account, kami, call.name)
    return sacrifice.check_sacrifice(world, rules, account, kami)


@kernel
def _check_market_call(world: World, rules: Rules, call: Call) -> int:
    verb = call.verb
    if verb == Verb.CREATE_TRADE:
        return trades.check_create(world, rules, call)
    if verb <= Verb.CANCEL_TRADE:
        return trades.check_step(world, rules, call)
    if verb == Verb.BUY_AT_AUCTION:
        return auctions.check_bid(world, rules, call.account, call.items[0], call.amounts[0])
    if verb == Verb.BUY_FIRST_KAMI:
        return vendor.check_purchase(world, rules, call)
    if verb == Verb.MINT:
        return gacha.check_mint(world, rules, call.account, call.amounts[0])
    return (
        gacha.check_reroll(world, rules, call)
        if verb == Verb.REROLL
        else portal.check_portal(world, rules, call)
    )


@kernel
def check(world: World, rules: Rules, call: Call) -> int:
    never_inline()
    verb = call.verb
    if verb == Verb.REVEAL_DROPS:  # anybody may send these two
        return drops.check_drops(world, call)
    if verb == Verb.REVEAL_KAMIS:
        return gacha.check_draws(world, call)
    refusal = _check_before_signer(world, call)
    if refusal or verb <= Verb.CLAIM_GOAL:
        return refusal or _check_progress(world, rules, call)
    if verb == Verb.CRAFT:
        return crafting.check_craft(world, rules, call.account, rules.recipes[call.index], call.amounts[0])
    if verb == Verb.SCAVENGE:
        return drops.check_scavenge(world, rules, call.account, call.index)
    if verb == Verb.REVEAL_SACRIFICES:
        return drops.check_drops(world, call)
    if verb <= Verb.NAME or verb == Verb.SACRIFICE:
        return _check_kami_call(world, rules, call)
    return _check_market_call(world, rules, call)


@kernel
def _apply_progress(world: World, rules: Rules, call: Call) -> None:
    verb, account, row = call.verb, call.account, call.index
    if verb == Verb.ACCEPT_QUEST:
        quests.accept(world, rules, account, row)
    elif verb == Verb.COMPLETE_QUEST:
        quests.complete(world, rules, account, row)
    elif verb == Verb.DROP_QUEST:
        quests.drop(world, rules, account, row)
    elif verb == Verb.CONTRIBUTE:
        goals.contribute(world, rules, account, rules.goals[row], call.amounts[0])
    elif verb == Verb.CLAIM_GOAL:
        goals.claim(world, rules, account, rules.goals[row])
    elif verb == Verb.CRAFT:
        crafting.craft(world, rules, account, row, call.amounts[0])
    else:
        drops.scavenge(world, rules, account, row)


@kernel
def _apply_kami_call(world: World, rules: Rules, call: Call) -> None:
    verb, kami = call.verb, world.kamis[call.kamis[0]]
    if verb == Verb.EQUIP:
        equipment.equip(world, rules, kami, call.items[0])
    elif verb == Verb.UNEQUIP:
        equipment.unequip(world, rules, kami)
    elif verb == Verb.CAST:
        casting.cast(world, rules, call.account, kami, call.items[0])
    elif verb == Verb.NAME:
        naming.name_kami(world, rules, kami, call.name)
    else:
        sacrifice.sacrifice(world, rules, kami)


@kernel
def apply(world: World, rules: Rules, call: Call) -> int:
    never_inline()
    verb = call.verb
    if verb == Verb.MINT:
        return gacha.mint(world, rules, call)
    if verb == Verb.REVEAL_KAMIS:
        return gacha.draw(world, rules, call)
    if verb <= Verb.SCAVENGE:
        _apply_progress(world, rules, call)
    elif verb == Verb.REVEAL_DROPS or verb == Verb.REVEAL_SACRIFICES:
        drops.reveal_drops(world, rules, call)
    elif verb <= Verb.NAME or verb == Verb.SACRIFICE:
        _apply_kami_call(world, rules, call)
    elif verb <= Verb.CANCEL_TRADE:
        trades.run_trade(world, rules, call)
    elif verb == Verb.BUY_AT_AUCTION:
        auctions.bid(world, rules, call.account, call.items[0], call.amounts[0])
    elif verb == Verb.BUY_FIRST_KAMI:
        vendor.purchase(world, rules, call)
    elif verb == Verb.REROLL:
        gacha.reroll(world, rules, call)
    else:
        portal.run_portal(world, rules, call)
    return Refusal.OK
