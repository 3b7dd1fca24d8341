"""The table that routes each verb to its check and its effect."""

from typing import NamedTuple

from kamigym.engine import (
    accounts,
    auctions,
    batches,
    casting,
    crafting,
    drops,
    equipment,
    gacha,
    goals,
    items,
    kami_market,
    liquidation,
    naming,
    pools,
    portal,
    quests,
    sacrifice,
    shops,
    skills,
    trades,
    transfers,
    vendor,
)
from kamigym.engine.call import Call
from kamigym.engine.refusals import Refusal
from kamigym.jit.compile import kernel
from kamigym.jit.switch import Kernel
from kamigym.transactions.base import Verb
from kamigym.world.rules.compiled import Rules
from kamigym.world.state.world import World


class Route(NamedTuple):
    """Each kernel takes `(world, rules, call)`. The later fields are tested before `check`, in order."""

    check: Kernel | None
    apply: Kernel | None
    """It returns nothing, unless it can still be refused half-way."""
    check_first: Kernel | None = None
    """What the contract checks before it looks for the signer's account."""
    needs_account: bool = True
    needs_progress: bool = False
    no_kami: int = Refusal.OK
    """The refusal if the call's first kami does not exist."""

    @property
    def may_stop_half_way(self) -> bool:
        return self.apply is not None and self.apply.__annotations__["return"] is int


@kernel
def _unmodelled(world: World, rules: Rules, call: Call) -> int:
    return Refusal.UNMODELLED


CHAIN_ONLY = Route(_unmodelled, None, needs_account=False)

