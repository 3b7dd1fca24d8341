"""What the tests of several packages share."""

import contextlib
import io
import json
import sys
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import strategies as st

from kamigym.cli import main
from kamigym.spaces import table
from kamigym.world.cells import to_cells
from kamigym.world.cells.entities import Entities
from kamigym.world.rules.catalog import bundled_catalog
from kamigym.world.state import core_rows

IDS = ID, V1_ID = "KamiBench-Sim-v0", "KamiBench-Sim-v1"
BUSY = Path(__file__).parent / "busy.toml"
CROWDED = BUSY.with_name("crowded.toml")
seeds = st.integers(0, 2**32)


def make(seed=0, **keywords):
    """An unwrapped env that has been reset."""
    env = gym.make(ID, **keywords).unwrapped
    env.reset(seed=seed)
    return env


def scenario_file(folder, text, base=""):
    path = folder / "scenario.toml"
    path.write_text(f"{text}\n{base}", encoding="utf-8")
    return path


def world_of(env):
    """The env's own world, to look at or to change."""
    return env._batch.world(0)


def address_of(env, row):
    return core_rows.from_words(world_of(env).accounts[row]["entity"])


def held(env, item, row=0):
    return max(0, int(world_of(env).inventory[row, bundled_catalog().item_rows[item]]))


def varied_action(mask, random):
    """A legal action, with each verb equally likely, so that rare verbs are played too."""
    choices = [[a for a in actions if mask[a]] for actions in table.RANGES.values()]
    choices = [actions for actions in choices if actions]
    actions = choices[random.integers(len(choices))]
    return actions[random.integers(len(actions))]


def play_randomly(env, steps, seed):
    """Returns each step's result."""
    random, results = np.random.default_rng(seed), []
    for _ in range(steps):
        action = varied_action(env.action_masks(), random)
        results.append(
            env.submit(env._batch.decode(0, [action])[0]) if not env._discrete else env.step(action)
        )
    return results


def game_state(env):
    """Every cell that a chain would hold for this world."""
    world, entities = world_of(env), Entities(env._batch.setup.catalog)
    described = to_cells.describe_world(world, entities, range(len(world.accounts)), range(len(world.kamis)))
    return {key: content for key, (content, _) in to_cells.encode(described).items()}


def command(*arguments):
    """Run `kamigym` in this process."""
    out, err = io.StringIO(), io.StringIO()
    with (
        mock.patch.object(sys, "argv", ["kamigym", *map(str, arguments)]),
        contextlib.redirect_stdout(out),
        contextlib.redirect_stderr(err),
        pytest.raises(SystemExit) as ending,
    ):
        main()
    lines = out.getvalue().splitlines()
    result = json.loads(lines[-1]) if "--json" in arguments and lines else None
    return SimpleNamespace(code=ending.value.code, out=out.getvalue(), err=err.getvalue(), json=result)
