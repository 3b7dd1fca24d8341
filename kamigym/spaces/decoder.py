"""From an entry of the action table to the call that it stands for."""

from kamigym.engine.call import Call, add_amount, add_item, add_kami, begin
from kamigym.engine.harvest import BASIS_POINTS
from kamigym.engine.inventory import balance
from kamigym.engine.pools import swap_output
from kamigym.engine.skills import check_prerequisites
from kamigym.jit.compile import kernel
from kamigym.jit.wide import mul_div
from kamigym.spaces import table
from kamigym.spaces.herd import batch_verb, next_batch
from kamigym.spaces.table import BUY_AMOUNTS, SKILL_COLUMNS, WAITS_S
from kamigym.transactions.base import Verb
from kamigym.transactions.economy import SLIPPAGE_BPS
from kamigym.world.rules.codes import NONE
from kamigym.world.rules.compiled import Rules
from kamigym.world.state.core_rows import Kami
from kamigym.world.state.offchain import KAMI_ITEM_SLOTS, PARTY_SLOTS, RIVAL_SLOTS, View
from kamigym.world.state.world import World


@kernel
def next_skill(world: World, rules: Rules, kami: Kami, column: int) -> int:
    """The lowest skill in a column of a tree whose prerequisites the kami meets."""
    for tier in range(rules.skill_columns.shape[1] if column < len(rules.skill_columns) else 0):
        row = rules.skill_columns[column, tier]
        if row != NONE and not check_prerequisites(world, rules, kami, row):
            return row
    return NONE


@kernel
def offered(world: World, rules: Rules, account: int, choice: int) -> int:
    """What an entry of `SWAPS` offers: all or half of one of the cash pool's items."""
    pool = rules.cash_pool
    return (
        0 if pool == NONE else balance(world, account, rules.pools[pool].items[choice >> 1]) >> (choice & 1)
    )


@kernel
def decode_swap(world: World, rules: Rules, account: int, choice: int, call: Call) -> bool:
    """Outputs round down, so the call pays only the least input that buys what the offer would."""
    pool, side, amount = rules.cash_pool, choice >> 1, offered(world, rules, account, choice)
    if amount == 0:
        return False
    begin(call, Verb.SWAP, account, NONE)
    add_item(call, rules.pools[pool].items[side])
    add_item(call, rules.pools[pool].items[1 - side])
    add_amount(call, amount)
    add_amount(call, 1)
    output = swap_output(world, rules, pool, side, amount)
    if output:
        reserves, kept_bps = world.pools[pool].reserves, BASIS_POINTS - rules.pools[pool].fee_bps
        amount = mul_div(output * BASIS_POINTS, reserves[side], (reserves[1 - side] - output) * kept_bps)
        call.amounts[0] = amount + (swap_output(world, rules, pool, side, amount) < output)
        call.amounts[1] = output - output * SLIPPAGE_BPS // BASIS_POINTS
    return True


@kernel
def _decode_buy(world: World, rules: Rules, account: int, entry: int, call: Call) -> bool:
    npc = rules.rooms[world.accounts[account].room].nearest_shop
    row = NONE if npc == NONE else rules.npcs[npc].listings.start + entry // len(BUY_AMOUNTS)
    if row == NONE or row >= rules.npcs[npc].listings.stop:
        return False
    begin(call, Verb.BUY, account, npc)
    add_item(call, rules.listings[row].item)
    add_amount(call, BUY_AMOUNTS[entry % len(BUY_AMOUNTS)])
    return True


@kernel
def _decode_harvest(world: World, rules: Rules, view: View, account: int, action: int, call: Call) -> bool:
    if action < table.START:
        batch = action - table.BATCH
        members = int(view.batches[batch])
        verb = batch_verb(batch)
        if view.herd_key:
            return next_batch(world, rules, account, batch, 0, call)
    else:
        members = 1 << ((action - table.START) % PARTY_SLOTS)
        verb = Verb.START if action < table.COLLECT else Verb.COLLECT if action < table.STOP else Verb.STOP
    begin(call, verb, account, rules.rooms[world.accounts[account].room].node)
    for slot in range(view.party_size):
        if (members >> slot) & 1:
            add_kami(call, view.party[slot].kami)
    return call.kami_count > 0 and (verb != Verb.START or call.index != NONE)


@kernel
def _decode_for_kami(world: World, rules: Rules, view: View, account: int, action: int, call: Call) -> bool:
    if action < table.USE_ITEM:
        slot, rival = divmod(action - table.LIQUIDATE, RIVAL_SLOTS)
        if rival >= view.rival_count:
            return False
        begin(call, Verb.LIQUIDATE, account, NONE)
        add_kami(call, view.rivals[rival].kami)
    elif action < table.USE_ACCOUNT_ITEM:
        slot, item = divmod(action - table.USE_ITEM, KAMI_ITEM_SLOTS)
        if view.items[item] == NONE:
            return False
        begin(call, Verb.USE_ITEM, account, NONE)
        add_item(call, view.items[item])
    elif action < table.UPGRADE_SKILL:
        slot = action - table.LEVEL_UP
        begin(call, Verb.LEVEL_UP, account, NONE)
    else:
        slot, column = divmod(action - table.UPGRADE_SKILL, SKILL_COLUMNS)
        skill = (
            NONE
            if slot >= view.party_size
            else next_skill(world, rules, world.kamis[view.party[slot].kami], column)
        )
        if skill == NONE:
            return False
        begin(call, Verb.UPGRADE_SKILL, account, skill)
    add_kami(call, view.party[slot].kami)
    return slot < view.party_size


@kernel
def decode(world: World, rules: Rules, view: View, account: int, action: int, call: Call) -> bool:
    """Fill `call`. False if a slot that the action names is empty."""
    if action < table.MOVE:
        begin(call, Verb.WAIT, account, NONE)
        add_amount(call, WAITS_S[action])
        return True
    if action < table.BATCH:
        doors = rules.rooms[world.accounts[account].room].doors
        door = doors.start + action - table.MOVE
        begin(call, Verb.MOVE, account, rules.doors[door].room if door < doors.stop else NONE)
        return door < doors.stop
    if action < table.LIQUIDATE:
        return _decode_harvest(world, rules, view, account, action, call)
    if table.USE_ACCOUNT_ITEM <= action < table.LEVEL_UP:
        begin(call, Verb.USE_ACCOUNT_ITEM, account, NONE)
        add_item(call, view.items[KAMI_ITEM_SLOTS + action - table.USE_ACCOUNT_ITEM])
        add_amount(call, 1)
        return call.items[0] != NONE
    if action < table.BUY:
        return _decode_for_kami(world, rules, view, account, action, call)
    if action < table.SWAP:
        return _decode_buy(world, rules, account, action - table.BUY, call)
    return decode_swap(world, rules, account, action - table.SWAP, call)
