"""Snapshot files."""

import gzip
import json
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

import kamigym
from kamigym import transactions as tx
from kamigym.ecs import ids
from kamigym.transactions import StartHarvest, UseItem, Wait
from kamigym.world.rules.catalog import bundled_catalog
from kamigym.world.rules.ruleset import bundled_ruleset
from kamigym.world.snapshots.snapshot import Origin, save_snapshot
from tests.chain.net import FORK
from tests.support import BUSY, ID, command, game_state, held, make, play_randomly, world_of

POTION = next(item.index for item in bundled_ruleset().items if item.name == "Grace Potion")
SAMPLE = Path(__file__).parent.parent / "samples" / "snapshot-1.json.gz"
SAMPLE_2 = SAMPLE.with_name("snapshot-2.json.gz")


def in_mid_game():
    """An env with something in every table of the full game."""
    env = make(scenario=BUSY, verbs="full", obs_mode="flat", horizon_days=None, rivals="idle")
    world, catalog = world_of(env), bundled_catalog()
    world.auctions_have_buyers = False  # as on a chain
    for item in (10, 30010, 6003):
        world.inventory[0, catalog.item_rows[item]] = 2
    world.accounts[0]["room"] = 85
    for transaction in (
        *(tx.AcceptQuest(1), tx.CompleteQuest(1), tx.AcceptQuest(2), tx.Contribute(7, 1)),
        *(tx.Equip(1, 30010), tx.Sacrifice(2), tx.MintKamis(1), tx.UseAccountItem(21003)),
        *(tx.CreateTrade((1,), (500,), (11304,), (2,)), tx.WithdrawToOperator(103, 10), tx.BuyAtAuction(11)),
    ):
        assert env.submit(transaction)[-1]["status"] == "success", transaction
    return env


