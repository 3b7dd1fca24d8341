"""One episode on a fork: the agents' transactions are mined and booked, and the rivals play between them."""

from collections import deque
from typing import Any

import numpy as np

from kamigym.chain.account.holdings import escrows_of
from kamigym.chain.account.income import Income, held_by
from kamigym.chain.local import image
from kamigym.chain.mirror.mirror import Mirror
from kamigym.chain.rpc import abi
from kamigym.chain.rpc.client import number
from kamigym.chain.sending.dry_run import NO_REASON, hint, not_deployed, revert_reason
from kamigym.chain.sending.forecast import NO_VERDICT, Forecast
from kamigym.chain.sending.outcome import TxOutcome
from kamigym.chain.sending.payments import paid_wei, payment_of, recipient_of, value_of
from kamigym.ecs import ids
from kamigym.engine.call import from_call
from kamigym.envs.fork_point import ForkPoint
from kamigym.envs.mirrored import worded
from kamigym.envs.recent_actions import REMEMBERED, PlayerAction
from kamigym.meter import books, ledger
from kamigym.meter.counters import count_transaction
from kamigym.meter.tariff import fee_wei
from kamigym.population.alarms import notice_agents_in
from kamigym.sim.clock import end_of_wait, reserves_at
from kamigym.sim.drift import make_next_change
from kamigym.sim.setup import Setup
from kamigym.sim.step_parts import run_next_visits
from kamigym.transactions import Transaction
from kamigym.transactions.base import Signer
from kamigym.transactions.calldata import to_calldata
from kamigym.world.cells.entities import describe_inventory
from kamigym.world.cells.ruleset import describe_ruleset
from kamigym.world.cells.to_cells import encode
from kamigym.world.rules.ruleset import Ruleset
from kamigym.world.state.world import INTENTIONS

_CALLS_A_SECOND = 4096  # the rivals' transactions of one second must fit


class _Incomes(list[Income]):
    """A mirror's listener. It holds no mirror, so that an old one is freed at once."""

    def see(self, mirror: Mirror, changes: abi.Changes) -> None:
        for agent, income in enumerate(self):
            income.see(mirror.for_agent(agent), changes)

    def bridge(self, mirror: Mirror, after: int, until: int) -> None:
        raise AssertionError("A fork's mirror is given every block.")


def _sender(view: Mirror, transaction: Transaction, expected: Forecast) -> str:
    """Older contracts take only the owner for `OWNER_FIRST`. The meter bills the wallet that could pay."""
    by_owner = expected.quote.by_owner or transaction.spec.signer is Signer.OWNER_FIRST
    return view.owner if by_owner else view.operator


def _revert_reason(view: Mirror, transaction: Transaction, sender: str) -> str | None:
    to, calldata = str(recipient_of(transaction, view)), to_calldata(transaction, view.account)
    return revert_reason(view.rpc, sender, to, f"0x{calldata.hex()}", "latest", value_of(transaction, view))


