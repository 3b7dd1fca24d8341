"""A chain's whole world, as a snapshot."""

from collections.abc import Sequence
from pathlib import Path

from kamigym.chain.connection import connected, find_block, open_mirror
from kamigym.chain.local.sandbox import origin_failure
from kamigym.chain.mirror.mirror import Mirror
from kamigym.chain.rpc.client import Rpc
from kamigym.chain.rpc.faults import NodeError
from kamigym.chain.rpc.keys import load_keys
from kamigym.chain.rpc.networks import Network
from kamigym.chain.rpc.target import Target
from kamigym.transactions.account import BLOCK_S
from kamigym.world.snapshots.snapshot import Origin, save_snapshot


def read_whole_world(
    rpc: Rpc, network: Network, target: Target, block: int | None, others: Sequence[str] = ()
) -> Mirror:
    """A mirror with everyone in it. Without a block, it ends at the head."""
    try:
        mirror = open_mirror(rpc, network, target, block, others)
        with mirror.showing_progress():
            mirror.watch_everyone()
        if block is not None:
            mirror.read_wallets()
    except NodeError as error:
        raise error if block is None else origin_failure(rpc, block, error) from None
    mirror.world.now = mirror.block_time + BLOCK_S
    mirror.set_next_block()
    return mirror


def capture(target: Target, block: int | None, path: Path) -> Mirror:
    """Without a block the reading follows the head, so the node need not keep any old state."""
    target = target.with_variables()
    target = target if target.account else target.for_keys(load_keys(()))
    with connected(target) as (rpc, network):
        mirror = read_whole_world(rpc, network, target, block and find_block(rpc, network, block))
    origin = Origin(
        chain_id=network.chain_id,
        world=mirror.registry.world,
        block=mirror.block,
        account=mirror.owner,
        **{f"{role}_wei": balance_wei for role, balance_wei in mirror.balances_wei().items()},
    )
    save_snapshot(path, origin, mirror.world, mirror.catalog)
    return mirror
