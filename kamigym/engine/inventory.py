"""Balances of items."""

from kamigym.engine.marks import count
from kamigym.jit.compile import kernel
from kamigym.world.rules.codes import ABSENT, NONE
from kamigym.world.rules.compiled import Rules
from kamigym.world.rules.counters import CounterEvent
from kamigym.world.state.world import World


@kernel
def balance(world: World, account: int, item: int) -> int:
    return 0 if item == NONE else max(world.inventory[account, item], 0)


@kernel
def put(world: World, account: int, item: int, amount: int) -> None:
    """A credit that no counter sees. Even one of nothing creates the inventory."""
    held = balance(world, account, item)
    world.inventory[account, item] = held + amount
    world.accounts[account].stock_version += held == 0


@kernel
def credit(world: World, rules: Rules, account: int, item: int, amount: int) -> None:
    put(world, account, item, amount)
    count(world, rules, account, CounterEvent.GOT, item, amount)


@kernel
def debit(world: World, account: int, item: int, amount: int) -> None:
    """The caller has checked the balance. An inventory that reaches 0 is deleted."""
    left = balance(world, account, item) - amount
    world.inventory[account, item] = left if left else ABSENT
    world.accounts[account].stock_version += left == 0


@kernel
def note_gift(world: World, rules: Rules, account: int, item: int, amount: int) -> None:
    """What comes from another player must never count as earnings."""
    if item == rules.musu:
        world.accounts[account].gifted_musu += amount
    elif item == rules.ether_shard:
        world.accounts[account].gifted_shards += amount


@kernel
def receive(world: World, rules: Rules, giver: int, account: int, item: int, amount: int) -> None:
    credit(world, rules, account, item, amount)
    if giver != account:
        note_gift(world, rules, account, item, amount)
