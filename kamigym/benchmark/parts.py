"""A part of the benchmark: a few lives with their controls, in a process that the agent may bring down."""

import functools
import math
import multiprocessing
import time
import traceback
from collections.abc import Callable
from dataclasses import dataclass, replace
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from kamigym.agents.batches import batch_method
from kamigym.agents.llm import LlmAgent
from kamigym.agents.loading import load_agent, load_unshared
from kamigym.agents.prospectors.informed import told_in
from kamigym.bench.kami_agent.process import DriverEnded
from kamigym.bench.manifest import KAMI_AGENT, LLM
from kamigym.bench.private_paths import restored, without_folders
from kamigym.benchmark.folder import ENTRY_FILE, SubmissionFolder
from kamigym.benchmark.lives import FROZEN, INFORMED, MAX_ERROR_CHARS, OWN, SWAPPED, WIPED, PlayedLife, Role
from kamigym.benchmark.policies import Control, Keeping, OneByOne, Swapping, Wiping, play_policy
from kamigym.benchmark.sessions import SessionLife, SessionWorld, config_of
from kamigym.benchmark.suites import Suite
from kamigym.benchmark.worlds import Worlds
from kamigym.children import end_with_parent
from kamigym.errors import KamiError, masked, printable
from kamigym.harness.providers import ProviderError
from kamigym.jit.activity import on_compiling

_LOADING_S, _LEAVING_S, _PIECES, _LOOK_S = 300, 3, 8, 0.2


@dataclass(frozen=True)
class LivesPart:
    """With the agent's own lives go their wiped ones, and the swapped ones that borrow their memories."""

    lives: range
    role: Role

    def results(self, submission: SubmissionFolder) -> list[tuple[int, Role]]:
        if self.role != OWN or not submission.entry.controls:
            return [(life, self.role) for life in self.lives]
        borrowers = (((life - 1) % submission.entry.lives, SWAPPED) for life in self.lives)
        return [*((life, role) for role in (OWN, WIPED) for life in self.lives), *borrowers]

    def is_played(self, submission: SubmissionFolder) -> bool:
        return all(submission.has(life, role) for life, role in self.results(submission))

    def places(self, submission: SubmissionFolder) -> list[str]:
        places = [submission.place_of(*each) for each in self.results(submission)]
        return [ENTRY_FILE, *places, *(f"{place}.json" for place in places)]


class _AgentFailed(Exception):
    """In a part of several lives, so that nobody knows whose fault it is."""


def _described(error: BaseException) -> str:
    """The error, and the last place in the agent's own code."""
    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if Path(__file__).parents[1] not in Path(frame.filename).parents]
    place = f" ({Path(own[-1].filename).name}, line {own[-1].lineno})" if own else ""
    said = without_folders(f"{type(error).__name__}: {error}")
    return masked(printable(said))[: MAX_ERROR_CHARS - 300] + place


def _skip(submission: SubmissionFolder, part: LivesPart, error: str = "") -> None:
    """The part's lives that have no result get one without an action: lost, or with no `error` unplayed."""
    for life, role in part.results(submission):
        if not submission.has(life, role):
            (played,) = Worlds(submission.suite, [submission.seeds[life]]).played(error)
            submission.write(
                life, role, played if error else played.model_copy(update={"ending": "unplayed"})
            )
            if role == OWN:  # the controls of a lost life are unplayed
                error = ""


def play_reference(suite: Suite, role: str, seeds: list[int]) -> list[PlayedLife]:
    worlds = Worlds(suite, seeds)
    batch = load_agent(suite.frozen).batch if role == FROZEN else told_in(worlds.batch)
    play_policy(worlds, batch, Control(), lambda: None)
    return worlds.played()


