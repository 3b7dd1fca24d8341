"""One waking of an agent: what it is told, what it can call, and the caps that end it."""

import functools
import json
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

from kamigym.agents.harness import prompts
from kamigym.agents.harness import session_tools as own
from kamigym.agents.harness.providers import Message, Reply
from kamigym.agents.harness.transcript import Transcript
from kamigym.agents.harness.workspace import Workspace
from kamigym.errors import ConfigError, KamiError, printable
from kamigym.meter.inference import Usage
from kamigym.meter.statement import Statement
from kamigym.text.desk import Answer, Desk, find_tool, refusal
from kamigym.text.verbs import to_tool_call
from kamigym.transactions import Transaction, Wait
from kamigym.transactions.arguments import whole_number

if TYPE_CHECKING:
    from kamigym.agents.harness.life import Life

_WINDOW = 30
_LOGGED_CHARS = 500


class Agent(Protocol):
    def run_session(self, session: "Session") -> None:
        """Play until it returns, or a cap ends the session."""


class SessionOver(KamiError):
    """A call came after the session's end. Let it pass: the run catches it."""


class Llm:
    """A model whose every reply is billed, from the provider's own count."""

    def __init__(self, session: "Session", role: str) -> None:
        self._session, self._role = session, role

    def complete(
        self, messages: str | Sequence[Message], tools: Sequence[Any] = (), system: str = ""
    ) -> Reply:
        session, life = self._session, self._session._life
        session._check_tokens()  # only now, so that the last reply's calls are made
        session._check_open()
        said = [{"role": "user", "content": messages}] if isinstance(messages, str) else list(messages)
        request = {"role": self._role, "system": system, "messages": said, "tools": list(tools)}
        reply = session._transcript.recall(request)
        if reply is None:
            left = life.terms.caps.tokens - session._tokens
            reply = life.provider(self._role).complete(system, said, list(tools), max(left, 256))
            session._transcript.note(request, reply)
        session._bill_reply(self._role, reply)
        return reply


