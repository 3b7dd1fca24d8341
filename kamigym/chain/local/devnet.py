"""A local chain that holds a world, in our own contracts."""

import contextlib
import itertools
import secrets
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from kamigym.chain.local import image
from kamigym.chain.local.anvil import Anvil
from kamigym.chain.local.devkeys import dev_key, dev_secret
from kamigym.chain.rpc.client import Request, Rpc
from kamigym.ecs import ids
from kamigym.ecs.cells import Described
from kamigym.ecs.values import codec
from kamigym.transactions import Withdraw
from kamigym.transactions.account import BLOCK_S
from kamigym.units import GAS_PRICE_WEI
from kamigym.world.cells.entities import Entities
from kamigym.world.cells.ruleset import describe_ruleset
from kamigym.world.cells.to_cells import describe_world
from kamigym.world.rules.catalog import Catalog
from kamigym.world.state import core_rows
from kamigym.world.state.world import World

CHAIN_ID = 31_337
HISTORY_BLOCKS = 1800
RIVAL_WEI = 10**18
_PORTAL_WEI = 10**30  # more than all the shards that a world can hold
_NONCE = ids.hashed("is.config", "ENTITY_NONCE")  # from which the portal makes its ids
_ROLES = {"owner": "entity", "operator": "operator"}
_HUGE_GAS_LIMIT = 10**10  # no block is ever full, so the base fee never rises


def anvil_flags(gas_limit: int = _HUGE_GAS_LIMIT) -> list[str]:
    """Never the id of a real chain, so that nothing signed here is valid there."""
    return ["--chain-id", str(CHAIN_ID), "--gas-limit", str(gas_limit), "--no-request-size-limit"]


def _cells(described: Described) -> Iterator[tuple[str, int, bytes]]:
    for _, entity, values in described:
        for component, value in values.items():
            if value is not None:
                yield component, entity, codec(component).encode(value)


def _set_code(codes: Iterable[tuple[str, bytes]]) -> Iterator[Request]:
    return (("anvil_setCode", [address, f"0x{code.hex()}"]) for address, code in codes)


def install_contracts(rpc: Rpc) -> None:
    funding: Request = "anvil_setBalance", [image.system_address(Withdraw.spec.system), hex(_PORTAL_WEI)]
    rpc.gather([*_set_code(image.contract_code().items()), funding])


def install_world(
    rpc: Rpc, world: World, catalog: Catalog, on_kamis: Callable[[int], None] = lambda done: None
) -> None:
    """The contracts' storage is untouched, and must be empty."""

    def counted() -> Iterator[int]:
        for row in range(len(world.kamis)):
            yield row
            on_kamis(row + 1)

    rows = describe_world(world, Entities(catalog), range(len(world.accounts)), counted())
    nonce = "the nonce", _NONCE, {"value": int(world.entity_nonce)}
    cells = _cells(itertools.chain(describe_ruleset(catalog.ruleset), rows, [nonce]))
    for request in _set_code(image.cell_code(cells)):  # each is a megabyte
        rpc.gather([request])


class Devnet(contextlib.AbstractContextManager["Devnet"]):
    """It mines a block for each transaction, and one every two seconds, on the world's own clock.

    Every account gets new addresses, whose keys are in `accounts`.
    """

    def __init__(
        self,
        world: World,
        catalog: Catalog,
        *,
        port: int = 0,
        history_blocks: int = HISTORY_BLOCKS,
        on_kamis: Callable[[int], None] = lambda done: None,
    ) -> None:
        gas_limit = _HUGE_GAS_LIMIT + secrets.randbelow(10**9)  # so that each has its own first block
        flags = [*anvil_flags(gas_limit), "--timestamp", "1", "--base-fee", str(GAS_PRICE_WEI)]
        flags += ["--prune-history", str(history_blocks)]
        self.anvil = Anvil(*flags, "--block-time", str(BLOCK_S), "--mixed-mining", port=port)
        self.rpc_url, self.world = self.anvil.url, image.WORLD
        self.accounts: list[dict[str, str]] = []
        try:
            self._load(Rpc(self.rpc_url), world.copy(), catalog, on_kamis)
        except BaseException:
            self.close()
            raise

    def _load(self, rpc: Rpc, world: World, catalog: Catalog, on_kamis: Callable[[int], None]) -> None:
        funding = []
        has_keys = world.accounts["registered"] | (np.arange(len(world.accounts)) == 0)
        for number, row in enumerate(np.flatnonzero(has_keys).tolist()):
            addresses = {role: dev_key(role, number).address for role in _ROLES}
            self.accounts.append(
                addresses | {f"{role}_key": f"0x{dev_secret(role, number).hex()}" for role in _ROLES}
            )
            for role, field in _ROLES.items():
                world.accounts[row][field] = core_rows.to_words(int(addresses[role], 16))
                balance_wei = RIVAL_WEI if row else int(world.ledgers[0][f"{role}_wei"])
                funding.append(("anvil_setBalance", [addresses[role], hex(balance_wei)]))
        rpc.gather_many(funding)
        install_contracts(rpc)
        install_world(rpc, world, catalog, on_kamis)
        rpc.ask("evm_mine", world.now - BLOCK_S)
        rpc.close()

    def close(self) -> None:
        self.anvil.close()

    def __exit__(self, *_: Any) -> None:
        self.close()
