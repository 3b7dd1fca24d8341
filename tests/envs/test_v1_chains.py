"""The v1 actions of several transactions, on a fork and on Live."""

import contextlib
from collections import Counter

import gymnasium as gym
import numpy as np
import pytest

import kamigym
from kamigym import transactions as tx
from kamigym.chain.rpc.networks import most_wei
from kamigym.ecs import ids
from kamigym.spaces.layouts import CORE_V1, in_units
from kamigym.spaces.watching import LOOK_S
from tests.envs.test_fork import assert_same_step
from tests.support import held, scenario_file, world_of

MUSU, SHARD, SHARD_WEI = 1, 103, 10**13
ACTIONS = {entry: action for action, entry in enumerate(CORE_V1.entries)}
REFUEL, TO_SHOP, LONG_WATCH = ACTIONS["refuel",], ACTIONS["travel", "shop"], ACTIONS["watch", 28_800]
START_ALL = ACTIONS["batch", "start_ready"]
HERD = """
[party]
kamis = 25
level = [5, 15]
rooms = [2]
items = { MUSU = 20_000, "Gakki Cookie Sticks" = 30 }

[[rivals]]
kamis = 2
rooms = [2]

[[rivals]]
style = "predator"
level = 15
kamis = 1
builds = ["predator"]
rooms = [2]
"""
SHARES = {"batch": 6, "watch": 4, "refuel": 3, "travel": 1, "wait": 1, "use_item": 1}


def mixed_action(mask, random):
    legal = {verb: [action for action in CORE_V1.ranges[verb] if mask[action]] for verb in SHARES}
    verb = random.choice([verb for verb, share in SHARES.items() if legal[verb] for _ in range(share)])
    return int(random.choice(legal[verb]))


def sent(counters):
    return +Counter(counters["transactions"])


@pytest.mark.slow
def test_a_fork_gives_the_simulators_steps(tmp_path):
    keywords = {"scenario": scenario_file(tmp_path, HERD), "obs_mode": "flat"}
    sim, random = gym.make("KamiBench-Sim-v1", **keywords).unwrapped, np.random.default_rng(0)
    longest, cut_watches = Counter(), 0
    with gym.make("KamiBench-Fork-v1", **keywords).unwrapped as fork:
        assert np.array_equal(fork.reset(seed=0)[0], sim.reset(seed=0)[0])
        for _ in range(60):
            action, before = mixed_action(sim.action_masks(), random), sent(sim.counters())
            step, (verb, *arguments) = sim.step(action), CORE_V1.entries[action]
            assert_same_step(fork.step(action), step)
            longest[verb] = max(longest[verb], (sent(sim.counters()) - before).total())
            cut_watches += verb == "watch" and step[4]["elapsed"] < arguments[0]
        assert (fork.statement(), fork.counters()) == (sim.statement(), sim.counters())
    assert (longest["batch"], longest["refuel"] > 1, longest["travel"] > 1) == (3, True, True)
    assert (cut_watches > 0, sent(sim.counters())["claim_withdrawal"] > 0) == (True, True)


def test_a_fork_has_the_simulators_room_for_receipts(tmp_path):
    keywords = {"scenario": scenario_file(tmp_path, '[party]\nitems = { "Ether Shard" = 99 }')}
    sim = gym.make("KamiBench-Sim-v1", obs_mode="flat", **keywords).unwrapped
    with gym.make("KamiBench-Fork-v1", obs_mode="flat", **keywords).unwrapped as fork:
        fork.reset(seed=0), sim.reset(seed=0)
        for _ in range(5):
            step = sim.submit(tx.WithdrawToOperator(SHARD, 10))
            assert_same_step(fork.submit(tx.WithdrawToOperator(SHARD, 10)), step)
        assert (step[4]["status"], fork.action_masks()[REFUEL]) == ("rejected", False)


@pytest.mark.slow
def test_a_shared_fork_gives_the_simulators_steps(tmp_path):
    scenario = scenario_file(tmp_path, HERD.replace("kamis = 25", "kamis = 12"))
    keywords = {"scenario": scenario, "num_agents": 2, "obs_mode": "flat", "spaces": "v1"}
    sim, random = kamigym.parallel_env(**keywords), np.random.default_rng(0)
    with contextlib.closing(kamigym.parallel_env("fork", **keywords)) as fork:
        np.testing.assert_equal(fork.reset(seed=0), sim.reset(seed=0))
        for _ in range(70):
            actions = {name: mixed_action(sim.action_masks(name), random) for name in sim.agents}
            ours, theirs = sim.step(actions), fork.step(actions)
            for info in theirs[4].values():
                info["tx_hash"] = ""
            np.testing.assert_equal(theirs, ours)
        for name in sim.agents:
            assert (fork.statement(name), fork.counters(name)) == (sim.statement(name), sim.counters(name))
            assert sent(sim.counters(name)).keys() >= {"start", "move", "swap", "withdraw_to_operator"}


