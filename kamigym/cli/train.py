"""`kamigym train`."""

import contextlib
import importlib
import shlex
import signal
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

from kamigym.cli import ending, options, output
from kamigym.errors import ConfigError, needs_extra
from kamigym.progress import progress

_EPISODES = {"sim": 30, "fork": 2}
_USED_LATE = ("tensorboard", "matplotlib")  # a missing one must not be found only after the training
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


def _count(least: int, most: int, text: str) -> Any:
    return typer.Option(min=least, max=most, help=text)


@options.with_keywords(*options.ENV, *options.FORK)
def command(
    keywords: dict[str, Any],
    context: typer.Context,
    seed: Annotated[int | None, _count(0, 2**32 - 1, "Of the learner and its worlds. [default: 0]")] = None,
    steps: Annotated[
        int | None,
        _count(1, 10**10, "In all, rounded up to updates. [default: 500,000; self-play 50,000; fork 4,096]"),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(help="A folder without a checkpoint. [default: runs/ppo-N]")
    ] = None,
    resume: Annotated[Path | None, typer.Option(help="Go on with the run in this folder.")] = None,
    start_from: Annotated[
        str | None, typer.Option(help="Take the first weights from pretrained, or a training folder.")
    ] = None,
    imitate: Annotated[
        int | None,
        _count(0, 10**10, "How many of the steps imitate scripted. [default: two fifths, up to 200,000]"),
    ] = None,
    self_play: Annotated[
        int | None, _count(2, 64, "Put this many copies of the policy in each world.")
    ] = None,
    episodes: Annotated[
        int | None, _count(1, 10_000, "For each agent, in the comparison. [default: 30; fork 2]")
    ] = None,
    backend: Annotated[str | None, typer.Option(help="The world to train in: sim (default) or fork.")] = None,
    as_json: options.Json = False,
) -> None:
    """Train masked PPO, compare it with the baselines on unseen seeds, and plot the profits."""
    from kamigym.agents.checkpoint import Checkpoint, prepare_folder
    from kamigym.training.jobs import first_weights, new_job, resumed_job

    flags = {"seed": seed, "backend": backend, "imitate": imitate, "self_play": self_play}
    flags |= {"steps": steps, "start_from": start_from}
    if resume and out not in (None, resume):
        raise ConfigError("A resumed run stays in its folder. Leave out --out.")
    given = {name: value for name, value in keywords.items() if options.was_given(context, name)}
    job = resumed_job(resume, given, **flags) if resume else new_job(keywords, **flags)  # type: ignore[arg-type]
    with options.make_env(job.backend, job.env) as env:
        with needs_extra("train"):
            from kamigym.training.run import train

            for package in _USED_LATE:
                importlib.import_module(package)
        env.reset(seed=0)  # compiles, with its message, before the bar starts
        weights = None if resume else first_weights(job, env)
        folder, ruleset = resume or prepare_folder(out), env.unwrapped.ruleset_fingerprint
        if resume and Checkpoint.load(resume).description.ruleset != ruleset:
            raise ConfigError(f"{resume} was trained on other rules. Use --start-from {resume}.")
        with _interruptible() as interrupted, progress("Training", job.total_steps) as update:
            checkpoint = train(job, folder, ruleset, weights, update, interrupted.is_set)
        if interrupted.is_set():
            advice = f"Go on with: kamigym train --resume {shlex.quote(str(folder))}"
            ending.interrupted(as_json, advice, out=str(folder))
        result = _compare(checkpoint, env, range(episodes or _EPISODES[job.backend]), folder)
    if as_json:
        output.print_json({"steps": checkpoint.description.training["steps"], "seed": job.seed, **result})


def _compare(checkpoint: Any, env: Any, seeds: range, folder: Path) -> dict[str, Any]:
    from kamigym.agents.loading import baselines_for
    from kamigym.evaluation.plot import plot_profits
    from kamigym.evaluation.running import evaluate_all

    baselines = baselines_for(env.spec.kwargs["verbs"])
    curves: dict[str, Any] = {name: [] for name in ("ppo", *baselines)}
    evaluations = evaluate_all(env, {"ppo": checkpoint, **baselines}, seeds, curves)
    plot_profits(curves, folder / PLOT_FILE)
    output.print_profits(evaluations)
    print(f"Checkpoint: {folder}\nPlot: {folder / PLOT_FILE}")
    summaries = {name: output.summary(evaluations[name]) for name in baselines}
    paths = {"out": str(folder), "plot": str(folder / PLOT_FILE)}
    return {**paths, **output.summary(evaluations["ppo"]), "baselines": summaries}
