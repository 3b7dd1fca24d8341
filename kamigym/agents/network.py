"""The policy network. Slots of a kind share their weights, so what is learned for one holds for all.

One function serves NumPy, for playing, and torch, for learning: `xp` is either module.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from kamigym.spaces import features, table
from kamigym.spaces.layouts import CORE
from kamigym.spaces.outlook import LOOKAHEAD_MOVES, MOVE_DISCOUNT
from kamigym.world.state.offchain import KAMI_ITEM_SLOTS

_KAMI_WIDTH, _EXIT_WIDTH, _RIVAL_WIDTH, WIDTH = 48, 24, 8, 96
_KAMI_VERBS = {
    "start": 1,
    "collect": 1,
    "stop": 1,
    "use_item": KAMI_ITEM_SLOTS,
    "level_up": 1,
    "upgrade_skill": table.SKILL_COLUMNS,
}
_SLOTLESS_VERBS = {
    verb: len(actions)
    for verb, actions in table.RANGES.items()
    if verb not in (*_KAMI_VERBS, "move", "liquidate")
}
_SLOTLESS_SECTIONS = ("account", "totals", "inventory", "pool", "prices")
_DERIVED = {"party": 6, "nodes": 4, "rest": 6}
_COLUMNS = {
    name: {feature.name: column for column, feature in enumerate(section.features)}
    for name, section in features.SECTIONS.items()
}


def shapes(feature_count: int, action_count: int) -> dict[str, tuple[int, ...]]:
    """Of every array. The features and actions beyond the core's have no slots."""
    node = len(_COLUMNS["nodes"]) + _DERIVED["nodes"]
    slotless = sum(features.SECTIONS[name].size for name in _SLOTLESS_SECTIONS) + _DERIVED["rest"]
    pooled = 2 * _KAMI_WIDTH + 2 * _EXIT_WIDTH + _RIVAL_WIDTH
    layers = {
        "kami": (len(_COLUMNS["party"]) + _DERIVED["party"], _KAMI_WIDTH),
        "node": (node, _EXIT_WIDTH),
        "rival": (len(_COLUMNS["rivals"]), _RIVAL_WIDTH),
        "whole_0": (slotless + pooled + feature_count - features.SIZE, WIDTH),
        "whole_1": (WIDTH, WIDTH),
        "kami_own": (_KAMI_WIDTH, _KAMI_WIDTH),
        "kami_context": (WIDTH, _KAMI_WIDTH),
        "exit_own": (_EXIT_WIDTH, _EXIT_WIDTH),
        "exit_context": (WIDTH, _EXIT_WIDTH),
        "kami_out": (_KAMI_WIDTH, sum(_KAMI_VERBS.values()) + 1 + _RIVAL_WIDTH),
        "exit_out": (_EXIT_WIDTH, 1),
        "slotless_out": (WIDTH, sum(_SLOTLESS_VERBS.values()) + action_count - table.SIZE),
    }
    return arrays_of(layers)


def arrays_of(layers: dict[str, tuple[int, int]]) -> dict[str, tuple[int, ...]]:
    return {
        f"{name}_{part}": shape
        for name, sizes in layers.items()
        for part, shape in (("weight", sizes), ("bias", sizes[1:]))
    }


