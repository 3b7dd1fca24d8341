"""A world that is kept equal to a chain: seeded by batched reads, and then moved by the World's events.

Every read is pinned to the mirror's own block. A node keeps only minutes of state, so a long read
follows the events to the head between its requests. What is known is always true of that one block.
"""

import contextlib
import copy
import sys
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import Any, NamedTuple, Protocol, Self

from kamigym.chain.mirror import follower, harvest_index
from kamigym.chain.mirror.canaries import Canaries
from kamigym.chain.mirror.notices import Notices
from kamigym.chain.mirror.reader import Reader, count_wanted
from kamigym.chain.rpc import abi
from kamigym.chain.rpc.client import BACKOFF_S, Request, Rpc, address_of, number
from kamigym.chain.rpc.faults import UNAVAILABLE, Fault, NodeError
from kamigym.chain.rpc.registry import Registry
from kamigym.ecs import ids
from kamigym.ecs.partial import PartialCells
from kamigym.engine.accounts import FIRST_ROOM
from kamigym.engine.kami_market import find_floor_in, has_expired
from kamigym.engine.replica import Replica
from kamigym.errors import ChainError
from kamigym.progress import progress
from kamigym.world.rules.catalog import Catalog
from kamigym.world.rules.codes import NONE, State
from kamigym.world.scenarios.scenario import MAX_WALLET_WEI
from kamigym.world.state import core_rows
from kamigym.world.state.core_rows import from_words
from kamigym.world.state.world import SPARE_ROWS, World

LONGEST_GAP_BLOCKS = 20_000  # beyond this, reading the state again is quicker than reading the logs
_PIN_LIFE_S = 30
_RECENT_S = 900
_SHORT_LOG_RETRIES = 2
_MOST_RESTARTS = 3
_RECALLED_BLOCKS = 10_000  # about six hours


class Wallet(NamedTuple):
    balance_wei: int
    nonce: int


class Listener(Protocol):
    def see(self, mirror: "Mirror", changes: abi.Changes) -> None:
        """Called for each transaction, in order."""

    def bridge(self, mirror: "Mirror", after: int, until: int) -> None:
        """The mirror is about to jump over these blocks."""


