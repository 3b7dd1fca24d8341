"""An arm that another program plays, one tool call at a time."""

import contextlib
import json
from typing import Any

from kamigym.bench.folder import Run, Trial
from kamigym.bench.manifest import Arm
from kamigym.bench.offers import ADVANCE_TIME, METER_TOOLS, tools_offered
from kamigym.bench.trial_runner import TrialRunner
from kamigym.errors import ConfigError, unknown
from kamigym.games.tools import Answer, find_tool, refusal
from kamigym.harness.life import Life
from kamigym.harness.prompts import instructions
from kamigym.harness.session import Session
from kamigym.harness.session_tools import STATUS
from kamigym.harness.usage import SessionOver

_OVER = "The run is over. Only record_usage still works."


def find_trial(run: Run, arm: str | None, seed: int | None) -> Trial:
    """The first unfinished one that fits."""
    names = {trial: name for trial in run.trials if (name := run.external_arm(trial))}
    if not names:
        raise ConfigError(
            f'{run.folder} has no arm with agent = "external". Add one to its manifest, and start a new run.'
        )
    if arm not in (None, *names.values()):
        raise unknown("external arm", arm, dict.fromkeys(names.values()))
    if seed not in (None, *run.manifest.seeds):
        raise unknown("seed of this run", seed, run.manifest.seeds)
    for trial, name in names.items():
        if arm in (None, name) and seed in (None, trial.seed) and not run.is_finished(trial):
            return trial
    raise ConfigError(f"Those lives are over. `kamigym report {run.folder}` shows them.")


def _instructions(run: Run, arm: Arm, life: Life) -> str:
    if run.manifest.has_own_scaffold(arm):
        return life.game.instructions(f"Hanging up ends a session, and so does {ADVANCE_TIME.name}.")
    return f"{instructions(life)}\n\nStart each session with {STATUS.name}."


def previewed_instructions(run: Run, arm: Arm) -> str:
    with contextlib.ExitStack() as resources:
        return _instructions(run, arm, Life(run.host.preview(arm, resources), run.config_of(arm)))


class ExternalArm:
    """The first call after a session's end lets the sleep pass, and is answered with an opening.

    A client of kami-harness gets no opening, since its answers are JSON and nothing else.
    """

    def __init__(self, run: Run, trial: Trial, chain: dict[str, Any]) -> None:
        (arm,) = (arm for arm in run.manifest.arms if arm.name == run.external_arm(trial))
        self._run, self._trial, self._chain, self._arm = run, trial, chain, arm
        self._tools = {
            t.name: t for t in tools_offered(run.host.fingerprint_and_tools()[1], run.manifest, arm)
        }
        self.tools = [tool.declaration() for tool in self._tools.values()]
        self._runner: TrialRunner | None = None
        self._session: Session | None = None
        self._open = contextlib.ExitStack()
        self.instructions = run.description.instructions.get(arm.name) or previewed_instructions(run, arm)

    def open(self) -> None:
        self._runner = TrialRunner(self._run, self._trial, self._chain)
        self._turns, self.life = self._runner.turns(), self._runner.lives[self._arm.name]

    def statement(self) -> Any:
        return self.life.game.statement()

    def _awake(self) -> Session | None:
        """None if the life is over."""
        if self._session is None and next(self._turns, None):
            self._open.enter_context(self.life.session())
            self._session = Session(self.life)
        return self._session

    def read(self, name: str) -> Answer:
        """A tool of the game that need not be listed, and changes nothing."""
        return self.life.game.call(name, {}) if self._awake() else Answer(_OVER, ok=False)

    def call(self, name: str, arguments: Any) -> Answer:
        if not self._run.manifest.has_own_scaffold(self._arm):
            return self._call_in_words(name, arguments)
        try:
            tool = find_tool(self._tools, name)
            if tool is ADVANCE_TIME:
                return self._sleep(**tool.checked(arguments))
        except ConfigError as error:
            return refusal(error)
        if self._is_late_bill(name):
            answer = self._bill_late(arguments)
        else:
            answer = session.call(name, arguments) if (session := self._awake()) else Answer(_OVER, ok=False)
        return Answer(json.dumps({"result": answer.text})) if answer.ok and name in METER_TOOLS else answer

    def _sleep(self, seconds: int) -> Answer:
        if not (session := self._awake()):
            return Answer(_OVER, ok=False)
        granted_minutes = session.set_next_wake(seconds / 60)
        self._end_session()
        return Answer(json.dumps({"seconds": round(60 * granted_minutes)}))

    def _is_late_bill(self, name: str) -> bool:
        return self._session is None and self.life.sessions > 0 and name == "record_usage"

    def _call_in_words(self, name: str, arguments: Any) -> Answer:
        if self._is_late_bill(name):
            return self._bill_late(arguments)
        was_asleep = self._session is None
        if not (session := self._awake()):
            return Answer(_OVER, ok=False)
        opening = session.opening if was_asleep else ""
        try:
            answer = session.call(name, arguments)
        except SessionOver:
            answer = Answer("Nothing was done.", ok=False)
        said = (
            opening if opening and name == STATUS.name else "\n\n".join(filter(None, (opening, answer.text)))
        )
        if session.is_over:
            self._end_session()
            said += f"\nThis session has ended. Call {STATUS.name} to wake for the next."
        return Answer(said, answer.ok)

    def _bill_late(self, arguments: Any) -> Answer:
        """A harness learns what its last reply cost only after that reply has ended the session."""
        try:
            tokens = self.life.tools["record_usage"].checked(arguments)
            amount, _ = self.life.bill_reported(tokens.pop("usd", None), tokens)
        except ConfigError as error:
            return refusal(error)
        self.life.record_standing("statement")
        return Answer(f"Billed {amount} {self.life.game.currency.unit}.")

    def _end_session(self) -> None:
        self._session = None
        self._open.close()

    def close(self) -> None:
        """Hanging up ends the session."""
        self._end_session()
        if self._runner:
            self._runner.close()
