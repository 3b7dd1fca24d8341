"""The flags that name a chain's node, against a run's backend and what the run has pinned."""

from dataclasses import replace
from typing import Any, get_args

from kamigym.bench.folder import ForkPin, Run
from kamigym.bench.manifest import KAMIGOTCHI, Manifest
from kamigym.chain.connection import connected, find_block
from kamigym.chain.rpc.target import Target
from kamigym.envs.keywords import CHAIN_KEYWORDS
from kamigym.errors import ConfigError, flag_of


def fit_for(manifest: Manifest, chain: dict[str, Any], ray: str | None = None) -> Manifest:
    """Raises unless it can be played on its backend with these keywords. A live chain has no seeds."""
    for name in chain if manifest.game != KAMIGOTCHI else ():
        raise ConfigError(f"{flag_of(name)} is only for Kamigotchi. Leave it out.")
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


def check_fork(run: Run, chain: dict[str, Any]) -> None:
    """Before playing on: the flags must fit what the run has pinned."""
    pins = run.description.pins.fork
    if run.manifest.backend == "fork" and (
        bool(pins) != bool(chain) or any(chain.get(key, pins[key]) != pins[key] for key in pins)
    ):
        was = (
            f"forks block {pins['block']} of a node, whose URL it does not keep" if pins else "forks no node"
        )
        raise ConfigError(f"{run.folder} {was}. Give the same chain flags as at its start.")


def with_fork_pins(run: Run, chain: dict[str, Any]) -> Run:
    """A fork of a node is pinned to a block until its first world is played."""
    if run.manifest.backend != "fork" or not chain or (run.folder / "worlds").exists():
        return run
    if "rpc_url" not in chain:
        raise ConfigError("--block, --world and --account say what to fork, so they need --rpc-url.")
    target = Target(rpc_url=chain["rpc_url"], world=chain.get("world"), account=chain.get("account"))
    with connected(target) as (rpc, network):
        block = find_block(rpc, network, chain.get("block"))
    fork = {name: chain.get(name) for name in get_args(ForkPin)} | {"block": block}
    pins = run.description.pins.model_copy(update={"fork": fork})
    return replace(run, description=run.description.model_copy(update={"pins": pins}))
