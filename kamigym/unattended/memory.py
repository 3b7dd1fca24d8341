"""What an agent remembers, in a file beside the journal. Only the agent's own process reads it."""

import base64
import hashlib
import json
import os
import pickle
import re
from pathlib import Path
from typing import Any

import cloudpickle

from kamigym.errors import ConfigError
from kamigym.files import Model, read_json, replacing
from kamigym.harness.life import Event

FORMAT = 1
MAX_BYTES = 2**28
_SESSION_EVENTS = "run_start", "session_start", "session_end"
_SHORTEST_SECRET = 16


class _StoredMemory(Model):
    format: int
    agent: str
    events: list[dict[str, Any]]
    """The latest of each kind that a life of sessions needs, and one for each note."""
    state: str | None
    """A policy's rows of `memory`, or else its object: pickled, in Base64."""


def memory_path(journal: Path, agent: str) -> Path:
    """Each agent has its own, so that trying another loses nothing."""
    digest = hashlib.sha256(agent.encode(errors="replace")).hexdigest()[:8]
    return journal.with_name(f"{journal.name}.memory-{digest}.json")


def _subject(event: Event) -> str:
    return event.get("path", f"/{event['event']}")


class AgentMemory:
    def __init__(self, path: Path, agent: str) -> None:
        self.path, self._agent, self._written = path, agent, ""
        self._state: str | None = None
        self.events: dict[str, Event] = {}
        self.states: list[Any] = []
        """Empty if none was stored."""

    def load(self) -> None:
        """The notes outlast a state that cannot be read. That file is then kept under another name."""
        try:
            stored = _StoredMemory.parse(read_json(self.path, FORMAT, MAX_BYTES), str(self.path))
            self.events = {_subject(event): event for event in stored.events}
            self.states = [pickle.loads(base64.b64decode(stored.state))] if stored.state else []
            self._state = stored.state
        except Exception as error:  # unpickling runs the agent's own code
            names = (self.path.with_suffix(f".unread-{number}") for number in range(1, 10**6))
            kept = self.path.rename(next(name for name in names if not name.exists()))
            raise ConfigError(
                f"The agent starts without its memory, which cannot be read ({error}). It is kept as {kept}."
            ) from None

    def note(self, event: Event) -> bool:
        """True if it has to be remembered."""
        if event["event"] not in _SESSION_EVENTS and not event["event"].startswith("workspace"):
            return False
        self.events.pop(_subject(event), None)
        if event["event"] != "workspace_delete":
            self.events[_subject(event)] = event
        return True

    def _pickled(self, state: Any) -> bytes:
        try:
            pickled: bytes = cloudpickle.dumps(state)
        except Exception as error:  # a client, a lock and a pointer each refuse in their own way
            raise ConfigError(f"it cannot be pickled ({error})") from None
        for name, value in os.environ.items():
            is_secret = re.search("(_KEY|_TOKEN|_SECRET|PASSWORD)$", name) and len(value) >= _SHORTEST_SECRET
            if is_secret and os.fsencode(value) in pickled:
                raise ConfigError(f"it holds the value of {name}")
        if len(pickled) > MAX_BYTES // 2:
            raise ConfigError(f"it has over {MAX_BYTES // 2**21} MiB")
        return pickled

    def save(self, state: Any) -> None:
        """If the state cannot be saved, the notes are saved with the last one that could."""
        try:
            self._state, refusal = base64.b64encode(self._pickled(state)).decode(), ""
        except ConfigError as error:
            refusal = str(error)
        stored = {
            "format": FORMAT,
            "agent": self._agent,
            "events": [*self.events.values()],
            "state": self._state,
        }
        if (text := json.dumps(stored)) != self._written:
            with replacing(self.path) as temporary:
                temporary.write_text(text, "utf-8")
            self._written = text
        if refusal:
            raise ConfigError(
                f"A restart would lose the agent's latest state, since {refusal}. "
                "Leave that part out in __getstate__."
            )
