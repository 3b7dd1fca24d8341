"""The hidden changes of a world that drifts. They follow from its seed alone, whatever anybody does."""

import math

from kamigym.jit.compile import entry, kernel
from kamigym.jit.random import Stream, between, scramble, uniform
from kamigym.jit.store import Block
from kamigym.jit.wide import never_inline
from kamigym.population.crowd import Crowd, as_crowd
from kamigym.world.rules.codes import NONE
from kamigym.world.rules.compiled import Rules
from kamigym.world.state.offchain import DriftKind
from kamigym.world.state.world import World, as_world

NEVER = 2**60
_KINDS = len(DriftKind)


@kernel
def _another(stream: Stream, count: int, old: int) -> int:
    return (old + between(stream, 1, count - 1)) % count


@kernel
def _plan(world: World, crowd: Crowd, kind: int) -> None:
    """At a random time. Each slot has a chance of its own to be dealt anew."""
    drift = world.drift
    mean_s = crowd.mean_gaps_s[kind] / (drift.slots if kind == DriftKind.DEAL else 1)
    gap_s = -math.log(1 - uniform(drift.streams[kind])) * mean_s
    drift.due_at[kind] = world.now + 1 + int(gap_s) if mean_s else NEVER


@kernel
def _patch(world: World, crowd: Crowd) -> None:
    """One constant takes another of its levels. `patch` has a digit for each constant."""
    drift, stream, weight = world.drift, world.drift.streams[DriftKind.PATCH], 1
    chosen = between(stream, 0, len(crowd.patched) - 1)
    for later in range(chosen + 1, len(crowd.patched)):
        weight *= crowd.patched[later].levels
    old = drift.patch // weight % crowd.patched[chosen].levels
    drift.patch += weight * (_another(stream, crowd.patched[chosen].levels, old) - old)


@kernel
def _settle(world: World, crowd: Crowd) -> None:
    drift = world.drift
    rich = crowd.open_nodes[drift.schedule[drift.slot]]
    world.rich_node, drift.published_multiplier = rich.node, rich.multiplier
    world.rich_multiplier, world.next_era_at = round(rich.multiplier * drift.rich_yield), NEVER
    for due_at in drift.due_at:
        world.next_era_at = min(world.next_era_at, due_at)
    for view in world.views:
        view.prospects_room = NONE  # what it saw here may no longer hold


@kernel
def begin_drift(world: World, rules: Rules, crowd: Crowd) -> None:
    never_inline()
    drift = world.drift
    drift.hides, drift.published_fertility_gain = True, rules.fertility_gain
    for kind in range(_KINDS):
        drift.streams[kind].state = scramble(scramble(world.seed) + 1 + kind)
    stream = drift.streams[DriftKind.SLOT]
    drift.rich_yield = crowd.rich_yield[0] + uniform(stream) * (crowd.rich_yield[1] - crowd.rich_yield[0])
    drift.slot_s = between(stream, crowd.slot_s[0], crowd.slot_s[1])
    drift.slots = between(stream, crowd.slots[0], crowd.slots[1])
    for slot in range(drift.slots):
        drift.schedule[slot] = between(stream, 0, len(crowd.open_nodes) - 1)
    for kind in range(_KINDS):
        _plan(world, crowd, kind)
    drift.due_at[DriftKind.SLOT] = world.now + between(stream, 1, drift.slot_s)
    _settle(world, crowd)


@kernel
def make_change(world: World, crowd: Crowd) -> int:
    """The one that is due at `next_era_at`, which is now. Returns its kind. The caller applies a patch."""
    never_inline()
    drift, kind = world.drift, 0
    for other in range(_KINDS):
        kind = other if drift.due_at[other] < drift.due_at[kind] else kind
    stream = drift.streams[kind]
    _plan(world, crowd, kind)
    if kind == DriftKind.SLOT:
        drift.slot, drift.due_at[kind] = (drift.slot + 1) % drift.slots, world.now + drift.slot_s
    elif kind == DriftKind.DEAL:
        slot = between(stream, 0, drift.slots - 1)
        drift.schedule[slot] = _another(stream, len(crowd.open_nodes), drift.schedule[slot])
    elif kind == DriftKind.SLIP:
        drift.slot = _another(stream, drift.slots, drift.slot)
    else:
        _patch(world, crowd)
    _settle(world, crowd)
    return kind


@entry
def make_next_change(world_block: Block, crowd_block: Block) -> int:
    """Move the clock there and `make_change`, with nobody playing meanwhile."""
    world = as_world(world_block)
    world.now = world.next_era_at
    return make_change(world, as_crowd(crowd_block))
