"""The items that the account holds: using, burning, giving and selling them."""

from kamigym import transactions as tx
from kamigym.engine.call import Call
from kamigym.engine.inventory import balance
from kamigym.engine.shops import check_shop
from kamigym.jit.compile import kernel
from kamigym.spaces.board import occupied
from kamigym.spaces.declarations import ALL, ITEM, Action, Features, features, index, item_index, of_one_item
from kamigym.spaces.features import LISTING_SLOTS, Feature, Section
from kamigym.world.rules.codes import NONE, ItemTarget
from kamigym.world.rules.compiled import Rules
from kamigym.world.state.offchain import BOARD_SLOTS, ITEM_SLOTS, Board
from kamigym.world.state.world import World


@kernel
def _transfer(world: World, rules: Rules, item: int, _: int, call: Call) -> bool:
    """To the owner of the first rival."""
    view = world.views[call.account]
    if view.rival_count:
        call.holder = world.kamis[view.rivals[0].kami].owner
    return view.rival_count > 0 and of_one_item(world, rules, item, 0, call)


@kernel
def _sell(world: World, rules: Rules, slot: int, _: int, call: Call) -> bool:
    call.index = rules.rooms[world.accounts[call.account].room].nearest_shop
    row = NONE if call.index == NONE else rules.npcs[call.index].listings.start + slot
    if row == NONE or row >= rules.npcs[call.index].listings.stop:
        return False
    return of_one_item(world, rules, rules.listings[row].item, 0, call)


@kernel
def _usable(world: World, rules: Rules, board: Board, account: int) -> int:
    slots = 0
    for slot in range(occupied(board.held)):
        slots |= (rules.items[board.held[slot]].target == ItemTarget.ACCOUNT) << slot
    return slots


@kernel
def _at_shop(world: World, rules: Rules, board: Board, account: int) -> int:
    npc = rules.rooms[world.accounts[account].room].nearest_shop
    return 0 if npc == NONE or check_shop(world, rules, account, npc) else ALL


ACTIONS = (
    Action(tx.UseAccountItem, ["held"], of_one_item, shortlist=_usable, alias="use_held"),
    Action(tx.BurnItems, ["held"], of_one_item, "item amount"),
    Action(tx.TransferItems, ["held"], _transfer, "item amount rival"),
    Action(tx.Sell, [range(LISTING_SLOTS)], _sell, "npc item amount", _at_shop),
)


@features(
    supplies=Section(ITEM_SLOTS, index("item", "the item in this slot of `inventory`, or 0")),
    held=Section(BOARD_SLOTS["held"], ITEM, Feature("count", 2**14, "items", "how many are held")),
    gear=Section(BOARD_SLOTS["gear"], ITEM),
    spells=Section(BOARD_SLOTS["spells"], ITEM),
    wares=Section(LISTING_SLOTS, index("item", "the item in this slot of `prices`, or 0")),
)
def encode_items(world: World, rules: Rules, board: Board, account: int, out: Features) -> None:
    for slot in range(ITEM_SLOTS):
        out.supplies[slot].item = item_index(rules, world.views[account].items[slot])
    for slot in range(occupied(board.held)):
        item = board.held[slot]
        out.held[slot].item, out.held[slot].count = item_index(rules, item), balance(world, account, item)
    for slot in range(len(board.gear)):
        out.gear[slot].item = item_index(rules, board.gear[slot])
    for slot in range(len(board.spells)):
        out.spells[slot].item = item_index(rules, board.spells[slot])
    npc = rules.rooms[world.accounts[account].room].nearest_shop
    if npc != NONE:
        listings = rules.npcs[npc].listings
        for slot in range(min(listings.stop - listings.start, LISTING_SLOTS)):
            out.wares[slot].item = item_index(rules, rules.listings[listings.start + slot].item)
