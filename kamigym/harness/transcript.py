"""A session's conversations, on disk. A session that is played again gets its replies from here."""

import hashlib
import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

from kamigym.files import JsonLines
from kamigym.harness.replies import Reply


class Transcript:
    def __init__(self, path: Path | None) -> None:
        self._file = JsonLines(path) if path else None
        self._paid = [entry for _, entry in self._file.read()] if self._file else []
        self._told: list[Any] = []

    @staticmethod
    def _digest(request: dict[str, Any]) -> str:
        return hashlib.sha256(json.dumps(request, sort_keys=True, default=str).encode()).hexdigest()

    def recall(self, request: dict[str, Any]) -> Reply | None:
        """The reply that this request got before a crash."""
        digest = self._digest(request)
        for entry in self._paid:
            if entry["request_sha256"] == digest:
                self._paid.remove(entry)
                self._told = [request["system"], *request["messages"]]
                return Reply(**entry["reply"])
        return None

    def note(self, request: dict[str, Any], reply: Reply) -> None:
        """Of a conversation that goes on, only the new messages are written."""
        whole = [request["system"], *request["messages"]]
        known = len(self._told) if whole[: len(self._told)] == self._told else 0
        said = {"messages": whole[known:]} if known else {"system": whole[0], "messages": whole[1:]}
        if self._file:
            self._file.append(
                {
                    "role": request["role"],
                    "request_sha256": self._digest(request),
                    **said,
                    "reply": asdict(reply),
                }
            )
            self._file.sync()
        self._told = whole

    def unclaimed(self) -> list[tuple[str, Reply]]:
        """What was paid for before a crash, and not asked again."""
        paid, self._paid = self._paid, []
        return [(entry["role"], Reply(**entry["reply"])) for entry in paid]

    def close(self) -> None:
        if self._file:
            self._file.close()
