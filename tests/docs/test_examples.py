"""Each example at a tiny size. The one that needs a dataset is run with its page."""

import re
import runpy

import gymnasium as gym
import pytest
import torch
from sb3_contrib import MaskablePPO

import kamigym
from tests.docs.pages import ROOT, commands
from tests.docs.programs import run_script
from tests.support import ID, command

EXAMPLES = ROOT / "examples"


def test_every_example_is_run_here_or_by_a_page():
    run = {each.words[1].removeprefix("examples/") for each in commands("examples")}
    run |= {f"{name.removeprefix('test_')}.py" for name in globals()}
    assert {path.name for path in EXAMPLES.glob("*.py")} - run == set()


@pytest.mark.slow
def test_train_sb3(tmp_path):
    out = run_script(EXAMPLES / "train_sb3.py", "--steps", 1, "--days", 0.2, "--out", tmp_path / "ppo.zip")
    assert MaskablePPO.load(tmp_path / "ppo.zip").num_timesteps == 2048
    assert re.search(r"on unseen seeds: -?\d+\.\d\d$", out)


def test_ppo():
    flags = "--steps 1024 --num-envs 8 --days 0.1 --eval-episodes 2"
    out = run_script(EXAMPLES / "ppo.py", *flags.split())
    assert re.search(r"1,024 steps, return +-?\d+\.\d\d\n.*unseen seeds: [-+]0\.\d+ ±0\.\d+$", out)


def test_ppo_bootstraps_from_the_last_observation_and_skips_the_reset():
    example = runpy.run_path(str(EXAMPLES / "ppo.py"))
    options = example["Options"](num_envs=1, rollout_steps=4, days=0.01, half_life_h=1e9, step_discount=1)
    base = gym.make(ID).unwrapped
    names = base.feature_names
    model = example["ActorCritic"](len(names), 329)
    model.actor[-1].bias.data[base.action_names.index("wait(28800)")] = (
        1e3  # so each episode has one decision
    )
    model.value = lambda seen: torch.where(seen[..., names.index("account.time_left")] == 0, 7.0, 100.0)
    rollout = example["collect"](example["Worlds"](options), model, options)
    assert (rollout["targets"] - rollout["rewards"]).tolist() == pytest.approx([7, 7], abs=1e-4)


@pytest.mark.filterwarnings("ignore:PettingZoo in TorchRL is tested using")
def test_torchrl_many_agents():
    pytest.importorskip("torchrl")
    out = run_script(EXAMPLES / "torchrl_many_agents.py", "--updates", 2, "--steps", 30, "--days", 0.05)
    decisions = re.findall(r"(\d+) decisions, reward for an agent's day +-?\d+\.\d\d", out)
    assert [30 <= int(count) < 30 * 4 for count in decisions] == [True, True]  # no sleeper's step is one


def test_many_agents():
    lines = run_script(EXAMPLES / "many_agents.py", "--days", 1).splitlines()
    first, second, random, idle = (float(line.split()[-1]) for line in lines)
    assert min(first, second) > idle > random


@pytest.mark.slow
def test_train_on_fork():
    out = run_script(EXAMPLES / "train_on_fork.py", "--steps", 32)
    assert {line.split()[0] for line in out.splitlines()} <= {"success", "waited"}
    assert re.search("success .* 0x[0-9a-f]{64}", out)


def test_play_live(net, monkeypatch, tmp_path):
    """A node, keys and a journal in the environment are left alone."""
    monkeypatch.setenv("KAMIGYM_RPC_URL", net.url)
    monkeypatch.setenv("KAMIGYM_OWNER_KEY", net.accounts[1]["owner_key"])
    monkeypatch.setenv("KAMIGYM_JOURNAL", str(tmp_path / "mine"))
    out = run_script(EXAMPLES / "play_live.py", "--minutes", 0.02)
    assert int(out.split()[-1]) > 0
    assert (net.nonce(), list(tmp_path.iterdir())) == (0, [])

    monkeypatch.delenv("KAMIGYM_OWNER_KEY")
    with pytest.raises(kamigym.ConfigError, match="has chain id 31337, and yominet has"):
        run_script(EXAMPLES / "play_live.py", "--real-money")


def test_own_agent():
    flags = re.findall(r"`(--agent) (\S+)`", (EXAMPLES / "own_agent.py").read_text("utf-8"))
    result = command("eval", *sum(flags, ()), "--episodes", 1, "--horizon-days", 2, "--json")
    assert [each["mean_profit_wei"] > 0 for each in result.json["agents"].values()] == [True, True]


def test_other_world(tmp_path):
    result = command("run", EXAMPLES / "other_world.toml", "--out", tmp_path, "--jobs", 1, "--json")
    learner, control = result.json["arms"]
    assert (
        learner["mean_profit_pence"] - learner["ci95_pence"]
        > control["mean_profit_pence"] + control["ci95_pence"]
    )
    assert learner["bend_pence_per_day"] > learner["ci95_bend_pence_per_day"]
    assert abs(control["bend_pence_per_day"]) < control["ci95_bend_pence_per_day"]
