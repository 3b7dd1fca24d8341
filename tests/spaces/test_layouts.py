"""The registry of layouts, and the names of their features and actions."""

import pickle
import re

import gymnasium as gym
import numpy as np
import pytest

import kamigym
from kamigym.agents.checkpoint import Spaces
from kamigym.spaces.layouts import ACTIONS, CORE, FULL, LAYOUTS, in_units
from tests.full import make_full, play_whole
from tests.support import world_of

RELEASED = {"core": "7dfa4de5964f1433", "full": "d03ee0ea542196f7"}


@pytest.mark.parametrize("name", RELEASED)
def test_a_released_layout_never_changes_and_its_checkpoints_find_it(name):
    layout = LAYOUTS[name]
    stored = Spaces(
        observation_size=layout.feature_count, action_count=layout.action_count, digest=RELEASED[name]
    )
    assert stored.layout is layout is pickle.loads(pickle.dumps(layout))
    with pytest.raises(AttributeError, match="frozen"):
        layout.entries = []


def test_layouts_can_be_told_apart():
    layouts = LAYOUTS.values()
    assert len({layout.digest for layout in layouts}) == len(layouts)
    # `in_units` knows a flat observation only by its length.
    assert len({layout.feature_count for layout in layouts}) == len({each.feature_names for each in layouts})


def test_every_action_is_in_a_layout():
    assert ACTIONS.keys() <= {name for layout in LAYOUTS.values() for name in layout.ranges}


def test_a_checkpoint_names_the_layout_that_it_needs():
    with pytest.raises(kamigym.ConfigError, match='verbs="core"'):
        kamigym.load_agent("pretrained")(np.zeros(FULL.feature_count), np.ones(CORE.action_count))


@pytest.mark.parametrize("spaces", ["v0", "v1"])
@pytest.mark.parametrize("verbs", ["core", "full"])
def test_there_is_one_name_for_each_feature_and_action(verbs, spaces):
    env, keywords = (
        gym.make(f"KamiBench-Sim-{spaces}", verbs=verbs, obs_mode="flat").unwrapped,
        {"verbs": verbs, "spaces": spaces},
    )
    assert len(set(env.feature_names)) == len(env.feature_names) == env.observation_space.shape[0]
    assert len(set(env.action_names)) == len(env.action_names) == env.action_space.n
    for other in (kamigym.parallel_env(**keywords), kamigym.vector_parallel_env(1, 2, **keywords)):
        assert (other.feature_names, other.action_names) == (env.feature_names, env.action_names)


def test_a_features_name_says_what_its_column_holds():
    env = make_full(obs_mode="flat")
    flat = play_whole(env, 20, 0)[-1][0]
    amounts, units, world = (
        dict(zip(env.feature_names, flat * FULL.highs, strict=True)),
        in_units(flat),
        world_of(env),
    )
    for name, amount in amounts.items():
        section, slot, feature = re.fullmatch(r"(\w+)(?:\[(\d+)\])?\.(\w+)", name).groups()
        assert units[section][int(slot or 0)][feature] == amount, name
    kami = world.kamis[world.views[0]["party"][1]["kami"]]
    assert amounts["party[1].violence"] == kami["violence"] != kami["power"] == amounts["party[1].power"]
    assert amounts["standing.room"] == world.accounts[0]["room"]


def test_an_actions_name_says_what_it_does():
    env = make_full()
    party = world_of(env).kamis["index"][world_of(env).views[0]["party"]["kami"]]
    meanings = {name: env.decode(action) for action, name in enumerate(env.action_names)}
    for name, transaction in meanings.items():
        if transaction and not name.startswith(("batch", "give", "use_held")):
            assert name.startswith(f"{transaction.spec.verb.name.lower()}("), name
    assert (meanings["wait(900)"].seconds, meanings["deposit(100)"].amount) == (900, 100)
    assert meanings["level_up(2)"].kami == party[2]
    assert meanings["create_trade(1, 1000)"].wanted_amounts == (1000,)
