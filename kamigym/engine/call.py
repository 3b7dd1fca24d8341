"""A transaction as compiled code takes it: rows instead of indices, in one record.

Arguments fill the list of their meaning in the order of the dataclass's fields. So a swap's
`item_in` and `item_out` are `items[0]` and `items[1]`, and a liquidation's victim is `kamis[0]`.
"""

from typing import Annotated, Any

import numpy as np

from kamigym.ecs import ids
from kamigym.errors import ConfigError
from kamigym.jit.compile import kernel, record_type
from kamigym.jit.memory import stack_allocator
from kamigym.jit.wide import LARGEST
from kamigym.transactions import KINDS, Transaction
from kamigym.transactions.arguments import EntityId, Meaning
from kamigym.transactions.base import Verb, arguments_of
from kamigym.transactions.kami import EQUIPMENT_SLOT
from kamigym.world.rules.catalog import Catalog
from kamigym.world.rules.codes import NONE
from kamigym.world.state import core_rows
from kamigym.world.state.offchain import CALL, MAX_ENTRIES
from kamigym.world.state.world import World

Call = Annotated[Any, record_type(CALL)]
new_call = stack_allocator(CALL)

_LISTS = {
    Meaning.KAMI: "kami",
    Meaning.HARVEST: "kami",
    Meaning.KAMI_INDEX: "kami",
    Meaning.ITEM: "item",
    Meaning.AMOUNT: "amount",
    Meaning.COMMIT: "commit",
}
_TABLES = {Meaning.TRADE: "trades", Meaning.RECEIPT: "receipts"}
_NAME_LISTINGS = Verb.CANCEL_LISTING, Verb.BUY_LISTED_KAMIS
_KINDS = {(kind.spec.verb, kind.spec.is_batch): kind for kind in KINDS}
_HAS_BATCH = np.array([(verb, True) in _KINDS for verb in Verb])


class TooManyEntriesError(ConfigError):
    """A list is longer than a call can hold."""


@kernel
def begin(call: Call, verb: int, account: int, index: int) -> None:
    """Make `call` an empty call of `verb`."""
    call.verb, call.account, call.index, call.holder = verb, account, index, NONE
    call.allow_failure = call.batched = call.names_holder = False
    call.kami_count = call.item_count = call.amount_count = call.commit_count = 0
    call.value_wei = call.paid_wei = call.plan = call.goal = 0
    call.amounts[0] = 0  # a start with no tax


@kernel
def add_kami(call: Call, row: int) -> None:
    call.kamis[call.kami_count] = row
    call.kami_count += 1
    call.batched = call.kami_count > 1 and _HAS_BATCH[call.verb]


@kernel
def add_item(call: Call, row: int) -> None:
    call.items[call.item_count] = row
    call.item_count += 1


@kernel
def add_amount(call: Call, amount: int) -> None:
    call.amounts[call.amount_count] = amount
    call.amount_count += 1


def to_call(transaction: Transaction, account: int, world: World, catalog: Catalog) -> np.ndarray:
    """An array of one `CALL`, signed for the account in row `account`. What does not exist is NONE."""
    calls = np.zeros(1, CALL)
    call, spec = calls[0], transaction.spec
    call["verb"], call["account"], call["holder"] = spec.verb, account, NONE
    call["allow_failure"] = getattr(transaction, "allow_failure", False)
    call["batched"] = spec.is_batch
    call["value_wei"] = min(getattr(transaction, "value_wei", 0), 2**63 - 1)  # a wallet may hold over LARGEST
    filled: set[str] = set()
    for name, argument in arguments_of(type(transaction)).items():
        value, meaning = getattr(transaction, name), argument.meaning
        if meaning in _LISTS:
            field = _LISTS[meaning]
            if field in filled and field != "kami":
                call[f"first_{field}s"] = call[f"{field}_count"]
            rows = [_row(field, entry, world, catalog) for entry in (value if argument.is_list else [value])]
            _extend(call, field, name, rows)
            filled.add(field)
        elif meaning is Meaning.HOLDER:
            call["holder"], call["names_holder"] = world.account_row(value), value != 0
        elif meaning is Meaning.ADDRESS:
            call["address"] = core_rows.to_words(int(value, 16))
        elif meaning is Meaning.TEXT:
            call["name"] = core_rows.to_name(value)
        elif meaning is Meaning.OWN_QUEST and isinstance(value, EntityId):
            call["holder"], call["index"] = _find_instance(value, world, catalog)
        elif meaning is Meaning.ORDER:
            orders = value[:MAX_ENTRIES] if argument.is_list else [value]  # no more would fit in a block
            _extend(call, "commit", name, [*map(world.listing_row, orders)])
        else:
            call["index"] = _index(meaning, value, world, catalog)
    return calls


