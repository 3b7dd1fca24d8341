"""What every form of the env shares: spaces, names, seeds, options, and how a result is shown."""

import hashlib
import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces

from kamigym.engine.refusals import Refusal
from kamigym.errors import ConfigError, unknown
from kamigym.sim.action import Status
from kamigym.sim.settings import Settings
from kamigym.spaces import dict_actions
from kamigym.transactions.arguments import whole_number
from kamigym.units import SHARD_WEI

METADATA = {"render_modes": ["ansi", "rgb_array"], "render_fps": 4}
STATUSES = tuple(status.name.lower() for status in Status)
REASONS = tuple(refusal.text for refusal in Refusal)
TEXT_KEYS = "status", "reason", "tx_hash"


class Interface:
    """A base of every env. Its spaces are those of one agent."""

    reward_unit_wei = SHARD_WEI
    render_mode: str | None

    def _use(self, settings: Settings) -> None:
        self._settings, self._layout = settings, settings.layout
        self._flat, self._discrete = settings.obs_mode == "flat", settings.action_mode == "discrete"
        self.render_mode = settings.render_mode

    @property
    def feature_names(self) -> tuple[str, ...]:
        """One for each feature of a flat observation."""
        return self._layout.feature_names

    @property
    def action_names(self) -> tuple[str, ...]:
        """One for each discrete action."""
        return self._layout.action_names

    def _new_action_space(self) -> spaces.Space[Any]:
        if self._discrete:
            return spaces.Discrete(self._layout.action_count)
        return dict_actions.action_space(self._layout)

    def _new_observation_space(self) -> spaces.Space[Any]:
        features = self._layout.observation_space(self._settings.obs_mode)
        if not self._settings.mask_in_obs:
            return features
        mask: spaces.Space[Any] = spaces.Box(0, 1, (self._layout.action_count,), np.int8)
        if not self._discrete:
            mask = dict_actions.hint_space(self._layout)
        return spaces.Dict([("observation", features), ("action_mask", mask)])

    def _observation(self, flat: np.ndarray, mask: Any) -> Any:
        """Of one agent, or of arrays of them."""
        features = flat if self._flat else self._layout.as_dict(flat)
        if not self._settings.mask_in_obs:
            return features
        return {"observation": features, "action_mask": mask.copy() if self._discrete else _numbers(mask)}

    def _info(self, texts: tuple[Any, ...], elapsed_s: Any, balance_wei: Any, mask: Any) -> dict[str, Any]:
        """`texts` are the values of `TEXT_KEYS`."""
        if self._settings.numeric_info:
            mask = mask if self._discrete else _numbers(mask)
            return {"elapsed": elapsed_s, "balance_wei": balance_wei, "action_mask": mask}
        return {
            "status": texts[0],
            "reason": texts[1],
            "elapsed": elapsed_s,
            "tx_hash": texts[2],
            "balance_wei": balance_wei,
            "action_mask": mask,
        }

    def _table_action(self, action: Any, whose: str = "The action") -> int:
        return whole_number(whose, action, 0, self._layout.action_count - 1)


def _numbers(hints: Mapping[str, Any]) -> dict[str, np.ndarray]:
    """Without the keys that have no mask."""
    return {key: mask.copy() for key, mask in hints.items() if getattr(mask, "dtype", None) == np.int8}


def world_seed(seed: Any) -> int:
    """Any seed that Gymnasium allows, in 63 bits."""
    number = whole_number("seed", seed, 0, 2**1024 - 1)
    return (
        number if number < 2**63 else int.from_bytes(hashlib.sha256(str(number).encode()).digest()[:8]) >> 1
    )


def read_options(options: Any, *known: str) -> Mapping[str, Any]:
    """Those of `reset`. An unknown one only warns, since wrappers and checkers pass their own."""
    if options and not isinstance(options, Mapping):
        raise ConfigError(f"options must be a dict, not {options!r}.")
    for name in [name for name in options or () if name not in known]:
        choices = [each for each in known if not each.startswith("kamigym")] or ["none here"]
        warnings.warn(f"{unknown('option', name, choices)} reset() ignores it.", stacklevel=3)
    return {name: value for name, value in (options or {}).items() if name in known and value is not None}


def hints_of(hints: Mapping[str, np.ndarray], row: int) -> dict[str, np.ndarray | None]:
    """One agent's, of those of a batch."""
    return {key: masks[row] for key, masks in hints.items()}
