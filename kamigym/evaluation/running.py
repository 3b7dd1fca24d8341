"""`kamigym.evaluate`, and the evaluations of the commands."""

import contextlib
import os
import sys
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import gymnasium as gym
import numpy as np

from kamigym.agents.batches import batch_method
from kamigym.agents.checkpoint import Checkpoint
from kamigym.agents.loading import as_player, load_agent
from kamigym.envs.keywords import env_id
from kamigym.errors import ConfigError
from kamigym.evaluation.episodes import MAX_SEED, play_through
from kamigym.evaluation.results import Evaluation
from kamigym.evaluation.together import play_together
from kamigym.meter.statement import Statement
from kamigym.progress import progress
from kamigym.transactions.arguments import whole_number
from kamigym.wrappers.sessions import Sessions

_WORLDS, _MOST_BYTES = 256, 2**28  # played at once


def evaluate(
    agent: Any,
    episodes: int = 200,
    seed: int = 0,
    *,
    num_envs: int = _WORLDS,
    any_ruleset: bool = False,
    **keywords: Any,
) -> Evaluation:
    """Play an episode in the simulator for each seed from `seed` on. docs/training.md has the details.

    `agent` is what `load_agent` takes or returns, or a class of policy. `keywords` are the env's.
    """
    first = whole_number("seed", seed, 0, MAX_SEED)
    seeds = range(first, first + whole_number("episodes", episodes, 1, MAX_SEED + 1 - first))
    num_envs = whole_number("num_envs", num_envs, 1, 2**31)
    player = load_agent(agent) if isinstance(agent, str | os.PathLike) else as_player(agent, "The agent")
    if isinstance(agent, type) and not batch_method(player):
        player = agent  # each episode gets its own
    scenarios = keywords.get("scenario")
    scenarios = scenarios if isinstance(scenarios, list | tuple) else ()
    if len(scenarios) > len(seeds):
        warnings.warn(f"Only the first {len(seeds)} of {len(scenarios)} scenarios are played.", stacklevel=2)
    bar = progress("Evaluating", len(seeds)) if sys.stderr.isatty() else contextlib.nullcontext(_ignore)
    env = gym.make(env_id("sim", keywords), **keywords | ({"scenario": scenarios[0]} if scenarios else {}))
    env.reset(seed=first)  # compiles, with its message, before the bar starts
    if isinstance(player, Checkpoint):
        player.check_fits(env, any_ruleset=any_ruleset)
    with bar as update:
        return evaluate_in(env, player, seeds, update, scenarios=scenarios, num_envs=num_envs)


def _ignore(done: int) -> None:
    pass


def evaluate_in(
    env: gym.Env[Any, Any],
    player: Any,
    seeds: range,
    on_episodes: Callable[[int], None] = _ignore,
    curves: list[np.ndarray] | None = None,
    scenarios: Sequence[Any] = (),
    num_envs: int = _WORLDS,
) -> Evaluation:
    """In any world. The episodes take `scenarios` in turn, and `curves` gets their times and balances."""
    keywords = spec.kwargs if (spec := env.unwrapped.spec) else {}
    if keywords.get("horizon_days", 0) is None and not isinstance(env, Sessions):
        raise ConfigError("An evaluation needs episodes that end. Set horizon_days.")
    dealt = [scenarios[number % len(scenarios)] if scenarios else None for number in range(len(seeds))]
    is_plain = env.spec and env.spec.id == env_id("sim", keywords) and not env.spec.additional_wrappers
    statements: list[Statement] = []

    def report(under_way: float = 0) -> None:
        on_episodes(len(statements) + int(under_way))

    if is_plain and not isinstance(player, type) and (batch := batch_method(player)):
        env.reset(seed=seeds[0])
        world_bytes = env.get_wrapper_attr("clone_state")().world.block.size
        size = min(num_envs, max(1, _MOST_BYTES // world_bytes))
        keywords = keywords | {"max_episode_steps": env.spec and env.spec.max_episode_steps}
        for part in (slice(start, start + size) for start in range(0, len(seeds), size)):
            keywords |= {"scenario": dealt[part]} if scenarios else {}
            statements += play_together(batch, seeds[part], keywords, report, curves)
    else:
        for seed, scenario in zip(seeds, dealt, strict=True):
            statements.append(play_through(env, as_player(player, "The agent"), seed, scenario, curves))
            report()
    return Evaluation(seeds, statements)


def evaluate_all(
    env: gym.Env[Any, Any], players: dict[str, Any], seeds: range, curves: dict[str, Any] | None = None
) -> dict[str, Evaluation]:
    """Each on the same seeds, with a progress bar."""
    whole_number("The last seed", seeds[-1], 0, MAX_SEED)
    evaluations = {}
    for name, player in players.items():
        with progress(f"Evaluating {name}", len(seeds)) as update:
            evaluations[name] = evaluate_in(env, player, seeds, update, (curves or {}).get(name))
    return evaluations
