"""Snapshot files."""

import gzip
import json
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

import kamigym
from kamigym.ecs import ids
from kamigym.transactions import StartHarvest, UseItem, Wait
from kamigym.world.ruleset import bundled_ruleset
from tests.chain.net import FORK
from tests.support import BUSY, ID, command, game_state, held, make, play_randomly, world_of

POTION = next(item.index for item in bundled_ruleset().items if item.name == "Grace Potion")
SAMPLE = Path(__file__).parent.parent / "samples" / "snapshot-1.json.gz"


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
            assert np.array_equal(fork.reset(seed=seed)[0], live._result.observations[0])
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
        (["format"], 2, "Upgrade kamigym"),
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
    content = part = json.loads(gzip.decompress(SAMPLE.read_bytes()))
    for key in place[:-1]:
        part = part[key]
    part[place[-1]] = value
    (tmp_path / "world.json").write_text(json.dumps(content))
    with pytest.raises(kamigym.ConfigError, match=words):
        make(scenario=tmp_path / "world.json")


@pytest.mark.parametrize(
    ("content", "words"),
    [(SAMPLE.read_bytes()[:3000], "damaged"), (b'{"format": 1', "damaged"), (b'{"a": 1}', "not a snapshot")],
    ids=["cut-gzip", "cut-json", "other-json"],
)
def test_a_file_that_is_no_whole_snapshot_is_refused(tmp_path, content, words):
    (tmp_path / "world").write_bytes(content)
    with pytest.raises(kamigym.ConfigError, match=words):
        make(scenario=tmp_path / "world")
