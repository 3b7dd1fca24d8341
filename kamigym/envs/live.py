"""`KamiBench-Live-v0`: a running chain, by signed transactions. It has one life."""

import contextlib
import itertools
import math
import os
import time
import warnings
from collections import deque
from collections.abc import Callable, Collection
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

import numpy as np

from kamigym.care.hands import Hands
from kamigym.care.winding_up import WindUp
from kamigym.chain.account.income import held_by
from kamigym.chain.account.live_account import TROUBLES, LiveAccount
from kamigym.chain.account.live_settings import LiveSettings
from kamigym.chain.activity import Activity, in_parts, transactions_in
from kamigym.chain.limits import DEFAULT_LIMITS, Limits
from kamigym.chain.rpc.keys import load_keys
from kamigym.chain.sending.journal import AGENT, WIND_UP, JournalWriteError
from kamigym.chain.sending.outcome import TxOutcome
from kamigym.engine.refusals import Refusal
from kamigym.envs import interface
from kamigym.envs.base import NEXT_SESSION, Step
from kamigym.envs.chain_action import ChainAction
from kamigym.envs.keywords import CHAIN_KEYWORDS
from kamigym.envs.live_sending import SendingEnv
from kamigym.envs.minder import Minder
from kamigym.envs.player import Player, Wallets
from kamigym.envs.recent_actions import REMEMBERED, PlayerAction
from kamigym.envs.sim import SimEnv
from kamigym.errors import ChainError, ConfigError, KamiError, ResetDisabledError
from kamigym.meter import books
from kamigym.meter.counters import count_transaction
from kamigym.meter.statement import Statement
from kamigym.sim.settings import Settings
from kamigym.sim.setup import NEVER_S, Setup
from kamigym.spaces import table
from kamigym.spaces.watching import LOOK_S
from kamigym.transactions import Transaction, Wait
from kamigym.transactions.base import Verb
from kamigym.units import GAS_PRICE_WEI
from kamigym.world.rules.catalog import Catalog
from kamigym.world.rules.ruleset import MUSU
from kamigym.world.state.offchain import PARTY_SLOTS
from kamigym.world.state.world import World

_LONGEST_RETRY_S = 30
_STALE_DECISION_S = 600
_SAVE_EVERY_S = 60
_RECENT_BLOCKS = 1800  # about an hour
_Result = TypeVar("_Result")


