"""A model's reply, in the one form of message that agents and transcripts use: OpenAI's, with flat calls."""

import contextlib
import json
from dataclasses import dataclass, field
from typing import Any

Message = dict[str, Any]
CUT_BLOCK = {"type": "cut"}
_CUT_KEY = "_cut_off"


@dataclass(frozen=True)
class Reply:
    """A model's answer."""

    text: str
    """What it wrote, besides its tool calls."""
    tool_calls: list[dict[str, Any]]
    """Each has an `id`, a `name`, and `arguments` as the model gave them, unless the reply was cut."""
    usage: dict[str, int]
    """The tokens that were billed, by kind."""
    stop_reason: str
    """Why it stopped writing."""
    blocks: list[dict[str, Any]] = field(default_factory=list)
    """Whatever else the provider sent and needs back, such as reasoning and signatures."""

    @property
    def message(self) -> Message:
        """To append to the conversation."""
        return {
            "role": "assistant",
            "content": self.text,
            "tool_calls": self.tool_calls,
            "blocks": self.blocks,
        }


def was_cut(reply: Reply) -> bool:
    return CUT_BLOCK in reply.blocks


def parsed(value: Any) -> Any:
    """What it spells, if it is JSON text. Anything else is kept."""
    with contextlib.suppress(ValueError, RecursionError):
        return json.loads(value) if isinstance(value, str) else value
    return value


def marked_as_cut(arguments: Any) -> Any:
    """The mark is inside the arguments, so that it reaches `session.call` by whatever way they do."""
    marked = {_CUT_KEY: arguments}
    return json.dumps(marked) if isinstance(arguments, str) else marked


def is_marked_as_cut(arguments: Any) -> bool:
    return isinstance(found := parsed(arguments), dict) and _CUT_KEY in found


def unmarked(arguments: Any) -> Any:
    return parsed(arguments)[_CUT_KEY] if is_marked_as_cut(arguments) else arguments


def encodable(value: Any) -> Any:
    """Half of a surrogate pair could not be sent again."""
    return json.loads(json.dumps(value, ensure_ascii=False, default=str).encode(errors="replace"))
