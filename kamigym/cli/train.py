"""`kamigym train`."""

import contextlib
import signal
import sys
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

from kamigym.cli import options, output
from kamigym.errors import ConfigError, needs_extra, unknown
from kamigym.progress import progress

DEFAULT_STEPS = {"sim": 500_000, "fork": 4096}
_EPISODES = {"sim": 30, "fork": 2}
PLOT_FILE = "profit.png"


@contextlib.contextmanager
def _interruptible() -> Iterator[threading.Event]:
    """The first Ctrl-C only sets the event, so that what was learned is kept."""
    interrupted = threading.Event()

    def stop(*_: Any) -> None:
        interrupted.set()
        signal.signal(signal.SIGINT, previous)

    previous = signal.signal(signal.SIGINT, stop)
    try:
        yield interrupted
    finally:
        signal.signal(signal.SIGINT, previous)


@options.with_keywords(*options.ENV, *options.FORK)
def command(
    keywords: dict[str, Any],
    seed: Annotated[
        int, typer.Option(min=0, max=2**32 - 1, help="The seed of the learner and its worlds.")
    ] = 0,
    steps: Annotated[
        int | None, typer.Option(min=1, help="Rounded up to whole updates. [default: 500,000; fork 4,096]")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(help="A folder without a checkpoint. [default: runs/ppo-N]")
    ] = None,
    episodes: Annotated[
        int | None,
        typer.Option(min=1, max=10_000, help="For each agent, in the comparison. [default: 30; fork 2]"),
    ] = None,
    backend: Annotated[str, typer.Option(help="The world to train in: sim or fork.")] = "sim",
    as_json: options.Json = False,
) -> None:
    """Train masked PPO, compare it with the baselines on unseen seeds, and plot the profits."""
    from kamigym.agents.checkpoint import prepare_folder
    from kamigym.agents.evaluation import evaluate
    from kamigym.agents.loading import Policy, baselines_for

    if backend not in DEFAULT_STEPS:
        raise unknown("backend to train in", backend, DEFAULT_STEPS)
    env, seeds = options.make_env(backend, keywords), range(episodes or _EPISODES[backend])
    if keywords["action_mode"] != "discrete":
        raise ConfigError("Masked PPO cannot use dict actions. Leave out --action-mode.")
    with needs_extra("train"):
        from kamigym.agents.plot import plot_profits
        from kamigym.agents.ppo import RECIPES, train
    per_update = RECIPES[backend].steps_per_update
    total = -(-(steps or DEFAULT_STEPS[backend]) // per_update) * per_update
    with env:
        env.reset(seed=0)  # compiles, with its message, before the bar starts
        folder = prepare_folder(out)
        with _interruptible() as interrupted, progress("Training", total) as update:
            checkpoint = train(keywords, seed, total, update, interrupted.is_set, backend)
        checkpoint.save(folder)
        if interrupted.is_set():
            print(f"Interrupted. The policy so far is in {folder}.", file=sys.stderr)
            raise typer.Exit(130)
        evaluations = {}
        policies: dict[str, Policy] = {"ppo": checkpoint, **baselines_for(keywords["verbs"])}
        for name, policy in policies.items():
            with progress(f"Evaluating {name}", len(seeds)) as update:
                evaluations[name] = evaluate(env, policy, seeds, update)
    plot_profits(evaluations, folder / PLOT_FILE)
    output.print_profits(evaluations, seeds)
    print(f"Checkpoint: {folder}\nPlot: {folder / PLOT_FILE}")
    if as_json:
        baselines = {name: output.summary(evaluations[name]) for name in policies if name != "ppo"}
        result = {"steps": total, "seed": seed, "out": str(folder), "plot": str(folder / PLOT_FILE)}
        output.print_json({**result, **output.summary(evaluations["ppo"]), "baselines": baselines})
