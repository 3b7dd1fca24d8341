"""From a name to a player."""

import copy
import hashlib
import importlib
import os
import re
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeAlias

from kamigym.agents.apprentice import Apprentice
from kamigym.agents.batches import BatchOfOne, batch_method
from kamigym.agents.checkpoint import Checkpoint, shipped_checkpoint
from kamigym.agents.planner import Planner
from kamigym.agents.prospectors.informed import ToldOnAttach
from kamigym.agents.prospectors.learner import NoteTaker, SessionNoteTaker
from kamigym.agents.quester import Quester
from kamigym.agents.scripted import Scripted
from kamigym.agents.simple import Idle, Random
from kamigym.errors import ConfigError, unknown
from kamigym.files import user_path
from kamigym.spaces.layouts import LAYOUTS

Policy: TypeAlias = Callable[[Any, Any], Any]
"""`(observation, mask) -> action`. One with a method `attach(env)` is given the env before each episode."""

IMPORT_NAME = r"\w[\w.]*:\w[\w.]*"
BUNDLED: dict[str, Callable[[], Any]] = {
    "idle": Idle,
    "random": Random,
    "scripted": Scripted,
    "planner": Planner,
    "pretrained": lambda: shipped_checkpoint("pretrained"),
    "pretrained-v1": lambda: shipped_checkpoint("pretrained_v1"),
    "quester": Quester,
    "apprentice": Apprentice,
    "frozen": lambda: shipped_checkpoint("frozen"),
    "informed": ToldOnAttach,
    "learner": lambda: BatchOfOne(NoteTaker()),
    "session-learner": SessionNoteTaker,
    "pretrained-memory": lambda: shipped_checkpoint("pretrained_memory"),
    "finetuner": lambda: BatchOfOne(import_named("kamigym.training.online:Finetuner")()),  # a higher layer
}


def baselines_for(verbs: str) -> dict[str, Policy]:
    """The quick, hand-written agents that can play with these verbs."""
    has_quests = "accept_quest" in LAYOUTS[verbs].ranges
    return {name: BUNDLED[name]() for name in ["idle", "random", "scripted", *["quester"] * has_quests]}


def load_agent(name: str | os.PathLike[str]) -> Any:
    """A `Policy` or an `Agent`, from a bundled name, the folder of a training run, or "module:attribute"."""
    if not isinstance(name, str | os.PathLike):
        raise ConfigError(f"An agent is named by text or a path, not {name!r}.")
    if name in BUNDLED:
        return BUNDLED[str(name)]()
    if name and os.path.isdir(folder := user_path(name)):  # noqa: PTH112 (never raises)
        return Checkpoint.load(folder)
    if re.fullmatch(IMPORT_NAME, str(name)):
        return as_player(import_named(str(name)), str(name))
    if str(name).endswith(".py"):
        raise ConfigError(f"Name the class or the function in that file, as in {Path(name).stem}:MyPolicy.")
    raise unknown("agent", str(name), [*BUNDLED, "the folder of a training run", "module:attribute"])


def place_of_copy(folder: str) -> str:
    """Where a worker that cannot see a training folder has its copy, within its home."""
    return f"copy-{hashlib.sha256(os.fsencode(folder)).hexdigest()[:16]}"


def load_unshared(name: str, home: Path, *, warn: bool = False) -> Any:
    """Like `load_agent`, with a training folder looked for in `home`.

    A module's object is copied, since it would remember other lives. It can `warn` if that fails.
    """
    for folder in () if name in BUNDLED else (home / place_of_copy(name), home / user_path(name)):
        if os.path.isdir(folder):  # noqa: PTH112 (never raises)
            return load_agent(folder)
    player = load_agent(name)
    try:
        return copy.deepcopy(player) if ":" in name else player
    except Exception as error:  # a client, a lock and a pointer each refuse in their own way
        if warn and load_agent(name) is player:
            warnings.warn(
                f"The agent {name} cannot be copied ({error}), so lives share it, and what it remembers "
                "can change their results. Name its class, which is made anew for each session.",
                stacklevel=2,
            )
        return player


def import_named(name: str) -> Any:
    """From "module:attribute"."""
    module, attribute = name.split(":")
    try:
        found: Any = importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise ConfigError(f"Cannot import {module}: {error}. Install it, or run from its folder.") from None
    for part in attribute.split("."):
        if not hasattr(found, part):
            raise unknown(
                f"attribute of {module}", part, [name for name in dir(found) if not name.startswith("_")]
            )
        found = getattr(found, part)
    return found


def as_player(given: Any, name: str) -> Any:
    """A class is made into an object."""
    player = given() if isinstance(given, type) else given
    if callable(player) or hasattr(player, "run_session"):
        return player
    if not batch_method(player):
        raise ConfigError(
            f"{name} must be a function (observation, mask) -> action, an object with "
            "batch(observations, masks, memory) or run_session(session), or a class of these."
        )
    return BatchOfOne(player)
