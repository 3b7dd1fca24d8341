"""A run of features and actions with its kernels, and how one is built from the systems' declarations."""

import itertools
from collections.abc import Iterable, Sequence
from typing import Annotated, Any, NamedTuple

import numpy as np

from kamigym.engine import dispatch
from kamigym.engine.call import Call, begin, new_call
from kamigym.jit.compile import inlined, kernel, record_type
from kamigym.jit.memory import stack_allocator, viewer
from kamigym.jit.store import record
from kamigym.jit.switch import Kernel, switch
from kamigym.jit.variants import variant
from kamigym.jit.wide import trailing_zeros
from kamigym.meter.tariff import Tariff, check_sendable
from kamigym.spaces.board import as_rows
from kamigym.spaces.declarations import ALL, Action, FeatureGroup, Features, features, of_row
from kamigym.spaces.encoder import Values, scale
from kamigym.spaces.features import Section, highs_of, record_of
from kamigym.spaces.mask import Mask
from kamigym.spaces.table import entries_of
from kamigym.transactions import Transaction
from kamigym.transactions.base import Signer, Verb
from kamigym.world.rules.codes import NONE
from kamigym.world.rules.compiled import Rules
from kamigym.world.state.offchain import BOARD_SLOTS, PARTY_SLOTS, RIVAL_SLOTS, Board
from kamigym.world.state.prefetch import warm_next_possessions, warm_row
from kamigym.world.state.world import World

# Where an argument's slots are. From 0 up, it is their place in the board.
_NO_SLOTS, _PARTY, _RIVALS = -1, -2, -3
_SOURCES = {"party": _PARTY, "rivals": _RIVALS}
_SOURCES |= zip(BOARD_SLOTS, itertools.accumulate(BOARD_SLOTS.values(), initial=0), strict=False)
_SLOTS = {"party": PARTY_SLOTS, "rivals": RIVAL_SLOTS} | BOARD_SLOTS
_RUN = record(
    verb=np.int16,
    start=np.int16,
    count=np.int16,  # of the values of the first argument
    width=np.int16,  # and of the second
    first_source=np.int16,
    second_source=np.int16,
    by_owner=np.bool_,
    checks_once=np.bool_,
)


class Form(NamedTuple):
    """A verb of the dict actions. `Action` explains the fields."""

    kind: type[Transaction]
    keys: list[str]
    by_entry: bool = False


class Part(NamedTuple):
    """Its kernels count actions and features from its own start."""

    sections: dict[str, Section]
    entries: list[tuple[Any, ...]]
    verbs: list[Verb]
    """One for each entry."""
    forms: dict[str, Form]
    decode: Kernel
    observe: Kernel


def _values(argument: Any) -> Sequence[Any]:
    return range(_SLOTS[argument]) if isinstance(argument, str) else argument


def _tables(actions: Sequence[Action]) -> tuple[np.ndarray, np.ndarray]:
    """A `_RUN` for each action. For each entry, the number of its run and of its two arguments."""
    runs: list[tuple[int, ...]] = []
    entries: list[tuple[int, ...]] = []
    for action in actions:
        arguments, spec = (*action.arguments, [0], [0])[:2], action.kind.spec
        numbers = [[n if isinstance(v, str) else v for n, v in enumerate(_values(a))] for a in arguments]
        sources = [_SOURCES[each] if isinstance(each, str) else _NO_SLOTS for each in arguments]
        flags = spec.signer == Signer.OWNER, action.checks_once
        runs.append((spec.verb, len(entries), *map(len, numbers), *sources, *flags))
        entries += itertools.product([len(runs) - 1], *numbers)
    return np.array(runs, _RUN), np.array(entries, np.int64).reshape(-1, 3)


@inlined
def _in_slot(world: World, agent: int, source: int, slot: int) -> int:
    """A row, or NONE. Without slots, the number itself."""
    view = world.views[agent]
    if source == _PARTY:
        return view.party[slot].kami if slot < view.party_size else NONE
    if source == _RIVALS:
        return view.rivals[slot].kami if slot < view.rival_count else NONE
    return slot if source == _NO_SLOTS else as_rows(world.boards[agent]).rows[source + slot]


@kernel
def _every(world: World, rules: Rules, board: Board, account: int) -> int:
    return ALL


