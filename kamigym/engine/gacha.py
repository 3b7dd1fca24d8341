"""The gacha: a pool of kamis that mints and rerolls put into, and that their reveals draw from."""

from kamigym.engine.call import Call
from kamigym.engine.commits import (
    add_commit,
    block_number,
    check_reveal,
    check_room_for,
    fresh_id,
    seed_from,
    sort_by_id,
)
from kamigym.engine.inventory import balance, debit
from kamigym.engine.marks import count
from kamigym.engine.refusals import Refusal
from kamigym.engine.roster import KINDS, TRAIT_ROW_BITS, check_unbound, create_kami, find_kami, hand_over
from kamigym.jit.compile import kernel
from kamigym.jit.keccak import Word, hash_pair, hash_start, new_word, put_number, remainder, set_number
from kamigym.transactions.base import Verb
from kamigym.world.rules.codes import ABSENT, IN_GACHA, NONE, State
from kamigym.world.rules.compiled import Rules
from kamigym.world.rules.counters import CounterEvent
from kamigym.world.state.core_rows import Kami
from kamigym.world.state.full_rows import MOST_MINTS, CommitKind
from kamigym.world.state.world import World

_ID_LABEL = int.from_bytes(b"kami.id", "little")


@kernel
def free_kamis(world: World) -> int:
    """Those in the pool that no commit has a claim to."""
    return max(0, world.gacha_size - world.gacha_pending)


@kernel
def _kami_id(index: int, out: Word) -> None:
    set_number(out, 0)
    out.lanes[0] = _ID_LABEL
    put_number(out, 11, index)
    hash_start(out, 11, out)


@kernel
def put_in_pool(world: World, rules: Rules, kami: Kami) -> None:
    hand_over(world, rules, kami, IN_GACHA)
    world.gacha[world.gacha_size].index = kami.index
    world.gacha_size += 1


@kernel
def _commit(world: World, call: Call, draws: int) -> None:
    """A reroll's draws carry the counts of its kamis."""
    entity, position = new_word(), new_word()
    fresh_id(world, entity)
    for draw in range(draws):
        set_number(position, draw)
        hash_pair(entity, position, entity)
        carried = world.kami_extras[call.kamis[draw]].rerolls if call.verb == Verb.REROLL else ABSENT
        add_commit(world, CommitKind.GACHA_COMMIT, call.account, entity, NONE, carried)
    world.gacha_pending += draws


@kernel
def _draw_traits(world: World, rules: Rules, index: int) -> int:
    seed, roll, rows = new_word(), new_word(), 0
    _kami_id(index, seed)
    seed_from(world, block_number(world) - 1, seed, seed)
    for kind in range(KINDS):
        traits, total = rules.trait_kinds[kind], 0
        for row in range(traits.start, traits.stop):
            total += rules.traits[row].weight
        set_number(roll, kind)
        hash_pair(seed, roll, roll)
        row, point = traits.start + 0, remainder(roll, total)
        while rules.traits[row].weight <= point:
            row, point = row + 1, point - rules.traits[row].weight
        rows |= row << (TRAIT_ROW_BITS * kind)
    return rows


@kernel
def check_mint_size(world: World, rules: Rules, call: Call) -> int:
    return Refusal.TOO_MANY_MINTS if call.amounts[0] > MOST_MINTS else Refusal.OK


@kernel
def check_mint(world: World, rules: Rules, call: Call) -> int:
    account, amount = call.account, call.amounts[0]
    if free_kamis(world) + world.kami_room < amount:
        return Refusal.GACHA_EXHAUSTED
    if rules.gacha_ticket == NONE or balance(world, account, rules.gacha_ticket) < amount:
        return Refusal.NOT_ENOUGH
    return check_room_for(world, amount)


@kernel
def mint(world: World, rules: Rules, call: Call) -> int:
    """A world that has room for more kamis, but no blank rows for them, cannot make them."""
    amount, supply = call.amounts[0], 0
    debit(world, call.account, rules.gacha_ticket, amount)
    _commit(world, call, amount)
    count(world, rules, call.account, CounterEvent.MINTED, 0, amount)
    for kami in world.kamis:
        supply = max(supply, kami.index if kami.level else 0)
    for index in range(supply + 1, supply + 1 + min(amount, world.kami_room)):
        row = find_kami(world, index)
        if row == NONE or world.gacha_size == len(world.gacha):
            return Refusal.UNMODELLED
        create_kami(world, rules, world.kamis[row], _draw_traits(world, rules, index))
        put_in_pool(world, rules, world.kamis[row])
    return Refusal.OK


@kernel
def check_reroll(world: World, rules: Rules, call: Call) -> int:
    for entry in range(call.kami_count):
        if call.kamis[entry] == NONE:
            return Refusal.NO_KAMI
        for earlier in range(entry):
            if call.kamis[earlier] == call.kamis[entry]:
                return Refusal.REPEATED
        if world.kamis[call.kamis[entry]].owner != call.account:
            return Refusal.NOT_MINE
    for entry in range(call.kami_count):
        kami = world.kamis[call.kamis[entry]]
        refusal = check_unbound(world, kami) if kami.state == State.RESTING else Refusal.NOT_RESTING
        if refusal:
            return refusal
    if not free_kamis(world):
        return Refusal.GACHA_EXHAUSTED
    if rules.reroll_ticket == NONE or balance(world, call.account, rules.reroll_ticket) < call.kami_count:
        return Refusal.NOT_ENOUGH
    fits = world.gacha_size + call.kami_count <= len(world.gacha)
    return check_room_for(world, call.kami_count) if fits else Refusal.NO_ROW


@kernel
def reroll(world: World, rules: Rules, call: Call) -> None:
    debit(world, call.account, rules.reroll_ticket, call.kami_count)
    _commit(world, call, call.kami_count)
    for entry in range(call.kami_count):
        put_in_pool(world, rules, world.kamis[call.kamis[entry]])
        world.kami_extras[call.kamis[entry]].rerolls = 0
    count(world, rules, call.account, CounterEvent.REROLLED, 0, call.kami_count)


@kernel
def check_draws(world: World, rules: Rules, call: Call) -> int:
    if not call.commit_count:
        return Refusal.NO_DRAWS
    refusal = check_reveal(world, call, CommitKind.GACHA_COMMIT, Refusal.NOT_A_DRAW)
    return Refusal.GACHA_EXHAUSTED if not refusal and world.gacha_size < call.commit_count else refusal


@kernel
def draw(world: World, rules: Rules, call: Call) -> int:
    """A mirror that lacks the drawn kami cannot say what follows."""
    sort_by_id(world, call)
    seed = new_word()
    for entry in range(call.commit_count):
        commit = world.commits[call.commits[entry]]
        seed_from(world, commit.block, commit.id, seed)
        position = remainder(seed, world.gacha_size)
        row = find_kami(world, world.gacha[position].index)
        if row == NONE:
            return Refusal.UNMODELLED
        world.gacha_size -= 1
        world.gacha[position].index = world.gacha[world.gacha_size].index
        hand_over(world, rules, world.kamis[row], commit.holder)
        world.kami_extras[row].rerolls, commit.kind = max(commit.value, 0) + 1, CommitKind.FREE
    world.gacha_pending = max(0, world.gacha_pending - call.commit_count)
    return Refusal.OK
