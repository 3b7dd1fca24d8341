"""The engine's front door: check any call, and run it."""

from typing import Annotated

import numpy as np

from kamigym.engine.call import Call
from kamigym.engine.marks import has_progress
from kamigym.engine.refusals import REFUSALS, Refusal
from kamigym.engine.routes import FREQUENT, ROUTES
from kamigym.jit.compile import array_type, entry, kernel
from kamigym.jit.memory import copy_block
from kamigym.jit.store import Block
from kamigym.jit.switch import switch
from kamigym.jit.wide import never_inline
from kamigym.transactions import SPECS
from kamigym.transactions.base import Signer, Verb
from kamigym.world.rules.codes import NONE
from kamigym.world.rules.compiled import Rules, as_rules
from kamigym.world.state.offchain import CALL
from kamigym.world.state.world import World, as_world

Calls = Annotated[np.ndarray, array_type(CALL)]


def _without_account(verb: Verb) -> int:
    if not ROUTES[verb].needs_account:
        return Refusal.OK
    return Refusal.NO_OPERATOR if SPECS[verb].signer is Signer.OPERATOR else Refusal.NO_ACCOUNT


_NO_ACCOUNT = np.array([_without_account(verb) for verb in Verb])
_NEEDS_PROGRESS = np.array([ROUTES[verb].needs_progress for verb in Verb])
_NO_KAMI = np.array([ROUTES[verb].no_kami for verb in Verb])
_MAY_STOP = np.array([ROUTES[verb].may_stop_half_way for verb in Verb])
_RARE = {verb: route for verb, route in ROUTES.items() if verb not in FREQUENT}
_first_checks = switch({verb: route.check_first for verb, route in ROUTES.items()})
_rare_checks = switch({verb: route.check for verb, route in _RARE.items()})
_rare_effects = switch({verb: route.apply for verb, route in _RARE.items()})


@kernel
def _check_rare(world: World, rules: Rules, call: Call) -> int:
    never_inline()
    return _rare_checks(call.verb, world, rules, call)


@kernel
def _apply_rare(world: World, rules: Rules, call: Call) -> int:
    never_inline()
    return _rare_effects(call.verb, world, rules, call)


_checks = switch({verb: ROUTES[verb].check for verb in FREQUENT}, _check_rare)
_effects = switch({verb: ROUTES[verb].apply for verb in FREQUENT}, _apply_rare)


@kernel
def check(world: World, rules: Rules, call: Call) -> int:
    """Why the call would be refused, without changing anything. See `apply` for the exception."""
    verb, account = call.verb, call.account
    refusal = _first_checks(verb, world, rules, call)
    if refusal:
        return refusal
    if _NO_ACCOUNT[verb] and (account == NONE or not world.accounts[account].registered):
        return _NO_ACCOUNT[verb]
    if _NEEDS_PROGRESS[verb] and not has_progress(world, account):
        return Refusal.UNMODELLED
    if _NO_KAMI[verb] and call.kamis[0] == NONE:
        return _NO_KAMI[verb]
    return _checks(verb, world, rules, call)


@kernel
def apply(world: World, rules: Rules, call: Call) -> int:
    """Run a call that has passed `check`.

    Entries that depend on each other (a kami named twice, several lines of items) can still be
    refused half-way. No action of the table and no rival makes such a call; others use `apply_whole`.
    """
    return _effects(call.verb, world, rules, call)


@kernel
def _may_stop_half_way(call: Call) -> bool:
    return _MAY_STOP[call.verb] and call.kami_count + call.item_count != 1  # `check` settles one entry


@kernel
def apply_whole(world: Block, spare: Block, rules: Rules, call: Call) -> int:
    """`apply`, undone if it is refused half-way. `spare` is scratch memory of the world's size."""
    keeps_copy = _may_stop_half_way(call)
    if keeps_copy:
        copy_block(world, spare)
    refusal = apply(as_world(world), rules, call)
    if refusal and keeps_copy:
        copy_block(spare, world)
    return refusal


@entry
def run_call(world: Block, spare: Block, rules_block: Block, calls: Calls, only_asks: bool) -> int:
    rules, call = as_rules(rules_block), calls[0]
    refusal = check(as_world(world), rules, call)
    if refusal or (only_asks and not _may_stop_half_way(call)):
        return refusal
    if only_asks:  # then the copy is played in, and the world is not needed for undoing
        copy_block(world, spare)
        world = spare
    return apply_whole(world, spare, rules, call)


def transact(world: World, rules: Rules, calls: np.ndarray) -> Refusal:
    """Run one call as the chain would: whole, or not at all."""
    return REFUSALS[run_call(world.block, np.empty_like(world.block), rules.block, calls, False)]


def verdict(world: World, spare: np.ndarray, rules: Rules, calls: np.ndarray) -> Refusal:
    """What `transact` would return. The world is left as it is."""
    return REFUSALS[run_call(world.block, spare[: len(world.block)], rules.block, calls, True)]
