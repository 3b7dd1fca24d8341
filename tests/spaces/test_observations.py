import numpy as np
import pytest
from gymnasium.spaces import flatten
from hypothesis import given, settings
from hypothesis import strategies as st

from kamigym import transactions as tx
from kamigym.spaces import table
from kamigym.spaces.layouts import in_units
from kamigym.world.rules.codes import State
from kamigym.world.state.core_rows import NOT_PROJECTED
from tests.support import BUSY, held, make, play_randomly, seeds, world_of


def seen(env):
    return in_units(env.restore_state(env.clone_state()))


@settings(max_examples=10)
@given(seeds)
def test_the_flat_observation_is_the_flattened_dict(seed):
    as_dict, as_flat = make(seed, scenario=BUSY), make(seed, scenario=BUSY, obs_mode="flat")
    for (parts, *_), (flat, *_) in zip(
        play_randomly(as_dict, 60, seed), play_randomly(as_flat, 60, seed), strict=True
    ):
        assert as_dict.observation_space.contains(parts)
        assert as_flat.observation_space.contains(flat)
        assert np.array_equal(flatten(as_dict.observation_space, parts), flat)


@pytest.mark.parametrize("action_mode", ["discrete", "dict"])
def test_the_spaces_do_not_depend_on_the_scenario(action_mode):
    envs = [make(scenario=name, action_mode=action_mode) for name in ("default", "newcomer", BUSY)]
    assert all(
        (e.action_space, e.observation_space) == (envs[0].action_space, envs[0].observation_space)
        for e in envs
    )


@given(seeds, st.integers(200, 3 * 3600))
def test_health_and_bounty_are_what_a_stop_then_gives(seed, seconds):
    env = make(seed, rivals="idle")
    env.step(table.ACTIONS["start", 0])
    kami, musu = in_units(env.submit(tx.Wait(seconds))[0])["party"][0], held(env, 1)
    env.step(table.ACTIONS["stop", 0])

    assert round(kami["bounty"]) == held(env, 1) - musu
    assert round(kami["health"] * kami["max_health"]) == world_of(env).kamis[0]["health"]


def test_rate_and_its_growth_predict_the_bounty():
    env = make(rivals="idle")
    before = in_units(env.step(table.ACTIONS["batch", "start_ready"])[0])["party"]
    after = in_units(env.submit(tx.Wait(3 * 3600))[0])["party"]
    assert np.allclose(after["bounty"], before["rate"] * 3 + before["rate_growth"] * 3**2 / 2, atol=1.5)


@settings(max_examples=20)
@given(seeds, st.integers(0, 150))
def test_cached_features_equal_fresh_ones(seed, steps):
    env = make(seed, scenario=BUSY)
    play_randomly(env, steps, seed)
    cached, mask, world = seen(env), env.action_masks(), world_of(env)
    world.views[:] = world.party_rates[:] = 0
    world.nodes["surveyed_version"] = world.kamis["projected_for_s"] = NOT_PROJECTED

    assert seen(env) == cached
    assert np.array_equal(env.action_masks(), mask)


@settings(max_examples=20)
@given(seeds)
def test_rival_slots_hold_the_weakest_on_the_node_first(seed):
    env = make(seed, scenario=BUSY)
    env.submit(tx.Wait(3600))
    world, units = world_of(env), seen(env)
    on_node = (world.kamis["state"] == State.HARVESTING) & (world.kamis["node"] == 2)
    rivals = units["rivals"][units["rivals"]["present"] > 0]

    assert len(rivals) == min(6, on_node.sum())
    assert round(units["nodes"]["harvesters"][0]) == on_node.sum()
    assert (np.diff(rivals["health"]) >= 0).all()


def test_signposts_lead_to_the_shop_and_back_to_the_party():
    env = make(rivals="idle")
    env.step(table.ACTIONS["start", 0])
    for signpost, arrived in (
        ("shop_moves", lambda u: u["account"]["at_shop"][0]),
        ("party_moves", lambda u: not u["party"]["away"][0]),
    ):
        env.submit(tx.Wait(7200))
        for _ in range(round(seen(env)["nodes"][signpost].max())):
            assert not arrived(seen(env))
            env.step(table.ACTIONS["move", int(seen(env)["nodes"][signpost].argmax()) - 1])
        assert arrived(seen(env))


def test_plenty_of_time_looks_the_same_as_no_horizon():
    assert seen(make(horizon_days=7)) == seen(make(horizon_days=None)) != seen(make(horizon_days=1))
