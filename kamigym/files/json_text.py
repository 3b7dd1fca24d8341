"""Parsing JSON from a file, in bounded stack and memory."""

import array
import itertools
import json
import re
from collections import Counter
from typing import Any

from kamigym.errors import quoted, shown_line

MAX_PARSED_DEPTH = 1000
MAX_CONTAINERS = 2**22  # an empty one takes 25 times its bytes
_NEITHER_BRACKET_NOR_QUOTE = bytes(set(range(256)) - set(b'[]{}"'))
_STEPS = bytes.maketrans(b"[{]}", b"\1\1\xff\xff")


def _check_shape(text: str) -> None:
    """A RecursionError is no guard: web3 raises Python's limit so far that the parser would crash first."""
    if text.count("[") + text.count("{") <= MAX_PARSED_DEPTH:
        return
    plain = text.encode("ascii", "ignore").replace(b"\\\\", b"").replace(b'\\"', b"")
    marks = plain.translate(_STEPS, _NEITHER_BRACKET_NOR_QUOTE).replace(b'""', b"")
    steps = re.sub(b'"[^"]*"?', b"", marks)
    if len(steps) > 2 * MAX_CONTAINERS:
        raise ValueError(f"it has over {MAX_CONTAINERS:,} lists and objects")
    if max(itertools.accumulate(array.array("b", steps)), default=0) > MAX_PARSED_DEPTH:
        raise ValueError("it is nested too deeply")


def load_json(data: bytes | str, **hooks: Any) -> Any:
    """Any value, or a ValueError."""
    text = data if isinstance(data, str) else data.decode(json.detect_encoding(data), "surrogatepass")
    _check_shape(text)
    try:
        return json.loads(text, **hooks)
    except json.JSONDecodeError as error:
        place = f"{error.msg}: line {error.lineno} column {error.colno}"
        raise ValueError(f"{place}: `{shown_line(text, error.lineno, error.colno)}`") from None
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(data := dict(pairs)) < len(pairs):
        ((key, _),) = Counter(key for key, _ in pairs).most_common(1)
        raise ValueError(f"the key {quoted(key)} is there twice")
    return data


def parse_json(data: bytes | str) -> dict[str, Any]:
    """An object in which no key is repeated, or a ValueError."""
    if not isinstance(content := load_json(data, object_pairs_hook=_without_repeats), dict):
        raise ValueError("it is not a JSON object")
    return content
