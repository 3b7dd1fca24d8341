"""Playing whole episodes, one at a time, in any world."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import gymnasium as gym
import numpy as np

from kamigym.agents.loading import Policy
from kamigym.envs.player import player_of
from kamigym.evaluation.results import since
from kamigym.harness.config import AgentConfig
from kamigym.harness.life import Life
from kamigym.harness.session import play_session
from kamigym.meter.statement import Statement
from kamigym.text.game import Kamigotchi
from kamigym.transactions.arguments import whole_number

MAX_SEED = 2**32 - 1
"""Training uses only seeds far above this."""


@dataclass(frozen=True)
class Moment:
    """The state of an episode after its reset, or after one action."""

    info: dict[str, Any]
    elapsed_s: int
    step: tuple[Any, ...] = ()
    """Of a policy: the observation, the action before it, its reward, terminated and truncated."""


def play(env: gym.Env[Any, Any], policy: Policy, seed: int, scenario: Any = None) -> Iterator[Moment]:
    options = None if scenario is None else {"scenario": scenario}
    observation, info = env.reset(seed=whole_number("seed", seed, 0, MAX_SEED), options=options)
    if hasattr(policy, "run_session"):
        yield from _sessions(env, policy, info)
        return
    if hasattr(policy, "attach"):
        policy.attach(env)
    yield Moment(info, 0, (observation, None, 0.0, False, False))
    ended, elapsed_s = False, 0
    while not ended:
        mask = info["action_mask"]
        action = policy(observation, mask if isinstance(mask, dict) else mask.astype(bool))
        observation, reward, terminated, truncated, info = env.step(action)
        ended, elapsed_s = terminated or truncated, elapsed_s + info["elapsed"]
        yield Moment(info, elapsed_s, (observation, action, reward, terminated, truncated))


def _sessions(env: gym.Env[Any, Any], agent: Any, info: dict[str, Any]) -> Iterator[Moment]:
    """An `Agent` has a moment after each session."""
    player = player_of(env, watches_others=True)
    life, started_at = Life(Kamigotchi(player), AgentConfig()), player.now
    yield Moment(info, 0)
    while not life.end_reason:
        if life.wake(player.ends_at):
            play_session(life, agent)
        yield Moment(info | {"balance_wei": player.statement().balance_wei}, player.now - started_at)


def play_through(
    env: gym.Env[Any, Any], policy: Policy, seed: int, scenario: Any, curves: list[np.ndarray] | None
) -> Statement:
    """`curves` gets the episode's times and balances, as two rows."""
    moments, statement = play(env, policy, seed, scenario), env.get_wrapper_attr("statement")
    first, opening = next(moments), statement()
    points = [(moment.elapsed_s, moment.info["balance_wei"]) for moment in itertools.chain([first], moments)]
    if curves is not None:
        curves.append(np.array(points).T)
    return since(opening, statement())
