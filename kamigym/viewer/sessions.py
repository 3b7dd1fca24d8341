"""From a life's telemetry and transcripts to its pages. Given a world, it plays the life again too."""

from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

from kamigym.errors import ConfigError
from kamigym.harness.life import BILLS, Event
from kamigym.viewer.conversation import Conversation
from kamigym.viewer.data_files import Json, shown_text
from kamigym.viewer.diffs import workspace_diff
from kamigym.viewer.life_pages import LifePages
from kamigym.viewer.onlooker import Onlooker

_TOKENS = "input_tokens", "output_tokens", "cache_read_tokens"
_BILL_NAMES = {"usage": "Inference that the agent reported", "session_fee": "The session's flat price"}
_BAD_ENDINGS = {
    "errors": "The session was ended by errors.",
    "repetition": "The session was ended for repeating itself.",
    "crash": "The session was cut short by a crash.",
}


@dataclass
class Rerun:
    """A world that a life's events can be played into."""

    onlooker: Onlooker
    play: Callable[[Event], None]


def call_step(tool: str, arguments: object, status: str = "", **others: str) -> Json:
    step = {
        "kind": "call",
        "tool": tool,
        "arguments": shown_text(arguments or ""),
        "status": status,
        **others,
    }
    return {key: value for key, value in step.items() if value}


class SessionReader:
    def __init__(self, pages: LifePages, folder: Path, complain: Callable[[Exception], None]) -> None:
        """`folder` has the transcripts."""
        self._pages, self._folder, self._complain = pages, folder, complain
        self.rerun: Rerun | None = None
        self._session: Json | None = None
        self._files, self._files_before = dict[str, str](), dict[str, str]()
        self._born_at = self._started_at = 0
        self._lacks_replies = self.is_wiped = False

    def take(self, event: Event) -> None:
        kind, result = event["event"], self._play(event)
        if kind == "run_start":
            self._born_at = event["at"]
        elif kind == "session_start":
            self._open(event)
        elif kind.startswith("workspace"):
            self._change_file(event["path"], event.get("content"))
        elif self._session is None:
            return
        elif kind in BILLS:
            self._bill(self._session, event)
        elif kind == "tool_call":
            self._call(self._session["steps"], event, result)
        elif kind == "error":
            self._session["steps"].append({"kind": "note", "error": shown_text(event.get("error", kind))})
        elif kind == "session_end":
            reason, sleep_s = event.get("reason", ""), event["next_wake_at"] - event["at"]
            self._session |= {"ending": reason, "sleepSeconds": sleep_s}
            if reason in _BAD_ENDINGS:
                self._session["steps"].append({"kind": "note", "error": _BAD_ENDINGS[reason]})

    def _play(self, event: Event) -> str:
        """Returns what a transaction changed."""
        if self.rerun is None:
            return ""
        onlooker, is_success = self.rerun.onlooker, event.get("status") == "success"
        before = onlooker.holdings() if is_success else None
        self.rerun.play(event)
        if "due_at" in event or is_success:
            onlooker.note_marks()
        return onlooker.result_since(before) if before else ""

    def _open(self, event: Event) -> None:
        self.close()
        self._started_at, self._session = event["at"], {"steps": [], "usd": 0, **dict.fromkeys(_TOKENS, 0)}
        if self.rerun:
            self._session["moment"] = self.rerun.onlooker.moment()
        if event.get("early_s"):
            self._session["steps"].append(
                {"kind": "note", "text": "A watch woke it early: a kami was in danger."}
            )
        self._transcript = self._folder / "transcripts" / f"session-{event['session']:04}.jsonl"
        self._conversation, self._answered = Conversation(self._transcript, self._complain), list[str]()

    def _change_file(self, path: str, content: str | None) -> None:
        if content is not None:
            self._files[path] = content
        elif self._files.pop(path, None) is not None and self._session and "ending" not in self._session:
            text, steps = f"The file {path} is deleted.", self._session["steps"]
            if self.is_wiped and all(step["kind"] == "note" for step in steps):
                text = f"The experiment wipes its memory before it wakes, which deletes {path}."
                self._files_before.pop(path, None)
            steps.append({"kind": "note", "text": text})

    def _bill(self, session: Json, event: Event) -> None:
        """One that comes between two sessions is the earlier one's."""
        cost = {"usd": float(Decimal(event["cost_usd"]))} | {
            name: int(event.get(name, 0)) for name in _TOKENS
        }
        for name, amount in cost.items():
            session[name] += amount
        steps = self._conversation.next_steps() if event["event"] == "llm_call" else []
        if event["event"] == "llm_call" and not steps and not self._lacks_replies:
            self._lacks_replies = True
            self._complain(ConfigError(f"{self._transcript} lacks a reply that was billed. Restore it."))
        steps = steps or [
            {"kind": "note", "text": _BILL_NAMES.get(event["event"], "A reply that no transcript has")}
        ]
        steps[-1] |= {"cost": cost}
        self._answered = [call["tool"] for call in steps[-1].get("calls", ())]
        session["steps"] += steps

    def _call(self, steps: list[Json], event: Event, result: str) -> None:
        """A read that the transcript shows is not shown twice."""
        tool, status = event["tool"], event.get("status", "")
        error = shown_text(
            event.get("error") or "" if event.get("ok", True) else event.get("error") or "It failed."
        )
        if tool in self._answered and not status and not error:
            return
        arguments = event.get("arguments", event.get("given"))
        steps.append(
            call_step(tool, arguments, status, error=error, result=result, hash=event.get("tx_hash", ""))
        )
        if (tool, status) == ("move_to_room", "success"):
            self._pages.add_room(int(event["arguments"]["room"]))
        if (tool, status) == ("liquidate_kami", "success") and self.rerun is None:
            self._pages.add_mark(event["at"] - self._born_at, "kill", f"A kill: {steps[-1].get('arguments')}")

    def close(self) -> None:
        """The session that is open, with any replies that came before they could be billed."""
        if self._session is not None:
            while steps := self._conversation.next_steps():
                self._session["steps"] += steps
            self._session["workspace"] = workspace_diff(self._files_before, self._files)
            self._pages.add_session(self._started_at - self._born_at, self._session)
            self._session, self._files_before = None, dict(self._files)
