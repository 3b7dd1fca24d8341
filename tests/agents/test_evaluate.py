import threading
from collections import namedtuple
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
import torch

import kamigym
from kamigym.agents import network
from kamigym.agents.scripted import Scripted
from kamigym.evaluation.running import evaluate_in
from tests.support import ID, command, make, play_randomly

FORMAT_1 = Path(__file__).parents[1] / "samples" / "checkpoint-1"
SHORT = {"horizon_days": 0.3}
SMALL = kamigym.Scenario.load("default").replace(party={"kamis": 2})
Pair = namedtuple("Pair", "steps nothing")


def by_hand(policy, seeds, **keywords):
    env, profits_wei = gym.make(ID, **SHORT | keywords), []
    for seed in seeds:
        (observation, info), ends = env.reset(seed=seed), ()
        while not any(ends):
            observation, _, *ends, info = env.step(policy(observation, info["action_mask"]))
        profits_wei.append(env.unwrapped.statement().profit_wei)
    return profits_wei


class Rotation:
    """It depends on all that it has done, and its episodes differ in length."""

    def __init__(self):
        self.lock, self.sum = threading.Lock(), 0  # a lock cannot be copied

    def __call__(self, observation, mask):
        legal = np.flatnonzero(mask)
        self.sum += (action := int(legal[self.sum % len(legal)])) + 1
        return action


class BatchedRotation:
    def __init__(self, pack=np.array, unpack=np.array):
        self.pack, self.unpack, self.sizes = pack, unpack, []

    def batch(self, observations, masks, memory):
        assert masks.dtype == bool and len(observations["party"]) == len(masks)
        sums = np.zeros(len(masks), int) if memory is None else self.unpack(memory)
        actions = [legal[n % len(legal)] for n, legal in zip(sums, map(np.flatnonzero, masks), strict=True)]
        self.sizes.append(len(masks))
        return actions, self.pack(sums + actions + 1)


@pytest.mark.parametrize(
    ("agent", "keywords"),
    [
        ("idle", {}),
        ("scripted", {"verbs": "full", "mask_in_obs": True}),
        ("scripted", {"max_episode_steps": 7, "obs_mode": "flat", "mask_in_obs": True}),
        ("pretrained", {}),
        (FORMAT_1, {"obs_mode": "flat", "horizon_days": 0.1}),
    ],
)
def test_a_batch_of_any_size_earns_what_single_envs_do(agent, keywords):
    expected = by_hand(kamigym.load_agent(agent), range(3, 8), **keywords)
    for num_envs in (1, 2, 256):
        assert kamigym.evaluate(agent, 5, 3, num_envs=num_envs, **SHORT | keywords).profits_wei == expected


def test_the_network_rounds_a_row_in_a_batch_as_it_does_alone():
    arrays = kamigym.load_agent("pretrained").arrays
    observations = np.array([step[0] for step in play_randomly(make(obs_mode="flat"), 70, 0)])
    alone = [network.forward(np, arrays, row[None])[0][0] for row in observations]
    assert np.array_equal(network.forward(np, arrays, observations)[0], alone)


@pytest.mark.parametrize("name", ["random", "pretrained", "apprentice"])
def test_the_command_gives_the_same(name):
    printed = command("eval", "--agent", name, "--episodes", 3, "--seed", 5, "--horizon-days", 0.3, "--json")
    result = kamigym.evaluate(name, 3, 5, **SHORT)
    assert printed.json["mean_profit_wei"] == result.mean_profit_wei == sum(result.profits_wei) // 3
    assert (printed.json["ci95_wei"], result.seeds) == (result.ci95_wei, range(5, 8))


def test_an_object_plays_one_world_after_another_and_a_class_starts_each_anew():
    kept, fresh = (kamigym.evaluate(agent, 3, **SHORT).profits_wei for agent in (Rotation(), Rotation))
    assert kept == by_hand(Rotation(), range(3))
    assert kept != fresh == [by_hand(Rotation(), [seed])[0] for seed in range(3)]


@pytest.mark.parametrize(
    ("pack", "unpack"),
    [
        (np.array, np.array),
        (torch.tensor, torch.Tensor.numpy),
        (lambda sums: [{"sum": each} for each in sums], lambda rows: np.array([row["sum"] for row in rows])),
        (lambda sums: {"deep": (Pair(sums, None),)}, lambda memory: memory["deep"][0].steps),
    ],
    ids=["array", "tensor", "list", "nested"],
)
def test_a_row_of_memory_stays_with_its_world_when_others_end(pack, unpack):
    policy, days = BatchedRotation(pack, unpack), {"horizon_days": 2}
    batched = kamigym.evaluate(policy, 7, num_envs=4, **days)
    assert batched == kamigym.evaluate(Rotation, 7, **days)
    assert len(set(policy.sizes)) > 2


