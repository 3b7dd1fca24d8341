"""The default learner: PPO with a discount by game time. docs/training.md explains each choice."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from kamigym.envs.vector import SimVectorEnv
from kamigym.neural.decisions import LOSS, add_gradients
from kamigym.neural.network import PolicyNetwork, layers_like
from kamigym.neural.passes import BLOCK, Layers, new_block
from kamigym.sim.reset import DERIVED_SEEDS
from kamigym.sim.settings import Settings
from kamigym.training.options import Options
from kamigym.training.shaping import Shaper
from kamigym.training.soap import Soap
from kamigym.training.worlds import make_worlds, scenarios_for

_STAGGERED_UPDATES = 24  # in which the worlds start again in turn, so that they come to differ in age
_HINT_FROM, _HINT_UNTIL, _FULL_RATE_UNTIL, _LEAST_RATE = 0.03, 0.4, 0.3, 0.03


class Rollout:
    """Arrays of `[step, player]`. A player is idle while it sleeps, and in the step that resets its world."""

    def __init__(self, network: PolicyNetwork, steps: int, players: int, noted: int) -> None:
        self.rows = network.new_rows((steps + 1) * players)
        self.inputs, self.menus, self.decisions = (
            array.reshape(steps + 1, players, *array.shape[1:]) for array in self.rows
        )
        self.noted = np.zeros((steps + 1, players, noted), np.float32)
        self.rewards, self.elapsed_s = np.zeros((2, steps, players), np.float32)
        self.is_over = np.zeros((steps + 1, players), bool)


def judge(rollout: Rollout, shaper: Shaper, options: Options, hint_weight: float) -> float:
    """Give each decision its advantage and its value's target. Returns the advantages' spread."""
    was_over, is_over, decides = rollout.is_over[:-1], rollout.is_over[1:], rollout.menus[:, :, 0] > 0
    decisions, (rewards, hints) = rollout.decisions, shaper.pay(rollout.noted, rollout.rewards, is_over)
    discounts = 0.5 ** (rollout.elapsed_s / (3600 * options.half_life_h)) * ~(is_over | was_over)
    discounts *= np.where(decides[:-1], options.step_discount, 1)
    values, carried = decisions["value"], discounts * np.where(decides[1:], options.gae_lambda, 1)
    advantages = rewards * ~was_over + discounts * values[1:] - values[:-1]
    for step in reversed(range(len(advantages) - 1)):
        advantages[step] += carried[step] * advantages[step + 1]
    decisions["target"][:-1], decisions["follows"][1:] = advantages + values[:-1], ~was_over
    advantages += hints * hint_weight  # kept from the critic, which would learn to cancel it
    counted = advantages[decides[:-1]] if decides[:-1].any() else advantages
    decisions["advantage"][:-1] = (advantages - counted.mean()) / (counted.std() + 1e-8)
    return float(counted.std())


class Gradients:
    """Of PPO's loss, with one thread's scratch."""

    def __init__(self, network: PolicyNetwork) -> None:
        self.network, self.sums, self.loss = network, layers_like(network.weights), np.zeros(1, LOSS)
        self.block, self.d_block = new_block(network.weights), new_block(network.weights)

    def weigh(self, options: Options, spread: float, bonus_weight: float) -> None:
        self.loss[:] = 0
        self.loss["clip"], self.loss["bonus"] = options.clip, options.exploration * bonus_weight
        self.loss["value_weight"] = options.value_weight / max(spread, 0.05)

    def find(self, rollout: Rollout, turned: Layers, numbers: np.ndarray) -> None:
        """`turned` has the transposed weights."""
        for values in self.sums:
            values.fill(0)
        (inputs, menus, decisions), network = rollout.rows, self.network
        matrices = map(tuple, (network.weights, turned, self.sums, self.block, self.d_block))
        arguments: Any = *matrices, inputs, menus, network.choices, decisions, numbers, self.loss
        add_gradients(*arguments)


class Worker(Gradients):
    """One thread's worlds."""

    def __init__(
        self, envs: SimVectorEnv, network: PolicyNetwork, span: slice, random: np.random.Generator
    ) -> None:
        super().__init__(network)
        self.envs, self.span, self.random = envs, span, random
        count = span.stop - span.start
        self.memory, self.is_over = np.zeros((count, network.memory_size), np.float32), np.zeros(count, bool)
        self.so_far, self.returns = np.zeros(count), deque[float](maxlen=count)
        self.seen, self.info = envs.reset(seed=int(random.integers(DERIVED_SEEDS, 2**63 - count)))

    def restart(self, worlds: np.ndarray) -> None:
        self.seen, self.info = self.envs.reset(options={"reset_mask": worlds})
        players = worlds.repeat(len(self.is_over) // len(worlds))
        self.memory[players] = self.is_over[players] = self.so_far[players] = 0

    def play(self, rollout: Rollout, noted: np.ndarray) -> None:
        span, count, steps = self.span, len(self.is_over), len(rollout.rewards)
        rollout.decisions["draw"][:, span] = self.random.random((steps + 1, count), np.float32)
        for step in range(steps + 1):
            rows = inputs, menus, decisions = (
                rollout.inputs[step, span], rollout.menus[step, span], rollout.decisions[step, span]
            )  # fmt: skip
            seen = self.seen.reshape(count, -1)
            self.network.read(seen, self.info["action_mask"].reshape(count, -1), inputs, menus)
            menus[self.is_over | ~np.ravel(self.info.get("awake", True)), 0] = 0
            memory = self.network.decide(self.block, *rows, self.memory)
            rollout.noted[step, span], rollout.is_over[step, span] = seen[:, noted], self.is_over
            if step == steps:  # this pass was only for the values
                return
            actions = decisions["action"].reshape(self.info["elapsed"].shape)
            self.seen, rewards, died, timed_out, self.info = self.envs.step(actions)
            rollout.rewards[step, span], rollout.elapsed_s[step, span] = (
                rewards.ravel(),
                self.info["elapsed"].ravel(),
            )
            self.so_far += rewards.ravel()
            self.memory, was_over, self.is_over = memory, self.is_over, (died | timed_out).ravel()
            if was_over.any():
                self.returns.extend(self.so_far[was_over & ~self.is_over])
                self.memory[was_over] = self.so_far[was_over & ~self.is_over] = 0


class Trainer:
    """With the same seed and number of threads, it learns the same weights."""

    def __init__(
        self,
        keywords: dict[str, Any],
        options: Options,
        seed: int = 0,
        *,
        arrays: dict[str, np.ndarray] | None = None,
        updates: int = 0,
        players_per_world: int = 1,
        threads: int = 1,
    ) -> None:
        """`keywords` are the env's. After `updates`, it starts in other worlds than it did at first."""
        settings, self.random = Settings.from_keywords(keywords), np.random.default_rng([seed, updates])
        self.options, self.updates, self._first_update = options, updates, updates
        self.network = (
            PolicyNetwork(settings.layout, options.design, arrays)
            if arrays
            else PolicyNetwork.untrained(settings.layout, options.design, self.random)
        )
        self.optimiser, self.shaper = Soap(self.network.weights._asdict()), Shaper(settings, options)
        self.rollout = Rollout(self.network, options.rollout_steps, options.players, len(self.shaper.columns))
        scenarios, worlds = scenarios_for(settings, options, seed), options.players // players_per_world
        self.workers = []
        for numbers in np.array_split(np.arange(worlds), min(threads, worlds)):
            envs = make_worlds(keywords, scenarios, len(numbers), players_per_world)
            span = slice(int(numbers[0]) * players_per_world, int(numbers[-1] + 1) * players_per_world)
            self.workers.append(Worker(envs, self.network, span, self.random.spawn(1)[0]))
        self._pool = ThreadPoolExecutor(threads, "kamigym")
        if not arrays:
            self._on_each(self._play)
            self.network.fit_scaling(self.rollout.rows[0])

    def close(self) -> None:
        self._pool.shutdown()

    def _on_each(self, job: Callable[..., None], *arguments: Any) -> None:
        ours, *others = zip(self.workers, *arguments, strict=True)
        pending = [self._pool.submit(job, *each) for each in others]
        job(*ours)
        for future in pending:
            future.result()

    def _play(self, worker: Worker) -> None:
        numbers, age = np.arange(worker.envs.num_envs), self.updates - self._first_update
        is_young = numbers < int(self.options.young_share * len(numbers))  # they practise the opening
        if (chosen := is_young | (numbers * _STAGGERED_UPDATES // len(numbers) == age)).any():
            worker.restart(chosen)
        worker.play(self.rollout, self.shaper.columns)

    def _batches(self) -> list[np.ndarray]:
        """Each is rows of `BLOCK` decisions. With memory a row is a run of one player's."""
        options, numbers = self.options, np.arange(self.options.steps_per_update)
        runs = numbers.reshape(-1, options.players).T if options.memory else self.random.permutation(numbers)
        blocks = self.random.permutation(runs.reshape(-1, BLOCK))
        return np.array_split(blocks, max(1, len(numbers) // options.batch_size))

    def update(self, progress: float) -> dict[str, float]:
        """One rollout, and one pass of learning over it. `progress` runs from 0 to 1 over the training."""
        options, weights, workers = self.options, self.network.weights, self.workers
        self._on_each(self._play)
        hint_weight = (progress >= _HINT_FROM) * max(_HINT_UNTIL - progress, 0) / (_HINT_UNTIL - _HINT_FROM)
        spread = judge(self.rollout, self.shaper, options, hint_weight)
        self.updates += 1
        rate = options.learning_rate * min(1, max((1 - progress) / (1 - _FULL_RATE_UNTIL), _LEAST_RATE))
        for worker in workers:
            worker.weigh(options, spread, 1 - progress)
        turned = layers_like([values.T for values in weights])
        for batch in self._batches():
            for copy, values in zip(turned, weights, strict=True):
                copy[:] = values.T
            shares = [share.ravel() for share in np.array_split(batch, len(workers))]
            self._on_each(lambda worker, share: worker.find(self.rollout, turned, share), shares)
            sums = [sum(parts[1:], parts[0]) for parts in zip(*(each.sums for each in workers), strict=True)]
            self.optimiser.step(Layers(*sums)._asdict(), rate * min(1, self.updates / 4))
        return self._figures() | {"train/learning_rate": rate}

    def _figures(self) -> dict[str, float]:
        decisions = max(1, int(np.count_nonzero(self.rollout.menus[:-1, :, 0])))
        sums = {
            key: sum(each.loss[key][0] for each in self.workers) for key in ("kl", "entropy", "value_error")
        }
        figures = {"train/approx_kl": sums["kl"] / decisions, "train/entropy": sums["entropy"] / decisions}
        figures["train/value_loss"] = sums["value_error"] / self.options.steps_per_update
        if returns := [value for worker in self.workers for value in worker.returns]:
            figures["rollout/ep_rew_mean"] = np.mean(returns)
        return {name: float(value) for name, value in figures.items()}
