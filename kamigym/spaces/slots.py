"""Decide what each slot stands for, and project those kamis to now."""

from kamigym.engine.inventory import balance
from kamigym.engine.vitals import project
from kamigym.jit.compile import kernel
from kamigym.world.rules.codes import NONE
from kamigym.world.rules.compiled import Rules
from kamigym.world.state.offchain import ITEM_SLOTS_BY_GROUP, PARTY_SLOTS, RIVAL_SLOTS, View
from kamigym.world.state.prefetch import warm_same_kami_in_next_world
from kamigym.world.state.world import World


@kernel
def _fill_party(world: World, rules: Rules, view: View, account: int) -> None:
    """The ten kamis with the lowest indices."""
    size, row = 0, world.accounts[account].first_kami
    while row != NONE and size < PARTY_SLOTS:
        member = view.party[size]
        member.kami = row
        warm_same_kami_in_next_world(world, world.kamis[row])
        member.health, member.bounty = project(rules, world.kamis[row], world.now)
        size, row = size + 1, world.kamis[row].next_owned
    view.party_size = size


@kernel
def _fill_rivals(world: World, rules: Rules, view: View, account: int) -> None:
    """Other players' kamis on the room's node: the least fraction of health first, ties by index."""
    node = rules.rooms[world.accounts[account].room].node
    count, row = 0, NONE if node == NONE else world.nodes[node].first_kami
    while row != NONE:
        kami = world.kamis[row]
        row = kami.next_on_node
        if kami.owner == account:
            continue
        health, bounty = project(rules, kami, world.now)
        slot = count
        while slot > 0:
            other = world.kamis[view.rivals[slot - 1].kami]
            lead = view.rivals[slot - 1].health * kami.max_health - health * other.max_health
            if lead < 0 or (lead == 0 and other.index < kami.index):
                break
            if slot < RIVAL_SLOTS:
                view.rivals[slot] = view.rivals[slot - 1]
            slot -= 1
        if slot < RIVAL_SLOTS:
            seen = view.rivals[slot]
            seen.kami, seen.health, seen.bounty = kami.row, health, bounty
            count = min(count + 1, RIVAL_SLOTS)
    view.rival_count = count


@kernel
def _fill_items(world: World, rules: Rules, view: View, account: int) -> None:
    """For each group of items, the first ones held, in the catalog's order for that group."""
    slot = 0
    for group in range(len(ITEM_SLOTS_BY_GROUP)):
        end = slot + ITEM_SLOTS_BY_GROUP[group]
        for position in range(rules.item_groups[group].start, rules.item_groups[group].stop):
            item = rules.grouped_items[position].row
            if slot < end and balance(world, account, item) and rules.items[item].modelled:
                view.items[slot] = item
                slot += 1
        while slot < end:
            view.items[slot] = NONE
            slot += 1


@kernel
def fill_slots(world: World, rules: Rules, view: View, account: int) -> None:
    _fill_party(world, rules, view, account)
    _fill_rivals(world, rules, view, account)
    if view.items_key != world.accounts[account].stock_version + 1:
        view.items_key = world.accounts[account].stock_version + 1
        _fill_items(world, rules, view, account)
