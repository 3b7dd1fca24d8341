"""The dict action space: a verb and its arguments. Each verb reads only the keys that it needs."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium import spaces

from kamigym import transactions as tx
from kamigym.errors import ConfigError, unknown
from kamigym.spaces.dict_verbs import FORMS, HARVESTS, RANGES, TABLED, VERBS
from kamigym.spaces.layouts import FULL
from kamigym.transactions.arguments import whole_number
from kamigym.transactions.base import arguments_of
from kamigym.world.rules.catalog import Catalog
from kamigym.world.rules.codes import NONE
from kamigym.world.state.offchain import PARTY_SLOTS
from kamigym.world.state.world import World

DecodeTable = Callable[[Sequence[int]], list[tx.Transaction | None]]
_VERB_OF = {form.kind: verb for verb, form in FORMS.items()}
_LONGEST_MASK = 2**14
_BY_ITEM = (
    "give",
    "use_held",
    "burn",
    "transfer",
    "create_trade",
)  # items have no mask, so one entry says all


def action_space(verbs: str) -> spaces.Dict:
    numbers = [
        (key, spaces.Discrete(len(values), start=values.start)) for key, values in RANGES[verbs].items()
    ]
    return spaces.Dict([*numbers, ("batch", spaces.MultiBinary(PARTY_SLOTS))])


def hint_space(verbs: str) -> spaces.Dict:
    """Of the keys that have a mask. In `batch`, a 2 says that either value may be drawn."""
    sizes = {key: len(values) for key, values in RANGES[verbs].items() if len(values) <= _LONGEST_MASK}
    boxes = [(key, spaces.Box(0, 1, (size,), np.int8)) for key, size in sizes.items()]
    return spaces.Dict([*boxes, ("batch", spaces.Box(0, 2, (PARTY_SLOTS,), np.int8))])


def checked(action: Any, verbs: str) -> dict[str, Any]:
    """The action as plain integers. Raises if it is outside the space."""
    keys = [*RANGES[verbs], "batch"]
    if not isinstance(action, Mapping):
        raise ConfigError(f"The action must be a dict with the keys {', '.join(keys)}, not {action!r}.")
    for key in action.keys() - set(keys):
        raise unknown("action key", key, keys)
    if missing := [key for key in keys if key not in action]:
        raise ConfigError(f"The action lacks {', '.join(missing)}. It needs all of {', '.join(keys)}.")
    numbers = {
        key: whole_number(f"action[{key!r}]", action[key], r[0], r[-1]) for key, r in RANGES[verbs].items()
    }
    batch = np.asarray(action["batch"])
    if batch.shape != (PARTY_SLOTS,) or not set(batch.tolist()) <= {0, 1}:
        raise ConfigError(f"action['batch'] must be {PARTY_SLOTS} zeros and ones, not {action['batch']!r}.")
    return numbers | {"batch": np.flatnonzero(batch).tolist()}


class DictActions:
    """The meaning of dict actions in one world, with the slots of its last observation."""

    def __init__(
        self, world: World, catalog: Catalog, verbs: str, decode_table: DecodeTable, agent: int = 0
    ) -> None:
        view, self._set, self._decode_table = world.views[agent], verbs, decode_table
        self._verbs, self._ranges = VERBS[verbs], RANGES[verbs]
        self._world, self._rivals = world, view["rivals"]["kami"][: view["rival_count"]]
        self._party = world.kamis["index"][view["party"]["kami"][: view["party_size"]]].tolist()
        self._node = int(catalog.rules.rooms[world.accounts[world.ledgers[agent]["account"]]["room"]]["node"])

    def _slots(self, field: str, key: str) -> list[Any] | None:
        """What the values of a key stand for in this field, if they are slots."""
        if key != "rival":
            return self._party if key == "kami" else None
        if field == "account":
            return [self._world.holder_id(row) for row in self._world.kamis["owner"][self._rivals]]
        return list(self._world.kamis["index"][self._rivals].tolist())

    def decode(self, action: dict[str, Any]) -> tx.Transaction | None:
        """For a `checked` action. None if it names an empty slot."""
        verb = self._verbs[action["verb"]]
        if verb in HARVESTS:
            return self._decode_harvest(verb, action["batch"])
        if verb in TABLED:
            return self._decode_table([FULL.ranges[verb][action.get(TABLED[verb], 0)]])[0]
        kind, keys = FORMS[verb]
        fields = {}
        for field, key in keys.items():
            value, slots, argument = action[key], self._slots(field, key), arguments_of(kind)[field]
            if slots is not None:
                if value >= len(slots):
                    return None
                value = slots[value]
            value = min(value, 2**32 - 1) if argument.abi_type.startswith("uint32") else value
            fields[field] = (value,) if argument.is_list else value
        return kind(**fields)

    def _decode_harvest(self, verb: str, slots: list[int]) -> tx.Transaction | None:
        if not slots or slots[-1] >= len(self._party) or (verb == "start" and self._node == NONE):
            return None
        single, batch = HARVESTS[verb]
        node = [self._node] if verb == "start" else []
        kamis = [self._party[slot] for slot in slots]
        transaction: tx.Transaction = single(kamis[0], *node) if len(kamis) == 1 else batch(kamis, *node)
        return transaction

    def encode(self, transaction: tx.Transaction) -> dict[str, Any] | None:
        """None if no dict action is this transaction now."""
        action: dict[str, Any] = {key: values.start for key, values in self._ranges.items()}
        action["batch"] = np.zeros(PARTY_SLOTS, np.int8)
        if _VERB_OF.get(type(transaction)) in self._verbs:
            action |= self._numbers(transaction)
        for verb, kinds in HARVESTS.items():
            if isinstance(transaction, kinds):
                kamis = getattr(transaction, "kamis", None) or [getattr(transaction, "kami", None)]
                action["verb"] = self._verbs.index(verb)
                action["batch"][: len(self._party)] = [kami in kamis for kami in self._party]
        for verb in TABLED.keys() & self._verbs if type(transaction) not in _VERB_OF else ():
            entries = self._decode_table(FULL.ranges[verb])
            if transaction in entries:
                action |= self._tabled(verb, entries.index(transaction))
        return action if self.decode(checked(action, self._set)) == transaction else None

    def _tabled(self, verb: str, *slot: int) -> dict[str, int]:
        return {"verb": self._verbs.index(verb), **({TABLED[verb]: slot[0]} if TABLED[verb] else {})}

    def _numbers(self, transaction: tx.Transaction) -> dict[str, int]:
        """The nearest that the space can say; `encode` notices if it is not the same."""
        verb = _VERB_OF[type(transaction)]
        numbers = {"verb": self._verbs.index(verb)}
        for field, key in FORMS[verb].keys.items():
            value, slots = getattr(transaction, field), self._slots(field, key)
            value = (*value, 0)[0] if isinstance(value, tuple) else value
            if slots is not None:
                value = slots.index(value) if value in slots else 0
            numbers[key] = int(min(value, self._ranges[key][-1]))
        return numbers

    def hints(self, legal: list[int]) -> dict[str, np.ndarray | None]:
        """A mask for each key that `Dict.sample` can take one for, from the legal entries of the table.

        A value is on if some legal entry uses it. Masks by key cannot say which combinations are legal.
        """
        ranges = self._ranges
        masks = {
            key: np.zeros(len(ranges[key]), np.int8) for key in ranges if len(ranges[key]) <= _LONGEST_MASK
        }
        masks["batch"] = np.zeros(PARTY_SLOTS, np.int8)
        alike = {FULL.entries[action][0]: action for action in legal if FULL.entries[action][0] in _BY_ITEM}
        legal = [action for action in legal if FULL.entries[action][0] not in alike] + list(alike.values())
        for action, transaction in zip(legal, self._decode_table(legal), strict=True):
            verb, *slots = FULL.entries[action]
            if verb in HARVESTS:
                masks["verb"][self._verbs.index(verb)] = 1
                masks["batch"][slots[0]] = 2  # either value may be drawn
            elif transaction and verb != "batch":  # a batch's members are legal alone too
                numbers = self._tabled(verb, *slots) if verb in TABLED else self._numbers(transaction)
                for key in numbers.keys() & masks.keys():
                    masks[key][numbers[key]] = 1
        return {key: masks.get(key) for key in [*ranges, "batch"]}
