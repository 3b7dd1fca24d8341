"""An agent's life in one seat: its sessions, its bills, its sleep and its end.

All that it does is an event. Playing a life's events again, in a world that is rewound, gives the same life.
"""

import contextlib
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import asdict
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path
from typing import Any

from kamigym.envs.player import Player
from kamigym.errors import ChainError, ConfigError
from kamigym.files import Model
from kamigym.harness.config import AgentConfig
from kamigym.harness.providers import Provider, ProviderError, Reply
from kamigym.harness.session import Agent, Session
from kamigym.harness.session_tools import tools_for
from kamigym.harness.transcript import Transcript
from kamigym.harness.usage import SessionOver, SessionUsage
from kamigym.harness.workspace import Notes, Workspace
from kamigym.meter.inference import Usage, Usd, usd_to_wei
from kamigym.text.reference import reference_of
from kamigym.text.state import kami_name, own_kamis
from kamigym.text.verbs import to_transaction

Event = dict[str, Any]
BILLS = "llm_call", "usage", "session_fee"
_RECENT_CALLS = 100
_RECALLED = "ts", "session", "tool", "arguments", "given", "ok", "error"


class _Report(Model):
    usd: Usd


class Life:
    def __init__(
        self,
        seat: Player,
        terms: AgentConfig,
        write: Callable[[Event], None] = lambda event: None,
        folder: Path | None = None,
        is_external: bool = False,
    ) -> None:
        self.seat, self.terms, self._write, self._folder = seat, terms, write, folder
        self.tools = tools_for(terms, seat.setup.settings.verbs, is_external)
        self._notes = Notes()
        self.workspace = Workspace(
            terms.caps.workspace_bytes, self._reference, self._record_note, self._notes
        )
        self.recent_calls: deque[Event] = deque(maxlen=_RECENT_CALLS)
        self.sessions, self.spent_usd, self.wakes_at, self.ending = 0, Decimal(0), seat.now, ""
        self._slept_at: int | None = None
        self._replies_billed, self._born_at = 0, seat.now
        self.starts: tuple[Any, Any] = None, None
        """The life's age in seconds as each of the last two sessions started."""
        self._providers: dict[str, Provider] = {}

    def _reference(self) -> dict[str, str]:
        return reference_of(self.seat.catalog).pages if self.terms.knowledge.folder else {}

    def provider(self, role: str) -> Provider:
        if role not in self._providers:
            self._providers[role] = Provider(self.terms.models[role])
        return self._providers[role]

    def close(self) -> None:
        for provider in self._providers.values():
            provider.close()

    def record(self, kind: str, **fields: Any) -> None:
        now = self.seat.now
        stamp = datetime.fromtimestamp(now, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        event = {"event": kind, "ts": stamp, "at": now, "session": self.sessions, **fields}
        self._remember(event)
        self._write(event)

    def record_standing(self, kind: str, **fields: Any) -> None:
        self.record(kind, **fields, statement=asdict(self.seat.statement()), **self.seat.place())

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
            self._replies_billed, self.starts = 0, (self.starts[1], event["at"] - self._born_at)
        elif kind == "run_start":
            self._born_at = self.wakes_at = event["at"]
        elif kind == "tool_call":
            self.recent_calls.append({key: event[key] for key in _RECALLED if key in event})
        elif kind == "session_end":
            self.wakes_at, self._slept_at = event["next_wake_at"], event["at"]
        elif kind == "run_complete":
            self.ending = event["reason"]

    def replay(self, event: Event) -> None:
        """A live chain has kept the world and the bills, so there only the rest is restored."""
        kind, seat = event["event"], self.seat
        self._remember(event)
        if kind.startswith("workspace"):
            self._notes.restore(event["path"], event.get("content"))
        if not seat.can_rewind:
            return
        if "due_at" in event:
            seat.sleep_until(event["due_at"])
        if kind in BILLS:
            seat.bill(event["cost_wei"])
        elif kind == "tool_call" and "status" in event:
            seat.submit(
                to_transaction(event["tool"], self.tools[event["tool"]].checked(event["arguments"]), 0)
            )
        elif "statement" in event and not event["statement"].items() <= vars(seat.statement()).items():
            raise ConfigError(
                f"Playing the telemetry again does not give session {event['session']} its statement. "
                "Resume with the release that started the run, or start in a new folder."
            )

    def bill(self, kind: str, usd: Decimal, **fields: Any) -> int:
        wei = usd_to_wei(usd, self.terms.eth_usd)
        self.seat.bill(wei)
        self.record(kind, **fields, cost_usd=f"{usd:f}", cost_wei=wei)
        return wei

    def bill_reported(self, usd: float | None, tokens: dict[str, int]) -> tuple[int, Usage]:
        """At the larger of the stated price and the tokens'. Between sessions it is the last one's."""
        usage, model = Usage.parse(tokens, "record_usage"), self.terms.models.get("model")
        cost = Decimal(0) if usd is None else _Report.parse({"usd": usd}, "record_usage").usd
        if model and model.prices:
            cost = max(cost, model.prices.usd(usage))
        elif usd is None:
            raise ConfigError("This arm has no model whose prices apply. Give record_usage the cost, as usd.")
        return self.bill("usage", cost, **usage.model_dump()), usage

    def clamped(self, minutes: float) -> float:
        caps = self.terms.caps
        return min(max(minutes, caps.shortest_sleep_minutes), caps.longest_sleep_minutes)

    def _needed_wei(self) -> int:
        """For the next session: its gas, and inference at this life's mean."""
        usd = max(self.terms.usd_per_session, self.spent_usd / max(self.sessions, 1))
        inference_wei = usd_to_wei(usd, self.terms.eth_usd) if self.terms.budget_usd is None else 0
        return self.seat.statement().session_floor_wei + inference_wei

    def wake(self, ends_at: int) -> bool:
        """Sleep until the next session. False if the life ends instead, which is checked only now."""
        due_at, budget_usd = min(self.wakes_at, ends_at), self.terms.budget_usd
        self.seat.sleep_until(due_at)
        statement = self.seat.statement()
        funds_wei = statement.spendable_wei + statement.inference_wei * (budget_usd is not None)
        endings = {
            "t_max": self.seat.now >= ends_at,
            "budget": budget_usd is not None and self.spent_usd >= budget_usd,
            "death": funds_wei < self._needed_wei(),
        }
        if reason := next((name for name, has_come in endings.items() if has_come), ""):
            kamis = [kami_name(self.seat.world, row) for row in own_kamis(self.seat)]
            funds = {"funds_wei": funds_wei, "needed_wei": self._needed_wei()}
            self.record_standing("run_complete", reason=reason, due_at=due_at, kamis=kamis, **funds)
        return not reason

    def _transcript(self) -> Transcript:
        return Transcript(self._folder and self._folder / "transcripts" / f"session-{self.sessions:04}.jsonl")

    @contextlib.contextmanager
    def session(self) -> Iterator[Session]:
        """After `wake`. An exception leaves the session open in the telemetry, as a crash does."""
        self.sessions += 1
        self.record("session_start", due_at=self.wakes_at)
        for path in [] if self.terms.memory else list(self._notes):
            self.workspace.delete(path)
        if self.terms.usd_per_session:
            self.bill("session_fee", self.terms.usd_per_session)
        with contextlib.closing(self._transcript()) as transcript:
            tab = SessionUsage(self, transcript)
            try:
                yield Session(tab, self._slept_at and self.seat.now - self._slept_at)
            except SessionOver:
                pass
            except (ProviderError, ChainError) as error:
                # A live world goes on during an outage. Any other is better paused.
                is_better_paused = self.seat.can_rewind or (self.sessions == 1 and not tab.llm_calls)
                is_too_long = getattr(error, "was_refused", False) and tab.llm_calls
                if is_better_paused and not is_too_long:
                    raise
                tab.ending = "errors"
                self.record("error", error=str(error))
            self._settle(tab, transcript.unclaimed())

    def play_session(self, agent: Agent) -> None:
        with self.session() as session:
            agent.run_session(session)

    def end_crashed_session(self) -> None:
        """For one that cannot be played again. A reply that came just before the crash is billed now."""
        with contextlib.closing(self._transcript()) as transcript:
            tab = SessionUsage(self, transcript)
            tab.ending, tab.sleep_minutes = "crash", 0
            self._settle(tab, transcript.unclaimed()[self._replies_billed :])

    def _settle(self, tab: SessionUsage, unbilled: list[tuple[str, Reply]]) -> None:
        for role, reply in unbilled:
            tab.bill_reply(role, reply)
        tab.end("agent")
        self.record_standing(
            "session_end",
            reason=tab.ending,
            requested_min=tab.sleep_minutes,
            next_wake_at=self.seat.now + round(60 * self.clamped(tab.sleep_minutes)),
        )
        self.show_workspace()

    def show_workspace(self) -> None:
        if self._folder:
            self._notes.show_in(self._folder / "workspace")
