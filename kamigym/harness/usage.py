"""What one session has used so far, and the caps that end it."""

from collections import Counter

from kamigym.errors import KamiError
from kamigym.harness.config import AgentConfig

_WINDOW_CALLS = 30


class SessionOver(KamiError):
    """A call came after the session's end. Let it pass: the run catches it."""


class SessionUsage:
    """A life opens it and settles it. In between, the `Session` that the agent holds runs it up."""

    def __init__(self, config: AgentConfig, number: int) -> None:
        self._caps, self._number = config.caps, number
        self.end_reason, self.sleep_minutes, self.tokens_left = "", config.sleep_minutes, config.caps.tokens
        self._tool_calls = self._errors_in_a_row = 0
        self._calls: list[str] = []
        self._errors: Counter[str] = Counter()

    def end(self, reason: str) -> None:
        """The first reason stands."""
        self.end_reason = self.end_reason or reason

    def check_open(self) -> None:
        if self.end_reason:
            raise SessionOver(f"Session {self._number} is over ({self.end_reason}).")

    @property
    def granted_minutes(self) -> float:
        caps = self._caps
        return min(max(self.sleep_minutes, caps.shortest_sleep_minutes), caps.longest_sleep_minutes)

    def check_tokens(self) -> None:
        if self.tokens_left <= 0:
            self.end("token_cap")

    def count_call(self, tool: str, ok: bool, spelled: str | None) -> None:
        """Calls that are `spelled` alike are repetitions. A step in the action table has no spelling."""
        if spelled is not None:
            self._calls.append(spelled)
        self._tool_calls += 1
        self._errors_in_a_row = 0 if ok else self._errors_in_a_row + 1
        self._errors[tool] += not ok
        self.end(self._cap_reached())

    def _cap_reached(self) -> str:
        caps, calls = self._caps, self._calls
        last, window = calls[-caps.identical_calls :], calls[-_WINDOW_CALLS:]
        is_stuck = len(last) == caps.identical_calls and len(set(last)) == 1
        is_circling = len(window) == _WINDOW_CALLS and len(set(window)) < caps.least_distinct_in_30
        reached = {
            "errors": self._errors_in_a_row >= caps.errors_in_a_row,
            "repetition": is_stuck or is_circling or max(self._errors.values()) >= caps.errors_of_one_tool,
            "tool_cap": self._tool_calls >= caps.tool_calls,
        }
        return next(filter(reached.get, reached), "")
