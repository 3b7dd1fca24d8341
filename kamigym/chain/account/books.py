"""The meter on a live chain: real fees, real wallets, and a balance that outlives the process."""

from dataclasses import replace

from kamigym.chain.account.holdings import Escrow, escrows_of
from kamigym.chain.account.income import Income, held_by
from kamigym.chain.mirror.mirror import Mirror
from kamigym.chain.rpc.client import number
from kamigym.chain.rpc.faults import LONGEST_LAG_BLOCKS, Fault, NodeError, WrongChainError
from kamigym.chain.sending.journal import Journal
from kamigym.files import Model
from kamigym.meter import books
from kamigym.meter.statement import Statement, make_statement
from kamigym.meter.tariff import Tariff
from kamigym.transactions.account import BLOCK_S
from kamigym.world.scenarios.scenario import MAX_WALLET_WEI
from kamigym.world.state.core_rows import GIFT_FIELDS
from kamigym.world.state.full_rows import QuestState
from kamigym.world.state.offchain import LEDGER

_LACKING = Fault.BEHIND, Fault.PRUNED, Fault.OTHER


class Ether(Model):
    """In unbounded integers. The world's ledger holds each only up to `MAX_WALLET_WEI`."""

    seed_wei: int
    topped_up_wei: int = 0
    lost_wei: int = 0
    claimed_wei: int = 0
    """From the portal. What was paid into the game is in the journal's transactions."""


class Saved(Model):
    block: int
    block_hash: str
    ether: Ether
    held: dict[int, int]
    opening_bounties: dict[int, int]
    ledger: dict[str, int]
    escrows: dict[int, Escrow] = {}  # noqa: RUF012
    quests: list[int] | None = None
    """Those that have been seen complete. Format 1 has none."""


def _held_part(amount_wei: int) -> int:
    return max(-MAX_WALLET_WEI, min(amount_wei, MAX_WALLET_WEI))


def _wallets_wei(mirror: Mirror) -> int:
    return sum(mirror.balances_wei().values())


def saved_books(journal: Journal, mirror: Mirror) -> Saved | None:
    """Raises unless the chain is the one that the journal was kept on."""
    stored, first_hash = journal.fact("books"), journal.fact("first block")
    saved = None if stored is None else Saved.parse(stored, f"The journal {journal.path}")
    first, own = mirror.rpc.gather_many(
        [("eth_getBlockByNumber", [hex(block), False]) for block in (0, saved.block if saved else 0)],
        _LACKING,
    )
    known = [(first, first_hash), (own, saved and saved.block_hash)]
    for header, block_hash in known:
        if block_hash and isinstance(header, dict) and header["hash"] != block_hash:
            raise WrongChainError(
                f"The journal {journal.path} was kept on a chain with another "
                f"block {number(header['number'])}. "
                "Check the URL. If the chain was restarted, name a new journal with `journal`."
            )
    if saved and saved.block > mirror.block + LONGEST_LAG_BLOCKS:
        raise NodeError(
            f"The node is behind: {mirror.rpc.url} is at block {mirror.block:,}, and the journal has reached "
            f"{saved.block:,}. Wait for it to catch up, or use another node.",
            Fault.BEHIND,
        )
    if (
        isinstance(first, dict) and isinstance(own, dict) and not first_hash
    ):  # by which a shorter chain is told from a late node
        journal.set_fact("first block", first["hash"])
    return saved