class Session:
    """docs/agents.md describes it."""

    number: int
    since_last_s: int | None
    workspace: Workspace

    def __init__(self, life: "Life", since_last_s: int | None, transcript: Transcript) -> None:
        self.number, self.since_last_s, self.workspace = life.sessions, since_last_s, life.workspace
        self._life, self._seat, self._transcript = life, life.seat, transcript
        self._desk = Desk(life.seat, self._submit, life.terms.knowledge.pushed)
        self._ending, self._sleep_minutes = "", life.terms.sleep_minutes
        self._tokens = self._llm_calls = self._errors_in_a_row = self._tool_calls = 0
        self._calls: list[str] = []
        self._errors: Counter[str] = Counter()
        self._sent: dict[str, Any] = {}

    @property
    def is_over(self) -> bool:
        return bool(self._ending)

    @property
    def instructions(self) -> str:
        return prompts.instructions(self._life.terms)

    @functools.cached_property
    def opening(self) -> str:
        """The statement and the state, as they are when this is first read."""
        return prompts.opening(self._life, self.since_last_s, self._desk.status())

    @property
    def tools(self) -> list[dict[str, Any]]:
        return [tool.declaration() for tool in self._life.tools.values()]

    @property
    def llm(self) -> Llm:
        if "model" not in self._life.terms.models:
            raise ConfigError("This agent needs a model. Give its arm a `model` in a manifest.")
        return Llm(self, "model")

    @property
    def observation(self) -> Any:
        flat, setup = self._seat.sight()[0], self._seat.setup
        return flat if setup.settings.obs_mode == "flat" else setup.layout.as_dict(flat)

    @property
    def mask(self) -> np.ndarray:
        return self._seat.sight()[1]

    def statement(self) -> Statement:
        return self._seat.statement()

    def set_next_wake(self, minutes: float) -> float:
        """Returns the minutes that it will sleep, which the caps bound."""
        if (
            isinstance(minutes, bool)
            or not isinstance(minutes, int | float | np.number)
            or minutes != minutes
        ):
            raise ConfigError(f"minutes must be a number, not {minutes!r}.")
        self._sleep_minutes = float(min(max(minutes, 0), 10**9))
        return self._life.clamped(self._sleep_minutes)

    def end(self) -> None:
        self._ending = self._ending or "agent"

    def _check_open(self) -> None:
        if self._ending:
            raise SessionOver(f"Session {self.number} is over ({self._ending}).")

    def record_usage(self, usd: float | None = None, **tokens: int) -> int:
        """Bill inference from elsewhere: its price, or tokens at the arm's prices. Returns the wei."""
        wei, usage = self._life.bill_reported(usd, tokens)
        self._tokens += usage.tokens
        self._check_tokens()
        return wei

    def _check_tokens(self) -> None:
        if self._tokens >= self._life.terms.caps.tokens:
            self._ending = self._ending or "token_cap"

    def _bill_reply(self, role: str, reply: Reply) -> None:
        model, usage = self._life.terms.models[role], Usage(**reply.usage)
        assert model.prices
        self._llm_calls += 1
        self._tokens += max(usage.tokens, 1)  # so that the cap ends a loop of empty replies too
        fields = usage.model_dump() | {"model": model.name, "stop_reason": reply.stop_reason}
        self._life.bill("llm_call", model.prices.usd(usage), **fields)

    def _submit(self, transaction: Transaction) -> dict[str, Any]:
        info = self._seat.submit(transaction)
        self._sent = {
            "arguments": to_tool_call(transaction)[1],
            "status": info["status"],
            "tx_hash": info["tx_hash"],
        }
        self._sent["error"] = printable(info["reason"])
        return info

    def step(self, action: Any) -> Answer:
        """Play an entry of the discrete table. A wait sets the next wake, and ends the session."""
        self._check_open()
        (transaction,) = self._seat.decode([whole_number("The action", action, 0, len(self.mask) - 1)])
        if isinstance(transaction, Wait):
            self.set_next_wake(transaction.seconds / 60)
            self.end()
            return Answer("The session is over.", status="waited")
        if transaction is None:
            return self._count("step", None, Answer("the action's slot is empty", ok=False))
        info = self._submit(transaction)
        answer = Answer(
            f"{info['status']} {info['reason']}".strip(),
            info["status"] == "success",
            info["status"],
            info["tx_hash"],
        )
        return self._count(to_tool_call(transaction)[0], None, answer)

    def call(self, name: str, arguments: Any = None, /, **keywords: Any) -> Answer:
        """The arguments are a dict, its JSON, or keywords. A bad call is answered, not raised."""
        self._check_open()
        arguments = keywords or arguments
        try:
            tool = find_tool(self._life.tools, name)
            arguments = tool.checked(arguments)
            answer = own.answer(self, tool.name, arguments) or self._desk.answer(tool.name, arguments)
        except ConfigError as error:
            answer = refusal(error)
        whole = json.dumps(
            arguments, sort_keys=isinstance(arguments, dict) and answer.ok, default=str, skipkeys=True
        )
        self._calls.append(f"{name} {whole}")
        return self._count(printable(str(name))[:64], whole[:_LOGGED_CHARS], answer)

    def _count(self, name: str, given: str | None, answer: Answer) -> Answer:
        sent, self._sent = self._sent, {}
        unsent = {"given": given, "error": "" if answer.ok else answer.text[:_LOGGED_CHARS]}
        self._life.record("tool_call", tool=name, ok=answer.ok, **(sent or unsent))
        self._tool_calls += 1
        self._errors_in_a_row = 0 if answer.ok else self._errors_in_a_row + 1
        self._errors[name] += not answer.ok
        self._ending = self._ending or self._cap_reached()
        return answer

    def _cap_reached(self) -> str:
        caps, calls = self._life.terms.caps, self._calls
        is_stuck = len(calls) >= caps.identical_calls and len(set(calls[-caps.identical_calls :])) == 1
        is_circling = len(calls) >= _WINDOW and len(set(calls[-_WINDOW:])) < caps.least_distinct_in_30
        reached = {
            "errors": self._errors_in_a_row >= caps.errors_in_a_row,
            "repetition": is_stuck or is_circling or max(self._errors.values()) >= caps.errors_of_one_tool,
            "tool_cap": self._tool_calls >= caps.tool_calls,
        }
        return next((reason for reason, is_reached in reached.items() if is_reached), "")
