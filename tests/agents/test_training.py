"""`kamigym train` with the learner sb3, and what both learners share."""

import json
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
import torch
from PIL import Image
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import kamigym
from kamigym.evaluation.episodes import MAX_SEED
from kamigym.sim.batch import Batch
from kamigym.spaces import table
from kamigym.training.jobs import new_job
from kamigym.training.sb3.ppo import Learner, TimedBuffer
from kamigym.training.sb3.rewards import SECRETS
from kamigym.training.sb3.run import start_learner, train
from tests.support import ID, command, make, play_randomly, scenario_file

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run") / "new"
    result = command(
        "train", "--steps", 120_000, "--imitate", 110_000, "--episodes", 2, "--out", folder, "--json"
    )
    assert result.code == 0, result.err
    return folder, result


def test_a_short_training_turns_a_profit_and_reports_it_beside_the_baselines(run):
    folder, result = run
    assert result.json["steps"] == 122_880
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
        "2",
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
        ({"format": 4}, [], "Upgrade kamigym"),
        ({"format": 1}, [], "damaged"),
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
    assert command(
        "eval", "--agent", folder, "--episodes", 1, "--horizon-days", 1, "--any-ruleset", *flags
    ).code == (0 if "ruleset" in change else 2)


def test_a_checkpoint_refuses_another_games_observation(run):
    with pytest.raises(kamigym.ConfigError, match="features"):
        kamigym.load_agent(run[0])(gym.make("CartPole-v1").reset()[0], make().action_masks())


@pytest.mark.parametrize("name", ["checkpoint.json", "policy.npz"])
def test_a_truncated_checkpoint_is_named(run, tmp_path, name):
    folder = shutil.copytree(run[0], tmp_path / "copy")
    (folder / name).write_bytes((folder / name).read_bytes()[:100])
    with pytest.raises(kamigym.ConfigError, match=f"{name} is .*damaged"):
        kamigym.load_agent(folder)


def test_the_plain_arrays_act_as_the_torch_model_does(run):
    checkpoint = kamigym.load_agent(run[0])
    policy = start_learner(new_job({}, learner="sb3"), checkpoint.arrays).policy
    for observation, *_, info in play_randomly(make(obs_mode="flat"), 50, 0):
        padded = torch.from_numpy(np.pad(observation, (0, SECRETS)))[None]
        best = policy.assess(padded, info["action_mask"])[0].argmax()
        assert checkpoint(observation, info["action_mask"]) == best or best in table.RANGES["buy"]


def test_a_checkpoint_of_format_1_plays_as_it_did_and_is_not_trained_further():
    folder = Path(__file__).parents[1] / "samples" / "checkpoint-1"
    policy, played = kamigym.load_agent(folder), np.load(folder / "played.npz")
    policy.check_fits(make())
    assert [*map(policy, played["observations"], played["masks"])] == played["actions"].tolist()
    assert "can be played, but not trained" in command("train", "--resume", folder).err


def test_tensorboard_reads_the_logs(run):
    events = EventAccumulator(str(run[0] / "tensorboard")).Reload()
    assert {"train/imitation_loss", "train/value_loss", "rollout/ep_rew_mean"} <= {*events.Tags()["scalars"]}
    assert events.Scalars("time/fps")[-1].step == run[1].json["steps"]


def test_ctrl_c_keeps_the_run_and_resume_finishes_it(tmp_path, monkeypatch):
    flags, seen_steps, update = (
        ["--learner", "sb3", "--horizon-days", 0.05, "--episodes", 1, "--json"],
        [],
        Learner.update,
    )

    def interrupted_once(learner, on_step):
        seen_steps.append(
            (learner.num_timesteps, learner.policy.plain_arrays(), len(learner.policy.optimizer.state))
        )
        if len(seen_steps) == 2:
            signal.raise_signal(signal.SIGINT)
        return update(learner, on_step)

    monkeypatch.setattr(Learner, "update", interrupted_once)
    stopped = command("train", "--steps", 12_000, "--out", tmp_path, *flags)
    assert (stopped.code, f"--resume {tmp_path}" in stopped.err) == (130, True)
    assert kamigym.load_agent(tmp_path).description.training["steps"] == 6144
    assert "keeps its own --scenario" in command("train", "--resume", tmp_path, "--scenario", "predators").err

    assert command("train", "--resume", tmp_path, *flags).json["steps"] == 12_288
    np.testing.assert_equal(seen_steps[2], seen_steps[1])
    assert len(seen_steps) == 3


