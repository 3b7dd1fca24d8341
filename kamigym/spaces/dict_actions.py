"""The dict action space: a verb and its arguments. Each verb reads only the keys that it needs."""

import contextlib
import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium import spaces

from kamigym import transactions as tx
from kamigym.errors import ConfigError, unknown
from kamigym.spaces import v1
from kamigym.spaces.layouts import Layout
from kamigym.transactions.account import LONGEST_WAIT_S, SHORTEST_WAIT_S
from kamigym.transactions.arguments import Argument, Meaning, whole_number
from kamigym.transactions.base import Verb, arguments_of
from kamigym.world.rules.catalog import Catalog
from kamigym.world.rules.codes import NONE
from kamigym.world.rules.tables import spans_of
from kamigym.world.state.offchain import PARTY_SLOTS, RIVAL_SLOTS
from kamigym.world.state.world import World

DecodeTable = Callable[[Sequence[int]], list[tx.Transaction | None]]
_BATCH_KINDS: dict[Verb, Any] = {kind.spec.verb: kind for kind in tx.KINDS if kind.spec.is_batch}
_LONGEST_MASK = 2**14
_SLOT_BITS = 1 << np.arange(PARTY_SLOTS)
# `kami` and `rival` are slots, and the rest are as in the game. `batch` is a bit for each party slot.
_RANGES = {
    "seconds": range(SHORTEST_WAIT_S, LONGEST_WAIT_S + 1),
    "room": range(256),
    "kami": range(PARTY_SLOTS),
    "rival": range(RIVAL_SLOTS),
    "item": range(2**32),
    "item_out": range(2**32),
    "skill": range(1024),
    "npc": range(32),
    "amount": range(2**62),
    "min_out": range(2**62),
    "amount_out": range(2**62),
    "quest": range(2**14),
    "recipe": range(2**14),
    "goal": range(1024),
    "node": range(256),
}


@functools.cache
def key_ranges(layout: Layout) -> dict[str, range]:
    """Of every key but `batch`. One that only chooses an entry has a value for each."""
    read = {key: name for name, form in layout.forms.items() for key in form.keys if key != "batch"}
    own = {key: range(len(layout.ranges[name])) for key, name in read.items() if key not in _RANGES}
    return {"verb": range(len(layout.forms))} | {key: _RANGES[key] for key in _RANGES if key in read} | own


@functools.cache
def hint_slices(layout: Layout) -> dict[str, slice]:
    """Where the mask of each key that has one lies in a row of all of them."""
    sizes = {key: len(values) for key, values in key_ranges(layout).items() if len(values) <= _LONGEST_MASK}
    spans = spans_of([*sizes.values(), PARTY_SLOTS])
    return {key: slice(*span) for key, span in zip([*sizes, "batch"], spans, strict=True)}


def action_space(layout: Layout) -> spaces.Dict:
    numbers = [(key, spaces.Discrete(len(r), start=r.start)) for key, r in key_ranges(layout).items()]
    return spaces.Dict([*numbers, ("batch", spaces.MultiBinary(PARTY_SLOTS))])


def hint_space(layout: Layout) -> spaces.Dict:
    """In `batch`, a 2 says that either value may be drawn."""
    sizes = [(key, part.stop - part.start) for key, part in hint_slices(layout).items()]
    return spaces.Dict([(key, spaces.Box(0, 1 + (key == "batch"), (size,), np.int8)) for key, size in sizes])


def _check_keys(action: Any, ranges: dict[str, range]) -> None:
    keys = [*ranges, "batch"]
    if not isinstance(action, Mapping):
        raise ConfigError(f"The action must be a dict with the keys {', '.join(keys)}, not {action!r}.")
    for key in action.keys() - set(keys):
        raise unknown("action key", key, keys)
    if missing := [key for key in keys if key not in action]:
        raise ConfigError(f"The action lacks {', '.join(missing)}. It needs all of {', '.join(keys)}.")


def _checked(action: Any, layout: Layout) -> dict[str, Any]:
    """The action as plain integers. Raises if it is outside the space."""
    _check_keys(action, ranges := key_ranges(layout))
    numbers = {key: whole_number(f"action[{key!r}]", action[key], r[0], r[-1]) for key, r in ranges.items()}
    batch = np.asarray(action["batch"])
    if batch.shape != (PARTY_SLOTS,) or not set(batch.tolist()) <= {0, 1}:
        raise ConfigError(f"action['batch'] must be {PARTY_SLOTS} zeros and ones, not {action['batch']!r}.")
    return numbers | {"batch": np.flatnonzero(batch).tolist()}


def as_row(action: Any, layout: Layout, whose: str = "") -> list[int]:
    """For compiled code: a number for each key, with `batch` last and as bits."""
    try:
        *numbers, slots = _checked(action, layout).values()
    except ConfigError as error:
        raise ConfigError(f"For {whose}: {error}" if whose else str(error)) from None
    return [*numbers, sum(1 << slot for slot in slots)]


