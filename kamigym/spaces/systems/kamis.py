"""Getting kamis, changing them and giving them up."""

from kamigym import transactions as tx
from kamigym.engine.call import Call, add_amount, add_item, add_kami
from kamigym.engine.inventory import balance
from kamigym.engine.items import check_onyx_revive
from kamigym.engine.naming import numbered_name, prefix
from kamigym.engine.vendor import check_newcomer, vendor_price_wei
from kamigym.engine.vitals import health_now
from kamigym.jit.compile import kernel
from kamigym.spaces.declarations import ALL, Action, Features, features, of_kami
from kamigym.spaces.encoder import as_kami_features, describe_kami
from kamigym.spaces.features import KAMI, Section
from kamigym.world.rules.codes import NONE, State
from kamigym.world.rules.compiled import Rules
from kamigym.world.state.offchain import BOARD_SLOTS, Board
from kamigym.world.state.world import World

_PET = prefix("pet ")


@kernel
def _name(world: World, rules: Rules, kami: int, _: int, call: Call) -> bool:
    numbered_name(call.name, _PET, world.kamis[kami].index)
    return of_kami(world, rules, kami, 0, call)


@kernel
def _with_item(world: World, rules: Rules, kami: int, item: int, call: Call) -> bool:
    add_item(call, item)
    return of_kami(world, rules, kami, 0, call)


@kernel
def _buy_first(world: World, rules: Rules, slot: int, _: int, call: Call) -> bool:
    add_kami(call, world.boards[call.account].display[slot])  # any of these slots may be empty
    call.value_wei = vendor_price_wei(world, rules)
    return call.kamis[0] != NONE


@kernel
def _mint(world: World, rules: Rules, _: int, __: int, call: Call) -> bool:
    add_amount(call, 1)
    return True


@kernel
def _has_holy_dust(world: World, rules: Rules, board: Board, account: int) -> int:
    return ALL if balance(world, account, rules.holy_dust) else 0


@kernel
def _is_newcomer(world: World, rules: Rules, board: Board, account: int) -> int:
    return 0 if check_newcomer(world, rules, account) else ALL


@kernel
def _resting(world: World, rules: Rules, board: Board, account: int) -> int:
    view, slots = world.views[account], 0
    for slot in range(view.party_size):
        slots |= (world.kamis[view.party[slot].kami].state == State.RESTING) << slot
    return slots


@kernel
def _can_respec(world: World, rules: Rules, board: Board, account: int) -> int:
    return _resting(world, rules, board, account) if balance(world, account, rules.respec_potion) else 0


@kernel
def _can_reroll(world: World, rules: Rules, board: Board, account: int) -> int:
    return _resting(world, rules, board, account) if balance(world, account, rules.reroll_ticket) else 0


@kernel
def _can_revive(world: World, rules: Rules, board: Board, account: int) -> int:
    view, slots = world.views[account], 0
    for slot in range(view.party_size):
        slots |= (not check_onyx_revive(world, rules, account, world.kamis[view.party[slot].kami])) << slot
    return slots


@kernel
def _dressed(world: World, rules: Rules, board: Board, account: int) -> int:
    view, slots = world.views[account], 0
    for slot in range(view.party_size):
        slots |= (world.kami_extras[view.party[slot].kami].worn != NONE) << slot
    return slots


ACTIONS = (
    Action(tx.NameKami, ["party"], _name, "kami", _has_holy_dust, by_entry=True),
    Action(tx.Respec, ["party"], of_kami, "kami", _can_respec),
    Action(tx.OnyxRevive, ["party"], of_kami, "kami", _can_revive),
    Action(tx.Sacrifice, ["party"], of_kami, "kami", _resting),
    Action(tx.RerollKamis, ["party"], of_kami, "kami", _can_reroll),
    Action(tx.Unequip, ["party"], of_kami, "kami", _dressed),
    Action(tx.Equip, ["party", "gear"], _with_item, "kami item", _resting),
    Action(tx.CastItem, ["rivals", "spells"], _with_item, "rival item"),
    Action(
        tx.BuyFirstKami, [range(BOARD_SLOTS["display"])], _buy_first, "display", _is_newcomer, by_entry=True
    ),
    Action(tx.MintKamis, [], _mint, "amount"),
)


@features(vendor=Section(BOARD_SLOTS["display"], *KAMI))
def encode_vendor(world: World, rules: Rules, board: Board, account: int, out: Features) -> None:
    for slot in range(len(board.display)):
        if board.display[slot] != NONE:
            kami = world.kamis[board.display[slot]]
            describe_kami(world, kami, health_now(world, rules, kami), 0, as_kami_features(out.vendor[slot]))
