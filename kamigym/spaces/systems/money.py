"""The portal between ETH and Ether Shards, and the liquidity of their pool with MUSU."""

from kamigym import transactions as tx
from kamigym.engine.call import Call, add_amount, add_item
from kamigym.engine.inventory import balance
from kamigym.engine.stats import HOUR_S
from kamigym.jit.compile import kernel
from kamigym.spaces.board import occupied
from kamigym.spaces.declarations import ALL, ITEM, Action, Features, features, item_index, of_row
from kamigym.spaces.features import Feature, Section
from kamigym.transactions.base import Verb
from kamigym.world.rules.codes import NONE
from kamigym.world.rules.compiled import Rules
from kamigym.world.state.offchain import BOARD_SLOTS, Board
from kamigym.world.state.world import World

_SHARES = ("all", "half")


@kernel
def _deposit(world: World, rules: Rules, shards: int, _: int, call: Call) -> bool:
    add_item(call, rules.ether_shard)
    add_amount(call, shards)
    return rules.ether_shard != NONE and shards > 0


@kernel
def _withdraw(world: World, rules: Rules, _: int, __: int, call: Call) -> bool:
    return _deposit(world, rules, balance(world, call.account, rules.ether_shard), 0, call)


@kernel
def _liquidity(world: World, rules: Rules, halvings: int, _: int, call: Call) -> bool:
    if rules.cash_pool == NONE:
        return False
    add_item(call, rules.musu)
    add_item(call, rules.ether_shard)
    if call.verb == Verb.ADD_LIQUIDITY:
        add_amount(call, balance(world, call.account, rules.musu) >> halvings)
        add_amount(call, balance(world, call.account, rules.ether_shard) >> halvings)
    else:
        add_amount(call, max(world.pool_shares[call.account, rules.cash_pool], 0) >> halvings)
    add_amount(call, 0)
    add_amount(call, 0)
    return call.amounts[0] > 0


@kernel
def _has_shards(world: World, rules: Rules, board: Board, account: int) -> int:
    return ALL if balance(world, account, rules.ether_shard) else 0


ACTIONS = (
    Action(tx.Deposit, [(10, 100)], _deposit, "item amount"),
    Action(tx.Withdraw, [], _withdraw, "item amount"),
    Action(tx.WithdrawToOperator, [], _withdraw, "item amount"),
    Action(tx.ClaimWithdrawal, ["receipts"], of_row, "receipt", by_entry=True),
    Action(tx.CancelWithdrawal, ["receipts"], of_row, "receipt", by_entry=True),
    Action(tx.AddLiquidity, [_SHARES], _liquidity, "item item_out amount amount_out", _has_shards),
    Action(tx.RemoveLiquidity, [_SHARES], _liquidity, "item item_out amount"),
)


@features(
    receipts=Section(
        BOARD_SLOTS["receipts"],
        ITEM,
        Feature("amount", 1024, "items", "what it pays"),
        Feature("due_in", 24, "h", "time until it can be claimed"),
    )
)
def encode_receipts(world: World, rules: Rules, board: Board, account: int, out: Features) -> None:
    for slot in range(occupied(board.receipts)):
        receipt, shown = world.receipts[board.receipts[slot]], out.receipts[slot]
        shown.item, shown.amount = item_index(rules, receipt.item), receipt.amount
        shown.due_in = (receipt.due_at - world.now) / HOUR_S
