"""What the single and the vector env share: spaces, seeds, dict actions and the words of `info`."""

import hashlib
from typing import Any

import numpy as np
from gymnasium import spaces

from kamigym.engine.refusals import Refusal
from kamigym.sim.batch import Batch
from kamigym.sim.loop import Order
from kamigym.sim.settings import Settings
from kamigym.sim.step import Status
from kamigym.spaces import dict_actions
from kamigym.spaces.layouts import LAYOUTS
from kamigym.transactions.arguments import whole_number
from kamigym.world.state.offchain import CALL

METADATA = {"render_modes": ["ansi", "rgb_array"], "render_fps": 4}
STATUSES = tuple(status.name.lower() for status in Status)
REASONS = tuple(refusal.text for refusal in Refusal)


def action_space(settings: Settings) -> spaces.Space[Any]:
    if settings.action_mode == "dict":
        return dict_actions.action_space(settings.verbs)
    return spaces.Discrete(LAYOUTS[settings.verbs].action_count)


def world_seed(seed: Any) -> int:
    """Any seed that Gymnasium allows, in 63 bits."""
    number = whole_number("seed", seed, 0, 2**1024 - 1)
    return (
        number if number < 2**63 else int.from_bytes(hashlib.sha256(str(number).encode()).digest()[:8]) >> 1
    )


def dict_order(batch: Batch, number: int, action: dict[str, Any]) -> tuple[int, np.ndarray]:
    """The order and the call that carry out a `checked` dict action in one world."""
    transaction = batch.dict_actions(number).decode(action)
    if transaction is None:
        return Order.EMPTY_SLOT, np.zeros(1, CALL)
    return Order.CALL, batch.to_call(number, transaction)


def dict_hints(batch: Batch, number: int, mask: np.ndarray) -> dict[str, np.ndarray | None]:
    return batch.dict_actions(number).hints(np.flatnonzero(mask).tolist())
