"""The registry of layouts: one for each pair of `verbs` and `spaces`. A released one never changes."""

import functools
import hashlib
import json
from typing import Any

import gymnasium as gym
import numpy as np

from kamigym.engine.call import Call
from kamigym.errors import ConfigError
from kamigym.jit.compile import callback, kernel
from kamigym.jit.switch import Kernel
from kamigym.jit.variants import variant
from kamigym.meter.tariff import Tariff
from kamigym.spaces import core, features, table, v1
from kamigym.spaces.board import fill_board
from kamigym.spaces.encoder import Values
from kamigym.spaces.mask import Mask
from kamigym.spaces.parts import Part, build_part
from kamigym.spaces.systems import account, crafting, items, kamis, loot, money, quests, trades
from kamigym.world.rules.compiled import Rules
from kamigym.world.rules.tables import spans_of
from kamigym.world.state.world import World

SPACES = "v0", "v1"
_LEAST_REST, _ROUNDING = 1e-7, 1e-5  # of what 32 bits keep of a softened value


def _joined(head: Part, tail: Part, name: str) -> Part:
    """Here, because a callback is cached under a digest of what its own file imports."""
    (*_, decode_head, observe_head), (*_, decode_tail, observe_tail) = head, tail
    actions, values = len(head.entries), len(features.highs_of(head.sections))

    def decode(world: World, rules: Rules, agent: int, action: int, call: Call) -> bool:
        if action < actions:
            return bool(decode_head(world, rules, agent, action, call))
        return bool(decode_tail(world, rules, agent, action - actions, call))

    def observe(world: World, rules: Rules, tariff: Tariff, agent: int, row: Values, mask: Mask) -> None:
        observe_head(world, rules, tariff, agent, row, mask)
        observe_tail(world, rules, tariff, agent, row[values:], mask[actions:])

    kernels = kernel(variant(decode, name)), kernel(variant(observe, name))
    sections, forms = head.sections | tail.sections, head.forms | tail.forms
    return Part(sections, head.entries + tail.entries, head.verbs + tail.verbs, forms, *kernels)


def _bounded(observe_parts: Kernel, softness: np.ndarray) -> Kernel:
    """A value x, in units of its `high`, is clipped at 1. Where `softness` is 1 it becomes x / (1 + x)."""
    is_soft, one = bool(softness.any()), np.float32(1)

    def observe(world: World, rules: Rules, tariff: Tariff, agent: int, row: Values, mask: Mask) -> None:
        observe_parts(world, rules, tariff, agent, row, mask)
        for position in range(len(softness)):
            value = row[position] / (one + softness[position] * row[position]) if is_soft else row[position]
            row[position] = value if value < one else one

    return observe


class Layout:
    """The features and actions of its parts, one after another."""

    def __init__(self, name: str, whole: Part, *later: Part, spaces: str = "v0") -> None:
        self.name, self.parts, self.spaces = name, (whole, *later), spaces
        for number, part in enumerate(later):
            whole = _joined(whole, part, f"{name}_{number}")
        self.sections, self.entries, self.verbs, self.forms, decode, observe = whole
        self.softness = features.amounts_of(self.sections) * (spaces != "v0")
        kernels = decode, _bounded(observe, self.softness)
        self.decode, self.observe = (callback(variant(each, f"for_{name}")) for each in kernels)
        self.record, self.highs = features.record_of(self.sections), features.highs_of(self.sections)
        ends = spans_of(section.size for section in self.sections.values())
        self.slices = {key: slice(*span) for key, span in zip(self.sections, ends, strict=True)}
        self.actions = {entry: action for action, entry in enumerate(self.entries)}
        self.ranges = table.ranges_of(self.entries)
        self.feature_count, self.action_count = len(self.highs), len(self.entries)
        self.verb_set = "core" if set(self.verbs) <= {*core.PART.verbs, *v1.PART.verbs} else "full"
        """Which rules its policies meet, and which tools go with it."""

    def __setattr__(self, name: str, value: Any) -> None:
        if name in vars(self):
            raise AttributeError(f"The layout {self.name} is frozen. Register another.")
        super().__setattr__(name, value)

    def __reduce__(self) -> tuple[Any, ...]:
        return _registered, (self.name,)

    @functools.cached_property
    def digest(self) -> str:
        """Of the name and scale of every feature, and the name of every action. Checkpoints hold it."""
        named = [
            (key, section.slots, [feature[:2] for feature in section.features])
            for key, section in self.sections.items()
        ]
        return hashlib.sha256(json.dumps([named, self.entries]).encode()).hexdigest()[:16]

    def in_units(self, flat: np.ndarray) -> np.ndarray:
        """Flat observations as records in game units. The last axis goes."""
        values = flat * self.highs
        if self.spaces != "v0":
            values = values / np.maximum(1 - self.softness * flat, _LEAST_REST)
            whole = values.round()
            values = np.where(np.abs(values - whole) < _ROUNDING * whole, whole, values)
        return np.ascontiguousarray(values, np.float32).view(self.record)[..., 0]

    def form_of(self, action: int) -> str | None:
        """The dict verb that can say what this entry does: its own, or that of its transaction."""
        names = self.entries[action][0], self.verbs[action].name.lower()
        return next((name for name in names if name in self.forms), None)

    def observation_space(self, obs_mode: str) -> gym.Space[Any]:
        if obs_mode == "flat":
            return gym.spaces.Box(0, 1, (self.feature_count,), np.float32)
        # Pairs keep their order, so that flattening the dict gives the flat observation.
        return gym.spaces.Dict(
            [(name, gym.spaces.Box(0, 1, (part.size,), np.float32)) for name, part in self.sections.items()]
        )

    def as_dict(self, flat: np.ndarray) -> dict[str, np.ndarray]:
        """Views of one flat observation, or of a batch of them."""
        if flat.ndim == 1:
            return {name: flat[part] for name, part in self.slices.items()}
        return {name: flat[..., part] for name, part in self.slices.items()}

    @functools.cached_property
    def feature_names(self) -> tuple[str, ...]:
        """Such as `account.stamina` and `party[3].health`."""
        return tuple(
            f"{name}[{slot}].{feature.name}" if section.slots > 1 else f"{name}.{feature.name}"
            for name, section in self.sections.items()
            for slot in range(section.slots)
            for feature in section.features
        )

    @functools.cached_property
    def action_names(self) -> tuple[str, ...]:
        """Such as `wait(900)` and `use_item(3, 0)`."""
        return tuple(f"{verb}({', '.join(map(str, arguments))})" for verb, *arguments in self.entries)


