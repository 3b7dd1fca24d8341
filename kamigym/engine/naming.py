"""Kamis' names."""

from typing import Annotated, Any

from kamigym.engine.call import Call
from kamigym.engine.inventory import balance, debit
from kamigym.engine.marks import count
from kamigym.engine.refusals import Refusal
from kamigym.engine.vitals import room_of
from kamigym.jit.compile import kernel, record_type
from kamigym.jit.memory import stack_allocator
from kamigym.world.rules.compiled import Rules
from kamigym.world.rules.counters import CounterEvent
from kamigym.world.rules.tasks import NAMING_ROOM
from kamigym.world.state.core_rows import MAX_NAME_BYTES, NAME, Kami, to_name
from kamigym.world.state.full_rows import Extras
from kamigym.world.state.world import World

Name = Annotated[Any, record_type(NAME)]
_new_name = stack_allocator(NAME)


def prefix(text: str) -> tuple[int, int, int]:
    """The start of a name, for `numbered_name`."""
    words, size_bytes = to_name(text)
    return int(words[0]), int(words[1]), size_bytes


_AT_BIRTH = prefix("Kamigotchi ")


@kernel
def numbered_name(name: Name, start: tuple[int, int, int], number: int) -> None:
    name.words[0], name.words[1], name.size_bytes = start
    place = 1
    while 10 * place <= number:
        place *= 10
    while place:
        name.words[name.size_bytes >> 3] |= (ord("0") + number // place % 10) << (8 * (name.size_bytes & 7))
        name.size_bytes, place = name.size_bytes + 1, place // 10


@kernel
def _rename(extras: Extras, name: Name) -> None:
    extras.name_words[0], extras.name_words[1] = name.words[0], name.words[1]
    extras.name_bytes = name.size_bytes


@kernel
def name_at_birth(world: World, kami: Kami) -> None:
    name = _new_name()
    numbered_name(name, _AT_BIRTH, kami.index)
    _rename(world.kami_extras[kami.row], name)


@kernel
def check_name(world: World, rules: Rules, call: Call) -> int:
    account, kami, name = call.account, world.kamis[call.kamis[0]], call.name
    if kami.owner != account:
        return Refusal.NOT_MINE
    if room_of(world, rules, kami) != NAMING_ROOM:
        return Refusal.NOT_IN_NAMING_ROOM
    if not balance(world, account, rules.holy_dust):
        return Refusal.NO_HOLY_DUST
    if not 0 < name.size_bytes <= MAX_NAME_BYTES:
        return Refusal.KAMI_NAME_TOO_LONG if name.size_bytes else Refusal.KAMI_NAME_EMPTY
    for other in world.kami_extras:
        same_text = other.name_words[0] == name.words[0] and other.name_words[1] == name.words[1]
        if same_text and other.name_bytes == name.size_bytes:
            return Refusal.KAMI_NAME_TAKEN
    return Refusal.OK


@kernel
def name_kami(world: World, rules: Rules, call: Call) -> None:
    kami = world.kamis[call.kamis[0]]
    debit(world, kami.owner, rules.holy_dust, 1)
    _rename(world.kami_extras[kami.row], call.name)
    count(world, rules, kami.owner, CounterEvent.NAMED, 0, 1)
    count(world, rules, kami.owner, CounterEvent.FED, rules.holy_dust, 1)
