import copy
import pickle
import subprocess
import sys
import warnings

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence

from kamigym import ConfigError
from kamigym import transactions as tx
from kamigym.sim import batch
from kamigym.spaces import table
from kamigym.world.state.world import World
from tests.support import BUSY, ID, IDS, game_state, make, play_randomly, scenario_file, world_of


@pytest.mark.parametrize("obs_mode", ["dict", "flat"])
@pytest.mark.parametrize("action_mode", ["discrete", "dict"])
@pytest.mark.parametrize("env_id", IDS)
def test_gymnasiums_checker_passes_without_warnings(env_id, action_mode, obs_mode):
    with warnings.catch_warnings(action="error"):
        env = gym.make(env_id, action_mode=action_mode, obs_mode=obs_mode)
        _, info = env.reset(seed=0)
        env.step(env.action_space.sample(mask=info["action_mask"]))
        check_env(env.unwrapped)


def test_importing_only_registers_and_playing_needs_no_learner_or_chain():
    code = f"""
import sys, gymnasium as gym, kamigym
assert "numba" not in sys.modules
env = gym.make("kamigym:{ID}")
env.reset(seed=0)
kamigym.load_agent("scripted")
print(sorted({{"torch", "web3", "matplotlib", "eth_abi"}} & set(sys.modules)))
"""
    assert (
        subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
        == "[]\n"
    )


def test_the_module_form_of_the_id_works_in_spawned_workers():
    envs = gym.make_vec(f"kamigym:{ID}", 2, vectorization_mode="async", vector_kwargs={"context": "spawn"})
    envs.reset(seed=0)
    assert envs.step(np.zeros(2, int))[-1]["status"].tolist() == ["waited"] * 2
    envs.close()


def test_info_keeps_its_keys_and_types():
    env = make(scenario=BUSY, validate=False)
    infos = [env.reset(seed=0)[1], *(env.step(action)[-1] for action in range(table.SIZE))]
    kinds = {
        "status": str,
        "reason": str,
        "elapsed": int,
        "tx_hash": str,
        "balance_wei": int,
        "action_mask": np.ndarray,
    }

    assert all({key: type(value) for key, value in info.items()} == kinds for info in infos)
    assert {info["status"] for info in infos} == {"waited", "success", "reverted", "rejected"}
    assert all(bool(info["reason"]) == (info["status"] in ("reverted", "rejected")) for info in infos)
    assert (infos[0]["action_mask"].dtype, env.action_masks().dtype) == (np.int8, bool)
    assert [type(part) for part in env.step(0)[1:4]] == [float, bool, bool]


@pytest.mark.parametrize("obs_mode", ["dict", "flat"])
def test_what_a_step_returns_is_never_reused(obs_mode):
    env = make(obs_mode=obs_mode)
    result = env.step(table.ACTIONS["start", 0])
    kept, mask = copy.deepcopy(result), env.action_masks()
    env.step(0)[-1]["action_mask"][:] = 0

    assert np.array_equal(env.action_masks(), mask)
    play_randomly(env, 10, 0)
    assert data_equivalence(result, kept, exact=True)


@pytest.mark.parametrize("action", [np.array(2), np.int8(2), np.uint64(2), np.array(2, np.int32)])
def test_numpy_actions_work(action):
    assert make().step(action)[-1]["elapsed"] == table.WAITS_S[2]


@pytest.fixture
def no_compiled_code(monkeypatch):
    return lambda: monkeypatch.setattr(batch, "step", lambda *_: pytest.fail("compiled code ran"))


@pytest.mark.parametrize(
    "action", [-1, table.SIZE, 2**70, 1.0, "wait", None, np.array([1]), True, tx.Wait()], ids=repr
)
def test_an_action_outside_the_space_is_named(no_compiled_code, action):
    env = make()
    no_compiled_code()
    with pytest.raises(ConfigError, match=f"from 0 to {table.SIZE - 1}") as error:
        env.step(action)
    assert repr(action) in str(error.value)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"verb": 99}, r"action\['verb'\].*0 to 11, not 99"),
        ({"vrb": 0}, "Did you mean 'verb'"),
        ({"batch": [2] * 10}, "zeros and ones"),
    ],
)
def test_a_dict_action_outside_the_space_is_named(no_compiled_code, change, message):
    env = make(action_mode="dict")
    no_compiled_code()
    with pytest.raises(ConfigError, match=message):
        env.step(env.encode(tx.Wait()) | change)


