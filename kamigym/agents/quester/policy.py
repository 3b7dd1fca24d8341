"""The order in which the quester considers things. It keeps no memory: each step is planned afresh."""

from dataclasses import dataclass, field
from typing import Any

from kamigym.agents.quester import errands, party, shopping
from kamigym.agents.quester.needs import Needs, needs_of
from kamigym.agents.quester.prospects import awaits_phase, best_node, hours_to_go
from kamigym.agents.quester.sight import Sight, Wishes, whole
from kamigym.agents.quester.style import Style
from kamigym.agents.scripted import Scripted
from kamigym.agents.simple import layout_of, table_mask
from kamigym.errors import ConfigError
from kamigym.spaces.layouts import FULL, in_units

_QUEST_ACTIONS = slice(FULL.ranges["accept_quest"].start, FULL.ranges["drop_quest"].stop)
_WORTH_A_START_H = 1
_ANYWHERE = (errands.scavenge, errands.craft, party.recruit, errands.invest, party.train, shopping.shop)


@dataclass(frozen=True)
class Quester:
    style: Style = field(default_factory=Style)

    def __call__(self, observation: Any, mask: Any) -> int:
        legal = table_mask(mask)
        if layout_of(legal).verb_set != "full":
            raise ConfigError('The quester needs the verbs for quests. Pass verbs="full" (--verbs full).')
        sight = Sight(in_units(observation), self.style)
        awaits_gas = sight.is_rich and errands.is_broke(sight)
        if not legal[_QUEST_ACTIONS].any() and not awaits_gas:
            # An open quest can always be dropped. So this world has no quests, or none are left.
            return Scripted()(observation, legal)
        actions = (FULL.actions[wish] for wish in _wishes(sight, needs_of(sight)))
        return next(action for action in actions if legal[action])


def _wishes(sight: Sight, needs: Needs) -> Wishes:
    yield from errands.reveal(sight, needs)
    yield from errands.refuel(sight, needs)
    if errands.is_broke(sight):
        yield "batch", "stop_ready"
        yield from party.wait(0.1 if sight.is_out else 2)
    yield from errands.report(sight, needs)
    for plan in _ANYWHERE:
        yield from plan(sight, needs)
    yield from _tend(sight, needs) if sight.is_out else _set_out(sight, needs)


def _tend(sight: Sight, needs: Needs) -> Wishes:
    """Stay with the harvests until all have stopped."""
    if not (sight.harvesting & ~sight.starving).any() and not sight.units["inventory"]["count"][0]:
        yield from _set_out(sight, needs)  # the starving can stop only after a meal
    nodes = [node for node in whole(sight.units["duties"]["node"]) if node in sight.almanac.nodes]
    here = [node for node in nodes if sight.almanac.nodes[node].room == sight.room]
    if not nodes:
        yield "batch", "stop_ready"
        yield from party.wait(0.25)
    node = (here or nodes)[0]
    if not here:
        yield from errands.walk(sight, sight.almanac.nodes[node].room)
    if len(here) < len(nodes):
        yield "batch", "stop_ready"  # gather a party that is spread out
    if sight.is_rich and party.needs_relief(sight) and _stays(sight, needs, node):
        yield from party.relieve(sight, needs, node)
    yield from party.protect(sight, needs, node)
    yield from party.hunt(sight, needs)
    yield from errands.pace(sight, needs)
    yield from party.wait(party.watch_h(sight, needs, node))


def _stays(sight: Sight, needs: Needs, node: int) -> bool:
    """Whether the party would come straight back to this node if it stopped now."""
    return (
        min(hours_to_go(sight, needs, node), sight.account["time_left"]) > _WORTH_A_START_H
        and not awaits_phase(sight, needs, node)
        and errands.next_stop(sight, needs) is None
        and best_node(sight, needs) == node
    )


def _set_out(sight: Sight, needs: Needs) -> Wishes:
    """With nobody on a node, run the errands, and then go to the best node."""
    room = errands.next_stop(sight, needs)
    if room is not None:
        yield from errands.walk(sight, room)
    node = best_node(sight, needs)
    if node is None:
        yield from party.wait(1)
    elif sight.almanac.nodes[node].room != sight.room:
        yield from errands.walk(sight, sight.almanac.nodes[node].room)
    else:
        yield from party.start(sight, needs, node)
