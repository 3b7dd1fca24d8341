"""The log of `kamigym play`, and its user's command for alerts."""

import contextlib
import json
import queue
import subprocess
import sys
import threading
import time
from typing import Any

from kamigym.children import keyless_variables

_COMMAND_TIMEOUT_S = 60


def log(*words: object) -> None:
    """One line, whatever an agent or a chain has put into the words."""
    text = " ".join(str(word) for word in words if word)
    line = "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)
    with contextlib.suppress(OSError):  # the log may be on the disk that is full
        print(time.strftime("%Y-%m-%d %H:%M:%S"), line, file=sys.stderr, flush=True)


class AlertCommand:
    """It runs in a thread, one alert at a time, so that a slow one does not hold up the keeper."""

    def __init__(self, command: str | None) -> None:
        self._command, self._variables = command, keyless_variables()
        self._waiting: queue.SimpleQueue[dict[str, Any] | None] = queue.SimpleQueue()
        self._thread = threading.Thread(target=self._deliver, daemon=True)
        self._thread.start()

    def send(self, alert: dict[str, Any]) -> None:
        if self._command:
            self._waiting.put(alert)

    def finish(self, timeout_s: float = _COMMAND_TIMEOUT_S) -> None:
        self._waiting.put(None)
        self._thread.join(timeout_s)

    def _deliver(self) -> None:
        for alert in iter(self._waiting.get, None):
            try:
                code = subprocess.run(
                    str(self._command),
                    shell=True,  # the command is the user's own. The alert is only its input
                    input=json.dumps(alert).encode() + b"\n",
                    stdout=2,  # our own stdout is for results
                    env=self._variables,
                    timeout=_COMMAND_TIMEOUT_S,
                    start_new_session=True,
                ).returncode
                failure = f"exited with {code}" * bool(code)
            except subprocess.TimeoutExpired:
                failure = f"was stopped after {_COMMAND_TIMEOUT_S} s"
            except OSError as error:
                failure = f"could not be started ({error.strerror})"
            if failure:  # its text may hold a token, so it is not shown
                log(f"The command of --on-alert {failure}, so the alert {alert['kind']} may be lost.")
