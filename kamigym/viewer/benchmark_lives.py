"""The pages of one life of a benchmark. Its file has only actions or calls, so they are played again."""

import contextlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from kamigym.bench.telemetry import EventOutline
from kamigym.benchmark.folder import SubmissionFolder
from kamigym.benchmark.lives import INFORMED, PlayedLife, Role
from kamigym.benchmark.references import shipped_references
from kamigym.benchmark.sessions import DECIDE, SLEEPS, TELEMETRY_FILE, SessionWorld
from kamigym.envs.player import Player, player_of
from kamigym.envs.sim import SimEnv
from kamigym.errors import ConfigError
from kamigym.files import JsonLines
from kamigym.harness.life import Event
from kamigym.harness.usage import SessionOver
from kamigym.text.verbs import to_tool_call
from kamigym.transactions import Wait
from kamigym.units import DAY_S, MILLI_ETH_WEI
from kamigym.viewer.data_files import Json, rounded
from kamigym.viewer.entries import curve_of
from kamigym.viewer.life_pages import LifePages
from kamigym.viewer.onlooker import Onlooker
from kamigym.viewer.sessions import Rerun, SessionReader, call_step
from kamigym.viewer.sources import DAMAGE


class _LifeEventOutline(EventOutline):
    arm: str = ""


def _add_point(pages: LifePages, statement: dict[str, int]) -> None:
    """The balance counts only what has been sold, as the score does. A model is paid outside the wallet."""
    earnings = statement["marked_earnings_wei"]
    costs = {"gas": statement["gas_wei"], "decision fees": statement["inference_wei"]}
    left = statement["seed_wei"] - sum(costs.values())
    amounts = {
        "balance": left + statement["realised_earnings_wei"],
        "marked": left + earnings,
        "earnings": earnings,
    }
    pages.add_point(statement["elapsed_s"], amounts | costs)


class _Turns:
    """Where a life has no telemetry, a session is all that it did from one sleep to the next."""

    def __init__(self, player: Player, pages: LifePages, onlooker: Onlooker) -> None:
        self._player, self._pages, self._onlooker, self._born_at = player, pages, onlooker, player.now
        self._session: Json | None = None
        self._started_at = self._slept_at = player.now
        _add_point(pages, vars(player.statement()))

    def wake(self) -> list[Json]:
        """Returns the open session's steps."""
        if self._session and "ending" in self._session:
            self.close()
        if self._session is None:
            self._started_at = self._player.now
            self._session = {"steps": [], "moment": self._onlooker.moment()}
        return self._session["steps"]

    def act(self, tool: str, arguments: Any, play: Callable[[], dict[str, Any]]) -> None:
        steps, before = self.wake(), self._onlooker.holdings()
        info = play()
        result = self._onlooker.result_since(before) if info["status"] == "success" else ""
        steps.append(call_step(tool, arguments, info["status"], error=info["reason"], result=result))
        self._onlooker.note_walk()

    def sleep(self, play: Callable[[], object]) -> None:
        if self._session is None:
            self.wake()
        if self._session and "ending" not in self._session:
            self._session["ending"], self._slept_at = "agent", self._player.now
            _add_point(self._pages, vars(self._player.statement()))
        play()
        self._onlooker.note_marks()

    def close(self) -> None:
        if self._session:
            slept = {"sleepSeconds": self._player.now - self._slept_at} if "ending" in self._session else {}
            self._pages.add_session(self._started_at - self._born_at, self._session | slept)
        self._session = None

    def finish(self) -> None:
        self.close()
        self._onlooker.note_marks()
        _add_point(self._pages, vars(self._player.statement()))


def _from_actions(submission: SubmissionFolder, life: PlayedLife, pages: LifePages) -> Onlooker:
    env = SimEnv(**vars(submission.suite.settings()))
    player = player_of(env, watches_others=True)
    env.reset(seed=life.seed)
    onlooker, names = Onlooker(player, pages, True), player.setup.layout.action_names
    turns = _Turns(player, pages, onlooker)
    for action in life.actions:
        first = env.decode(action)

        def play(action: int = action) -> dict[str, Any]:
            return env.step(action)[4]

        if isinstance(first, Wait):
            turns.wake().append(call_step(names[action], ""))
            turns.sleep(play)
        else:
            tool, arguments = to_tool_call(first) if first else ("", {})
            turns.act(names[action], f"{tool} {arguments}" * bool(first), play)
    turns.finish()
    return onlooker