class LiveEnv(SendingEnv):
    """docs/live.md lists the keywords. Making it contacts nothing."""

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
        self.live_settings = LiveSettings(
            **target, keystore=keystore, journal=journal, dry_run=dry_run, limits=limits, allow=allow
        )
        self._use(Settings.from_keywords(keywords, *CHAIN_KEYWORDS["live"]))
        self._setup = Setup.build(self._settings)
        self._setup.tariff.gas_price_wei = GAS_PRICE_WEI
        self._has_attached, self._read_until, self._saved_at, self.minder = False, 0, 0, Minder()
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
            self.look()
            self._save()
            self._observe()
        elif self._has_attached:
            raise ResetDisabledError(
                "A live world cannot be reset. Wrap the env in kamigym.wrappers.Sessions, "
                "which turns each reset into the next session of the same life."
            )
        else:
            self._attach()
        self._last_at = self._mirror.world.now
        self._session_ends_at = self._last_at + given.get(NEXT_SESSION, NEVER_S)
        advice = " ".join(self._chain.troubles.values())
        return self._shown(TxOutcome("waited", advice), 0, self.statement().balance_wei)

    def _attach(self) -> None:
        keys, with_trades = load_keys(self.live_settings.keystore), "offers" in self._layout.sections
        attaching = partial(LiveAccount, self.live_settings, keys, self._setup.tariff, with_trades)
        self._chain = self._surely(attaching, self.minder.waits_to_attach)
        self._chain.mirror.world.ends_at, self._has_attached = NEVER_S, True
        self._process = os.getpid()
        self._begin(self._chain.mirror, self._setup)
        self._rewarded = self.statement()  # between sessions it waits for the next step
        self.minder.attached()
        self.minder.report((*TROUBLES, "outage", "disk"), self._chain.troubles)
        if (size := len(self._mirror.party)) > PARTY_SLOTS and self._layout.spaces == "v0":
            warnings.warn(
                f"The party has {size} kamis, and the v0 spaces show only "
                "the first ten. Use KamiBench-Live-v1 "
                "(--spaces v1) to play them all. wind_up() stops them all with either.",
                stacklevel=2,
            )

    @property
    def account(self) -> LiveAccount:
        """For kamigym's own commands, as are `live_settings`, `minder`, `look` and `hands`."""
        return self._chain

    def _sleep(self, seconds: float) -> None:
        with self.minder.asleep():
            time.sleep(seconds)

    def _surely(
        self, work: Callable[[], _Result], waits: Callable[[ChainError], bool] | None = None
    ) -> _Result:
        """A patient env tries until the node or the disk works again. `work` must be safe to repeat."""
        for tries in itertools.count():
            try:
                result = work()
                break
            except ChainError as error:
                if not (waits(error) if waits else self.minder.is_patient):
                    raise
                kind = "disk" if isinstance(error, JournalWriteError) else "outage"
                self.minder.report([kind], {kind: f"{str(error).rstrip('.')}. Waiting, and trying again."})
            self._sleep(min(2 ** min(tries, 10), _LONGEST_RETRY_S))
            if self._has_attached:
                self._mirror.rpc.pause(0)  # which may change to another node
        return result

    def _save(self) -> None:
        self._surely(self._chain.books.save)
        self._saved_at = self._mirror.block_time
        self.minder.report(["disk"], {})

    def look(self, *, patiently: bool = False) -> None:
        """Read the chain's news, and leave the observation and its slots as they are."""
        self._surely(partial(self._chain.catch_up, patiently=patiently))
        self.minder.report((*TROUBLES, "outage"), self._chain.troubles)
        if self._mirror.block_time - self._saved_at >= _SAVE_EVERY_S or self._chain.books.has_unsaved_ether:
            self._save()

    def statement(self) -> Statement:
        """It can still be read after `close`."""
        if not self._has_attached:
            self._started_batch()
        return self._chain.books.statement()

    def twin(self, seed: int | None = None) -> SimEnv:
        """The first one reads every kami, which takes a while in a large world."""
        self._started_batch()
        self._surely(self._chain.read_everyone)
        return super().twin(seed)

    def wind_up(self, *, cash_out: bool = False, dry_run: bool = False) -> WindUp:
        """In an env that is itself a dry run, it only plans."""
        self._started_batch()
        self.look(patiently=True)
        if not (dry_run or self.live_settings.dry_run or self._chain.can_send):
            raise ConfigError(
                "Winding up needs a key to sign with. Set KAMIGYM_OPERATOR_KEY, or make it a dry run."
            )
        try:
            return super().wind_up(cash_out=cash_out, dry_run=dry_run or self.live_settings.dry_run)
        finally:
            self._observe()

    def _state(self) -> tuple[World, Catalog]:
        return self._mirror.world, self._mirror.catalog

    def hands(self, origin: str = WIND_UP) -> Hands:
        """What they send is marked with `origin` in the journal, and is no decision of the agent's."""

        def spendable_musu() -> float:
            return min(self._chain.guards.caps_left()[1].values(), default=math.inf)

        return Hands(self._state, partial(self._attempt, origin), self._chain.standstill, spendable_musu)

    def _attempt(self, origin: str, transaction: Transaction) -> str:
        if isinstance(transaction, Wait):
            self.minder.sent(origin, transaction, TxOutcome("waited", "for a cooldown, stamina or a receipt"))
            self._wait(transaction.seconds)
            self.look(patiently=True)
            return ""
        if refusal := self._bar(transaction):
            return refusal
        outcome = self._act_surely(transaction, origin)
        self.look()
        for _ in range(_STALE_DECISION_S // Wait().seconds if outcome.status == "unconfirmed" else 0):
            if self._chain.sender.in_doubt():
                self._attempt(origin, Wait())
        self._save()
        status = self._chain.journal.status_of(outcome.tx_hash)
        return "" if status == "success" else outcome.reason or "it reverted"

    def _act_surely(self, transaction: Transaction, origin: str, was_off_mask: bool = False) -> TxOutcome:
        decided_at = time.monotonic()

        def act() -> TxOutcome:
            if time.monotonic() - decided_at > _STALE_DECISION_S:
                return TxOutcome("rejected", "it could not be sent for ten minutes, so it may be out of date")
            return self._act(transaction, origin, was_off_mask)

        outcome = self._surely(act)
        if outcome.status == "success":
            count_transaction(self._mirror.world, 0, transaction)
        self.minder.sent(origin, transaction, outcome)
        return outcome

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
            sent_by_others=self._sent_by_others,
            chain_refusal=self._refusal_surely,
            recent_actions=partial(self._surely, self._recent_actions),
        )

    def _refusal_surely(self, transaction: Transaction) -> str:
        return self._surely(partial(self._refusal, transaction))

    def _sent_by_others(self, after_block: int) -> list[dict[str, str]]:
        rows = (row for row in self._chain.journal.rows(after_block) if row["origin"] != AGENT)
        return [
            {"tx_hash": row["hash"]} | {key: row[key] for key in ("status", "origin", "action")}
            for row in rows
        ]

    def _look_up(self, kamis: Collection[int], nodes: Collection[int], everyone: bool) -> None:
        self._started_batch()
        known = self._known_counts[AGENT]
        self.look()
        if everyone:
            self._surely(self._chain.read_everyone)
        elif kamis or nodes:
            self._surely(partial(self._chain.read_some, kamis, nodes))
        self._observe()
        self._known_counts[AGENT] = known  # a read does not tell that a transaction in doubt has landed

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

    def __getstate__(self) -> dict[str, Any]:
        if self._has_attached:
            raise ConfigError("A live env has one life, so it cannot be copied. Copy its twin().")
        return vars(self)

    def _bill(self, wei: int) -> None:
        before = self.statement()
        books.bill_inference(self._mirror.world, 0, wei)
        self._save()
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
        self._known_counts = self._counts()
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
                self.look(patiently=doing.outcome.status == "waited")
                if ends_session or not doing.goes_on():
                    break
                self._known_counts = self._counts() if doing.outcome.tx_hash else self._known_counts
            books.bill_step(self._mirror.world, self._setup.tariff)
            self._save()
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
        doing.note(self._act_surely(transaction, AGENT, was_off_mask))
        return False

    def _was_off_mask(self, action: Any) -> bool:
        validated = self._discrete and action is not None and self._setup.settings.validate
        return validated and not self._batch.result.masks[0, self._table_action(action)]

    def _wait(self, seconds: int) -> TxOutcome:
        """Until that much has passed on this machine's clock, or on the chain's."""
        due_at, left_s = self._mirror.block_time + seconds, float(seconds)
        while left_s > self.minder.look_s and self._mirror.block_time < due_at:
            left_s -= self.minder.look_s
            self._sleep(self.minder.look_s)
            started = time.monotonic()
            with contextlib.suppress(ChainError):  # the node may be back by the end of the wait
                self.look(patiently=True)
                self.minder.tend()
            left_s -= round(time.monotonic() - started, 1)
        if self._mirror.block_time < due_at:
            self._sleep(max(left_s, 0))
        return TxOutcome("waited")
