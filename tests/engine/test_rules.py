"""Rules that the recordings reach rarely or never."""

import pytest
from hypothesis import given, settings

from kamigym import transactions as tx
from kamigym.engine.derive import derive
from kamigym.world.rules.catalog import bundled_catalog
from kamigym.world.rules.codes import NONE, Affinity, Stat, State
from tests.support import (
    BUSY,
    address_of,
    game_state,
    held,
    make,
    play_randomly,
    scenario_file,
    seeds,
    world_of,
)

RULES = bundled_catalog().rules


@pytest.fixture
def env():
    return make(scenario=BUSY, rivals="idle", validate=False, horizon_days=None)


def outcome(env, transaction):
    info = env.submit(transaction)[-1]
    return info["status"], info["reason"]


def test_an_hour_with_stats_of_ten_yields_17_musu_for_4_health(tmp_path):
    env = make(
        scenario=scenario_file(
            tmp_path, "[party]\nlevel = 1\nbuilds = ['untrained']\nrooms = [1]\nitems = {}"
        )
    )
    world = world_of(env)
    kami = world.kamis[0]
    kami["stats"]["base"][[Stat.POWER, Stat.VIOLENCE, Stat.HARMONY]] = 10
    kami["body"] = kami["hand"] = Affinity.NORMAL
    derive(world, RULES)
    for transaction in (tx.StartHarvest(1, node=1), tx.Wait(3598), tx.StopHarvest(1)):
        env.submit(transaction)

    assert (held(env, 1), kami["max_health"] - kami["health"], kami["xp"]) == (17, 4, 17)


@pytest.mark.parametrize(
    ("transaction", "reason"),
    [
        (tx.StartHarvests((1, 2, 1), node=2), "kami not RESTING"),
        (tx.BurnItems((11304, 11304), (20, 20)), "not enough items: Panic(0x11)"),
        (tx.BurnItems((11304, 11001), (1,)), "fewer amounts than items: Panic(0x32)"),
        (tx.TransferItems((1,), (40_000,), (0xA << 156) + 2), "not enough items: Panic(0x11)"),
    ],
)
def test_a_transaction_refused_half_way_is_undone(env, transaction, reason):
    before = game_state(env)
    assert outcome(env, transaction) == ("reverted", reason)
    assert game_state(env) == before


def test_a_later_shop_line_that_cannot_be_paid_undoes_the_first(env):
    env.submit(tx.Move(13))
    before = game_state(env)
    assert outcome(env, tx.Buy(1, (11304, 23101), (1, 10)))[0] == "reverted"
    assert game_state(env) == before
    assert outcome(env, tx.Buy(1, (11304, 23101), (1, 9)))[0] == "success"


@pytest.mark.parametrize(
    "transaction",
    [
        tx.Move(2**32 - 1),
        tx.StartHarvest(1, node=2**32 - 1),
        tx.StartHarvest(1, node=2, tax_bps=2**256 - 1),
        tx.StartHarvest(2**32 - 1, node=2),
        tx.Liquidate(0, 0),
        tx.UseItem(1, 2**32 - 1),
        tx.UseAccountItem(21201, 2**256 - 1),
        tx.UpgradeSkill(1, 2**32 - 1),
        tx.OnyxRevive(2**256 - 1),
        tx.Buy(2**32 - 1, (11304,), (1,)),
        tx.Swap(1, 103, 2**256 - 1, 0),
        tx.Swap(1, 1, 1000, 0),
        tx.AddLiquidity(1, 103, 2**256 - 1, 2**256 - 1),
        tx.RemoveLiquidity(1, 103, 2**256 - 1),
        tx.TransferItems((1,), (1,), 2**256 - 1),
    ],
    ids=lambda transaction: type(transaction).__name__,
)
def test_absurd_arguments_revert(env, transaction):
    assert outcome(env, transaction)[0] == "reverted"


def test_what_has_no_model_is_never_sent(env):
    world_of(env).ledgers["owner_wei"] = 10**16
    assert outcome(env, tx.Deposit(100, 50)) == (
        "rejected",
        "the simulator has no model of this content",
    )
    assert env.statement().gas_wei == 0


def test_five_years_of_neglect_leave_a_kami_starving_with_what_its_health_paid_for(env):
    kami = world_of(env).kamis[0]
    env.submit(tx.StartHarvest(1, node=2))
    world_of(env).now += 5 * 365 * 86_400
    assert outcome(env, tx.StopHarvest(1)) == ("reverted", "kami starving..")
    env.submit(tx.UseItem(1, 11304))
    assert kami["bounty"] == int(kami["max_health"]) * (int(kami["harmony"]) + 20) * 2 // 13


def test_tax_goes_to_the_taxer(env):
    before = held(env, 1), held(env, 1, row=1)
    env.submit(tx.StartHarvest(1, node=2, taxer=address_of(env, 1), tax_bps=2000))
    env.submit(tx.Wait(3 * 3600))
    env.submit(tx.StopHarvest(1))
    kept, taxed = held(env, 1) - before[0], held(env, 1, row=1) - before[1]
    assert taxed == (kept + taxed) // 5 > 0


@settings(max_examples=15)
@given(seeds)
def test_derived_fields_never_drift_from_the_stored_ones(seed):
    env = make(seed, scenario=BUSY)
    play_randomly(env, 200, seed)
    world = world_of(env)
    rebuilt = world.copy()
    derive(rebuilt, RULES)

    for name in (
        "max_health",
        "power",
        "violence",
        "harmony",
        "rest_rate",
        "fertility",
        "bonus",
        "endings",
        "next_owned",
    ):
        assert (world.kamis[name] == rebuilt.kamis[name]).all(), name
    listed = []
    for node, row in enumerate(world.nodes["first_kami"]):
        while row != NONE:
            listed.append((int(row), node))
            row = world.kamis[row]["next_on_node"]
    harvesting = world.kamis[world.kamis["state"] == State.HARVESTING]
    assert sorted(listed) == harvesting[["row", "node"]].tolist()
    assert (world.kamis["health"] >= 0).all()
    assert world.inventory.min() >= -1
