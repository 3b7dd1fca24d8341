"""Scavenging, and revealing the rolls of drop tables."""

from kamigym.engine.call import Call
from kamigym.engine.commits import check_reveal, seed_from, sort_by_id
from kamigym.engine.effects import affect_account, check_effects
from kamigym.engine.harvest import node_exists
from kamigym.engine.inventory import credit
from kamigym.engine.marks import count
from kamigym.engine.refusals import Refusal
from kamigym.jit.compile import kernel
from kamigym.jit.keccak import hash_pair, new_word, remainder, set_number
from kamigym.transactions.base import Verb
from kamigym.world.rules.codes import NONE
from kamigym.world.rules.compiled import Rules
from kamigym.world.rules.counters import CounterEvent
from kamigym.world.state.full_rows import Commit, CommitKind
from kamigym.world.state.world import World

MOST_ROLLS = 5000
"""In one transaction. A commit keeps the rest."""


@kernel
def rolls_at(world: World, rules: Rules, account: int, node: int) -> int:
    cost = rules.nodes[node].scavenge_cost
    return max(world.scavenge_points[account, node], 0) // cost if cost > 0 else 0


@kernel
def check_scavenge(world: World, rules: Rules, call: Call) -> int:
    account, node = call.account, call.index
    if not node_exists(rules, node) or rules.nodes[node].scavenge_cost == 0:
        return Refusal.NOT_A_BAR
    if rules.nodes[node].scavenge_cost == NONE:
        return Refusal.UNMODELLED
    if not rolls_at(world, rules, account, node):
        return Refusal.NO_ROLLS
    return check_effects(world, rules, rules.nodes[node].scavenge_rewards)


@kernel
def scavenge(world: World, rules: Rules, call: Call) -> None:
    account, node = call.account, call.index
    rolls = rolls_at(world, rules, account, node)
    world.scavenge_points[account, node] %= rules.nodes[node].scavenge_cost
    affect_account(world, rules, account, rules.nodes[node].scavenge_rewards, rolls)
    count(world, rules, account, CounterEvent.SCAVENGED, node, rolls)


@kernel
def check_drops(world: World, rules: Rules, call: Call) -> int:
    if call.verb == Verb.REVEAL_SACRIFICES:
        refusal = check_reveal(world, call, CommitKind.KAMI_SACRIFICE_COMMIT, Refusal.NOT_A_SACRIFICE)
    else:
        refusal = check_reveal(world, call, CommitKind.ITEM_DROPTABLE_COMMIT, Refusal.NOT_A_DROP)
    for entry in range(0 if refusal else call.commit_count):
        if world.commits[call.commits[entry]].table == NONE:
            return Refusal.UNMODELLED
    return refusal if call.commit_count or call.verb == Verb.REVEAL_SACRIFICES else Refusal.NO_REVEALS


@kernel
def rolls_of(commit: Commit) -> int:
    return commit.value if commit.kind == CommitKind.ITEM_DROPTABLE_COMMIT else 1


@kernel
def _roll(world: World, rules: Rules, commit: Commit, first: int, last: int) -> None:
    seed, roll, drops = new_word(), new_word(), rules.drop_tables[commit.table].drops
    seed_from(world, commit.block, commit.id, seed)
    event = CounterEvent.FOUND if commit.kind == CommitKind.ITEM_DROPTABLE_COMMIT else CounterEvent.WON
    for number in range(first, last):
        set_number(roll, number)
        hash_pair(seed, roll, roll)
        row, point = drops.start, remainder(roll, rules.drops[drops.stop - 1].reach)
        while rules.drops[row].reach <= point:
            row += 1
        credit(world, rules, commit.holder, rules.drops[row].item, 1)
        count(world, rules, commit.holder, event, rules.drops[row].item, 1)


@kernel
def reveal_drops(world: World, rules: Rules, call: Call) -> None:
    sort_by_id(world, call)
    allowed = MOST_ROLLS
    for entry in range(call.commit_count):
        commit = world.commits[call.commits[entry]]
        rolls = rolls_of(commit)
        left = max(0, rolls - allowed)
        _roll(world, rules, commit, left, rolls)
        allowed -= rolls - left
        if not left:
            commit.kind = CommitKind.FREE
        elif left < rolls:
            commit.value = left
