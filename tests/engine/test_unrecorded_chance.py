"""Sacrifices, drops and the gacha, where no recording reaches. The figures are the rule book's."""

import math
from dataclasses import replace

import pytest

from kamigym import transactions as tx
from kamigym.ecs import ids
from kamigym.world.rules.codes import NOBODY, State
from kamigym.world.rules.counters import Mark
from kamigym.world.state.core_rows import to_words
from tests.full import (
    RULESET,
    at,
    catalog_of,
    grant,
    ids_in,
    make_full,
    party,
    refusal,
    succeed,
)
from tests.support import held, world_of

MUSU, EGG, DAY_S = 1, 21003, 86_400
LAPSED = "Blockhash unavailable. Contact admin"


@pytest.fixture
def env():
    return make_full(validate=False)


def test_a_sacrifice_returns_the_equipment_and_destroys_the_kami(env):
    succeed(env, tx.Equip(1, 30020), tx.StartHarvest(2, 2), tx.Sacrifice(1))
    kami = world_of(env).kamis[0]

    assert (kami["owner"], kami["state"], held(env, 30020)) == (NOBODY, State.DEAD, 3)
    assert [refusal(env, tx.Sacrifice(index)) for index in (1, 2, 9, 9999)] == [
        *("kami not urs", "kami must be resting", "kami not urs", "kami does not exist")
    ]
    assert refusal(env, tx.RevealDrops(ids_in(env, "commits"))) == "not reveal entity"


def known_hash(env, block_hash):
    """Fix the hash of the first commit's block, as a recording does."""
    world = world_of(env)
    larger = world.resized(catalog_of(env), block_hashes=1)
    env._batch.bind(0, replace(env._batch.setup, template=larger.copy()), larger)
    world_of(env).block_hashes[0] = world.commits[0]["block"], (to_words(block_hash),)


def winner(drops, block_hash, commit, roll):
    weights = [2 ** (exponent - 1) if exponent else 0 for _, exponent in drops]
    point = ids.hashed(ids.hashed(block_hash, commit), roll) % sum(weights)
    return next(item for n, (item, _) in enumerate(drops, 1) if sum(weights[:n]) > point)


@pytest.mark.parametrize(
    ("number", "table"),
    [(1, "normal"), (19, "normal"), (20, "uncommon"), (21, "normal"), (40, "uncommon"), (100, "rare")],
)
def test_every_twentieth_and_hundredth_sacrifice_rolls_on_a_better_table(env, number, table):
    pity = catalog_of(env).clauses.marks.index(Mark("PITY"))
    world_of(env).marks[0, pity] = number - 1
    succeed(env, tx.Sacrifice(1))
    (commit,) = ids_in(env, "commits")
    known_hash(env, number)
    prize = winner(RULESET.sacrifice_tables[table], number, commit, 0)
    before = held(env, prize)
    succeed(env, tx.RevealSacrifices([commit]))

    assert (held(env, prize), world_of(env).marks[0, pity], ids_in(env, "commits")) == (
        before + 1,
        number,
        [],
    )


EGG_DROPS = next(item for item in RULESET.items if item.index == EGG).effects[0].drops


def hatched(env):
    return [held(env, item) for item, _ in EGG_DROPS]


def test_a_reveal_stops_at_5000_rolls_and_the_split_changes_nothing(env):
    grant(env, EGG, 5020)
    succeed(env, tx.UseAccountItem(EGG, 5020))
    (commit,) = ids_in(env, "commits")
    known_hash(env, 7)
    winners = [winner(EGG_DROPS, 7, commit, roll) for roll in range(5020)]

    succeed(env, tx.RevealDrops([commit]))
    assert hatched(env) == [winners[20:].count(item) for item, _ in EGG_DROPS]
    succeed(env, tx.RevealDrops([commit]))
    assert hatched(env) == [winners.count(item) for item, _ in EGG_DROPS]
    assert ids_in(env, "commits") == []


