"""From the flags of `kamigym benchmark` to a finished submission."""

import hashlib
import json
import os
import platform
from collections.abc import Iterator
from decimal import Decimal
from importlib.metadata import version
from pathlib import Path
from typing import Any

import filelock
import gymnasium as gym

from kamigym.agents.batches import batch_method
from kamigym.agents.checkpoint import Checkpoint
from kamigym.agents.loading import load_agent
from kamigym.agents.planner import Planner
from kamigym.agents.scripted import Scripted
from kamigym.bench import private_paths, workers
from kamigym.bench.kami_agent.life import check_installation
from kamigym.bench.kami_agent.process import installed
from kamigym.bench.manifest import KAMI_AGENT, LLM
from kamigym.bench.parcels import agent_files
from kamigym.benchmark.folder import ENTRY_FILE, PLOT_FILE, RESULT_FILE, BenchmarkEntry, SubmissionFolder
from kamigym.benchmark.lives import FROZEN, INFORMED, OWN
from kamigym.benchmark.parts import LivesPart, play_part
from kamigym.benchmark.plot import plot
from kamigym.benchmark.scoring import result_of
from kamigym.benchmark.suites import Suite
from kamigym.children import without_keys
from kamigym.errors import ConfigError, flag_of
from kamigym.files import write_text
from kamigym.files.writing import is_leftover
from kamigym.harness.config import Knowledge, LanguageModel
from kamigym.harness.providers import Provider, api_key
from kamigym.progress import progress

BATCH_LIVES = 50
"""Whatever the number of workers, so that it cannot change a result."""
_TIMEOUT_S, _TIMEOUT_WITH_MODEL_S = 30, 1800
_BUDGET_USD = Decimal(10)
_LOCK_FILE = ".lock"


def checked_agent(name: str, suite: Suite, model: LanguageModel | None) -> Any:
    """Mistakes show here, before anything is written or spent. It also compiles what every worker needs."""
    if name == LLM and not model:
        raise ConfigError("Give an --agent, or a --model for the bundled language-model agent to use.")
    if name == KAMI_AGENT:
        check_installation(model, Knowledge())
    agent = None if name in (LLM, KAMI_AGENT) else load_agent(name)
    if model and agent and not hasattr(agent, "run_session"):
        raise ConfigError(f"{name} is a policy, and only a session agent can use a --model. Leave out one.")
    if isinstance(agent, Planner):
        raise ConfigError(
            "The planner looks ahead in a twin, and the benchmark gives none. Choose another agent."
        )
    env = gym.make("KamiBench-Sim-v1", scenario=suite.scenario)
    observation, info = env.reset(seed=0)
    if isinstance(agent, Checkpoint):
        agent.check_fits(env)
    (agent if isinstance(agent, Checkpoint) else Scripted())(observation, info["action_mask"])
    return agent


def new_entry(suite: Suite, agent: str, model: LanguageModel | None, **flags: Any) -> BenchmarkEntry:
    """A flag that is None takes its default."""
    defaults = {
        "seed": None,
        "lives": suite.lives,
        "controls": suite.has_controls,
        "timeout_s": _TIMEOUT_WITH_MODEL_S if model else _TIMEOUT_S,
        "budget_usd": _BUDGET_USD if model else None,
    }
    files = [each.content for each in agent_files(Path.cwd(), [agent])]
    fields = {
        "suite": suite.name,
        "agent": agent,
        "agent_sha256": hashlib.sha256(b"".join(files)).hexdigest() if files else "",
        "model": model and model.priced(),
        "versions": {"python": platform.python_version()}
        | {n: version(n) for n in ("kamigym", "numpy", "numba")}
        | ({KAMI_AGENT: installed().version} if agent == KAMI_AGENT else {}),
    }
    given = {name: value for name, value in flags.items() if value is not None}
    return BenchmarkEntry.parse(defaults | fields | given, "With these flags")


def planned(folder: Path, entry: BenchmarkEntry) -> SubmissionFolder:
    """The folder's own if it has one, which must be of the same entry. Nothing is written yet."""
    public = private_paths.hidden(entry)[0]
    if not os.path.exists(folder / ENTRY_FILE):  # noqa: PTH110 (never raises)
        return SubmissionFolder(folder, public)
    submission = SubmissionFolder.load(folder)
    if submission.entry.format == 1 and public.model and public.model.prices:  # it has only the first tier
        flat = public.model.prices.model_copy(update={"tiers": None})
        public = public.model_copy(update={"model": public.model.model_copy(update={"prices": flat})})
    for name, old in private_paths.hidden(submission.entry)[0]:
        if name not in ("format", "versions") and old != getattr(public, name):
            what = "version of the agent's files" if name == "agent_sha256" else flag_of(name)
            raise ConfigError(
                f"{folder} was started with another {what}. Restore that, or give --out a new folder."
            )
    return submission


def _parts_of(submission: SubmissionFolder, is_batched: bool) -> Iterator[LivesPart]:
    everyone = range(submission.entry.lives)
    for role in (role for role in submission.roles if role in (OWN, FROZEN, INFORMED)):
        size = BATCH_LIVES if is_batched or role != OWN else 1
        yield from (LivesPart(everyone[start : start + size], role) for start in everyone[::size])


def play_benchmark(
    folder: Path, entry: BenchmarkEntry, agent: Any, jobs: int | None, ray: str | None
) -> dict[str, Any]:
    """Plays what the folder lacks, and writes the result."""
    if entry.model:
        api_key(entry.model) if entry.agent == KAMI_AGENT else Provider(entry.model).close()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        names = {path.name for path in folder.iterdir() if not is_leftover(path)} - {_LOCK_FILE}
        if names and ENTRY_FILE not in names:
            raise ConfigError(f"{folder} is neither a benchmark nor an empty folder. Give --out a new one.")
        lock = filelock.FileLock(folder / _LOCK_FILE).acquire(timeout=3)
    except filelock.Timeout:
        raise ConfigError(f"Another process is playing {folder}. Wait for it, or stop it.") from None
    except OSError as error:
        raise ConfigError(f"Cannot write to the folder {folder}: {error.strerror}. Choose another.") from None
    with lock, without_keys():
        submission, paths = planned(folder, entry), private_paths.hidden(entry)[1]
        if not (folder / ENTRY_FILE).exists():
            write_text(folder / ENTRY_FILE, submission.entry.model_dump_json(indent=2) + "\n")
        every = _parts_of(submission, entry.agent == INFORMED or bool(batch_method(agent)))
        parts = [part for part in every if not part.is_played(submission)]
        tasks = [workers.WorkItem(play_part, (part, paths), part.places(submission)) for part in parts]
        total = entry.lives * len(submission.roles)
        with progress("Playing lives, controls and references", total) as update:
            update(done := total - sum(len(part.results(submission)) for part in parts))
            work = workers.Work(folder, Path.cwd(), [entry.agent], jobs or os.cpu_count() or 1)
            for task in work.on_ray(tasks, ray) if ray and tasks else work.in_processes(tasks):
                update(done := done + len(task.arguments[0].results(submission)))
        result = result_of(submission, submission.read_all())
        write_text(folder / PLOT_FILE, plot(result))
        write_text(folder / RESULT_FILE, json.dumps(result) + "\n")
    return result
