import json
import os
import signal
import subprocess
import sys

import pytest
from PIL import Image

from kamigym.cli import app
from tests.support import command


def test_every_command_has_help_and_none_needs_the_simulator_for_it():
    code = """import contextlib, sys
from kamigym.cli import app
for command in app.registered_commands:
    with contextlib.suppress(SystemExit):
        app([command.name, "--help"])
print(*sys.modules)"""
    *helps, modules = subprocess.check_output([sys.executable, "-c", code], text=True).splitlines()
    assert sum(line.startswith("  --json") for line in helps) == len(app.registered_commands)
    assert {"numba", "web3", "torch", "kamigym.files"}.intersection(modules.split()) == set()


def test_eval_is_repeatable_and_takes_the_envs_keywords():
    flags = ["eval", "--agent", "random", "--episodes", 3, "--seed", 5, "--json"]
    first, second, other = command(*flags), command(*flags), command(*flags, "--scenario", "newcomer")

    assert first.json == second.json != other.json
    assert all(type(first.json[key]) is int for key in ("mean_profit_wei", "ci95_wei", "quests"))
    assert "seeds 5 to 7" in first.out


def test_a_users_own_agent_loads_from_the_current_folder(tmp_path):
    (tmp_path / "mine.py").write_text(
        "class Waiter:\n    def __call__(self, observation, mask):\n        return 6\n"
    )
    arguments = [sys.executable, "-P", "-m", "kamigym", "eval", "--agent", "mine:Waiter", "--episodes", "1"]
    output = subprocess.check_output([*arguments, "--agent", "idle", "--json"], cwd=tmp_path, text=True)
    agents = json.loads(output.splitlines()[-1])["agents"]
    assert agents["mine:Waiter"]["mean_profit_wei"] == agents["idle"]["mean_profit_wei"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["eval", "--agent", "[bold]x"], "Unknown agent '[bold]x'"),
        (["eval", "--agent", "idle", "--scenario", "hard"], "default, district, drift, kamibench, newcomer"),
        (["eval", "--agent", "idle", "--episodes", 0], "--episodes"),
        (["eval", "--agent", "idle", "--backend", "moon"], "Valid choices: sim"),
        (["eval", "--agent", "scripted", "--action-mode", "dict"], "discrete"),
        (["eval", "--agent", "idle", "--seed", 2**32 - 1], "seed"),
        (["train", "--action-mode", "dict"], "dict actions"),
        (["train", "--out", os.devnull], "Cannot write"),
        (["watch", "--gif", "no/such/folder/a.gif"], "does not exist"),
        (["watch", "--gif", "."], "is a folder"),
        (["replay", "missing.jsonl"], "Cannot read missing.jsonl"),
    ],
)
def test_bad_input_exits_with_2_and_says_why(arguments, message):
    result = command(*arguments, "--json")
    assert result.code == 2
    assert message in result.err
    assert message in result.json["error"]


@pytest.mark.parametrize("name", [each.name for each in app.registered_commands])
def test_an_unknown_flag_ends_with_json_only_if_that_was_asked_for(name):
    asked, plain = command(name, "--json", "--colour"), command(name, "--colour")
    assert (asked.code, "--colour" in asked.json["error"]) == (2, True)
    assert (plain.code, plain.out) == (2, "")


def interrupts(observation, mask):
    signal.raise_signal(signal.SIGINT)


def divides_by_zero(observation, mask):
    return 1 // 0


@pytest.mark.parametrize("name", ["eval", "watch"])
def test_ctrl_c_ends_with_json(name):
    result = command(name, "--agent", f"{__name__}:interrupts", "--json")
    assert (result.code, result.json, "Traceback" in result.err) == (130, {"interrupted": True}, False)


def test_a_fault_in_an_agent_ends_with_json_and_keeps_its_traceback(capsys):
    with pytest.raises(ZeroDivisionError):
        app(["eval", "--agent", f"{__name__}:divides_by_zero", "--json"])
    assert json.loads(capsys.readouterr().out)["error"].startswith("ZeroDivisionError: ")


def test_watch_shows_each_step_and_can_write_a_gif(tmp_path):
    result = command("watch", "--steps", 8, "--json")
    assert result.out.count("Balance") == 9
    assert "StartHarvests(kamis=(1, 2" in result.out
    assert result.json["gas_wei"] > 0

    command("watch", "--agent", "idle", "--steps", 3, "--gif", tmp_path / "idle.gif")
    assert Image.open(tmp_path / "idle.gif").n_frames == 4