def test_a_policy_that_has_only_batch_plays_a_single_env_too():
    env, policy = gym.make(ID, **SHORT), kamigym.load_agent(f"{__name__}:BatchedRotation")
    wrapped = gym.wrappers.RecordEpisodeStatistics(env)
    assert evaluate_in(wrapped, policy, range(2)) == kamigym.evaluate(Rotation, 2, **SHORT)
    assert wrapped.episode_count == 2


def test_dict_actions_are_batched():
    env, space = make(action_mode="dict"), gym.make(ID, action_mode="dict").action_space
    wait = env.encode(kamigym.transactions.Wait(3600))

    class Waits:
        def batch(self, observations, masks, memory):
            return {key: np.array([wait[key]] * len(masks["verb"])) for key in space}, None

    batched = kamigym.evaluate(Waits(), 3, action_mode="dict", **SHORT)
    assert batched.profits_wei == by_hand(lambda *_: wait, range(3), action_mode="dict")


def test_a_batch_that_would_skip_the_policys_own_choice_is_not_used():
    class Lazy(Scripted):
        def __call__(self, observation, mask):
            return 9

    class Forwarding:
        __call__ = Lazy.__call__

        def __getattr__(self, name):
            return getattr(Scripted(), name)

    class Unrelated(Lazy):
        def batch(self, size):
            raise AssertionError

    expected = by_hand(Lazy(), range(2))
    assert [kamigym.evaluate(each, 2, **SHORT).profits_wei for each in (Lazy(), Forwarding())] == [
        expected
    ] * 2
    with pytest.warns(UserWarning, match="not used"):
        assert kamigym.evaluate(Unrelated(), 2, **SHORT).profits_wei == expected


@pytest.mark.parametrize("policy", [Scripted(), Scripted().__call__], ids=["batched", "alone"])
def test_each_episode_gets_its_scenario_at_any_batch_size(policy):
    scenarios = ["predators", SMALL, "default"]

    def drawn(rng):
        return scenarios[rng.integers(3)]

    in_turn = [by_hand(policy, [10 + n], scenario=scenarios[n % 3])[0] for n in range(5)]
    for scenario, expected in ((scenarios, in_turn), (drawn, by_hand(policy, range(10, 15), scenario=drawn))):
        assert kamigym.evaluate(policy, 5, 10, num_envs=2, scenario=scenario, **SHORT).profits_wei == expected
    with pytest.warns(UserWarning, match="first 1 of 3"):
        kamigym.evaluate(policy, 1, scenario=scenarios, **SHORT)


def test_a_batch_gives_the_same_curves_and_reports_progress_on_the_way():
    env, batched, alone, reports = gym.make(ID, **SHORT), [], [], []
    evaluate_in(env, Scripted(), range(6), reports.append, batched, num_envs=4)
    evaluate_in(env, Scripted().__call__, range(6), curves=alone)
    assert [curve.tolist() for curve in batched] == [curve.tolist() for curve in alone]
    assert (reports == sorted(reports), set(reports)) == (True, set(range(7)))


def returning(make_result):
    return type("Policy", (), {"batch": lambda self, observations, masks, memory: make_result(len(masks))})


@pytest.mark.parametrize(
    ("agent", "keywords", "message"),
    [
        ("idle", {"episodes": 0}, "episodes"),
        ("idle", {"episodes": 2, "seed": 2**32 - 1}, "episodes"),
        ("idle", {"seed": -1}, "seed"),
        ("idle", {"num_envs": 0}, "num_envs"),
        ("idle", {"horizon": 1}, "Did you mean 'horizon_days'"),
        ("idle", {"scenario": []}, "empty"),
        ("idle", {"action_mode": "dict"}, "discrete"),
        ("pretrained", {"verbs": "full"}, 'verbs="core"'),
        (3, {}, "must be a function"),
        (returning(lambda count: np.zeros(count, int)), {}, "pair"),
        (returning(lambda count: (np.zeros(count + 1, int), None)), {}, "actions of batch.*2 worlds"),
        (returning(lambda count: (np.zeros(count), None)), {}, "integers"),
        (returning(lambda count: (np.full(count, 999), None)), {}, "999"),
        (returning(lambda count: (np.zeros(count, int), 5)), {}, "memory of batch.*int"),
    ],
)
def test_bad_input_is_named(agent, keywords, message):
    with pytest.raises(kamigym.ConfigError, match=message):
        kamigym.evaluate(agent, **{"episodes": 2} | keywords)


def test_a_lead_needs_the_same_seeds():
    first, second = (kamigym.evaluate("idle", 2, seed, **SHORT) for seed in (0, 1))
    with pytest.raises(kamigym.ConfigError, match="same seeds"):
        first.lead_over(second)
