"""From the flags of `kamigym train` to a job. It needs no torch, so that a mistake is named at once."""

from pathlib import Path
from typing import Any

from kamigym.agents.checkpoint import DESCRIPTION_FILE, Checkpoint
from kamigym.agents.loading import load_agent
from kamigym.errors import ConfigError, flag_of, unknown
from kamigym.sim.settings import DEFAULT_SCENARIOS
from kamigym.training.options import Options
from kamigym.training.recipe import Hyperparameters, Job, NativeJob, Sb3Job
from kamigym.world.scenarios.scenario import pinned

LEARNERS = "native", "sb3"
NATIVE_STEPS = 2_000_000
_SB3_STEPS = {"sim": 500_000, "fork": 4096}
_SB3_SELF_PLAY_STEPS = 50_000
_IMITATION_SHARE, _MOST_IMITATION_STEPS = 0.4, 200_000
_FOR_A_TRAINED_NETWORK = {"learning_rate": 0.0016, "exploration": 0.005, "shop_hint": 0}
# These start more slowly, and go on to find gains that are small and far ahead.
_LONG_RUN_STEPS = 10_000_000
_FOR_A_LONG_RUN = {
    "players": 512,
    "batch_size": 2048,
    "half_life_h": 240,
    "exploration": 0.02,
    "varied_meals": 24,
}


