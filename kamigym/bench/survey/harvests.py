"""Who harvests where, worked out by replaying starts, stops and kills."""

import numpy as np

from kamigym.bench.survey.actions import KAMI_INDICES
from kamigym.transactions.base import Verb
from kamigym.world.rules.codes import NONE

# A kami's place is its node, or one of these.
OFF_NODE, UNKNOWN_NODE, UNTOLD = -1, -2, -3


def is_harvesting(places: np.ndarray) -> np.ndarray:
    harvesting: np.ndarray = (places >= 0) | (places == UNKNOWN_NODE)
    return harvesting


class HarvestReplay:
    """Without `places` to open with, a kami's first action tells what it was doing until then."""

    def __init__(self, places: np.ndarray | None = None) -> None:
        self.opening = np.full(KAMI_INDICES, UNTOLD, np.int32) if places is None else places.copy()
        self.places = self.opening.copy()

    def play(self, actions: np.ndarray) -> np.ndarray:
        """Returns where the kami of each start and stop was before it. The actions all succeeded."""
        kamis, verbs = actions["kami"], actions["verb"]
        self._learn_openings(actions)
        kamis = np.where(verbs == Verb.LIQUIDATE, actions["victim"], kamis)
        moves = (verbs == Verb.START) | (verbs == Verb.STOP) | (verbs == Verb.LIQUIDATE)
        rows = np.flatnonzero(moves & (kamis != NONE))
        rows = rows[np.argsort(kamis[rows], kind="stable")]
        kamis, after = kamis[rows], np.where(verbs[rows] == Verb.START, actions["node"][rows], OFF_NODE)
        is_first, is_last = np.diff(kamis, prepend=NONE) != 0, np.diff(kamis, append=NONE) != 0
        before = np.full(len(actions), OFF_NODE, np.int32)
        before[rows] = np.where(is_first, self.places[kamis], np.roll(after, 1))
        self.places[kamis[is_last]] = after[is_last]
        return before

    def _learn_openings(self, actions: np.ndarray) -> None:
        verbs, is_sure = actions["verb"], ~actions["may_be_skipped"]
        needs_rest = (verbs == Verb.START) | (verbs == Verb.LEVEL_UP) | (verbs == Verb.UPGRADE_SKILL)
        tells = needs_rest | (verbs == Verb.STOP) | (verbs == Verb.LIQUIDATE)
        tells |= (verbs == Verb.COLLECT) & is_sure
        named = np.c_[actions["kami"], actions["victim"]]
        rows, sides = np.nonzero(tells[:, None] & (named != NONE) & (self.places[named] == UNTOLD))
        kamis, firsts = np.unique(named[rows, sides], return_index=True)
        told = np.where(is_sure, np.where(needs_rest, OFF_NODE, UNKNOWN_NODE), UNTOLD)[rows[firsts]]
        self.opening[kamis] = self.places[kamis] = told
