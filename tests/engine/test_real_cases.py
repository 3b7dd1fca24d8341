"""Figures from the live game, as KamiBench's author published them (GitHub: tokedo).

The receipts are in kami-harness, under executor/tests/fixtures/receipts_20261004.
"""

import pytest

from kamigym import transactions as tx
from kamigym.engine.liquidation import threshold
from kamigym.jit.compile import entry
from kamigym.jit.store import Block
from kamigym.meter.tariff import fee_wei
from kamigym.units import GAS_PRICE_WEI
from kamigym.world.rules.catalog import bundled_catalog
from kamigym.world.rules.codes import Affinity, BonusType
from kamigym.world.rules.compiled import as_rules
from kamigym.world.rules.ruleset import ETHER_SHARD, MUSU, OBOL, RULESETS
from kamigym.world.state.world import as_world
from tests.full import catalog_of, grant, make_full, place, send_as, succeed
from tests.support import world_of

VIPP, VIPP_NODE = 2, 83


def held(env, item, row=0):
    return max(0, int(world_of(env).inventory[row, catalog_of(env).item_rows[item]]))


@pytest.fixture(params=RULESETS)
def env(request):
    return make_full(0, bundled_catalog(request.param))


def test_the_swaps_of_blocks_34031148_and_34031160(env):
    reserves = world_of(env).pools["reserves"][0]
    reserves[:] = 9_509_225, 15_846
    grant(env, MUSU, 12_000)
    grant(env, ETHER_SHARD, 0)
    succeed(env, tx.Swap(MUSU, ETHER_SHARD, 12_000, min_out=0))
    assert (held(env, ETHER_SHARD), reserves.tolist()) == (19, [9_521_225, 15_827])
    succeed(env, tx.Swap(ETHER_SHARD, MUSU, 9, min_out=0))
    assert (held(env, MUSU), reserves.tolist()) == (5394, [9_515_831, 15_836])


@pytest.mark.parametrize(
    ("limit", "used", "paid_wei"),
    [
        pytest.param(2_100_000, 1_067_175, 2_926_145_000_001, id="buy"),
        pytest.param(7_500_000, 4_437_137, 11_858_560_000_001, id="liquidate"),
        pytest.param(3_300_000, 2_084_921, 5_516_072_500_001, id="collect"),
        pytest.param(1_400_000, 616_935, 1_738_105_000_001, id="swap"),
    ],
)
def test_the_fees_of_4_october_2026(limit, used, paid_wei):
    assert fee_wei(GAS_PRICE_WEI, limit, used, True) == paid_wei


@entry
def kill_line(world: Block, rules: Block) -> int:
    kamis = as_world(world).kamis
    return threshold(as_rules(rules), kamis[0], kamis[1])


def set_kami(kami, **fields):
    kami["bonus"] = 0
    for name, value in fields.items():
        if name.isupper():
            kami["bonus"][BonusType[name]] = value
        else:
            kami[name] = Affinity[value] if isinstance(value, str) else value


@pytest.mark.parametrize(
    ("killer", "victim", "line"),
    [
        (
            {"violence": 38, "hand": "INSECT", "ATK_THRESHOLD_SHIFT": 200, "ATK_THRESHOLD_RATIO": 250},
            {"harmony": 15, "max_health": 150, "body": "SCRAP"},
            54,
        ),
        ({"hand": "EERIE"}, {"body": "SCRAP"}, 86),
        ({"hand": "SCRAP"}, {"body": "EERIE"}, 28),
        ({"hand": "NORMAL", "ATK_THRESHOLD_RATIO": 200}, {"body": "NORMAL"}, 80),
        ({"hand": "NORMAL"}, {"body": "NORMAL", "DEF_THRESHOLD_RATIO": 200}, 57),
        ({"hand": "EERIE", "ATK_THRESHOLD_RATIO": 200}, {"body": "SCRAP"}, 98),
    ],
)
def test_the_kill_lines_of_the_makers_calculator(env, killer, victim, line):
    """Read on 2026-05-02: kami-zero, executor/tests/test_kill_threshold_calibration.py."""
    world = world_of(env)
    set_kami(world.kamis[0], **{"violence": 36} | killer)
    set_kami(world.kamis[1], **{"harmony": 20, "max_health": 200} | victim)
    assert kill_line(world.block, catalog_of(env).rules.block) == line


@pytest.mark.parametrize(("ruleset", "paid_in"), [("2026-10", MUSU), ("2026-05", VIPP)])
def test_the_kill_of_block_34031836_paid_salvage_in_musu_on_a_vipp_node(ruleset, paid_in):
    """The victim's power was not logged. Only 16 gives the salvage, and the spoils then follow."""
    env = make_full(0, bundled_catalog(ruleset))
    world = world_of(env)
    victim, killer = world.kamis[0], world.kamis[1]
    place(env, VIPP_NODE)
    succeed(env, tx.StartHarvests((1, 2), VIPP_NODE), tx.Wait(300))
    shifts = {"ATK_THRESHOLD_SHIFT": 300, "ATK_THRESHOLD_RATIO": 500, "STND_COOLDOWN_SHIFT": -150}
    set_kami(killer, power=12, violence=34, hand="NORMAL", ATK_SPOILS_RATIO=200, **shifts)
    set_kami(victim, power=16, harmony=20, body="NORMAL", max_health=220, health=87, bounty=961)
    for kami in (victim, killer):
        kami["synced_at"] = kami["harvest_synced_at"] = world.now
    before = {item: held(env, item) for item in (MUSU, VIPP, OBOL)}

    assert not send_as(env, 0, tx.Liquidate(victim=1, killer=2))
    gains = {item: held(env, item) - amount for item, amount in before.items()}
    assert gains == {MUSU: 0, VIPP: 0, OBOL: 1, paid_in: 153}
    assert (killer["bounty"], killer["ready_at"] - world.now) == (622, 30)