class ForkPlay:
    """For a mirror that has just been rewound."""

    def __init__(self, point: ForkPoint, mirror: Mirror, setup: Setup) -> None:
        self._point, self._mirror, self._setup = point, mirror, setup
        self.recent_actions: deque[PlayerAction] = deque(maxlen=REMEMBERED)
        views = [mirror.for_agent(agent) for agent in range(len(mirror.world.ledgers))]
        self._own_hashes = [[""] for _ in views]
        mirror.listener = self._incomes = _Incomes(
            Income(view.account, held_by(view), escrows_of(view), self._own_hashes[view.row])
            for view in views
        )
        if mirror.world.drift["hides"]:
            self._write_hidden_rules()

    def send(self, agent: int, transaction: Transaction, expected: Forecast) -> TxOutcome:
        """Its system must be deployed."""
        view, quote = self._mirror.for_agent(agent), expected.quote
        payment = payment_of(transaction, expected, self._mirror)
        sender = _sender(view, transaction, expected)
        receipt = self._mine(transaction, sender, view)
        tx_hash, succeeded = receipt["transactionHash"], number(receipt["status"]) == 1
        self._own_hashes[agent][0] = tx_hash
        self._take(receipt)
        gas_wei = fee_wei(self._setup.tariff.gas_price_wei, quote.gas_limit, quote.gas_used, succeeded)
        game_wei = (paid_wei(payment, receipt) if succeeded else 0) - self.read_holdings(agent)
        own = self._mirror.world.ledgers.view(np.recarray)[agent]
        ledger.pay(own, quote.by_owner, gas_wei, 0)
        ledger.pay(own, quote.by_owner and not quote.pays_operator, 0, game_wei)
        if succeeded:
            view, verb = self._mirror.for_agent(agent), transaction.spec.verb
            ledger.book_success(own, verb, payment.value_wei, game_wei, view.owner == view.operator)
            count_transaction(self._mirror.world, agent, transaction)  # before the rivals can look
            return TxOutcome("success", "", tx_hash)
        reason = _revert_reason(view, transaction, sender)
        advice = "" if expected.refusal else hint(view, transaction)
        return TxOutcome("reverted", worded(reason or NO_REASON, expected.refusal) + advice, tx_hash)

    def refusal(self, agent: int, transaction: Transaction, expected: Forecast) -> str:
        """Why `send` would fail. The contracts are asked only where the engine has no verdict."""
        view = self._mirror.for_agent(agent)
        if recipient_of(transaction, view) is None:
            return not_deployed(transaction)
        if expected.quote.unsendable or expected.refusal not in NO_VERDICT:
            return (expected.quote.unsendable or expected.refusal).text
        sender = _sender(view, transaction, expected)
        self._point.sandbox.fund(sender)
        return _revert_reason(view, transaction, sender) or ""

    def _mine(self, transaction: Transaction, sender: str, view: Mirror) -> dict[str, Any]:
        signer, calldata = self._point.keys.get(sender, sender), to_calldata(transaction, view.account)
        to, value_wei = str(recipient_of(transaction, view)), value_of(transaction, view)
        return self._point.sandbox.transact(signer, to, calldata, view.world.now, value_wei)

    def _take(self, receipt: dict[str, Any]) -> None:
        self._mirror.absorb(receipt["logs"], number(receipt["blockNumber"]))

    def read_holdings(self, agent: int) -> int:
        """Returns the wei that the portal has paid out since last time."""
        self._mirror.refresh()
        claimed_wei = self._incomes[agent].hand_over(self._mirror.for_agent(agent))
        books.read_holdings(self._mirror.world, self._mirror.catalog.rules, agent)
        return claimed_wei

    def move_clock(self, seconds: int) -> bool:
        """True if a rival or an event may have changed anything."""
        mirror = self._mirror
        until, changed = end_of_wait(mirror.world.now, mirror.world.ends_at, seconds), False
        notice_agents_in(mirror.world.block, mirror.catalog.rules.block, self._setup.crowd.block)
        while 0 < mirror.world.next_era_at <= until:
            self._let_rivals_play(mirror.world.next_era_at)
            self._drift() if mirror.world.drift["hides"] else self._start_era()
            changed = True
        return self._let_rivals_play(until) or changed

    def _let_rivals_play(self, until: int) -> bool:
        mirror, crowd, visited = self._mirror, self._setup.crowd, False
        while not crowd.idle and len(mirror.world.wake_ups) and mirror.world.wake_ups[0]["at"] <= until:
            self._let_rivals_act()
            visited = True
        mirror.world.now = until
        return visited

    def _start_era(self) -> None:
        mirror, eras = self._mirror, self._setup.eras
        world, era = mirror.world, eras[mirror.world.era]
        cells: dict[Any, Any] = {}
        if era.musu_per_shard:
            row, world.fair_price = mirror.catalog.rules.cash_pool, era.musu_per_shard
            items = mirror.catalog.ruleset.pools[row].items
            musu, shards = world.pools[row]["reserves"].tolist()
            for item, reserve in zip(items, reserves_at(musu, shards, era.musu_per_shard), strict=True):
                cells |= encode(describe_inventory("the pool", ids.pool(*items), item, reserve))
        world.era += 1
        later = eras[world.era :]
        world.next_era_at = world.now + later[0].starts_after_s - era.starts_after_s if later else 0
        self._write_rules(era.catalog.ruleset, cells)

    def _drift(self) -> None:
        make_next_change(self._mirror.world.block, self._setup.crowd.block)
        self._write_hidden_rules()

    def _write_hidden_rules(self) -> None:
        world, setup = self._mirror.world, self._setup
        ruleset = (setup.catalog, *setup.patches)[world.drift["patch"]].ruleset
        rich = {"multiplier": world.rich_multiplier}
        nodes = (
            node.model_copy(update=rich) if node.index == world.rich_node else node for node in ruleset.nodes
        )
        self._write_rules(ruleset.replace(nodes=tuple(nodes)), {})

    def _write_rules(self, ruleset: Ruleset, other_cells: dict[Any, Any]) -> None:
        """The devnet's admin writes what differs."""
        mirror = self._mirror
        old, cells = (encode(describe_ruleset(each)) for each in (mirror.catalog.ruleset, ruleset))
        cells |= other_cells
        calldata = image.admin_write((*key, cell[0]) for key, cell in cells.items() if cell != old.get(key))
        self._take(self._point.sandbox.transact(image.ADMIN, image.WORLD, calldata, mirror.world.now))
        mirror.refresh()

    def _let_rivals_act(self) -> None:
        """They decide in a copy of the world. What they did there is then sent to the contracts."""
        mirror, catalog = self._mirror, self._mirror.catalog
        plans = mirror.world.resized(catalog, rival_calls=_CALLS_A_SECOND)
        plans.rival_transactions = 0
        run_next_visits(plans.block, catalog.rules.block, self._setup.crowd.block)
        mirror.world.adopt(plans, INTENTIONS)
        calls: np.ndarray = plans.rival_calls[: plans.rival_transactions]
        for call in calls:
            transaction = from_call(call, plans, catalog)
            if mirror.registry.systems[transaction.spec.system]:
                self._take(self._mine(transaction, mirror.operator_of(call["account"]), mirror))
                self.recent_actions.append(PlayerAction.of(mirror.world, call["account"], transaction))
        mirror.refresh()
