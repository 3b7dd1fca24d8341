"""A chain's whole world, as a snapshot."""

import contextlib
from dataclasses import replace
from pathlib import Path

from kamigym.chain.faults import NodeError
from kamigym.chain.keys import load_keys
from kamigym.chain.mirror import BLOCK_S, Mirror
from kamigym.chain.rpc import Rpc
from kamigym.chain.sandbox import origin_failure
from kamigym.chain.target import URL_VARIABLE, Target, connect, default_address, find_account, find_block
from kamigym.errors import ConfigError
from kamigym.world.snapshot import Origin, save_snapshot


def read_whole_world(rpc: Rpc, target: Target, block: int | None, *, moving: bool) -> tuple[int, Mirror]:
    """The chain's id, and a mirror with everyone in it. A `moving` one ends at the head."""
    network, block = find_block(rpc, target, block, settled=not moving)
    try:
        chain = connect(rpc, target, network, block)
        mirror = Mirror(rpc, chain.registry, find_account(chain, target.account), block, moving=moving)
        with mirror.showing_progress():
            mirror.watch_everyone()
        if not moving:
            mirror.read_wallets()
    except NodeError as error:
        raise error if moving else origin_failure(rpc, block, error) from None
    mirror.world.now = mirror.block_time + BLOCK_S
    return network.chain_id, mirror


def capture(target: Target, block: int | None, path: Path) -> Mirror:
    """Without a block the reading follows the head, so the node need not keep any old state."""
    target = target.with_variables()
    if not target.rpc_url:
        raise ConfigError(f"Name the node to read, with --rpc-url or {URL_VARIABLE}.")
    account = target.account or default_address(target, load_keys(()))
    with contextlib.closing(Rpc(target.rpc_url)) as rpc:
        chain_id, mirror = read_whole_world(
            rpc, replace(target, account=account), block, moving=block is None
        )
    origin = Origin(
        chain_id=chain_id,
        world=mirror.registry.world,
        block=mirror.block,
        account=mirror.owner,
        operator_wei=mirror.wallets[mirror.operator].balance_wei,
        owner_wei=mirror.wallets[mirror.owner].balance_wei * (mirror.owner != mirror.operator),
    )
    save_snapshot(path, origin, mirror.world, mirror.catalog)
    return mirror
