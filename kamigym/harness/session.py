"""One waking of an agent: what it is told, and what it can call."""

import copy
import functools
import json
from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np

from kamigym.errors import ConfigError, printable
from kamigym.games.protocol import ActionTable
from kamigym.games.tools import Answer, find_tool, refusal
from kamigym.harness import prompts
from kamigym.harness.life import Life
from kamigym.harness.replies import Message, Reply, is_marked_as_cut, unmarked
from kamigym.harness.session_tools import PAGE_CHARS
from kamigym.harness.workspace import Workspace

_LOGGED_CHARS = 500
_CUT = "Your reply was cut off before its end, so none of its calls is made. Make them again, more briefly."


class Agent(Protocol):
    """A player that wakes, acts and sleeps. Any class with this method will do."""

    def run_session(self, session: "Session") -> None:
        """Play until it returns, or a cap ends the session."""


def play_session(life: Life, agent: Agent) -> None:
    with life.session():
        agent.run_session(Session(life))


class Llm:
    """A model whose every reply is billed, from the provider's own count. It lasts for one session."""

    def __init__(self, life: Life, role: str) -> None:
        self._life, self._usage, self._role = life, life.usage, role

    def complete(
        self, messages: str | Sequence[Message], tools: Sequence[Any] = (), system: str = ""
    ) -> Reply:
        """Ask the model for a `Reply`. `messages` is text, or a list in OpenAI's form."""
        self._usage.check_tokens()
        self._usage.check_open()
        said = [{"role": "user", "content": messages}] if isinstance(messages, str) else list(messages)
        reply = self._life.ask_model(self._role, system, said, list(tools))
        self._usage.count_reply(reply, must_act=bool(tools) and self._role == "model")
        return reply


