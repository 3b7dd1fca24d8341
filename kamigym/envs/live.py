"""`KamiBench-Live-v0`: a running chain, by signed transactions. It has one life."""

import contextlib
import math
import os
import time
import warnings
from collections import deque
from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np

from kamigym.chain.account.guards import with_minimum
from kamigym.chain.account.income import held_by
from kamigym.chain.account.live_account import LiveAccount
from kamigym.chain.account.live_settings import LiveSettings
from kamigym.chain.activity import Activity, in_parts, transactions_in
from kamigym.chain.limits import DEFAULT_LIMITS, Limits
from kamigym.chain.sending.dry_run import Rehearsed, hint, not_deployed, rehearse
from kamigym.chain.sending.forecast import NO_VERDICT, Forecast
from kamigym.chain.sending.outcome import TxOutcome
from kamigym.chain.sending.payments import payment_of
from kamigym.engine.refusals import Refusal
from kamigym.envs import interface
from kamigym.envs.base import NEXT_SESSION, Step
from kamigym.envs.chain_action import ChainAction
from kamigym.envs.keywords import CHAIN_KEYWORDS
from kamigym.envs.mirrored import MirroredEnv, worded
from kamigym.envs.player import Player, Wallets
from kamigym.envs.recent_actions import REMEMBERED, PlayerAction
from kamigym.envs.sim import SimEnv
from kamigym.errors import ChainError, ConfigError, KamiError, ResetDisabledError
from kamigym.meter import books
from kamigym.meter.counters import count_transaction
from kamigym.meter.statement import Statement
from kamigym.meter.tariff import MAX_TRANSACTION_GAS
from kamigym.sim.settings import Settings
from kamigym.sim.setup import NEVER_S, Setup
from kamigym.spaces import table
from kamigym.spaces.watching import LOOK_S
from kamigym.transactions import Transaction, Wait
from kamigym.transactions.account import BLOCK_S
from kamigym.transactions.base import Verb
from kamigym.units import GAS_PRICE_WEI
from kamigym.world.rules.codes import State
from kamigym.world.rules.ruleset import MUSU

_FRESH_S = 1  # an observation younger than this is acted on without asking the chain again
_LONGEST_SLEEP_S = 600
_MOST_BLOCK_WAITS = 3
_RECENT_BLOCKS = 1800  # about an hour


