"""The dict action space: a verb and its arguments. Each verb reads only the keys that it needs."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces

from kamigym import transactions as tx
from kamigym.errors import ConfigError, unknown
from kamigym.transactions.account import LONGEST_WAIT_S, SHORTEST_WAIT_S
from kamigym.transactions.arguments import whole_number
from kamigym.world.catalog import Catalog
from kamigym.world.codes import NONE
from kamigym.world.offchain import PARTY_SLOTS, RIVAL_SLOTS
from kamigym.world.state import World

VERBS = (
    *("wait", "move", "start", "collect", "stop", "liquidate", "use_item", "use_account_item"),
    *("level_up", "upgrade_skill", "buy", "swap"),
)
RANGES = {
    "verb": range(len(VERBS)),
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
}
# What each transaction's fields are called here. `kami` and `rival` are slots; the rest are as in the game.
_KEYS: dict[str, tuple[type[tx.Transaction], dict[str, str]]] = {
    "wait": (tx.Wait, {"seconds": "seconds"}),
    "move": (tx.Move, {"room": "room"}),
    "liquidate": (tx.Liquidate, {"victim": "rival", "killer": "kami"}),
    "use_item": (tx.UseItem, {"kami": "kami", "item": "item"}),
    "use_account_item": (tx.UseAccountItem, {"item": "item", "amount": "amount"}),
    "level_up": (tx.LevelUp, {"kami": "kami"}),
    "upgrade_skill": (tx.UpgradeSkill, {"kami": "kami", "skill": "skill"}),
    "buy": (tx.Buy, {"npc": "npc", "items": "item", "amounts": "amount"}),
    "swap": (tx.Swap, {"item_in": "item", "item_out": "item_out", "amount": "amount", "min_out": "min_out"}),
}
_HARVESTS: dict[str, tuple[Any, Any]] = {
    "start": (tx.StartHarvest, tx.StartHarvests),
    "collect": (tx.CollectHarvest, tx.CollectHarvests),
    "stop": (tx.StopHarvest, tx.StopHarvests),
}
_MAX_SHOP_AMOUNT = 2**32 - 1


def action_space() -> spaces.Dict:
    numbers = [(key, spaces.Discrete(len(values), start=values.start)) for key, values in RANGES.items()]
    return spaces.Dict([*numbers, ("batch", spaces.MultiBinary(PARTY_SLOTS))])


def checked(action: Any) -> dict[str, Any]:
    """The action as plain integers. Raises if it is outside the space."""
    keys = [*RANGES, "batch"]
    if not isinstance(action, Mapping):
        raise ConfigError(f"The action must be a dict with the keys {', '.join(keys)}, not {action!r}.")
    for key in action.keys() - set(keys):
        raise unknown("action key", key, keys)
    if missing := [key for key in keys if key not in action]:
        raise ConfigError(f"The action lacks {', '.join(missing)}. It needs all of {', '.join(keys)}.")
    numbers = {key: whole_number(f"action[{key!r}]", action[key], r[0], r[-1]) for key, r in RANGES.items()}
    batch = np.asarray(action["batch"])
    if batch.shape != (PARTY_SLOTS,) or not set(batch.tolist()) <= {0, 1}:
        raise ConfigError(f"action['batch'] must be {PARTY_SLOTS} zeros and ones, not {action['batch']!r}.")
    return numbers | {"batch": np.flatnonzero(batch).tolist()}


class DictActions:
    """The meaning of dict actions in one world, with the slots of its last observation."""

    def __init__(self, world: World, catalog: Catalog) -> None:
        view, indices = world.views[0], world.kamis["index"]
        self._slots = {
            "kami": indices[view["party"]["kami"][: view["party_size"]]].tolist(),
            "rival": indices[view["rivals"]["kami"][: view["rival_count"]]].tolist(),
        }
        self._node = int(catalog.rules.rooms[world.accounts[world.ledgers[0]["account"]]["room"]]["node"])

    def decode(self, action: dict[str, Any]) -> tx.Transaction | None:
        """For a `checked` action. None if it names an empty slot."""
        verb = VERBS[action["verb"]]
        if verb in _HARVESTS:
            return self._decode_harvest(verb, action["batch"])
        kind, keys = _KEYS[verb]
        fields = {}
        for field, key in keys.items():
            value = action[key]
            if key in self._slots:
                if value >= len(self._slots[key]):
                    return None
                value = self._slots[key][value]
            fields[field] = (min(value, _MAX_SHOP_AMOUNT),) if field in ("items", "amounts") else value
        return kind(**fields)

    def _decode_harvest(self, verb: str, slots: list[int]) -> tx.Transaction | None:
        party = self._slots["kami"]
        if not slots or slots[-1] >= len(party) or (verb == "start" and self._node == NONE):
            return None
        single, batch = _HARVESTS[verb]
        node = [self._node] if verb == "start" else []
        kamis = [party[slot] for slot in slots]
        transaction: tx.Transaction = single(kamis[0], *node) if len(kamis) == 1 else batch(kamis, *node)
        return transaction

    def encode(self, transaction: tx.Transaction) -> dict[str, Any] | None:
        """None if no dict action is this transaction now."""
        action: dict[str, Any] = {key: values.start for key, values in RANGES.items()}
        action["batch"] = np.zeros(PARTY_SLOTS, np.int8)
        for verb, kinds in _HARVESTS.items():
            if isinstance(transaction, kinds):
                kamis = getattr(transaction, "kamis", None) or [getattr(transaction, "kami", None)]
                action["verb"] = VERBS.index(verb)
                action["batch"][: len(self._slots["kami"])] = [kami in kamis for kami in self._slots["kami"]]
        for verb, (kind, keys) in _KEYS.items():
            if isinstance(transaction, kind):
                action["verb"] = VERBS.index(verb)
                for field, key in keys.items():
                    action[key] = self._number(key, getattr(transaction, field))
        return action if self.decode(checked(action)) == transaction else None

    def _number(self, key: str, value: Any) -> int:
        """The nearest that the space can say; `encode` notices if it is not the same."""
        value = (*value, 0)[0] if isinstance(value, tuple) else value
        if key in self._slots:
            return int(self._slots[key].index(value)) if value in self._slots[key] else 0
        return int(min(value, RANGES[key][-1]))


def hints(legal: list[tuple[tuple[Any, ...], tx.Transaction]]) -> dict[str, np.ndarray | None]:
    """A mask for each key that `Dict.sample` can take one for, from the legal entries of the table.

    A value is on if some legal entry uses it. Masks by key cannot say which combinations are legal.
    """
    masks = {
        key: np.zeros(len(RANGES[key]), np.int8) for key in ("verb", "room", "kami", "rival", "skill", "npc")
    }
    masks["batch"] = np.zeros(PARTY_SLOTS, np.int8)
    for (verb, *slots), transaction in legal:
        if verb == "batch":
            continue  # its members are legal alone too
        masks["verb"][VERBS.index(verb)] = 1
        if verb in _HARVESTS:
            masks["batch"][slots[0]] = 2  # either value may be drawn
            continue
        for field, key in _KEYS[verb][1].items():
            if key in masks:
                masks[key][
                    slots[key == "rival"] if key in ("kami", "rival") else getattr(transaction, field)
                ] = 1
    return {key: masks.get(key) for key in [*RANGES, "batch"]}
