"""Playing one world of a run, from its start or from where its telemetry ends."""

import contextlib
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import filelock
import gymnasium as gym

from kamigym.bench.folder import FORMAT, Run, Trial
from kamigym.bench.manifest import EXTERNAL
from kamigym.bench.players import make_agent
from kamigym.chain.limits import Limits
from kamigym.envs.parallel import parallel_env
from kamigym.envs.player import Player, player_of
from kamigym.errors import ConfigError
from kamigym.harness.life import Event, Life
from kamigym.units import DAY_S


class TrialRunner:
    """`chain` has the keywords that name a node, which a run's folder does not keep."""

    def __init__(self, run: Run, plot: Trial, chain: dict[str, Any]) -> None:
        self._run, self._plot, folder = run, plot, run.folder_of(plot)
        self._telemetry = run.telemetry_of(plot)
        with contextlib.ExitStack() as resources:
            try:
                resources.enter_context(
                    filelock.FileLock(folder / ".lock", thread_local=False).acquire(timeout=3)
                )
            except filelock.Timeout:
                raise ConfigError(f"Another process is playing {folder}. Wait for it, or stop it.") from None
            resources.callback(self._telemetry.close)
            self.lives: dict[int, Life] = {}
            for position, seat in zip(plot.arms, self._seats(chain, resources), strict=True):
                arm = run.manifest.arms[position]
                terms, write = run.manifest.terms_of(arm), partial(self._write, arm.name)
                self.lives[position] = Life(
                    seat, terms, write, folder / f"arm-{position + 1}", arm.agent == EXTERNAL
                )
                resources.callback(self.lives[position].close)
            self._catch_up()
            self.close = resources.pop_all().close

    def _seats(self, chain: dict[str, Any], resources: contextlib.ExitStack) -> list[Player]:
        manifest, size = self._run.manifest, len(self._plot.arms)
        keywords = manifest.model_dump(include={"verbs", "objective", "valuation", "rivals"}) | chain
        keywords |= {"scenario": self._run.scenario, "horizon_days": manifest.days}
        keywords.update(self._run.description.pins.fork.items())
        if manifest.backend == "live":
            caps = manifest.live.model_dump(exclude={"allow"}, exclude_none=True)
            keywords |= {"limits": Limits(**caps), "allow": manifest.live.allow}
        env: Any = (
            parallel_env(manifest.backend, size, **keywords)
            if size > 1
            else gym.make(f"KamiBench-{manifest.backend.title()}-v0", **keywords)
        )
        resources.callback(env.close)
        seats: list[Player] = env.players() if size > 1 else [player_of(env, watches_others=True)]
        env.reset(seed=self._plot.seed)
        if manifest.backend == "live" and not env.unwrapped._chain.can_send:
            raise ConfigError(
                "A live run needs a key to sign with. Set KAMIGYM_OPERATOR_KEY, or give --keystore."
            )
        return seats

    def _write(self, arm: str, event: Event) -> None:
        self._telemetry.append({"arm": arm, "seed": self._plot.seed} | event)
        if self._run.manifest.backend == "live":
            self._telemetry.sync()

    def _catch_up(self) -> None:
        """A session that was cut short is played again, unless that would undo what others have seen."""
        arms, started = self._run.manifest.arms, dict[str, Event]()
        by_name = {arms[position].name: life for position, life in self.lives.items()}
        session: list[Event] = []
        kept_bytes = 0
        for end, event in self._telemetry.read():
            session.append(event)
            if "statement" in event:
                self._replay(session, by_name, started)
                session, kept_bytes = [], end
        is_external = session and any(
            arm.name == session[0].get("arm") and arm.agent == EXTERNAL for arm in arms
        )
        if is_external or (session and self._run.manifest.backend == "live"):
            self._replay(session, by_name, started)
            if session[0]["event"] == "session_start":
                by_name[session[0]["arm"]].end_crashed_session()
        else:
            self._telemetry.keep(kept_bytes)
        self._ends_at = min(
            [*(event["at"] for event in started.values()), next(iter(by_name.values())).seat.now]
        )
        self._ends_at += round(self._run.manifest.days * DAY_S)
        for name, life in by_name.items():
            life.show_workspace()
            place = life.seat.place()
            if name not in started:
                life.record_standing("run_start", format=FORMAT, ruleset=life.seat.setup.ruleset_fingerprint)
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
        while living := [position for position, life in self.lives.items() if not life.ending]:
            # The seed breaks ties, so that no arm always goes first.
            position = min(
                living,
                key=lambda each: (self.lives[each].wakes_at, (each + self._plot.seed) % len(self.lives)),
            )
            life, arm = self.lives[position], self._run.manifest.arms[position]
            if not life.wake(self._ends_at):
                continue
            if arm.agent == EXTERNAL:
                yield life
                continue
            try:
                life.play_session(make_agent(self._run, arm, self._plot.seed << 32 | life.sessions))
            except ConfigError as error:
                place = f"arm {arm.name!r}, seed {self._plot.seed}, session {life.sessions}"
                raise ConfigError(f"In {place}: {error}") from None


def is_finished(run: Run, plot: Trial) -> bool:
    events = run.telemetry_of(plot).read()
    return sum(event.get("event") == "run_complete" for _, event in events) == len(plot.arms)


def play_world(folder: Path, plot: Trial, chain: dict[str, Any]) -> None:
    with contextlib.closing(TrialRunner(Run.load(folder), plot, chain)) as world:
        for _ in world.turns():
            raise AssertionError("An external arm is played by `kamigym mcp`.")
