"""`kamigym train`."""

import contextlib
import functools
import importlib
import shlex
import signal
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

from kamigym.cli import ending, options, output
from kamigym.errors import ConfigError, needs_extra, quoted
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


def _named_values(settings: list[str]) -> dict[str, str]:
    for setting in (setting for setting in settings if "=" not in setting):
        raise ConfigError(f"--set takes NAME=VALUE, such as learning_rate=0.001, not {quoted(setting)}.")
    return dict(setting.split("=", 1) for setting in settings)


def _learner_for(job: Any, threads: int) -> Callable[..., Any]:
    from kamigym.training.recipe import NativeJob

    is_native = isinstance(job, NativeJob)
    if threads > 1 and not is_native:
        raise ConfigError("The learner sb3 runs on one thread. Leave out --threads.")
    with needs_extra("learn" if is_native else "train"):
        module = importlib.import_module("kamigym.training.run" if is_native else "kamigym.training.sb3.run")
        for package in _USED_LATE:
            importlib.import_module(package)
    return functools.partial(module.train, threads=threads) if is_native else module.train


@options.with_keywords(*options.ENV, *options.FORK)
def command(
    keywords: dict[str, Any],
    context: typer.Context,
    seed: Annotated[int | None, _count(0, 2**32 - 1, "Of the learner and its worlds. [default: 0]")] = None,
    steps: Annotated[
        int | None,
        _count(1, 10**10, "In all, rounded up to updates. [default: 2,000,000; sb3 500,000; fork 4,096]"),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(help="A folder without a checkpoint. [default: runs/ppo-N]")
    ] = None,
    resume: Annotated[Path | None, typer.Option(help="Go on with the run in this folder.")] = None,
    start_from: Annotated[
        str | None,
        typer.Option(help="Take the first weights from pretrained, pretrained-v1 or a training folder."),
    ] = None,
    imitate: Annotated[
        int | None,
        _count(0, 10**10, "For sb3: the steps that imitate scripted. [default: two fifths, up to 200,000]"),
    ] = None,
    self_play: Annotated[
        int | None, _count(2, 64, "Put this many copies of the policy in each world.")
    ] = None,
    episodes: Annotated[
        int | None, _count(1, 10_000, "For each agent, in the comparison. [default: 30; fork 2]")
    ] = None,
    backend: Annotated[str | None, typer.Option(help="The world to train in: sim (default) or fork.")] = None,
    learner: Annotated[
        str | None,
        typer.Option(help="native (default), or sb3, which a fork and --imitate select."),
    ] = None,
    memory: Annotated[bool, typer.Option("--memory", help="Make the network recurrent.")] = False,
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", help="NAME=VALUE: an option of the native learner. Can be repeated."),
    ] = None,
    threads: Annotated[int, _count(1, 64, "For the native learner.")] = 1,
    as_json: options.Json = False,
) -> None:
    """Train masked PPO, compare it with the baselines on unseen seeds, and plot the profits."""
    from kamigym.agents.checkpoint import Checkpoint, prepare_folder
    from kamigym.training.jobs import first_weights, new_job, resumed_job

    flags: dict[str, Any] = {"seed": seed, "backend": backend, "imitate": imitate, "self_play": self_play}
    flags |= {"steps": steps, "start_from": start_from, "learner": learner}
    flags["options"] = _named_values(settings or []) | ({"memory": True} if memory else {})
    if resume and out not in (None, resume):
        raise ConfigError("A resumed run stays in its folder. Leave out --out.")
    given = {name: value for name, value in keywords.items() if options.was_given(context, name)}
    job = resumed_job(resume, given, **flags) if resume else new_job(keywords, **flags)
    with options.make_env(job.backend, job.env) as env:
        train = _learner_for(job, threads)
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
