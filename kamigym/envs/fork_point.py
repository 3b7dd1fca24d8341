"""Where a fork's episodes start: a block of another chain, or a scenario in our own contracts."""

import contextlib
import os
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from kamigym.chain.capture import read_whole_world
from kamigym.chain.connection import find_block, on_first_fitting
from kamigym.chain.local import devnet, image
from kamigym.chain.local.devkeys import dev_key
from kamigym.chain.local.sandbox import Sandbox
from kamigym.chain.mirror.mirror import Mirror
from kamigym.chain.rpc.client import Rpc, number
from kamigym.chain.rpc.keys import Key
from kamigym.chain.rpc.registry import Registry
from kamigym.chain.rpc.target import Target
from kamigym.errors import ChainError, ConfigError
from kamigym.sim.batch import first_world
from kamigym.sim.setup import Setup
from kamigym.transactions.arguments import whole_number
from kamigym.world.state import core_rows
from kamigym.world.state.world import World


class ForkPoint:
    sandbox: Sandbox
    keys: dict[str, Key]
    """By address. Any other sender is impersonated."""
    _mirror: Mirror
    _mark: str
    _setup: Setup
    """Its episodes start in the mirror's world, row for row."""

    def rewind(self, seed: int | None, random: np.random.Generator) -> Mirror:
        """The node and a new mirror at the fork point, with the rivals' intentions drawn from the seed."""
        return self._rewound(first_world(self._setup, int(random.integers(2**63)) if seed is None else seed))

    def _rewound(self, start: World) -> Mirror:
        self.sandbox.rewind(self._mark)
        self._mark, mirror = self.sandbox.mark(), self._mirror.copy()
        mirror.adopt(start)
        return mirror


class ChainPoint(ForkPoint):
    def __init__(self, setup: Setup, target: Target, block: int | None, others: Sequence[str] = ()) -> None:
        if setup.eras or setup.scenario.drift:
            raise ConfigError(
                "Events and drift cannot change another chain's rules. Leave out them or the rpc_url."
            )
        origin, network = on_first_fitting(target, lambda *both: both)
        # In batches from the origin, where anvil would ask for one slot at a time.
        mirror = self._mirror = read_whole_world(
            origin, network, target, find_block(origin, network, block), others
        )
        mirror.fill_wallets()
        for other in map(mirror.for_agent, range(1, 1 + len(others))):
            other.read_wallets()
            other.fill_wallets()
        self._setup, self.keys = setup.opening(mirror.world, mirror.catalog, as_it_is=True), {}
        self.sandbox = Sandbox(origin, mirror.block)
        mirror.rpc, self._mark = self.sandbox.rpc, self.sandbox.mark()


class ScenarioPoint(ForkPoint):
    """A seed gives the simulator's world for that seed. Without one, the last world is played again."""

    def __init__(self, setup: Setup) -> None:
        self._scenario, self._key = setup, dev_key("operator", 0)
        self.sandbox, self.keys = Sandbox(), {self._key.address: self._key}
        self._seed: int | None = None
        try:
            devnet.install_contracts(self.sandbox.rpc)
            self._mark = self.sandbox.mark()
        except BaseException:
            self.sandbox.close()
            raise

    def rewind(self, seed: int | None, random: np.random.Generator) -> Mirror:
        if seed is None and self._seed is not None:
            return super().rewind(None, random)
        seed = int(random.integers(2**62, 2**63)) if seed is None else seed
        start = first_world(self._scenario, seed)
        if self._seed is None or (seed != self._seed and not self._scenario.is_fixed):
            self._load(start, self.sandbox.rpc)
            self._seed = seed
        return self._rewound(start)

    def _load(self, world: World, rpc: Rpc) -> None:
        self.sandbox.rewind(self._mark)
        world.accounts[0]["operator"] = core_rows.to_words(int(self._key.address, 16))
        devnet.install_world(rpc, world, self._scenario.catalog)
        self._mark, block = self.sandbox.mark(), number(rpc.ask("eth_blockNumber"))
        holders = [core_rows.from_words(words) for words in world.accounts["entity"]]
        registry, others = Registry(rpc, image.WORLD, block), holders[1 : len(world.ledgers)]
        self._mirror = Mirror(rpc, registry, holders[0], block, moving=False, others=others)
        for row in np.flatnonzero(~world.accounts["registered"][: len(world.ledgers)]).tolist():
            self._mirror.newcomers[row] = core_rows.from_words(world.accounts[row]["operator"])
        self._mirror.watch(holders=holders, kamis=world.kamis["index"].tolist(), everyone=True)
        self._mirror.refresh()
        self._setup = self._scenario.starting_from(world)


class Fork:
    """An env's fork point. It is made at the first `rewind`, and again after a `close`."""

    def __init__(self, setup: Setup, target: Target, block: Any, others: Sequence[str] = ()) -> None:
        self.setup, self._target, self._others = setup, target, others
        self._block = None if block is None else whole_number("block", block, 0, 2**63 - 1)
        self.point: Any = None
        self._process = 0  # that made the point

    @property
    def is_open(self) -> bool:
        return self.point is not None

    def __getstate__(self) -> dict[str, Any]:
        if self.is_open:
            raise ConfigError("A running fork cannot be copied. Copy it before reset(), or copy its twin().")
        return vars(self)

    def rewind(self, seed: int | None, random: np.random.Generator, scenario: Any = None) -> Mirror:
        if scenario is not None:
            self.setup = self.setup.with_scenario(scenario)
            self.close()
        with self.closing_on_failure():
            if not self.is_open and self._target.rpc_url:
                self.point = ChainPoint(self.setup, self._target, self._block, self._others)
            self.point, self._process = self.point or ScenarioPoint(self.setup), os.getpid()
            mirror: Mirror = self.point.rewind(seed, random)
        return mirror

    @contextlib.contextmanager
    def closing_on_failure(self) -> Iterator[None]:
        """After a failure half-way the node and the world may differ, so the next reset starts anew."""
        if self.is_open and self._process != os.getpid():
            raise ConfigError(
                "A running fork cannot be copied to a child process. Make the env in the child."
            )
        try:
            yield
        except BaseException as error:
            is_explained = self.is_open and isinstance(error, ChainError)
            cause = self.point.sandbox.explained(error) if is_explained else error
            self.close()
            if cause is error:
                raise
            raise cause from None

    def close(self) -> None:
        point, self.point = self.point, None
        if point and self._process == os.getpid():  # a child leaves its parent's node alone
            point.sandbox.close()
