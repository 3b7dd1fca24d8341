"""Counters, flags and reputation. Only the accounts that have progress keep them."""

from kamigym.jit.compile import inlined, kernel
from kamigym.jit.wide import LARGEST, never_inline
from kamigym.world.rules.compiled import Rules
from kamigym.world.state.world import World


@kernel
def has_progress(world: World, account: int) -> bool:
    return 0 <= account < len(world.marks)


@kernel
def mark_of(world: World, account: int, mark: int) -> int:
    return max(world.marks[account, mark], 0) if has_progress(world, account) else 0


@kernel
def raise_mark(world: World, account: int, mark: int, amount: int) -> None:
    """Even a rise of nothing creates the cell."""
    if has_progress(world, account):
        world.marks[account, mark] = min(mark_of(world, account, mark), LARGEST - amount) + amount


@kernel
def _count(world: World, rules: Rules, account: int, event: int, key: int, amount: int) -> None:
    never_inline()
    for position in range(rules.event_starts[event, key], rules.event_starts[event, key + 1]):
        raise_mark(world, account, rules.event_marks[0, position], amount)


@inlined
def count(world: World, rules: Rules, account: int, event: int, key: int, amount: int) -> None:
    """Raise the counters of a `CounterEvent` that some condition reads."""
    if has_progress(world, account):
        _count(world, rules, account, event, key, amount)
