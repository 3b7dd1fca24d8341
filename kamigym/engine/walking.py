"""The shortest walk that an account could take now, through the gates that are open to it."""

from collections import deque

from kamigym.engine.conditions import check_conditions
from kamigym.engine.refusals import Refusal
from kamigym.jit.compile import entry
from kamigym.jit.store import Block
from kamigym.world.rules.codes import NONE
from kamigym.world.rules.compiled import Rules, as_rules
from kamigym.world.state.world import World, as_world


@entry
def _check_gates(world: Block, rules_block: Block, account: int, door: int) -> int:
    rules = as_rules(rules_block)
    return check_conditions(
        as_world(world), rules, rules.doors[door].gates, account, NONE, Refusal.GATE_CLOSED
    )


def shortest_path(world: World, rules: Rules, account: int, target: int) -> list[int]:
    """The rooms from the account's own to `target`, both included. It is empty if there is no way."""
    origin, leads_to = int(world.accounts[account]["room"]), rules.doors["room"].tolist()
    paths, queue, spans = {origin: [origin]}, deque([origin]), rules.rooms["doors"].tolist()
    while queue and target not in paths:
        room = queue.popleft()
        for door in range(*spans[room]):
            if leads_to[door] not in paths and not _check_gates(world.block, rules.block, account, door):
                paths[leads_to[door]] = [*paths[room], leads_to[door]]
                queue.append(leads_to[door])
    return paths.get(target, [])
