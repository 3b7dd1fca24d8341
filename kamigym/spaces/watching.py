"""Keeping watch: a look every 30 seconds, until one finds the party in more danger than the one before."""

from kamigym.engine.estimates import tired_at
from kamigym.engine.vitals import project
from kamigym.jit.compile import inlined, kernel
from kamigym.jit.wide import div, never_inline
from kamigym.spaces.outlook import kill_line_of
from kamigym.world.rules.codes import NONE, State
from kamigym.world.rules.compiled import Rules
from kamigym.world.state.world import World

LOOK_S = 30  # as a public bot's
RISK_MARGIN = 0.03  # of full health, above the kill line
_ROUNDING = 2  # points of health by which `tired_at` may be late


@inlined
def _node_versions(world: World, agent: int) -> int:
    versions, row = 1, world.accounts[agent].first_kami
    while row != NONE:
        kami = world.kamis[row]
        if kami.state == State.HARVESTING:
            versions += world.nodes[kami.node].version + 2**32
        row = kami.next_owned
    return versions


@kernel
def look(world: World, rules: Rules, agent: int) -> bool:
    """True if more kamis are at risk or dead than at the last look, or the line is higher above some."""
    never_inline()
    state, row, position = world.agents[agent], world.accounts[agent].first_kami, 0
    at_risk, threat, dead, quiet_until = 0, 0, 0, state.watch_until
    while row != NONE:
        kami = world.kamis[row]
        dead += kami.state == State.DEAD
        if kami.state == State.HARVESTING:
            health, line = (
                project(rules, kami, world.now)[0],
                max(kill_line_of(world, rules, kami, position), 1),
            )
            risk_line = line + RISK_MARGIN * kami.max_health
            at_risk, threat = at_risk + (health < risk_line), threat + line * (health < line)
            if health >= line:
                next_line = line if health < risk_line else risk_line
                quiet_until = min(quiet_until, tired_at(rules, kami, next_line + _ROUNDING))
        row, position = kami.next_owned, position + 1
    is_worse = at_risk > state.at_risk or threat > state.threat or dead > state.dead
    state.at_risk, state.threat, state.dead, state.quiet_until = at_risk, threat, dead, quiet_until
    state.node_versions = _node_versions(world, agent)
    return is_worse


@inlined
def is_alarmed(world: World, rules: Rules, agent: int) -> bool:
    state = world.agents[agent]
    is_as_before = world.now < state.quiet_until and state.node_versions == _node_versions(world, agent)
    return not (is_as_before and len(world.agents) == 1) and look(world, rules, agent)


@inlined
def next_look_s(world: World, agent: int) -> int:
    """Looks before anything can have changed are left out, which changes no result."""
    state = world.agents[agent]
    at = min(state.quiet_until, world.next_era_at or state.quiet_until)
    if len(world.wake_ups) and world.wake_ups[0].at > world.now:  # else the crowd is frozen
        at = min(at, world.wake_ups[0].at)
    for other in range(len(world.agents)):
        if other != agent and not world.agents[other].has_left:
            at = min(at, world.agents[other].wakes_at + 1)
    looks = div(max(at - world.now, 1) + LOOK_S - 1, LOOK_S)
    return min(LOOK_S * looks, state.watch_until - world.now)
