"""A hold on one account of a live chain: its keys, mirror, journal, sender, books and guards."""

import contextlib
import functools
from collections.abc import Collection

from kamigym.chain.account.books import Books, saved_books
from kamigym.chain.account.guards import Guards
from kamigym.chain.account.live_settings import LiveSettings, journal_path
from kamigym.chain.account.troubles import HeadWatch, chain_standstill, chain_troubles, money_troubles
from kamigym.chain.connection import on_first_fitting, open_mirror
from kamigym.chain.rpc import abi
from kamigym.chain.rpc.client import Rpc
from kamigym.chain.rpc.keys import KEY_VARIABLES, Key
from kamigym.chain.rpc.networks import Network
from kamigym.chain.rpc.target import check_keys
from kamigym.chain.sending.journal import Journal
from kamigym.chain.sending.sender import Sender
from kamigym.engine.call import to_call
from kamigym.engine.commits import REVEAL_BLOCKS
from kamigym.engine.refusals import Refusal
from kamigym.errors import ConfigError
from kamigym.meter.books import quote
from kamigym.meter.tariff import Tariff
from kamigym.transactions import Register, Transaction, WalletTransfer
from kamigym.transactions.base import Signer

TROUBLES = "stale_head", "fee", "clock", "party", "unconfirmed", "gas", "cap"
"""The kinds that `LiveAccount.troubles` can have."""


def _future_operator(keys: dict[str, Key], account: str | None, settings: LiveSettings) -> str | None:
    """In case the account is not registered yet. None unless a key is known to be its owner's.

    Without a second key, the owner stands in.
    """
    owners = [
        key.address
        for origin, key in keys.items()
        if origin == "owner" or (settings.account and origin != "operator")
    ]
    others = [key.address for key in keys.values() if key.address != account]
    return next(iter(others), account) if account in owners else None


