"""Decide what each slot stands for, and project those kamis to now."""

from kamigym.engine.inventory import balance
from kamigym.engine.vitals import project
from kamigym.jit.compile import kernel
from kamigym.spaces.herd import seat_neediest
from kamigym.spaces.neighbours import fill_rivals
from kamigym.world.rules.codes import NONE, State
from kamigym.world.rules.compiled import Rules
from kamigym.world.state.offchain import ITEM_SLOTS_BY_GROUP, PARTY_SLOTS, View
from kamigym.world.state.prefetch import warm_same_kami_in_next_world
from kamigym.world.state.world import World


@kernel
def _fill_party(world: World, rules: Rules, view: View, account: int) -> None:
    """The ten kamis with the lowest indices."""
    size, row, node_bits = 0, world.accounts[account].first_kami, 0
    for slot in range(PARTY_SLOTS):
        view.party_nodes[slot] = NONE
    while row != NONE and size < PARTY_SLOTS:
        member, kami = view.party[size], world.kamis[row]
        warm_same_kami_in_next_world(world, kami)
        member.health, member.bounty = project(rules, kami, world.now)
        member.kami, view.party_nodes[size] = row, kami.node if kami.state == State.HARVESTING else NONE
        node_bits |= 1 << (view.party_nodes[size] & 63)
        size, row = size + 1, kami.next_owned
    view.party_size, view.first_unseen, view.party_node_bits = size, row, node_bits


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
def fill_slots(world: World, rules: Rules, view: View, account: int, reaches_all: bool) -> None:
    _fill_party(world, rules, view, account)
    view.herd_key = 0
    if reaches_all and view.first_unseen != NONE:
        seat_neediest(world, rules, view, account)
    fill_rivals(world, rules, view, account)
    if view.items_key != world.accounts[account].stock_version + 1:
        view.items_key = world.accounts[account].stock_version + 1
        _fill_items(world, rules, view, account)
