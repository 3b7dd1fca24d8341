"""Randomness in two steps: a commit names its block, and a later reveal reads that block's hash."""

from kamigym.engine.call import Call
from kamigym.engine.refusals import Refusal
from kamigym.jit.compile import kernel
from kamigym.jit.keccak import Word, hash_pair, hash_start, new_word, precedes, set_number
from kamigym.jit.random import bits
from kamigym.transactions.account import BLOCK_S
from kamigym.world.rules.codes import NONE
from kamigym.world.state.full_rows import Commit, CommitKind, TradeState
from kamigym.world.state.world import World

REVEAL_BLOCKS = 256


@kernel
def block_number(world: World) -> int:
    return world.now // BLOCK_S + world.block_offset


@kernel
def _is_same(word: Word, other: Word) -> bool:
    return not precedes(word, other) and not precedes(other, word)


@kernel
def _is_taken(world: World, entity: Word) -> bool:
    taken = False
    for commit in world.commits:
        taken |= commit.kind != CommitKind.FREE and _is_same(commit.id, entity)
    for trade in world.trades:
        taken |= trade.state != TradeState.FREE and _is_same(trade.id, entity)
    for receipt in world.receipts:
        taken |= receipt.amount != 0 and _is_same(receipt.id, entity)
    return taken


@kernel
def fresh_id(world: World, out: Word) -> None:
    """It skips ids that are in use: a world read from a devnet has its ids, but not its nonce."""
    entity, is_taken = new_word(), True  # apart from `out`, which may be in one of the rows searched
    while is_taken:
        world.entity_nonce += 1
        set_number(entity, world.entity_nonce)
        hash_start(entity, 32, entity)
        is_taken = _is_taken(world, entity)
    for lane in range(len(out.lanes)):
        out.lanes[lane] = entity.lanes[lane]


@kernel
def seed_from(world: World, block: int, entity: Word, out: Word) -> None:
    """Without a recorded hash, one is drawn now, so that no state holds an outcome before its reveal."""
    for known in world.block_hashes:
        if known.block == block:
            hash_pair(known.hash, entity, out)
            return
    drawn = new_word()
    set_number(drawn, bits(world.chance))
    hash_pair(drawn, entity, out)


@kernel
def blocks_left(world: World, commit: Commit) -> int:
    """How many blocks from this one on can reveal it, counting its own block."""
    return commit.block + REVEAL_BLOCKS + 1 - block_number(world)


@kernel
def is_revealable(world: World, commit: Commit) -> bool:
    return 0 < blocks_left(world, commit) <= REVEAL_BLOCKS


@kernel
def check_room_for(world: World, commits: int) -> int:
    """The row of a commit that has lapsed can be used again."""
    for commit in world.commits:
        commits -= commit.kind == CommitKind.FREE or blocks_left(world, commit) <= 0
    return Refusal.OK if commits <= 0 else Refusal.NO_ROW


@kernel
def add_commit(world: World, kind: int, holder: int, entity: Word, table: int, value: int) -> None:
    row = NONE
    for other in range(len(world.commits) - 1, -1, -1):
        has_lapsed = blocks_left(world, world.commits[other]) <= 0
        if world.commits[other].kind == CommitKind.FREE or (row == NONE and has_lapsed):
            row = other
    commit = world.commits[row]
    commit.id = entity
    commit.kind, commit.holder, commit.table, commit.value = kind, holder, table, value
    commit.block = block_number(world)


@kernel
def check_reveal(world: World, call: Call, kind: int, other_kind: int) -> int:
    """`other_kind` is the refusal for a commit that is not of `kind`."""
    for entry in range(call.commit_count):
        for earlier in range(entry):
            if call.commits[earlier] == call.commits[entry] != NONE:
                return Refusal.REPEATED
    for entry in range(call.commit_count):
        row = call.commits[entry]
        if row == NONE:
            return Refusal.NO_COMMIT
        if world.commits[row].kind != kind:
            return other_kind
    for entry in range(call.commit_count):
        if not is_revealable(world, world.commits[call.commits[entry]]):
            return Refusal.NO_BLOCK_HASH
    return Refusal.OK


@kernel
def sort_by_id(world: World, call: Call) -> None:
    rows = call.commits
    for last in range(1, call.commit_count):
        for entry in range(last, 0, -1):
            if precedes(world.commits[rows[entry - 1]].id, world.commits[rows[entry]].id):
                break
            rows[entry - 1], rows[entry] = rows[entry], rows[entry - 1]