class _PartPlayer:
    """It writes each role's lives as they end, so that the guard can tell which were under way."""

    def __init__(
        self, submission: SubmissionFolder, home: Path, part: LivesPart, allow_s: Callable[[float], None]
    ) -> None:
        self._submission, self._part, name = submission, part, submission.entry.agent
        is_ours = name in (LLM, KAMI_AGENT)  # kami-agent's life plays its own sessions
        self._new_agent = LlmAgent if is_ours else functools.partial(load_unshared, name, home)
        timeout_s = math.inf if is_ours else submission.entry.timeout_s  # a provider has its own
        self._pulse = functools.partial(allow_s, timeout_s)
        self._rest = functools.partial(allow_s, math.inf)
        allow_s(max(timeout_s, _LOADING_S))
        self._has_sessions = hasattr(self._new_agent(), "run_session")
        self._rest()

    def play(self) -> None:
        keeping = Keeping()
        if self._play(OWN, keeping if self._submission.entry.controls else Control()) and self._numbers(
            WIPED
        ):
            self._play(WIPED, Wiping())
            if not keeping.error:
                self._play(SWAPPED, Swapping(keeping.copies))
        _skip(self._submission, self._part, without_folders(keeping.error))

    def _numbers(self, role: Role) -> list[int]:
        return [life for life, each in self._part.results(self._submission) if each == role]

    def _play(self, role: Role, control: Control) -> bool:
        """Returns whether the agent got through them, with a memory."""
        lives, has_memory = (self._play_sessions if self._has_sessions else self._play_policy)(role, control)
        self._rest()
        for number, life in zip(self._numbers(role), lives, strict=True):
            self._submission.write(number, role, life)
        return has_memory

    def _play_policy(self, role: Role, control: Control) -> tuple[list[PlayedLife], bool]:
        submission, seeds = self._submission, self._submission.seeds
        worlds = Worlds(submission.suite, [seeds[n] for n in self._numbers(role)], submission.entry.obs_mode)
        try:
            self._pulse()
            batch = batch_method(self._new_agent()) or OneByOne(self._new_agent).batch
            has_memory = play_policy(worlds, batch, control, self._pulse)
        except BaseException as error:  # an agent may also call sys.exit()
            if len(self._part.lives) > 1:
                raise _AgentFailed from error
            return worlds.played(_described(error)), False
        return worlds.played(), has_memory

    def _play_sessions(self, role: Role, control: Control) -> tuple[list[PlayedLife], bool]:
        submission, entry, (number,) = self._submission, self._submission.entry, self._numbers(role)
        world = SessionWorld(
            submission.suite, submission.seeds[number], entry.obs_mode, entry.agent == KAMI_AGENT
        )
        folder = submission.folder / submission.place_of(number, role)
        life = SessionLife(world, config_of(submission), folder if entry.model else None)
        try:
            life.play(self._new_agent, control, self._pulse)
        except (ProviderError, DriverEnded):  # no fault of the agent's, so the run stops and can go on later
            raise
        except BaseException as error:
            return [life.played(_described(error))], False
        return [life.played()], True


def _play_here(
    submission: SubmissionFolder, home: Path, part: LivesPart, allow_s: Callable[[float], None]
) -> None:
    role = submission.entry.agent if part.role == OWN else part.role
    if role not in (FROZEN, INFORMED):
        return _PartPlayer(submission, home, part, allow_s).play()
    seeds = submission.seeds[part.lives.start : part.lives.stop]
    for number, life in zip(part.lives, play_reference(submission.suite, role, seeds), strict=True):
        submission.write(number, part.role, life)
    return _skip(submission, part)


class _Deadline:
    """Shared with the guard, by the clock that all processes have. It stands still during a compilation."""

    def __init__(self, context: Any) -> None:
        self._at, self._left_s = context.RawValue("d", math.inf), math.inf

    @property
    def left_s(self) -> float:
        return float(self._at.value - time.monotonic())

    def allow_s(self, seconds: float) -> None:
        self._at.value = time.monotonic() + seconds

    def pause(self, is_paused: bool) -> None:
        self._left_s = self.left_s if is_paused else self._left_s
        self.allow_s(math.inf if is_paused else self._left_s)


def _child(
    submission: SubmissionFolder, home: Path, part: LivesPart, deadline: _Deadline, errors: Connection
) -> None:
    end_with_parent()
    on_compiling(deadline.pause)
    try:
        _play_here(submission, home, part, deadline.allow_s)
    except _AgentFailed:
        pass
    except KamiError as error:
        errors.send(str(error)[:MAX_ERROR_CHARS])
    finally:
        deadline.allow_s(_LEAVING_S)  # a thread of the agent's may keep the process alive


def _attempt(submission: SubmissionFolder, home: Path, part: LivesPart) -> str:
    """Returns what became of the process, in case it has left a life without a result."""
    context = multiprocessing.get_context("spawn")
    deadline, (errors, sent) = _Deadline(context), context.Pipe(duplex=False)
    child = context.Process(target=_child, args=(submission, home, part, deadline, sent))
    with errors, sent:
        child.start()
        try:
            while child.is_alive() and deadline.left_s > 0:
                child.join(_LOOK_S)
            is_late = child.is_alive()
        finally:
            child.kill()
            child.join()
        if errors.poll():
            raise KamiError(errors.recv())
    if is_late:
        return f"It took over {submission.entry.timeout_s:g} seconds for one decision. See --timeout-s."
    return f"Its process ended with the status {child.exitcode}."


def play_part(folder: Path, home: Path, part: LivesPart, paths: dict[str, str]) -> None:
    """After a failure among several lives, they are played again in pieces, until it has one to blame."""
    submission = SubmissionFolder(folder, restored(SubmissionFolder.load(folder).entry, paths))
    for life, role in part.results(submission):
        submission.remove(life, role)
    error = _attempt(submission, home, part)
    if part.is_played(submission):
        return
    if len(part.lives) == 1:
        return _skip(submission, part, error)
    size = -(-len(part.lives) // _PIECES)
    for start in range(0, len(part.lives), size):
        play_part(folder, home, replace(part, lives=part.lives[start : start + size]), paths)
