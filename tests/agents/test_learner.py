"""The default learner."""

import copy
import json
import pickle
import signal
import subprocess
import sys

import gymnasium as gym
import numpy as np
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import kamigym
from benchmarks import library_network
from kamigym.evaluation.episodes import MAX_SEED
from kamigym.jit.lanes import product
from kamigym.neural.network import layers_like
from kamigym.training.folder import read_state
from kamigym.training.jobs import new_job
from kamigym.training.learner import Trainer
from kamigym.training.options import Options
from kamigym.training.recipe import NativeJob
from kamigym.training.soap import Soap
from tests.support import command

V1 = {"spaces": "v1", "scenario": "default"}
FLAGS = "--spaces", "v1", "--scenario", "default", "--episodes", 2, "--json"
TINY = "--set", "players=8", "--horizon-days", 0.1


def small_trainer(keywords=None, options=None, **others):
    options = Options(players=8, batch_size=128, **options or {})
    return Trainer(V1 | {"horizon_days": 0.2} | (keywords or {}), options, **others)


@pytest.fixture(scope="module")
def recurrent(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    result = command("train", "--memory", "--steps", 2000, "--out", folder, *FLAGS, *TINY)
    assert result.code == 0, result.err
    return folder, result


def test_a_product_is_numpys_for_views_too_and_refuses_other_shapes():
    left, right = np.random.default_rng(0).normal(size=(2, 64, 96)).astype(np.float32)
    for pair in [(left[:8, 3:67], right[:, 32:]), (left.T, right), (left, right.T)]:
        np.testing.assert_allclose(product(*pair), pair[0] @ pair[1], atol=1e-4)
    with pytest.raises(ValueError, match="shapes"):
        product(left[:7, :64], right)


@pytest.mark.parametrize("memory", [False, True])
def test_the_gradients_by_hand_are_torchs(memory):
    import torch

    trainer = small_trainer({"horizon_days": 0.1}, {"memory": memory})
    trainer.update(0)
    for values in trainer.network.weights:  # so that some ratios are clipped, and no output is near 0
        values += 0.04 * trainer.random.normal(size=values.shape).astype(np.float32)
    (worker,), weights, numbers = (
        trainer.workers,
        trainer.network.weights,
        np.concatenate(trainer._batches()).ravel(),
    )
    worker.loss["bonus"], worker.loss["value_weight"] = 0.3, 0.7
    worker.find(trainer.rollout, layers_like([each.T for each in weights]), numbers)

    batch = library_network.as_dense(trainer.network, *(array[numbers] for array in trainer.rollout.rows))
    assert not batch["decides"].all() and not batch["follows"][1:].all()
    batch = {name: torch.tensor(values) for name, values in batch.items()}
    theirs = {name: torch.tensor(values, requires_grad=True) for name, values in weights._asdict().items()}
    library_network.loss(torch, torch.nn.functional, theirs, batch, bonus=0.3, value_weight=0.7).backward()
    for ours, tensor in zip(worker.sums, theirs.values(), strict=True):
        if ours.size:
            assert np.abs(ours).max() > 0
            np.testing.assert_allclose(ours, tensor.grad, atol=2e-4 * np.abs(ours).max())


def test_soap_solves_a_badly_conditioned_problem():
    random = np.random.default_rng(0)
    mixer = np.linalg.qr(random.normal(size=(32, 32)))[0] * np.logspace(0, -1.5, 32)
    curvature, goal = np.float32(mixer @ mixer.T), random.normal(size=(32, 32)).astype(np.float32)
    weights = np.zeros_like(goal)
    soap = Soap({"w": weights})
    for step in range(400):
        soap.step({"w": curvature @ (weights - goal)}, 0.1 * (1 - step / 400))
    assert np.abs(weights - goal).mean() < 0.05


@pytest.mark.parametrize(
    ("keywords", "options", "others"),
    [
        ({}, {"varied_worlds": True, "roams": True}, {"threads": 2}),
        ({"spaces": "v0"}, {}, {}),
        ({}, {"memory": True}, {"players_per_world": 2}),
    ],
)
def test_training_is_repeatable_legal_and_never_on_an_evaluation_seed(keywords, options, others):
    trainers = [small_trainer(keywords, options, **others) for _ in range(2)]
    before, envs = trainers[0].network.arrays(), trainers[0].workers[-1].envs
    step, seeds = envs.step, set()

    def checked(actions):
        assert np.take_along_axis(envs.action_masks(), actions[..., None], -1).all()
        seeds.update(envs._batch.headers["seed"].tolist())
        return step(actions)

    envs.step = checked
    for trainer in trainers * 3:
        trainer.update(0.1)
    np.testing.assert_equal(*(trainer.network.arrays() for trainer in trainers))
    assert not np.array_equal(before["first"], trainers[0].network.weights.first)
    assert len(seeds) > envs.num_envs and min(seeds) > MAX_SEED


def test_the_shaping_of_bounty_adds_up_to_nothing():
    trainer = small_trainer({"horizon_days": 0.1}, {"unsold_penalty": 0, "young_share": 0})
    rollout, shaper = trainer.rollout, trainer.shaper
    rollout.noted[:, :, 3] = 0.25  # one price throughout, so that all steps have one scale
    ends = rollout.is_over[1:]
    paid = shaper.pay(rollout.noted, np.zeros_like(rollout.rewards), ends).rewards
    first_episodes = paid * (ends.cumsum(0) - ends == 0) * ends.any(0)
    assert first_episodes.max() > 1e-3
    np.testing.assert_allclose(first_episodes.sum(0), 0, atol=1e-6)


@pytest.mark.slow
def test_a_short_training_profits_without_torch_and_writes_its_curves(tmp_path):
    arguments = ["kamigym", "train", *map(str, FLAGS), "--steps", "300000", "--out", str(tmp_path)]
    code = f"import sys; sys.modules['torch'] = None; sys.argv = {arguments}; import kamigym.__main__"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    result = json.loads(done.stdout.splitlines()[-1])
    assert result["mean_profit_wei"] > result["baselines"]["scripted"]["mean_profit_wei"] / 4 > 0
    events = EventAccumulator(str(tmp_path / "tensorboard")).Reload()
    assert {"train/value_loss", "rollout/ep_rew_mean"} <= {*events.Tags()["scalars"]}
    assert events.Scalars("time/fps")[-1].step == result["steps"]


def test_a_recurrent_policy_plays_the_same_alone_in_a_batch_and_as_a_copy(recurrent):
    policy, keywords = kamigym.load_agent(recurrent[0]), V1 | {"horizon_days": 0.1}
    assert kamigym.evaluate(policy, 2, **keywords).mean_profit_wei == recurrent[1].json["mean_profit_wei"]
    envs = gym.make_vec("KamiBench-Sim-v1", 35, obs_mode="flat", scenario="default")
    (seen, info), memory, alone = envs.reset(seed=0), None, pickle.loads(pickle.dumps(copy.deepcopy(policy)))
    for _ in range(10):
        actions, memory = policy.batch(seen, info["action_mask"], memory)
        assert alone(seen[33], info["action_mask"][33]) == actions[33]
        assert np.array_equal(alone._memory[0], memory[33])
        seen, *_, info = envs.step(actions)
    remembered, forgotten = (policy.batch(seen, info["action_mask"], each)[1] for each in (memory, None))
    assert not np.allclose(remembered, forgotten)
    alone.attach(envs)
    assert alone._memory is None
    with pytest.raises(kamigym.ConfigError, match="memory"):
        policy.batch(seen, info["action_mask"], memory[:3])


def test_ctrl_c_keeps_the_run_and_resume_finishes_it(tmp_path, monkeypatch):
    seen, update = [], Trainer.update

    def interrupted_once(trainer, progress):
        seen.append(
            copy.deepcopy((trainer.network.arrays(), trainer.optimiser.states, trainer.optimiser.steps))
        )
        figures = update(trainer, progress)
        seen.append(
            copy.deepcopy((trainer.network.arrays(), trainer.optimiser.states, trainer.optimiser.steps))
        )
        if len(seen) == 2:
            signal.raise_signal(signal.SIGINT)
        return figures

    monkeypatch.setattr(Trainer, "update", interrupted_once)
    stopped = command("train", "--steps", 500, "--out", tmp_path, *FLAGS, *TINY)
    assert (stopped.code, f"--resume {tmp_path}" in stopped.err, read_state(tmp_path)["updates"]) == (
        130,
        True,
        1,
    )
    assert "keeps its own options" in command("train", "--resume", tmp_path, "--memory").err
    assert "keeps its own --learner" in command("train", "--resume", tmp_path, "--learner", "sb3").err
    assert command("train", "--resume", tmp_path, *FLAGS, *TINY).json["steps"] == 512
    np.testing.assert_equal(seen[2], seen[1])
    assert len(seen) == 4


def test_self_play_goes_on_from_a_run_and_keeps_its_design(recurrent, tmp_path):
    flags = "--start-from", recurrent[0], "--self-play", 3, "--steps", 1, "--out", tmp_path, *FLAGS, *TINY
    assert "Leave out what changes" in command("train", *flags, "--set", "memory=false").err
    assert command("train", *flags).json["steps"] == 6 * 32
    new, old = (kamigym.load_agent(folder).arrays["write"] for folder in (tmp_path, recurrent[0]))
    assert 0 < np.abs(new - old).max() < 0.01


@pytest.mark.parametrize(
    ("flags", "is_native"),
    [
        ({}, True),
        ({"self_play": 2}, True),
        ({"learner": "sb3"}, False),
        ({"imitate": 0}, False),
        ({"backend": "fork"}, False),
        ({"start_from": "pretrained"}, False),
    ],
)
def test_what_selects_each_learner(flags, is_native):
    assert isinstance(new_job({}, **flags), NativeJob) == is_native


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--learner", "sb4"], "Valid choices: native, sb3"),
        (["--learner", "native", "--imitate", 5], "--imitate needs --learner sb3"),
        (["--memory", "--start-from", "pretrained"], "needs --learner native"),
        (["--learner", "sb3", "--threads", 2], "one thread"),
        (["--set", "clip"], "NAME=VALUE"),
        (["--set", "clips=1"], "Did you mean 'clip'"),
        (["--set", "rollout_steps=33"], "multiple of 32"),
        (["--set", "players=60000"], "at most"),
    ],
)
def test_a_mistaken_flag_is_named(flags, message, tmp_path):
    result = command("train", *flags, "--out", tmp_path / "run")
    assert (result.code, message in result.err, (tmp_path / "run").exists()) == (2, True, False), result.err
