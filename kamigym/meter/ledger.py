"""Keeping an agent's books. Earnings are read off what it owns, so no verb can be booked wrongly."""

from kamigym.engine.accounts import has_one_wallet
from kamigym.engine.harvest import BASIS_POINTS
from kamigym.engine.inventory import balance
from kamigym.engine.pools import scaled_output, share_of
from kamigym.engine.portal import in_portal
from kamigym.engine.trades import in_escrow
from kamigym.engine.vitals import project
from kamigym.jit.compile import kernel
from kamigym.jit.wide import mul_div
from kamigym.meter.tariff import Tariff
from kamigym.transactions.base import Verb
from kamigym.units import DAY_S, SHARD_WEI
from kamigym.world.rules.codes import NONE
from kamigym.world.rules.compiled import Rules
from kamigym.world.state.full_rows import QuestState
from kamigym.world.state.offchain import Ledger
from kamigym.world.state.world import World


@kernel
def in_liquidity(world: World, rules: Rules, account: int) -> tuple[int, int]:
    """The MUSU and the shards that withdrawing the account's pool shares would pay."""
    shares = 0 if rules.cash_pool == NONE else world.pool_shares[account, rules.cash_pool]
    if shares <= 0:
        return 0, 0
    return share_of(world, rules.cash_pool, 0, shares), share_of(world, rules.cash_pool, 1, shares)


@kernel
def musu_value_wei(world: World, rules: Rules, account: int, musu: int) -> int:
    """What the pool would pay, with its fee and slippage, once the account's own liquidity is out."""
    if rules.cash_pool == NONE:
        return 0
    own_musu, own_shards = in_liquidity(world, rules, account)
    reserves, fee_bps = world.pools[rules.cash_pool].reserves, rules.pools[rules.cash_pool].fee_bps
    return scaled_output(reserves[0] - own_musu, reserves[1] - own_shards, fee_bps, musu, SHARD_WEI)


@kernel
def _count_opening_bounty(world: World, rules: Rules, ledger: Ledger, opening: bool) -> None:
    """Bounty that was there at the start counts as held, until its kami claims or loses it."""
    ledger.opening_bounty, row = 0, world.accounts[ledger.account].first_kami
    while row != NONE:
        kami, counted = world.kamis[row], world.opening_bounties[row]
        bounty = project(rules, kami, world.now)[1]
        bounty -= bounty * kami.tax_bps // BASIS_POINTS
        if bounty and rules.nodes[kami.node].item != rules.musu:
            bounty = 0
        counted.musu = bounty if opening else min(counted.musu, bounty)
        ledger.opening_bounty += counted.musu
        row = kami.next_owned


@kernel
def read_amounts(world: World, rules: Rules, ledger: Ledger) -> None:
    """Bring the books up to date with what the account owns now, but not with what its MUSU is worth."""
    account = world.accounts[ledger.account]
    musu, shards = in_liquidity(world, rules, ledger.account)
    if ledger.opening_bounty and len(world.opening_bounties):
        _count_opening_bounty(world, rules, ledger, False)
    musu += balance(world, ledger.account, rules.musu) + ledger.opening_bounty
    shards += balance(world, ledger.account, rules.ether_shard)
    if account.has_dealings:
        musu += in_escrow(world, rules, ledger.account, rules.musu)
        shards += in_escrow(world, rules, ledger.account, rules.ether_shard)
        shards += in_portal(world, ledger.account, rules.ether_shard)
    new_musu, new_shards = (
        account.gifted_musu - ledger.gifted_musu,
        account.gifted_shards - ledger.gifted_shards,
    )
    if new_musu:
        ledger.marked_transfers += musu_value_wei(world, rules, ledger.account, musu)
        ledger.marked_transfers -= musu_value_wei(world, rules, ledger.account, max(0, musu - new_musu))
        ledger.unsold_gifts += new_musu
    ledger.marked_transfers += new_shards * SHARD_WEI
    ledger.realised_transfers += new_shards * SHARD_WEI
    sold, bought = ledger.musu + new_musu - musu, shards - new_shards - ledger.shards
    if new_musu > musu and bought > 0:  # some of it was swapped before it was seen
        ledger.marked_transfers += mul_div(bought * SHARD_WEI, new_musu - musu, sold)
    if ledger.unsold_gifts and sold > 0 and bought > 0:
        # Gifts are swapped first, so that their shards are never realised earnings.
        gifts = min(sold, ledger.unsold_gifts)
        ledger.unsold_gifts -= gifts
        ledger.realised_transfers += mul_div(bought * SHARD_WEI, gifts, sold)
    ledger.musu, ledger.shards = musu, shards
    ledger.gifted_musu, ledger.gifted_shards = account.gifted_musu, account.gifted_shards


