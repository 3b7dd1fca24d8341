"""The vendor and the portal, where no recording reaches. The figures are the rule book's."""

import pytest

from kamigym import transactions as tx
from tests.full import at, ids_in, make_full, party, refusal, send_as, succeed
from tests.support import held, scenario_file, world_of

MUSU, ONYX, SHARD = 1, 100, 103
SHARD_WEI, DAY_S = 10**13, 86_400


@pytest.fixture
def env():
    return make_full(validate=False)


def wallets_after_gas(env):
    """The operator's and the owner's ETH together, as if gas were free."""
    return env.statement().spendable_wei + env.statement().gas_wei


def stock(env):
    return world_of(env).vendor["index"][: world_of(env).vendor_size].tolist()


def test_the_vendor_sells_one_kami_for_the_owners_eth_and_returns_the_excess():
    env = make_full(scenario="questing", validate=False)
    first, second, last = stock(env)
    assert refusal(env, tx.BuyFirstKami(first, 4 * 10**15 - 1)) == "NewbieVendor: insufficient ETH"
    assert refusal(env, tx.BuyFirstKami(1, 4 * 10**15)) == "NewbieVendor: kami not on display"
    assert "does not cover" in refusal(env, tx.BuyFirstKami(first, 5 * 10**15))
    succeed(env, tx.BuyFirstKami(first, 45 * 10**14))
    ledger, statement = world_of(env).ledgers[0], env.statement()

    assert (party(env), stock(env)) == ([first], [last, second])
    assert (ledger["operator_wei"], ledger["owner_wei"]) == (15 * 10**15, 10**15 - statement.gas_wei)
    assert statement.marked_earnings_wei == statement.realised_earnings_wei == -4 * 10**15
    assert refusal(env, tx.BuyFirstKami(second)) == "NewbieVendor: already purchased"


@pytest.mark.parametrize(("age_s", "reason"), [(DAY_S, ""), (DAY_S + 1, "NewbieVendor: account too old")])
def test_the_vendor_serves_an_account_for_its_first_day(env, age_s, reason):
    at(env, world_of(env).accounts[0]["registered_at"] + age_s)
    assert refusal(env, tx.BuyFirstKami(stock(env)[0], 4 * 10**15)) == reason


@pytest.mark.parametrize(
    ("floor_wei", "price_wei"), [(3 * 10**15, 4 * 10**15), (10**16 + 9, 11 * 10**15 + 9)]
)
def test_the_vendor_asks_a_tenth_over_the_markets_floor(env, floor_wei, price_wei):
    world_of(env).market_floor_wei = floor_wei
    succeed(env, tx.BuyFirstKami(stock(env)[0], 2 * 10**16))
    assert env.statement().earnings_wei == -price_wei


@pytest.mark.parametrize(
    ("since_s", "shown"), [(172_799, [0, 1, 2]), (172_800, [0, 3, 4]), (345_600, [1, 2, 3])]
)
def test_the_vendors_display_moves_on_by_three_each_cycle(tmp_path, since_s, shown):
    env = make_full(scenario=scenario_file(tmp_path, "[money]\nowner_eth = 1\n[market]\nvendor_kamis = 5"))
    world_of(env).vendor_started_at -= since_s
    state, for_sale = env.clone_state(), []
    for position, kami in enumerate(stock(env)):
        for_sale += [] if refusal(env, tx.BuyFirstKami(kami, 4 * 10**15)) else [position]
        env.restore_state(state)
    assert for_sale == shown


@pytest.mark.parametrize("part_with", [tx.Sacrifice, lambda kami: tx.RerollKamis([kami])])
def test_a_first_kami_is_soulbound_for_three_days(env, part_with):
    kami, bought_at = stock(env)[0], world_of(env).now
    succeed(env, tx.BuyFirstKami(kami, 4 * 10**15))
    assert refusal(at(env, bought_at + 3 * DAY_S - 1), part_with(kami)) == "kami is soulbound"
    succeed(at(env, bought_at + 3 * DAY_S), part_with(kami))
    assert kami not in party(env)