@pytest.fixture
def herd(start_net, tmp_path):
    return start_net(scenario_file(tmp_path, HERD))


@contextlib.contextmanager
def live(net, **keywords):
    with gym.make("KamiBench-Live-v1", rpc_url=net.url, obs_mode="flat", **keywords).unwrapped as env:
        env.reset()
        yield env


def test_live_refuel_fuels_an_operator_who_has_less_than_the_reserve(net):
    net.give(0, MUSU, 50_000)
    with live(net) as env:
        env.step(START_ALL)
        observation, *_, info = env.step(REFUEL)
        (shards,) = in_units(observation)["fuel"]["in_portal"].astype(int).tolist()
        assert (info["status"], net.nonce(), held(env, SHARD), shards > 50) == ("success", 3, 0, True)
        assert not env.action_masks()[REFUEL]
    net.pass_time(43_200)
    low_wei, paid_wei = 2 * most_wei(tx.ClaimWithdrawal.spec.gas.limit), net.fees_wei()
    net.rpc.ask("anvil_setBalance", net.player["operator"], hex(low_wei))
    with pytest.warns(UserWarning, match="a session needs"), live(net) as env:
        observation, *_, info = env.step(REFUEL)
        assert (info["status"], in_units(observation)["fuel"]["receipts"][0]) == ("success", 0), info[
            "reason"
        ]
        assert net.balance_wei() == low_wei + shards * SHARD_WEI - (net.fees_wei() - paid_wei)
        assert env.statement().transfers_wei == 0


def test_a_live_batch_of_25_pays_for_three_transactions_and_a_watch_ends_early(herd):
    with live(herd) as env:
        observation, *_, info = env.step(START_ALL)
        assert (info["reason"], in_units(observation)["totals"]["harvesting"][0]) == ("", 25)
        assert [transaction["hash"] for transaction in herd.sent()][2:] == [info["tx_hash"]]
        assert (env.statement().gas_wei, sent(env.counters())) == (herd.fees_wei(), {"start": 3})
        assert env.counters()["decisions"] == 1

        assert 300 <= env.step(ACTIONS["watch", 300])[4]["elapsed"] < 300 + LOOK_S
        sleeps = []

        def sleep_while_a_kami_is_hurt(seconds):
            sleeps.append(seconds)
            if len(sleeps) == 3:
                full = int(world_of(env).kamis[world_of(env).kami_row(25)]["stats"][0][0])
                herd.write(ids.kami(25), stat_health=(full, 0, 0, 1))
            herd.pass_time(seconds)

        kamigym.envs.live.time.sleep = sleep_while_a_kami_is_hurt  # on the fixture's stand-in for `time`
        observation, *_, info = env.step(LONG_WATCH)
        assert (sleeps, info["status"]) == ([LOOK_S] * 3, "waited")
        assert in_units(observation)["herd"]["endangered"][0] == 1


@pytest.mark.filterwarnings("ignore:Limits.wei_per_run leaves less")
def test_live_travel_stops_half_way_at_a_cap(net):
    move_wei = most_wei(tx.Move.spec.gas.limit)
    with live(net, dry_run=True) as env:
        moves = in_units(env.submit(tx.Wait())[0])["map"]["moves"]
        far = ACTIONS["travel", int(np.flatnonzero(moves == 4)[0])]
    with live(net, limits=kamigym.Limits(wei_per_run=move_wei * 5 // 4)) as env:
        observation, *_, info = env.step(far)
        assert (info["status"], "Limits.wei_per_run leaves" in info["reason"]) == ("success", True)
        assert 0 < net.nonce() == sent(env.counters())["move"] < 4
        assert info["tx_hash"] == net.sent()[-1]["hash"]
        assert env.statement().gas_wei == net.fees_wei() <= move_wei * 5 // 4
        assert not env.action_masks()[CORE_V1.ranges["travel"]].any()
        nonce, room = net.nonce(), in_units(observation)["here"]["room"][0]
        observation, *_, info = env.step(ACTIONS["watch", 300])
        assert (info["status"], net.nonce(), in_units(observation)["here"]["room"][0]) == (
            "waited",
            nonce,
            room,
        )
