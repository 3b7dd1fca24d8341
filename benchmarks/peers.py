"""Other environments under random actions. Each may need its own Python, so each runs in a child process.

The child is this file: `peers.py NAME` answers each number of CPU seconds on its input with a rate.
"""

import contextlib
import importlib.metadata
import importlib.util
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from common import Runner, rate

_NOT_INSTALLED = 3
_ONE_THREAD = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "JAX_PLATFORMS": "cpu",
    "XLA_FLAGS": "--xla_cpu_multi_thread_eigen=false",
}


def gymnasium_env(name: str, chunk: int = 500) -> Runner:
    import gymnasium as gym

    env, random = gym.make(name), np.random.default_rng(0)
    env.reset(seed=0)

    def run() -> int:
        for action in random.integers(env.action_space.n, size=chunk).tolist():
            if any(env.step(action)[2:4]):
                env.reset()
        return chunk

    return run


def minigrid() -> Runner:
    return gymnasium_env("minigrid:MiniGrid-DoorKey-8x8-v0", 100)


def _load_nmmo3() -> Any:
    """Loaded as usual, its `step` binds to the C library's function of that name, and nothing moves."""
    folder = Path(str(importlib.metadata.distribution("pufferlib").locate_file("pufferlib")))
    path = next(folder.rglob("cy_nmmo3*.so"), None)
    if path is None:
        sys.exit("This PufferLib has no compiled cy_nmmo3. Install the wheel of pufferlib==2.0.2.")
    sys.setdlopenflags(sys.getdlopenflags() | os.RTLD_DEEPBIND)
    sys.path.append(str(path.parent))
    return importlib.import_module("cy_nmmo3")


def nmmo3() -> Runner:
    """One world of its default size, without its Python wrapper."""
    module, random, agents, enemies = _load_nmmo3(), np.random.default_rng(0), 1024, 2048
    observations, rewards = np.zeros((agents, 1707), np.uint8), np.zeros((agents, 10), np.float32)
    entities = np.zeros((agents + enemies, module.entity_dtype().itemsize // 4), np.intc)
    actions = np.zeros(agents, np.intc)
    sizes = {"width": 512, "height": 512, "num_players": agents, "num_enemies": enemies, "tiers": 5}
    sizes |= {"num_resources": 2048, "num_weapons": 1024, "num_gems": 512, "levels": 40}
    chances = {"teleportitis_prob": 0.001, "enemy_respawn_ticks": 2, "item_respawn_ticks": 100}
    weights = {"combat_level": 1.0, "prof_level": 1.0, "item_level": 0.5, "market": 0.01, "death": -1.0}
    world = module.Environment(
        *(observations, entities[:agents], entities[agents:], rewards, actions),
        num_envs=1,
        **{name: [value] for name, value in (sizes | chances).items()},
        **{f"reward_{name}": weight for name, weight in weights.items()},
    )
    world.reset()

    def run(ticks: int = 25) -> int:
        earlier = observations[:32].copy()
        for _ in range(ticks):
            rewards[:], actions[:] = 0, random.integers(26, size=agents)
            world.step()
        world.log()
        assert not np.array_equal(earlier, observations[:32]), "the world did not advance"
        return ticks * len(entities[:agents])  # named here, since the module does not keep them alive

    return run


def neural_mmo() -> Runner:
    """Its defaults with four maps. Only living agents count, and a world restarts when half have died."""
    import nmmo

    config = nmmo.config.Default()
    config.set("MAP_N", 4)
    env, random = nmmo.Env(config), np.random.default_rng(0)
    env.reset(seed=0)
    drawn = [env.action_space(1).sample() for _ in range(512)]

    def run() -> int:
        if 2 * len(env.agents) < config.PLAYER_N:
            env.reset()
        actions, tick = {agent: drawn[random.integers(len(drawn))] for agent in env.agents}, env.realm.tick
        env.step(actions)
        assert env.realm.tick > tick, "the world did not advance"
        return len(actions)

    return run


def craftax(worlds: int = 64) -> Runner:
    """Symbolic observations, compiled and batched by JAX, with no resets."""
    import jax
    from craftax.craftax_env import make_craftax_env_from_name

    env, random = (
        make_craftax_env_from_name("Craftax-Symbolic-v1", auto_reset=False),
        np.random.default_rng(0),
    )
    settings, keys = env.default_params, jax.random.split(jax.random.key(0), worlds)
    start = jax.jit(jax.vmap(env.reset, (0, None)), static_argnums=1)(keys, settings)[1]
    step = jax.jit(jax.vmap(lambda key, state, action: env.step(key, state, action, settings)[:2]))

    def run(ticks: int = 16) -> int:
        state = start
        for actions in random.integers(env.action_space(settings).n, size=(ticks, worlds)):
            _, state = jax.block_until_ready(step(keys, state, actions))
        assert (state.timestep == start.timestep + ticks).all(), "the worlds did not advance"
        return ticks * worlds

    return run


PEERS: dict[str, tuple[str, Callable[[], Runner]]] = {
    "nmmo3": ("pufferlib", nmmo3),
    "Neural MMO 2": ("nmmo", neural_mmo),
    "Craftax": ("craftax", craftax),
    "Minigrid": ("minigrid", minigrid),
}


class Peer:
    def __init__(self, process: subprocess.Popen[str], release: str) -> None:
        self._process, self.release = process, release

    def rate(self, cpu_s: float) -> float:
        assert self._process.stdin and self._process.stdout
        print(cpu_s, file=self._process.stdin, flush=True)
        return float(self._process.stdout.readline() or sys.exit(f"{self.release} has failed: see above."))


@contextlib.contextmanager
def started(name: str, pythons: Sequence[str]) -> Iterator[Peer | None]:
    """In the first of these interpreters that has it, if any."""
    with tempfile.TemporaryDirectory() as folder:  # Neural MMO writes its maps where it runs
        for python in pythons:
            with subprocess.Popen(
                [python, Path(__file__).resolve(), name],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                text=True,
                cwd=folder,
                env=os.environ | _ONE_THREAD,
            ) as process:
                assert process.stdout
                if release := process.stdout.readline().strip():
                    yield Peer(process, release)
                    return
            if process.returncode != _NOT_INSTALLED:
                sys.exit(f"{name} did not start in {python}: its exit code was {process.returncode}.")
        yield None


def _serve(name: str) -> None:
    package, start = PEERS[name]
    if importlib.util.find_spec(package) is None:
        sys.exit(_NOT_INSTALLED)
    answers, sys.stdout = sys.stdout, sys.stderr  # some peers print
    run = start()
    run()
    print(package, importlib.metadata.version(package), file=answers, flush=True)
    for line in sys.stdin:
        print(rate(run, float(line)), file=answers, flush=True)


if __name__ == "__main__":
    _serve(sys.argv[1])
