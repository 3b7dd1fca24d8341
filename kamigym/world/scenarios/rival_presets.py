"""The styles of rival, and the kinds: sets of defaults for a group. docs/scenarios.md has the sources."""

from typing import Any

# Each is played by the module of its name in `population/styles`.
STYLES = (
    "harvester",
    "predator",
)

_PLAYER = {"eth": "0.02", "imitation": 0.1, "trade_chance": 0.5}
_SUPPLIES = {"MUSU": 2000, "Gakki Cookie Sticks": 10, "Maple-Flavor Ghost Gum": 10, "Red Ribbon Gummy": 5}

KINDS: dict[str, dict[str, Any]] = {
    "cautious": _PLAYER
    | {
        "visit_minutes": (540, 840),
        "harvest_minutes": (180, 300),
        "stop_at_health": (0.8, 0.95),
        "feed_chance": 0.03,
        "patience": 0.03,
        "items": _SUPPLIES | {"Ether Shard": 2000},
    },
    "greedy": _PLAYER
    | {
        "visit_minutes": (67, 140),
        "harvest_minutes": (67, 140),
        "stop_at_health": (0.45, 0.65),
        "feed_chance": 0.6,
        "patience": 1,
    },
    "absent-minded": _PLAYER
    | {
        "visit_minutes": (480, 960),
        "harvest_minutes": (360, 720),
        "stop_at_health": (0.3, 0.6),
        "forget_chance": 0.1,
        "imitation": 0.03,
        "patience": 0.1,
    },
    "predator": _PLAYER
    | {
        "style": "predator",
        "builds": ("predator",),
        "visit_minutes": (75, 165),
        "stalks": True,
        "patience": 1,
        "items": {"MUSU": 5000, "Gakki Cookie Sticks": 40, "Red Ribbon Gummy": 5},
    },
}
