"""One waking of an agent: what it is told, and what it can call."""

import functools
import json
from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np

from kamigym.errors import ConfigError, printable
from kamigym.harness import prompts
from kamigym.harness import session_tools as own
from kamigym.harness.providers import Message, Reply
from kamigym.harness.usage import SessionUsage
from kamigym.harness.workspace import Workspace
from kamigym.meter.statement import Statement
from kamigym.text.game_tools import Answer, GameTools, find_tool, refusal
from kamigym.text.verbs import to_tool_call
from kamigym.transactions import Transaction, Wait
from kamigym.transactions.arguments import whole_number

_LOGGED_CHARS = 500
_SHORTEST_REPLY_TOKENS = 256


class Agent(Protocol):
    def run_session(self, session: "Session") -> None:
        """Play until it returns, or a cap ends the session."""


class Llm:
    """A model whose every reply is billed, from the provider's own count."""

    def __init__(self, tab: SessionUsage, role: str) -> None:
        self._tab, self._role = tab, role

    def complete(
        self, messages: str | Sequence[Message], tools: Sequence[Any] = (), system: str = ""
    ) -> Reply:
        tab = self._tab
        tab.check_tokens()  # only now, so that the last reply's calls are made
        tab.check_open()
        said = [{"role": "user", "content": messages}] if isinstance(messages, str) else list(messages)
        request = {"role": self._role, "system": system, "messages": said, "tools": list(tools)}
        reply = tab.transcript.recall(request)
        if reply is None:
            most_tokens = max(tab.tokens_left, _SHORTEST_REPLY_TOKENS)
            reply = tab.life.provider(self._role).complete(system, said, list(tools), most_tokens)
            tab.transcript.note(request, reply)
        tab.bill_reply(self._role, reply)
        return reply


class Session:
    """docs/agents.md describes it."""

    number: int
    since_last_s: int | None
    workspace: Workspace

    def __init__(self, tab: SessionUsage, since_last_s: int | None) -> None:
        life = tab.life
        self.number, self.since_last_s, self.workspace = tab.number, since_last_s, life.workspace
        self._tab, self._life, self._seat = tab, life, life.seat
        self._desk = GameTools(life.seat, self._submit, life.terms.knowledge.pushed)
        self._sent: dict[str, Any] = {}

    @property
    def is_over(self) -> bool:
        return bool(self._tab.ending)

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
        return Llm(self._tab, "model")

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
        self._tab.sleep_minutes = float(min(max(minutes, 0), 10**9))
        return self._life.clamped(self._tab.sleep_minutes)

    def end(self) -> None:
        self._tab.end("agent")

    def record_usage(self, usd: float | None = None, **tokens: int) -> int:
        """Bill inference from elsewhere: its price, or tokens at the arm's prices. Returns the wei."""
        return self._tab.bill_reported(usd, tokens)

    def _submit(self, transaction: Transaction) -> dict[str, Any]:
        info = self._seat.submit(transaction)
        self._sent = {
            "arguments": to_tool_call(transaction)[1],
            "status": info["status"],
            "tx_hash": info["tx_hash"],
            "error": printable(info["reason"]),
        }
        return info

    def step(self, action: Any) -> Answer:
        """Play an entry of the discrete table. A wait sets the next wake, and ends the session."""
        self._tab.check_open()
        (transaction,) = self._seat.decode([whole_number("The action", action, 0, len(self.mask) - 1)])
        if isinstance(transaction, Wait):
            self.set_next_wake(transaction.seconds / 60)
            self.end()
            return Answer("The session is over.", status="waited")
        if transaction is None:
            return self._count("step", Answer("the action's slot is empty", ok=False))
        info = self._submit(transaction)
        answer = Answer(
            f"{info['status']} {info['reason']}".strip(),
            info["status"] == "success",
            info["status"],
            info["tx_hash"],
        )
        return self._count(to_tool_call(transaction)[0], answer)

    def call(self, name: str, arguments: Any = None, /, **keywords: Any) -> Answer:
        """The arguments are a dict, its JSON, or keywords. A bad call is answered, not raised."""
        self._tab.check_open()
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
        return self._count(printable(str(name))[:64], answer, whole[:_LOGGED_CHARS], f"{name} {whole}")

    def _count(
        self, tool: str, answer: Answer, given: str | None = None, spelled: str | None = None
    ) -> Answer:
        sent, self._sent = self._sent, {}
        unsent = {"given": given, "error": "" if answer.ok else answer.text[:_LOGGED_CHARS]}
        self._life.record("tool_call", tool=tool, ok=answer.ok, **(sent or unsent))
        self._tab.count_call(tool, answer.ok, spelled)
        return answer
