"""The invariants of benchmarks/soak.py notice damage."""

import runpy

import pytest

from tests.docs.pages import ROOT
from tests.full import catalog_of
from tests.support import BUSY, make, play_randomly, world_of

broken = runpy.run_path(str(ROOT / "benchmarks" / "invariants.py"))["broken"]


@pytest.mark.parametrize(
    ("table", "field", "value", "words"),
    [
        ("kamis", "health", -1, "health is never negative"),
        ("kamis", "synced_at", 2**40, "in the future"),
        ("kamis", "bounty", 2**62, "bounties are absent or in range"),
        ("kamis", "power", 999, "cached stats"),
        ("kamis", "next_owned", 0, "accounts list their kamis"),
        ("nodes", "first_kami", -1, "nodes list their harvesters"),
        ("ledgers", "operator_wei", -1, "wallets"),
        ("ledgers", "gas", -(2**62), "gas is in range"),
        ("wake_ups", "at", 0, "overslept"),
    ],
)
def test_a_played_world_is_sound_until_it_is_damaged(table, field, value, words):
    env = make(scenario=BUSY)
    play_randomly(env, 50, 0)
    world, rules = world_of(env), catalog_of(env).rules
    assert broken(world, rules) == []
    getattr(world, table)[field] = value
    assert words in "\n".join(broken(world, rules))
