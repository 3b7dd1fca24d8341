"""An experiment's run, for the site. Its figures are those of the report."""

import contextlib
import functools
import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from kamigym.bench.folder import Run, Trial
from kamigym.bench.kamigotchi import KamigotchiHost
from kamigym.bench.manifest import KAMIGOTCHI
from kamigym.bench.page import offline_notice
from kamigym.bench.private_paths import without_folders
from kamigym.bench.results import LifeRecord, Outcome, outcomes_of
from kamigym.benchmark.lives import INFORMED
from kamigym.benchmark.parts import play_reference
from kamigym.benchmark.suites import Suite
from kamigym.errors import ConfigError
from kamigym.harness.life import Event, Life
from kamigym.units import MILLI_ETH_WEI
from kamigym.viewer.data_files import Json, rounded
from kamigym.viewer.entries import curve_of, life_row, write_entry
from kamigym.viewer.life_pages import LifePages
from kamigym.viewer.onlooker import Onlooker, atlas_of
from kamigym.viewer.sessions import Rerun, SessionReader
from kamigym.viewer.sources import DAMAGE, Findings, SiteSource
from kamigym.world.rules.ruleset import RULESETS, bundled_ruleset

_CURVE_POINTS = 141


@dataclass
class _ReadWorld:
    lives: list[tuple[LifeRecord, Json]] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    replays: bool | None = None
    """Whether playing its calls again gives every statement, if it can be played again."""


def _can_rerun(run: Run) -> bool:
    """A fork of a scenario gives the simulator's episode. Viewing never runs another game's code."""
    return (
        run.manifest.game == KAMIGOTCHI and run.manifest.backend != "live" and not run.description.pins.fork
    )


def _informed(player: Any, seed: int, days: float) -> Json | None:
    if not player.world.drift["hides"] or player.settings.spaces != "v1" or len(player.world.ledgers) > 1:
        return None
    (life,) = play_reference(Suite("", player.setup.scenario, 1, math.ceil(days)), INFORMED, [seed])
    return curve_of(range(len(life.outcome.daily)), [terms[0] for terms in life.outcome.daily], MILLI_ETH_WEI)


def _why_it_ended(record: LifeRecord) -> str:
    wording = record.wording
    funds, needed = (record.end.get(f"{name}_{wording.unit}") for name in ("funds", "needed"))
    if record.end_reason != "death" or funds is None or needed is None:
        return ""
    funds, needed = (f"{amount / wording.shown_size:.4f}" for amount in (funds, needed))
    return f"It had {funds} {wording.shown_unit} to spend, and its next session needed {needed}."


class _WorldReader:
    def __init__(self, source: SiteSource, out: Path, trial: Trial, resources: contextlib.ExitStack) -> None:
        self._source, self._out, self._trial, self.found = source, out, trial, _ReadWorld()
        self._run = run = Run.load(source.path)
        self._arms = {run.manifest.arms[position].name: position for position in trial.arms}
        self._pages = {arm: LifePages(self._folder(arm), run.wording.shown_size) for arm in self._arms}
        self._readers = {
            arm: SessionReader(self._pages[arm], run.folder_of(trial) / f"arm-{position + 1}", self._complain)
            for arm, position in self._arms.items()
        }
        for arm, position in self._arms.items():
            self._readers[arm].is_wiped = not run.manifest.arms[position].memory
        self._records, self._extras, self._events = dict[str, LifeRecord](), dict[str, Json](), list[Event]()
        with self._noting_damage():
            self._events.extend(event for _, event in run.telemetry_of(trial).read())
        if self._events and _can_rerun(run):
            with self._noting_damage():
                self._open_world(resources)

    def _folder(self, arm: str) -> Path:
        return self._out / f"arm-{self._arms[arm] + 1}" / f"seed-{self._trial.seed}"

    def _complain(self, error: Exception) -> None:
        self.found.problems.append(self._source.problem(error, self._run.telemetry_of(self._trial).path))

    @contextlib.contextmanager
    def _noting_damage(self) -> Any:
        try:
            yield
        except DAMAGE as error:
            self._complain(error)

    def _open_world(self, resources: contextlib.ExitStack) -> None:
        run, seed = self._run, self._trial.seed
        host = replace(run.host, manifest=run.manifest.model_copy(update={"backend": "sim"}))
        assert isinstance(host, KamigotchiHost)
        arms = [run.manifest.arms[position] for position in self._trial.arms]
        is_over = sum(event["event"] == "run_complete" for event in self._events) == len(arms)
        games: list[Any] = host.open(arms, seed, {}, resources)
        for arm, game in zip(arms, games, strict=True):
            onlooker = Onlooker(game.player, self._pages[arm.name], is_over)
            play = functools.partial(self._play, Life(game, run.config_of(arm)).replay)
            self._readers[arm.name].rerun = Rerun(onlooker, play)
            informed = _informed(game.player, seed, run.manifest.days) if is_over else None
            self._extras[arm.name] = {"atlas": onlooker.atlas, "informed": informed, "hides": onlooker.hides}
        self.found.replays = True

    def _play(self, replay: Callable[[Event], None], event: Event) -> None:
        """After a difference the world is not the life's, so the rest shows without it."""
        try:
            replay(event)
        except DAMAGE:
            path, self.found.replays = self._run.telemetry_of(self._trial).path, False
            self._complain(
                ConfigError(f"{path} does not replay from session {event['session']} on. Restore it.")
            )
            for reader in self._readers.values():
                reader.rerun = None

    def read(self) -> _ReadWorld:
        with self._noting_damage():
            for event in self._events:
                self._take(event)
        for arm, record in self._records.items():
            with self._noting_damage():
                if record.points:
                    self._finish(arm, record)
        if self.found.problems and self.found.replays:
            self.found.replays = None
        return self.found

    def _take(self, event: Event) -> None:
        arm, wording = event["arm"], self._run.wording
        if arm not in self._arms:
            raise ValueError(f"run.json has no arm {arm!r} in this world")
        if event["event"] == "run_start":
            self._records[arm] = LifeRecord(wording, arm, self._trial.seed, event, event)
        self._records[arm].take(event)
        self._readers[arm].take(event)
        if "statement" in event:
            point = self._records[arm].points[-1]
            amounts = {"balance": point["balance"], "earnings": point[wording.gain]}
            amounts["marked"] = point["balance"] + point[wording.gain] - point["earnings"]
            self._pages[arm].add_point(
                point["age_s"], amounts | {cost: point[cost] for cost in wording.costs}
            )

    def _finish(self, arm: str, record: LifeRecord) -> None:
        pages, is_kamigotchi = self._pages[arm], self._run.manifest.game == KAMIGOTCHI
        self._readers[arm].close()
        extras = self._extras.get(arm) or {
            "atlas": atlas_of(bundled_ruleset(RULESETS[-1])) if is_kamigotchi else None
        }
        if record.end_reason == "death":
            pages.add_death(record.points[-1]["age_s"])
        counts = pages.finish(why=_why_it_ended(record), **extras)
        profit = rounded(record.points[-1]["profit"], record.wording.shown_size)
        row = life_row(self._folder(arm).name, record.seed, record.end_reason, record.days, profit, **counts)
        self.found.lives.append((record, row))


