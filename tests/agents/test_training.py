import json
import shutil
import subprocess
import sys

import gymnasium as gym
import numpy as np
import pytest
import torch
from PIL import Image

import kamigym
from kamigym.agents import ppo
from kamigym.agents.evaluation import MAX_SEED
from kamigym.sim.batch import Batch
from tests.support import ID, command, make, play_randomly


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run") / "new"
    result = command("train", "--steps", 200_000, "--episodes", 5, "--out", folder, "--json")
    assert result.code == 0, result.err
    return folder, result


def test_a_short_training_turns_a_profit_and_reports_it_beside_the_baselines(run):
    folder, result = run
    assert result.json["steps"] == 200_704
    assert result.json["mean_profit_wei"] > result.json["baselines"]["scripted"]["mean_profit_wei"] / 10 > 0
    assert all(name in result.out for name in ("ppo", "idle", "random", "scripted"))
    assert Image.open(folder / "profit.png").size == (880, 462)


@pytest.mark.parametrize("obs_mode", ["dict", "flat"])
def test_a_saved_policy_earns_the_same_again_without_torch(run, obs_mode):
    folder, result = run
    arguments = [
        "kamigym",
        "eval",
        "--agent",
        str(folder),
        "--episodes",
        "5",
        "--obs-mode",
        obs_mode,
        "--json",
    ]
    code = f"import sys; sys.modules['torch'] = None; sys.argv = {arguments}; import kamigym.__main__"
    output = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert json.loads(output.splitlines()[-1])["mean_profit_wei"] == result.json["mean_profit_wei"]


def test_a_checkpoint_is_never_overwritten(run):
    result = command("train", "--out", run[0])
    assert result.code == 2
    assert "already holds a checkpoint" in result.err


@pytest.mark.parametrize(
    ("change", "flags", "message"),
    [
        ({"ruleset": "0" * 16}, [], "--any-ruleset"),
        ({"spaces": {"observation_size": 5, "action_count": 3, "digest": "x"}}, [], "other spaces"),
        ({"format": 2}, [], "Upgrade kamigym"),
        ({"layers": 2}, [], "do not fit"),
        ({}, ["--action-mode", "dict"], "discrete"),
    ],
)
def test_a_checkpoint_refuses_an_env_that_does_not_fit(run, tmp_path, change, flags, message):
    folder = shutil.copytree(run[0], tmp_path / "copy")
    path = folder / "checkpoint.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    result = command("eval", "--agent", folder, "--episodes", 1, *flags)

    assert result.code == 2
    assert message in result.err
    assert command("eval", "--agent", folder, "--episodes", 1, "--any-ruleset", *flags).code == (
        0 if "ruleset" in change else 2
    )


def test_a_checkpoint_refuses_another_games_observation(run):
    with pytest.raises(kamigym.ConfigError, match="features"):
        kamigym.load_agent(run[0])(gym.make("CartPole-v1").reset()[0], make().action_masks())


@pytest.mark.parametrize("name", ["checkpoint.json", "policy.npz"])
def test_a_truncated_checkpoint_is_named(run, tmp_path, name):
    folder = shutil.copytree(run[0], tmp_path / "copy")
    (folder / name).write_bytes((folder / name).read_bytes()[:100])
    with pytest.raises(kamigym.ConfigError, match=f"{name} is .*damaged"):
        kamigym.load_agent(folder)


def test_the_plain_arrays_act_as_the_torch_model_does(monkeypatch):
    kept, original = [], ppo._checkpoint
    monkeypatch.setattr(ppo, "_checkpoint", lambda *parts: kept.extend(parts) or original(*parts))
    checkpoint = ppo.train({}, seed=1, steps=4096)
    model, normalised = kept[:2]
    for observation, *_, info in play_randomly(make(obs_mode="flat"), 50, 0):
        mask = info["action_mask"].astype(bool)
        expected, _ = model.predict(
            normalised.normalize_obs(observation), deterministic=True, action_masks=mask
        )
        assert checkpoint(observation, mask) == expected


def test_training_is_repeatable_and_never_draws_an_evaluation_seed(monkeypatch):
    drawn, original = set(), Batch.run

    def noting(batch, *arguments, **keywords):
        result = original(batch, *arguments, **keywords)
        drawn.update(batch.world(number).seed for number in range(4))
        return result

    monkeypatch.setattr(Batch, "run", noting)
    first, second = (ppo.train({"horizon_days": 0.05}, seed=0, steps=4096).arrays for _ in range(2))

    assert all(np.array_equal(first[name], second[name]) for name in first)
    assert len(drawn) > 8
    assert min(drawn) > MAX_SEED


def test_each_step_is_discounted_by_its_own_factor():
    envs = gym.make_vec(ID, obs_mode="flat")
    buffer = ppo._TimedBuffer(3, envs.single_observation_space, envs.single_action_space, gae_lambda=1)
    buffer.rewards[:, 0], buffer.discounts[:, 0] = [1, 10, 100], [1, 0.5, 0.25]
    buffer.compute_returns_and_advantage(torch.tensor([1000.0]), np.array([False]))
    assert buffer.returns[:, 0].tolist() == [186, 185, 350]


def test_a_policy_trains_on_quests_with_all_verbs_and_plays_the_same_again(tmp_path):
    flags = ["--verbs", "full", "--objective", "quests", "--scenario", "questing", "--horizon-days", 0.1]
    trained = command("train", "--steps", 1, "--episodes", 1, "--out", tmp_path / "run", *flags, "--json")
    assert trained.code == 0, trained.err
    again = command("eval", "--agent", tmp_path / "run", "--episodes", 1, *flags, "--json").json

    assert all(again[key] == trained.json[key] for key in ("quests", "mean_profit_wei"))
    assert command("eval", "--agent", tmp_path / "run", "--episodes", 1).code == 2
