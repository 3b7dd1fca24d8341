"""A session's transcript as steps to show: what the model was sent, and what it said."""

from collections import deque
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from kamigym.errors import ConfigError
from kamigym.files import JsonLines
from kamigym.files.model import Outline
from kamigym.harness.replies import unmarked
from kamigym.viewer.data_files import Json, shown_text

_THOUGHT_KEYS = "thinking", "reasoning_content", "reasoning"


class _ReplyOutline(Outline):
    text: str
    tool_calls: list[dict[str, Any]]
    stop_reason: str


class _ExchangeOutline(Outline):
    role: str
    messages: list[dict[str, Any]]
    reply: _ReplyOutline


def _thoughts(blocks: Any) -> Iterator[str]:
    """Each provider has its own place for them."""
    if isinstance(blocks, dict):
        is_thought = blocks.get("part_kind") == "thinking" or blocks.get("thought") is True
        for key, value in blocks.items():
            if isinstance(value, str) and (
                key in _THOUGHT_KEYS or (is_thought and key in ("content", "text"))
            ):
                yield value
            yield from _thoughts(value)
    elif isinstance(blocks, list):
        for block in blocks:
            yield from _thoughts(block)


def _call(call: Any) -> Json:
    named = call.get("function", call) if isinstance(call, dict) else {}
    return {"tool": shown_text(named.get("name")), "arguments": shown_text(unmarked(named.get("arguments")))}


class Conversation:
    """A call's result is sent with the next request, so it is filled in when that one is read."""

    def __init__(self, path: Path, complain: Callable[[Exception], None]) -> None:
        self._steps = deque[list[Json]]()
        self._waiting, self._last_said = dict[str, Json](), dict[str, Any]()
        try:
            for _, exchange in JsonLines(path, _ExchangeOutline).read():
                self._steps.append([*self._sent(exchange), self._reply(exchange)])
        except ConfigError as error:
            complain(error)

    def next_steps(self) -> list[Json]:
        """Those of the next reply, which comes last. There are none if the transcript lacks it."""
        return self._steps.popleft() if self._steps else []

    def _calls(self, calls: Any) -> list[Json]:
        calls = [call for call in calls if isinstance(call, dict)] if isinstance(calls, list) else []
        shown = [*map(_call, calls)]
        self._waiting |= {str(call.get("id")): step for call, step in zip(calls, shown, strict=True)}
        return shown

    def _sent(self, exchange: Json) -> Iterator[Json]:
        if exchange.get("system"):
            yield {"kind": "message", "role": "system", "text": shown_text(exchange["system"])}
        for message in exchange["messages"]:
            role, text = shown_text(message.get("role")), shown_text(message.get("content") or "")
            if role == "tool" and (call := self._waiting.pop(str(message.get("tool_call_id")), None)):
                call |= {"result": text, "isError": bool(message.get("is_error"))}
            elif role != "assistant" or not self._is_last_reply(message):
                yield {
                    "kind": "message",
                    "role": role,
                    "text": text,
                    "calls": self._calls(message.get("tool_calls")),
                }

    def _is_last_reply(self, message: Json) -> bool:
        calls = message.get("tool_calls") if isinstance(message.get("tool_calls"), list) else []
        return self._last_said == {"text": message.get("content") or "", "calls": len(calls or ())}

    def _reply(self, exchange: Json) -> Json:
        reply = exchange["reply"]
        self._last_said = {"text": reply["text"], "calls": len(reply["tool_calls"])}
        return {
            "kind": "reply",
            "role": f"{exchange['role']}'s reply",
            "text": shown_text(reply["text"]),
            "thoughts": shown_text("\n\n".join(dict.fromkeys(_thoughts(reply.get("blocks"))))),
            "stop": reply["stop_reason"],
            "calls": self._calls(reply["tool_calls"]),
        }
