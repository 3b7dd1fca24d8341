"""A simulated life in a file, hidden state included. docs/continual.md has the format."""

import json
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from kamigym.envs.sim import SimEnv
from kamigym.errors import ConfigError
from kamigym.files import Model, check_format, replacing
from kamigym.sim.settings import Settings
from kamigym.sim.setup import Setup
from kamigym.world.catalog import Catalog, catalog_of
from kamigym.world.ruleset import Ruleset
from kamigym.world.scenario import Scenario
from kamigym.world.state import LISTS, World

FORMAT = 1
MAX_BYTES = 2**29
_DESCRIPTION = "life.json"
_Count = Annotated[int, Field(ge=0)]


class SessionClock(Model):
    most_steps: _Count | None
    hours: float | None
    session: _Count
    steps: _Count
    elapsed_s: _Count


class _Life(Model):
    format: int
    clock: SessionClock
    settings: dict[str, Any]
    scenario: Scenario
    ruleset: Ruleset


def _leaves(name: str, array: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
    if not array.dtype.names:
        yield name, array
    for field in array.dtype.names or ():
        yield from _leaves(f"{name}.{field}", array[field])


def _arrays(world: World) -> dict[str, np.ndarray]:
    """Views, each under the names of its table and field, so that a file outlives the layout in memory."""
    header = world.block[: World.header_dtype.itemsize].view(World.header_dtype)
    parts = {name: header[name] for name in World.SCALARS if name != "size_bytes"}
    parts |= {name: getattr(world, name) for name in World.TABLES}
    return dict(leaf for name, part in parts.items() for leaf in _leaves(name, part))


def save_life(path: Path, env: SimEnv, clock: SessionClock) -> None:
    setup, world = env._setup, env._started_batch().world(0)
    scenario = setup.scenario if setup.eras else setup.scenario.model_copy(update={"events": ()})
    description = {
        "format": FORMAT,
        "clock": clock.model_dump(),
        "settings": {name: value for name, value in asdict(setup.settings).items() if name != "scenario"},
        "scenario": scenario.model_dump(mode="json"),
        "ruleset": setup.catalog.ruleset.model_dump(exclude_defaults=True),
    }
    text = np.frombuffer(json.dumps(description, default=float).encode(), np.uint8)
    with replacing(path) as temporary, temporary.open("wb") as file:
        np.savez_compressed(file, **{_DESCRIPTION: text} | _arrays(world))  # type: ignore[arg-type]


def _world(arrays: Any, catalog: Catalog) -> World:
    def rows(table: str) -> int:
        return len(arrays[next(name for name in arrays if name.split(".")[0] == table)])

    sizes = {"agents": "ledgers", "questers": "marks"} | {
        name: name for name in ("accounts", "kamis", "minds", "rival_calls", *LISTS)
    }
    world = World.empty(
        catalog,
        from_chain=rows("opening_bounties") > 0,
        **{size: rows(table) for size, table in sizes.items()},
    )
    for name, view in _arrays(world).items():
        if not view.size:
            continue
        if (saved := arrays[name]).shape != view.shape:
            raise ValueError(f"{name} has the wrong shape")
        view[...] = saved
    return world


def load_life(path: Path) -> tuple[SimEnv, SessionClock]:
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > MAX_BYTES:
                raise ValueError(f"it unpacks to over {MAX_BYTES:,} bytes")
        with np.load(path, allow_pickle=False) as arrays:
            description = dict(json.loads(arrays[_DESCRIPTION].tobytes()))
            check_format(description.get("format"), FORMAT, str(path))
            life = _Life.parse(description, str(path))
            catalog = catalog_of(life.ruleset)
            world = _world(arrays, catalog)
    except ConfigError:
        raise
    except OSError as error:
        raise ConfigError(f"Cannot read {path}: {error.strerror or error}. Check the path.") from None
    except (
        EOFError,
        ValueError,
        LookupError,
        TypeError,
        StopIteration,
        zipfile.BadZipFile,
        zlib.error,
    ) as error:
        raise ConfigError(
            f"{path} is damaged, or was not written by Sessions.save ({error}). Copy it again."
        ) from None
    setup = Setup.of(Settings.from_keywords(life.settings), life.scenario, catalog, world)
    env = SimEnv._started_in(setup.starting_from(world), 0)
    env._go_on_in(world)
    return env, life.clock
