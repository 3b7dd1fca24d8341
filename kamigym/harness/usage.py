"""What one session has used so far, and the caps that end it. They are those of KamiBench's agent."""

import contextlib
import json
import math
from collections import Counter
from typing import Any

from kamigym.errors import ConfigError, KamiError
from kamigym.games.tools import Answer
from kamigym.harness.config import AgentConfig
from kamigym.harness.replies import Reply, is_marked_as_cut, parsed, was_cut
from kamigym.harness.session_tools import NEXT_WAKE
from kamigym.meter.inference import Usage

_WINDOW_CALLS = 30
_SHORTEST_REPLY_TOKENS = 256
_MOST = 10**9


class SessionOver(KamiError):
    """A call came after the session's end. Let it pass: the run catches it."""


class SessionUsage:
    """A life opens it and settles it. In between, the `Session` that the agent holds runs it up."""

    def __init__(self, config: AgentConfig, number: int) -> None:
        self._caps, self._number, self._has_old_rules = config.caps, number, config.cap_rules == 1
        self.end_reason, self.sleep_minutes = "", config.sleep_minutes
        self._tokens = self._replies = self._tool_calls = self._errors_in_a_row = 0
        self._calls: list[str] = []
        self._errors: Counter[str] = Counter()
        self._unplayed: list[dict[str, Any]] = []
        """The calls of the last reply that have not been made yet."""

    def end(self, reason: str) -> None:
        """The first reason stands."""
        self.end_reason = self.end_reason or reason

    def check_open(self) -> None:
        if self.end_reason:
            raise SessionOver(f"Session {self._number} is over ({self.end_reason}).")

    def ask_sleep(self, minutes: float) -> None:
        self.sleep_minutes = float(min(max(minutes, 0), _MOST))

    @property
    def granted_minutes(self) -> float:
        caps = self._caps
        return min(max(self.sleep_minutes, caps.shortest_sleep_minutes), caps.longest_sleep_minutes)

    def carry_wake(self) -> None:
        """Of the calls that a cap kept from being made, the last `set_next_wake` still counts."""
        wakes = [call["arguments"] for call in self._unplayed if call["name"] == NEXT_WAKE.name]
        if wakes and self.end_reason in ("token_cap", "tool_cap", "repetition"):
            with contextlib.suppress(ConfigError):
                minutes = NEXT_WAKE.checked(wakes[-1])["minutes"]
                if abs(minutes) < math.inf:
                    self.ask_sleep(minutes)

    @property
    def most_output_tokens(self) -> int:
        return max(self._caps.tokens - self._tokens, _SHORTEST_REPLY_TOKENS) if self._has_old_rules else _MOST

    def count_tokens(self, tokens: int) -> None:
        """Of one call of a model."""
        self._tokens, self._replies = self._tokens + tokens, self._replies + 1
        if tokens >= self._caps.tokens and not self._has_old_rules:
            self.end("token_cap")

    def check_tokens(self) -> None:
        """The sum ends a loop of small calls, once they are more than KamiBench's agent could make."""
        most_replies = 0 if self._has_old_rules else self._caps.tool_calls * self._caps.errors_in_a_row
        if self._tokens >= self._caps.tokens and self._replies >= most_replies:
            self.end("token_cap")

    def count_reply(self, reply: Reply, must_act: bool) -> None:
        """One that gets nothing done is one error, however many of its calls were cut."""
        self.count_tokens(max(Usage(**reply.usage).tokens, 1))
        if self._has_old_rules:
            return
        self._unplayed = list(reply.tool_calls)
        if was_cut(reply) if reply.tool_calls else must_act or not reply.text.strip():
            self._errors_in_a_row += 1
            if self._errors_in_a_row >= self._caps.errors_in_a_row:
                self.end("errors")

    def count_call(self, tool: str, answer: Answer, given: str | None, arguments: Any) -> None:
        """`given` is the arguments as they are logged. A step in the action table has none."""
        self._tool_calls += 1
        if self._unplayed and self._unplayed[0]["name"] == tool:
            del self._unplayed[0]
        if self._has_old_rules or not is_marked_as_cut(arguments):
            self._errors_in_a_row = 0 if answer.ok else self._errors_in_a_row + 1
            if given is not None:
                self._calls.append(f"{tool} {given if self._has_old_rules else _in_order(arguments, given)}")
            if self._has_old_rules:
                self._errors[tool] += not answer.ok
            else:
                self._errors = Counter({tool: self._errors[tool] + 1} if _has_failed(answer) else {})
        self.end(self._cap_reached())

    def _cap_reached(self) -> str:
        caps, calls = self._caps, self._calls
        last, window = calls[-caps.identical_calls :], calls[-_WINDOW_CALLS:]
        is_stuck = len(last) == caps.identical_calls and len(set(last)) == 1
        too_few = caps.least_distinct_in_30 - self._has_old_rules
        is_circling = len(window) == _WINDOW_CALLS and len(set(window)) <= too_few
        keeps_failing = max(self._errors.values(), default=0) >= caps.errors_of_one_tool
        reached = {
            "errors": self._errors_in_a_row >= caps.errors_in_a_row,
            "repetition": is_stuck or is_circling or keeps_failing,
            "tool_cap": self._tool_calls >= caps.tool_calls,
        }
        return next(filter(reached.get, reached), "")


def _in_order(arguments: Any, given: str) -> str:
    """Neither the order of keys nor spaces make two calls differ."""
    try:
        return json.dumps(parsed(arguments) or {}, sort_keys=True, default=str)
    except (TypeError, RecursionError):
        return given


def _has_failed(answer: Answer) -> bool:
    """A result in JSON can report a failure that is no refusal."""
    result = parsed(answer.text)
    levels = [result, result.get("result")] if isinstance(result, dict) else []
    return not answer.ok or any(
        isinstance(level, dict) and (level.get("status") == "reverted" or level.get("error"))
        for level in levels
    )