@features()
def _no_features(world: World, rules: Rules, board: Board, account: int, out: Features) -> None:
    pass


def _action_kernels(name: str, actions: Sequence[Action]) -> tuple[Kernel, Kernel]:
    (runs, entries), cases = _tables(actions), dict(enumerate(actions))
    complete = switch({run: action.decode for run, action in cases.items()}, of_row)
    shortlist = switch({run: each.shortlist for run, each in cases.items() if each.shortlist}, _every)

    def decode(world: World, rules: Rules, agent: int, action: int, call: Call) -> bool:
        number = entries[action, 0]
        first = _in_slot(world, agent, runs[number].first_source, entries[action, 1])
        second = _in_slot(world, agent, runs[number].second_source, entries[action, 2])
        begin(call, runs[number].verb, agent, NONE)
        return first != NONE and second != NONE and complete(number, world, rules, first, second, call) != 0

    def fill_mask(world: World, rules: Rules, tariff: Tariff, agent: int, values: Values, mask: Mask) -> None:
        """Most entries name an empty slot or lack something obvious. The engine judges the others."""
        ledger, call = world.ledgers[agent], new_call()
        for entry in range(len(entries)):
            mask[entry] = 0
        for number, run in enumerate(runs):
            warm_row(values, number)
            if (
                (run.by_owner and ledger.owner_wei <= 0)
                or _in_slot(world, agent, run.first_source, 0) == NONE
                or _in_slot(world, agent, run.second_source, 0) == NONE
            ):
                continue
            slot, bits = -1, shortlist(number, world, rules, world.boards[agent], agent)
            while bits:  # the shifts repeat the top bit, so it also stands for all further values
                skipped = trailing_zeros(bits)
                slot, bits = slot + skipped + 1, bits >> skipped >> 1
                if slot >= run.count or _in_slot(world, agent, run.first_source, slot) == NONE:
                    break
                start = run.start + slot * run.width
                for entry in range(start, start + run.width):
                    if run.checks_once and entry > start:
                        mask[entry] = mask[start]
                    elif decoder(world, rules, agent, entry, call) and not dispatch.check(world, rules, call):
                        mask[entry] = not check_sendable(world, rules, tariff, ledger, call)

    decoder = kernel(variant(decode, name))
    return decoder, kernel(variant(fill_mask, name))


def build_part(
    name: str,
    groups: Sequence[FeatureGroup] = (_no_features,),
    actions: Sequence[Action] = (),
    fill_slots: Kernel | None = None,
    dict_order: Iterable[str] = (),
) -> Part:
    """`fill_slots(world, rules, board, account)` runs first. `dict_order` puts these dict verbs first."""
    sections = {key: section for group in groups for key, section in group.sections.items()}
    layout, scales = record_of(sections), 1 / highs_of(sections)
    new_values, as_features = stack_allocator(record(values=(np.float32, len(scales)))), viewer(layout)
    encoders = [variant(group.encode, name, out=Annotated[Any, record_type(layout)]) for group in groups]
    encode, count = switch(dict(enumerate(map(kernel, encoders)))), len(groups)
    prepare, (decode, fill_mask) = fill_slots or _every, _action_kernels(name, actions)

    def observe(world: World, rules: Rules, tariff: Tariff, agent: int, values: Values, mask: Mask) -> None:
        board, raw = world.boards[agent], new_values().values  # so that `values` is written in one pass
        prepare(world, rules, board, agent)
        fill_mask(world, rules, tariff, agent, values, mask)
        warm_next_possessions(world, 2)
        for group in range(count):
            encode(group, world, rules, board, agent, as_features(raw))
        warm_next_possessions(world, 3)
        for position in range(len(scales)):
            values[position] = scale(raw[position], scales[position])

    by_name = {action.name: action for action in actions}
    entries = entries_of({each.name: [*map(_values, each.arguments)] for each in actions})
    verbs = [by_name[entry[0]].kind.spec.verb for entry in entries]
    forms = {a.name: Form(a.kind, a.keys.split(), a.by_entry) for a in actions if a.keys is not None}
    forms = {verb: forms[verb] for verb in (*dict_order, *forms)}
    return Part(sections, entries, verbs, forms, decode, kernel(variant(observe, name)))