def _whole_updates(steps: int, recipe: Hyperparameters | Options) -> int:
    return -(-steps // recipe.steps_per_update) * recipe.steps_per_update


def _learner_of(checkpoint: Checkpoint) -> str:
    return "native" if checkpoint.description.format > 2 else "sb3"


def _chosen_learner(given: str | None, needs: dict[str, str]) -> str:
    """`needs` has the learner that each of some flags works with."""
    if given not in (None, *LEARNERS):
        raise unknown("learner", given, LEARNERS)
    (first, learner), *others = [
        *({f"--learner {given}": given} if given else {}).items(),
        *needs.items(),
    ] or [("", "native")]
    for flag in (flag for flag, needed in others if needed != learner):
        raise ConfigError(f"{flag} needs --learner {needs[flag]}, and {first} rules that out. Leave one out.")
    return learner


def new_job(
    keywords: dict[str, Any],
    seed: int | None = None,
    steps: int | None = None,
    backend: str | None = None,
    imitate: int | None = None,
    self_play: int | None = None,
    start_from: str | None = None,
    learner: str | None = None,
    options: dict[str, Any] | None = None,
) -> Job:
    backend, players = backend or "sim", self_play or 1
    if backend not in _SB3_STEPS:
        raise unknown("backend to train in", backend, _SB3_STEPS)
    if keywords.get("action_mode") == "dict":
        raise ConfigError("Masked PPO cannot use dict actions. Leave out --action-mode.")
    if players > 1 and keywords.get("rpc_url"):
        raise ConfigError("Self-play draws its players from a scenario. Leave out --rpc-url.")
    first = _trainable(load_agent(start_from), start_from) if start_from is not None else None
    needs = {"--backend fork": "sb3"} if backend == "fork" else {}
    needs |= {"--imitate": "sb3"} if imitate or (imitate == 0 and not learner) else {}
    needs |= {f"--start-from {start_from}": _learner_of(first)} if first else {}
    needs |= {"--memory or --set": "native"} if options else {}
    default = DEFAULT_SCENARIOS.get(keywords.get("spaces", ""), "default")
    scenario, digest = pinned(keywords.get("scenario", default))
    env = keywords | {"scenario": scenario}
    if env.get("habits"):
        env["habits"] = pinned(env["habits"])[0]
    shared: dict[str, Any] = {"seed": seed or 0, "backend": backend, "players": players, "env": env}
    shared |= {"start_from": start_from, "scenario_sha256": digest}
    if _chosen_learner(learner, needs) == "sb3":
        return _sb3_job(shared, steps, imitate)
    return _native_job(shared, steps, options or {}, first)


def _native_job(
    shared: dict[str, Any], steps: int | None, options: dict[str, Any], first: Checkpoint | None
) -> NativeJob:
    design = first and first.description.design
    defaults = _FOR_A_LONG_RUN if (steps or 0) >= _LONG_RUN_STEPS else {}
    defaults = defaults | _FOR_A_TRAINED_NETWORK | dict(design) if design else defaults
    recipe = Options.parse(defaults | options, "--set")
    if design and design != recipe.design:
        raise ConfigError(f"The network of {shared['start_from']} has {design}. Leave out what changes that.")
    worlds = max(1, recipe.players // shared["players"])
    recipe = recipe.model_copy(update={"players": worlds * shared["players"]})
    total_steps = _whole_updates(steps or NATIVE_STEPS, recipe)
    return NativeJob(**shared, total_steps=total_steps, imitation_steps=0, recipe=recipe)


def _sb3_job(shared: dict[str, Any], steps: int | None, imitate: int | None) -> Sb3Job:
    backend, players, is_trained = shared["backend"], shared["players"], shared["start_from"] is not None
    recipe = Hyperparameters.suited_to(backend, players, is_trained=is_trained)
    steps = steps or (_SB3_SELF_PLAY_STEPS if players > 1 and backend == "sim" else _SB3_STEPS[backend])
    if imitate is None:
        has_teacher = not is_trained and shared["env"].get("objective") != "quests"
        imitate = has_teacher * min(int(_IMITATION_SHARE * steps), _MOST_IMITATION_STEPS)
    if imitate > steps:
        raise ConfigError(f"--imitate is a part of the {steps:,} steps. Lower it, or raise --steps.")
    if steps - imitate < 2 * recipe.hint_steps:  # too few to unlearn the excess that the hint brings
        recipe = recipe.model_copy(update={"hint_steps": 0})
    total_steps, imitation_steps = (_whole_updates(count, recipe) for count in (steps, imitate))
    return Sb3Job(**shared, total_steps=total_steps, imitation_steps=imitation_steps, recipe=recipe)


def _trainable(checkpoint: Any, name: str | Path) -> Checkpoint:
    if not isinstance(checkpoint, Checkpoint) or checkpoint.description.format == 1:
        raise ConfigError(
            f"{name} can be played, but not trained further. Name pretrained, or a run in format 2 or later."
        )
    return checkpoint


def first_weights(job: Job, env: Any) -> dict[str, Any] | None:
    if job.start_from is None:
        return None
    checkpoint = _trainable(load_agent(job.start_from), job.start_from)
    checkpoint.check_fits(env, any_ruleset=True)
    return checkpoint.arrays


def resumed_job(
    folder: Path,
    keywords: dict[str, Any],
    steps: int | None,
    options: dict[str, Any] | None = None,
    **others: Any,
) -> Job:
    """The folder's own. The flags that were given may repeat it, but not change it."""
    checkpoint = _trainable(Checkpoint.load(folder), folder)
    training, learner = checkpoint.description.training, _learner_of(checkpoint)
    job = (Sb3Job if learner == "sb3" else NativeJob).parse(
        {key: training[key] for key in training.keys() - {"steps"}}, str(folder / DESCRIPTION_FILE)
    )
    if isinstance(job, NativeJob) and (
        job.recipe.design != checkpoint.description.design or job.recipe.players % job.players
    ):
        raise ConfigError(f"{folder / DESCRIPTION_FILE} contradicts itself. Copy it again.")
    if options and (learner == "sb3" or Options.parse(dict(job.recipe) | options, "--set") != job.recipe):
        raise ConfigError(
            f"A resumed run keeps its own options. Leave them out, or use --start-from {folder}."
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
    kept = (
        {"spaces": "v0"}
        | env
        | {
            "learner": learner,
            "seed": job.seed,
            "backend": job.backend,
            "self_play": job.players,
            "start_from": job.start_from,
        }
    )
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
