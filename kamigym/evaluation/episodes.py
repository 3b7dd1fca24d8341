"""Playing whole episodes, and what they say about a player."""

import itertools
import math
import statistics
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

import gymnasium as gym

from kamigym.agents.loading import Policy
from kamigym.envs.player import player_of
from kamigym.errors import ConfigError
from kamigym.harness.config import AgentConfig
from kamigym.harness.life import Life
from kamigym.harness.session import play_session
from kamigym.meter.statement import Statement
from kamigym.progress import progress
from kamigym.text.game import Kamigotchi
from kamigym.transactions.arguments import whole_number
from kamigym.wrappers.sessions import Sessions

MAX_SEED = 2**32 - 1
"""Training uses only seeds far above this."""


@dataclass(frozen=True)
class Moment:
    """The state of an episode after its reset, or after one action."""

    info: dict[str, Any]
    elapsed_s: int
    step: tuple[Any, ...] = ()
    """Of a policy: the observation, the action before it, its reward, terminated and truncated."""


def play(env: gym.Env[Any, Any], policy: Policy, seed: int) -> Iterator[Moment]:
    observation, info = env.reset(seed=whole_number("seed", seed, 0, MAX_SEED))
    if hasattr(policy, "run_session"):
        yield from _live(env, policy, info)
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


def _live(env: gym.Env[Any, Any], agent: Any, info: dict[str, Any]) -> Iterator[Moment]:
    """An `Agent` has a moment after each session."""
    seat = player_of(env, watches_others=True)
    life, started_at = Life(Kamigotchi(seat), AgentConfig()), seat.now
    yield Moment(info, 0)
    while not life.end_reason:
        if life.wake(seat.ends_at):
            play_session(life, agent)
        yield Moment(info | {"balance_wei": seat.statement().balance_wei}, seat.now - started_at)


@dataclass(frozen=True)
class Episode:
    statement: Statement
    times_s: list[int]
    balances_wei: list[int]


def _t_quantile(freedom: int) -> float:
    """Student's t at 97.5%: exact for 1 and 2 degrees of freedom, then a series that is within 1%."""
    if freedom <= 2:
        return (12.706, 4.303)[freedom - 1]
    return 1.959964 + 2.372272 / freedom + 2.822499 / freedom**2 + 2.555849 / freedom**3


def ci95(values: Sequence[float]) -> float:
    """Half the width of the 95% interval of the mean; 0 with one value, which gives none."""
    if len(values) < 2:
        return 0
    return _t_quantile(len(values) - 1) * statistics.stdev(values) / math.sqrt(len(values))


@dataclass(frozen=True)
class Evaluation:
    episodes: list[Episode]

    def mean(self, field: str) -> int:
        """Of a field of the final statements."""
        return sum(getattr(episode.statement, field) for episode in self.episodes) // len(self.episodes)

    @property
    def quests(self) -> float:
        return statistics.mean(episode.statement.quests for episode in self.episodes)

    @property
    def ci95_wei(self) -> int:
        return round(ci95([episode.statement.profit_wei for episode in self.episodes]))

    def lead_over(self, other: "Evaluation", field: str = "profit_wei") -> tuple[float, float]:
        """The mean difference on the same seeds, and half its 95% interval."""
        pairs = zip(self.episodes, other.episodes, strict=True)
        leads = [getattr(ours.statement, field) - getattr(theirs.statement, field) for ours, theirs in pairs]
        return statistics.fmean(leads), ci95(leads)

    @property
    def ci95_quests(self) -> float:
        return ci95([episode.statement.quests for episode in self.episodes])


def _since(opening: Statement, closing: Statement) -> Statement:
    """An episode on a live chain starts with the balance that the life has reached."""
    flows = {field.name for field in fields(Statement)} - {
        "balance_wei",
        "seed_wei",
        "spendable_wei",
        "session_floor_wei",
    }
    changes = {name: getattr(closing, name) - getattr(opening, name) for name in flows}
    return replace(closing, seed_wei=opening.balance_wei, **changes)


def evaluate(
    env: gym.Env[Any, Any],
    policy: Policy,
    seeds: range,
    on_episodes: Callable[[int], None] = lambda done: None,
) -> Evaluation:
    if env.spec and env.spec.kwargs.get("horizon_days", 0) is None and not isinstance(env, Sessions):
        raise ConfigError("An evaluation needs episodes that end. Set horizon_days.")
    episodes = []
    for seed in seeds:
        moments, statement = play(env, policy, seed), env.get_wrapper_attr("statement")
        first, opening = next(moments), statement()
        curve = [
            (moment.elapsed_s, moment.info["balance_wei"]) for moment in itertools.chain([first], moments)
        ]
        times_s, balances_wei = map(list, zip(*curve, strict=True))
        episodes.append(Episode(_since(opening, statement()), times_s, balances_wei))
        on_episodes(len(episodes))
    return Evaluation(episodes)


def evaluate_all(env: gym.Env[Any, Any], policies: dict[str, Policy], seeds: range) -> dict[str, Evaluation]:
    """Each on the same seeds, with a progress bar."""
    evaluations = {}
    for name, policy in policies.items():
        with progress(f"Evaluating {name}", len(seeds)) as update:
            evaluations[name] = evaluate(env, policy, seeds, update)
    return evaluations
