"""The compiled path of dict actions, against the Python one and against Gymnasium's own vector env."""

from collections import Counter

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AutoresetMode
from gymnasium.wrappers.vector import DictInfoToList

import kamigym
from kamigym import ConfigError
from kamigym.sim.step import Order
from kamigym.spaces import dict_actions
from kamigym.spaces.layouts import FULL
from tests.full import WHOLE, catalog_with_buyback, make_full, wander
from tests.support import BUSY, ID, world_of

ITEMS = [0, 1, 1, 103, 103, 10, 11, 100, 11301, 19001, 21003, 30001, 999_999, 2**32 - 1]
AMOUNTS = [0, 1, 1, 2, 50, 1000, 2**32, 2**62 - 1]


def drawn(space, hints, random):
    """Most values are hinted at or exist, and some are not."""
    action = {"batch": ((random.random(10) < 0.4) & ((hints["batch"] > 0) | (random.random() < 0.2))) * 1}
    for key in (key for key in space if key != "batch"):
        if key.startswith(("item", "amount", "min_out")):
            action[key] = random.choice(ITEMS if key.startswith("item") else AMOUNTS)
        elif hints[key] is not None and hints[key].any() and random.random() < 0.7:
            action[key] = random.choice(np.flatnonzero(hints[key]))
        else:
            action[key] = space[key].start + random.integers(min(space[key].n, 3000))
    return action


def hints_of_encodings(env):
    """What the masks are said to be: the values in the dict forms of the legal entries."""
    batch = env._batch
    masks = {key: np.zeros(box.shape, np.int8) for key, box in dict_actions.hint_space(FULL).items()}
    for transaction in batch.decode(0, np.flatnonzero(env.action_masks())):
        action = env.encode(transaction)
        masks["batch"] |= 2 * action["batch"]
        for key in {"verb", *list(FULL.forms.values())[action["verb"]].keys} & masks.keys() - {"batch"}:
            masks[key][action[key]] = 1
    return masks


def test_compiled_calls_and_masks_equal_those_made_in_python():
    decoded, hinted, played = Counter(), set(), Counter()
    for seed in range(3):
        env, random = make_full(seed, catalog_with_buyback()), np.random.default_rng(seed)
        twin = make_full(seed, catalog_with_buyback(), action_mode="dict")
        for step, entry in enumerate(wander(env, 120, seed, played)):
            if step % 20 == 0 or played[FULL.entries[entry][0]] == 1:
                twin.restore_state(state := env.clone_state())
                hints = {key: masks[0] for key, masks in twin._batch.dict_hints().items()}
                for key, expected in hints_of_encodings(twin).items():
                    assert np.array_equal(hints[key], expected), key
                hinted.update(np.flatnonzero(hints["verb"]))
                actions = [drawn(twin.action_space, hints, random) for _ in range(8)]
                for action in [*actions, twin.encode(env.decode(entry))]:
                    transaction = twin.decode(action)
                    orders, _ = twin._batch.dict_orders([dict_actions.as_row(action, FULL)])
                    assert (orders[0] == Order.EMPTY_SLOT) == (transaction is None), action
                    if transaction is not None:
                        ours, block = twin.step(action), world_of(twin).block.copy()
                        twin.restore_state(state)
                        assert data_equivalence(ours, twin.submit(transaction), exact=True), transaction
                        assert np.array_equal(block, world_of(twin).block), transaction
                        twin.restore_state(state)
                        decoded[action["verb"]] += 1
            env.step(entry)
    assert len(decoded) == len(hinted) == len(FULL.forms)


def stacked(actions):
    return {key: np.array([action[key] for action in actions]) for key in actions[0]}


def assert_same_infos(ours, theirs):
    assert [sorted(info) for info in ours] == [sorted(info) for info in theirs]
    assert data_equivalence(ours, theirs, exact=True)


@pytest.mark.parametrize("verbs", ["core", "full"])
@pytest.mark.parametrize("mode", AutoresetMode)
def test_infos_equal_those_of_gymnasiums_own_vector_env(mode, verbs):
    keywords = {"scenario": BUSY, "verbs": verbs, "action_mode": "dict", "horizon_days": 0.02}
    native = gym.make_vec(ID, 3, autoreset_mode=mode, **keywords)
    looped = gym.make_vec(ID, 3, "sync", {"autoreset_mode": mode}, **keywords)
    infos = native.reset(seed=0)[1]
    assert data_equivalence(infos, looped.reset(seed=0)[1], exact=True)
    native, looped, endings = DictInfoToList(native), DictInfoToList(looped), 0
    native.single_action_space.seed(0)
    infos = native.reset(seed=0)[1]
    for _ in range(40):
        actions = stacked([native.single_action_space.sample(mask=info["action_mask"]) for info in infos])
        (*ours, infos), (*theirs, expected) = native.step(actions), looped.step(actions)
        assert data_equivalence(ours, theirs, exact=True)
        assert_same_infos(infos, expected)
        ended = ours[2] | ours[3]
        endings += 0 < ended.sum() < 3
        if mode is AutoresetMode.DISABLED and ended.any():
            fresh, expected = (envs.reset(options={"reset_mask": ended})[1] for envs in (native, looped))
            assert_same_infos(fresh, expected)
            infos = [new or old for new, old in zip(fresh, infos, strict=True)]
    assert endings