def _read_world(source: SiteSource, out: Path, trial: Trial) -> _ReadWorld:
    with contextlib.ExitStack() as resources:
        return _WorldReader(source, out, trial, resources).read()


class RunSource:
    def __init__(self, source: SiteSource, out: Path) -> None:
        self._source, self._out, self._run = source, out, Run.load(source.path)
        self._wording = self._run.wording
        self.tasks = [functools.partial(_read_world, source, out, trial) for trial in self._run.trials]

    def findings(self, worlds: list[_ReadWorld]) -> Findings:
        lives = [life for world in worlds for life in world.lives]
        outcomes = outcomes_of(self._run, [record for record, _ in lives])
        entries, board = [], self._board(outcomes)
        for position, outcome in enumerate(outcomes):
            own = [
                world for trial, world in zip(self._run.trials, worlds, strict=True) if position in trial.arms
            ]
            rows = [row for record, row in lives if record.arm == outcome.arm.name]
            entries.append(self._entry(self._out / f"arm-{position + 1}", outcome, rows, own, board))
        return Findings(entries, [problem for world in worlds for problem in world.problems])

    def _board(self, outcomes: list[Outcome]) -> Json:
        manifest, wording = self._run.manifest, self._wording
        notes = (
            f"{manifest.days:g} game days {wording.setting}.",
            wording.result_note,
            offline_notice(outcomes),
        )
        place = f", in {self._source.name}" * (self._source.name != manifest.name)
        board = {
            "id": self._source.slug,
            "title": f"Experiment {manifest.name}{place}",
            "note": " ".join(notes),
        }
        return board | ({"scoreName": manifest.objective} if manifest.objective in wording.counts else {})

    def _entry(
        self, folder: Path, outcome: Outcome, rows: list[Json], worlds: list[_ReadWorld], board: Json
    ) -> Json:
        manifest, wording, summary = self._run.manifest, self._wording, outcome.summary()
        replays, gain = {world.replays for world in worlds if world.lives}, outcome.gain()
        days = np.linspace(0, max((life.days for life in outcome.lives), default=0), _CURVE_POINTS)
        curve = curve_of(days, outcome.mean_curve("profit", days)[0], wording.shown_size) if rows else None
        row: Json = {
            "name": outcome.arm.name,
            "player": without_folders(summary["model"] or outcome.player)
            + " (a stand-in)" * outcome.arm.is_offline,
            "source": self._source.name,
            "board": board,
            "world": without_folders(
                f"{manifest.game} {manifest.scenario} {manifest.days:g} {manifest.valuation}"
            ),
            "unit": wording.shown_unit,
            "usd": summary.get("inference_usd"),
            "metering": outcome.metering,
            "learns": None if gain is None or gain.ci95 is None else gain.is_clear,
            "verified": False if False in replays else (replays == {True} or None),
            "isFinished": sum(bool(life.end) for life in outcome.lives) == len(manifest.seeds),
        }
        if rows and "scoreName" in board:
            mean, spread = outcome.final(board["scoreName"])
            row |= {
                "score": mean,
                "scoreInterval": None if spread is None else (mean - spread, mean + spread),
            }
        return write_entry(
            folder, row, rows, curve, [manifest.notes and f"The manifest's notes: {manifest.notes}"]
        )
