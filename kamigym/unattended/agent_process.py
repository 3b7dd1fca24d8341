"""The parent's hold on the agent's process."""

import contextlib
import multiprocessing
import sys
import threading
import time
from collections.abc import Callable, Iterator
from typing import Any

from kamigym.children import without_keys
from kamigym.errors import ConfigError, KamiError
from kamigym.unattended import child, wire

LONGEST_THOUGHT_S = 1800
_LONGEST_MESSAGE_S = 30


class AgentLost(BaseException):
    """It passes through the env's handlers, to end the wait that the agent had asked for."""

    def __init__(self, why: str, is_setting: bool = False) -> None:
        self.why, self.is_setting = why, is_setting


class AgentProcess:
    def __init__(self, choice: child.AgentChoice) -> None:
        context = multiprocessing.get_context("spawn")
        self._pipe, theirs = context.Pipe()
        self._process = context.Process(target=child.main, args=(theirs, choice))
        arguments, sys.argv = sys.argv, sys.argv[:1]  # the child gets a copy, and a URL may hold a secret
        try:
            with theirs, without_keys():
                self._process.start()
        finally:
            sys.argv = arguments
        self.pid, self._request = self._process.pid, list[Any]()
        self.started_at = self._answered_at = time.monotonic()

    def close(self) -> None:
        self._process.kill()
        self._process.join()
        self._pipe.close()

    @contextlib.contextmanager
    def _in_time(self) -> Iterator[None]:
        """A child that freezes in the middle of a message must not hold up the keeper."""
        timer = threading.Timer(_LONGEST_MESSAGE_S, self._process.kill)
        timer.start()
        try:
            yield
        finally:
            timer.cancel()

    def check_alive(self) -> None:
        if not self._process.is_alive():
            raise AgentLost(f"its process ended with the code {self._process.exitcode}")

    def has_request(self, timeout_s: float) -> bool:
        """Raises `AgentLost` if it has crashed or hangs."""
        try:
            if not self._request and self._pipe.poll(timeout_s):
                with self._in_time():
                    self._request = wire.decode(self._pipe.recv_bytes(wire.MAX_BYTES))
        except (EOFError, OSError, ValueError, KeyError, TypeError, RecursionError):
            self._process.join(1)
            self.check_alive()
            raise AgentLost(
                f"it sent a message that is malformed, or over {wire.MAX_BYTES:,} bytes"
            ) from None
        if self._request[:2] == ["play", "fail"]:
            raise AgentLost(*self._request[2])
        if not self._request and time.monotonic() - self._answered_at > LONGEST_THOUGHT_S:
            raise AgentLost(f"it hangs: it has been silent for {LONGEST_THOUGHT_S // 60} minutes")
        return bool(self._request)

    def answer(self, serve: Callable[..., Any]) -> None:
        """An error goes to the agent, and never ends the process that looks after the kamis."""
        request, self._request = self._request, []
        try:
            answer = serve(*request)
        except Exception as error:
            kind = ConfigError if isinstance(error, ConfigError) else KamiError
            answer = kind(str(error) if isinstance(error, KamiError) else f"{type(error).__name__}: {error}")
        with (
            self._in_time(),
            contextlib.suppress(OSError),
        ):  # the next look at the pipe says what became of it
            self._pipe.send(answer)
        self._answered_at = time.monotonic()
