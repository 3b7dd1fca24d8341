"""The network for one layout: what it is shown, what it may choose, and its weights."""

import functools
import math
import zlib
from typing import Any, Self

import numpy as np

from kamigym.errors import ConfigError
from kamigym.files import Model
from kamigym.jit.lanes import LANES, aligned
from kamigym.neural.decisions import CHOICE, DECISION, GUIDED, LISTED, MOST_CHOICES, decide
from kamigym.neural.passes import KAMI_COLUMNS, MEMORY, Activations, Layers, new_block, shapes_of
from kamigym.neural.reading import DERIVED, PAUSE, TO_BEST, TO_PARTY, TO_SHOP, read
from kamigym.spaces import features, table
from kamigym.spaces.layouts import Layout
from kamigym.spaces.tour import RICH, has_stamina_for, next_on_tour

_AS_THEY_ARE = (
    *(f"account.{name}" for name in ("stamina", "musu", "at_shop")),
    *(f"totals.{name}" for name in ("resting_health", "harvesting_health", "lowest_health", "lowest_margin")),
    *(f"inventory[{slot}].count" for slot in range(9)),
    "inventory[0].restores",
    *(f"prices[{slot}].price" for slot in range(8)),
    *(f"nodes[0].{name}" for name in ("pays_musu", "harvesters", "top_violence")),
    *("here.killers", "here.multiplier", "herd.multiplier"),
    *(f"herd.{name}" for name in ("least_time_left", "mean_time_left", "mean_rest_left")),
    *(f"since.{name}" for name in ("time", "gain", "deaths", "kills", "killer_arrivals")),
)
_STARTS = [
    *table.RANGES["start"],
    *(table.ACTIONS["batch", name] for name in ("start_ready", "start_rested")),
]
LEAST_CHANCE = 0.15
_FIRST_SHARE, _PAUSE_ODDS, _TRIP_ODDS, _PURCHASE_ODDS = 0.3, 27, 10, 7


class Design(Model):
    """The options that decide a network's shape."""

    memory: bool = False
    roams: bool = False
    """It sees the map, and may take any exit and travel to any node."""
    scouts: bool = False
    """In place of the best node it goes to the next of a fixed tour, and it starts only on a rich one."""


