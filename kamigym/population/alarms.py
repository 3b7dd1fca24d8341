"""Owners notice a killer on their node, each after a delay of its own."""

from kamigym.engine.estimates import is_killer
from kamigym.engine.inventory import balance
from kamigym.jit.compile import entry, kernel
from kamigym.jit.store import Block
from kamigym.jit.wide import never_inline
from kamigym.population.crowd import Crowd, as_crowd
from kamigym.population.queue import wake_by
from kamigym.population.timing import asleep_for_s
from kamigym.world.rules.codes import NONE, State
from kamigym.world.rules.compiled import Rules, as_rules
from kamigym.world.state.core_rows import Kami
from kamigym.world.state.world import World, as_world


@kernel
def are_friends(world: World, account: int, other: int) -> bool:
    guild = world.guilds[account].number
    return account == other or (guild != 0 and guild == world.guilds[other].number)


@kernel
def room_bit(room: int) -> int:
    return 1 << (room & 63)


@kernel
def raise_alarm(world: World, rules: Rules, crowd: Crowd, intruder: Kami, only_account: int) -> None:
    """Wake those who keep kamis where the intruder harvests. `only_account` is NONE for all of them."""
    never_inline()
    bit = room_bit(rules.nodes[intruder.node].room)
    for position in range(len(world.wake_ups) if crowd.has_watchers else 0):
        mind = world.minds[world.wake_ups[position].mind]
        if not (mind.watched_bits & bit and mind.reaction_s) or are_friends(
            world, mind.account, intruder.owner
        ):
            continue
        is_told = only_account == NONE or only_account == mind.account
        if is_told and mind.intruder != NONE:  # a further alarm does not put off the reaction
            mind.later_intruder = intruder.row
        elif is_told and not asleep_for_s(crowd.groups[mind.group], mind, world.now):
            mind.intruder, mind.reacts_at = intruder.row, world.now + mind.reaction_s
            wake_by(world, position, mind.reacts_at)


@kernel
def notice_agents(world: World, rules: Rules, crowd: Crowd) -> None:
    """An agent's kami that has just acted on a node is a threat if it is built to kill, or its owner has."""
    for agent in range(len(world.ledgers) if crowd.has_watchers and not crowd.idle else 0):
        row, has_killed = world.accounts[agent].first_kami, balance(world, agent, rules.obol) > 0
        worst = NONE
        while row != NONE:
            kami = world.kamis[row]
            has_acted = kami.harvest_synced_at == world.now and kami.state == State.HARVESTING
            is_worse = worst == NONE or kami.violence > world.kamis[worst].violence
            if has_acted and is_worse and (has_killed or is_killer(kami)):
                worst = row
            row = kami.next_owned
        if worst != NONE:
            raise_alarm(world, rules, crowd, world.kamis[worst], NONE)


@entry
def notice_agents_in(world_block: Block, rules_block: Block, crowd_block: Block) -> None:
    notice_agents(as_world(world_block), as_rules(rules_block), as_crowd(crowd_block))
