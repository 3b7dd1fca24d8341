"""A transaction as compiled code takes it: rows instead of indices, in one record.

Arguments fill the list of their meaning in the order of the dataclass's fields. So a swap's
`item_in` and `item_out` are `items[0]` and `items[1]`, and a liquidation's victim is `kamis[0]`.
"""

from typing import Annotated, Any

import numpy as np

from kamigym.errors import ConfigError
from kamigym.jit.compile import kernel, record_type
from kamigym.jit.memory import stack_allocator
from kamigym.jit.wide import LARGEST
from kamigym.transactions import KINDS, Transaction
from kamigym.transactions.arguments import EntityId, Meaning
from kamigym.transactions.base import Verb, arguments_of
from kamigym.world import layout
from kamigym.world.catalog import Catalog
from kamigym.world.codes import NONE
from kamigym.world.offchain import CALL, MAX_ENTRIES
from kamigym.world.state import World

Call = Annotated[Any, record_type(CALL)]
new_call = stack_allocator(CALL)

_LISTS = {
    Meaning.KAMI: "kami",
    Meaning.HARVEST: "kami",
    Meaning.KAMI_INDEX: "kami",
    Meaning.ITEM: "item",
    Meaning.AMOUNT: "amount",
}
_KINDS = {(kind.spec.verb, kind.spec.function == "executeBatched"): kind for kind in KINDS}


class TooManyEntriesError(ConfigError):
    """A list is longer than a call can hold."""


@kernel
def begin(call: Call, verb: int, account: int, index: int) -> None:
    """Make `call` an empty call of `verb`."""
    call.verb, call.account, call.index, call.holder = verb, account, index, NONE
    call.allow_failure = call.batched = False
    call.kami_count = call.item_count = call.amount_count = 0
    call.amounts[0] = 0  # a start with no tax


@kernel
def add_kami(call: Call, row: int) -> None:
    call.kamis[call.kami_count] = row
    call.kami_count += 1
    call.batched = call.kami_count > 1 and call.verb != Verb.LIQUIDATE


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
    call["batched"] = spec.function == "executeBatched"
    for name, argument in arguments_of(type(transaction)).items():
        value, meaning = getattr(transaction, name), argument.meaning
        if meaning in _LISTS:
            field = _LISTS[meaning]
            rows = [_row(field, entry, world, catalog) for entry in (value if argument.is_list else [value])]
            start = call[f"{field}_count"]
            if start + len(rows) > MAX_ENTRIES:
                raise TooManyEntriesError(
                    f"{name} has {len(rows)} entries; the most is {MAX_ENTRIES}. Split it."
                )
            call[f"{field}s"][start : start + len(rows)] = rows
            call[f"{field}_count"] += len(rows)
        elif meaning is Meaning.HOLDER:
            call["holder"] = world.account_row(value)
        elif meaning is Meaning.ADDRESS:
            call["address"] = layout.to_words(int(value, 16))
        elif meaning is Meaning.TEXT:
            call["name"] = layout.to_name(value)
        else:
            call["index"] = catalog.skill_rows.get(value, NONE) if meaning is Meaning.SKILL else value
    return calls


def _row(field: str, value: int, world: World, catalog: Catalog) -> int:
    if field == "kami":
        return NONE if isinstance(value, EntityId) else world.kami_row(value)
    return catalog.item_rows.get(value, NONE) if field == "item" else min(value, LARGEST)


def from_call(call: np.void, world: World, catalog: Catalog) -> Transaction:
    """The transaction of a call that compiled code made."""
    kind = _KINDS[call["verb"], bool(call["batched"])]
    lists = {
        "kami": world.kamis["index"][call["kamis"][: call["kami_count"]]].tolist(),
        "item": catalog.rules.items["index"][call["items"][: call["item_count"]]].tolist(),
        "amount": call["amounts"][: call["amount_count"]].tolist(),
    }
    fields: dict[str, Any] = {}
    for name, argument in arguments_of(kind).items():
        if argument.meaning in _LISTS:
            values = lists[_LISTS[argument.meaning]]
            if values:
                fields[name] = values if argument.is_list else values.pop(0)
        elif argument.meaning is Meaning.SKILL:
            fields[name] = catalog.ruleset.skills[call["index"]].index
        elif argument.meaning is Meaning.PLACE:
            fields[name] = call["index"]
    return kind(**fields)