class Mirror:
    """The account is row 0, and any `others` follow.

    A mirror that is not `moving` reads one block only, and is moved by `absorb`.
    """

    def __init__(
        self,
        rpc: Rpc,
        registry: Registry,
        account: int,
        block: int,
        *,
        moving: bool,
        others: Sequence[int] = (),
        salvage_in_musu: bool = False,
    ) -> None:
        self.row = 0
        self.rpc, self.registry, self.account, self.block = rpc, registry, account, block
        self.block_time, self.block_hash, self.base_fee_wei = 0, "", 0
        self.wallets: dict[str, Wallet] = {}
        self.listener: Listener | None = None
        self.newcomers: dict[int, int] = {}
        """By row, the operator of each agent that may not have registered yet. It can be the owner."""
        self._follows_trades = False
        self._moving, self._pinned_at = moving, time.time()
        self._reader, self._cells = Reader(registry), PartialCells()
        self._replica = Replica(self._cells, agents=[account, *others], salvage_in_musu=salvage_in_musu)
        self._harvests = harvest_index.HarvestIndex()
        self._addresses: tuple[str, ...] = ()
        self.party: list[int] = []
        """Kami indices, as of the last `refresh`."""
        self._notices = Notices()
        self._restarts, self._fetched, self._on_progress = 0, 0, _no_progress

    @property
    def world(self) -> World:
        return self._replica.world

    @property
    def catalog(self) -> Catalog:
        return self._replica.catalog

    @property
    def owner(self) -> str:
        return address_of(self.account)

    @property
    def operator(self) -> str:
        return self.operator_of(self.row)

    def operator_of(self, row: int) -> str:
        return address_of(core_rows.from_words(self.world.accounts[row]["operator"]))

    @property
    def is_registered(self) -> bool:
        return bool(self.world.accounts[self.row]["registered"])

    @property
    def age_s(self) -> float:
        """By the wall clock, which also runs while the machine sleeps."""
        return abs(time.time() - self._pinned_at)

    def copy(self) -> Self:
        other = copy.copy(self)
        other._cells, other._harvests = self._cells.copy(), self._harvests.copy()
        other._replica = self._replica.copy(other._cells)
        return other

    def for_agent(self, row: int) -> Self:
        """For reading, until the next `refresh`: this mirror as another of its agents has it."""
        if row == self.row:
            return self
        other, kamis = copy.copy(self), self.world.kamis
        other.row, other.account = row, core_rows.from_words(self.world.accounts[row]["entity"])
        other.party = sorted(kamis["index"][kamis["owner"] == row].tolist())
        return other

    def adopt(self, start: World) -> None:
        """Take the clock, the books and the rivals' minds of a world with the same rows.

        It also takes its room for receipts, so that a withdrawal is legal just when it is in the simulator.
        """
        receipts = max(len(start.receipts), SPARE_ROWS["receipts"] * len(start.ledgers))
        self._replica.world = self.world.resized(
            self.catalog, minds=len(start.minds), chores=len(start.chores), receipts=receipts
        )
        self._replica.growing_lists = tuple(SPARE_ROWS.keys() - {"receipts"})
        self.world.adopt(start)
        agents = slice(len(start.ledgers))
        self.world.accounts[core_rows.GIFT_FIELDS][agents] = start.accounts[core_rows.GIFT_FIELDS][agents]

    def fill_wallets(self) -> None:
        for role, balance_wei in self.balances_wei().items():
            self.world.ledgers[self.row][f"{role}_wei"] = min(balance_wei, MAX_WALLET_WEI)

    @contextlib.contextmanager
    def both_wallets(self) -> Iterator[None]:
        """Meanwhile the engine sees that an owner who is the operator too can pay."""
        ledger, is_shared = self.world.ledgers[0], self.owner == self.operator
        owner_wei = int(ledger["owner_wei"])
        ledger["owner_wei"] = ledger["operator_wei"] if is_shared else owner_wei
        try:
            yield
        finally:
            ledger["owner_wei"] = owner_wei

    def set_next_block(self) -> None:
        """Tell the world, once its clock is set. A commit can be revealed only in some blocks."""
        self.world.set_block(self.block + 1)
        if has_expired(self.world.floor_expires_at, self.world.now):  # which no event tells of
            find_floor_in(self.world.block)

    def balances_wei(self) -> dict[str, int]:
        """One address may be both owner and operator, and its ETH counts once."""
        owner_wei = self.wallets[self.owner].balance_wei * (self.owner != self.operator)
        return {"operator": self.wallets[self.operator].balance_wei, "owner": owner_wei}

    @contextlib.contextmanager
    def showing_progress(self) -> Iterator[None]:
        """On a terminal only. In a pipe, each twin would leave a bar behind."""
        is_shown = sys.stderr.isatty() and not self._replica.everyone
        bar = progress("Reading the chain", 1) if is_shown else contextlib.nullcontext(_no_progress)
        with bar as self._on_progress:
            self._fetched = 0
            try:
                yield
            finally:
                self._on_progress = _no_progress

    def watch(
        self,
        *,
        holders: Iterable[int] = (),
        kamis: Iterable[int] = (),
        commits: Iterable[int] = (),
        everyone: bool = False,
    ) -> None:
        """Give these the next rows, in order. `everyone` says that the world has no others."""
        self._replica.watch(holders=holders, kamis=kamis, commits=commits)
        if everyone:
            self._replica.watch_everyone([])

    def read(self, component: str, entities: Sequence[int]) -> list[Any]:
        """Cells that no row holds. A long pause may move the block, and then a `refresh` is due."""
        return list(self._complete(lambda: [self._cells.get(component, entity) for entity in entities]))

    def follow_trades(self) -> None:
        """Watch whoever makes a trade from now on, or has lately. No contract lists the open ones."""
        self._follows_trades = True
        topics = [abi.topic(abi.VALUE_SET), abi.topic(abi.component_id("id.trade.owns"))]
        query, after = {"address": self.registry.world, "topics": topics}, self.block - _RECALLED_BLOCKS
        with contextlib.suppress(NodeError):  # play does not need them
            logs = follower.logs_between(self.rpc, query, max(0, after), self.block, _RECALLED_BLOCKS)
            for changes in abi.decode_logs(logs, self.registry.world, self.registry.names):
                self._watch_makers(changes)

    def _watch_makers(self, changes: abi.Changes) -> None:
        makers = (content for name, _, content in changes.writes if name == "id.trade.owns")
        self._replica.watch(holders=[int.from_bytes(maker) for maker in makers if maker])

    def watch_with_owners(self, kamis: Collection[int], nodes: Collection[int]) -> None:
        """Read those of these kamis that exist, the harvesters of these nodes, and the accounts of both."""
        entities = [ids.kami(index) for index in kamis if 0 < index <= ids.MAX_KAMI_INDEX]
        places, block = {ids.indexed("node", node) for node in nodes if node < 2**32}, None
        while block != self.block:  # a long read moves the block, and others may have come meanwhile
            block = self.block
            indices = {*self.read("index.kami", entities), *self._harvests.harvesters(places)} - {0}
            self.watch(kamis=sorted(indices))
            self.refresh()
            pairs = self.world.kamis[["index", "owner"]].tolist()
            owners = sorted({owner for index, owner in pairs if index in indices and owner >= 0})
            self.watch(holders=[from_words(words) for words in self.world.accounts["entity"][owners]])
            self.refresh()

    def watch_everyone(self) -> None:
        """Read every kami, and every account that has one, and keep them current from now on."""
        if self._replica.everyone:
            return

        def existing() -> list[int]:
            return [
                index for index in harvest_index.ALL_INDICES if self._cells.has("index.kami", ids.kami(index))
            ]

        self._replica.watch_everyone(self._complete(existing))
        self.refresh()

    def refresh(self, *, look_around: bool = True) -> None:
        """Bring the world up to the mirror's block, with the party and the harvesters in view."""
        misses, self._restarts = None, 0
        while misses != self._cells.misses:  # a fetch may move the block, and with it the party or the view
            misses = self._cells.misses
            self._watch_party()
            if look_around and not self._replica.everyone:
                self._harvests.read(self._cells)
                if hasattr(self._replica, "world") and self._cells.misses == misses:
                    self._replica.watch(kamis=self._harvests.harvesters(self._nodes_in_view()))
            self._replica.refresh(self._fetch)
            if look_around and self._follows_trades and self._watch_neighbours():
                self._replica.refresh(self._fetch)
            self._fetch()
        for row, operator in self.newcomers.items():
            if not (account := self.world.accounts[row])["registered"]:
                account["operator"], account["room"] = core_rows.to_words(operator), FIRST_ROOM
        if not self.world.accounts[0]["registered"] and 0 not in self.newcomers:
            raise ChainError(
                f"The account {self.owner} is gone, or in a room that the ruleset does not have."
            )
        if self._moving and self._addresses != (self.owner, self.operator):
            self._addresses = self.owner, self.operator
            self.follow()
            return self.refresh(look_around=look_around)
        self._cells.forget_unread()
        if not self.world.drift["hides"]:  # else the rules change by design, and in secret
            self._notices.give(self.catalog, self._replica.notices)
        self._replica.notices.clear()
        return None

    def _watch_party(self) -> None:
        entities = self._cells.find("id.kami.owns", self.account)
        self.party = sorted(index for index in map(ids.kami_index, entities) if index)
        if len(self.party) < len(entities):
            self._replica.notices[f"A kami's index is over {ids.MAX_KAMI_INDEX:,}. It is left out."] = None
        self._replica.watch(kamis=self.party)

    def _watch_neighbours(self) -> bool:
        """The accounts whose kamis harvest in this room, since actions can name them. True if any is new."""
        kamis, accounts = self.world.kamis, self.world.accounts
        node = self.catalog.rules.rooms[accounts[0]["room"]]["node"]
        is_here = (kamis["state"] == State.HARVESTING) & (kamis["node"] == node) & (kamis["owner"] > 0)
        unread = [
            row for row in sorted(set(kamis["owner"][is_here].tolist())) if not accounts[row]["registered"]
        ]
        self._replica.watch(holders=[from_words(accounts[row]["entity"]) for row in unread])
        return bool(unread)

    def _nodes_in_view(self) -> set[int]:
        rules, here = self.catalog.rules, self._cells.get("index.room", self.account) or FIRST_ROOM
        if here >= len(rules.rooms):
            return set()
        doors = rules.doors["room"][slice(*rules.rooms[here]["doors"].tolist())]
        kamis = self.world.kamis
        away = kamis["node"][
            (kamis["owner"] == 0) & (kamis["state"] == State.HARVESTING)
        ]  # for their kill lines
        nodes = [*rules.rooms["node"][[here, *doors]].tolist(), *away.tolist()]
        return {ids.indexed("node", node) for node in nodes if node != NONE}

    def _complete(self, read: Callable[[], Any]) -> Any:
        while True:
            misses, result = self._cells.misses, read()
            if self._cells.misses == misses:
                return result
            self._fetch()

    def _fetch(self) -> None:
        failures = 0
        while wanted := count_wanted(self._cells):
            self._on_progress(self._fetched, self._fetched + wanted)
            if self._restarts > _MOST_RESTARTS:
                raise ChainError(
                    f"The logs of {self.rpc.url} keep disagreeing with its state. Use another node."
                )
            if self._moving and (failures or self.age_s > _PIN_LIFE_S):
                self.follow()
            try:
                self._reader.fetch_some(self.rpc, self._cells, self.block)
            except NodeError as error:  # what a pruned node says is not published, so any error may be that
                failures += 1
                if not self._moving or failures > 3 or error.fault in UNAVAILABLE:
                    raise
            else:
                failures, self._fetched = 0, self._fetched + wanted - count_wanted(self._cells)
                self._on_progress(self._fetched)

    def absorb(self, logs: list[dict[str, Any]], block: int) -> None:
        """Take in all the logs up to `block`. The world follows at the next `refresh`."""
        self._absorb(abi.decode_logs(logs, self.registry.world, self.registry.names), block)

    def _absorb(self, transactions: list[abi.Changes], block: int) -> None:
        moved = False
        for changes in transactions:
            moved |= self.registry.follow(changes)
            self._replica.note(changes.writes)
            if not self._replica.everyone:
                self._harvests.note(changes.writes)
            if self._follows_trades:
                self._watch_makers(changes)
            if self.listener:
                self.listener.see(self, changes)
        self.block = block
        if moved:
            self._start_over()

    def _start_over(self) -> None:
        self._restarts += 1
        self._cells.forget_all()
        self._harvests = harvest_index.HarvestIndex()
        self._replica.start_over()
        self.registry.forget()

    def _wallet_requests(self, block: str) -> list[Request]:
        methods = "eth_getBalance", "eth_getTransactionCount"
        return [(method, [address, block]) for address in self._addresses for method in methods]

    def _check_chain(self, header: Any) -> None:
        """`header` is the node's, of the mirror's block."""
        if header and self.block_hash and header["hash"] != self.block_hash:
            raise NodeError(
                f"The node at {self.rpc.url} is on another chain now: it has another block {self.block:,}. "
                "Use a node of the first chain.",
                Fault.BEHIND,
            )

    def follow(self, at_least: int = 0) -> None:
        """Move to the head, which is `at_least` this block. The world follows at the next `refresh`."""
        canaries, first_canary = Canaries(self.registry, self.account, self.party), 2 * len(self._addresses)
        own_header: Request = "eth_getBlockByNumber", [hex(self.block), False]

        def questions(block: str) -> list[Request]:
            return [*self._wallet_requests(block), *canaries.requests(block), own_header]

        def is_whole(news: follower.News) -> bool:
            return news.logs is not None and canaries.agree(
                news.answers[first_canary:-1], self._cells, transactions
            )

        for pause_s in (*BACKOFF_S[:_SHORT_LOG_RETRIES], None):
            news = follower.news_since(
                self.rpc,
                self.registry.world,
                self.block,
                questions,
                at_least=at_least,
                recent=self.age_s < _RECENT_S,
                longest_gap=LONGEST_GAP_BLOCKS,
            )
            self._check_chain(news.answers[-1])
            transactions = abi.decode_logs(news.logs or (), self.registry.world, self.registry.names)
            after, block = self.block, number(news.header["number"])
            if (whole := is_whole(news)) or news.logs is None or pause_s is None:
                break
            self.rpc.pause(pause_s)
            # Asked about its head, a node may answer from the next block. By now it is the head no more.
            with contextlib.suppress(NodeError):
                news = follower.ask_about(self.rpc, block, questions)._replace(logs=news.logs)
                if whole := is_whole(news):
                    break
        if whole:
            self._absorb(transactions, block)
        else:
            if self.listener:
                self.listener.bridge(self, after, block)
            self.block = block
            self._start_over()
        url = self.rpc.url
        self._take(news)
        if self.rpc.url is not url:  # the client has found a node that is further on
            self.follow(at_least)

    def read_wallets(self) -> None:
        """For a mirror that is not moving. One that is has them with each block."""
        self._addresses = self.owner, self.operator
        self._take(follower.ask_about(self.rpc, self.block, self._wallet_requests))

    def _take(self, news: follower.News) -> None:
        header, amounts = news.header, [*map(number, news.answers[: 2 * len(self._addresses)])]
        self.block_time, self.block_hash = number(header["timestamp"]), header.get("hash") or ""
        self.base_fee_wei, self._pinned_at = number(header.get("baseFeePerGas") or 0), time.time()
        self.wallets = dict(zip(self._addresses, map(Wallet, amounts[::2], amounts[1::2]), strict=True))
        self.rpc.note_head(self.block, self.block_hash)


def _no_progress(done: int, total: int | None = None) -> None:
    pass