def _padded(count: int) -> int:
    return -(-count // LANES) * LANES


def _is_offered(entry: tuple[Any, ...], layout: Layout, design: Design) -> bool:
    """Besides the guided choices. Given every length of wait, the learner settles on the longest."""
    if entry[0] in ("move", "travel"):
        return design.roams and (entry[0] == "move" or isinstance(entry[1], int))
    buys_musu = entry[0] == "swap" and entry[1].endswith("shards")
    return entry[0] not in ("wait", "watch", "refuel") and not (buys_musu and layout.verb_set == "core")


def _share(entry: tuple[Any, ...], layout: Layout) -> float:
    if entry[0] == "buy":
        return 0.5 if entry[2] > 1 else 0.1
    is_best_meal = entry[0] == "use_item" and entry[2] == 0
    return _FIRST_SHARE / (1 if entry[0] == "batch" or is_best_meal else len(layout.ranges[entry[0]]))


@functools.cache
def choices_of(layout: Layout, design: Design) -> np.ndarray:
    rows = [(0, KAMI_COLUMNS + number, math.log(0.5), 0.5) for number in range(GUIDED)]
    rows[PAUSE] = 0, KAMI_COLUMNS, math.log(_PAUSE_ODDS), 0.5
    for trip in (TO_PARTY, TO_BEST):
        rows[trip] = 0, KAMI_COLUMNS + trip, math.log(_TRIP_ODDS), 0.5
    kami_logits: dict[tuple[Any, ...], int] = {}
    others = KAMI_COLUMNS + GUIDED
    for action, entry in enumerate(layout.entries):
        if not _is_offered(entry, layout, design):
            continue
        if action < table.SIZE and table.KAMI_SLOTS[action] >= 0:
            logit = entry[1] * LANES + kami_logits.setdefault((entry[0], *entry[2:]), len(kami_logits))
        else:
            logit, others = others, others + 1
        share = _share(entry, layout)
        rows.append((action, logit, math.log(share * (_PURCHASE_ODDS if entry[0] == "buy" else 1)), share))
    assert len(rows) <= MOST_CHOICES
    choices = np.zeros(len(rows), CHOICE)
    for name, values in zip(("action", "logit", "prior", "share"), zip(*rows, strict=True), strict=True):
        choices[name] = values
    return choices


@functools.cache
def _columns_of(layout: Layout, design: Design) -> np.ndarray:
    positions = {name: position for position, name in enumerate(layout.feature_names)}
    columns = [positions.get(name, -1) for name in _AS_THEY_ARE]
    columns += range(features.SIZE, positions.get("clock.hour", layout.feature_count))  # of the full verbs
    if design.roams and "map" in layout.slices:
        columns += range(layout.slices["map"].start, layout.slices["map"].stop)
    return np.array(columns + [-1] * (-(DERIVED + len(columns)) % LANES), np.int64)


def array_shapes(layout: Layout, design: Design) -> dict[str, tuple[int, int]]:
    inputs = DERIVED + len(_columns_of(layout, design))
    logits = _padded(int(choices_of(layout, design)["logit"].max()) + 1 - KAMI_COLUMNS)
    return shapes_of(inputs, logits, design.memory) | {"scaling": (2, LANES + inputs)}


def layers_like(arrays: Any) -> Layers:
    """Aligned copies, in the order of `Layers`."""
    copies = Layers(*(aligned(*array.shape) for array in arrays))
    for copy, array in zip(copies, arrays, strict=True):
        copy[:] = array
    return copies


class PolicyNetwork:
    def __init__(self, layout: Layout, design: Design, arrays: dict[str, np.ndarray]) -> None:
        """It copies the arrays, which have the `array_shapes`."""
        if design.scouts and layout.spaces == "v0":
            raise ConfigError("scouts needs the action travel. Pass --spaces v1.")
        self.layout, self.design, self.choices = layout, design, choices_of(layout, design)
        self.weights = layers_like([arrays[name] for name in Layers._fields])
        self.scaling, self._columns = np.array(arrays["scaling"], order="C"), _columns_of(layout, design)
        self.memory_size, is_v1 = MEMORY * design.memory, layout.spaces != "v0"
        self._v1_starts = (layout.slices["clock"].start, layout.ranges["watch"].start) if is_v1 else (0, 0)

    def __reduce__(self) -> tuple[Any, ...]:
        return PolicyNetwork, (self.layout, self.design, self.arrays())

    @classmethod
    def untrained(cls, layout: Layout, design: Design, random: np.random.Generator) -> Self:
        """It starts near its priors, and with unscaled inputs."""
        arrays = {}
        for name, shape in array_shapes(layout, design).items():
            basis = np.linalg.qr(random.normal(size=(max(shape), min(shape))))[0]
            arrays[name] = 1.2 * (basis if shape[0] >= shape[1] else basis.T).astype(np.float32)
        for output in (arrays["kami_out"], arrays["value"], arrays["whole_out"][:, LANES:]):
            output *= 0.01
        arrays["scaling"][:] = [[0], [1]]
        return cls(layout, design, arrays)

    def arrays(self) -> dict[str, np.ndarray]:
        return {
            name: array.copy() for name, array in (self.weights._asdict() | {"scaling": self.scaling}).items()
        }

    def fit_scaling(self, inputs: np.ndarray) -> None:
        """To a sample of unscaled inputs. The first of each kind stays 1, and serves as a bias."""
        kamis = inputs[:, :KAMI_COLUMNS].reshape(-1, LANES)
        others = inputs[:, KAMI_COLUMNS : inputs.shape[1] - self.memory_size]
        for sample, scaling in (
            (kamis[kamis[:, 0] > 0], self.scaling[:, :LANES]),
            (others, self.scaling[:, LANES:]),
        ):
            if len(sample):
                scaling[:, 1:] = sample[:, 1:].mean(axis=0), 1 / (2 * sample[:, 1:].std(axis=0) + 0.15)

    def new_rows(self, count: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Inputs, which end with any memory, menus and decisions."""
        inputs = aligned(count, KAMI_COLUMNS + DERIVED + len(self._columns) + self.memory_size)
        return inputs, np.zeros((count, LISTED + len(self.choices)), np.int16), np.zeros(count, DECISION)

    def read(
        self, observations: np.ndarray, masks: np.ndarray, inputs: np.ndarray, menus: np.ndarray
    ) -> None:
        trips = None
        if self.design.scouts:
            seen, to_best = self.layout.in_units(observations), self.layout.actions["travel", "best"]
            trips, masks = to_best + (nodes := next_on_tour(seen)), masks.copy()
            masks[:, to_best] = masks[np.arange(len(masks)), trips] & has_stamina_for(seen, nodes)
            is_rich = seen["here"]["multiplier"][:, 0] >= RICH
            masks[is_rich, to_best] = 0
            masks[:, _STARTS] *= is_rich[:, None]
        read(observations, masks, *self._v1_starts, self._columns, self.choices, self.scaling, inputs, menus)
        if trips is not None:
            menus[:, 1 + TO_BEST] = trips

    def decide(
        self,
        block: Activations,
        inputs: np.ndarray,
        menus: np.ndarray,
        decisions: np.ndarray,
        memory: np.ndarray,
    ) -> np.ndarray:
        """Fills in the decisions, and returns the new memory. `block` is scratch, of one thread."""
        inputs[:, inputs.shape[1] - self.memory_size :], new = memory, np.empty(memory.shape, np.float32)
        decide(tuple(self.weights), tuple(block), inputs, menus, self.choices, decisions, new)
        return new

    def play(self, observations: np.ndarray, masks: np.ndarray, memory: Any) -> tuple[np.ndarray, Any]:
        """Actions are drawn, since a chance is how the policy says how soon and how much.

        An unlikely one is left over from exploring, and gives way to the likeliest.
        """
        observations = np.require(observations, np.float32, ["C", "W"])
        inputs, menus, decisions = self.new_rows(len(observations))
        self.read(observations, np.require(masks, np.int8, ["C", "W"]), inputs, menus)
        decisions["draw"] = [zlib.crc32(row) / 2**32 for row in observations]
        memory = np.zeros((len(inputs), self.memory_size), np.float32) if memory is None else memory
        memory = self.decide(new_block(self.weights), inputs, menus, decisions, memory)
        sets_out = menus[np.arange(len(menus)), LISTED + decisions["position"]] == TO_SHOP
        is_meant = sets_out | (decisions["log_chance"] > math.log(LEAST_CHANCE))
        actions = np.where(is_meant, decisions["action"], decisions["likeliest"])
        return actions.astype(np.int64), memory if self.design.memory else None