def test_each_world_reads_its_actions_by_its_own_scenario():
    scenarios, random = [WHOLE, "questing", "default"], np.random.default_rng(0)
    keywords = {"verbs": "full", "action_mode": "dict", "validate": False, "horizon_days": None}
    envs = DictInfoToList(gym.make_vec(ID, 3, scenario=scenarios, **keywords))
    singles = [gym.make(ID, scenario=scenario, **keywords).unwrapped for scenario in scenarios]
    infos = envs.reset(seed=0)[1]
    for seed, single in enumerate(singles):
        single.reset(seed=seed)
    for _ in range(60):
        actions = [drawn(envs.single_action_space, info["action_mask"], random) for info in infos]
        infos = envs.step(stacked(actions))[-1]
        for single, action, info in zip(singles, actions, infos, strict=True):
            transaction = single.decode(action)
            expected = (single.submit(transaction) if transaction else single.step(action))[-1]
            np.testing.assert_equal(info, expected)


def test_each_agent_of_a_shared_world_reads_its_own_slots():
    keywords = {"num_agents": 3, "scenario": BUSY, "verbs": "full", "action_mode": "dict"}
    envs, random = kamigym.vector_parallel_env(2, **keywords), np.random.default_rng(0)
    envs.reset(seed=0)
    world = kamigym.parallel_env(**keywords)
    infos, statuses = world.reset(seed=1)[1], Counter()
    for _ in range(60):
        actions = {n: drawn(world.action_space(n), infos[n]["action_mask"], random) for n in world.agents}
        empty = [name for name in actions if infos[name]["awake"] and not world.decode(name, actions[name])]
        infos, ours = world.step(actions)[-1], envs.step(stacked([stacked([*actions.values()])] * 2))[-1]
        assert empty == [name for name in infos if infos[name]["reason"] == "the action's slot is empty"]
        for agent, info in enumerate(infos.values()):
            statuses[info["status"]] += 1
            assert (ours["reason"][1, agent], ours["balance_wei"][1, agent]) == (
                info["reason"],
                info["balance_wei"],
            )
            np.testing.assert_equal(
                {k: ours["action_mask"][k][1, agent] for k in info["action_mask"]}, info["action_mask"]
            )
    assert statuses["success"] > 5


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"room": [0, 256]}, r"world 1: action\['room'\] must be a whole number from 0 to 255"),
        ({"seconds": [0, 60]}, r"world 0: action\['seconds'\] must be a whole number from 60"),
        ({"amount": np.array([0, 2**63], np.uint64)}, r"world 1: action\['amount'\]"),
        ({"kami": [0.0, 1.0]}, r"world 0: action\['kami'\]"),
        ({"kami": [True, False]}, r"world 0: action\['kami'\]"),
        ({"kami": [[0], [1]]}, r"world 0: action\['kami'\]"),
        ({"batch": [[0] * 10, [2] * 10]}, r"world 1: action\['batch'\] must be 10 zeros and ones"),
        ({"batch": [0, 1]}, r"world 0: action\['batch'\]"),
        ({"kami": [0]}, "each with 2 rows"),
        ({"kami": [[0], 1]}, "each with 2 rows"),
        ({"kamis": [0, 0]}, "action key 'kamis'"),
    ],
)
def test_a_bad_action_names_its_world_and_changes_nothing(change, message):
    envs = gym.make_vec(ID, 2, action_mode="dict")
    envs.reset(seed=0)
    with pytest.raises(ConfigError, match=message):
        envs.step(dict(envs.action_space.sample()) | change)
    assert [statement.elapsed_s for statement in envs.statements()] == [0, 0]


def test_a_bad_action_names_its_agent():
    envs = kamigym.vector_parallel_env(2, 3, action_mode="dict")
    envs.reset(seed=0)
    actions = envs.action_space.sample()
    actions["verb"][1, 2] = 12
    with pytest.raises(ConfigError, match=r"world 1, agent 2: action\['verb'\]"):
        envs.step(actions)


@pytest.mark.parametrize("dtype", [np.uint64, np.int32, object])
def test_any_array_of_whole_numbers_will_do(dtype):
    ranges = dict_actions.key_ranges(FULL)
    actions = {key: np.array([values[0], values[1]]) for key, values in ranges.items()}
    actions["batch"] = np.eye(2, 10, 3, int)
    rows = dict_actions.as_rows({key: array.astype(dtype) for key, array in actions.items()}, FULL, (2,))
    assert rows.tolist() == [[*(values[n] for values in ranges.values()), 8 << n] for n in range(2)]
