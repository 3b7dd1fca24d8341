"""Harvest calls as the systems take them: one entry or many, all-or-nothing or allowed to fail."""

from kamigym.engine.call import Call
from kamigym.engine.harvest import MAX_TAX_BPS, check_claim, check_start, claim, node_exists, start
from kamigym.engine.refusals import Refusal
from kamigym.engine.vitals import health_now, sync
from kamigym.jit.compile import kernel
from kamigym.transactions.base import Verb
from kamigym.world.rules.codes import NONE
from kamigym.world.rules.compiled import Rules
from kamigym.world.state.world import World


@kernel
def _check_entry(world: World, rules: Rules, call: Call, row: int) -> int:
    if call.verb == Verb.START and not node_exists(rules, call.index):
        return Refusal.NO_NODE
    if row == NONE:
        return Refusal.NO_KAMI
    kami = world.kamis[row]
    health = health_now(world, rules, kami)
    if call.verb != Verb.START:
        return check_claim(world, rules, call.account, kami, health)
    refusal = check_start(world, rules, call.account, kami, health, call.index)
    return Refusal.TAX_TOO_HIGH if not refusal and call.amounts[0] > MAX_TAX_BPS else refusal


@kernel
def _fatal(call: Call, refusal: int) -> int:
    """What a refused entry does to the whole call."""
    if not call.allow_failure or refusal == Refusal.UNMODELLED:
        return refusal
    if refusal == Refusal.NO_KAMI or refusal == Refusal.NO_HARVEST:
        return Refusal.START_FAILED if call.verb == Verb.START else refusal
    return refusal if refusal == Refusal.BAD_BONUS and call.verb != Verb.START else Refusal.OK


@kernel
def check_harvests(world: World, rules: Rules, call: Call) -> int:
    if call.verb == Verb.START and call.batched and call.allow_failure:
        if not node_exists(rules, call.index):
            return Refusal.NO_NODE
        if world.accounts[call.account].room != rules.nodes[call.index].room:
            return Refusal.WRONG_ROOM
    for entry in range(call.kami_count):
        refusal = _fatal(call, _check_entry(world, rules, call, call.kamis[entry]))
        if refusal:
            return refusal
    return Refusal.OK


@kernel
def _is_repeat(call: Call, entry: int) -> bool:
    for earlier in range(entry):
        if call.kamis[earlier] == call.kamis[entry]:
            return True
    return False


@kernel
def run_harvests(world: World, rules: Rules, call: Call) -> int:
    """Only a kami that is named twice can still be refused here."""
    for entry in range(call.kami_count):
        row = call.kamis[entry]
        in_doubt = call.allow_failure or _is_repeat(call, entry)
        refusal = _check_entry(world, rules, call, row) if in_doubt else Refusal.OK
        if _fatal(call, refusal):
            return refusal
        if call.verb == Verb.START:
            if not refusal:
                start(world, rules, world.kamis[row], call.index, call.holder, call.amounts[0])
        elif not refusal:
            claim(world, rules, world.kamis[row], call.verb == Verb.STOP)
        elif refusal == Refusal.STARVING or refusal == Refusal.KAMI_TOO_FAR:
            sync(world, rules, world.kamis[row])  # these checks come after the sync, which stays
    return Refusal.OK
