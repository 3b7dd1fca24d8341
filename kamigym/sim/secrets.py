"""What a world hides, for `informed` and for reports. No other agent is given this."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from kamigym.sim.drift import make_next_change
from kamigym.sim.setup import Setup
from kamigym.units import DAY_S
from kamigym.world.scenarios.rival_presets import STYLES
from kamigym.world.state.offchain import DriftKind
from kamigym.world.state.world import World


class Slot(NamedTuple):
    node: int
    ends_in_s: int


class HiddenChange(NamedTuple):
    after_s: int
    kind: str


def coming_slot(world: World, setup: Setup, ahead: int = 0) -> Slot:
    """The present one, or a later one as the schedule now stands."""
    drift = world.drift
    row = drift["schedule"][(drift["slot"] + ahead) % drift["slots"]]
    ends_at = drift["due_at"][DriftKind.SLOT] + ahead * drift["slot_s"]
    return Slot(int(setup.crowd.open_nodes[row]["node"]), int(ends_at) - world.now)


def hunted_within(world: World, setup: Setup, room: int, seconds: int) -> bool:
    """Whether a hunter whose territory has this room is awake now, or will be so soon."""
    groups, minds = setup.crowd.groups[world.minds["group"]], world.minds
    is_near = setup.catalog.rules.moves[minds["home"], room] <= groups["territory_moves"]
    is_awake = (world.now + seconds - minds["day_starts_s"].astype(int)) % DAY_S < groups["awake_s"] + seconds
    return bool(np.any((groups["style"] == STYLES.index("hunter")) & is_near & is_awake))


def hidden_changes(start: World, setup: Setup) -> Iterator[HiddenChange]:
    """All that will come in this world before its horizon, but for the turns of the schedule."""
    world = start.copy()
    while world.drift["hides"] and 0 < world.next_era_at < world.ends_at:
        kind = DriftKind(make_next_change(world.block, setup.crowd.block))
        if kind != DriftKind.SLOT:
            yield HiddenChange(world.now - start.now, kind.name.lower())