ROUTES = {
    Verb.WAIT: Route(None, None, needs_account=False),
    Verb.MOVE: Route(accounts.check_move, accounts.run_move),
    Verb.START: Route(batches.check_harvests, batches.run_harvests),
    Verb.COLLECT: Route(batches.check_harvests, batches.run_harvests),
    Verb.STOP: Route(batches.check_harvests, batches.run_harvests),
    Verb.LIQUIDATE: Route(liquidation.check_liquidate, liquidation.liquidate),
    Verb.USE_ITEM: Route(items.check_use_call, items.run_use_call, no_kami=Refusal.NO_KAMI),
    Verb.USE_ACCOUNT_ITEM: Route(items.check_account_call, items.use_account_item),
    Verb.LEVEL_UP: Route(skills.check_level_call, skills.level_up, no_kami=Refusal.NO_KAMI),
    Verb.UPGRADE_SKILL: Route(skills.check_upgrade_call, skills.upgrade),
    Verb.BUY: Route(shops.check_order, shops.run_order),
    Verb.SWAP: Route(pools.check_pool_call, pools.run_pool_call),
    Verb.REGISTER: Route(accounts.check_register, accounts.register, needs_account=False),
    Verb.RESPEC: Route(skills.check_respec_call, skills.respec, no_kami=Refusal.NOT_A_KAMI),
    Verb.ONYX_REVIVE: Route(items.check_revive_call, items.onyx_revive, no_kami=Refusal.NO_KAMI),
    Verb.SELL: Route(shops.check_order, shops.run_order),
    Verb.ADD_LIQUIDITY: Route(pools.check_pool_call, pools.run_pool_call),
    Verb.REMOVE_LIQUIDITY: Route(pools.check_pool_call, pools.run_pool_call),
    Verb.TRANSFER: Route(transfers.check_parting, transfers.part_with),
    Verb.BURN: Route(transfers.check_parting, transfers.part_with),
    Verb.ACCEPT_QUEST: Route(quests.check_accept_call, quests.accept, needs_progress=True),
    Verb.COMPLETE_QUEST: Route(quests.check_finish, quests.complete, needs_progress=True),
    Verb.DROP_QUEST: Route(quests.check_finish, quests.drop, needs_progress=True),
    Verb.CONTRIBUTE: Route(goals.check_contribute, goals.contribute, needs_progress=True),
    Verb.CLAIM_GOAL: Route(goals.check_claim, goals.claim, needs_progress=True),
    Verb.CRAFT: Route(crafting.check_craft, crafting.craft, check_first=crafting.check_known),
    Verb.SCAVENGE: Route(drops.check_scavenge, drops.scavenge),
    Verb.REVEAL_DROPS: Route(drops.check_drops, drops.reveal_drops, needs_account=False),
    Verb.EQUIP: Route(equipment.check_equip, equipment.equip, no_kami=Refusal.NO_KAMI),
    Verb.UNEQUIP: Route(equipment.check_unequip, equipment.run_unequip, no_kami=Refusal.NO_KAMI),
    Verb.CAST: Route(casting.check_cast, casting.cast, no_kami=Refusal.TARGET_NOT_A_KAMI),
    Verb.NAME: Route(naming.check_name, naming.name_kami, no_kami=Refusal.NO_KAMI),
    Verb.CREATE_TRADE: Route(trades.check_create, trades.create),
    Verb.EXECUTE_TRADE: Route(trades.check_step, trades.execute),
    Verb.COMPLETE_TRADE: Route(trades.check_step, trades.close),
    Verb.CANCEL_TRADE: Route(trades.check_step, trades.close),
    Verb.BUY_AT_AUCTION: Route(auctions.check_bid, auctions.bid),
    Verb.BUY_FIRST_KAMI: Route(vendor.check_purchase, vendor.purchase),
    Verb.MINT: Route(gacha.check_mint, gacha.mint, check_first=gacha.check_mint_size),
    Verb.REROLL: Route(gacha.check_reroll, gacha.reroll),
    Verb.REVEAL_KAMIS: Route(gacha.check_draws, gacha.draw, needs_account=False),
    Verb.SACRIFICE: Route(sacrifice.check_sacrifice, sacrifice.sacrifice, no_kami=Refusal.NO_SUCH_KAMI),
    Verb.REVEAL_SACRIFICES: Route(drops.check_drops, drops.reveal_drops),
    Verb.DEPOSIT: Route(portal.check_crossing, portal.deposit),
    Verb.WITHDRAW: Route(portal.check_crossing, portal.withdraw),
    Verb.WITHDRAW_TO_OPERATOR: Route(portal.check_crossing, portal.withdraw),
    Verb.CLAIM_WITHDRAWAL: Route(portal.check_receipt, portal.settle),
    Verb.CANCEL_WITHDRAWAL: Route(portal.check_receipt, portal.settle),
    Verb.LIST_KAMI: Route(kami_market.check_list, kami_market.list_kami, no_kami=Refusal.KAMI_NOT_FOUND),
    Verb.CANCEL_LISTING: Route(kami_market.check_cancel, kami_market.cancel),
    Verb.BUY_LISTED_KAMIS: Route(kami_market.check_buy, kami_market.buy),
    Verb.SEND_KAMI: Route(kami_market.check_send, kami_market.send),
    Verb.STAKE: CHAIN_ONLY,
    Verb.UNSTAKE: CHAIN_ONLY,
    Verb.OFFER_FOR_KAMI: CHAIN_ONLY,
    Verb.OFFER_FOR_ANY_KAMIS: CHAIN_ONLY,
    Verb.ACCEPT_OFFER: CHAIN_ONLY,
    # The meter keeps the wallets, so it carries these out.
    Verb.FUND_OPERATOR: Route(accounts.check_two_wallets, None, needs_account=False),
    Verb.WITHDRAW_FROM_OPERATOR: Route(accounts.check_two_wallets, None, needs_account=False),
}

FREQUENT = (
    *(Verb.MOVE, Verb.START, Verb.COLLECT, Verb.STOP, Verb.LIQUIDATE, Verb.USE_ITEM),
    *(Verb.USE_ACCOUNT_ITEM, Verb.LEVEL_UP, Verb.UPGRADE_SKILL, Verb.BUY, Verb.SWAP),
)
"""The others are compiled out of line, so that the core's step stays small."""
