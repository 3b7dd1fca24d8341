"""The styles of rival, and the kinds: sets of defaults for a group. docs/crowd.md has the sources."""

from typing import Any

# Each is played by the module of its name in `population/styles`.
STYLES = (
    "harvester",
    "predator",
    "farmer",
    "hunter",
    "trader",
    "shopper",
)

_PLAYER = {"eth": "0.02", "imitation": 0.1, "trade_chance": 0.5}
_SUPPLIES = {"MUSU": 2000, "Gakki Cookie Sticks": 10, "Maple-Flavor Ghost Gum": 10, "Red Ribbon Gummy": 5}
# Nobody crafts or scavenges in a crowd, so a stock that lasts for a century stands in for both.
_STOCK = {"MUSU": 20_000, "Cheeseburger": 10**7, "Red Ribbon Gummy": 10**7}
_FARMER = {
    "style": "farmer",
    "refuels": True,
    "builds": {"defender": 5, "guardian": 3, "enlightened": 1, "harvester": 1},
    "best_of": 3,
    "items": _STOCK,
    "feed_chance": 0.17,
    "collect_chance": 0.21,
    "level_chance": 0.14,
    "imitation": 0.2,
}
_OUTSIDER = {"kamis": 0, "refuels": True}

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
    "bot": _FARMER
    | {
        "visit_minutes": (7, 18),
        "stop_at_health": (0.42, 0.57),
        "start_at_health": 1,
        "repeat_chance": 0.26,
        "tax": 0.06,
        "reaction_seconds": (22, 3600),
        "retaliate_chance": 0.05,
    },
    "by-hand": _FARMER
    | {
        "visit_minutes": (60, 240),
        "awake_hours": 16,
        "stop_at_health": (0.6, 0.75),
        "start_at_health": 0.9,
        "reaction_seconds": (300, 14_400),
        "retaliate_chance": 0.05,
    },
    "hunter": {
        "style": "hunter",
        "refuels": True,
        "kamis": 4,
        "level": (45, 56),
        "builds": ("ambusher", "assassin"),
        "best_of": 100,
        "items": _STOCK | {"Energy Drink": 10**7},
        "visit_minutes": (120, 360),
        "awake_hours": 16,
        "stop_at_health": (0.6, 0.9),
        "drink_chance": 0.5,
    },
    "trader": _OUTSIDER
    | {"style": "trader", "visit_minutes": (60, 180), "items": {"MUSU": 10**9, "Ether Shard": 200_000}},
    "shopper": _OUTSIDER
    | {"style": "shopper", "visit_minutes": (60, 100), "rooms": (13,), "items": {"MUSU": 10**10}},
}
