"""Real money is opt-in, and secrets stay secret."""

import dataclasses
import json
import logging
import pickle
import traceback

import eth_account
import gymnasium as gym
import numpy as np
import psutil
import pytest

import kamigym
from kamigym import Limits
from kamigym.chain.account.reserve import _shopping_wei
from kamigym.chain.rpc.networks import YOMINET
from kamigym.chain.rpc.urls import SecretUrl
from kamigym.ecs import ids
from kamigym.spaces import table
from kamigym.transactions import (
    BurnItems,
    Buy,
    Liquidate,
    Move,
    StartHarvest,
    StopHarvest,
    Swap,
    TransferItems,
    UseItem,
    Wait,
)
from kamigym.transactions.calldata import from_calldata
from kamigym.world.rules.catalog import bundled_catalog
from tests.chain.net import FORK, LIVE
from tests.chain.proxy import SEND, Status, error
from tests.support import command, play_randomly

SWAP = Swap(item_in=1, item_out=103, amount=700, min_out=1)
API_KEY = "s3cr3tApiKey99"


def status(env, transaction):
    return env.submit(transaction)[4]["status"]


def reason(env, transaction):
    info = env.submit(transaction)[4]
    assert info["status"] == "rejected"
    return info["reason"]


def test_nothing_is_sent_on_yominets_chain_id_without_its_name(net, proxy, attach):
    with pytest.raises(kamigym.ConfigError, match="has chain id 31337"):
        attach(network="yominet")
    net.rpc.ask("anvil_setChainId", YOMINET.chain_id)
    keywords = {"rpc_url": proxy.url, "world": net.devnet.world}
    with pytest.raises(kamigym.ConfigError, match=r'real money\. To send there, pass network="yominet"'):
        attach(**keywords)
    assert "would succeed" in reason(attach(**keywords, dry_run=True), SWAP)
    assert proxy.count(SEND) == 0
    env = attach(**keywords, network="yominet")
    assert status(env, SWAP) == "success"
    ((sent, used),) = [(tx, int(tx["receipt"]["gasUsed"], 16)) for tx in net.sent()]
    assert (sent["maxFeePerGas"], sent["maxPriorityFeePerGas"], sent["gas"]) == (
        hex(2_500_000),
        "0x0",
        hex(1_400_000),
    )
    assert env.statement().gas_wei == 2_500_000 * (1_400_000 - (1_400_000 - used) * 9 // 10) + 1


def test_no_more_than_the_floor_price_is_offered(net, attach):
    net.rpc.ask("anvil_setNextBlockBaseFeePerGas", hex(10**9))
    net.pass_time(2)
    env = attach()
    assert (env.action_masks().sum(), "over the 2,500,000" in reason(env, SWAP)) == (len(table.WAITS_S), True)


def test_giving_things_away_needs_permission(net, attach):
    gifts = {
        "transfer": TransferItems([1], [5], net.owner(1)),
        "burn": BurnItems([11301], [1]),
        "tax": StartHarvest(1, net.node, taxer=net.owner(1), tax_bps=100),
        "liquidate_own": Liquidate(victim=1, killer=2),
    }
    with attach(validate=False) as env:
        for name, transaction in gifts.items():
            assert f"allow=[{name!r}]" in reason(env, transaction)
    env = attach(allow=[TransferItems, "burn", "tax"])
    assert [status(env, transaction) for transaction in gifts.values()] == ["success"] * 3 + ["rejected"]
    assert env.statement().earnings_wei < 0


def test_every_swap_sets_its_minimum(net, attach):
    net.give(0, 1, 90_000)
    assert status(attach(), Swap(1, 103, 90_000, 0)) == "success"
    assert from_calldata("system.pool", bytes.fromhex(net.sent()[0]["input"][2:])).min_out == 146


def test_the_caps_on_musu_hold_for_the_day_and_the_run_across_processes(net, attach):
    net.give(0, 1, 9000)
    limits = Limits(musu_per_day=1500, musu_per_run=2200)
    with attach(limits=limits) as env:
        assert not env.action_masks()[table.RANGES["swap"]].any()
        assert [status(env, SWAP) for _ in range(2)] == ["success"] * 2
    env = attach(limits=limits)
    assert "Limits.musu_per_day leaves 100" in reason(env, SWAP)
    net.pass_time(86_400)
    env.submit(Wait())
    assert status(env, SWAP) == "success"
    assert "Limits.musu_per_run leaves 100" in reason(env, SWAP)


@pytest.mark.parametrize("cap", ["wei_per_day", "wei_per_run"])
def test_gas_stays_under_its_cap(net, attach, cap):
    net.give(0, 1, 90_000)
    with pytest.warns(UserWarning, match=f"{cap} leaves 5,000,000,000,000 wei, and a session needs"):
        env = attach(limits=Limits(**{cap: 5e12}))
    statuses = [status(env, SWAP) for _ in range(8)]
    assert (statuses[0], f"Limits.{cap}" in reason(env, SWAP)) == ("success", True)
    assert 1e12 < net.fees_wei() <= 5e12


def test_enough_gas_is_kept_back_to_reach_feed_and_stop_every_harvester(net, attach):
    shopping_wei = _shopping_wei(bundled_catalog(), net.node)
    net.rpc.ask("anvil_setBalance", net.player["operator"], hex(7 * 10**13 + shopping_wei))
    env = attach()
    starts = [env.submit(StartHarvest(kami, net.node))[4] for kami in range(1, 6)]
    assert [info["status"] for info in starts] == ["success"] * 3 + ["rejected"] * 2
    assert "kept back" in starts[-1]["reason"]
    assert not env.action_masks()[table.RANGES["start"]].any()
    net.rpc.ask("anvil_setBalance", net.player["operator"], hex(4 * 10**13))
    net.write(ids.kami(1), stat_health=(100, 0, 0, 1))
    env.submit(Wait(3600))
    assert "kept back" in reason(env, SWAP)
    assert "kept back" in reason(env, UseItem(2, 11304))
    rescue = [UseItem(1, 11304), *map(StopHarvest, (1, 2, 3))]
    assert [status(env, transaction) for transaction in rescue] == ["success"] * 4


def test_limits_are_a_frozen_dataclass_of_whole_numbers():
    limits = dataclasses.replace(Limits(wei_per_run=1e20, wei_per_day=None), musu_per_day=np.int64(7))
    assert json.dumps(dataclasses.astuple(limits)) == f"[{10**20}, null, 1000000, 7, true]"
    assert {limits, Limits(**dataclasses.asdict(limits)), pickle.loads(pickle.dumps(limits))} == {limits}
    with pytest.raises(dataclasses.FrozenInstanceError):
        limits.wei_per_run = 1


@pytest.mark.parametrize(
    "keywords",
    [
        *({"wei_per_day": cap} for cap in (-1, 0.5, True, "5", 2**256, np.inf, np.nan)),
        {"keep_gas_to_stop": "no"},
    ],
)
def test_a_wrong_limit_is_refused(keywords):
    with pytest.raises(kamigym.ConfigError, match=next(iter(keywords))):
        Limits(**keywords)


@pytest.mark.quick
def test_keys_come_from_keystores_too(net, attach, monkeypatch, tmp_path):
    path = tmp_path / "operator.json"
    keystore = eth_account.Account.encrypt(net.player["operator_key"], "open up", kdf="pbkdf2", iterations=10)
    path.write_text(json.dumps(keystore), encoding="utf-8-sig")
    monkeypatch.delenv("KAMIGYM_OPERATOR_KEY")
    with pytest.raises(kamigym.ConfigError, match="Set KAMIGYM_KEYSTORE_PASSWORD"):
        attach(keystore=path)
    monkeypatch.setenv("KAMIGYM_KEYSTORE_PASSWORD", "wrong")
    with pytest.raises(kamigym.ConfigError, match="password is wrong"):
        attach(keystore=path)
    monkeypatch.setenv("KAMIGYM_KEYSTORE_PASSWORD", "open up")
    assert status(attach(keystore=path), SWAP) == "success"


def test_the_owners_key_alone_signs_only_what_an_owner_may(net, attach, monkeypatch):
    net.rpc.ask("anvil_setBalance", net.player["owner"], hex(10**15))
    monkeypatch.delenv("KAMIGYM_OPERATOR_KEY")
    monkeypatch.setenv("KAMIGYM_OWNER_KEY", f" {net.player['owner_key'][2:]}\n")
    env = attach(allow="transfer")
    assert "set KAMIGYM_OPERATOR_KEY" in reason(env, SWAP)
    assert status(env, TransferItems([1], [5], net.owner(1))) == "success"
    assert env.statement().gas_wei == 10**15 - net.balance_wei(net.player["owner"])


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("http://127.0.0.1:8545", "http://127.0.0.1:8545"),
        (f"https://rpc.example.org/v2/{API_KEY}", "https://***.example.org/***"),
        (f"https://{API_KEY}.example.org", "https://***.example.org"),
        (f"https://me:{API_KEY}@example.org:1?key={API_KEY}", "https://example.org:1/***"),
    ],
)
def test_a_url_shows_no_secret(url, shown):
    secret = SecretUrl(url)
    assert (secret, pickle.loads(pickle.dumps(secret)), secret.reveal()) == (shown, shown, url)
    assert API_KEY not in secret.scrubbed(f"bad {url}") + repr(vars(secret))