ACTIONS = {
    action.name: action
    for system in (account, crafting, items, kamis, loot, money, quests, trades)
    for action in system.ACTIONS
}
"""All that the systems offer. A layout takes those that it names."""

_FULL_FEATURES = (
    account.encode_standing,
    quests.encode_quests,
    items.encode_items,
    crafting.encode_recipes,
    loot.encode_bars,
    quests.encode_goals,
    trades.encode_markets,
    kamis.encode_vendor,
    money.encode_receipts,
)
_FULL_ACTIONS = """
    accept_quest complete_quest drop_quest give use_held burn transfer create_trade name respec onyx_revive
    sacrifice reroll unequip equip cast craft scavenge contribute claim_goal execute_trade complete_trade
    cancel_trade claim_withdrawal cancel_withdrawal buy_first_kami buy_at_auction sell reveal_drops
    reveal_kamis reveal_sacrifices mint deposit withdraw withdraw_to_operator add_liquidity remove_liquidity
"""
_FULL_DICT_VERBS = """
    accept_quest complete_quest drop_quest contribute claim_goal craft scavenge equip unequip cast respec
    onyx_revive sacrifice reroll mint buy_at_auction sell burn transfer create_trade add_liquidity
    remove_liquidity deposit withdraw withdraw_to_operator
"""
_FULL_PART = build_part(
    "full", _FULL_FEATURES, [ACTIONS[n] for n in _FULL_ACTIONS.split()], fill_board, _FULL_DICT_VERBS.split()
)

CORE = Layout("core", core.PART)
FULL = Layout("full", core.PART, _FULL_PART)
CORE_V1 = Layout("core_v1", core.WHOLE_PARTY, v1.PART, spaces="v1")
FULL_V1 = Layout("full_v1", core.WHOLE_PARTY, _FULL_PART, v1.PART, spaces="v1")
LAYOUTS = {layout.name: layout for layout in (CORE, FULL, CORE_V1, FULL_V1)}


def layout_for(verbs: str, spaces: str) -> Layout:
    return LAYOUTS[verbs if spaces == "v0" else f"{verbs}_{spaces}"]


def _registered(name: str) -> Layout:
    return LAYOUTS[name]


def _read(observation: Any) -> tuple[Layout, np.ndarray]:
    if isinstance(observation, dict):
        observation = observation.get("observation", observation)  # with `mask_in_obs`
    for layout in LAYOUTS.values():
        if isinstance(observation, dict) and observation.keys() == layout.sections.keys():
            observation = np.concatenate([observation[name] for name in layout.sections], axis=-1)
        if np.shape(observation) == (layout.feature_count,):
            return layout, np.asarray(observation)
    counts = " or ".join(dict.fromkeys(str(layout.feature_count) for layout in LAYOUTS.values()))
    raise ConfigError(
        f"Expected one observation of {counts} features, from a KamiBench env without wrappers."
    )


def as_flat(observation: Any) -> np.ndarray:
    """One observation, of either mode and any layout, as a flat one."""
    return _read(observation)[1]


def in_units(observation: Any) -> np.void:
    """One observation as a record in game units, as in `in_units(obs)["party"]["bounty"]`."""
    layout, flat = _read(observation)
    record: np.void = layout.in_units(flat[None])[0]
    return record
