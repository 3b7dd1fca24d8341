"""Each example at a tiny size. The one that needs a dataset is run with its page."""

import re

import pytest
from sb3_contrib import MaskablePPO

import kamigym
from tests.docs.pages import ROOT, commands
from tests.docs.programs import run_script
from tests.support import command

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