@pytest.mark.parametrize("build", [gym.make, gym.make_vec])
@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"senario": "default"}, "Unknown keyword 'senario'. Did you mean 'scenario'.*horizon_days"),
        ({"obs_mode": "image"}, "Unknown obs_mode 'image'.*dict, flat"),
        ({"valuation": "realized"}, "Did you mean 'realised'"),
        ({"validate": "no"}, "True or False"),
        ({"horizon_days": 0}, "horizon_days must be"),
        ({"horizon_days": float("nan")}, "horizon_days must be"),
        ({"scenario": 3}, "default, district, drift, kamibench, newcomer, predators"),
    ],
)
def test_a_wrong_keyword_is_named_with_the_choices(no_compiled_code, build, keywords, message):
    no_compiled_code()
    with pytest.raises(ConfigError, match=message):
        build(ID, **keywords)


def test_stepping_needs_a_reset():
    with pytest.raises(gym.error.ResetNeeded):
        gym.make(ID).unwrapped.step(0)


def test_a_policy_without_masks_still_reaches_the_horizon_exactly():
    env, elapsed_s, truncated = make(horizon_days=0.5), 0, False
    while not truncated:
        *_, truncated, info = env.step(table.ACTIONS["stop", 0])
        elapsed_s += info["elapsed"]
    assert elapsed_s == env.statement().elapsed_s == 43_200


def test_no_horizon_never_truncates():
    env = make(horizon_days=None)
    assert not any(env.submit(tx.Wait(28_800))[3] for _ in range(3 * 365))


@pytest.mark.parametrize("seed", [0, 2**63 - 1, 2**200])
def test_a_seed_fixes_the_episode_and_those_after_it(seed):
    runs = []
    for env in (make(seed), make(seed)):
        runs.append([play_randomly(env, 30, 0), env.reset(), play_randomly(env, 30, 0)])
    assert data_equivalence(*runs, exact=True)
    assert not data_equivalence(runs[0][0], runs[0][2])


def test_a_restored_state_repeats_the_future():
    env = make(scenario=BUSY)
    observation = play_randomly(env, 40, 0)[-1][0]
    state, future = env.clone_state(), play_randomly(env, 80, 1)
    other = make(5, scenario=BUSY)

    for target in (env, other):
        assert data_equivalence(
            target.restore_state(pickle.loads(pickle.dumps(state))), observation, exact=True
        )
        assert data_equivalence(play_randomly(target, 80, 1), future, exact=True)
    with pytest.raises(ConfigError, match="same scenario"):
        make().restore_state(state)


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copied_env_goes_on_alone(duplicate):
    env = gym.make(ID)
    env.reset(seed=3)
    play_randomly(env.unwrapped, 20, 0)
    other = duplicate(env)
    assert data_equivalence(
        play_randomly(other.unwrapped, 50, 1), play_randomly(env.unwrapped, 50, 1), exact=True
    )


def test_a_pickle_with_another_layout_is_refused(monkeypatch):
    data = pickle.dumps(make())
    monkeypatch.setitem(World.TABLES, "skills", np.int16)
    with pytest.raises(ConfigError, match="another release"):
        pickle.loads(data)


def test_a_twin_starts_from_the_same_public_state_and_leaves_the_original_alone():
    env = make()
    observation = play_randomly(env, 30, 0)[-1][0]
    twin, before = env.twin(1), world_of(env).block.copy()

    assert (game_state(twin), twin.statement()) == (game_state(env), env.statement())
    play_randomly(twin, 30, 0)
    assert np.array_equal(world_of(env).block, before)
    assert data_equivalence(twin.reset(seed=2)[0], observation, exact=True)


def test_a_twin_knows_nothing_hidden():
    env = make()
    play_randomly(env, 30, 0)
    same_in_public = env.twin(99)
    twins = env.twin(1), same_in_public.twin(1), env.twin(2)
    for twin in twins:
        for _ in range(3):
            twin.submit(tx.Wait(28_800))

    assert game_state(twins[0]) == game_state(twins[1]) != game_state(twins[2])


def test_text_shows_the_party():
    env = make(render_mode="ansi")
    assert env.render().count("resting") == 10
    env.step(table.ACTIONS["start", 3])
    assert env.render().count("resting") == 9


@pytest.mark.parametrize("scenario", ["default", "newcomer", BUSY])
def test_pictures_follow_the_game(scenario):
    env = make(scenario=scenario, render_mode="rgb_array")
    first = env.render()
    play_randomly(env, 20, 0)

    assert (first.shape, first.dtype) == ((560, 960, 3), np.uint8)
    assert not np.array_equal(env.render(), first)


def test_a_state_does_not_fit_other_prices(tmp_path):
    envs = [make(scenario=scenario_file(tmp_path, f"[money]\ngas_price_wei = {price}")) for price in (0, 1)]
    with pytest.raises(ConfigError, match="same scenario"):
        envs[0].restore_state(envs[1].clone_state())
