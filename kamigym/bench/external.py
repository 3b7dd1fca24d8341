"""An arm that another program plays, one tool call at a time."""

import contextlib
from typing import Any

from kamigym.bench.folder import Run, Trial
from kamigym.bench.trial_runner import TrialRunner
from kamigym.errors import ConfigError, unknown
from kamigym.games.tools import Answer, refusal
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


class ExternalArm:
    """The first call after a session's end lets the sleep pass, and is answered with an opening."""

    def __init__(self, run: Run, trial: Trial, chain: dict[str, Any]) -> None:
        self._runner = TrialRunner(run, trial, chain)
        self._turns, self._open = self._runner.turns(), contextlib.ExitStack()
        (self.life,) = (life for life in self._runner.lives.values() if life.config.is_external)
        self.tools = [tool.declaration() for tool in self.life.tools.values()]
        self.statement = self.life.game.statement
        self._session: Session | None = None
        self.instructions = f"{instructions(self.life)}\n\nStart each session with {STATUS.name}."

    def call(self, name: str, arguments: Any) -> Answer:
        opening = ""
        if self._session is None and self.life.sessions and name == "record_usage":
            return self._bill_late(arguments)
        if self._session is None:
            if next(self._turns, None) is None:
                return Answer(_OVER, ok=False)
            self._open.enter_context(self.life.session())
            self._session = Session(self.life)
            opening = self._session.opening
        try:
            answer = self._session.call(name, arguments)
        except SessionOver:
            answer = Answer("Nothing was done.", ok=False)
        said = (
            opening if opening and name == STATUS.name else "\n\n".join(filter(None, (opening, answer.text)))
        )
        if self._session.is_over:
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
        self._runner.close()
