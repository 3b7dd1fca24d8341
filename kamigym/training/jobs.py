"""From the flags of `kamigym train` to a job. It needs no torch, so that a mistake is named at once."""

from pathlib import Path
from typing import Any

from kamigym.agents.checkpoint import DESCRIPTION_FILE, Checkpoint
from kamigym.agents.loading import load_agent
from kamigym.errors import ConfigError, flag_of, unknown
from kamigym.training.recipe import Hyperparameters, Job
from kamigym.world.scenarios.scenario import pinned

_DEFAULT_STEPS = {"sim": 500_000, "fork": 4096}
_SELF_PLAY_STEPS = 50_000
_IMITATION_SHARE, _MOST_IMITATION_STEPS = 0.4, 200_000


def _whole_updates(steps: int, recipe: Hyperparameters) -> int:
    return -(-steps // recipe.steps_per_update) * recipe.steps_per_update


def new_job(
    keywords: dict[str, Any],
    seed: int | None = None,
    steps: int | None = None,
    backend: str | None = None,
    imitate: int | None = None,
    self_play: int | None = None,
    start_from: str | None = None,
) -> Job:
    backend, players = backend or "sim", self_play or 1
    if backend not in _DEFAULT_STEPS:
        raise unknown("backend to train in", backend, _DEFAULT_STEPS)
    if keywords.get("action_mode") == "dict":
        raise ConfigError("Masked PPO cannot use dict actions. Leave out --action-mode.")
    if players > 1 and keywords.get("rpc_url"):
        raise ConfigError("Self-play draws its players from a scenario. Leave out --rpc-url.")
    recipe = Hyperparameters.suited_to(backend, players, is_trained=start_from is not None)
    steps = steps or (_SELF_PLAY_STEPS if players > 1 and backend == "sim" else _DEFAULT_STEPS[backend])
    if imitate is None:
        has_teacher = start_from is None and keywords.get("objective") != "quests"
        imitate = has_teacher * min(int(_IMITATION_SHARE * steps), _MOST_IMITATION_STEPS)
    if imitate > steps:
        raise ConfigError(f"--imitate is a part of the {steps:,} steps. Lower it, or raise --steps.")
    scenario, digest = pinned(keywords.get("scenario", "default"))
    if keywords.get("habits"):
        keywords = keywords | {"habits": pinned(keywords["habits"])[0]}
    if steps - imitate < 2 * recipe.hint_steps:  # too few to unlearn the excess that the hint brings
        recipe = recipe.model_copy(update={"hint_steps": 0})
    return Job(
        seed=seed or 0,
        total_steps=_whole_updates(steps, recipe),
        imitation_steps=_whole_updates(imitate, recipe),
        backend=backend,  # type: ignore[arg-type]
        players=players,
        start_from=start_from,
        env=keywords | {"scenario": scenario},
        scenario_sha256=digest,
        recipe=recipe,
    )


def _trainable(checkpoint: Any, name: str | Path) -> Checkpoint:
    if not isinstance(checkpoint, Checkpoint) or checkpoint.description.format == 1:
        raise ConfigError(
            f"{name} can be played, but not trained further. Name pretrained, or a run in format 2."
        )
    return checkpoint


def first_weights(job: Job, env: Any) -> dict[str, Any] | None:
    if job.start_from is None:
        return None
    checkpoint = _trainable(load_agent(job.start_from), job.start_from)
    checkpoint.check_fits(env, any_ruleset=True)
    return checkpoint.arrays


def resumed_job(folder: Path, keywords: dict[str, Any], steps: int | None, **others: Any) -> Job:
    """The folder's own. The flags that were given may repeat it, but not change it."""
    training = _trainable(Checkpoint.load(folder), folder).description.training
    job = Job.parse(
        {key: training[key] for key in training.keys() - {"steps"}}, str(folder / DESCRIPTION_FILE)
    )
    if job.env.get("rpc_url") and not keywords.get("rpc_url"):
        raise ConfigError("A checkpoint does not keep its node's URL. Give --rpc-url again.")
    env = job.env | {"rpc_url": keywords["rpc_url"]} if job.env.get("rpc_url") else job.env
    scenario, digest = pinned(keywords.pop("scenario", env["scenario"]))  # the file may have moved
    if digest != job.scenario_sha256 or (not digest and scenario != env["scenario"]):
        raise ConfigError(
            f"A resumed run keeps its own --scenario, and {scenario} is not what it started with. "
            f"Name a copy of {env['scenario']} as it was then, or use --start-from {folder}."
        )
    env = env | {"scenario": scenario}
    if keywords.get("habits"):
        keywords["habits"] = pinned(keywords["habits"])[0]
    kept = env | {
        "seed": job.seed,
        "backend": job.backend,
        "self_play": job.players,
        "start_from": job.start_from,
    }
    kept["imitate"] = job.imitation_steps
    if others.get("imitate"):
        others["imitate"] = _whole_updates(others["imitate"], job.recipe)
    for name, value in (keywords | others).items():
        if value not in (None, kept.get(name)):
            raise ConfigError(
                f"A resumed run keeps its own {flag_of(name)}. Leave that out, or use --start-from {folder}."
            )
    total_steps = _whole_updates(steps, job.recipe) if steps else job.total_steps
    if total_steps < training["steps"]:
        raise ConfigError(f"--steps is the total, and this run has made {training['steps']:,}. Give more.")
    return job.model_copy(update={"env": env, "total_steps": total_steps})