@pytest.mark.parametrize(("amount", "tax"), [(2, 1), (199, 1), (200, 2), (1000, 6)])
def test_a_deposit_takes_the_owners_eth_and_gives_shards_less_the_tax(env, amount, tax):
    succeed(env, tx.Deposit(SHARD, amount))
    statement = env.statement()

    assert held(env, SHARD) == 300 + amount - tax
    assert world_of(env).ledgers[0]["owner_wei"] == 5 * 10**16 - amount * SHARD_WEI - statement.gas_wei
    assert statement.marked_earnings_wei == statement.realised_earnings_wei == -tax * SHARD_WEI


@pytest.mark.parametrize(
    ("withdraw", "paid", "other"),
    [(tx.Withdraw, "owner_wei", "operator_wei"), (tx.WithdrawToOperator, "operator_wei", "owner_wei")],
)
def test_a_withdrawal_pays_its_lanes_wallet_after_twelve_hours_less_the_tax(env, withdraw, paid, other):
    ledger, started_at = world_of(env).ledgers[0], world_of(env).now
    opening = ledger.copy()
    succeed(env, withdraw(SHARD, 250))
    claim = tx.ClaimWithdrawal(*ids_in(env, "receipts"))
    assert (held(env, SHARD), env.statement().earnings_wei) == (50, -2 * SHARD_WEI)
    assert refusal(at(env, started_at + 43_199), claim) == "withdrawal not ready"
    succeed(at(env, started_at + 43_200), claim)

    assert ledger[paid] == opening[paid] + 248 * SHARD_WEI - ledger["gas"]
    assert ledger[other] == opening[other]
    assert env.statement().marked_earnings_wei == env.statement().realised_earnings_wei == -2 * SHARD_WEI
    assert refusal(env, claim) == "no such receipt"


def test_the_owner_can_refuel_an_empty_operator(env):
    ledger = world_of(env).ledgers[0]
    ledger["operator_wei"], owner_wei = 0, int(ledger["owner_wei"])
    succeed(env, tx.WithdrawToOperator(SHARD, 250))
    succeed(at(env, world_of(env).now + DAY_S), tx.ClaimWithdrawal(*ids_in(env, "receipts")))
    assert (ledger["operator_wei"], ledger["owner_wei"]) == (248 * SHARD_WEI, owner_wei - ledger["gas"])


def test_a_cancelled_withdrawal_returns_the_items_but_not_the_tax(env):
    opening_wei = wallets_after_gas(env)
    succeed(env, tx.Withdraw(SHARD, 200))
    cancel = tx.CancelWithdrawal(*ids_in(env, "receipts"))
    assert send_as(env, 1, cancel).revert == "not receipt owner"
    world_of(env).receipts["paused"] = True
    assert refusal(env, cancel) == "entity not enabled"
    world_of(env).receipts["paused"] = False
    succeed(env, cancel)

    assert (held(env, SHARD), ids_in(env, "receipts"), wallets_after_gas(env)) == (298, [], opening_wei)
    assert env.statement().earnings_wei == -2 * SHARD_WEI


def test_withdrawn_onyx_is_not_eth(env):
    opening_wei = wallets_after_gas(env)
    succeed(env, tx.Withdraw(ONYX, 200))
    succeed(at(env, world_of(env).now + DAY_S), tx.ClaimWithdrawal(*ids_in(env, "receipts")))
    assert (held(env, ONYX), wallets_after_gas(env), env.statement().earnings_wei) == (300, opening_wei, 0)


@pytest.mark.parametrize(
    ("transaction", "reason"),
    [
        (tx.Withdraw(MUSU, 100), "item not registered"),
        (tx.Withdraw(SHARD, 1), "tax exceeds item amount"),
        (tx.Deposit(SHARD, 0), "tax exceeds item amount"),
        (tx.Withdraw(SHARD, 301), "Panic(0x11)"),
        (tx.WithdrawToOperator(ONYX, 100), "item not on the operator lane"),
        (tx.Deposit(SHARD, 5000), "does not cover the gas limit and the payment"),
    ],
)
def test_the_portal_refuses(env, transaction, reason):
    opening_wei = wallets_after_gas(env)
    assert reason in refusal(env, transaction)
    assert (held(env, SHARD), wallets_after_gas(env)) == (300, opening_wei)
