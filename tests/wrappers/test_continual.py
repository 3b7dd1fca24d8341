"""A life with no horizon, saved and resumed."""

import json
import subprocess
import sys
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

import kamigym
from kamigym.wrappers import Sessions
from tests.envs.test_events import EVENTS
from tests.support import ID, V1_ID, scenario_file

ROOT = Path(__file__).parents[2]
SAMPLE = ROOT / "tests" / "samples" / "life-1.npz"


def life(env_id=ID, **keywords):
    env = Sessions(gym.make(env_id, horizon_days=None, obs_mode="flat", **keywords), hours=4)
    env.reset(seed=3)
    return env


def trace(env, steps):
    """Plays at random, session after session."""
    random, seen = np.random.default_rng(0), []
    for _ in range(steps):
        observation, *ends, info = env.step(int(random.choice(env.unwrapped.action_masks().nonzero()[0])))
        seen.append([observation.tolist(), *ends, info["balance_wei"], info["session"]])
        if ends[2]:
            env.reset()
    return seen


@pytest.mark.slow
def test_a_life_goes_on_alike_in_another_process_without_its_scenario_file(tmp_path):
    path = scenario_file(tmp_path, f"{EVENTS}\n[[events]]\nday = 3\nfertility = 0.5")
    env = life(scenario=path)
    trace(env, 50)
    assert 0.2 < env.unwrapped.statement().elapsed_s / 86_400 < 3
    env.save(tmp_path / "life.npz")
    path.unlink()
    code = "import json, sys; from tests.wrappers.test_continual import *; "
    code += "print(json.dumps(trace(Sessions.load(sys.argv[1]), 300)))"
    other = subprocess.run([sys.executable, "-c", code, tmp_path / "life.npz"], capture_output=True, cwd=ROOT)

    assert json.loads(other.stdout) == trace(env, 300)
    assert env.unwrapped.statement().elapsed_s > 3 * 86_400


@pytest.mark.parametrize(
    "keywords",
    [
        {},
        {"verbs": "full", "scenario": "questing"},
        {"scenario": SAMPLE.with_name("snapshot-2.json.gz")},
        {"env_id": V1_ID, "scenario": {"party": {"kamis": 25}, "rivals": [{"kind": "predator"}]}},
    ],
    ids=["default", "full", "snapshot", "v1"],
)
def test_any_life_can_be_saved_again_and_again(tmp_path, keywords):
    env, resumed = life(**keywords), life(**keywords)
    for _ in range(3):
        assert trace(env, 60) == trace(resumed, 60)
        resumed.save(tmp_path / "life")
        resumed = Sessions.load(tmp_path / "life")
    assert resumed.unwrapped.statement() == env.unwrapped.statement()


def test_a_life_of_format_1_opens():
    env = Sessions.load(SAMPLE)
    assert env.unwrapped.statement().profit_wei == 416_167_110_320_611
    assert env.reset()[1]["session"] == 4
    assert len(trace(env, 200)) == 200


def _with_description(path, **changes):
    arrays = dict(np.load(SAMPLE))
    description = json.loads(arrays["life.json"].tobytes()) | changes
    np.savez(path, **arrays | {"life.json": np.frombuffer(json.dumps(description).encode(), np.uint8)})


@pytest.mark.parametrize(
    ("write", "message"),
    [
        (lambda path: None, "Cannot read"),
        (lambda path: path.write_bytes(SAMPLE.read_bytes()[:-500]), "damaged"),
        (lambda path: np.savez(path, other=np.zeros(3)), "not written by Sessions.save"),
        (lambda path: _with_description(path, format=3), "Upgrade kamigym"),
        (lambda path: _with_description(path, clock=None), "clock"),
    ],
)
def test_a_bad_file_is_named(tmp_path, write, message):
    write(tmp_path / "life.npz")
    with pytest.raises(kamigym.ConfigError, match=message):
        Sessions.load(tmp_path / "life.npz")


def test_only_a_started_simulator_can_be_saved(tmp_path):
    with pytest.raises(kamigym.ConfigError, match="journal"):
        Sessions(gym.make("KamiBench-Live-v0")).save(tmp_path / "life")
    with pytest.raises(gym.error.ResetNeeded):
        Sessions(gym.make(ID)).save(tmp_path / "life")
    assert not list(tmp_path.iterdir())
