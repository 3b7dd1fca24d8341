"""The form of an answer: its pages, its errors, and which of its strings players wrote."""

import json
from collections.abc import Callable, Iterator, Sequence
from typing import Annotated, Any

from kamigym.text.kami_harness.declaration import Failure, Json

PAGE_BYTES = 32_000
"""kami-agent cuts an answer at 65,536, and one may have a second list beside its page."""
Limit = Annotated[int, {"minimum": 1}]
_encode = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


class Authored(str):
    """Text that a player chose."""


def authored(text: str) -> Authored:
    """A name on chain need not be UTF-8."""
    return Authored(text.encode(errors="replace").decode())


def authored_paths(data: Json) -> list[str]:
    found: set[str] = set()

    def walk(value: Any, path: str) -> None:
        if type(value) is list:
            for entry in value:
                walk(entry, f"{path}[]")
        elif type(value) is dict:
            for key, entry in value.items():
                if type(entry) is Authored:
                    found.add(f"{path}.{key}"[1:])
                elif type(entry) in (dict, list):
                    walk(entry, f"{path}.{key}")

    walk(data, "")
    return sorted(found)


def not_found(what: str, remedy: str) -> Failure:
    return Failure(f"NOT_FOUND: there is no {what}. {remedy}")


def unavailable(what: str, why: str) -> Failure:
    return Failure(f"UNAVAILABLE: {what} is unavailable: {why}.")


def fitting(entries: Iterator[Json]) -> list[Json]:
    """As many as a page holds, and at least one."""
    shown, size_bytes = list[Json](), 0
    for entry in entries:
        size_bytes += len(_encode(entry)) + 1
        if shown and size_bytes > PAGE_BYTES:
            break
        shown.append(entry)
    return shown


def paged(key: str, entries: Sequence[Any], show: Callable[[Any], Json], offset: int, limit: int) -> Json:
    """Only the entries on the page are shown, so a long list costs no more than a short one."""
    if limit < 1:
        raise Failure("BAD_ARGS: limit must be at least 1.")
    shown = fitting(map(show, entries[offset : offset + limit]))
    after = offset + len(shown)
    page = {"total": len(entries), "offset": offset, "nextOffset": after if after < len(entries) else None}
    return {key: shown, "page": page}
