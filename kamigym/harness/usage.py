"""What one session has used so far, and the caps that end it."""

from collections import Counter
from typing import TYPE_CHECKING

from kamigym.errors import KamiError
from kamigym.harness.providers import Reply
from kamigym.harness.transcript import Transcript
from kamigym.meter.inference import Usage

if TYPE_CHECKING:
    from kamigym.harness.life import Life

_WINDOW_CALLS = 30


class SessionOver(KamiError):
    """A call came after the session's end. Let it pass: the run catches it."""


class SessionUsage:
    """A life opens it and settles it. In between, the `Session` that the agent holds runs it up."""

    def __init__(self, life: "Life", transcript: Transcript) -> None:
        self.life, self.number, self.transcript = life, life.sessions, transcript
        self.ending, self.sleep_minutes = "", life.terms.sleep_minutes
        self.llm_calls = self._tokens = self._tool_calls = self._errors_in_a_row = 0
        self._calls: list[str] = []
        self._errors: Counter[str] = Counter()

    def end(self, reason: str) -> None:
        """The first reason stands."""
        self.ending = self.ending or reason

    def check_open(self) -> None:
        if self.ending:
            raise SessionOver(f"Session {self.number} is over ({self.ending}).")

    @property
    def tokens_left(self) -> int:
        return self.life.terms.caps.tokens - self._tokens

    def check_tokens(self) -> None:
        if self.tokens_left <= 0:
            self.end("token_cap")

    def bill_reported(self, usd: float | None, tokens: dict[str, int]) -> int:
        wei, usage = self.life.bill_reported(usd, tokens)
        self._tokens += usage.tokens
        self.check_tokens()
        return wei

    def bill_reply(self, role: str, reply: Reply) -> None:
        model, usage = self.life.terms.models[role], Usage(**reply.usage)
        assert model.prices
        self.llm_calls += 1
        self._tokens += max(usage.tokens, 1)  # so that the cap ends a loop of empty replies too
        fields = usage.model_dump() | {"model": model.name, "stop_reason": reply.stop_reason}
        self.life.bill("llm_call", model.prices.usd(usage), **fields)

    def count_call(self, tool: str, ok: bool, spelled: str | None) -> None:
        """Calls that are `spelled` alike are repetitions. A step in the action table has no spelling."""
        if spelled is not None:
            self._calls.append(spelled)
        self._tool_calls += 1
        self._errors_in_a_row = 0 if ok else self._errors_in_a_row + 1
        self._errors[tool] += not ok
        self.end(self._cap_reached())

    def _cap_reached(self) -> str:
        caps, calls = self.life.terms.caps, self._calls
        last, window = calls[-caps.identical_calls :], calls[-_WINDOW_CALLS:]
        is_stuck = len(last) == caps.identical_calls and len(set(last)) == 1
        is_circling = len(window) == _WINDOW_CALLS and len(set(window)) < caps.least_distinct_in_30
        reached = {
            "errors": self._errors_in_a_row >= caps.errors_in_a_row,
            "repetition": is_stuck or is_circling or max(self._errors.values()) >= caps.errors_of_one_tool,
            "tool_cap": self._tool_calls >= caps.tool_calls,
        }
        return next((reason for reason, is_reached in reached.items() if is_reached), "")
