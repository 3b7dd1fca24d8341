"""`crashing.py URL JOURNAL POINT`: swap on a live env, and die by SIGKILL just after that point."""

import os
import signal
import sys
import time
from types import SimpleNamespace

import gymnasium as gym

from kamigym.chain import census, rpc, sender
from kamigym.chain.books import Books
from kamigym.chain.journal import Journal
from kamigym.chain.keys import Key
from kamigym.transactions import Swap

POINTS = {
    "signed": (Key, "sign"),
    "journalled": (Journal, "add"),
    "offered": (sender.Sender, "_offer"),
    "receipt": (sender.Sender, "_book"),  # the one that dies before
    "booked": (Journal, "book"),
    "saved": (Books, "save"),
}


def main(url, journal, point):
    rpc.time = SimpleNamespace(sleep=lambda seconds: time.sleep(seconds / 100))
    sender._OFFER_AGAIN_S, census.ALL_INDICES = 0.05, range(1, 1000)
    env = gym.make("kamigym:KamiBench-Live-v0", rpc_url=url, journal=journal).unwrapped
    env.reset()
    owner, name = POINTS[point]
    original = getattr(owner, name)

    def fatal(*arguments):
        if point != "receipt":
            original(*arguments)
        os.kill(os.getpid(), signal.SIGKILL)

    setattr(owner, name, fatal)
    env.submit(Swap(item_in=1, item_out=103, amount=700, min_out=1))


if __name__ == "__main__":
    main(*sys.argv[1:])
