"""Child processes. None of them gets a wallet's key, and none outlives its parent."""

import contextlib
import multiprocessing
import os
import re
import signal
import threading
from collections.abc import Iterator
from typing import Any

_SECRET = re.compile("KAMIGYM_(.*_KEY|.*_PASSWORD|RPC_URL)")


def keyless_variables() -> dict[str, str]:
    """The environment, for `subprocess`. A node's URL is left out too, since it may hold an API key."""
    return {name: value for name, value in os.environ.items() if not _SECRET.fullmatch(name)}


@contextlib.contextmanager
def without_keys() -> Iterator[None]:
    """For libraries that hand a child the whole environment."""
    hidden = {name: os.environ.pop(name) for name in os.environ.keys() - keyless_variables().keys()}
    try:
        yield
    finally:
        os.environ.update(hidden)


def end_with_parent() -> None:
    """Call it in a child of `multiprocessing`, whose parent alone then hears Ctrl-C."""

    def watch() -> None:
        parent.join()
        os._exit(1)

    parent: Any = multiprocessing.parent_process()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