class LiveAccount:
    def __init__(
        self, settings: LiveSettings, keys: dict[str, Key], tariff: Tariff, with_trades: bool = False
    ) -> None:
        """`with_trades` looks for other players' trades."""
        self._tariff, self._recalled_block = tariff, 0
        self.troubles: dict[str, str] = {}
        """By kind, as of the last `catch_up`."""
        target = settings.with_variables().for_keys(keys)
        target.require()
        self.can_send, self._dry_run = bool(keys) and not settings.dry_run, settings.dry_run
        self.key_addresses = {key.address for key in keys.values()}
        on_first_fitting(target, functools.partial(self._attach, target, keys, settings, with_trades))
        self.keys = {key.address: key for key in keys.values() if self.can_send}

    def _attach(
        self,
        target: LiveSettings,
        keys: dict[str, Key],
        given: LiveSettings,
        with_trades: bool,
        rpc: Rpc,
        network: Network,
    ) -> None:
        self.network = network
        if self.can_send and network.name and target.network != network.name:
            raise ConfigError(
                f"{rpc.url} is {network.name}, where gas is real money. To send there, pass "
                f'network="{network.name}" (--network). A dry run needs no name.'
            )
        mirror = self.mirror = open_mirror(
            rpc, network, target, future_operator=_future_operator(keys, target.account, given)
        )
        path = journal_path(target, network, mirror, is_spare=rpc.first_url is not target.urls[0])
        identity = {"chain_id": network.chain_id, "world": mirror.registry.world, "account": mirror.owner}
        with contextlib.ExitStack() as resources:
            self._head = HeadWatch(mirror, network)
            self.journal = Journal.open(path, identity, writing=self.can_send)
            resources.callback(self.journal.close)
            self._read()
            check_keys(keys, mirror.account, mirror.operator)
            self._has_operator_key = "operator" in keys or mirror.operator != mirror.owner
            if not mirror.is_registered:  # for an audit, since no chain says it yet
                self.journal.set_fact("future operator", mirror.operator)
            self.sender = Sender(mirror, network, self.journal)
            self.guards = Guards(mirror, self.journal, target.limits, target.allow)
            if with_trades:
                mirror.follow_trades()
            self._head.await_block()
            self.catch_up(patiently=True)
            self.books.save()
            resources.callback(rpc.close)
            self._resources = resources.pop_all()

    def _read(self) -> None:
        mirror, saved = self.mirror, saved_books(self.journal, self.mirror)
        with mirror.showing_progress():
            mirror.refresh()
        if saved:  # the books read at the mirror's block, which a node may have pruned by now
            mirror.follow(saved.block)
            mirror.refresh()
        self.books = Books(mirror, self.journal, self._tariff, saved)

    def _recall_commits(self, until: int) -> None:
        """From the receipts. No contract lists them, and the mirror may have missed their events."""
        registry = self.mirror.registry
        first = max(self._recalled_block + 1, self.mirror.block - REVEAL_BLOCKS)
        for receipt in self.journal.receipts_since(first) if first <= until else ():
            for changes in abi.decode_logs(receipt["logs"], registry.world, registry.names):
                made = (
                    entity for name, entity, content in changes.writes if name == "block.reveal" and content
                )
                self.mirror.watch(commits=made)
        self._recalled_block = until

    def close(self) -> None:
        self._resources.close()
        self.keys = {}

    def catch_up(self, *, patiently: bool = False, look_around: bool = True) -> None:
        """Bring the world and the books to the chain's head. `patiently` waits for open transactions."""
        self.is_behind = True
        self.mirror.follow(self.journal.fees()[1])
        self.sender.settle(patiently=patiently and self.can_send)
        last_block = self.journal.fees()[1]
        if last_block > self.mirror.block:
            self.mirror.follow(last_block)
        self._recall_commits(last_block)
        self.mirror.refresh(look_around=look_around)
        self.books.update(all_settled=not self.sender.in_doubt())
        self.troubles, self.is_behind = self._find_troubles(), False

    def read_everyone(self) -> None:
        with self.mirror.showing_progress():
            self.mirror.watch_everyone()
        self.books.update(all_settled=not self.sender.in_doubt())

    def read_some(self, kamis: Collection[int], nodes: Collection[int]) -> None:
        self.mirror.watch_with_owners(kamis, nodes)
        self.books.update(all_settled=not self.sender.in_doubt())

    def signer_of(self, transaction: Transaction) -> str:
        """Where the game takes either wallet, one that has a key."""
        signer, mirror, known = transaction.spec.signer, self.mirror, self.key_addresses
        if signer is Signer.OPERATOR:
            return mirror.operator
        if signer is Signer.OWNER or (mirror.owner in known and mirror.operator not in known):
            return mirror.owner
        if signer is Signer.EITHER or (signer is Signer.OWNER_FIRST and known and mirror.owner not in known):
            return mirror.operator
        calls = to_call(transaction, 0, mirror.world, mirror.catalog)
        by_owner = quote(mirror.world, mirror.catalog.rules, self._tariff, calls).by_owner
        return mirror.owner if by_owner else mirror.operator

    @property
    def lacks_operator(self) -> bool:
        """Before registration, only a key says who the operator will be."""
        return not (self.mirror.is_registered or self._has_operator_key)

    def lacks_key(self, signer: str) -> bool:
        return not self._dry_run and signer not in self.keys

    def unable(self, transaction: Transaction) -> str:
        """Why nothing like this can be sent now, or nothing."""
        signer, mirror = self.signer_of(transaction), self.mirror
        registers = isinstance(transaction, Register) and not mirror.is_registered
        if self.lacks_operator and (registers or isinstance(transaction, WalletTransfer)):
            return f"there is no operator yet; set {KEY_VARIABLES['operator']} to a key of your own"
        if isinstance(transaction, Register) and registers and transaction.operator != mirror.operator:
            return f"the operator must be {mirror.operator}, whose key this env has"
        if isinstance(transaction, WalletTransfer) and mirror.owner == mirror.operator:
            return Refusal.ONE_WALLET.text
        if self.lacks_key(signer):
            role = "operator" if signer == self.mirror.operator else "owner"
            return f"there is no key to sign with; set {KEY_VARIABLES[role]} to the key of {signer}"
        return self.standstill()

    def standstill(self) -> str:
        """Why nothing at all can be sent now, or nothing."""
        if reason := chain_standstill(self.mirror):
            return reason
        waiting = self.sender.in_doubt() if self.can_send else []
        return f"{waiting[0].action} is unconfirmed ({waiting[0].hash})" if waiting else ""

    def _find_troubles(self) -> dict[str, str]:
        mirror = self.mirror
        found = self._head.trouble() | chain_troubles(mirror, self.journal.last_signed_at())
        if not mirror.is_registered:
            found["party"] = f"{mirror.owner} has no account yet. Register opens one." + (
                f" First set {KEY_VARIABLES['operator']} to a second key of your own." * self.lacks_operator
            )
        elif not mirror.party:
            found["party"] = (
                f"The account {mirror.owner} has no kami, so it cannot earn. In its first 24 hours the "
                'newcomer vendor sells it one: BuyFirstKami, which is in the actions of verbs="full", and '
                f"needs {KEY_VARIABLES['owner']} and ETH in the owner's wallet. Later there are the market "
                "(BuyListedKamis) and the gacha (MintKamis)."
            )
        elif self.can_send and mirror.operator not in self.key_addresses:
            found["party"] = (
                f"Only the operator {mirror.operator} can play the kamis, and its key is missing. "
                f"Set {KEY_VARIABLES['operator']} to it."
            )
        for entry in self.sender.in_doubt() if self.can_send else ():
            found["unconfirmed"] = (
                f"{entry.action} is unconfirmed ({entry.hash}), and nothing else is sent until its fate is "
                "known. It is offered again meanwhile. If this lasts, use another node."
            )
        guards = self.guards if self.key_addresses else None
        return found | money_troubles(mirror, guards, self._tariff.session_floor_wei, self.troubles)
