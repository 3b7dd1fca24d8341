"""`KamiBench-Fork-v0`: real contracts on a local anvil, with the simulator's clock, meter and rivals."""

import contextlib
from collections.abc import Iterator
from typing import Any

import numpy as np

from kamigym.chain.ending import Ending
from kamigym.chain.holdings import escrows_of
from kamigym.chain.income import Income, held_by
from kamigym.chain.payments import paid_wei, payment_of, value_of
from kamigym.chain.rehearsal import NO_REASON, hint, not_deployed, revert_reason
from kamigym.chain.rpc import number
from kamigym.chain.target import Target
from kamigym.engine.call import from_call
from kamigym.engine.refusals import Refusal
from kamigym.envs import interface
from kamigym.envs.base import Step
from kamigym.envs.fork_point import ChainPoint, ForkPoint, ScenarioPoint
from kamigym.envs.mirrored import MirroredEnv, worded
from kamigym.errors import ChainError, ConfigError
from kamigym.meter import books
from kamigym.meter.tariff import fee_wei
from kamigym.population.schedule import run_next_visits
from kamigym.sim.settings import Settings
from kamigym.sim.setup import Setup
from kamigym.transactions import Transaction, Wait
from kamigym.transactions.account import BLOCK_S, SHORTEST_WAIT_S
from kamigym.transactions.arguments import whole_number
from kamigym.transactions.base import Signer
from kamigym.transactions.calldata import to_calldata

_CALLS_A_SECOND = 4096  # rivals' transactions beyond this are left out
_OWN_KEYWORDS = ("rpc_url", "block", "world", "account")


