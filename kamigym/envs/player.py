"""One agent's handle on a world of any kind. Wrappers, tools and the harness reach an env only through it."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from kamigym.engine.call import from_call
from kamigym.engine.routes import CHAIN_ONLY, ROUTES
from kamigym.envs.recent_actions import PlayerAction
from kamigym.errors import ConfigError
from kamigym.meter.books import quote
from kamigym.meter.statement import Statement
from kamigym.meter.tariff import fee_wei
from kamigym.sim.batch import Batch
from kamigym.sim.settings import Settings
from kamigym.sim.setup import Setup
from kamigym.sim.step_parts import advance
from kamigym.transactions import Transaction, Wait
from kamigym.transactions.account import LONGEST_WAIT_S, SHORTEST_WAIT_S
from kamigym.world.rules.catalog import Catalog
from kamigym.world.state.core_rows import from_words
from kamigym.world.state.offchain import Plan
from kamigym.world.state.world import World


class Wallets(NamedTuple):
    """An address that is both owner and operator shows its ETH under both names."""

    owner: int
    operator: int
    """Before registration, the address that `Register` should name. 0 if a live env has no key for one."""
    owner_wei: int
    operator_wei: int


def _knows_all(kamis: Collection[int], nodes: Collection[int], everyone: bool) -> None:
    pass


@dataclass(frozen=True)
class Player:
    """An env makes it of its own methods, so it holds no state, and is copied together with the env."""

    env: Any
    settings: Settings
    row: int
    batch: Callable[[], Batch]
    submit: Callable[[Transaction], dict[str, Any]]
    """Returns the step's `info`."""
    statement: Callable[[], Statement]
    bill: Callable[[int], None]
    """Wei, for inference. No step's reward will include it."""
    recent_actions: Callable[[], list[PlayerAction]]
    """Of the other players, oldest first."""
    place: Callable[[], dict[str, Any]] = dict
    """What an audit needs of a live chain."""
    session_end: Callable[[], int] | None = None
    """Only a live chain has one, in place of a horizon."""
    can_send: Callable[[], bool] | None = None
    """Only a live chain may lack a key to sign with."""
    missing_systems: Callable[[], frozenset[str]] | None = None
    chain_refusal: Callable[[Transaction], str] | None = None
    """A fork and a live chain have these two, and only a live chain the next."""
    live_wallets: Callable[[], Wallets] | None = None
    live_gas_limit: Callable[[Transaction], int] | None = None
    look_up: Callable[[Collection[int], Collection[int], bool], None] = _knows_all
    """Have `world` hold these kamis, those on these nodes, or everyone. A live chain's holds only a part."""
    sent_by_others: Callable[[int], list[dict[str, str]]] | None = None
    """What a live env has sent after a block without being asked: a keeper's transactions, and approvals."""
    agents_actions: Callable[[], list[PlayerAction]] = list
    """The part of `recent_actions` that the other agents of a shared world have sent."""

    @property
    def can_rewind(self) -> bool:
        return self.session_end is None

    @property
    def setup(self) -> Setup:
        return self.batch().setup

    @property
    def world(self) -> World:
        return self.batch().world(0)

    @property
    def catalog(self) -> Catalog:
        return self.setup.catalog_in(self.world)

    @property
    def published(self) -> Catalog:
        return self.setup.published_in(self.world)

    @property
    def now(self) -> int:
        return int(self.world.now)

    @property
    def ends_at(self) -> int:
        return self.session_end() if self.session_end else int(self.world.ends_at)

    def wallets(self) -> Wallets:
        if self.live_wallets:
            return self.live_wallets()
        account, ledger = self.world.accounts[self.row], self.world.ledgers[self.row]
        owner, operator = from_words(account["entity"]), from_words(account["operator"])
        operator_wei = int(ledger["operator_wei"])
        return Wallets(
            owner, operator, operator_wei if owner == operator else int(ledger["owner_wei"]), operator_wei
        )

    def fee_limit_wei(self, transaction: Transaction) -> int:
        """The ETH that its signer must hold for gas, besides any that it carries."""
        if isinstance(transaction, Wait):
            return 0
        tariff = self.setup.tariff
        if self.live_gas_limit:
            gas_limit = self.live_gas_limit(transaction)
        else:
            calls = self.batch().to_call(0, transaction, self.row)
            gas_limit = quote(self.world, self.catalog.rules, tariff, calls).gas_limit
        return fee_wei(tariff.gas_price_wei, gas_limit, 0, False)

    def refusal(self, transaction: Transaction) -> str:
        """Why it would be refused now, or nothing. No time passes, and nothing is sent."""
        if self.chain_refusal and not isinstance(transaction, Wait):
            return self.chain_refusal(transaction)
        return self.batch().refusal(0, transaction, self.row).text

    def serves(self, kind: type[Transaction]) -> bool:
        """Whether this kind of world has the verb at all."""
        if self.missing_systems:
            return kind.spec.system not in self.missing_systems()
        return ROUTES[kind.spec.verb] is not CHAIN_ONLY

    def sight(self) -> tuple[np.ndarray, np.ndarray]:
        """The flat observation and the mask."""
        result = self.batch().result
        return result.observations[self.row].copy(), result.masks[self.row].astype(bool)

    def decode(self, actions: Sequence[int]) -> list[Transaction | None]:
        return self.batch().decode(0, actions, self.row)

    def transactions_of(self, action: int) -> Iterator[Transaction]:
        """All that an action sends, for a caller that sends each before it asks for the next."""
        calls = self.batch().first_calls(0, [action], self.row)
        while calls[0]["verb"] >= 0:
            yield from_call(calls[0], self.world, self.catalog)
            state, blocks = self.world.agents[self.row], (self.catalog.rules.block, self.setup.tariff.block)
            state["plan"], state["goal"] = calls[0]["plan"], calls[0]["goal"]
            has_ended = not state["plan"] or advance(self.world.block, *blocks, calls, False)
            state["plan"] = Plan.NO_PLAN
            if has_ended:
                return

    def sleep_until(self, time: int) -> None:
        """It oversleeps by under a minute, since no wait is shorter."""
        while (left_s := time - self.now) > 0:
            self.submit(Wait(min(max(left_s, SHORTEST_WAIT_S), LONGEST_WAIT_S)))


def player_of(env: Any, *, watches_others: bool = False) -> Player:
    """In a single env, below any wrappers. `recent_actions` needs `watches_others`, which slows a step."""
    if not hasattr(getattr(env, "unwrapped", None), "player"):
        raise ConfigError("This needs one of kamigym's single envs, from gym.make.")
    player: Player = env.unwrapped.player(watches_others)
    return player
