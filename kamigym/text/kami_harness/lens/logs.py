"""What is remembered of the past: the latest kills, and other players' latest transactions.

A simulator keeps both in rings, which are far quicker to sift than `Player.recent_actions` is to build.
"""

import functools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from kamigym.ecs import ids
from kamigym.engine.call import from_call
from kamigym.envs.recent_actions import REMEMBERED, PlayerAction
from kamigym.errors import ChainError, printable
from kamigym.text.kami_harness.caller import Caller
from kamigym.text.kami_harness.declaration import Json
from kamigym.text.kami_harness.lens.answers import authored, unavailable
from kamigym.text.kami_harness.lens.scope import Lens
from kamigym.transactions import Liquidate, Transaction
from kamigym.transactions.arguments import Meaning
from kamigym.transactions.base import named
from kamigym.world.rules.codes import NONE
from kamigym.world.state.offchain import KILL

UNKNOWN = -1
"""An amount or a node of a kill that is known only from its transaction."""


class Deeds(NamedTuple):
    """Other players' transactions, oldest first. The lists have an entry for each."""

    times: list[int]
    verbs: list[int]
    kami_counts: list[int]
    transaction: Callable[[int], Transaction]
    sender: Callable[[int], Json]


class Logs:
    def __init__(self, caller: Caller, what: str, kamis: tuple[int, ...] = ()) -> None:
        if caller.hides:
            raise unavailable(what, "this world keeps no public history")
        self.lens, self._what = Lens(caller, kamis=kamis), what
        self.has_outcomes = len(self.lens.world.kills) > 0

    @functools.cached_property
    def deeds(self) -> Deeds:
        if not len(self.lens.world.rival_calls):
            return self._from_actions(self._recent_actions())
        ring, agents = self._from_ring(), self._from_actions(self.lens.caller.player.agents_actions())
        return _merged(ring, agents) if agents.times else ring

    def _from_ring(self) -> Deeds:
        lens = self.lens
        ring = lens.world.rival_calls
        rows = _in_order(ring["sent_at"], lens.world.rival_transactions)
        rows = rows[~ring["allow_failure"][rows]]  # those are repeats of a batch, which did nothing
        return Deeds(
            ring["sent_at"][rows].tolist(),
            ring["verb"][rows].tolist(),
            ring["kami_count"][rows].tolist(),
            lambda n: from_call(ring[rows[n]], lens.world, lens.catalog),
            lambda n: lens.account_id_ref(int(ring[rows[n]]["account"])),
        )

    def _recent_actions(self) -> list[PlayerAction]:
        try:
            actions = self.lens.caller.player.recent_actions()
        except ChainError as error:
            raise unavailable(self._what, printable(str(error)).rstrip(".")) from None
        if len(actions) >= REMEMBERED:
            return [action for action in actions if action.at > actions[0].at]
        return actions

    def _from_actions(self, actions: list[PlayerAction]) -> Deeds:
        def sender(number: int) -> Json:
            row = self.lens.named_row(name := actions[number].player)
            return {"id": None, "name": authored(name)} if row == NONE else self.lens.account_id_ref(row)

        return Deeds(
            [action.at for action in actions],
            [action.transaction.spec.verb for action in actions],
            [len(named(action.transaction, Meaning.HARVEST)) for action in actions],
            lambda n: actions[n].transaction,
            sender,
        )

    def kills(self) -> np.ndarray:
        """Oldest first. On a chain, `killer_owner` is a position in `deeds`."""
        world = self.lens.world
        if self.has_outcomes:
            return world.kills.take(_in_order(world.kills["at"], world.kills_logged))
        found, deeds = [], self.deeds
        for number, at in enumerate(deeds.times):
            kill = deeds.transaction(number) if deeds.verbs[number] == Liquidate.spec.verb else None
            if isinstance(kill, Liquidate) and max(kill.killer, kill.victim) <= ids.MAX_KAMI_INDEX:
                found.append((at, UNKNOWN, UNKNOWN, UNKNOWN, kill.killer, kill.victim, number, NONE, UNKNOWN))
        return np.array(found, KILL)

    def killer_account(self, owner: int) -> Json:
        return self.lens.account_id_ref(owner) if self.has_outcomes else self.deeds.sender(owner)

    def kami(self, index: int) -> Json:
        """As histories have it: the id is decimal. A chain's transaction may name an id that is no kami's."""
        if index > ids.MAX_KAMI_INDEX:
            return {"id": str(index)}
        row = self.lens.find_kami(index)
        return ({"index": index} if row == NONE else self.lens.kami_ref(row)) | {"id": str(ids.kami(index))}

    def transactions_reach(self) -> Json:
        since = 1000 * self.deeds.times[0] if self.deeds.times else None
        return {"sinceMs": since, "source": f"the latest {REMEMBERED} transactions of other players, at most"}

    def kills_reach(self, kills: np.ndarray) -> Json:
        if not self.has_outcomes:
            return self.transactions_reach()
        since = 1000 * int(kills["at"][0]) if len(kills) else None
        return {"sinceMs": since, "source": f"the latest {len(self.lens.world.kills)} kills, at most"}


def _merged(*parts: Deeds) -> Deeds:
    places = [(part, number) for part in parts for number in range(len(part.times))]
    places = sorted(places, key=lambda place: place[0].times[place[1]])
    return Deeds(
        [part.times[number] for part, number in places],
        [part.verbs[number] for part, number in places],
        [part.kami_counts[number] for part, number in places],
        lambda n: places[n][0].transaction(places[n][1]),
        lambda n: places[n][0].sender(places[n][1]),
    )


def _in_order(times: np.ndarray, count: int) -> np.ndarray:
    """The rows of a ring, oldest first. A second that may have lost some of its entries is left out."""
    rows = np.arange(max(0, count - len(times)), count) % len(times)
    return rows[times[rows] > (times[rows[0]] if count > len(times) else 0)]
