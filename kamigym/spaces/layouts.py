"""The observation and the action table of each set of verbs. The full one begins with the core's."""

import functools
from typing import Any

import numpy as np
from gymnasium import spaces

from kamigym.errors import ConfigError
from kamigym.jit.compile import Compiled
from kamigym.spaces import callbacks, features, full_features, full_table, table
from kamigym.world.rules.tables import spans_of


class Layout:
    def __init__(
        self,
        sections: dict[str, features.Section],
        entries: list[tuple[Any, ...]],
        decode: Compiled,
        observe: Compiled,
    ) -> None:
        self.sections, self.entries, self.decode, self.observe = sections, entries, decode, observe
        self.record, self.highs = features.record_of(sections), features.highs_of(sections)
        ends = spans_of(section.size for section in sections.values())
        self.slices = {name: slice(*span) for name, span in zip(sections, ends, strict=True)}
        self.actions = {entry: action for action, entry in enumerate(entries)}
        self.ranges = table.ranges_of(entries)
        self.feature_count, self.action_count = len(self.highs), len(entries)

    def __reduce__(self) -> str:
        return "CORE" if self is CORE else "FULL"

    def observation_space(self, obs_mode: str) -> spaces.Space[Any]:
        if obs_mode == "flat":
            return spaces.Box(0, 1, (self.feature_count,), np.float32)
        # Pairs keep their order, so that flattening the dict gives the flat observation.
        return spaces.Dict(
            [(name, spaces.Box(0, 1, (part.size,), np.float32)) for name, part in self.sections.items()]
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


CORE = Layout(features.SECTIONS, table.ENTRIES, callbacks.decode_core_action, callbacks.observe_core)
FULL = Layout(
    features.SECTIONS | full_features.SECTIONS,
    table.ENTRIES + full_table.ENTRIES,
    callbacks.decode_full_action,
    callbacks.observe_full,
)
LAYOUTS = {"core": CORE, "full": FULL}


def as_flat(observation: Any) -> np.ndarray:
    """One observation, of either mode and either set of verbs, as a flat one."""
    if isinstance(observation, dict):
        observation = observation.get("observation", observation)  # with `mask_in_obs`
    for layout in LAYOUTS.values():
        if isinstance(observation, dict) and observation.keys() == layout.sections.keys():
            observation = np.concatenate([observation[name] for name in layout.sections], axis=-1)
        if np.shape(observation) == (layout.feature_count,):
            return np.asarray(observation)
    raise ConfigError(
        f"Expected one observation of {CORE.feature_count} or {FULL.feature_count} features, "
        "from KamiBench-Sim-v0 without wrappers."
    )


def in_units(observation: Any) -> np.void:
    """One observation as a record in game units, as in `in_units(obs)["party"]["bounty"]`."""
    flat = as_flat(observation)
    layout = CORE if len(flat) == CORE.feature_count else FULL
    record: np.void = (flat * layout.highs).astype(np.float32).view(layout.record)[0]
    return record
