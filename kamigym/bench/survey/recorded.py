"""The survey of a chain, from the folder that `kamigym history` wrote."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from kamigym.bench import history
from kamigym.bench.survey.actions import (
    ACTION,
    BATCHED_VERBS,
    KAMI_INDICES,
    KAMI_VERBS,
    MAX_DAYS,
    OTHER_VERB,
    sample_times,
)
from kamigym.bench.survey.census import Census, Survey
from kamigym.engine.harvest import MAX_TAX_BPS
from kamigym.errors import ConfigError
from kamigym.progress import progress
from kamigym.text.verbs import KINDS
from kamigym.transactions.base import Verb
from kamigym.units import DAY_S
from kamigym.world.rules.codes import NONE

_COLUMNS = "time", "account", "tool", "arguments", "succeeded"
_VERBS = {tool: kind.spec.verb for tool, kind in KINDS.items()}
_KAMI_ARGUMENTS = dict.fromkeys(KAMI_VERBS, "kami") | {Verb.LIQUIDATE: "killer"}


def survey_history(folder: Path) -> Survey:
    paths = history.unbroken_files(folder)
    spans = {path: span for path in paths if (span := _span(path))}
    if not spans:
        raise ConfigError(f"{folder} holds no action. Save more blocks into it with `kamigym history`.")
    first, last = min(start for start, _ in spans.values()), max(end for _, end in spans.values())
    days = (last - first) / DAY_S
    if days > MAX_DAYS:
        raise ConfigError(
            f"{folder} spans {days:,.0f} days, and the most is {MAX_DAYS:,}. Save fewer blocks."
        )
    census, accounts, looks = Census(), dict[str | None, int]({None: NONE}), sample_times(first, last)[::-1]
    with progress("Reading files", len(spans)) as update:
        now = first
        for done, (path, (start, end)) in enumerate(spans.items(), 1):
            if start < now:
                raise history.damaged(path)
            actions, now = _read_actions(path, accounts), end
            while looks and looks[-1] < now:  # the next file may go on in this one's last second
                count = np.searchsorted(actions["time"], looks[-1], "right")
                census.add(actions[:count], looks.pop())
                census.look(census.replay.places)
                actions = actions[count:]
            census.add(actions, now)
            update(done)
    census.look(census.replay.places)
    return Survey.of(days, census.measures(days))


def _span(path: Path) -> tuple[int, int] | None:
    times = history.read_columns(path, ["time"])["time"]
    if None in times or times != sorted(times):
        raise history.damaged(path)
    return (times[0], times[-1]) if times else None


def _read_actions(path: Path, accounts: dict[str | None, int]) -> np.ndarray:
    """`accounts` numbers the addresses, and gains the new ones."""
    columns, rows = history.read_columns(path, _COLUMNS), []
    try:
        for time, address, tool, arguments, succeeded in zip(*columns.values(), strict=True):
            account = accounts.setdefault(address, len(accounts))
            for number, (may_be_skipped, verb, *named) in enumerate(_entries(tool, arguments)):
                rows.append((time, number == 0, bool(succeeded), may_be_skipped, verb, account, *named))
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        raise history.damaged(path) from None
    return np.array(rows, ACTION)


def _entries(tool: str | None, text: str) -> Iterator[tuple[bool, int, int, int, int, int]]:
    """For each action of a transaction: whether it may be skipped, its verb, kami, victim, node and tax."""
    verb = _VERBS.get(tool or "", OTHER_VERB)
    if verb not in KAMI_VERBS:
        yield False, verb, NONE, NONE, NONE, 0
        return
    arguments = json.loads(text)
    kamis = arguments["kamis"] if verb in BATCHED_VERBS else [arguments[_KAMI_ARGUMENTS[Verb(verb)]]]
    if not kamis:
        yield False, OTHER_VERB, NONE, NONE, NONE, 0
    victim, node = (_small(arguments.get(name), KAMI_INDICES) for name in ("victim", "node"))
    tax_bps = max(0, _small(arguments.get("tax_bps"), MAX_TAX_BPS + 1))
    for kami in kamis:
        yield bool(arguments.get("allow_failure")), verb, _small(kami, KAMI_INDICES), victim, node, tax_bps


def _small(value: Any, limit: int) -> int:
    """Calldata may hold any number, such as an id that is no kami's."""
    return value if isinstance(value, int) and 0 <= value < limit else NONE
