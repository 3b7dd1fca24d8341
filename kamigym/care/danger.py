"""Which harvesting kamis are about to starve, or to come within reach of a rival on their node."""

import numpy as np

from kamigym.engine.figures import stamina_of, vitals_of
from kamigym.engine.stats import HOUR_S
from kamigym.world.rules.codes import BonusType, State
from kamigym.world.rules.compiled import Rules
from kamigym.world.state.world import World

LEAD_S = 300
"""Longer than a cooldown, during which a kami can be neither fed nor stopped."""
_ALONG_S = HOUR_S
_MOVE_S, _LONGEST_WALK = 5, 30
_ATTACK = [BonusType.ATK_THRESHOLD_RATIO, BonusType.ATK_THRESHOLD_SHIFT]


def _kill_lines(world: World, rules: Rules, rows: np.ndarray) -> np.ndarray:
    kamis, lines = world.kamis, np.zeros(len(rows), np.int64)
    is_rival = (kamis["owner"] != 0) & (kamis["state"] == State.HARVESTING)
    nodes = kamis["node"][rows]
    for node in set(nodes.tolist()):
        rivals = np.flatnonzero(is_rival & (kamis["node"] == node))
        builds = np.column_stack([kamis["hand"][rivals], kamis["bonus"][rivals][:, _ATTACK]]).tolist()
        by_violence = sorted(zip(kamis["violence"][rivals].tolist(), rivals.tolist(), builds, strict=True))
        strongest = {tuple(build): row for _, row, build in by_violence}
        for killer in strongest.values():
            reach = vitals_of(world, rules, rows[nodes == node], killer)["threshold"]
            lines[nodes == node] = np.maximum(lines[nodes == node], reach)
    return lines


def _walk_s(world: World, rules: Rules, rooms: np.ndarray) -> np.ndarray:
    moves = np.minimum(rules.moves[world.accounts[0]["room"], rooms].astype(np.int64), _LONGEST_WALK)
    lacking = np.maximum(moves * rules.move_stamina - stamina_of(world.block, rules.block, 0)[0], 0)
    return np.asarray(moves * _MOVE_S + lacking * rules.stamina_period_s)


def endangered(world: World, rules: Rules, within_s: int = 0) -> set[int]:
    """Their indices, `within_s` from now and with time to walk there.

    Others on their nodes are included if their own turn would come within the hour, since a batch saves gas.
    """
    kamis = world.kamis
    rows = np.flatnonzero((kamis["owner"] == 0) & (kamis["state"] == State.HARVESTING))
    vitals, nodes = vitals_of(world, rules, rows), kamis["node"][rows]
    spare_health = vitals["health"] - _kill_lines(world, rules, rows) - 1
    lead_s = LEAD_S + within_s + _walk_s(world, rules, rules.nodes["room"][nodes])
    is_due, is_near = (
        spare_health + vitals["hourly_health"] * seconds / HOUR_S <= 0
        for seconds in (lead_s, lead_s + _ALONG_S)
    )
    return set(kamis["index"][rows[is_near & np.isin(nodes, nodes[is_due])]].tolist())
