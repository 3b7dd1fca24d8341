"""How a workspace has changed."""

import difflib
import itertools
from collections.abc import Iterator, Mapping, Sequence

from kamigym.viewer.data_files import Json

_MOST_LINES, _MOST_LINE_CHARS, _CONTEXT_CHARS, _MOST_COMPARED_LINES = 400, 1000, 60, 5000
_SHORT_FILE_CHARS = 300


def _clipped(line: str, skipped: int = 0) -> str:
    end = skipped + _MOST_LINE_CHARS
    return (
        "…" * bool(skipped)
        + line[skipped:end]
        + f"… [{len(line) - end:,} more characters]" * (len(line) > end)
    )


def _same_start(old: Sequence[str], new: Sequence[str]) -> int:
    differences = (number for number, pair in enumerate(zip(old, new, strict=False)) if pair[0] != pair[1])
    return next(differences, min(len(old), len(new)))


def _lines(old: list[str], new: list[str]) -> Iterator[str]:
    """Each starts with +, -, a space, or @ where lines are left out."""
    if max(len(old), len(new)) > _MOST_COMPARED_LINES:  # the comparison can take quadratic time
        same = _same_start(old, new)
        old, new = (lines[same : same + _MOST_COMPARED_LINES] for lines in (old, new))
        yield f"@ only {_MOST_COMPARED_LINES:,} lines from line {same + 1:,} on are compared"
    for group in difflib.SequenceMatcher(None, old, new).get_grouped_opcodes(2):
        yield f"@ line {group[0][3] + 1}"
        for change, old_start, old_end, new_start, new_end in group:
            gone, come = old[old_start:old_end], new[new_start:new_end]
            if change == "equal":
                yield from (f" {_clipped(line)}" for line in come)
                continue
            # A file of JSON is often one long line, whose change would be cut off.
            is_long = len(gone) == len(come) == 1 and len(come[0]) > _MOST_LINE_CHARS
            skipped = max(_same_start(gone[0], come[0]) - _CONTEXT_CHARS, 0) if is_long else 0
            yield from (f"-{_clipped(line, skipped)}" for line in gone)
            yield from (f"+{_clipped(line, skipped)}" for line in come)


def workspace_diff(before: Mapping[str, str], after: Mapping[str, str]) -> list[Json]:
    """An entry for each file of either. A short file is shown even if it has not changed."""
    files = []
    for path in sorted({*before, *after}):
        old, new = before.get(path), after.get(path)
        change = "same" if old == new else "added" if old is None else "deleted" if new is None else "changed"
        found = _lines((old or "").splitlines(), (new or "").splitlines())
        if old == new:
            found = (f" {line}" for line in after[path].splitlines() if len(after[path]) <= _SHORT_FILE_CHARS)
        lines = [*itertools.islice(found, _MOST_LINES + 1)]
        lines[_MOST_LINES:] = ["@ more changes are left out"] * (len(lines) > _MOST_LINES)
        files.append({"path": path, "change": change, "characters": len(new or ""), "lines": lines})
    return files
