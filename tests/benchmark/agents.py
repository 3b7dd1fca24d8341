"""Agents that the benchmark must judge rightly. They are found by name, also in other processes."""

import os
import threading
import time

import numpy as np

from kamigym.agents.scripted import Scripted
from kamigym.spaces.layouts import CORE_V1, in_units

NIGHT, HOUR = (CORE_V1.action_names.index(f"wait({seconds})") for seconds in (28_800, 3600))


def rooms_and_days(observations):
    seen = CORE_V1.in_units(np.concatenate([*observations.values()], axis=1))
    return seen["here"]["room"][:, 0].round(), seen["clock"]["elapsed"][:, 0]


class Timetable:
    """It idles for its first ten decisions on purpose, so wiping its memory ruins it."""

    def batch(self, observations, masks, memory):
        counts = np.zeros(len(masks), int) if memory is None else memory
        return np.where(counts < 10, NIGHT, Scripted().batch(observations, masks)[0]), counts + 1


class Unlucky:
    """It sleeps. After a day it fails, in its own way for each party whose full health is in `UNLUCKY`."""

    def batch(self, observations, masks, memory):
        seen = CORE_V1.in_units(np.concatenate([*observations.values()], axis=1))
        healths = seen["party"]["max_health"].sum(axis=1)[seen["clock"]["elapsed"][:, 0] > 1]
        crashes, hangs, exits = (int(health) in healths for health in os.environ["UNLUCKY"].split())
        if crashes:
            threading.Thread(
                target=time.sleep, args=[600 * (len(masks) == 1)]
            ).start()  # it outlives the life
            raise ValueError("out of <luck>")
        if hangs:
            time.sleep(600)
        if exits:
            os._exit(3)
        return np.full(len(masks), NIGHT), None


class Diarist:
    """Each day it notes its room, reads twice and makes a move."""

    def run_session(self, session):
        notes = session.workspace
        room = round(in_units(session.observation)["here"]["room"][0])
        notes.write("rooms", (notes.read("rooms") if "rooms" in notes else "") + f"{room} ")
        session.call("get_status")
        session.call("workspace_list")
        session.step(CORE_V1.action_names.index("travel(9)" if room != 9 else "travel(5)"))
        session.record_usage(usd=0.5)
        session.set_next_wake(1440)