class LiveEnv(MirroredEnv):
    """docs/live.md lists the keywords. Making it contacts nothing."""

    _chain: LiveAccount
    _known_fees: tuple[int, int]

    def __init__(
        self,
        rpc_url: str | None = None,
        network: str | None = None,
        world: str | None = None,
        account: str | None = None,
        keystore: Any = None,
        journal: Any = None,
        dry_run: bool = False,
        limits: Limits = DEFAULT_LIMITS,
        allow: Any = (),
        **keywords: Any,
    ) -> None:
        target: dict[str, Any] = {"rpc_url": rpc_url, "network": network, "world": world, "account": account}
        self._live = LiveSettings(
            **target, keystore=keystore, journal=journal, dry_run=dry_run, limits=limits, allow=allow
        )
        self._use(Settings.from_keywords(keywords, *CHAIN_KEYWORDS["live"]))
        self._setup = Setup.build(self._settings)
        self._setup.tariff.gas_price_wei = GAS_PRICE_WEI
        self._has_attached, self._read_until = False, 0
        self._others_actions: deque[PlayerAction] = deque(maxlen=REMEMBERED)

    def close(self) -> None:
        """Harvesting kamis go on harvesting."""
        if self._started and self._process == os.getpid():  # a child leaves its parent's journal alone
            self._started = False
            self._chain.close()

    def _started_batch(self) -> Any:
        if self._has_attached and not self._started:
            raise ResetDisabledError(
                "This live env is closed. Make a new one, which goes on from its journal."
            )
        if self._has_attached and self._process != os.getpid():
            raise ConfigError("A live env has one life, so it cannot be copied to a child process.")
        return super()._started_batch()

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=None if seed is None else interface.world_seed(seed))
        given = interface.read_options(options, NEXT_SESSION)
        if self._continues(options):
            self._started_batch()
            self._chain.catch_up()
            self._chain.books.save()
            self._observe()
        elif self._has_attached:
            raise ResetDisabledError(
                "A live world cannot be reset. Wrap the env in kamigym.wrappers.Sessions, "
                "which turns each reset into the next session of the same life."
            )
        else:
            with_trades = "offers" in self._layout.sections
            self._chain = LiveAccount(self._live, self._setup.tariff, with_trades=with_trades)
            self._chain.mirror.world.ends_at, self._has_attached = NEVER_S, True
            self._process = os.getpid()
            self._begin(self._chain.mirror, self._setup)
            self._rewarded = self.statement()  # between sessions it waits for the next step
        self._last_at, advice = self._mirror.world.now, self._chain.advice().values()
        self._session_ends_at = self._last_at + given.get(NEXT_SESSION, NEVER_S)
        for sentence in advice:
            warnings.warn(sentence, stacklevel=2)
        return self._shown(TxOutcome("waited", " ".join(advice)), 0, self.statement().balance_wei)

    def statement(self) -> Statement:
        """It can still be read after `close`."""
        if not self._has_attached:
            self._started_batch()
        return self._chain.books.statement()

    def twin(self, seed: int | None = None) -> SimEnv:
        """The first one reads every kami, which takes a while in a large world."""
        self._started_batch()
        self._chain.read_everyone()
        return super().twin(seed)

    def player(self, watches_others: bool) -> Player:
        player = super().player(watches_others)
        return replace(
            player,
            place=self._place,
            session_end=self._session_end,
            can_send=self._can_send,
            live_wallets=self._wallets,
            live_gas_limit=self._expected_gas_limit,
            look_up=self._look_up,
        )

    def _look_up(self, kamis: Collection[int], nodes: Collection[int], everyone: bool) -> None:
        self._started_batch()
        known_fees = self._known_fees
        self._chain.catch_up()
        if everyone:
            self._chain.read_everyone()
        elif kamis or nodes:
            self._chain.read_some(kamis, nodes)
        self._observe()
        self._known_fees = known_fees  # a read does not tell that a transaction in doubt has landed

    def _wallets(self) -> Wallets:
        self._started_batch()
        mirror = self._mirror
        owner_wei = mirror.wallets[mirror.owner].balance_wei
        if self._chain.lacks_operator:
            return Wallets(mirror.account, 0, owner_wei, 0)
        operator_wei = mirror.wallets[mirror.operator].balance_wei
        return Wallets(mirror.account, int(mirror.operator, 16), owner_wei, operator_wei)

    def _expected_gas_limit(self, transaction: Transaction) -> int:
        self._started_batch()
        return self._gas_limit(transaction, self._forecast(transaction))

    def _can_send(self) -> bool:
        return self._chain.can_send

    def _place(self) -> dict[str, Any]:
        return {
            "account": self._mirror.owner,
            "world": self._mirror.registry.world,
            "block": self._mirror.block,
        } | ({} if self._mirror.is_registered else {"future_operator": self._mirror.operator})

    def _session_end(self) -> int:
        return math.ceil(min(self._session_ends_at, 2**62))

    def farewell(self) -> list[str]:
        """For kamigym's own commands: sentences on how the account is left."""
        if not self._started or not self._chain.can_send:
            return ["Nothing was signed: this was a dry run, or there was no key."] * self._started
        profit_eth, kamis = self.statement().profit_wei / 1e18, self._mirror.world.kamis
        sentences = [f"Profit so far: {profit_eth:+.6f} ETH. The journal is {self._chain.journal.path}."]
        if harvesting := ((kamis["owner"] == 0) & (kamis["state"] == State.HARVESTING)).sum():
            sentences.append(f"{harvesting} kamis go on harvesting, and can starve or be liquidated.")
        return sentences

    def __getstate__(self) -> dict[str, Any]:
        if self._has_attached:
            raise ConfigError("A live env has one life, so it cannot be copied. Copy its twin().")
        return vars(self)

    def _bill(self, wei: int) -> None:
        before = self.statement()
        books.bill_inference(self._mirror.world, 0, wei)
        self._chain.books.save()
        billed_wei = self.statement().inference_wei - before.inference_wei
        self._rewarded = replace(self._rewarded, profit_wei=self._rewarded.profit_wei - billed_wei)

    def _recent_actions(self) -> list[PlayerAction]:
        mirror = self._mirror
        first = max(self._read_until + 1, mirror.block - _RECENT_BLOCKS, 1)
        sents = [sent for part in in_parts(first, mirror.block) for sent in transactions_in(mirror.rpc, part)]
        sents = [sent for sent in sents if sent.sender not in (mirror.owner, mirror.operator)][-REMEMBERED:]
        if sents:
            activity = Activity(mirror.rpc, self._chain.network, mirror.registry.world, first)
            self._others_actions += [
                PlayerAction(action.sent.time, action.name, action.transaction)
                for action in activity.actions(sents)
                if action.succeeded and action.transaction
            ]
        self._read_until = mirror.block
        return list(self._others_actions)

    def _observe(self) -> None:
        super()._observe()
        chain = self._chain
        self._known_fees = chain.journal.fees()
        if chain.standstill():
            self._leave_only_waits()
            return
        are_far = chain.guards.are_far(held_by(self._mirror)[MUSU])
        core_is_free = (are_far or not chain.can_send) and not chain.lacks_key(self._mirror.operator)
        first = len(self._layout.parts[0].entries) if core_is_free else table.MOVE
        self._mask_off(lambda transaction: self._is_barred(transaction, are_far), first)

    def _leave_only_waits(self) -> None:
        self._batch.result.masks[0, np.array(self._layout.verbs) != Verb.WAIT] = 0

    def _is_barred(self, transaction: Transaction, caps_are_far: bool) -> bool:
        chain = self._chain
        if isinstance(transaction, Wait):
            return False
        if chain.guards.forbidden(transaction) or chain.lacks_key(signer := chain.signer_of(transaction)):
            return True
        if not chain.can_send or (caps_are_far and chain.guards.is_plain(transaction, signer)):
            return False
        return bool(self._guard(transaction, self._forecast(transaction)))

    def _step(self, transaction: Transaction | None, action: Any, call: np.void | None) -> Step:
        doing = ChainAction(self._mirror, self._setup.tariff, 0, transaction, call)
        was_off_mask = self._was_off_mask(action)
        try:
            while True:
                ends_session = self._perform(doing, was_off_mask)
                self._chain.catch_up(patiently=doing.outcome.status == "waited")
                if ends_session or not doing.goes_on():
                    break
                self._known_fees = self._chain.journal.fees() if doing.outcome.tx_hash else self._known_fees
            books.bill_step(self._mirror.world, self._setup.tariff)
            self._chain.books.save()
            self._observe()
        except KamiError as error:  # raising would hide that it was sent, and invite sending it again
            if not doing.outcome.tx_hash:
                raise
            warnings.warn(f"{error} The observation is from before the transaction.", stacklevel=2)
            self._leave_only_waits()
        finally:
            doing.abandon()
        step = self._report(doing.outcome, self._last_at, self._rewarded)
        self._last_at, self._rewarded = self._mirror.world.now, self.statement()
        return *step[:3], ends_session, step[4]

    def _perform(self, doing: ChainAction, was_off_mask: bool) -> bool:
        """The action's next transaction or wait. True if that ends the session."""
        transaction = doing.transaction
        if isinstance(transaction, Wait):
            seconds = min(doing.wait_s, LOOK_S) if doing.is_watch else doing.wait_s  # others act unannounced
            left_s = self._session_ends_at - (self._mirror.world.now if doing.is_watch else self._last_at)
            doing.note(self._wait(math.ceil(min(left_s, seconds))))
            return seconds >= left_s
        if transaction is None:
            doing.note(TxOutcome("rejected", Refusal.EMPTY_SLOT.text))
            return False
        doing.note(outcome := self._act(transaction, was_off_mask))
        if outcome.status == "success":
            count_transaction(self._mirror.world, 0, transaction)
        return False

    def _was_off_mask(self, action: Any) -> bool:
        validated = self._discrete and action is not None and self._setup.settings.validate
        return validated and not self._batch.result.masks[0, self._table_action(action)]

    def _wait(self, seconds: int) -> TxOutcome:
        """In stretches, since the logs of hours are too many for one request."""
        while seconds > _LONGEST_SLEEP_S:
            time.sleep(_LONGEST_SLEEP_S)
            started = time.monotonic()
            with contextlib.suppress(ChainError):  # the node may be back by the end of the wait
                self._chain.catch_up()
            seconds -= _LONGEST_SLEEP_S + round(time.monotonic() - started)
        time.sleep(max(seconds, 0))
        return TxOutcome("waited")

    def _gas_limit(self, transaction: Transaction, expected: Forecast) -> int:
        """The ceiling, and half as much again for each time that this system ran out of gas."""
        times = self._chain.journal.times_out_of_gas(transaction.spec.system)
        return int(min(expected.quote.gas_limit * 3**times // 2**times, MAX_TRANSACTION_GAS))

    def _guard(self, transaction: Transaction, expected: Forecast, gas_limit: int = 0) -> str:
        signer = self._chain.signer_of(transaction)
        return self._chain.guards.objection(
            transaction, signer, gas_limit or self._gas_limit(transaction, expected), expected
        )

    def _hindrance(self, transaction: Transaction, expected: Forecast) -> str:
        if expected.quote.unsendable in (Refusal.CANNOT_PREPAY, Refusal.CANNOT_PAY):
            return f"{expected.quote.unsendable.text}; send ETH to {self._chain.signer_of(transaction)}"
        return self._objection(expected) or self._guard(transaction, expected)

    def _bar(self, transaction: Transaction) -> str:
        """Why it cannot be sent, whatever the game's state."""
        if transaction.spec.system in self._missing_systems():
            return not_deployed(transaction)
        return self._chain.guards.forbidden(transaction) or self._chain.unable(transaction)

    def _watch_names(self, transaction: Transaction) -> bool:
        block, has_read = self._mirror.block, super()._watch_names(transaction)
        if self._mirror.block != block:
            self._chain.catch_up(look_around=False)
        return has_read

    def _verdict(self, transaction: Transaction, expected: Forecast) -> str:
        refusal = self._bar(transaction) or self._hindrance(transaction, expected)
        if refusal or expected.refusal not in NO_VERDICT:
            return refusal or expected.refusal.text
        plan = self._rehearse(transaction, expected, binding=True)
        return plan if isinstance(plan, str) else ""

    def _rehearse(self, transaction: Transaction, expected: Forecast, *, binding: bool) -> Rehearsed | str:
        chain, mirror, gas_limit = self._chain, self._mirror, self._gas_limit(transaction, expected)
        plan = rehearse(
            mirror, chain.network, transaction, chain.signer_of(transaction), gas_limit, binding=binding
        )
        return worded(plan, expected.refusal) + hint(mirror, transaction) if isinstance(plan, str) else plan

    def _act(self, transaction: Transaction, was_off_mask: bool) -> TxOutcome:
        """Returns without a hash only if nothing has landed, or ever will."""
        chain, mirror = self._chain, self._mirror
        refusal = self._bar(transaction)
        if was_off_mask and not refusal:
            refusal = self._hindrance(transaction, self._forecast(transaction)) or "it was off the mask"
        if refusal:
            chain.sender.settle(patiently=chain.can_send)
            return TxOutcome("rejected", refusal)
        if mirror.age_s > _FRESH_S or chain.is_behind:
            chain.catch_up(look_around=False)
        self._watch_names(transaction)
        expected = self._forecast(transaction)
        for _ in range(_MOST_BLOCK_WAITS if self._setup.settings.validate else 0):
            if expected.is_refused or not self._forecast(transaction, BLOCK_S).is_refused:
                break
            time.sleep(BLOCK_S)  # it is legal only from the next block, and a dry run sees the last one's
            chain.catch_up(look_around=False)
            expected = self._forecast(transaction)
        if chain.journal.fees() != self._known_fees:  # so this action may be a repeat of that one
            return TxOutcome("rejected", "an earlier transaction has landed since the last observation")
        return self._send(with_minimum(transaction, mirror.world, expected.after, mirror.catalog), expected)

    def _send(self, transaction: Transaction, expected: Forecast) -> TxOutcome:
        chain, mirror, validate = self._chain, self._mirror, self._setup.settings.validate
        if refusal := self._hindrance(transaction, expected) or chain.unable(transaction):
            return TxOutcome("rejected", refusal)
        signer, payment = chain.signer_of(transaction), payment_of(transaction, expected, mirror)
        plan = self._rehearse(transaction, expected, binding=validate or self._live.dry_run)
        if isinstance(plan, str):
            return TxOutcome("rejected", plan)
        if refusal := self._guard(transaction, expected, plan.gas_limit):
            return TxOutcome("rejected", refusal)
        if self._live.dry_run:
            return TxOutcome("rejected", "dry run: it would succeed, and nothing was signed")
        outcome = chain.sender.send(chain.keys[signer], plan, expected.spent_musu, payment)
        return outcome._replace(reason=worded(outcome.reason, expected.refusal))
