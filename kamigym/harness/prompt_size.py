"""Whether a server's count of tokens shows that its model saw only part of a prompt."""

import os
import re
import warnings
from typing import Any

from kamigym.harness.config import LanguageModel
from kamigym.harness.replies import Message

_PIECE = re.compile(r"(?:[^\w\n]|_)?[^\W\d_]+|\d{1,3}| ?(?:[^\w\s]|_)+\n*|\s+")
"""Tokenizers cut text into about such pieces first, and no token spans two."""
_SHARE_OF_PIECES = 0.85
_warned_of_cuts: set[tuple[str, str]] = set()


class PromptSizes:
    """Of the requests to one model."""

    def __init__(self, model: LanguageModel) -> None:
        self._model = model
        self._last: tuple[list[Message], int, int] = [], 0, 0

    def warn_if_cut(
        self, system: str, messages: list[Message], tools: list[Any], counted_tokens: int
    ) -> None:
        """The providers' own servers refuse a prompt that is too long."""
        model = self._model
        url = model.base_url or os.environ.get(f"{model.provider.upper()}_BASE_URL")
        if not url or (model.name, url) in _warned_of_cuts:
            return
        if counted_tokens < (least_tokens := self.least_tokens(system, messages, tools, counted_tokens)):
            _warned_of_cuts.add((model.name, url))
            warnings.warn(
                f"The server of {model.name!r} counted {counted_tokens:,} tokens in a prompt of at "
                f"least {least_tokens:,}, so the model saw only part of it. Give the server a longer "
                "context (OLLAMA_CONTEXT_LENGTH for Ollama), and a chat template that shows the tools.",
                stacklevel=2,
            )

    def least_tokens(
        self, system: str, messages: list[Message], tools: list[dict[str, Any]], counted_tokens: int
    ) -> int:
        """The fewest that this prompt can have, by its words or by the count of the one that it extends."""
        texts = [message["content"] for message in messages if isinstance(message.get("content"), str)]
        pieces = _pieces([system, *texts]) + _pieces(tools)
        least = int(_SHARE_OF_PIECES * pieces)
        earlier, earlier_pieces, earlier_tokens = self._last
        self._last = list(messages), pieces, counted_tokens
        added_roles = {message["role"] for message in messages[len(earlier) :]}
        # After a user's message, a server may rightly leave out earlier reasoning.
        if added_roles == {"assistant", "tool"} and messages[: len(earlier)] == earlier:
            return max(least, (earlier_tokens + (pieces - earlier_pieces) // 2) * (pieces > earlier_pieces))
        return least


def _pieces(value: Any) -> int:
    """A schema's keywords are left out, since a server may write a tool more briefly than JSON does."""
    if isinstance(value, dict):
        return _pieces([*value.values(), *(value.get("properties") or ())])
    if isinstance(value, list | tuple):
        return sum(map(_pieces, value))
    return len(_PIECE.findall(value)) + 2 if isinstance(value, str) else 0