def _extend(call: np.void, field: str, name: str, rows: list[int]) -> None:
    start = call[f"{field}_count"]
    if start + len(rows) > MAX_ENTRIES:
        raise TooManyEntriesError(f"{name} has {len(rows)} entries; the most is {MAX_ENTRIES}. Split it.")
    call[f"{field}s"][start : start + len(rows)] = rows
    call[f"{field}_count"] += len(rows)


def _row(field: str, value: int, world: World, catalog: Catalog) -> int:
    if field == "kami":
        return NONE if isinstance(value, EntityId) else world.kami_row(value)
    if field == "commit":
        return world.row_of("commits", value)
    return catalog.item_rows.get(value, NONE) if field == "item" else min(value, LARGEST)


def _catalog_rows(meaning: Meaning, catalog: Catalog) -> dict[Any, int] | None:
    """From a game index to a row, in the order of the rows. None where the two are the same."""
    if meaning in (Meaning.PLACE, Meaning.SCAVENGED_NODE):
        return None
    rows: dict[Meaning, dict[Any, int]] = {
        Meaning.SKILL: catalog.skill_rows,
        Meaning.QUEST: catalog.quest_rows,
        Meaning.OWN_QUEST: catalog.quest_rows,
        Meaning.RECIPE: catalog.recipe_rows,
        Meaning.GOAL: catalog.goal_rows,
        Meaning.SLOT: {EQUIPMENT_SLOT: 0},
    }
    return rows[meaning]


def _index(meaning: Meaning, value: Any, world: World, catalog: Catalog) -> int:
    if meaning in _TABLES:
        return world.row_of(_TABLES[meaning], value)
    rows = _catalog_rows(meaning, catalog)
    return NONE if isinstance(value, EntityId) else int(value) if rows is None else rows.get(value, NONE)


def _find_instance(entity: int, world: World, catalog: Catalog) -> tuple[int, int]:
    """The rows of the account and the quest."""
    for account, row in np.argwhere(world.quest_states).tolist():
        holder = world.holder_id(account) or 0
        if ids.quest_instance(catalog.ruleset.quests[row].index, holder) == entity:
            return account, row
    return NONE, NONE


def from_call(call: np.void, world: World, catalog: Catalog) -> Transaction:
    """The transaction of a call that compiled code made. Of two lists of one kind, each has one entry."""
    kind = _KINDS[call["verb"], bool(call["batched"])]
    entities = world.kami_listings if call["verb"] in _NAME_LISTINGS else world.commits
    lists = {
        "kami": world.kamis["index"][call["kamis"][: call["kami_count"]]].tolist(),
        "item": catalog.rules.items["index"][call["items"][: call["item_count"]]].tolist(),
        "amount": call["amounts"][: call["amount_count"]].tolist(),
        "commit": [
            0 if row == NONE else core_rows.from_words(entities[row]["id"])
            for row in call["commits"][: call["commit_count"]]
        ],
    }
    fields: dict[str, Any] = {"value_wei": call["value_wei"]} if "value_wei" in kind.__match_args__ else {}
    if call["allow_failure"]:
        fields["allow_failure"] = True
    for name, argument in arguments_of(kind).items():
        meaning = argument.meaning
        if meaning in _LISTS:
            values, splits = lists[_LISTS[meaning]], call["verb"] == Verb.CREATE_TRADE
            if values:
                fields[name] = (
                    values.pop(0) if not argument.is_list else [values.pop(0)] if splits else values
                )
        elif meaning is Meaning.HOLDER:
            if call["holder"] != NONE:
                fields[name] = world.holder_id(call["holder"])
        elif meaning is Meaning.ORDER:
            fields[name] = lists["commit"] if argument.is_list else lists["commit"][0]
        elif meaning is Meaning.ADDRESS:
            fields[name] = f"0x{core_rows.from_words(call['address']):040x}"
        elif meaning is Meaning.TEXT:
            fields[name] = core_rows.from_name(call["name"])
        elif meaning in _TABLES:
            fields[name] = core_rows.from_words(getattr(world, _TABLES[meaning])[call["index"]]["id"])
        else:
            rows = _catalog_rows(meaning, catalog)
            fields[name] = call["index"] if rows is None else list(rows)[call["index"]]
    return kind(**fields)