@pytest.mark.quick
def test_no_key_and_no_api_key_shows_anywhere(net, proxy, caplog, capfd, tmp_path, monkeypatch):
    caplog.set_level(logging.DEBUG)
    url, texts = f"{proxy.url}/v2/{API_KEY}?token={API_KEY}", []

    def note_failure(action):
        with pytest.raises(kamigym.KamiError) as failure:
            action()
        texts.append("".join(traceback.format_exception(failure.value)) + repr(failure.value))

    with gym.make(LIVE, rpc_url=url) as live, gym.make(FORK, rpc_url=url, rivals="idle") as fork:
        for env in (live, fork):
            env.reset(seed=0)
            texts += [
                repr(play_randomly(env.unwrapped, 5, seed=0)),
                repr(env),
                repr(env.spec),
                env.spec.to_json(),
            ]
            texts += [repr(vars(env.unwrapped)), repr(pickle.dumps(env.spec))]
        texts += [repr(vars(live.unwrapped._chain)), repr(vars(live.unwrapped._chain.mirror.rpc))]
        anvil = psutil.Process(fork.unwrapped._fork.point.sandbox.anvil.pid)
        texts += [repr(anvil.cmdline()), repr(anvil.environ())]
        with pytest.raises((kamigym.KamiError, TypeError, AttributeError)):
            pickle.dumps(live)
        assert command("snapshot", "--rpc-url", url, "--out", tmp_path / "world.json").code == 0
        texts.append(repr(command("doctor", "--rpc-url", url, "--episodes", 1, "--json")))
        proxy.rule = lambda request: error(f"the key {API_KEY} has expired")
        note_failure(lambda: live.step(0))
        proxy.rule = lambda request: (_ for _ in ()).throw(Status(403))
        note_failure(lambda: live.step(0))
    net.devnet.close()
    note_failure(gym.make(LIVE, rpc_url=f"{net.url}/{API_KEY}").reset)
    monkeypatch.setenv("KAMIGYM_OPERATOR_KEY", net.player["operator_key"] + "0")
    note_failure(gym.make(LIVE, rpc_url=url).reset)
    files = [path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()]
    everything = "".join([*texts, caplog.text, *capfd.readouterr()]).encode() + b"".join(files)
    assert (len(files) >= 2, "POST /v2/***" in caplog.text, API_KEY in min(proxy.paths)) == (True, True, True)
    key = net.player["operator_key"][2:]
    assert [
        secret for secret in (API_KEY.encode(), key.encode(), bytes.fromhex(key)) if secret in everything
    ] == []


