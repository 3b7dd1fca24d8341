"""The default learner's network in its own kernels, in torch and, if it is installed, in JAX.

Each acts on 256 observations at once, and finds the gradients of 1,024 decisions, on one core.
"""

import functools
import importlib.util
import os
import statistics
from collections.abc import Callable

import library_network
import numpy as np
from common import Runner, is_quick, rate

from kamigym.neural.network import layers_like
from kamigym.training.learner import Trainer
from kamigym.training.options import Options

ACTING, LEARNING = 256, 1024


def own(trainer: Trainer) -> tuple[Runner, Runner]:
    network, (worker,) = trainer.network, trainer.workers
    rows = [array[:ACTING].copy() for array in trainer.rollout.rows]
    turned, numbers = layers_like([each.T for each in network.weights]), np.arange(LEARNING)
    return (
        lambda: len(network.decide(worker.block, *rows, worker.memory)),
        lambda: worker.find(trainer.rollout, turned, numbers) or LEARNING,
    )


def arrays(trainer: Trainer, convert: Callable) -> list[dict]:
    """The weights, a batch to act on, and one to learn from."""
    batches = (
        library_network.as_dense(trainer.network, *(array[:count] for array in trainer.rollout.rows))
        for count in (ACTING, LEARNING)
    )
    return [
        {name: convert(a) for name, a in each.items()}
        for each in (trainer.network.weights._asdict(), *batches)
    ]


def with_torch(trainer: Trainer) -> tuple[Runner, Runner]:
    import torch

    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    weights, seen, batch = arrays(trainer, torch.tensor)
    learned = [values.requires_grad_() for values in weights.values() if values.numel()]

    @torch.no_grad()
    def act() -> int:
        logs, _ = library_network.assess(torch, torch.nn.functional, weights, seen)
        return len((logs.clip(-25).exp().cumsum(1) < torch.rand(ACTING, 1)).sum(1))

    def learn() -> int:
        torch.autograd.grad(library_network.loss(torch, torch.nn.functional, weights, batch), learned)
        return LEARNING

    return act, learn


def with_jax(trainer: Trainer) -> tuple[Runner, Runner]:
    import jax

    weights, seen, batch = arrays(trainer, jax.numpy.asarray)
    gradients = jax.jit(jax.grad(functools.partial(library_network.loss, jax.numpy, jax.nn)))
    draws = np.random.default_rng(0).random((ACTING, 1), np.float32)

    @jax.jit
    def act(weights: dict, seen: dict) -> tuple:
        logs, values = library_network.assess(jax.numpy, jax.nn, weights, seen)
        return (jax.numpy.exp(logs).cumsum(1) < draws).sum(1), values

    return (
        lambda: jax.block_until_ready(act(weights, seen)) and ACTING,
        lambda: jax.block_until_ready(gradients(weights, batch)) and LEARNING,
    )


if __name__ == "__main__":
    rounds, seconds = (1, 0.01) if is_quick(__doc__) else (5, 0.25)
    if hasattr(os, "sched_setaffinity"):  # JAX has no other way to keep to one
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    trainer = Trainer({"spaces": "v1", "scenario": "default"}, Options())
    trainer.update(0)
    makers = {"kamigym": own, "torch": with_torch} | (
        {"JAX": with_jax} if importlib.util.find_spec("jax") else {}
    )
    print("CPU microseconds for each decision\nlibrary   acting  learning")
    for name, make in makers.items():
        acting, learning = (
            statistics.median(1e6 / rate(run, seconds) for _ in range(rounds)) for run in make(trainer)
        )
        print(f"{name:8}{acting:8.2f}{learning:10.2f}", flush=True)
