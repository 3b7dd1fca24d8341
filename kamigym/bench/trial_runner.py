"""Playing one world of a run, from its start or from where its telemetry ends."""

import contextlib
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import filelock

from kamigym.bench.folder import Run, Trial
from kamigym.bench.kami_agent.life import KamiAgentLife
from kamigym.bench.manifest import KAMI_AGENT, Arm
from kamigym.bench.offers import uncapped
from kamigym.bench.players import make_agent
from kamigym.bench.private_paths import Sources, without_folders
from kamigym.errors import ConfigError
from kamigym.games.protocol import Game
from kamigym.harness.life import Event, Life
from kamigym.harness.session import play_session
from kamigym.units import DAY_S


def public_event(event: Event) -> Event:
    return event | {key: without_folders(event[key]) for key in ("error", "model") if event.get(key)}


class TrialRunner:
    """`chain` has the keywords that name a node, which a run's folder does not keep."""

    def __init__(self, run: Run, trial: Trial, chain: dict[str, Any]) -> None:
        self._run, self._trial, folder = run, trial, run.folder_of(trial)
        self._telemetry, self._arms = run.telemetry_of(trial), [run.manifest.arms[at] for at in trial.arms]
        self._block = 0
        """Of the last statement on a live chain."""
        with contextlib.ExitStack() as resources:
            try:
                resources.enter_context(
                    filelock.FileLock(folder / ".lock", thread_local=False).acquire(timeout=3)
                )
            except filelock.Timeout:
                raise ConfigError(f"Another process is playing {folder}. Wait for it, or stop it.") from None
            resources.callback(self._telemetry.close)
            chain = dict([*chain.items(), *run.description.pins.fork.items()])
            games = run.host.open(self._arms, trial.seed, chain, resources)
            self._is_live, self.lives = not games[0].can_rewind, dict[str, Life]()
            for position, arm, game in zip(trial.arms, self._arms, games, strict=True):
                self.lives[arm.name] = self._new_life(arm, game, folder / f"arm-{position + 1}")
                resources.callback(self.lives[arm.name].close)
            self._catch_up()
            self.close = resources.pop_all().close

    def _new_life(self, arm: Arm, game: Game, folder: Path) -> Life:
        manifest, config, write = self._run.manifest, self._run.config_of(arm), partial(self._write, arm.name)
        if arm.agent == KAMI_AGENT:
            return KamiAgentLife(game, config, write, folder, manifest.objective)
        return Life(game, uncapped(config) if manifest.has_own_scaffold(arm) else config, write, folder)

    def _write(self, arm: str, event: Event) -> None:
        if "block" in event:  # so that an audit of the run knows all that the wallets have sent
            find = getattr(self.lives[arm].game, "sent_by_others", None)
            others = find(self._block) if find and self._block else []
            event, self._block = event | ({"other_transactions": others} if others else {}), event["block"]
        self._telemetry.append({"arm": arm, "seed": self._trial.seed} | public_event(event))
        if self._is_live:
            self._telemetry.sync()

    def _catch_up(self) -> None:
        """A session that was cut short is played again, unless that would undo what others have seen."""
        session: list[Event] = []
        kept_bytes = 0
        for end, event in self._telemetry.read():
            session.append(event)
            if "statement" in event:
                self._replay(session)
                session, kept_bytes = [], end
        life = self.lives.get(session[0]["arm"]) if session else None
        if session and (self._is_live or (life and life.config.is_external)):
            self._replay(session)
            if session[0]["event"] == "session_start":
                self.lives[session[0]["arm"]].end_crashed_session()
        else:
            self._telemetry.keep(kept_bytes)
        for life in self.lives.values():
            life.show_workspace()
            first, place = life.first_event, life.game.place()
            if not first:
                life.record_standing(
                    "run_start", format=self._run.description.format, ruleset=life.game.fingerprint
                )
            elif any(first.get(key) != place.get(key) for key in ("account", "world")):
                raise ConfigError(f"This run plays the account {first['account']}. Use its node and key.")

    def _replay(self, events: list[Event]) -> None:
        for event in events:
            try:
                self.lives[event["arm"]].replay(event)
                self._block = event.get("block", self._block)
            except (KeyError, TypeError, ArithmeticError):
                raise ConfigError(
                    f"{self._telemetry.path} has a malformed event. Restore the file."
                ) from None

    def turns(self) -> Iterator[Life]:
        """Plays every session in order of waking, but yields an external arm's life for each of its own."""
        ends_at = min(life.born_at for life in self.lives.values()) + round(self._run.manifest.days * DAY_S)
        # The seed breaks ties, so that no arm always goes first.
        first = -self._trial.seed % len(self._arms)
        arms = self._arms[first:] + self._arms[:first]
        while living := [arm for arm in arms if not self.lives[arm.name].end_reason]:
            arm = min(living, key=lambda each: self.lives[each.name].wakes_at)
            life = self.lives[arm.name]
            if not life.wake(ends_at):
                continue
            if life.config.is_external:
                yield life
                continue
            try:
                play_session(life, make_agent(self._run, arm, life, self._trial.seed << 32 | life.sessions))
            except ConfigError as error:
                place = f"arm {arm.name!r}, seed {self._trial.seed}, session {life.sessions}"
                raise ConfigError(f"In {place}: {error}") from None


def play_trial(folder: Path, home: Path, trial: Trial, chain: dict[str, Any], paths: dict[str, str]) -> None:
    run = Run(folder, Run.load(folder).description, Sources(home, paths))
    with contextlib.closing(TrialRunner(run, trial, chain)) as runner:
        for _ in runner.turns():
            raise AssertionError("An external arm is played by `kamigym mcp`.")