@pytest.mark.parametrize("descending", [False, True])
def test_the_lowest_id_is_revealed_first_in_whatever_order_it_is_named(env, descending):
    grant(env, EGG, 8000)
    succeed(env, tx.UseAccountItem(EGG, 4000), tx.UseAccountItem(EGG, 4000))
    commits = ids_in(env, "commits")
    assert refusal(env, tx.RevealDrops([*commits, commits[0]])) == "LibArray: detected duplicate in array"
    succeed(env, tx.RevealDrops(sorted(commits, reverse=descending)))

    assert (ids_in(env, "commits"), sum(hatched(env))) == ([max(commits)], 5000)


def test_drops_fall_as_often_as_their_weights_say(env):
    grant(env, EGG, 40_000)
    succeed(env, tx.UseAccountItem(EGG, 40_000))
    succeed(env, *[tx.RevealDrops(ids_in(env, "commits"))] * 8)
    weights = [256, 256, 64, 64, 16, 16, 8, 2]

    for count, weight in zip(hatched(env), weights, strict=True):
        expected = 40_000 * weight / sum(weights)
        assert abs(count - expected) < 4 * math.sqrt(expected)


@pytest.mark.parametrize(("blocks", "reason"), [(0, LAPSED), (1, ""), (256, ""), (257, LAPSED)])
@pytest.mark.parametrize(
    ("commit", "reveal"),
    [
        (tx.UseAccountItem(EGG), tx.RevealDrops),
        (tx.MintKamis(), tx.RevealKamis),
        (tx.Sacrifice(1), tx.RevealSacrifices),
    ],
)
def test_a_commit_can_be_revealed_in_the_next_256_blocks(env, commit, reveal, blocks, reason):
    committed_at = world_of(env).now
    succeed(env, commit)
    assert refusal(at(env, committed_at + 2 * blocks), reveal(ids_in(env, "commits"))) == reason


def test_lapsed_commits_never_block_new_ones(env):
    grant(env, EGG, 100)
    rows = len(world_of(env).commits)
    succeed(env, *[tx.UseAccountItem(EGG)] * rows)
    gas_wei = env.statement().gas_wei
    assert "holds no more" in refusal(env, tx.UseAccountItem(EGG))
    assert (held(env, EGG), env.statement().gas_wei) == (100 - rows, gas_wei)
    succeed(env, tx.Wait(600), *[tx.UseAccountItem(EGG)] * rows)
    succeed(env, tx.RevealDrops(ids_in(env, "commits")))
    assert sum(hatched(env)) == rows


def test_each_mint_claims_a_kami_of_the_pool_even_if_it_lapses(env):
    grant(env, 10, 20)
    succeed(env, tx.MintKamis(5))
    succeed(env, tx.RevealKamis(ids_in(env, "commits")), tx.MintKamis(3), tx.Wait(600))

    assert len(party(env)) == 8 + 5
    for transaction in (tx.MintKamis(1), tx.RerollKamis([1]), tx.BuyAtAuction(10), tx.BuyAtAuction(11)):
        assert refusal(env, transaction) == "gacha pool exhausted"


@pytest.mark.parametrize(
    ("since_s", "pause", "price"),
    [
        (864_000, (0, 0), 80_929),
        (964_000, (500_000, 600_000), 80_929),
        (964_000, (864_000, 2_000_000), 80_929),
        (864_000, (900_000, 2_000_000), 80_929),
        (300 * DAY_S, (0, 0), None),
    ],
)
def test_an_auctions_price_stands_still_in_a_pause_and_has_no_floor(env, since_s, pause, price):
    world = world_of(env)
    start, world.auctions_have_buyers = world.now - since_s, False
    world.auctions[0] = 300, start, (start + pause[0], start + pause[1])

    assert refusal(env, tx.BuyAtAuction(10, 3)) == ("" if price else "LibAuction: negative GDA cost")
    assert held(env, MUSU) == 400_000 - (price or 0)


def test_a_drawn_worlds_ticket_never_falls_below_its_target_price(env):
    succeed(at(env, world_of(env).now + 50 * DAY_S), tx.BuyAtAuction(10))
    assert held(env, MUSU) == 400_000 - 32_000
