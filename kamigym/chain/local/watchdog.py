"""Runs anvil for as long as its owner wants it, and removes what it wrote.

A script that needs only the standard library: `watchdog.py OWNER_PID FOLDER ANVIL [FLAGS...]`.
It prints one JSON line, `{"pid", "port"}` once anvil listens or `{"error"}` if it ends first.
"""

import collections
import contextlib
import ctypes
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import threading
from collections.abc import Iterable

POLL_S = 0.1
PR_SET_PDEATHSIG = 1
LISTENING = re.compile(rb"Listening on [\d.]+:(\d+)")


def report(**message: object) -> None:
    with contextlib.suppress(OSError):  # the owner is gone, as the main loop will see
        os.write(1, json.dumps(message).encode() + b"\n")


def start(command: list[str], folder: str) -> "subprocess.Popen[bytes]":
    """Call from the main thread, before any other exists: Linux ties anvil's life to the calling thread."""
    watchdog = os.getpid()

    def die_with_watchdog() -> None:
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
        if os.getppid() != watchdog:
            os._exit(1)

    direct = ",".join(filter(None, ["127.0.0.1,localhost", os.getenv("NO_PROXY") or os.getenv("no_proxy")]))
    return subprocess.Popen(
        command,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        # anvil keeps old states, and what a fork fetched, under the home folder.
        env={**os.environ, "HOME": folder, "NO_COLOR": "1", "NO_PROXY": direct, "no_proxy": direct},
        preexec_fn=die_with_watchdog if sys.platform == "linux" else None,
    )


def announce(pid: int, output: Iterable[bytes]) -> bool:
    """Report how the start went; True if anvil listens."""
    last_words: collections.deque[bytes] = collections.deque(maxlen=20)
    for line in output:
        if found := LISTENING.search(line):
            report(pid=pid, port=int(found[1]))
            return True
        last_words.append(line)
    report(error=b"".join(last_words).decode(errors="replace").strip())
    return False


def supervise(anvil: "subprocess.Popen[bytes]", owner: int, stop: threading.Event) -> None:
    """Return when anvil ends, or the owner ends or asks to stop."""

    def drain() -> None:
        assert anvil.stdout
        if announce(anvil.pid, anvil.stdout):
            while os.read(anvil.stdout.fileno(), 1 << 16):
                pass
        stop.set()

    def listen() -> None:
        os.read(0, 1)
        stop.set()

    for task in (drain, listen):
        threading.Thread(target=task, daemon=True).start()
    # The end of stdin is not enough: a forked child of the owner may hold the pipe open.
    while not stop.wait(POLL_S) and (os.name != "posix" or os.getppid() == owner):
        pass


def main(owner: str, folder: str, *command: str) -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    try:
        anvil = start(list(command), folder)
        try:
            supervise(anvil, int(owner), threading.Event())
        finally:
            anvil.kill()
            anvil.wait()
    except OSError as error:
        report(error=str(error))
    finally:
        shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