class Session:
    """One waking spell of an `Agent`: what it is told, and what it can do. docs/agents.md has an example."""

    number: int
    """It counts the sessions of a life from 1."""
    since_last_s: int | None
    """The game time since the last session."""
    workspace: Workspace
    """The agent's files, which are all that it keeps between sessions."""

    def __init__(self, life: Life) -> None:
        self.number, self.workspace = life.sessions, life.workspace
        self.since_last_s = None if life.slept_at is None else life.game.now() - life.slept_at
        self._life, self._game, self._usage, self._llm = life, life.game, life.usage, Llm(life, "model")

    @property
    def is_over(self) -> bool:
        """Whether the agent or a cap has ended it."""
        return bool(self._usage.end_reason)

    @property
    def instructions(self) -> str:
        """The system prompt."""
        return prompts.instructions(self._life)

    @functools.cached_property
    def opening(self) -> str:
        """The statement and the state, as they are when this is first read."""
        return prompts.opening(self._life, self.since_last_s)

    @property
    def tools(self) -> list[dict[str, Any]]:
        """Each has a `name`, a `description` and an `input_schema`."""
        return [tool.declaration() for tool in self._life.tools.values()]

    @property
    def llm(self) -> Llm:
        """The arm's language model."""
        if "model" not in self._life.config.models:
            raise ConfigError("This agent needs a model. Give its arm a `model` in a manifest.")
        return self._llm

    @property
    def _table(self) -> ActionTable:
        if not isinstance(self._game, ActionTable):
            raise ConfigError(
                "This game has no observation, mask or step, so no policy can play it. "
                "Write an agent that uses session.call."
            )
        return self._game

    @property
    def observation(self) -> Any:
        """The env's observation, for an agent that plays by `step`."""
        return self._table.observation()

    @property
    def mask(self) -> np.ndarray:
        """Which actions `step` would accept now."""
        return self._table.mask()

    def statement(self) -> Any:
        """The balance and its terms."""
        return self._game.statement()

    @property
    def sleep_minutes(self) -> float:
        """What has been asked for so far, or else the arm's default."""
        return self._usage.sleep_minutes

    def set_next_wake(self, minutes: float) -> float:
        """Returns the minutes that it will sleep, which the caps bound."""
        is_number = isinstance(minutes, int | float | np.number) and not isinstance(minutes, bool)
        if not is_number or minutes != minutes:
            raise ConfigError(f"minutes must be a number, not {minutes!r}.")
        self._usage.ask_sleep(minutes)
        return self._usage.granted_minutes

    def end(self) -> None:
        """End the session, and go to sleep."""
        self._usage.end("agent")

    def record_usage(self, usd: float | None = None, **tokens: int) -> int:
        """Bill inference from elsewhere: its price, or tokens at the arm's prices. Returns the amount."""
        amount, usage = self._life.bill_reported(usd, tokens)
        self._usage.count_tokens(usage.tokens)
        self._usage.check_tokens()
        return amount

    def step(self, action: Any) -> Answer:
        """Play an entry of the discrete table. A wait sets the next wake, and ends the session."""
        self._usage.check_open()
        if isinstance(played := self._table.step(action), tuple):
            return self._count(*played, self._game.recorded({}))
        for action in (each for each in self._game.recorded({}) if "tool" in each):  # a watch
            self._life.record("tool_call", **action, ok=True, error="")
        self.set_next_wake(played / 60)
        self.end()
        return Answer("The session is over.", status="waited")

    def call(self, name: str, arguments: Any = None, /, **keywords: Any) -> Answer:
        """The arguments are a dict, its JSON, or keywords. A bad call is answered, not raised."""
        self._usage.check_open()
        arguments, reached_game = keywords or arguments, False
        try:
            if is_marked_as_cut(arguments):
                raise ConfigError(_CUT)
            tool = find_tool(self._life.tools, name)
            arguments = tool.checked(arguments)
            reached_game = (said := self._answer_own(tool.name, arguments)) is None
            answer = self._game.call(tool.name, copy.deepcopy(arguments)) if said is None else Answer(said)
        except ConfigError as error:
            answer = refusal(error)
        if not isinstance(answer, Answer):
            raise ConfigError(f"The game answered {name} with a {type(answer).__name__}. Return an Answer.")
        whole = json.dumps(
            unmarked(arguments),
            sort_keys=isinstance(arguments, dict) and answer.ok,
            default=str,
            skipkeys=True,
        )
        actions = self._game.recorded(arguments) if reached_game else []
        return self._count(printable(str(name))[:64], answer, actions, whole, arguments)

    def _answer_own(self, name: str, arguments: dict[str, Any]) -> str | None:
        """None for a tool of the game."""
        match name:
            case "get_status":
                return self._game.status()
            case "workspace_list":
                files = (f"{path} ({size} characters)" for path, size in self.workspace.list().items())
                return "\n".join(files) or "There are no files."
            case "workspace_read":
                whole, end = self.workspace.read(arguments["path"]), arguments.get("offset", 0) + PAGE_CHARS
                more = f"\n[It goes on at offset {end}.]" * (end < len(whole))
                return whole[end - PAGE_CHARS : end] + more or "[empty]"
            case "workspace_write":
                self.workspace.write(arguments["path"], arguments["content"])
                return "Written."
            case "workspace_delete":
                self.workspace.delete(arguments["path"])
                return "Deleted."
            case "set_next_wake":
                return f"You will wake {self.set_next_wake(**arguments):g} minutes after this session ends."
            case "end_session":
                self.end()
                return "The session is over."
            case "record_usage":
                return f"Billed {self.record_usage(**arguments)} {self._game.currency.unit}."
            case "llm_complete":
                return self.llm.complete(arguments["prompt"], system=arguments.get("system", "")).text
        return None

    def _count(
        self, tool: str, answer: Answer, actions: list[Any], given: str | None = None, arguments: Any = None
    ) -> Answer:
        """One event for each action, or one for a call that made none."""
        error = "" if answer.ok else answer.text[:_LOGGED_CHARS]
        for action in actions or [{"given": given and given[:_LOGGED_CHARS]}]:
            fields = {"tool": tool, "ok": answer.ok} | action | {"error": action.get("error", error)}
            self._life.record("tool_call", **fields)
        self._usage.count_call(tool, answer, given, arguments)
        return answer
