"""A simulated life in a file, hidden state included. docs/simulator.md has the format."""

import json
from collections.abc import Mapping
from importlib import resources
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from kamigym.envs.player import player_of
from kamigym.envs.recent_actions import logged
from kamigym.envs.sim import SimEnv
from kamigym.errors import ConfigError, printable
from kamigym.files import Model, check_format, replacing
from kamigym.files.arrays import open_arrays
from kamigym.files.json_text import parse_json
from kamigym.population.styles.table import HUNTS
from kamigym.sim.scenario_batch import SimState
from kamigym.sim.settings import Settings
from kamigym.sim.setup import Setup
from kamigym.world.rules.catalog import Catalog
from kamigym.world.rules.ruleset import Ruleset
from kamigym.world.scenarios.scenario import Scenario
from kamigym.world.snapshots.checks import (
    check_clock,
    check_derived,
    check_drift,
    check_players,
    check_stored,
)
from kamigym.world.snapshots.ruleset import INCONSISTENCIES, checked_catalog, describe_inconsistency
from kamigym.world.state.world import SIZED_BY, World

FORMAT = 2
MAX_BYTES = 2**29
_DESCRIPTION = "life.json"
# Every life has the arrays of this list. Format 1 also has caches, whatever has become of those.
_FIRST_ARRAYS = resources.files(__package__) / "saved_life.txt"
_FIRST_CACHES = "views.", "boards.", "party_rates", "nodes.", "kamis.projected_"
_SCENARIOS = "scenario", "habits"  # the one that holds is stored whole
_MAX_ROWS = 2**16
_MAX_TRAIT_TICKETS = 2**15
_Count = Annotated[int, Field(ge=0)]


class SessionClock(Model):
    most_steps: Annotated[int, Field(ge=1, lt=2**63)] | None
    hours: Annotated[float, Field(gt=0)] | None
    session: _Count
    steps: _Count
    elapsed_s: _Count


class _LifeDescription(Model):
    format: int
    clock: SessionClock
    settings: dict[str, Any]
    scenario: Scenario
    ruleset: Ruleset


def save_life(path: Path, env: SimEnv, clock: SessionClock) -> None:
    player = player_of(env)
    setup, world = player.setup, player.world
    is_twin = not (setup.eras or (world.drift["hides"] and world.next_era_at))
    scenario = setup.scenario.model_copy(update={"events": (), "drift": None} if is_twin else {})
    description = {
        "format": FORMAT,
        "clock": clock.model_dump(),
        "settings": {name: value for name, value in vars(setup.settings).items() if name not in _SCENARIOS},
        "scenario": scenario.model_dump(mode="json"),
        "ruleset": setup.catalog.ruleset.model_dump(exclude_defaults=True),
    }
    text = np.frombuffer(json.dumps(description, default=float).encode(), np.uint8)
    arrays = {name: array.view(array.dtype.str) for name, array in world.arrays().items()}  # without metadata
    with replacing(path) as temporary, temporary.open("wb") as file:
        np.savez_compressed(file, **{_DESCRIPTION: text} | arrays)  # type: ignore[arg-type]


def _world(arrays: Mapping[str, np.ndarray], catalog: Catalog) -> World:
    """What the file is too old to have keeps its default, and so does every cache."""
    for name in _FIRST_ARRAYS.read_text().split():
        if name not in arrays:
            raise ValueError(f"it lacks the array {name}")
    rows = {name.split(".")[0]: array.shape[0] if array.ndim else 0 for name, array in arrays.items()}
    sizes = {size: min(rows[table], _MAX_ROWS) for size, table in SIZED_BY.items() if table in rows}
    world = World.empty(catalog, from_chain=rows["opening_bounties"] > 0, **sizes)
    views, caches = world.arrays(), world.arrays(caches=True)
    for name, saved in arrays.items():
        if name not in views:
            if name in (_DESCRIPTION, *caches) or name.startswith(_FIRST_CACHES):
                continue
            raise ValueError(f"it has the array {printable(name)}, perhaps from a newer release of kamigym")
        if saved.shape != (view := views[name]).shape:
            raise ValueError(f"{name} has the wrong shape")
        with np.errstate(all="ignore"):
            view[...] = saved
        if not (np.isfinite(view) & (view == saved)).all():
            raise ValueError(f"{name} has a number that does not fit it")
    return world


def _checked_setup(life: _LifeDescription, world: World, catalog: Catalog) -> Setup:
    if not 0 <= sum(catalog.rules.traits["weight"].tolist()) < _MAX_TRAIT_TICKETS:
        raise ValueError("a trait's rarity is too high")
    setup = Setup.of(Settings.from_keywords(life.settings), life.scenario, catalog, world)
    crowd = setup.crowd
    check_stored(world, catalog)
    check_derived(world)
    check_clock(world, catalog, len(crowd.eras))
    check_drift(world, catalog, len(crowd.open_nodes), len(setup.patches), crowd.mean_gaps_s > 0)
    patched_offset = world.drift["patch"] * crowd.rules_bytes
    world.rules_offset = crowd.eras["rules_offset"][world.era - 1] if world.era else patched_offset
    check_players(world, catalog, HUNTS[crowd.groups["style"]].tolist(), idle=crowd.idle)
    logged(world, catalog)  # raises unless each of the rivals' latest calls is a transaction
    return setup


def load_life(path: Path) -> tuple[SimEnv, SessionClock]:
    with open_arrays(path, MAX_BYTES, "Sessions.save") as archive:
        description = parse_json(archive[_DESCRIPTION].tobytes())
        check_format(description.get("format"), FORMAT, str(path))
        life, arrays = _LifeDescription.parse(description, str(path), "Copy it again."), dict(archive)
    try:
        catalog = checked_catalog(life.ruleset)
        world = _world(arrays, catalog)
        setup = _checked_setup(life, world, catalog)
    except (*INCONSISTENCIES, RecursionError) as error:
        cause = describe_inconsistency(error).rstrip(".")
        raise ConfigError(f"The life {path} is inconsistent: {cause}. Copy it again.") from None
    env = SimEnv.started_in(setup.starting_from(world), 0)
    env.restore_state(SimState(world, player_of(env).setup.fingerprint))
    return env, life.clock
