"""A fixed round of the nodes that can be rich in `drift`, for agents that have no memory to search with."""

import numpy as np

# The shortest that we have found: 88 moves.
TOUR = (
    *(32, 5, 37, 25, 9, 10, 51, 53, 33, 26, 63, 56, 34, 12, 19, 74),
    *(68, 78, 80, 81, 82, 87, 86, 85, 84, 77, 76, 67, 69, 70, 71, 72),
)
RICH = 1.2  # a multiplier from here up
_MOVE_STAMINA, _FULL_STAMINA = 5, 100


def next_on_tour(seen: np.ndarray, tour: tuple[int, ...] = TOUR) -> np.ndarray:
    """For each observation in game units. From a room that is not on the tour, it is the nearest that is."""
    nodes, nearest = np.array(tour), seen["map"]["moves"][:, tour].argmin(axis=1)
    is_on_tour = nodes[nearest] == seen["here"]["room"][:, 0].round()
    return nodes[(nearest + is_on_tour) % len(nodes)]


def has_stamina_for(seen: np.ndarray, nodes: np.ndarray) -> np.ndarray:
    """Enough to arrive, or all that it can have. One who stopped half-way would lose its place."""
    moves = seen["map"]["moves"][np.arange(len(seen)), nodes]
    return np.asarray(seen["account"]["stamina"][:, 0] >= np.minimum(_MOVE_STAMINA * moves, _FULL_STAMINA))
