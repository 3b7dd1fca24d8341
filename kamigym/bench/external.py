"""An arm that another program plays, one tool call at a time."""

import contextlib
from typing import Any

from kamigym.bench.folder import Run, Trial
from kamigym.bench.trial_runner import TrialRunner, is_finished
from kamigym.errors import ConfigError, unknown
from kamigym.harness.life import Life
from kamigym.harness.prompts import instructions
from kamigym.harness.session import Session
from kamigym.harness.usage import SessionOver
from kamigym.text.game_tools import STATUS, Answer, refusal

_OVER = "The run is over. Only record_usage still works."


def find_plot(run: Run, arm: str | None, seed: int | None) -> Trial:
    """The first unfinished one that fits."""
    plots = [plot for plot in run.plots if run.externals(plot)]
    if not plots:
        raise ConfigError(
            f'{run.folder} has no arm with agent = "external". Add one to its manifest, and start a new run.'
        )
    names = {plot: run.manifest.arms[run.externals(plot)[0]].name for plot in plots}
    if arm not in (None, *names.values()):
        raise unknown("external arm", arm, dict.fromkeys(names.values()))
    if seed not in (None, *run.manifest.seeds):
        raise unknown("seed of this run", seed, run.manifest.seeds)
    for plot in plots:
        if arm in (None, names[plot]) and seed in (None, plot.seed) and not is_finished(run, plot):
            return plot
    raise ConfigError(f"Those lives are over. `kamigym report {run.folder}` shows them.")


class ExternalArm:
    """The first call after a session's end lets the sleep pass, and is answered with an opening."""

    def __init__(self, run: Run, plot: Trial, chain: dict[str, Any]) -> None:
        self._world = TrialRunner(run, plot, chain)
        self._turns, self._open = self._world.turns(), contextlib.ExitStack()
        self.life: Life = self._world.lives[run.externals(plot)[0]]
        self.tools, self.seat = self.life.tools, self.life.seat
        self._session: Session | None = None
        self.instructions = f"{instructions(self.life.terms)}\n\nStart each session with {STATUS.name}."

    def call(self, name: str, arguments: Any) -> Answer:
        opening = ""
        if self._session is None and self.life.sessions and name == "record_usage":
            return self._bill_late(arguments)
        if self._session is None:
            if next(self._turns, None) is None:
                return Answer(_OVER, ok=False)
            self._session = self._open.enter_context(self.life.session())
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
            tokens = self.tools["record_usage"].checked(arguments)
            wei, _ = self.life.bill_reported(tokens.pop("usd", None), tokens)
        except ConfigError as error:
            return refusal(error)
        self.life.record_standing("statement")
        return Answer(f"Billed {wei} wei.")

    def _end_session(self) -> None:
        self._session = None
        self._open.close()

    def close(self) -> None:
        """Hanging up ends the session."""
        self._end_session()
        self._world.close()
