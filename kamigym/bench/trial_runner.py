"""Playing one world of a run, from its start or from where its telemetry ends."""

import contextlib
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import filelock

from kamigym.bench.folder import FORMAT, Run, Trial
from kamigym.bench.players import make_agent
from kamigym.errors import ConfigError
from kamigym.harness.life import Event, Life
from kamigym.harness.session import play_session
from kamigym.units import DAY_S


class TrialRunner:
    """`chain` has the keywords that name a node, which a run's folder does not keep."""

    def __init__(self, run: Run, trial: Trial, chain: dict[str, Any]) -> None:
        self._run, self._trial, folder = run, trial, run.folder_of(trial)
        self._telemetry = run.telemetry_of(trial)
        with contextlib.ExitStack() as resources:
            try:
                resources.enter_context(
                    filelock.FileLock(folder / ".lock", thread_local=False).acquire(timeout=3)
                )
            except filelock.Timeout:
                raise ConfigError(f"Another process is playing {folder}. Wait for it, or stop it.") from None
            resources.callback(self._telemetry.close)
            self._arms = {position: run.manifest.arms[position] for position in trial.arms}
            chain = dict([*chain.items(), *run.description.pins.fork.items()])
            games = run.host.open([*self._arms.values()], trial.seed, chain, resources)
            self._is_live, self.lives = not games[0].can_rewind, dict[int, Life]()
            for (position, arm), game in zip(self._arms.items(), games, strict=True):
                config, write = run.manifest.config_of(arm), partial(self._write, arm.name)
                self.lives[position] = Life(game, config, write, folder / f"arm-{position + 1}")
                resources.callback(self.lives[position].close)
            self._catch_up()
            self.close = resources.pop_all().close

    def _write(self, arm: str, event: Event) -> None:
        self._telemetry.append({"arm": arm, "seed": self._trial.seed} | event)
        if self._is_live:
            self._telemetry.sync()

    def _catch_up(self) -> None:
        """A session that was cut short is played again, unless that would undo what others have seen."""
        by_name = {self._arms[position].name: life for position, life in self.lives.items()}
        started: dict[str, Event] = {}
        session: list[Event] = []
        kept_bytes = 0
        for end, event in self._telemetry.read():
            session.append(event)
            if "statement" in event:
                self._replay(session, by_name, started)
                session, kept_bytes = [], end
        cut_short = by_name.get(session[0]["arm"]) if session else None
        if session and (self._is_live or (cut_short and cut_short.config.is_external)):
            self._replay(session, by_name, started)
            if session[0]["event"] == "session_start":
                by_name[session[0]["arm"]].end_crashed_session()
        else:
            self._telemetry.keep(kept_bytes)
        starts = [*(event["at"] for event in started.values()), next(iter(by_name.values())).game.now()]
        self._ends_at = min(starts) + round(self._run.manifest.days * DAY_S)
        for name, life in by_name.items():
            life.show_workspace()
            place = life.game.place()
            if name not in started:
                life.record_standing("run_start", format=FORMAT, ruleset=life.game.fingerprint)
            elif any(started[name].get(key) != place.get(key) for key in ("account", "world")):
                raise ConfigError(
                    f"This run plays the account {started[name]['account']}. Use its node and key."
                )

    def _replay(self, events: list[Event], by_name: dict[str, Life], started: dict[str, Event]) -> None:
        for event in events:
            try:
                by_name[event["arm"]].replay(event)
            except (KeyError, TypeError, ArithmeticError):
                raise ConfigError(
                    f"{self._telemetry.path} has a malformed event. Restore the file."
                ) from None
            if event["event"] == "run_start":
                started[event["arm"]] = event

    def turns(self) -> Iterator[Life]:
        """Plays every session in order of waking, but yields an external arm's life for each of its own."""
        while living := [position for position, life in self.lives.items() if not life.end_reason]:
            # The seed breaks ties, so that no arm always goes first.
            position = min(
                living,
                key=lambda each: (self.lives[each].wakes_at, (each + self._trial.seed) % len(self.lives)),
            )
            life, arm = self.lives[position], self._arms[position]
            if not life.wake(self._ends_at):
                continue
            if life.config.is_external:
                yield life
                continue
            try:
                play_session(life, make_agent(self._run, arm, life, self._trial.seed << 32 | life.sessions))
            except ConfigError as error:
                place = f"arm {arm.name!r}, seed {self._trial.seed}, session {life.sessions}"
                raise ConfigError(f"In {place}: {error}") from None


def play_trial(folder: Path, trial: Trial, chain: dict[str, Any]) -> None:
    with contextlib.closing(TrialRunner(Run.load(folder), trial, chain)) as runner:
        for _ in runner.turns():
            raise AssertionError("An external arm is played by `kamigym mcp`.")
