"""The protocol `policy.batch(observations, masks, memory) -> actions, memory`, with a row for each world."""

import inspect
import sys
import warnings
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from kamigym.errors import ConfigError

BatchMethod = Callable[[Any, Any, Any], tuple[Any, Any]]


def batch_method(policy: Any) -> BatchMethod | None:
    """None also if `batch` is inherited or forwarded from behind a newer `__call__`, which it would skip."""
    owners = (getattr(owner, "__dict__", {}) for owner in (policy, *type(policy).__mro__))
    newest = next((names for names in owners if "batch" in names or "__call__" in names), {})
    if "batch" not in newest or not callable(policy.batch) or hasattr(policy, "run_session"):
        return None
    try:
        inspect.signature(policy.batch).bind("observations", "masks", "memory")
    except TypeError:
        warnings.warn("batch() does not take (observations, masks, memory), so it is not used.", stacklevel=2)
        return None
    except ValueError:  # compiled code may have no signature
        pass
    method: BatchMethod = policy.batch
    return method


def take_rows(value: Any, rows: np.ndarray, count: int, name: str = "The memory") -> Any:
    """These of the `count` rows of an array, a tensor or a list, or of each one in a dict or a tuple."""
    if isinstance(value, dict):
        return {key: take_rows(part, rows, count, name) for key, part in value.items()}
    if isinstance(value, tuple):
        parts = [take_rows(part, rows, count, name) for part in value]
        return type(value)(*parts) if hasattr(value, "_fields") else tuple(parts)
    if value is None:
        return None
    shape = (len(value),) if isinstance(value, list) else tuple(getattr(value, "shape", ()))
    if shape[:1] != (count,):
        raise ConfigError(
            f"{name} of batch() must have a row for each of its {count} worlds, not be "
            f"{type(value).__name__} of shape {shape}. See docs/training.md#batched-policies."
        )
    return [value[row] for row in rows.tolist()] if isinstance(value, list) else value[rows]


def join_rows(first: Any, second: Any) -> Any:
    """The rows of one memory and then those of another. `NotImplemented` if they differ in kind or shape."""
    if type(first) is not type(second):
        return NotImplemented
    if first is None or isinstance(first, list):
        return first and first + second
    if isinstance(first, dict | tuple):
        keys, others = (
            list(each) if isinstance(each, dict) else range(len(each)) for each in (first, second)
        )
        parts = [join_rows(first[key], second[key]) for key in keys] if keys == others else [NotImplemented]
        if any(part is NotImplemented for part in parts):
            return NotImplemented
        if isinstance(first, dict):
            return dict(zip(keys, parts, strict=True))
        return type(first)(*parts) if hasattr(first, "_fields") else tuple(parts)
    if first.shape[1:] != second.shape[1:] or first.dtype != second.dtype:
        return NotImplemented
    if isinstance(first, np.ndarray):
        return np.concatenate([first, second])
    torch = sys.modules.get("torch")
    return torch.cat([first, second]) if torch and torch.is_tensor(first) else NotImplemented


def decide(batch: BatchMethod, observations: Any, masks: Any, memory: Any) -> tuple[Any, Any]:
    """`batch`, with its actions as NumPy arrays."""
    result = batch(observations, masks, memory)
    if not isinstance(result, tuple) or len(result) != 2:
        raise ConfigError("batch() must return the pair (actions, memory). The memory may be None.")
    actions, memory = result
    if isinstance(actions, Mapping):
        return {key: np.asarray(part) for key, part in actions.items()}, memory
    return np.asarray(actions), memory


class BatchOfOne:
    """Lets a policy that has only `batch` play a single env too."""

    def __init__(self, policy: Any, memory: Any = None) -> None:
        self.batch, self.memory = policy.batch, memory

    def attach(self, env: Any) -> None:
        self.memory = None

    def __call__(self, observation: Any, mask: Any) -> Any:
        actions, self.memory = decide(self.batch, _as_batch(observation), _as_batch(mask), self.memory)
        actions = take_rows(actions, np.arange(1), 1, "The actions")
        return {key: part[0] for key, part in actions.items()} if isinstance(actions, dict) else actions[0]


def _as_batch(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _as_batch(part) for key, part in value.items()}
    return np.asarray(value)[None]
