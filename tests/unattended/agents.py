"""Agents for `kamigym play`, which loads them by name in a process of its own."""

import json
import os
import sys
import time
from pathlib import Path

from kamigym.agents.scripted import FOR_DISTRICT
from kamigym.spaces import table
from kamigym.spaces.layouts import layout_for

START_ALL, LONGEST_WAIT = table.ACTIONS["batch", "start_ready"], table.ACTIONS["wait", 28_800]


class Careless:
    """`scripted`, except that it never refuels, and now and then sleeps through its harvests or crashes."""

    def __init__(self):
        self.decisions = 0

    def __call__(self, observation, mask):
        self.decisions += 1
        if self.decisions % 1000 == 10 and not Path(f"crashed-{self.decisions}").exists():
            Path(f"crashed-{self.decisions}").touch()
            raise RuntimeError("a fault in the agent")
        mask = mask.copy()
        mask[layout_for("core", "v1").actions["refuel",]] = False
        action = FOR_DISTRICT(observation, mask)
        return LONGEST_WAIT if self.decisions % 50 == 0 and not mask[START_ALL] else action


def _tell(**facts):
    with Path("agent.jsonl").open("a") as file:
        print(json.dumps(facts), file=file)


class Sleeper:
    """It starts every kami that it can, and sleeps. It tells what it remembers, and what it can see."""

    decisions = 0

    def attach(self, env):
        self.decode = env.unwrapped.decode

    def __call__(self, observation, mask):
        self.decisions += 1
        action = START_ALL if mask[START_ALL] and self.decisions == 1 else LONGEST_WAIT
        variables = [name for name in os.environ if name.endswith(("_KEY", "RPC_URL")) and "KAMIGYM" in name]
        _tell(decisions=self.decisions, action=str(self.decode(action)), variables=variables, pid=os.getpid())
        return action


def hanging(observation, mask):
    while not mask[START_ALL]:
        time.sleep(1)
    return START_ALL


class Diarist:
    def run_session(self, session):
        diary = session.workspace.read("diary") if "diary" in session.workspace else ""
        session.workspace.write("diary", f"{diary}{session.number} ")
        answer = session.call("harvest_start", kamis=[session.number])
        _tell(diary=diary, ok=answer.ok, opening=session.opening, tools=len(session.tools))
        session.set_next_wake(60)


class Erring:
    def run_session(self, session):
        _tell(arguments=sys.argv)
        session.call("harvest_start", kamis=[1])
        session.set_next_wake(float("nan"))
