"""Commits, trades, portal receipts and listings of kamis, from and to component values."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from kamigym.ecs import ids
from kamigym.ecs.cells import Described, Source
from kamigym.jit.wide import LARGEST
from kamigym.units import SHARD_WEI
from kamigym.world.cells.entities import Entities, describe_inventory
from kamigym.world.rules.codes import ABSENT, NONE
from kamigym.world.rules.ruleset import ETHER_SHARD
from kamigym.world.rules.tables import Row
from kamigym.world.state import core_rows
from kamigym.world.state.full_rows import CommitKind, TradeState
from kamigym.world.state.world import World

_SIDES = ("trade.buy", "trade.sell")  # in the order of `Side`
_TO_OPERATOR = "PORTAL_TO_OPERATOR"
_ONYX_UNITS = 10**16
_INDEXED_LISTINGS = 100  # the game lists no more
LISTING_CELLS = {"price_wei": "value", "listed_at": "Time.Start", "expires_at": "Time.End"}


def _token_units(item: int) -> int:
    return SHARD_WEI if item == ETHER_SHARD else _ONYX_UNITS


@dataclass(frozen=True)
class FullRowReader:
    """Each method gives rows of a table. One that names an item that the ruleset lacks is left out."""

    source: Source
    entities: Entities
    holder_row: Callable[[int], int]

    def _number(self, component: str, entity: int) -> int:
        content = self.source.raw(component, entity)
        return min(int.from_bytes(content), LARGEST) if content else ABSENT

    def commit(self, entity: int, holder: int) -> Row:
        source = self.source
        kind = CommitKind.__members__.get(source.get("type", entity), CommitKind.FREE)
        values = {
            CommitKind.GACHA_COMMIT: self._number("reroll", entity),
            CommitKind.KAMI_SACRIFICE_COMMIT: ids.kami_index(source.get("value", entity)) or 0,
        }
        return {
            "id": core_rows.to_word(entity),
            "kind": kind,
            "holder": holder,
            "block": self._number("block.reveal", entity),
            "table": self.entities.drop_table_rows.get(source.get("id.source", entity), NONE),
            "value": values.get(kind, self._number("value", entity)),
        }

    def trades(self, row: int, account: int) -> Iterator[Row]:
        source, item_rows = self.source, self.entities.catalog.item_rows
        for entity in source.find("id.trade.owns", account):
            sides = [ids.hashed(side, entity) for side in _SIDES]
            items, amounts = (
                [(*source.get(name, side), 0)[0] for side in sides] for name in ("keys", "values")
            )
            state = TradeState.__members__.get(source.get("state", entity))
            taker = source.get("id.target", entity)
            if state and all(item in item_rows for item in items):
                yield {
                    "id": core_rows.to_word(entity),
                    "state": state,
                    "maker": row,
                    "taker": self.holder_row(taker) if taker else NONE,
                    "items": [item_rows[item] for item in items],
                    "amounts": [min(amount, LARGEST) for amount in amounts],
                    "escrow": [self._number("value", ids.inventory(entity, item)) for item in items],
                }

    def receipts(self, row: int, account: int) -> Iterator[Row]:
        source, item_rows = self.source, self.entities.catalog.item_rows
        for entity in source.find("id.token.withdraw.owns", account):
            item = source.get("index.item", entity)
            receipt = {
                "id": core_rows.to_word(entity),
                "holder": row,
                "item": item_rows.get(item),
                "amount": min(source.get("value", entity) // _token_units(item), 2**40),
                "tax": self._number("tax", entity),
                "started_at": self._number("Time.Start", entity),
                "due_at": self._number("Time.End", entity),
                "to_operator": source.has("has.flag", ids.flag(entity, _TO_OPERATOR)),
                "paused": source.has("is.disabled", entity),
            }
            if item in item_rows:
                yield receipt


def describe_full_rows(world: World, entities: Entities) -> Described:
    for commit in world.commits[world.commits["kind"] != CommitKind.FREE]:
        yield from _commit(world, entities, commit)
    for trade in world.trades[world.trades["state"] != TradeState.FREE]:
        yield from _trade(world, entities, trade)
    for receipt in world.receipts[world.receipts["amount"] != 0]:
        yield from _receipt(world, entities, receipt)
    yield from _kami_listings(world)


def _kami_listings(world: World) -> Described:
    rows = sorted(np.flatnonzero(world.kami_listings["price_wei"]), key=world.kami_listings["price_wei"].item)
    entities = [core_rows.from_words(world.kami_listings[row]["id"]) for row in rows]
    for row, entity in zip(rows, entities, strict=True):
        index, listing = int(world.kamis[row]["index"]), world.kami_listings[row]
        values = {"type.entity": "KAMI_LISTING", "state": "ACTIVE", "index.kami.listing": index}
        numbers = {name: int(listing[field]) or None for field, name in LISTING_CELLS.items()}
        yield f"kami {index}'s listing", entity, values | numbers
    yield "the kami market", ids.LISTING_INDEX, {"values": entities[:_INDEXED_LISTINGS] or None}


def _commit(world: World, entities: Entities, commit: np.void) -> Described:
    kind, value = CommitKind(commit["kind"]), int(commit["value"])
    values = {
        "type": kind.name,
        "block.reveal": int(commit["block"]),
        "id.holder": world.holder_id(commit["holder"]),
        "id.source": None if commit["table"] == NONE else entities.drop_tables[commit["table"]],
    }
    if kind is CommitKind.GACHA_COMMIT:
        values["reroll"] = None if value == ABSENT else value
    else:
        values["value"] = value if kind is CommitKind.ITEM_DROPTABLE_COMMIT else ids.kami(value)
    yield "a commit", core_rows.from_words(commit["id"]), values


def _trade(world: World, entities: Entities, trade: np.void) -> Described:
    entity, state = core_rows.from_words(trade["id"]), TradeState(trade["state"])
    items = entities.catalog.rules.items["index"][trade["items"]].tolist()
    for item, held in zip(items, trade["escrow"].tolist(), strict=True):
        if held != ABSENT:
            yield from describe_inventory("a trade", entity, item, held)
    if state is TradeState.CLOSED:
        return
    values = {"type.entity": "TRADE", "state": state.name, "id.trade.owns": world.holder_id(trade["maker"])}
    yield "a trade", entity, values | {"id.target": world.holder_id(trade["taker"])}
    for side, item, amount in zip(_SIDES, items, trade["amounts"].tolist(), strict=True):
        yield f"a {side}", ids.hashed(side, entity), {"keys": [item], "values": [amount]}


def _receipt(world: World, entities: Entities, receipt: np.void) -> Described:
    entity, item = core_rows.from_words(receipt["id"]), entities.catalog.ruleset.items[receipt["item"]].index
    values = {
        "type.entity": "TOKEN_RECEIPT",
        "id.token.withdraw.owns": world.holder_id(receipt["holder"]),
        "index.item": item,
        "value": int(receipt["amount"]) * _token_units(item),
        "tax": int(receipt["tax"]),
        "Time.Start": int(receipt["started_at"]),
        "Time.End": int(receipt["due_at"]),
        "is.disabled": int(receipt["paused"]) or None,
    }
    yield "a receipt", entity, values
    if receipt["to_operator"]:
        yield "a receipt's lane", ids.flag(entity, _TO_OPERATOR), {"has.flag": 1}
