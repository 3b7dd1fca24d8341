"""From a manifest and the flags of `kamigym run` to a played run."""

import contextlib
import os
from dataclasses import replace
from pathlib import Path
from typing import Any, get_args

import gymnasium as gym

from kamigym.bench import workers
from kamigym.bench.folder import ForkPin, Run
from kamigym.bench.manifest import EXTERNAL, Manifest
from kamigym.bench.players import make_agent
from kamigym.bench.trial_runner import is_finished
from kamigym.chain.connection import find_block, find_network
from kamigym.chain.rpc.client import Rpc
from kamigym.chain.rpc.target import Target
from kamigym.envs.keywords import CHAIN_KEYWORDS
from kamigym.errors import ConfigError, flag_of
from kamigym.harness.config import LanguageModel
from kamigym.harness.providers import Provider
from kamigym.meter.inference import Prices
from kamigym.progress import progress

QUICK_DAYS, QUICK_SEEDS = {"sim": 2, "fork": 0.1, "live": 0.01}, 2


def models_from(names: list[str], base_url: str | None, prices: str | None) -> list[LanguageModel]:
    if not names and (base_url or prices):
        raise ConfigError("--base-url and --prices describe a --model. Give one.")
    if prices and not 1 <= prices.count(",") <= 3:
        raise ConfigError("--prices takes two to four numbers, such as 1,5 or 1,5,0.1,1.25.")
    table = prices and dict(zip(Prices.model_fields, prices.split(","), strict=False))
    parts = (name.partition(":") for name in names)
    return [
        LanguageModel.parse(
            {"provider": provider, "name": name, "base_url": base_url, "prices": table},
            "--model PROVIDER:NAME",
        )
        for provider, _, name in parts
    ]


def quick(manifest: Manifest) -> Manifest:
    seeds = manifest.seeds[: QUICK_SEEDS if manifest.backend == "sim" else 1]
    return manifest.changed(days=min(manifest.days, QUICK_DAYS[manifest.backend]), seeds=seeds)


def fit_for(manifest: Manifest, chain: dict[str, Any], ray: str | None = None) -> Manifest:
    """Raises unless it can be played on its backend with these keywords. A live chain has no seeds."""
    for name in chain.keys() - set(CHAIN_KEYWORDS[manifest.backend]):
        raise ConfigError(
            f"{flag_of(name)} does not apply to the backend {manifest.backend}. "
            "Leave it out, or set --backend."
        )
    if manifest.shared_world and "rpc_url" in chain:
        raise ConfigError(
            "A shared world is drawn from the scenario. Leave out --rpc-url, or set shared_world = false."
        )
    if manifest.backend != "live":
        return manifest
    if len(manifest.arms) > 1:
        names = ", ".join(repr(arm.name) for arm in manifest.arms)
        raise ConfigError(
            f"A live arm needs a wallet of its own, so a live run has one. Choose it with --arm: {names}."
        )
    if ray:
        raise ConfigError("A live run keeps its key in this process. Leave out --ray.")
    return manifest.changed(seeds=manifest.seeds[:1])


def unpinned(run: Run, chain: dict[str, Any]) -> dict[str, Any]:
    """The keywords for a `World`, which adds those that the run has pinned."""
    pins = run.description.pins.fork
    if run.manifest.backend == "fork" and (
        bool(pins) != bool(chain) or any(chain.get(key, pins[key]) != pins[key] for key in pins)
    ):
        was = (
            f"forks block {pins['block']} of a node, whose URL it does not keep" if pins else "forks no node"
        )
        raise ConfigError(f"{run.folder} {was}. Give the same chain flags as at its start.")
    return chain


def _with_fork_pins(run: Run, chain: dict[str, Any]) -> Run:
    if "rpc_url" not in chain:
        raise ConfigError("--block, --world and --account say what to fork, so they need --rpc-url.")
    target = Target(rpc_url=chain["rpc_url"], world=chain.get("world"), account=chain.get("account"))
    with contextlib.closing(Rpc(target.rpc_url)) as rpc:
        block = find_block(rpc, find_network(rpc, target), chain.get("block"))
    fork = {name: chain.get(name) for name in get_args(ForkPin)} | {"block": block}
    pins = run.description.pins.model_copy(update={"fork": fork})
    return replace(run, description=run.description.model_copy(update={"pins": pins}))


def launch(
    folder: Path, manifest: Manifest, origin: Path, chain: dict[str, Any], jobs: int | None, ray: str | None
) -> Run:
    """Plays what is left, apart from the worlds with an external arm."""
    manifest = fit_for(manifest, chain, ray)
    run = Run.plan(folder.resolve(), manifest, origin)
    if manifest.backend == "fork" and chain and not (run.folder / "worlds").exists():
        run = _with_fork_pins(run, chain)
    plots = [plot for plot in run.plots if not run.externals(plot) and not is_finished(run, plot)]
    # Mistakes show before anything is written or spent.
    for position in {position for plot in plots for position in plot.arms}:
        arm = run.manifest.arms[position]
        if arm.agent != EXTERNAL:
            make_agent(run, arm, warn=True)
        for model in run.manifest.terms_of(arm).models.values():
            Provider(model).close()
    run.save()
    if plots:
        run.check_pins()
        gym.make("KamiBench-Sim-v0", verbs=manifest.verbs).reset(seed=0)  # compiles once, not in every worker
        work = run.folder, plots, unpinned(run, chain), jobs or os.cpu_count() or 1
        with progress("Playing worlds", len(plots)) as update:
            for done, _ in enumerate(workers.on_ray(*work, ray) if ray else workers.in_processes(*work), 1):
                update(done)
    return run