@kernel
def _book_sales(world: World, ledger: Ledger) -> None:
    """They earn back what was spent on kamis. Kamis count as nothing at the start, so more is a transfer."""
    sales_wei, ledger.unbooked_sales = ledger.unbooked_sales, 0
    earned_wei = min(sales_wei, ledger.spent_on_kamis)
    ledger.spent_on_kamis -= earned_wei
    ledger.game_wei += earned_wei
    ledger.topped_up += sales_wei - earned_wei
    if has_one_wallet(world.accounts[ledger.account]):
        ledger.operator_wei += sales_wei
    else:
        ledger.owner_wei += sales_wei


@kernel
def read_holdings(world: World, rules: Rules, ledger: Ledger) -> None:
    if ledger.unbooked_sales:
        _book_sales(world, ledger)
    read_amounts(world, rules, ledger)
    ledger.musu_value = musu_value_wei(world, rules, ledger.account, ledger.musu)


@kernel
def read_quests(world: World, agent: int) -> None:
    """Count each quest that is complete for the first time."""
    ledger = world.ledgers[agent]
    for row in range(world.quest_states.shape[1]):
        if world.quest_states[ledger.account, row] == QuestState.COMPLETE:
            ledger.quests += not world.quests_rewarded[agent, row]
            world.quests_rewarded[agent, row] = True


@kernel
def open_books(world: World, rules: Rules, agent: int) -> None:
    """For a blank ledger with its account and wallets set. Nothing owned now will count as earned."""
    ledger = world.ledgers[agent]
    read_quests(world, agent)
    ledger.quests = 0
    account = world.accounts[ledger.account]
    ledger.gifted_musu, ledger.gifted_shards = account.gifted_musu, account.gifted_shards
    if len(world.opening_bounties):
        _count_opening_bounty(world, rules, ledger, True)
    read_holdings(world, rules, ledger)
    ledger.opened_at = world.now
    ledger.opening_shards, ledger.opening_musu_value = ledger.shards, ledger.musu_value
    ledger.seed = ledger.operator_wei + ledger.owner_wei + ledger.shards * SHARD_WEI


@kernel
def pay(ledger: Ledger, by_owner: bool, gas_wei: int, game_wei: int) -> None:
    """From one wallet: a fee, and the ETH that went into the game, which is negative for a payout."""
    ledger.gas += gas_wei
    ledger.game_wei -= game_wei
    if by_owner:
        ledger.owner_wei -= gas_wei + game_wei
    else:
        ledger.operator_wei -= gas_wei + game_wei


@kernel
def book_success(ledger: Ledger, verb: int, value_wei: int, paid_wei: int, one_wallet: bool) -> None:
    """What a verb does to the wallets and the books, besides what it pays."""
    if verb == Verb.BUY_LISTED_KAMIS or verb == Verb.BUY_FIRST_KAMI:
        ledger.spent_on_kamis += paid_wei
    moved_wei = value_wei * (int(verb == Verb.FUND_OPERATOR) - int(verb == Verb.WITHDRAW_FROM_OPERATOR))
    if one_wallet:  # which it may have become by registering
        moved_wei = ledger.owner_wei
    ledger.owner_wei -= moved_wei
    ledger.operator_wei += moved_wei


@kernel
def bill_rent(world: World, tariff: Tariff, ledger: Ledger) -> None:
    ledger.rent = mul_div(tariff.rent_wei_per_day, world.now - ledger.opened_at, DAY_S)


@kernel
def _gain_wei(ledger: Ledger, marked: bool) -> int:
    """Earnings and incoming transfers together."""
    ether_wei = (ledger.shards - ledger.opening_shards) * SHARD_WEI + ledger.game_wei
    ether_wei += ledger.topped_up - ledger.lost
    return ether_wei + (ledger.musu_value - ledger.opening_musu_value if marked else 0)


@kernel
def transfers_wei(ledger: Ledger, marked: bool) -> int:
    return ledger.topped_up + (ledger.marked_transfers if marked else ledger.realised_transfers)


@kernel
def earnings_wei(ledger: Ledger, marked: bool) -> int:
    return _gain_wei(ledger, marked) - transfers_wei(ledger, marked)


@kernel
def profit_wei(ledger: Ledger, marked: bool) -> int:
    """The part of the balance that rewards add up to."""
    return earnings_wei(ledger, marked) - ledger.gas - ledger.inference - ledger.rent


@kernel
def balance_wei(ledger: Ledger, marked: bool) -> int:
    return ledger.seed + profit_wei(ledger, marked) + transfers_wei(ledger, marked)


@kernel
def spendable_wei(ledger: Ledger) -> int:
    """ETH in the wallets, less the bills that have not been paid from them."""
    return ledger.operator_wei + ledger.owner_wei - ledger.inference - ledger.rent


@kernel
def score(tariff: Tariff, gained_wei: int, new_quests: int, spendable_wei: int) -> tuple[float, bool]:
    """A step's reward, and whether the agent is dead. All three worlds score by this."""
    reward = float(new_quests) if tariff.rewards_quests else float(gained_wei) / SHARD_WEI
    return reward, spendable_wei < tariff.session_floor_wei