class ForkEnv(MirroredEnv):
    """docs/fork.md lists the keywords. Nothing starts before the first `reset`."""

    def __init__(
        self,
        rpc_url: str | None = None,
        block: int | None = None,
        world: str | None = None,
        account: str | None = None,
        **keywords: Any,
    ) -> None:
        self._target = Target(rpc_url, None, world, account)
        self._block = None if block is None else whole_number("block", block, 0, 2**63 - 1)
        if rpc_url is None and (block, world, account) != (None, None, None):
            raise ConfigError("block, world and account say what to fork, so they need an rpc_url.")
        self._configure(Setup.build(Settings.from_keywords(keywords, *_OWN_KEYWORDS)))
        self._point: ForkPoint | None = None
        self._own_hash = [""]

    def close(self) -> None:
        point, self._point, self._started = self._point, None, False
        if point:
            point.sandbox.close()

    @contextlib.contextmanager
    def _guarded(self) -> Iterator[None]:
        """After a failure half-way the node and the world may differ, so the next reset starts anew."""
        try:
            yield
        except BaseException as error:
            cause = (
                self._point.sandbox.explained(error)
                if self._point and isinstance(error, ChainError)
                else error
            )
            self.close()
            if cause is error:
                raise
            raise cause from None

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        if not self._continues(options):
            world_seed = None if seed is None else interface.world_seed(seed)
            super().reset(seed=None if seed is None else int(seed))
            with self._guarded():
                if self._point is None and self._target.rpc_url:
                    self._point = ChainPoint(self._setup, self._target, self._block)
                self._point = self._point or ScenarioPoint(self._setup)
                self._mirror = self._point.rewind(world_seed, self.np_random)
            self._mirror.listener = self._income = Income(
                self._mirror.account, held_by(self._mirror), escrows_of(self._mirror), self._own_hash
            )
            self._observe()
        return self._shown("waited", "", 0, "", self.statement().balance_wei)

    def _step(self, transaction: Transaction | None, action: Any) -> Step:
        started_at, before = self._mirror.world.now, self.statement()
        if transaction is not None:
            self._batch.to_call(0, transaction)  # bad input raises here, before anything has changed
        with self._guarded():
            if isinstance(transaction, Wait):
                ending, seconds = Ending("waited"), transaction.seconds
            else:
                ending = (
                    self._act(transaction) if transaction else Ending("rejected", Refusal.EMPTY_SLOT.text)
                )
                seconds = SHORTEST_WAIT_S if ending.status == "rejected" else BLOCK_S
            self._pass_time(seconds)
        self._observe()
        return self._report(ending, started_at, before)

    def _act(self, transaction: Transaction) -> Ending:
        self._watch_names(transaction)
        mirror, expected = self._mirror, self._forecast(transaction)
        to, objection = mirror.registry.systems[transaction.spec.system], self._objection(expected)
        if to is None or objection:
            return Ending("rejected", objection if to else not_deployed(transaction))
        # Older contracts take only the owner for `OWNER_FIRST`. The meter bills the wallet that could pay.
        by_owner, payment = expected.quote.by_owner, payment_of(transaction, expected, mirror)
        sender = (
            mirror.owner if by_owner or transaction.spec.signer is Signer.OWNER_FIRST else mirror.operator
        )
        receipt = self._mine(transaction, sender)
        self._own_hash[0], succeeded = receipt["transactionHash"], number(receipt["status"]) == 1
        self._take(receipt)
        gas_wei = fee_wei(
            self._setup.tariff.gas_price_wei, expected.quote.gas_limit, expected.quote.gas_used, succeeded
        )
        game_wei = (paid_wei(payment, receipt) if succeeded else 0) - self._read_holdings()
        ledger = mirror.world.ledgers[0]
        ledger["gas"] += gas_wei
        ledger["game_wei"] -= game_wei
        wallet = "owner_wei" if by_owner and mirror.owner != mirror.operator else "operator_wei"
        ledger[wallet] -= gas_wei
        ledger["operator_wei" if expected.quote.pays_operator else wallet] -= game_wei
        if succeeded:
            return Ending("success", "", self._own_hash[0])
        calldata = f"0x{to_calldata(transaction, mirror.account).hex()}"
        reason = revert_reason(mirror.rpc, sender, to, calldata, "latest", payment.value_wei) or NO_REASON
        reason = worded(reason, expected.refusal) + ("" if expected.refusal else hint(mirror, transaction))
        return Ending("reverted", reason, self._own_hash[0])

    def _mine(self, transaction: Transaction, sender: str) -> dict[str, Any]:
        assert self._point
        to, signer = (
            str(self._mirror.registry.systems[transaction.spec.system]),
            self._point.keys.get(sender, sender),
        )
        calldata, now = to_calldata(transaction, self._mirror.account), self._mirror.world.now
        return self._point.sandbox.transact(signer, to, calldata, now, value_of(transaction))

    def _take(self, receipt: dict[str, Any]) -> None:
        self._mirror.absorb(receipt["logs"], number(receipt["blockNumber"]))

    def _read_holdings(self) -> int:
        """Returns the wei that the portal has paid out since last time."""
        self._mirror.refresh()
        claimed_wei = self._income.hand_over(self._mirror)
        books.read_holdings(self._mirror.world, self._mirror.catalog.rules)
        return claimed_wei

    def _pass_time(self, seconds: int) -> None:
        """As in the simulator, the clock stops at the horizon."""
        mirror, crowd = self._mirror, self._setup.crowd
        now, ends_at = mirror.world.now, mirror.world.ends_at
        until, visited = min(now + seconds, ends_at) if now < ends_at else now + seconds, False
        while not crowd.idle and len(mirror.world.wake_ups) and mirror.world.wake_ups[0]["at"] <= until:
            self._let_rivals_act()
            visited = True
        mirror.world.now = until
        if visited or mirror.world.ledgers[0]["opening_bounty"]:
            self._read_holdings()
        books.bill_step(mirror.world, self._setup.tariff)

    def _let_rivals_act(self) -> None:
        """They decide in a copy of the world. What they did there is then sent to the contracts."""
        mirror, catalog = self._mirror, self._mirror.catalog
        plans = mirror.world.resized(catalog, rival_calls=_CALLS_A_SECOND)
        plans.rival_transactions = 0
        run_next_visits(plans.block, catalog.rules.block, self._setup.crowd.block)
        mirror.world.adopt(plans, ("wake_ups", "minds"))
        calls: np.ndarray = plans.rival_calls[: plans.rival_transactions]
        for call in calls:
            transaction = from_call(call, plans, catalog)
            if mirror.registry.systems[transaction.spec.system]:
                self._take(self._mine(transaction, mirror.operator_of(call["account"])))
        mirror.refresh()
