"""Rebuild a world's derived fields from what the chain stores."""

from kamigym.engine.bonuses import add_levels
from kamigym.engine.harvest import join_node
from kamigym.engine.roster import join_owner
from kamigym.engine.stats import refresh
from kamigym.engine.trades import is_open
from kamigym.jit.compile import entry, kernel
from kamigym.jit.store import Block
from kamigym.world.rules.codes import NONE, HarvestState
from kamigym.world.rules.compiled import MAX_TEMPORARY_BONUSES, Rules, as_rules
from kamigym.world.state.core_rows import STATS_CHANGE, Kami
from kamigym.world.state.world import World, as_world


@kernel
def _sum_bonuses(world: World, rules: Rules, kami: Kami) -> None:
    for bonus_type in range(len(kami.bonus)):
        kami.bonus[bonus_type] = world.stray_bonuses[kami.row, bonus_type] if len(world.stray_bonuses) else 0
    kami.endings = 0
    for row in range(len(rules.skills)):
        add_levels(rules, kami, rules.skills[row].bonuses, world.skills[kami.row, row])
    for row in range(MAX_TEMPORARY_BONUSES):
        if (kami.temporary[row >> 6] >> (row & 63)) & 1:
            kami.bonus[rules.bonuses[row].type] += rules.bonuses[row].value
            kami.endings |= rules.bonuses[row].ending


@entry
def _derive(world_block: Block, rules_block: Block) -> None:
    world, rules = as_world(world_block), as_rules(rules_block)
    for place in world.nodes:
        place.first_kami = NONE
        place.version += STATS_CHANGE
    for account in world.accounts:
        account.first_kami = NONE
        account.stock_version += 1
    for row in range(len(world.kamis) - 1, -1, -1):  # backwards, so that most insertions are at the head
        kami = world.kamis[row]
        kami.next_on_node = kami.next_owned = NONE
        _sum_bonuses(world, rules, kami)
        refresh(world, rules, kami)
        if kami.harvest_state == HarvestState.ACTIVE:
            join_node(world, kami)
        if kami.owner >= 0:
            join_owner(world, kami)
    for trade in world.trades:
        if is_open(trade):
            world.accounts[trade.maker].has_dealings = True
    for receipt in world.receipts:
        if receipt.amount:
            world.accounts[receipt.holder].has_dealings = True


def derive(world: World, rules: Rules) -> None:
    """Call this after writing to a world's rows from Python."""
    _derive(world.block, rules.block)
