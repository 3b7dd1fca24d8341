"""Dict actions for every agent of every world at once: their calls before a step, and their masks after it.

The kernels read a layout's forms as a table, so they serve every layout.
"""

import functools
from enum import auto
from typing import Annotated

import numpy as np
from numpy import int16, int64

from kamigym.engine.call import Call, add_amount, add_item, add_kami, begin, new_call
from kamigym.engine.dispatch import Calls
from kamigym.jit.codes import Codes
from kamigym.jit.compile import array_type, entry, kernel
from kamigym.jit.store import record
from kamigym.jit.wide import LARGEST
from kamigym.sim.clock import rules_of
from kamigym.sim.step import BINDING, Integers, Masks, Order, decode_entry
from kamigym.spaces.dict_actions import hint_slices, key_ranges
from kamigym.spaces.layouts import Layout
from kamigym.spaces.parts import Form
from kamigym.transactions.base import arguments_of
from kamigym.world.rules.codes import NONE
from kamigym.world.rules.compiled import Rules
from kamigym.world.state.offchain import PARTY_SLOTS
from kamigym.world.state.world import World, as_world


class _Role(Codes):
    """What a value stands for."""

    NOTHING = auto()
    ENTRY = auto()
    BATCH = auto()
    KAMI = auto()
    RIVAL = auto()
    RIVALS_OWNER = auto()
    NODE_HERE = auto()
    AMOUNT = auto()
    PLACE = auto()
    ITEM = auto()
    SKILL = auto()
    QUEST = auto()
    RECIPE = auto()
    GOAL = auto()


_MOST_FIELDS = 8
# `column` is that of its key. With none it is NONE, and the value is `most`.
_FIELD = record(role=int16, column=int16, most=int64, hints_start=int64, hints_stop=int64)
_FORM = record(verb=int64, first_entry=int64, fields=(_FIELD, _MOST_FIELDS))
_Forms = Annotated[np.ndarray, array_type(_FORM)]
_Blocks = Annotated[np.ndarray, array_type(np.uint8, 2)]
_Bindings = Annotated[np.ndarray, array_type(BINDING)]
_BY_KEY = {"batch": _Role.BATCH, "kami": _Role.KAMI, "rival": _Role.RIVAL, "node": _Role.PLACE}
_BY_MEANING = {**_Role.__members__, "HOLDER": _Role.RIVALS_OWNER, "OWN_QUEST": _Role.QUEST}
_WITHOUT_KEY = {"AMOUNT": _Role.AMOUNT, "PLACE": _Role.NODE_HERE}


def _fields(form: Form) -> list[tuple[_Role, str, int]]:
    """The role, the key and the largest value of each."""
    if form.by_entry:
        return [(_Role.ENTRY, form.keys[0], LARGEST) if form.keys else (_Role.ENTRY, "", 0)]
    fields, keys = [], iter(form.keys)
    for name, argument in arguments_of(form.kind).items():
        meaning, most = argument.meaning.name, 2**32 - 1 if "uint32" in argument.abi_type else LARGEST
        if key := next(keys, ""):
            is_named = key in _BY_KEY and meaning != "HOLDER"
            fields.append((_BY_KEY[key] if is_named else _BY_MEANING[meaning], key, most))
        elif meaning in _WITHOUT_KEY:
            fields.append((_WITHOUT_KEY[meaning], "", getattr(form.kind, name, 0)))
    return fields


@functools.cache
def form_tables(layout: Layout) -> tuple[np.ndarray, np.ndarray]:
    """A `_FORM` for each dict verb. For each entry of the discrete table, its dict verb or NONE."""
    forms, slices = np.zeros(len(layout.forms), _FORM), hint_slices(layout)
    columns = {key: column for column, key in enumerate([*key_ranges(layout), "batch"])}
    for row, (name, form) in zip(forms, layout.forms.items(), strict=True):
        row["verb"], row["first_entry"] = form.kind.spec.verb, layout.ranges[name].start
        for number, (role, key, most) in enumerate(_fields(form)):
            hints = slices.get(key, slice(0, 0))
            row["fields"][number] = role, columns.get(key, NONE), most, hints.start, hints.stop
    verbs: dict[str | None, int] = {name: verb for verb, name in enumerate(layout.forms)}
    return forms, np.array([verbs.get(layout.form_of(n), NONE) for n in range(layout.action_count)], int64)


@kernel
def _game_index(rules: Rules, role: int, row: int) -> int:
    """NONE beyond the last row."""
    if role == _Role.ITEM:
        return rules.items[row].index if row < len(rules.items) else NONE
    if role == _Role.SKILL:
        return rules.skills[row].index if row < len(rules.skills) else NONE
    if role == _Role.QUEST:
        return rules.quests[row].index if row < len(rules.quests) else NONE
    if role == _Role.RECIPE:
        return rules.recipes[row].index if row < len(rules.recipes) else NONE
    return rules.goals[row].index if row < len(rules.goals) else NONE


