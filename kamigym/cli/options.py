"""The options that several commands share."""

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any

import typer

from kamigym.errors import unknown

Json = Annotated[bool, typer.Option("--json", help="Print one JSON object as the last line of stdout.")]
Agent = Annotated[str, typer.Option(help="idle, random, scripted, a training folder or module:attribute.")]
AnyRuleset = Annotated[
    bool, typer.Option("--any-ruleset", help="Play a checkpoint that was trained on other rules.")
]
Seed = Annotated[int, typer.Option(min=0, max=2**32 - 1, help="The seed of the first episode.")]
Backend = Annotated[str, typer.Option(help="The world to play in: sim.")]

_ENV_OPTIONS: dict[str, tuple[Any, Any, str]] = {
    "scenario": (str, "default", "default, newcomer, predators or a TOML file."),
    "horizon_days": (float, 7, "Game days in an episode."),
    "valuation": (str, "marked", "marked or realised."),
    "rivals": (str | None, None, "idle freezes the other players."),
    "verbs": (str, "core", "The set of verbs: core."),
    "objective": (str, "balance", "What is rewarded: balance."),
    "obs_mode": (str, "dict", "dict or flat."),
    "action_mode": (str, "discrete", "discrete or dict."),
    "validate": (bool, True, "Reject actions that are off the mask, or send them to revert."),
}


def with_env_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the env's keywords as flags. It receives them together, as `keywords`."""

    @functools.wraps(command)
    def run(**values: Any) -> None:
        keywords = {name: values.pop(name) for name in _ENV_OPTIONS}
        command(keywords=keywords, **values)

    own = [
        parameter
        for parameter in inspect.signature(command).parameters.values()
        if parameter.name != "keywords"
    ]
    shared = [
        inspect.Parameter(
            name,
            inspect.Parameter.KEYWORD_ONLY,
            default=default,
            annotation=Annotated[kind, typer.Option(help=text)],
        )
        for name, (kind, default, text) in _ENV_OPTIONS.items()
    ]
    run.__signature__ = inspect.Signature([*own, *shared])  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in [*own, *shared]}
    return run


def make_env(backend: str, keywords: dict[str, Any]) -> Any:
    import gymnasium as gym

    if backend != "sim":
        raise unknown("backend", backend, ["sim"])
    return gym.make("KamiBench-Sim-v0", **keywords)


def load_player(agent: str, env: Any, any_ruleset: bool) -> Any:
    from kamigym.agents import load_agent
    from kamigym.agents.checkpoint import Checkpoint

    policy = load_agent(agent)
    if isinstance(policy, Checkpoint):
        policy.check_fits(env, any_ruleset=any_ruleset)
    return policy
