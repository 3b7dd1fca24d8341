"""SOAP (Vyas and others, 2024): Adam in the eigenbases of each weight matrix's gradients."""

from collections.abc import Mapping

import numpy as np

from kamigym.jit.lanes import product

_MOMENTUM, _SQUARES, _KEPT, _TINY = 0.9, 0.99, 0.6, 1e-7
_EARLY_TURNS, _TURN_EVERY = (4, 10, 20), 40
_LONGEST_SIDE = 256  # a longer one is not rotated, which would cost more than it gains


def state_shapes(shape: tuple[int, ...]) -> dict[str, tuple[int, ...]]:
    sides = {side: size for side, size in zip(("left", "right"), shape, strict=True) if size <= _LONGEST_SIDE}
    squares = {f"{side}{kind}": (size, size) for side, size in sides.items() for kind in ("", "_spread")}
    return {"mean": shape, "square": shape} | squares if all(shape) else {}


def _rotated(values: np.ndarray, left: np.ndarray | None, right: np.ndarray | None) -> np.ndarray:
    values = values if left is None else product(left.T, values)
    return values if right is None else product(values, right)


class Soap:
    def __init__(self, weights: Mapping[str, np.ndarray]) -> None:
        """It changes `weights` in place."""
        self.weights, self.steps = {name: values for name, values in weights.items() if values.size}, 0
        self.states = {
            name: {
                key: np.eye(*shape, dtype=np.float32) * (key in ("left", "right"))
                for key, shape in state_shapes(values.shape).items()
            }
            for name, values in self.weights.items()
        }

    def step(self, gradients: Mapping[str, np.ndarray], rate: float) -> None:
        """Only the direction of all the gradients together counts, not their length."""
        self.steps += 1
        length = sum(float(np.square(each).sum()) for each in gradients.values()) ** 0.5 + 1e-9
        root = (1 - _SQUARES**self.steps) ** 0.5
        rate *= root / (1 - _MOMENTUM**self.steps)
        for name, state in self.states.items():
            gradient, left, right = gradients[name] / length, state.get("left"), state.get("right")
            if self.steps % 2 or self.steps < _TURN_EVERY:
                if left is not None:
                    state["left_spread"] += product(gradient, gradient.T)
                if right is not None:
                    state["right_spread"] += product(gradient.T, gradient)
            gradient = _rotated(gradient, left, right)
            state["mean"] += (1 - _MOMENTUM) * (gradient - state["mean"])
            state["square"] += (1 - _SQUARES) * (gradient * gradient + _TINY**2 - state["square"])
            change = rate * state["mean"] / (np.sqrt(state["square"]) + _TINY)
            self.weights[name] -= _rotated(
                change, *(None if side is None else side.T for side in (left, right))
            )
            if self.steps in _EARLY_TURNS or not self.steps % _TURN_EVERY:
                _turn(state)


def _turn(state: dict[str, np.ndarray]) -> None:
    """Find the eigenbases anew, and carry Adam's moments over to them."""
    turns: dict[str, np.ndarray] = {}
    for side in state.keys() & {"left", "right"}:
        basis = np.ascontiguousarray(np.linalg.eigh(state[f"{side}_spread"])[1])
        turns[side], state[side] = product(state[side].T, basis), basis
        state[f"{side}_spread"] *= _KEPT
    squares = {side: turn * turn for side, turn in turns.items()}
    state["mean"] = _rotated(state["mean"], turns.get("left"), turns.get("right"))
    state["square"] = _rotated(state["square"], squares.get("left"), squares.get("right"))