def _from_calls(submission: SubmissionFolder, life: PlayedLife, pages: LifePages) -> Onlooker:
    world = SessionWorld(submission.suite, life.seed, logs_kills=True)
    onlooker = Onlooker(world.player, pages, True)
    turns = _Turns(world.player, pages, onlooker)
    for name, arguments in life.calls:

        def play(name: str = name, arguments: dict[str, Any] = arguments) -> dict[str, Any]:
            return world.repeat(name, arguments)

        if name in SLEEPS:
            turns.sleep(play)
        elif name == DECIDE:
            turns.wake()
            play()
        else:
            turns.act(name, arguments, play)
    turns.finish()
    return onlooker


def _from_telemetry(
    world: SessionWorld, folder: Path, pages: LifePages, is_over: bool, complain: Callable[[Exception], None]
) -> tuple[Onlooker, Json]:
    """With the figures of its last statement."""

    def play(event: Event) -> None:
        if "due_at" in event:
            world.sleep_until(event["due_at"] + event.get("early_s", 0))
        elif event["event"] == "tool_call" and "arguments" in event:
            with contextlib.suppress(SessionOver):
                world.replay(event)

    onlooker = Onlooker(world.player, pages, is_over)
    reader = SessionReader(pages, folder, complain)
    last = {}
    reader.rerun = Rerun(onlooker, play)
    try:
        for _, event in JsonLines(folder / TELEMETRY_FILE, _LifeEventOutline).read():
            reader.take(event)
            if "statement" in event:
                _add_point(pages, last := event["statement"])
    except DAMAGE as error:
        complain(error)
    reader.close()
    profit_wei = last.get("realised_earnings_wei", 0) - last.get("gas_wei", 0) - last.get("inference_wei", 0)
    days = last.get("elapsed_s", 0) / DAY_S
    return onlooker, {"ending": "unfinished", "days": days, "profit": rounded(profit_wei, MILLI_ETH_WEI)}


def _informed(submission: SubmissionFolder, number: int, opening_wei: int) -> Json | None:
    if not submission.plays_references:
        balances = opening_wei + shipped_references(submission.suite)[1].curves_wei[number]
    else:
        try:
            balances = np.array(submission.read(number, INFORMED).outcome.daily)[:, 0]
        except ConfigError:  # it is not played yet, or is named as damaged in its own place
            return None
    return curve_of(range(len(balances)), balances, MILLI_ETH_WEI)


def write_life(
    submission: SubmissionFolder,
    number: int,
    role: Role,
    life: PlayedLife | None,
    out: Path,
    complain: Callable[[Exception], None],
) -> Json:
    """Returns its counts, or nothing if there is nothing to show."""
    folder = submission.folder / submission.place_of(number, role)
    pages = LifePages(out, MILLI_ETH_WEI)
    counts = dict[str, Any]()
    onlooker = None
    if (path := folder / TELEMETRY_FILE).exists():
        world = SessionWorld(submission.suite, submission.seeds[number], logs_kills=True)
        onlooker, counts = _from_telemetry(world, folder, pages, life is not None, complain)
        if life and life.ending != "lost" and counts["days"] < life.outcome.lived_s / DAY_S:
            complain(ConfigError(f"{path} ends before its life, so only the life's calls show. Restore it."))
            onlooker, pages = None, LifePages(out, MILLI_ETH_WEI)
    if onlooker is None:
        if life is None or life.ending == "unplayed":
            return {}
        onlooker = (_from_calls if life.calls else _from_actions)(submission, life, pages)
    if life and life.ending == "death":
        pages.add_death(life.outcome.lived_s)
    opening_wei = onlooker.opening_wei
    why = f"{life.error} It counts as no better than idle." if life and life.ending == "lost" else ""
    informed = None if role == INFORMED or life is None else _informed(submission, number, opening_wei)
    return counts | pages.finish(why=why, atlas=onlooker.atlas, hides=onlooker.hides, informed=informed)