class Books:
    """The mirror is refreshed, and at or past the block of what is `saved`."""

    def __init__(self, mirror: Mirror, journal: Journal, tariff: Tariff, saved: Saved | None) -> None:
        self._mirror, self._journal, self._tariff = mirror, journal, tariff
        self._spent_musu: dict[str, int] = {}
        """By hash, until `update` writes it: a full disk must not stop the mirror half-way through a
        block."""
        held, escrows = (saved.held, saved.escrows) if saved else (held_by(mirror), escrows_of(mirror))
        self._income = Income(mirror.account, held, escrows, journal, self._spent_musu.__setitem__)
        self._game_wei, self._saved_ether = 0, saved and saved.ether
        world = mirror.world
        world.now = mirror.block_time + BLOCK_S
        if saved is None:
            self._ether = Ether(seed_wei=_wallets_wei(mirror))
            world.ledgers[0]["operator_wei"] = _held_part(self._ether.seed_wei)
            books.open_books(world, mirror.catalog.rules)
        else:
            self._restore(saved)
            self._income.bridge(mirror, saved.block, mirror.block)
        mirror.listener = self._income

    def _restore(self, saved: Saved) -> None:
        world, self._ether = self._mirror.world, saved.ether
        for name in saved.ledger.keys() & (LEDGER.names or ()):  # a newer field keeps its default
            world.ledgers[0][name] = saved.ledger[name]
        for name in GIFT_FIELDS:
            world.accounts[0][name] = world.ledgers[0][name]
        for index in set(saved.opening_bounties) & set(self._mirror.party):
            world.opening_bounties[world.kami_row(index)] = saved.opening_bounties[index]
        rows = self._mirror.catalog.quest_rows
        if saved.quests is None:
            world.quests_rewarded[0] = world.quest_states[0] == QuestState.COMPLETE
        else:
            world.quests_rewarded[0, [rows[quest] for quest in saved.quests if quest in rows]] = True

    def update(self, *, all_settled: bool) -> None:
        """With a fee still unknown, a change in the wallets cannot be explained, and waits."""
        mirror, ether, surplus_wei = self._mirror, self._ether, 0
        for tx_hash in list(self._spent_musu):
            self._journal.note_spending(tx_hash, self._spent_musu[tx_hash])
            del self._spent_musu[tx_hash]
        world, (fees_wei, last_block) = mirror.world, self._journal.fees()
        claimed_wei = ether.claimed_wei + self._income.hand_over(mirror)
        self._game_wei = claimed_wei - self._journal.paid_wei()
        if all_settled and last_block <= mirror.block:
            expected_wei = ether.seed_wei + ether.topped_up_wei - ether.lost_wei + self._game_wei - fees_wei
            surplus_wei = _wallets_wei(mirror) - expected_wei
        self._ether = ether = Ether(
            seed_wei=ether.seed_wei,
            topped_up_wei=ether.topped_up_wei + max(surplus_wei, 0),
            lost_wei=ether.lost_wei + max(-surplus_wei, 0),
            claimed_wei=claimed_wei,
        )
        ledger = world.ledgers[0]
        ledger["gas"], ledger["lost"] = fees_wei, _held_part(ether.lost_wei)
        ledger["topped_up"], ledger["game_wei"] = _held_part(ether.topped_up_wei), _held_part(self._game_wei)
        mirror.fill_wallets()
        world.now = max(world.now, mirror.block_time + BLOCK_S, int(ledger["opened_at"]))
        mirror.set_next_block()
        books.read_holdings(world, mirror.catalog.rules)
        self._as_of = mirror.block, mirror.block_hash, dict(self._income.held), dict(self._income.escrows)

    def save(self) -> None:
        """What the last `update` found, and the bills."""
        world, (block, block_hash, held, escrows) = self._mirror.world, self._as_of
        rewarded = zip(self._mirror.catalog.ruleset.quests, world.quests_rewarded[0].tolist(), strict=True)
        bounties = zip(world.kamis["index"].tolist(), world.opening_bounties["musu"].tolist(), strict=False)
        saved = Saved(
            block=block,
            block_hash=block_hash,
            ether=self._ether,
            held=held,
            opening_bounties={index: musu for index, musu in bounties if musu},
            ledger=dict(zip(LEDGER.names or (), world.ledgers[0].tolist(), strict=True)),
            escrows=escrows,
            quests=[quest.index for quest, is_rewarded in rewarded if is_rewarded],
        )
        self._journal.set_fact("books", saved.model_dump())
        self._saved_ether = saved.ether

    @property
    def has_unsaved_ether(self) -> bool:
        return self._ether != self._saved_ether

    def statement(self) -> Statement:
        held, ether = make_statement(self._mirror.world, self._tariff), self._ether
        seed_wei, topped_up_wei, lost_wei = (
            amount - _held_part(amount) for amount in (ether.seed_wei, ether.topped_up_wei, ether.lost_wei)
        )
        lost_wei -= self._game_wei - _held_part(self._game_wei)
        losing = ("earnings_wei", "marked_earnings_wei", "realised_earnings_wei", "profit_wei")
        return replace(
            held,
            balance_wei=held.balance_wei + seed_wei + topped_up_wei - lost_wei,
            seed_wei=held.seed_wei + seed_wei,
            transfers_wei=held.transfers_wei + topped_up_wei,
            spendable_wei=_wallets_wei(self._mirror) - held.inference_wei - held.rent_wei,
            **{name: getattr(held, name) - lost_wei for name in losing},
        )