@kernel
def _row_of(rules: Rules, role: int, index: int) -> int:
    row, found = 0, _game_index(rules, role, 0)
    while found != index and found != NONE:
        row, found = row + 1, _game_index(rules, role, row + 1)
    return NONE if found == NONE else row


@kernel
def _fill(world: World, rules: Rules, role: int, value: int, call: Call) -> bool:
    """False if the value names an empty slot."""
    view = world.views[call.account]
    if role == _Role.BATCH or role == _Role.KAMI:
        slots = value if role == _Role.BATCH else 1 << value
        for slot in range(view.party_size):
            if (slots >> slot) & 1:
                add_kami(call, view.party[slot].kami)
        return 0 < slots < 1 << view.party_size
    if role == _Role.RIVAL or role == _Role.RIVALS_OWNER:
        if value >= view.rival_count:
            return False
        if role == _Role.RIVAL:
            add_kami(call, view.rivals[value].kami)
        else:
            call.holder, call.names_holder = world.kamis[view.rivals[value].kami].owner, True
    elif role == _Role.NODE_HERE:
        call.index = rules.rooms[world.accounts[call.account].room].node
        return call.index != NONE
    elif role == _Role.AMOUNT:
        call.first_amounts = call.amount_count
        add_amount(call, value)
    elif role == _Role.ITEM:
        call.first_items = call.item_count
        add_item(call, _row_of(rules, role, value))
    elif role != _Role.NOTHING:
        call.index = value if role == _Role.PLACE else _row_of(rules, role, value)
    return True


@entry
def decode_dicts(
    worlds: _Blocks,
    bindings: _Bindings,
    decode_at: int,
    forms: _Forms,
    actions: Annotated[np.ndarray, array_type(int64, 2)],
    orders: Integers,
    calls: Calls,
) -> None:
    """An action has a column for each key. The last is `batch`, as bits."""
    for row in range(len(actions)):
        number, agent = divmod(row, len(actions) // len(worlds))
        world, form, call, is_whole = as_world(worlds[number]), forms[actions[row, 0]], calls[row], True
        rules = rules_of(world, bindings[number].rules_at)
        begin(call, form.verb, agent, 0)
        for field in form.fields:
            value = field.most if field.column == NONE else min(actions[row, field.column], field.most)
            if field.role == _Role.ENTRY:
                is_whole = decode_entry(decode_at, world, rules, agent, form.first_entry + value, call)
            else:
                is_whole = is_whole and _fill(world, rules, field.role, value, call)
        orders[row] = Order.CALL if is_whole else Order.EMPTY_SLOT


@kernel
def _values(world: World, rules: Rules, role: int, call: Call) -> int:
    """What a key with a mask says of a call: a bit for each slot of the party, or else one value."""
    view, slots = world.views[call.account], 0
    if role == _Role.BATCH or role == _Role.KAMI:
        for slot in range(view.party_size):
            for position in range(call.kami_count):
                slots |= (view.party[slot].kami == call.kamis[position]) << slot
        return slots
    if role == _Role.RIVAL or role == _Role.RIVALS_OWNER:
        for slot in range(view.rival_count):
            kami = world.kamis[view.rivals[slot].kami]
            if kami.row == call.kamis[0] if role == _Role.RIVAL else kami.owner == call.holder:
                return slot
        return 0
    return call.index if role == _Role.PLACE else _game_index(rules, role, call.index)


@entry
def fill_hints(
    worlds: _Blocks,
    bindings: _Bindings,
    decode_at: int,
    forms: _Forms,
    verbs: Integers,
    masks: Masks,
    all_hints: Masks,
) -> None:
    """In rows of zeros, turn on each value that a legal entry of the discrete table uses."""
    call = new_call()
    for row in range(len(masks)):
        number, agent = divmod(row, len(masks) // len(worlds))
        world, hints = as_world(worlds[number]), all_hints[row]
        rules = rules_of(world, bindings[number].rules_at)
        for action, verb in enumerate(verbs):
            is_legal = masks[row, action] != 0 and verb != NONE
            if not (is_legal and decode_entry(decode_at, world, rules, agent, action, call)):
                continue
            hints[verb] = 1  # its mask is the first
            for field in forms[verb].fields:
                if field.hints_stop == 0:
                    continue
                value = action - forms[verb].first_entry
                if field.role != _Role.ENTRY:
                    value = _values(world, rules, field.role, call)
                if field.role == _Role.BATCH or field.role == _Role.KAMI:
                    for slot in range(PARTY_SLOTS):
                        if (value >> slot) & 1:
                            hints[field.hints_start + slot] = 1 + (field.role == _Role.BATCH)
                else:
                    hints[min(field.hints_start + value, field.hints_stop - 1)] = 1
