"""The small things that every rival does. Each is a real transaction, which the engine may refuse."""

from kamigym.engine.call import add_amount, add_item, add_kami, begin, new_call
from kamigym.engine.inventory import balance
from kamigym.engine.shops import check_line
from kamigym.engine.skills import check_level_up, check_upgrade
from kamigym.jit.compile import inlined, kernel
from kamigym.jit.wide import never_inline
from kamigym.population.sending import send, send_move, send_use_item
from kamigym.transactions.base import Verb
from kamigym.world.rules.codes import NONE, ItemGroup, State
from kamigym.world.rules.compiled import Rules
from kamigym.world.state.core_rows import Kami
from kamigym.world.state.offchain import Mind
from kamigym.world.state.world import World

_FOOD_ORDER, _REVIVE_ORDER = 20, 8


@kernel
def _tell(world: World, rules: Rules, verb: int, kami: Kami, index: int) -> bool:
    call = new_call()
    begin(call, verb, kami.owner, index)
    add_kami(call, kami.row)
    return send(world, rules, call)


@kernel
def held(world: World, rules: Rules, account: int, group: int) -> int:
    """The item of the group that restores most, of those that the account has."""
    for row in range(rules.item_groups[group].start, rules.item_groups[group].stop):
        if balance(world, account, rules.grouped_items[row].row):
            return rules.grouped_items[row].row
    return NONE


@kernel
def treat(world: World, rules: Rules, mind: Mind, kami: Kami, group: int) -> bool:
    """Give the kami food or a revive item."""
    if not balance(world, kami.owner, mind.supplies[group]):
        mind.supplies[group] = held(world, rules, kami.owner, group)
    mind.ran_out |= balance(world, kami.owner, mind.supplies[group]) <= 1
    return send_use_item(world, rules, kami, mind.supplies[group])


@kernel
def _level_up(world: World, rules: Rules, kami: Kami) -> None:
    never_inline()
    if not _tell(world, rules, Verb.LEVEL_UP, kami, NONE):
        return
    best = NONE
    for row in range(len(rules.skills)):
        if not check_upgrade(world, rules, kami.owner, kami, row) and (
            best == NONE or rules.skills[row].tree_points >= rules.skills[best].tree_points
        ):
            best = row
    _tell(world, rules, Verb.UPGRADE_SKILL, kami, best)


@inlined
def train(world: World, rules: Rules, kami: Kami) -> None:
    """Take a level that is due, and put its point into the most advanced skill that is open."""
    if not check_level_up(rules, kami.owner, kami):
        _level_up(world, rules, kami)


@kernel
def walk(world: World, rules: Rules, account: int, goal: int) -> bool:
    """Go toward a room until stamina runs out. True on arrival."""
    while world.accounts[account].room != goal:
        room = world.accounts[account].room
        door = rules.first_door[room, goal]
        if door == NONE or not send_move(world, rules, account, rules.rooms[room].doors.start + door):
            return False
    return True


@kernel
def _wanted(world: World, rules: Rules, account: int, npc: int, group: int, amount: int) -> int:
    """If the account has run out of the group: the best item of it that it can afford at this shop."""
    if held(world, rules, account, group) != NONE:
        return NONE
    for position in range(rules.item_groups[group].start, rules.item_groups[group].stop):
        item = rules.grouped_items[position].row
        for row in range(rules.npcs[npc].listings.start, rules.npcs[npc].listings.stop):
            if (
                rules.listings[row].item == item
                and not check_line(world, rules, account, row, amount, True)[0]
            ):
                return item
    return NONE


@kernel
def restock(world: World, rules: Rules, mind: Mind) -> None:
    """Walk to the nearest shop for the food or revive items that have run out."""
    never_inline()
    account, mind.ran_out = mind.account, False
    npc = rules.rooms[world.accounts[account].room].nearest_shop
    if npc == NONE:
        return
    call = new_call()
    for group, amount in ((ItemGroup.FOOD, _FOOD_ORDER), (ItemGroup.REVIVE, _REVIVE_ORDER)):
        item = _wanted(world, rules, account, npc, group, amount)
        if item != NONE and (rules.npcs[npc].room == 0 or walk(world, rules, account, rules.npcs[npc].room)):
            begin(call, Verb.BUY, account, npc)
            add_item(call, item)
            add_amount(call, amount)
            send(world, rules, call)


@kernel
def seen_at(world: World, rules: Rules, account: int) -> int:
    """The room where the account's kamis harvest or last harvested, else the one that it is in."""
    room, row = int(world.accounts[account].room), world.accounts[account].first_kami
    while row != NONE:
        kami = world.kamis[row]
        if kami.node != NONE:
            room = rules.nodes[kami.node].room
        row = NONE if kami.state == State.HARVESTING else kami.next_owned
    return room


@kernel
def headcount(world: World, account: int) -> tuple[int, int]:
    """How many of the account's kamis harvest, and how many it has."""
    out, owned, row = 0, 0, world.accounts[account].first_kami
    while row != NONE:
        kami = world.kamis[row]
        out, owned, row = out + (kami.state == State.HARVESTING), owned + 1, kami.next_owned
    return out, owned
