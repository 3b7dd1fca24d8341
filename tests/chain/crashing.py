"""Swap on a live env in a process of its own, which dies by SIGKILL just after a given point."""

import contextlib
import math
import multiprocessing
import os
import signal
import subprocess
import sys
import time
from types import SimpleNamespace

import gymnasium as gym

from kamigym.chain.account import troubles
from kamigym.chain.account.books import Books
from kamigym.chain.mirror import harvest_index
from kamigym.chain.rpc import client
from kamigym.chain.rpc.keys import Key
from kamigym.chain.sending import sender
from kamigym.chain.sending.journal import Journal
from kamigym.transactions import Swap

LIVE, SWAP = "kamigym:KamiBench-Live-v0", Swap(item_in=1, item_out=103, amount=700, min_out=1)
POINTS = {
    "signed": (Key, "sign"),
    "journalled": (Journal, "add"),
    "offered": (sender.Sender, "_offer"),
    "receipt": (sender.Sender, "_book"),  # the one that dies before
    "booked": (Journal, "book"),
    "saved": (Books, "save"),
}


@contextlib.contextmanager
def started(sound_url, url, journal):
    """Gives a function from a point to the exit code of a process that swaps through `url`."""
    arguments = [sys.executable, __file__, sound_url, url, journal]
    with subprocess.Popen(arguments, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as parent:

        def crash_at(point):
            print(point, file=parent.stdin, flush=True)
            return int(parent.stdout.readline())

        yield crash_at


def main(sound_url, url, journal):
    """Forks for each point on stdin, so that the imports and the compiled code are loaded only once."""
    client.time = SimpleNamespace(sleep=lambda seconds: time.sleep(seconds / 100))
    sender._OFFER_AGAIN_S, harvest_index.ALL_INDICES = 0.05, range(1, 1000)
    troubles.STALE_S = math.inf
    with gym.make(LIVE, rpc_url=sound_url, journal=journal, dry_run=True).unwrapped as env:
        env.reset()
        env.submit(SWAP)
    for line in sys.stdin:
        child = multiprocessing.get_context("fork").Process(target=swap, args=(url, journal, line.strip()))
        child.start()
        child.join()
        print(child.exitcode, flush=True)


def swap(url, journal, point):
    env = gym.make(LIVE, rpc_url=url, journal=journal).unwrapped
    env.reset()
    owner, name = POINTS[point]
    original = getattr(owner, name)

    def fatal(*arguments):
        if point != "receipt":
            original(*arguments)
        os.kill(os.getpid(), signal.SIGKILL)

    setattr(owner, name, fatal)
    env.submit(SWAP)


if __name__ == "__main__":
    main(*sys.argv[1:])
