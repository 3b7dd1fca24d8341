"""What `learner` remembers of where the rich node was, and the schedule that it guesses from that."""

import math
from dataclasses import dataclass, field

import numpy as np

_SLOT_HOURS = 4, 30  # the lengths that it considers
_MOST_SLOTS, _ENDS_USED, _FINDS_KEPT = 24, 14, 80
_SAME_VISIT_H = 1.5
_MATCH, _MISMATCH = math.log(0.7 * 30), math.log(0.3)  # the evidence for a period, from a pair of finds
_CONVINCING, _MOST_VAIN_LOOKS = 2.0, 250


@dataclass
class Find:
    """A node was seen to be rich from `first_h` to `last_h`. Times are hours since the life began."""

    node: int
    first_h: float
    last_h: float
    end_h: float | None = None
    """When it stopped being rich, if that was seen."""


@dataclass
class Schedule:
    slot_h: float
    starts_h: float
    """When some slot started. The slots are counted from that one."""
    nodes: list[int] = field(default_factory=list)
    """For each slot of the period, the node that was last found in it, or 0. Empty until a period shows."""

    def slot_at(self, time_h: float) -> int:
        return math.floor((time_h - self.starts_h) / self.slot_h)

    def start_of(self, slot: int) -> float:
        return self.starts_h + slot * self.slot_h

    def node_in(self, slot: int) -> int:
        return self.nodes[slot % len(self.nodes)] if self.nodes else 0


@dataclass
class Notebook:
    finds: list[Find] = field(default_factory=list)
    plain_h: dict[int, float] = field(default_factory=dict)
    """When each node was last seen not to be rich."""
    schedule: Schedule | None = None
    vain_looks: int = 0
    """At other nodes than the last, before its first find."""

    @property
    def is_barren(self) -> bool:
        """Whether it has searched for so long that this world seems to have no rich node."""
        return not self.finds and self.vain_looks > _MOST_VAIN_LOOKS

    def note(self, time_h: float, node: int, is_rich: bool) -> None:
        last = self.finds[-1] if self.finds else None
        goes_on = last and last.node == node and not last.end_h and time_h - last.last_h < _SAME_VISIT_H
        if not is_rich:
            self.vain_looks += not last and self.plain_h.get(node) != max(self.plain_h.values(), default=-1)
            self.plain_h[node] = time_h
        if last and goes_on and is_rich:
            last.last_h = time_h
        elif last and goes_on:
            last.end_h = (last.last_h + time_h) / 2
            self.schedule = guess_schedule(self.finds)
        elif is_rich:
            self.finds = [*self.finds[-_FINDS_KEPT:], Find(node, time_h, time_h)]


def guess_schedule(finds: list[Find]) -> Schedule | None:
    """First the length of a slot, from the times at which nodes stopped being rich. Then the period."""
    ends_h = np.array([find.end_h for find in finds if find.end_h][-_ENDS_USED:])
    if len(ends_h) < 4:
        return None
    step = 1 / (16 * (ends_h[-1] - ends_h[0]))
    slots_per_h = np.arange(1 / _SLOT_HOURS[1], 1 / _SLOT_HOURS[0], step)
    # The ends of slots lie on a grid, so at the right spacing their phases add up.
    phases = np.exp(2j * np.pi * np.outer(slots_per_h, ends_h - ends_h[-1])).mean(axis=1)
    best = int(np.abs(phases).argmax())
    slot_h = float(1 / slots_per_h[best])
    schedule = Schedule(slot_h, float(ends_h[-1] + slot_h * np.angle(phases[best]) / (2 * np.pi)))
    found = [(schedule.slot_at((find.first_h + find.last_h) / 2), find.node) for find in finds]
    evidence, nodes = max(_try_period(found, slots) for slots in range(1, _MOST_SLOTS + 1))
    schedule.nodes = nodes if evidence > _CONVINCING else []
    return schedule


def _try_period(found: list[tuple[int, int]], slots: int) -> tuple[float, list[int]]:
    """How well each find is foretold by the one before it in the same slot, and the latest in each slot."""
    evidence, nodes = 0.0, [0] * slots
    for slot, node in found:
        if earlier := nodes[slot % slots]:
            evidence += _MATCH if earlier == node else _MISMATCH
        nodes[slot % slots] = node
    return evidence, nodes
