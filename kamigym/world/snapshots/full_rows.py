"""Goals, auctions, the gacha, the vendor, commits, trades and receipts, as a snapshot keeps them."""

from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from kamigym.files import Model
from kamigym.world.cells.entities import Entities
from kamigym.world.rules.catalog import Catalog
from kamigym.world.rules.codes import NONE
from kamigym.world.rules.tables import Row, fill_table
from kamigym.world.snapshots.values import Count, Entity, Time, or_absent, unless_absent
from kamigym.world.state import core_rows
from kamigym.world.state.full_rows import CommitKind, TradeState
from kamigym.world.state.world import World

_SCALARS = ("gacha_pending", "vendor_started_at", "market_floor_wei", "floor_expires_at")
_AUCTION_FIELDS = ["sold", "started_at", "paused"]
_RECEIPT_FIELDS = ("amount", "tax", "started_at", "due_at", "to_operator", "paused")


class Commit(Model):
    id: Entity
    kind: Literal["ITEM_DROPTABLE_COMMIT", "GACHA_COMMIT", "KAMI_SACRIFICE_COMMIT"]
    block: Count
    table: Entity | None = None
    value: Count | None = None


class Lot(Model):
    item: int
    amount: Count
    in_escrow: Count | None = None


class Trade(Model):
    id: Entity
    maker: Entity
    taker: Entity | None = None
    executed: bool = False
    wanted: Lot
    offered: Lot


class Receipt(Model):
    id: Entity
    item: int
    amount: Annotated[int, Field(ge=1, le=2**40)]
    tax: int
    started_at: Time
    due_at: Time
    to_operator: bool = False
    paused: bool = False


class FullRows(Model):
    """Commits and receipts are the player's."""

    goals: dict[int, Count] = {}  # noqa: RUF012
    """What has been given to each."""
    auctions: dict[int, tuple[Count, Time, tuple[Time, Time]]] = {}  # noqa: RUF012
    """By item: units sold, the opening time and the pause."""
    gacha: tuple[int, ...] = ()
    gacha_pending: Count = 0
    vendor: tuple[int, ...] = ()
    vendor_started_at: Time = 0
    market_floor_wei: Count = 0
    floor_expires_at: Count = 0
    commits: tuple[Commit, ...] = ()
    trades: Annotated[tuple[Trade, ...], Field(max_length=30_000)] = ()
    receipts: tuple[Receipt, ...] = ()


def describe_full_rows(world: World, catalog: Catalog) -> FullRows:
    tables, items = Entities(catalog).drop_tables, catalog.rules.items["index"].tolist()

    def ident(row: np.void) -> str:
        return hex(core_rows.from_words(row["id"]))

    def holder(row: int) -> str | None:
        return None if row == NONE else hex(world.holder_id(row) or 0)

    def lot(trade: np.void, side: int) -> Lot:
        item, amount = items[trade["items"][side]], int(trade["amounts"][side])
        return Lot(item=item, amount=amount, in_escrow=unless_absent(trade["escrow"][side]))

    def commit(row: np.void) -> Commit:
        table = None if row["table"] == NONE else hex(tables[row["table"]])
        fields: Row = {"kind": CommitKind(row["kind"]).name, "block": int(row["block"])}
        return Commit(id=ident(row), table=table, value=unless_absent(row["value"]), **fields)

    def trade(row: np.void) -> Trade:
        players: Row = {"maker": holder(row["maker"]), "taker": holder(row["taker"])}
        executed = bool(row["state"] == TradeState.EXECUTED)
        return Trade(id=ident(row), executed=executed, wanted=lot(row, 0), offered=lot(row, 1), **players)

    def receipt(row: np.void) -> Receipt:
        fields = {name: row[name].item() for name in _RECEIPT_FIELDS}
        return Receipt(id=ident(row), item=items[row["item"]], **fields)

    is_open = np.isin(world.trades["state"], [TradeState.PENDING, TradeState.EXECUTED])
    progress = zip(catalog.clauses.goals, world.goals["progress"].tolist(), strict=True)
    auctions = zip(catalog.ruleset.auctions, world.auctions[_AUCTION_FIELDS].tolist(), strict=True)
    return FullRows(
        goals={goal: given for goal, given in progress if given >= 0},
        auctions={auction.item: (sold, at, paused.tolist()) for auction, (sold, at, paused) in auctions},
        gacha=world.gacha["index"][: world.gacha_size].tolist(),
        vendor=world.vendor["index"][: world.vendor_size].tolist(),
        commits=tuple(map(commit, world.commits[world.in_use("commits")])),
        trades=tuple(map(trade, world.trades[is_open])),
        receipts=tuple(map(receipt, world.receipts[world.in_use("receipts")])),
        **{name: getattr(world, name) for name in _SCALARS},
    )


def _id(saved: Commit | Trade | Receipt) -> Row:
    return {"id": core_rows.to_word(int(saved.id, 16))}


def _receipt_row(receipt: Receipt, catalog: Catalog) -> Row:
    return receipt.model_dump(include=set(_RECEIPT_FIELDS)) | {"item": catalog.item_rows[receipt.item]}


def _commit_row(commit: Commit, tables: dict[int, int]) -> Row:
    kind, table = CommitKind[commit.kind], NONE if commit.table is None else tables[int(commit.table, 16)]
    value = or_absent(commit.value) if kind is CommitKind.GACHA_COMMIT else commit.value or 0
    return {"kind": kind, "block": commit.block, "table": table, "value": value}


def _trade_row(trade: Trade, catalog: Catalog, holders: dict[str, int]) -> Row:
    lots = trade.wanted, trade.offered
    return {
        "state": TradeState.EXECUTED if trade.executed else TradeState.PENDING,
        "maker": holders[trade.maker],
        "taker": NONE if trade.taker is None else holders[trade.taker],
        "items": [catalog.item_rows[lot.item] for lot in lots],
        "amounts": [lot.amount for lot in lots],
        "escrow": [or_absent(lot.in_escrow) for lot in lots],
    }


def restore_full_rows(world: World, catalog: Catalog, saved: FullRows, holders: dict[str, int]) -> World:
    """For a world that has its kamis. Returns it, or a larger one."""
    for goal, given in saved.goals.items():
        world.goals[catalog.clauses.goals.index(goal)]["progress"] = given
    for row, auction in enumerate(catalog.ruleset.auctions):
        world.auctions[_AUCTION_FIELDS][row] = saved.auctions[auction.item]
    for name in _SCALARS:
        setattr(world, name, getattr(saved, name))
    tables = Entities(catalog).drop_table_rows if saved.commits else {}
    lists = {
        "gacha": [{"index": index} for index in saved.gacha],
        "vendor": [{"index": index} for index in saved.vendor],
        "commits": [_id(commit) | _commit_row(commit, tables) for commit in saved.commits],
        "trades": [_id(trade) | _trade_row(trade, catalog, holders) for trade in saved.trades],
        "receipts": [_id(receipt) | _receipt_row(receipt, catalog) for receipt in saved.receipts],
    }
    for name, rows in lists.items():
        world = world.with_rows(catalog, name, fill_table(World.TABLES[name], rows))
    return world.with_spare_rows(catalog)
