"""A hold on one account of a live chain: its keys, mirror, journal, sender, books and guards."""

import contextlib
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from kamigym.chain.books import Books, saved_books
from kamigym.chain.connection import find_network, open_mirror
from kamigym.chain.guards import Guards, permissions
from kamigym.chain.journal import Journal, default_path
from kamigym.chain.keys import KEY_VARIABLES, load_keys
from kamigym.chain.limits import DEFAULT_LIMITS, Limits
from kamigym.chain.mirror import Mirror
from kamigym.chain.networks import GAS_PRICE_WEI, Network
from kamigym.chain.rpc import Rpc, number
from kamigym.chain.sender import Sender
from kamigym.chain.target import Target, check_keys
from kamigym.errors import ConfigError
from kamigym.files import user_path
from kamigym.meter.tariff import Tariff
from kamigym.transactions import Transaction
from kamigym.transactions.base import Signer

JOURNAL_VARIABLE = "KAMIGYM_JOURNAL"


def _path(name: str, value: Any) -> Path:
    if not isinstance(value, str | os.PathLike) or re.fullmatch(r"\s*(0x)?[0-9a-fA-F]{64}\s*", str(value)):
        raise ConfigError(f"{name} must be the path of a file. A key belongs in {KEY_VARIABLES['operator']}.")
    return user_path(value)


@dataclass(frozen=True)
class LiveSettings:
    target: Target
    keystores: tuple[Path, ...]
    journal: Path | None
    dry_run: bool
    limits: Limits
    allowed: frozenset[str]

    @classmethod
    def checked(
        cls,
        target: Target,
        keystore: Any,
        journal: Any,
        dry_run: Any = True,
        limits: Any = DEFAULT_LIMITS,
        allow: Any = (),
    ) -> Self:
        if not isinstance(dry_run, bool):
            raise ConfigError(f"dry_run must be True or False, not {dry_run!r}.")
        if not isinstance(limits, Limits):
            raise ConfigError("limits must be a kamigym.Limits, such as Limits(wei_per_day=10**15).")
        keystores = keystore if isinstance(keystore, list | tuple) else [] if keystore is None else [keystore]
        paths = tuple(_path("keystore", name) for name in keystores)
        return cls(
            target,
            paths,
            None if journal is None else _path("journal", journal),
            dry_run,
            limits,
            permissions(allow),
        )


def _journal_path(settings: LiveSettings, network: Network, mirror: Mirror) -> Path:
    variable, world = os.environ.get(JOURNAL_VARIABLE, "").strip(), mirror.registry.world
    if settings.journal or variable:
        return settings.journal or _path(JOURNAL_VARIABLE, variable)
    if network.name:
        return default_path(f"{network.name}-{world[2:10]}", mirror.owner)
    first = mirror.rpc.ask("eth_getBlockByNumber", "0x0", False)  # local chains differ in little else
    mark = f"{number(first['hash']):064x}"[:8] if first else "0"
    return default_path(f"{network.chain_id}-{mark}-{world[2:10]}", mirror.owner)


class Attachment:
    def __init__(self, settings: LiveSettings, tariff: Tariff) -> None:
        keys = load_keys(settings.keystores)
        target = settings.target.with_variables().for_keys(keys)
        target.require()
        self.can_send, self._dry_run = bool(keys) and not settings.dry_run, settings.dry_run
        with contextlib.ExitStack() as resources:
            rpc = resources.enter_context(contextlib.closing(Rpc(target.rpc_url)))
            network = self.network = find_network(rpc, target)
            if self.can_send and network.name and target.network != network.name:
                raise ConfigError(
                    f"{rpc.url} is {network.name}, where gas is real money. To send there, pass "
                    f'network="{network.name}" (--network). With dry_run=True nothing is signed.'
                )
            mirror = self.mirror = open_mirror(rpc, network, target)
            identity = {"chain_id": network.chain_id, "world": mirror.registry.world, "account": mirror.owner}
            self.journal = Journal.open(
                _journal_path(settings, network, mirror), identity, writing=self.can_send
            )
            resources.callback(self.journal.close)
            self._read(tariff)
            check_keys(keys, mirror.account, mirror.operator)
            self.key_addresses = {key.address for key in keys.values()}
            self.keys = {key.address: key for key in keys.values() if self.can_send}
            self.sender = Sender(mirror, network, self.journal)
            self.guards = Guards(mirror, self.journal, settings.limits, settings.allowed)
            self.catch_up(patiently=True)
            self.books.save()
            self._resources = resources.pop_all()

    def _read(self, tariff: Tariff) -> None:
        mirror, saved = self.mirror, saved_books(self.journal, self.mirror)
        with mirror.showing_progress():
            mirror.refresh()
        if saved and saved.block > mirror.block:
            mirror.follow(saved.block)
            mirror.refresh()
        self.books, self._floor_wei = Books(mirror, self.journal, tariff, saved), tariff.session_floor_wei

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
        self.mirror.refresh(look_around=look_around)
        self.books.update(all_settled=not self.sender.in_doubt())
        self.is_behind = False

    def read_everyone(self) -> None:
        with self.mirror.showing_progress():
            self.mirror.watch_everyone()
        self.books.update(all_settled=not self.sender.in_doubt())

    def signer_of(self, transaction: Transaction) -> str:
        signer, mirror = transaction.spec.signer, self.mirror
        only_owner = mirror.owner in self.keys and mirror.operator not in self.keys
        return (
            mirror.owner
            if signer is Signer.OWNER or (signer is Signer.EITHER and only_owner)
            else mirror.operator
        )

    def unable(self, transaction: Transaction) -> str:
        """Why nothing like this can be sent now, or nothing."""
        signer = self.signer_of(transaction)
        if not self._dry_run and signer not in self.keys:
            role = "operator" if signer == self.mirror.operator else "owner"
            return f"there is no key to sign with; set {KEY_VARIABLES[role]} to the key of {signer}"
        if self.mirror.base_fee_wei > GAS_PRICE_WEI:
            return (
                f"the chain asks {self.mirror.base_fee_wei:,} wei a gas, over the {GAS_PRICE_WEI:,} offered"
            )
        waiting = self.sender.in_doubt() if self.can_send else []
        if waiting:  # the action was chosen without knowing how that one ends, so it may be a repeat
            self.sender.settle(patiently=True)
            return f"it was chosen while {waiting[0].action} was unconfirmed ({waiting[0].hash})"
        return ""

    def advice(self) -> dict[str, str]:
        """What keeps the account from playing, and what to do about it."""
        mirror, advice = self.mirror, {}
        if not mirror.party:
            advice["party"] = (
                f"The account {mirror.owner} has no kami, so it cannot earn. Get one in the game's client: "
                "from the newcomer vendor in an account's first 24 hours, the market, or the gacha."
            )
        balance_wei = mirror.wallets[mirror.operator].balance_wei
        if balance_wei < self._floor_wei:
            advice["gas"] = (
                f"The operator has {balance_wei / 1e18:.6f} ETH, and a session needs "
                f"{self._floor_wei / 1e18:.6f} for gas. Send ETH to {mirror.operator} on this chain; "
                "on Yominet it has to be bridged in."
            )
        return advice
