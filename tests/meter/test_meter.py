import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kamigym import transactions as tx
from kamigym.engine.call import to_call
from kamigym.engine.dispatch import transact
from kamigym.meter.tariff import fee_wei
from kamigym.spaces import table
from kamigym.world.rules.catalog import bundled_catalog
from tests.support import BUSY, address_of, held, make, play_randomly, scenario_file, seeds, world_of

valuations = st.sampled_from(["marked", "realised"])


@pytest.fixture(scope="module")
def with_bills(tmp_path_factory):
    money = "[money]\nrent_eth_per_day = 0.00001\ninference_eth_per_step = 0.000000123"
    return scenario_file(tmp_path_factory.mktemp("bills"), money, BUSY.read_text())


@pytest.mark.parametrize(
    ("limit", "used", "fee"), [(1_400_000, 760_314, 2_060_707_500_001), (297_303, 129_595, 365_915_000_001)]
)
def test_fees_equal_those_of_real_receipts(limit, used, fee):
    assert fee_wei(2_500_000, limit, used, True) == fee


def test_each_verb_pays_yominets_fee_and_a_revert_pays_its_ceiling():
    env, fees = make(rivals="idle", validate=False), []
    node = env.decode(table.ACTIONS["start", 0]).node
    for transaction in (
        tx.StartHarvest(1, node),
        tx.StopHarvest(1),
        tx.StartHarvests(range(2, 11), node),
        tx.Wait(600),
        tx.UseItem(2, 11301),
    ):
        before = env.statement().gas_wei
        env.submit(transaction)
        fees.append(env.statement().gas_wei - before)
    assert fees == [4_187_702_500_001, 8_875_000_000_001, 18_733_622_500_001, 0, 5_375_000_000_001]


@settings(max_examples=25)
@given(seed=seeds, valuation=valuations, validate=st.booleans())
def test_rewards_sum_to_the_change_in_balance(with_bills, seed, valuation, validate):
    env = make(seed, scenario=with_bills, valuation=valuation, validate=validate, horizon_days=None)
    opening = env.statement()
    results = play_randomly(env, 100, seed) + [env.step(action) for action in range(seed % 5, table.SIZE, 5)]
    end = env.statement()

    assert (
        sum(round(reward * env.reward_unit_wei) for _, reward, *_ in results)
        == end.balance_wei - opening.balance_wei
    )
    assert results[-1][-1]["balance_wei"] == end.balance_wei
    assert end.balance_wei == end.seed_wei + end.earnings_wei - end.gas_wei - end.inference_wei - end.rent_wei
    assert end.earnings_wei == getattr(end, f"{valuation}_earnings_wei")
    assert end.inference_wei == 123 * 10**9 * len(results)
    assert end.rent_wei == 10**13 * end.elapsed_s // 86_400
    assert (opening.balance_wei, opening.earnings_wei) == (opening.seed_wei, 0)


def test_marked_earnings_are_what_the_pool_would_pay_unrounded():
    def quote_wei(musu):
        return musu * 9970 * 15_827 * 10**13 // (9_521_225 * 10_000 + musu * 9970)

    env = make(rivals="idle")
    env.submit(tx.BurnItems((1,), (1,)))
    assert env.statement().marked_earnings_wei == quote_wei(1999) - quote_wei(2000) < -16 * 10**9
    env.submit(tx.Swap(1, 103, 1999, 0))
    assert env.statement().realised_earnings_wei == 3 * 10**13


fractions = st.floats(0, 1)
pool_plays = st.lists(
    st.tuples(st.sampled_from(["sell", "buy", "add", "remove"]), fractions), min_size=1, max_size=12
)


@settings(max_examples=150)
@given(plays=pool_plays, whale=st.booleans())
def test_no_sequence_of_swaps_and_deposits_earns_anything(plays, whale):
    env = make(scenario=BUSY, rivals="idle")
    world = world_of(env)
    if whale:  # a pool that the agent can move far, and own most of
        world.pools[0] = (30_000, 50), 1224
        env.submit(tx.Wait())
    opening = env.statement().marked_earnings_wei
    for play, part in plays:
        musu, shards, shares = (
            int(part * x) for x in (held(env, 1), held(env, 103), max(world.pool_shares[0, 0], 0))
        )
        choices = {"sell": tx.Swap(1, 103, musu, 0), "buy": tx.Swap(103, 1, shards, 0)}
        choices |= {
            "add": tx.AddLiquidity(1, 103, musu, shards),
            "remove": tx.RemoveLiquidity(1, 103, shares),
        }
        env.submit(choices[play])
        assert env.statement().marked_earnings_wei <= opening


@given(st.integers(1, 30))
def test_swapping_back_and_forth_realises_nothing(shards):
    env = make(scenario=BUSY, rivals="idle", valuation="realised")
    env.submit(tx.Swap(103, 1, shards, 0))
    env.submit(tx.Swap(1, 103, held(env, 1) - 40_000, 0))
    assert -2 * 10**13 <= env.statement().earnings_wei < 0


@given(valuations, st.sampled_from([1, 103, 100, 11304]), fractions, st.booleans())
def test_giving_items_away_earns_nothing(valuation, item, part, burn):
    env = make(scenario=BUSY, rivals="idle", valuation=valuation)
    lines = (item,), (int(part * (held(env, item) - 15)),)
    info = env.submit(tx.BurnItems(*lines) if burn else tx.TransferItems(*lines, address_of(env, 1)))[-1]

    assert info["status"] == "success"
    assert env.statement().marked_earnings_wei <= 0 >= env.statement().realised_earnings_wei


@given(valuations, st.integers(700, 1985))
def test_a_gift_is_a_transfer_and_never_earnings_even_once_swapped(valuation, amount):
    env, catalog = make(rivals="idle", valuation=valuation), bundled_catalog()
    world = world_of(env)
    world.inventory[1, catalog.rules.musu] = 2000
    gift = to_call(tx.TransferItems((1,), (amount,), address_of(env, 0)), 1, world, catalog)
    assert not transact(world, catalog.rules, gift)

    assert env.submit(tx.Wait())[1] == 0
    env.submit(tx.Swap(1, 103, amount, 1))
    end = env.statement()
    assert end.marked_earnings_wei <= end.realised_earnings_wei == 0 < end.transfers_wei
    assert end.balance_wei == end.seed_wei + end.profit_wei + end.transfers_wei


def test_an_agent_that_cannot_fund_a_session_dies(tmp_path):
    env = make(
        scenario=scenario_file(tmp_path, "[money]\noperator_eth = 0.00006\ninference_eth_per_step = 0.000002")
    )
    assert env.statement().session_floor_wei == 21_100_000 * 2_500_000 + 1
    assert [env.submit(tx.Wait())[2] for _ in range(4)] == [False, False, False, True]


def test_the_deepest_pool_is_still_valued_exactly(tmp_path):
    text = "[party]\nitems = { MUSU = 1_000_000_000_000 }\n[pool]\nshards = 450_000"
    env = make(scenario=scenario_file(tmp_path, text))
    env.submit(tx.Swap(1, 103, 10**12, 0))
    assert -(10**13) < env.statement().marked_earnings_wei <= 0