def as_rows(actions: Any, layout: Layout, shape: tuple[int, ...]) -> np.ndarray:
    """`as_row` for a dict of arrays, whose axes are the world and perhaps the agent."""
    ranges, arrays = key_ranges(layout), {}
    if isinstance(actions, Mapping):
        with contextlib.suppress(ValueError):  # one is ragged
            arrays = {key: np.asarray(values) for key, values in actions.items()}
    if not arrays or any(array.shape[: len(shape)] != shape for array in arrays.values()):
        raise ConfigError(f"The actions must be a dict of arrays, each with {shape[0]} rows.")
    _check_keys(arrays, ranges)
    batch = arrays["batch"]
    fit = all(arrays[key].shape == shape and _within(arrays[key], r, "iu") for key, r in ranges.items())
    if fit and batch.shape == (*shape, PARTY_SLOTS) and _within(batch, range(2), "biu"):
        columns = [*(arrays[key] for key in ranges), batch.astype(np.int64) @ _SLOT_BITS]
        return np.stack([column.ravel() for column in columns], axis=1, dtype=np.int64)
    rows = [  # to name the fault, or to take arrays of other types
        as_row({key: arrays[key][at] for key in arrays}, layout, f"world {', agent '.join(map(str, at))}")
        for at in np.ndindex(shape)
    ]
    return np.array(rows, np.int64)


def _within(array: np.ndarray, values: range, kinds: str) -> bool:
    return array.dtype.kind in kinds and values[0] <= int(array.min()) and int(array.max()) <= values[-1]


class DictActions:
    """The meaning of dict actions in one world, with the slots of its last observation."""

    def __init__(
        self, world: World, catalog: Catalog, layout: Layout, decode_table: DecodeTable, agent: int
    ) -> None:
        view, self._layout, self._decode_table = world.views[agent], layout, decode_table
        self._world, self._rivals = world, view["rivals"]["kami"][: view["rival_count"]]
        self._party = world.kamis["index"][view["party"]["kami"][: view["party_size"]]].tolist()
        self._node = int(catalog.rules.rooms[world.accounts[agent]["room"]]["node"])

    def _slots(self, key: str, argument: Argument) -> list[Any] | None:
        """What the values of a key stand for in this argument, if they are slots."""
        if key != "rival":
            return self._party if key == "kami" else None
        if argument.meaning is Meaning.HOLDER:
            return [self._world.holder_id(row) for row in self._world.kamis["owner"][self._rivals]]
        return list(self._world.kamis["index"][self._rivals].tolist())

    def decode(self, action: Any) -> tx.Transaction | None:
        """None if it names an empty slot."""
        action = _checked(action, self._layout)
        name, (kind, keys, by_entry) = list(self._layout.forms.items())[action["verb"]]
        if by_entry:
            return self._decode_table([self._layout.ranges[name][action[keys[0]] if keys else 0]])[0]
        if keys == ["batch"]:
            return self._decode_harvest(kind, action["batch"])
        fields = {}
        for key, (field, argument) in zip(keys, arguments_of(kind).items(), strict=False):
            value, slots = action[key], self._slots(key, argument)
            if slots is not None:
                if value >= len(slots):
                    return None
                value = slots[value]
            value = min(value, 2**32 - 1) if argument.abi_type.startswith("uint32") else value
            fields[field] = (value,) if argument.is_list else value
        return kind(**fields)

    def _decode_harvest(self, single: Any, slots: list[int]) -> tx.Transaction | None:
        node = [self._node] if single is tx.StartHarvest else []
        if not slots or slots[-1] >= len(self._party) or NONE in node:
            return None
        kamis, batch = [self._party[slot] for slot in slots], _BATCH_KINDS[single.spec.verb]
        transaction: tx.Transaction = single(kamis[0], *node) if len(kamis) == 1 else batch(kamis, *node)
        return transaction

    def encode(self, transaction: tx.Transaction) -> dict[str, Any] | None:
        """None if no dict action is this transaction now."""
        blank: dict[str, Any] = {key: values.start for key, values in key_ranges(self._layout).items()}
        blank["batch"] = np.zeros(PARTY_SLOTS, np.int8)
        for verb, (name, form) in enumerate(self._layout.forms.items()):
            if form.kind.spec.verb == transaction.spec.verb and name not in v1.PART.forms:
                action = blank | {"verb": verb} | self._nearest(name, transaction)
                if self.decode(action) == transaction:
                    return action
        return None

    def _nearest(self, name: str, transaction: tx.Transaction) -> dict[str, Any]:
        """The keys that this verb reads, with the nearest that they can say."""
        (kind, keys, by_entry), numbers = self._layout.forms[name], {}
        if by_entry:
            entries = self._decode_table(self._layout.ranges[name])
            return dict.fromkeys(keys, entries.index(transaction) if transaction in entries else 0)
        if keys == ["batch"]:
            kamis = getattr(transaction, "kamis", None) or [getattr(transaction, "kami", None)]
            slots = [slot for slot, kami in enumerate(self._party) if kami in kamis]
            return {"batch": np.isin(range(PARTY_SLOTS), slots).astype(np.int8)}
        for key, (field, argument) in zip(keys, arguments_of(kind).items(), strict=False):
            value, held = getattr(transaction, field), self._slots(key, argument)
            value = (*value, 0)[0] if isinstance(value, tuple) else value
            if held is not None:
                value = held.index(value) if value in held else 0
            numbers[key] = int(min(value, _RANGES[key][-1]))
        return numbers