def save(env, path):
    world, catalog = world_of(env), env._batch.setup.catalog
    wallets = {name: int(world.ledgers[0][name]) for name in ("owner_wei", "operator_wei")}
    origin = Origin(chain_id=1, world="0x1", block=world.now // 2 - 1, account="0x1", **wallets)
    save_snapshot(path, origin, world.resized(catalog, from_chain=True), catalog)


def test_a_snapshot_keeps_quests_trades_commits_and_the_gacha(tmp_path):
    env = in_mid_game()
    save(env, tmp_path / "world.json")
    loaded = make(scenario=tmp_path / "world.json", verbs="full", obs_mode="flat", horizon_days=None)

    assert game_state(loaded) == game_state(env)
    assert np.array_equal(loaded._batch.result.observations, env._batch.result.observations)
    assert np.array_equal(loaded.action_masks(), env.action_masks())
    assert loaded.statement().quests == 0  # what was complete at the start earns nothing


def test_a_snapshot_of_format_2_opens():
    env = make(scenario=SAMPLE_2, verbs="full", objective="quests")
    legal = {type(env.decode(action)) for action in np.flatnonzero(env.action_masks())}
    assert {tx.DropQuest, tx.RevealDrops, tx.RevealKamis, tx.RevealSacrifices, tx.Unequip} <= legal
    assert {tx.CancelTrade, tx.ExecuteTrade, tx.CancelWithdrawal, tx.Contribute} <= legal


@pytest.mark.parametrize(
    ("place", "value", "words"),
    [
        (["dealings", "gacha"], [1], "gacha's list"),
        (["dealings", "trades", 0, "maker"], "0x5", "0x5"),
        (["dealings", "commits", 0, "table"], "0x5", "names 5"),
        (["progress", "quests"], {"77777": {"accepted_at": 1}}, "names 77777"),
        (["kamis", 0, "wears"], 9, "names 9"),
    ],
)
def test_a_wrong_value_of_the_full_game_is_refused(tmp_path, place, value, words):
    with pytest.raises(kamigym.ConfigError, match=words):
        make(scenario=altered(SAMPLE_2, ["players", *place], value, tmp_path))


def altered(sample, place, value, folder):
    content = part = json.loads(gzip.decompress(sample.read_bytes()))
    for key in place[:-1]:
        part = part[key]
    part[place[-1]] = value
    (folder / "world.json").write_text(json.dumps(content))
    return folder / "world.json"


@pytest.mark.filterwarnings("ignore:A kami has a bonus")
def test_a_snapshot_holds_the_whole_world_for_the_twin_and_the_devnet(start_net, tmp_path):
    net, path = start_net(BUSY), tmp_path / "world.json.gz"
    net.write(ids.hashed("is.config", "KAMI_STANDARD_COOLDOWN"), value=90)
    net.give_bonus(1, "STAT_POWER_SHIFT", 7, "UPON_FULL_MOON")
    net.play(0, StartHarvest(1, net.node, taxer=net.owner(1), tax_bps=500))
    with net.live() as live:
        live.reset()
        play_randomly(live, 30, seed=1)
        net.give(0, POTION, 1)
        net.write(ids.kami(10), state="RESTING", Time_Next=0)
        net.play(0, UseItem(10, POTION))
        live.submit(Wait())
        result = command("snapshot", "--rpc-url", net.url, "--out", path, "--json").json
        twin, loaded = live.twin(0), make(scenario=path, obs_mode="flat", horizon_days=None)
    assert (result["block"], result["ruleset"]) == (net.head(), loaded.ruleset_fingerprint)
    assert loaded.ruleset_fingerprint == twin.ruleset_fingerprint != make().ruleset_fingerprint
    assert game_state(loaded) == game_state(twin)
    assert world_of(loaded).kamis["temporary"].any()
    assert (loaded.statement().spendable_wei, loaded.statement().profit_wei) == (net.balance_wei(), 0)
    with gym.make(FORK, scenario=path, obs_mode="flat", horizon_days=None).unwrapped as fork:
        for seed in (0, 1):
            assert np.array_equal(fork.reset(seed=seed)[0], live._batch.result.observations[0])
        assert world_of(fork).stray_bonuses.sum() == 7


def test_the_start_is_the_same_for_every_seed_and_the_rivals_play_on():
    envs = gym.make_vec(ID, 2, scenario=SAMPLE, obs_mode="flat")
    first, second = envs.reset(seed=0)[0]
    assert np.array_equal(first, second)
    busy, idle = make(scenario=SAMPLE), make(scenario=SAMPLE, rivals="idle")
    for env in (busy, idle):
        env.submit(Wait(8 * 3600))
    assert (world_of(busy).rival_transactions > 5, world_of(idle).rival_transactions) == (True, 0)


def test_a_snapshot_of_format_1_opens():
    env = make(scenario=SAMPLE)
    assert (len(world_of(env).kamis), held(env, 1), env.statement().seed_wei) == (
        23,
        39300,
        20306769657500000,
    )


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_that_an_editor_has_saved_again_gives_the_same_world(tmp_path, encoding):
    path = tmp_path / "my world"
    text = json.dumps(json.loads(gzip.decompress(SAMPLE.read_bytes())), indent=2, sort_keys=True)
    path.write_text(f"\n{text}\n", encoding=encoding, newline="\r\n")
    assert game_state(make(scenario=path)) == game_state(make(scenario=SAMPLE))


@pytest.mark.parametrize(
    ("place", "value", "words"),
    [
        (["format"], 4, "Upgrade kamigym"),
        (["origin"], None, "origin"),
        (["players", "kamis", 0, "level"], 10**6, "inconsistent"),
        (["players", "kamis", 0, "level"], -1, r"kamis\[0\].level"),
        (["players", "kamis", 0, "owner"], "0x1", "0x1"),
        (["players", "kamis", 0, "index"], 2, "twice"),
        (["players", "kamis", 0, "skills"], {"9": 1}, "names 9"),
        (["players", "kamis", 0, "harvest"], None, "without an owner or an active harvest"),
        (["players", "holders", 0, "account", "room"], 200, "inconsistent"),
        (["players", "listings"], [], "inconsistent"),
        (["ruleset", "rooms", 0, "index"], 10**9, "from 1 to 255"),
        (["ruleset", "config"], {}, "inconsistent"),
    ],
)
def test_a_file_with_a_wrong_value_is_refused(tmp_path, place, value, words):
    with pytest.raises(kamigym.ConfigError, match=words):
        make(scenario=altered(SAMPLE, place, value, tmp_path))


@pytest.mark.parametrize(
    ("content", "words"),
    [(SAMPLE.read_bytes()[:3000], "damaged"), (b'{"format": 1', "damaged"), (b'{"a": 1}', "not a snapshot")],
    ids=["cut-gzip", "cut-json", "other-json"],
)
def test_a_file_that_is_no_whole_snapshot_is_refused(tmp_path, content, words):
    (tmp_path / "world").write_bytes(content)
    with pytest.raises(kamigym.ConfigError, match=words):
        make(scenario=tmp_path / "world")