def test_a_purchase_that_the_simulator_cannot_price_counts_as_all_the_musu(net, attach):
    net.write(net.owner(0), index_room=13)
    net.write(ids.listing(1, 11301), value=2**41)
    with pytest.warns(UserWarning, match="no model of listing of item 11301"):
        env = attach(limits=Limits(musu_per_day=1999))
    assert "may spend 2,000 MUSU" in reason(env, Buy(1, [11301], [1]))


def test_the_reserve_pays_for_fetching_food_for_a_starving_kami(net, attach):
    for item in (11301, 11304):
        net.give(0, item, 0)
    net.write(net.owner(0), index_room=2)
    net.write(ids.kami(1), level=1)
    net.play(0, StartHarvest(1, 2))
    net.write(ids.kami(1), stat_health=(100, 0, 0, 0))
    net.pass_time(3600)
    net.rpc.ask("anvil_setBalance", net.player["operator"], hex(28 * 10**12))
    with pytest.warns(UserWarning, match="Send ETH"):
        env = attach()
    assert "kept back" in reason(env, SWAP)
    rescue = Move(13), Buy(1, [11301], [1]), Move(2), UseItem(1, 11301), StopHarvest(1)
    assert [status(env, transaction) for transaction in rescue] == ["success"] * 5


def test_a_vector_envs_spec_hides_the_url_and_its_workers_get_it(net, proxy):
    url, spawning = f"{proxy.url}/{API_KEY}", {"context": "spawn"}
    envs = gym.make_vec(f"kamigym:{FORK}", 1, "async", spawning, rpc_url=url)
    envs.reset(seed=0)
    envs.close()
    assert (API_KEY in repr(envs.spec) + envs.spec.to_json(), proxy.paths) == (False, {f"/{API_KEY}"})
