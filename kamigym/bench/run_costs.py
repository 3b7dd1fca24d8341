"""The estimate for each arm of a run that has a model and lives to play."""

import contextlib
from collections.abc import Iterator

from kamigym.bench.estimate import Estimate, LifeLeft, bundled_prompt, life_left
from kamigym.bench.folder import Run
from kamigym.bench.kami_agent.life import fixed_prompt
from kamigym.bench.manifest import KAMI_AGENT
from kamigym.games.protocol import Game
from kamigym.harness.life import Life


def _lives_left(run: Run, position: int, game: Game, is_drawn: bool) -> Iterator[LifeLeft]:
    manifest, money = run.manifest, game.currency
    balance, usd_per_unit = f"balance_{money.unit}", float(money.usd) / money.size
    for trial in (trial for trial in run.trials if position in trial.arms):
        logged = (event for _, event in run.telemetry_of(trial).read())
        events = [event for event in logged if event["arm"] == manifest.arms[position].name]
        if any(event["event"] == "run_complete" for event in events):
            continue
        left = life_left(
            events, manifest.days, None if manifest.budget_usd is None else float(manifest.budget_usd)
        )
        held = [getattr(game.statement(), balance)] * is_drawn
        held += [event["statement"][balance] for event in events if balance in event.get("statement", ())]
        is_known = manifest.budget_usd is None and held
        yield left._replace(most_usd=max(held[-1], 0) * usd_per_unit) if is_known else left


def estimates(run: Run, is_forked: bool) -> Iterator[Estimate]:
    """The wallet of a node's account is not known until it has played."""
    manifest, is_drawn = run.manifest, run.manifest.backend != "live" and not is_forked
    for position, arm in enumerate(manifest.arms):
        if not arm.model or all(run.is_finished(trial) for trial in run.trials if position in trial.arms):
            continue
        with contextlib.ExitStack() as resources:
            game, config = run.host.preview(arm, resources), run.config_of(arm)
            lives = [*_lives_left(run, position, game, is_drawn)]
            if arm.agent == KAMI_AGENT:
                prompt = fixed_prompt(game, config, manifest.objective)
            else:
                prompt = bundled_prompt(Life(game, config))
        every_hours = arm.optimiser.every_hours if arm.optimiser else None
        if lives:
            yield Estimate(arm.name, config, prompt, lives, every_hours, manifest.backend == "live")
