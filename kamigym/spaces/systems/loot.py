"""Scavenging, and revealing what chance has given."""

from kamigym import transactions as tx
from kamigym.engine.call import Call
from kamigym.engine.commits import is_revealable
from kamigym.jit.compile import kernel
from kamigym.jit.keccak import precedes
from kamigym.spaces.board import occupied
from kamigym.spaces.declarations import Action, Features, features, index, of_row
from kamigym.spaces.features import Feature, Section
from kamigym.transactions.base import Verb
from kamigym.world.rules.codes import NONE
from kamigym.world.rules.compiled import Rules
from kamigym.world.state.full_rows import CommitKind
from kamigym.world.state.offchain import BOARD_SLOTS, Board
from kamigym.world.state.world import World

_MOST_REVEALS = 10


@kernel
def _reveal(world: World, rules: Rules, _: int, __: int, call: Call) -> bool:
    """The account's commits that can be revealed, by id."""
    kind = CommitKind.ITEM_DROPTABLE_COMMIT
    if call.verb != Verb.REVEAL_DROPS:
        kind = CommitKind.GACHA_COMMIT if call.verb == Verb.REVEAL_KAMIS else CommitKind.KAMI_SACRIFICE_COMMIT
    while call.commit_count < _MOST_REVEALS:
        lowest, last = NONE, call.commits[call.commit_count - 1] if call.commit_count else NONE
        for row in range(len(world.commits)):
            commit = world.commits[row]
            if (
                commit.kind == kind
                and commit.holder == call.account
                and is_revealable(world, commit)
                and (last == NONE or precedes(world.commits[last].id, commit.id))
                and (lowest == NONE or precedes(commit.id, world.commits[lowest].id))
            ):
                lowest = row
        if lowest == NONE:
            break
        call.commits[call.commit_count] = lowest
        call.commit_count += 1
    return call.commit_count > 0


ACTIONS = (
    Action(tx.Scavenge, ["bars"], of_row, "node"),
    Action(tx.RevealDrops, [], _reveal, "", by_entry=True),
    Action(tx.RevealKamis, [], _reveal, "", by_entry=True),
    Action(tx.RevealSacrifices, [], _reveal, "", by_entry=True),
)


@features(
    scavenging=Section(
        BOARD_SLOTS["bars"],
        index("node", "the node; 0 for an empty slot", 256),
        Feature("rolls", 64, "rolls", "the account's points there, over the cost of a roll"),
        Feature("cost", 1024, "points", "the cost of a roll; each unit claimed gives a point"),
    )
)
def encode_bars(world: World, rules: Rules, board: Board, account: int, out: Features) -> None:
    for slot in range(occupied(board.bars)):
        node, bar = board.bars[slot], out.scavenging[slot]
        bar.node, bar.cost = node, rules.nodes[node].scavenge_cost
        bar.rolls = world.scavenge_points[account, node] / rules.nodes[node].scavenge_cost