def _inputs(xp: Any, observations: Any) -> tuple[Any, Any, Any, Any]:
    """The party, the nodes, the rivals and the rest, with a few features that magnify small differences."""
    rows = len(observations)
    parts = {
        name: observations[:, CORE.slices[name]].reshape(rows, section.slots, -1)
        for name, section in features.SECTIONS.items()
    }

    def column(section: str, name: str) -> Any:
        return parts[section][:, :, _COLUMNS[section][name]]

    def steep(values: Any, gain: float) -> Any:
        return (gain * values).clip(-1, 1)

    def widened(section: str, *derived: Any) -> Any:
        return xp.concatenate([parts[section], xp.stack(derived, axis=2)], axis=2)

    health, out = column("party", "health"), column("party", "harvesting")
    margin, missing = health - column("party", "kill_line"), (1 - health) * column("party", "max_health")
    party = widened(
        "party",
        *(out * (1 - steep(margin, gain)) / 2 for gain in (4, 25)),
        out * (1 - steep(health, 15)),
        steep(missing, 3),
        column("party", "resting") * (1 - steep(1 - health, 8)),
        steep(column("party", "cooldown"), 360),
    )
    score = column("nodes", "best_rate") * (
        1 - MOVE_DISCOUNT * LOOKAHEAD_MOVES * column("nodes", "best_moves")
    )
    nodes = widened(
        "nodes",
        steep(score - score[:, :1], 25),
        1 + steep(score - xp.amax(score, axis=1)[:, None], 100),
        steep(column("nodes", "shop_moves"), 32),
        steep(column("nodes", "party_moves"), 32),
    )
    time_left, food = column("account", "time_left"), column("inventory", "count")[:, :1]
    rest = [
        *(parts[name].reshape(rows, -1) for name in _SLOTLESS_SECTIONS),
        *(1 - steep(time_left, gain) for gain in (6, 100)),
        steep(column("account", "musu"), 20),
        steep(food * column("inventory", "restores")[:, :1], 16),
        steep(xp.amax(column("nodes", "shop_moves"), axis=1)[:, None], 3),
        steep(column("totals", "away"), 10),
        observations[:, features.SIZE :],
    ]
    return party, nodes, parts["rivals"], xp.concatenate(rest, axis=1)


def affine_by_row(values: np.ndarray, weights: np.ndarray, bias: np.ndarray) -> Any:
    """One product of all rows would round a row otherwise than alone, and so change close decisions."""
    if values.ndim == 2:
        return (values[:, None] @ weights)[:, 0] + bias
    # NumPy is fastest along long runs of memory, so a slot's rows lie together, and the bias is as long.
    rows, slots, _ = values.shape
    outputs = np.empty((slots, rows, len(bias)), np.result_type(values, weights)).swapaxes(0, 1)
    np.matmul(values, weights, out=outputs)
    outputs += bias[None, None].repeat(rows, axis=0)
    return outputs


def forward(xp: Any, arrays: Mapping[str, Any], observations: Any) -> tuple[Any, Any]:
    """For each row of flat observations, the logits, and a summary for a critic to read."""

    def layer(name: str, values: Any) -> Any:
        weights, bias = arrays[f"{name}_weight"], arrays[f"{name}_bias"]
        return affine_by_row(values, weights, bias) if xp is np else values @ weights + bias

    def relu(values: Any) -> Any:
        if xp is not np:
            return values.relu()
        zeros = np.zeros_like(values[:, :1] if values.ndim == 3 else values)  # faster than one number
        return np.maximum(values, zeros, out=values)

    party, nodes, rivals, rest = (2 * part - 0.5 for part in _inputs(xp, observations))
    kamis, places, prey = relu(layer("kami", party)), relu(layer("node", nodes)), relu(layer("rival", rivals))
    exits = places[:, 1:]
    pooled = kamis.mean(1), xp.amax(kamis, axis=1), places[:, 0], exits.mean(1), prey.mean(1)
    whole = relu(layer("whole_1", relu(layer("whole_0", xp.concatenate([rest, *pooled], axis=1)))))
    by_kami = layer("kami_out", relu(layer("kami_own", kamis) + layer("kami_context", whole)[:, None]))
    by_exit = layer("exit_out", relu(layer("exit_own", exits) + layer("exit_context", whole)[:, None]))
    logits = {"move": by_exit}
    for outputs, widths in ((by_kami, _KAMI_VERBS), (layer("slotless_out", whole), _SLOTLESS_VERBS)):
        first = 0
        for verb, width in widths.items():
            logits[verb], first = outputs[..., first : first + width], first + width
        logits["liquidate" if outputs is by_kami else "beyond"] = outputs[..., first:]
    attack = logits["liquidate"]
    logits["liquidate"] = attack[..., :1] + attack[..., 1:] @ prey.swapaxes(1, 2)
    in_order = [logits[verb].reshape(len(whole), -1) for verb in table.RANGES]
    return xp.concatenate([*in_order, logits["beyond"]], axis=1), whole