def test_a_resumed_run_keeps_its_scenario_its_rules_and_its_steps(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    path, flags = scenario_file(tmp_path, "[party]\nkamis = 2"), ["--episodes", 1]
    first = command(
        "train", "--steps", 9000, "--scenario", path.name, "--horizon-days", 0.05, "--out", "a", *flags
    )
    assert first.code == 0
    monkeypatch.chdir("a")

    def resumed(*more):
        return command("train", "--resume", ".", *flags, *more)

    assert resumed().code == 0
    assert "has made 16,384" in resumed("--steps", 1).err
    assert "keeps its own --horizon-days" in resumed("--horizon-days", 7).err
    moved = path.rename(tmp_path / "moved.toml")
    assert resumed("--scenario", moved).code == 0
    description = Path("checkpoint.json")
    description.write_text(json.dumps(json.loads(description.read_text()) | {"ruleset": "0" * 16}))
    assert "other rules" in resumed().err
    moved.write_text("[party]\nkamis = 3")
    assert "not what it started with" in resumed().err


def test_self_play_goes_on_from_the_shipped_policy(tmp_path):
    flags = ["--self-play", 2, "--start-from", "pretrained", "--horizon-days", 0.2, "--episodes", 1]
    result = command("train", "--steps", 1, "--out", tmp_path, *flags)
    assert result.code == 0, result.err
    trained, shipped = kamigym.load_agent(tmp_path), kamigym.load_agent("pretrained")
    assert trained.description.training["players"] == 2
    assert 0 < np.abs(trained.arrays["whole_0_weight"] - shipped.arrays["whole_0_weight"]).max() < 0.01


def test_training_is_repeatable_and_never_draws_an_evaluation_seed(monkeypatch, tmp_path):
    drawn, original = set(), Batch.run

    def noting(batch, *arguments, **keywords):
        result = original(batch, *arguments, **keywords)
        drawn.update(batch.world(number).seed for number in range(4))
        return result

    monkeypatch.setattr(Batch, "run", noting)
    job = new_job({"horizon_days": 0.05}, steps=12_000, learner="sb3")
    first, second = (train(job, tmp_path / name, "").arrays for name in "ab")

    assert all(np.array_equal(first[name], second[name]) for name in first)
    assert len(drawn) > 8
    assert min(drawn) > MAX_SEED


def test_each_step_is_discounted_by_its_own_factor():
    envs = gym.make_vec(ID, obs_mode="flat")
    buffer = TimedBuffer(3, envs.single_observation_space, envs.single_action_space, gae_lambda=1)
    buffer.rewards[:, 0], buffer.discounts[:, 0] = [1, 10, 100], [1, 0.5, 0.25]
    buffer.compute_returns_and_advantage(torch.tensor([1000.0]), np.array([False]))
    assert buffer.returns[:, 0].tolist() == [186, 185, 350]


def test_sb3_trains_on_the_v1_spaces(tmp_path):
    flags = ["--spaces", "v1", "--scenario", "default", "--horizon-days", 0.1, "--episodes", 1]
    result = command("train", "--imitate", 1, "--steps", 7000, "--out", tmp_path, *flags)
    assert result.code == 0, result.err
    assert kamigym.load_agent(tmp_path).description.spaces.layout.name == "core_v1"


@pytest.mark.parametrize("learner", ["native", "sb3"])
def test_a_policy_trains_on_quests_with_all_verbs_and_plays_the_same_again(tmp_path, learner):
    flags = ["--verbs", "full", "--objective", "quests", "--scenario", "questing", "--horizon-days", 0.1]
    own = "--learner", learner, "--steps", 1, "--out", tmp_path / "run"
    trained = command("train", *own, "--episodes", 1, *flags, "--json")
    assert trained.code == 0, trained.err
    again = command("eval", "--agent", tmp_path / "run", "--episodes", 1, *flags, "--json").json

    assert all(again[key] == trained.json[key] for key in ("quests", "mean_profit_wei"))
    assert command("eval", "--agent", tmp_path / "run", "--episodes", 1).code == 2
