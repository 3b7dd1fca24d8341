"""An agent's life in one game: its sessions, its bills, its sleep and its end.

All that it does is an event. Playing a life's events again, in a world that is rewound, gives the same life.
"""

import contextlib
import warnings
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from dataclasses import asdict
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path
from typing import Any

from kamigym.errors import ChainError, ConfigError
from kamigym.files import Model
from kamigym.games.protocol import Game
from kamigym.harness.config import AgentConfig
from kamigym.harness.prompt_size import PromptSizes
from kamigym.harness.providers import Provider, ProviderError
from kamigym.harness.replies import Message, Reply
from kamigym.harness.session_tools import tools_for
from kamigym.harness.transcript import Transcript
from kamigym.harness.usage import SessionOver, SessionUsage
from kamigym.harness.workspace import Notes, Workspace
from kamigym.meter.inference import Usage, Usd

Event = dict[str, Any]
BILLS = "llm_call", "usage", "session_fee"
_RECENT_CALLS = 100
_RECALLED = "ts", "session", "tool", "arguments", "given", "ok", "error"


class _ReportedUsage(Model):
    usd: Usd


class Life:
    usage: SessionUsage
    """Of the latest session."""

    def __init__(
        self,
        game: Game,
        config: AgentConfig,
        write: Callable[[Event], None] = lambda event: None,
        folder: Path | None = None,
    ) -> None:
        self.game, self.config, self._write, self._folder = game, config, write, folder
        self.tools, self._unit = tools_for(game.tools, config), game.currency.unit
        self._notes = Notes()
        self.workspace = Workspace(
            config.caps.workspace_bytes, self.reference, self._record_note, self._notes
        )
        self.recent_calls: deque[Event] = deque(maxlen=_RECENT_CALLS)
        self.sessions, self.spent_usd, self.wakes_at, self.end_reason = 0, Decimal(0), game.now(), ""
        self.slept_at: int | None = None
        self.first_event: Event = {}
        self._replies_billed, self.born_at = 0, game.now()
        self.starts: tuple[Any, Any] = None, None
        """The life's age in seconds as each of the last two sessions started."""
        self._providers: dict[str, Provider] = {}
        self._sizes = {role: PromptSizes(model) for role, model in config.models.items()}
        self._was_too_long = False

    def reference(self) -> Mapping[str, str]:
        return self.game.reference() if self.config.knowledge.folder else {}

    def close(self) -> None:
        for provider in self._providers.values():
            provider.close()

    def record(self, kind: str, **fields: Any) -> None:
        now = self.game.now()
        stamp = datetime.fromtimestamp(now, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        event = {"event": kind, "ts": stamp, "at": now, "session": self.sessions, **fields}
        self._remember(event)
        self._write(event)

    def record_standing(self, kind: str, **fields: Any) -> None:
        self.record(kind, **fields, statement=asdict(self.game.statement()), **self.game.place())

    def _record_note(self, path: str, text: str | None) -> None:
        if text is None:
            self.record("workspace_delete", path=path)
        else:
            self.record("workspace_write", path=path, content=text)

    def _remember(self, event: Event) -> None:
        kind, self.sessions = event["event"], event["session"]
        if kind in BILLS:
            self.spent_usd += Decimal(event["cost_usd"])
            self._replies_billed += kind == "llm_call"
        elif kind == "session_start":
            self._replies_billed, self.starts = 0, (self.starts[1], event["at"] - self.born_at)
        elif kind == "run_start":
            self.first_event, self.born_at, self.wakes_at = event, event["at"], event["at"]
        elif kind == "tool_call":
            self.recent_calls.append({key: event[key] for key in _RECALLED if key in event})
        elif kind == "session_end":
            self.wakes_at, self.slept_at = event["next_wake_at"], event["at"]
        elif kind == "run_complete":
            self.end_reason = event["reason"]

    def replay(self, event: Event) -> None:
        """A live world has kept its state and the bills, so there only the rest is restored."""
        kind, game = event["event"], self.game
        self._remember(event)
        if kind.startswith("workspace"):
            self._notes.restore(event["path"], event.get("content"))
        if not game.can_rewind:
            return
        if "due_at" in event:
            game.sleep_until(event["due_at"] + event.get("early_s", 0))
        if kind in BILLS:
            game.bill(event[f"cost_{self._unit}"])
        elif kind == "tool_call" and "arguments" in event:
            game.replay(event)
        elif "statement" in event and not event["statement"].items() <= asdict(game.statement()).items():
            raise ConfigError(
                f"Playing the telemetry again does not give session {event['session']} its statement. "
                "Resume with the release that started the run, or start in a new folder."
            )

    def _bill(self, kind: str, usd: Decimal, **fields: Any) -> int:
        amount = self.game.currency.units_for(usd)
        self.game.bill(amount)
        self.record(kind, **fields, cost_usd=f"{usd:f}", **{f"cost_{self._unit}": amount})
        return amount

    def bill_reported(self, usd: float | None, tokens: dict[str, int]) -> tuple[int, Usage]:
        """At the larger of the stated price and the tokens'. Between sessions it is the last one's."""
        usage, model = Usage.parse(tokens, "record_usage"), self.config.models.get("model")
        cost = Decimal(0) if usd is None else _ReportedUsage.parse({"usd": usd}, "record_usage").usd
        if model and model.prices:
            cost = max(cost, model.prices.usd(usage))
        elif usd is None:
            raise ConfigError("This arm has no model whose prices apply. Give record_usage the cost, as usd.")
        return self._bill("usage", cost, **usage.model_dump()), usage

    def _bill_reply(self, role: str, reply: Reply) -> None:
        model, usage = self.config.models[role], Usage(**reply.usage)
        assert model.prices
        fields = usage.model_dump() | {"model": model.name, "stop_reason": reply.stop_reason}
        self._bill("llm_call", model.prices.usd(usage), **fields)

    def ask_model(self, role: str, system: str, messages: list[Message], tools: list[Any]) -> Reply:
        """Within a session. A reply that was paid for before a crash is not bought again."""
        request = {"role": role, "system": system, "messages": messages, "tools": tools}
        if (reply := self._transcript.recall(request)) is None:
            if role not in self._providers:
                self._providers[role] = Provider(self.config.models[role])
            reply = self._providers[role].complete(system, messages, tools, self.usage.most_output_tokens)
            self._transcript.note(request, reply)
            self._sizes[role].warn_if_cut(system, messages, tools, reply.usage["input_tokens"])
        self._bill_reply(role, reply)
        return reply

    def _funds_and_need(self) -> tuple[int, int]:
        """The next session needs the game's own floor, and inference at this life's mean."""
        held = {name.removesuffix(f"_{self._unit}"): n for name, n in asdict(self.game.statement()).items()}
        funds, floor = held.get("spendable", held["balance"]), held.get("session_floor", 0)
        if self.config.budget_usd is not None:
            return funds + held["inference"], floor
        usd = max(self.config.usd_per_session, self.spent_usd / max(self.sessions, 1))
        return funds, floor + self.game.currency.units_for(usd)

    def wake(self, ends_at: int) -> bool:
        """Sleep until the next session. False if the life ends instead, which is checked only now."""
        due_at, budget_usd = min(self.wakes_at, ends_at), self.config.budget_usd
        self.game.sleep_until(due_at)
        if self.game.now() < due_at and not getattr(self.game, "was_woken", False):
            raise ConfigError(f"After sleep_until({due_at}) the game's clock says {self.game.now()}. Fix it.")
        funds, needed = self._funds_and_need()
        reasons = {
            "t_max": self.game.now() >= ends_at,
            "budget": budget_usd is not None and self.spent_usd >= budget_usd,
            "death": funds < needed,
        }
        if reason := next(filter(reasons.get, reasons), ""):
            left = self.game.possessions() | {f"funds_{self._unit}": funds, f"needed_{self._unit}": needed}
            self.record_standing("run_complete", reason=reason, **self._woken(due_at), **left)
        return not reason

    def _woken(self, due_at: int) -> dict[str, int]:
        """A game may end a sleep early. Playing it again needs the whole of the sleep that was asked for."""
        early_s = due_at - self.game.now()
        return {"due_at": due_at - early_s, "early_s": early_s} if early_s > 0 else {"due_at": due_at}

    def _open_session(self) -> contextlib.closing[Transcript]:
        path = self._folder and self._folder / "transcripts" / f"session-{self.sessions:04}.jsonl"
        self.usage, self._transcript = SessionUsage(self.config, self.sessions), Transcript(path)
        return contextlib.closing(self._transcript)

    @contextlib.contextmanager
    def session(self) -> Iterator[None]:
        """After `wake`. An exception leaves the session open in the telemetry, as a crash does."""
        self.sessions += 1
        self.record("session_start", **self._woken(self.wakes_at))
        for path in [] if self.config.memory else list(self._notes):
            self.workspace.delete(path)
        if self.config.usd_per_session:
            self._bill("session_fee", self.config.usd_per_session)
        with self._open_session():
            try:
                yield
            except SessionOver:
                pass
            except (ProviderError, ChainError) as error:
                # A live world goes on during an outage. Any other is better paused.
                is_better_paused = self.game.can_rewind or (self.sessions == 1 and not self._replies_billed)
                is_too_long = getattr(error, "is_too_long", False) and self._replies_billed
                if is_better_paused and not is_too_long:
                    raise
                self.usage.end_reason = "errors"
                self.record("error", error=str(error))
                self._show(error)
            self._settle(self._transcript.unclaimed())

    def _show(self, error: Exception) -> None:
        """A model that is too small ends most sessions, so that is said only once."""
        is_too_long = getattr(error, "is_too_long", False)
        if not (is_too_long and self._was_too_long):
            warnings.warn(f"Session {self.sessions} ended early, and the life goes on. {error}", stacklevel=2)
        self._was_too_long |= is_too_long

    def end_crashed_session(self) -> None:
        """For one that cannot be played again. A reply that came just before the crash is billed now."""
        with self._open_session():
            self.usage.end_reason, self.usage.sleep_minutes = "crash", 0
            self._settle(self._transcript.unclaimed()[self._replies_billed :])

    def _settle(self, unbilled: list[tuple[str, Reply]]) -> None:
        for role, reply in unbilled:
            self._bill_reply(role, reply)
        self.usage.end("agent")
        self.usage.carry_wake()
        self.record_standing(
            "session_end",
            reason=self.usage.end_reason,
            requested_min=self.usage.sleep_minutes,
            next_wake_at=self.game.now() + round(60 * self.usage.granted_minutes),
        )
        self.show_workspace()

    def show_workspace(self) -> None:
        if self._folder:
            self._notes.show_in(self._folder / "workspace")
