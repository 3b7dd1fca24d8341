"""Checking a submission: its lives are played again from their actions, without the agent."""

import math
from collections.abc import Iterator
from typing import Any

from kamigym.benchmark.folder import FORMAT, MAX_DESCRIPTION_BYTES, RESULT_FILE, SubmissionFolder
from kamigym.benchmark.launch import BATCH_LIVES
from kamigym.benchmark.lives import FROZEN, INFORMED, OWN, PlayedLife, Role
from kamigym.benchmark.parts import play_reference
from kamigym.benchmark.scoring import result_of
from kamigym.benchmark.sessions import replay_calls
from kamigym.benchmark.worlds import replay_actions
from kamigym.errors import ConfigError, quoted
from kamigym.files import read_json
from kamigym.progress import progress

_MISSING = "nothing"


def _again(submission: SubmissionFolder, role: Role, lives: list[PlayedLife]) -> list[PlayedLife]:
    """A reference is played anew, since stored actions could be those of a weaker one."""
    if role in (FROZEN, INFORMED):
        return play_reference(submission.suite, role, [life.seed for life in lives])
    replayed = replay_actions(submission.suite, lives)
    return [
        replay_calls(submission.suite, life, submission.life_budget_usd) if life.calls else again
        for life, again in zip(lives, replayed, strict=True)
    ]


def _faults(life: PlayedLife, again: PlayedLife, role: Role) -> Iterator[str]:
    if (life.actions, life.calls) != (again.actions, again.calls):
        yield (
            f"its actions are not those of {role}"
            if role in (FROZEN, INFORMED)
            else "some of its actions cannot be played"
        )
    if life.outcome.profit_wei != again.outcome.profit_wei:
        yield f"its actions give a profit of {again.outcome.profit_wei} wei, not {life.outcome.profit_wei}"
    if life.outcome != again.outcome:
        yield "its actions give other daily figures"
    if life.ending != again.ending and (life.ending, again.ending, role == OWN) != (
        "unplayed",
        "lost",
        False,
    ):
        yield f"its actions do not end as it says ({life.ending})"


def _differences(stated: Any, found: Any, place: str = "") -> Iterator[str]:
    if isinstance(stated, dict) and isinstance(found, dict):
        for key in dict.fromkeys([*found, *stated]):
            yield from _differences(stated.get(key, _MISSING), found.get(key, _MISSING), f"{place}.{key}")
    elif isinstance(stated, list) and isinstance(found, list) and len(stated) == len(found):
        for number, pair in enumerate(zip(stated, found, strict=True)):
            yield from _differences(*pair, f"{place}[{number}]")
    elif not _is_same(stated, found):
        yield f"{RESULT_FILE} has {quoted(stated)} as {place[1:101]}, and the replay gives {quoted(found)}."


def _is_same(stated: Any, found: Any) -> bool:
    if type(found) is float and type(stated) in (int, float):
        return abs(stated) < 1e300 and math.isclose(stated, found, rel_tol=1e-12)
    return type(stated) is type(found) and stated == found


def verify(submission: SubmissionFolder) -> list[str]:
    """What does not hold. It is empty if the submission is verified."""
    if not (path := submission.folder / RESULT_FILE).exists():
        raise ConfigError(
            f"{submission.folder} has no {RESULT_FILE}. Finish it with the command that began it."
        )
    stated, lives, seeds = (
        read_json(path, FORMAT, MAX_DESCRIPTION_BYTES),
        submission.read_all(),
        submission.seeds,
    )
    if "fingerprint" not in stated:
        raise ConfigError(f"{path} is not a benchmark's result. Restore it.")
    faults, done = [], 0
    with progress("Replaying lives", len(seeds) * len(lives)) as update:
        for role, each in lives.items():
            for start in range(0, len(seeds), BATCH_LIVES):
                some = each[start : start + BATCH_LIVES]
                for number, pair in enumerate(zip(some, _again(submission, role, some), strict=True), start):
                    found = ["its seed is not the entry's"] * (pair[0].seed != seeds[number]) + [
                        *_faults(*pair, role)
                    ]
                    faults += [f"{submission.place_of(number, role)}.json: {fault}." for fault in found[:1]]
                update(done := done + len(some))
    return [*faults, *_differences(stated, result_of(submission, lives))]
