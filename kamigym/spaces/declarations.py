"""What a system of the game declares: its actions, their dict forms, and its features."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from kamigym.engine.call import Call, add_amount, add_item, add_kami
from kamigym.jit.compile import kernel
from kamigym.jit.switch import Kernel
from kamigym.spaces.features import Feature, Section
from kamigym.transactions import Transaction
from kamigym.world.rules.codes import NONE
from kamigym.world.rules.compiled import Rules
from kamigym.world.state.world import World

ALL = -1
"""The shortlist of every value."""
Features = Any
"""A record with a field for each section, in game units. It starts as zeros."""


class Action(NamedTuple):
    """A run of discrete actions, with an entry for each combination of its arguments."""

    kind: type[Transaction]
    arguments: Sequence[str | Sequence[int | str]]
    """Up to two. Each is a sequence of values, or names slots: "party", "rivals" or a field of the board."""
    decode: Kernel
    """Completes a call that has its verb and account, and is False if there is none to make.

    It gets the row that is in a slot, a number as it is, and the position of a word. An empty slot never
    reaches it.
    """
    keys: str | None = None
    """Its dict form: the keys that give the transaction's first fields, with spaces between them."""
    shortlist: Kernel | None = None
    """Gives a bit for each value of the first argument that may be legal. The engine judges only those."""
    by_entry: bool = False
    """Its dict form is this action itself, as for an id or a name. One key, or none, chooses the entry."""
    checks_once: bool = False
    """No check reads the second argument."""
    alias: str = ""

    @property
    def name(self) -> str:
        return self.alias or self.kind.spec.verb.name.lower()


class FeatureGroup(NamedTuple):
    sections: dict[str, Section]
    encode: Kernel


def features(**sections: Section) -> Callable[[Kernel], FeatureGroup]:
    """Decorates the function that writes these sections. It is compiled as a kernel."""
    return lambda encode: FeatureGroup(sections, encode)


def index(name: str, meaning: str, high: int = 2**20) -> Feature:
    """Its `high` is a power of two, so it stays exact."""
    return Feature(name, high, "index", meaning)


ITEM = index("item", "the item; 0 for an empty slot")


@kernel
def item_index(rules: Rules, item: int) -> int:
    return 0 if item == NONE else rules.items[item].index


@kernel
def of_row(world: World, rules: Rules, row: int, _: int, call: Call) -> bool:
    call.index = row
    return True


@kernel
def of_kami(world: World, rules: Rules, kami: int, _: int, call: Call) -> bool:
    add_kami(call, kami)
    call.index = 0  # the slot of equipment
    return True


@kernel
def of_one_item(world: World, rules: Rules, item: int, _: int, call: Call) -> bool:
    add_item(call, item)
    add_amount(call, 1)
    return True
