"""Stored files outlive changes to the state."""

import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence

from kamigym import ConfigError
from kamigym.envs import saved_life
from kamigym.jit.store import record
from kamigym.world.fields import field, table
from kamigym.world.rules.catalog import bundled_catalog
from kamigym.world.snapshots import full_rows, players
from kamigym.world.snapshots.snapshot import load_snapshot
from kamigym.world.state.world import World
from kamigym.wrappers import Sessions
from tests.formats.table import SAMPLES
from tests.support import make, play_randomly, world_of

LIFE = SAMPLES / "life-1.npz"


def grown(kind):
    """A table of records gets a new first field."""
    if not kind.names:
        return kind
    fields = record(grudge=field(np.int16, default=-1), **{name: kind[name] for name in kind.names})
    return np.dtype(fields, metadata=dict(kind.metadata))


class Grown(World):
    """With a new scalar, a new field in every row, a new table, and another cache in place of the views."""

    SCALARS = World.SCALARS | {"season": field(np.int64, default=4)}
    TABLES = {name: grown(kind) for name, kind in World.TABLES.items()} | {
        "views": table(record(items=(np.int8, 2), mood=np.int64), "agents", cache=True),
        "visits": table(np.int32, "agents", "nodes", default=7),
    }


def assert_grown_from(grown, world):
    arrays = grown.arrays()
    grudges = {value for name in arrays if name.endswith(".grudge") for value in arrays[name]}
    assert (grown.season, grudges, set(grown.visits.flat)) == (4, {-1}, {7})
    assert all(np.array_equal(arrays[name], array) for name, array in world.arrays().items())


def changed_life(tmp_path, without=(), **more):
    np.savez(tmp_path / "life.npz", **{n: a for n, a in np.load(LIFE).items() if n not in without} | more)
    return tmp_path / "life.npz"


def test_an_old_life_gets_the_defaults_of_what_it_lacks(monkeypatch):
    arrays = dict(np.load(LIFE))
    world = saved_life._world(arrays, bundled_catalog())
    monkeypatch.setattr(saved_life, "World", Grown)
    grown = saved_life._world(arrays, bundled_catalog())
    assert len(grown.minds) > 0
    assert_grown_from(grown, world)


def test_an_old_snapshot_does_too(monkeypatch):
    world, _ = load_snapshot(SAMPLES / "snapshot-2.json.gz")
    for module in (players, full_rows):
        monkeypatch.setattr(module, "World", Grown)
    assert_grown_from(load_snapshot(SAMPLES / "snapshot-2.json.gz")[0], world)


def test_the_caches_in_a_file_are_not_read(tmp_path):
    nonsense = {
        "views.party.kami": np.array([9999]),
        "views.gone": np.zeros(3),
        "kamis.projected_gain": np.ones(1),
    }
    path = changed_life(tmp_path, ["party_rates", "nodes.harvesters"], **nonsense)
    plays = [play_randomly(Sessions.load(life).unwrapped, 20, 0) for life in (path, LIFE)]
    assert data_equivalence(*plays, exact=True)


@pytest.mark.parametrize("name", ["minds.pace", "fair_price", "inventory", "nodes.first_kami"])
def test_a_life_without_an_array_that_all_have_is_damaged(name, tmp_path):
    with pytest.raises(ConfigError, match=f"lacks the array {name}"):
        Sessions.load(changed_life(tmp_path, [name]))


def test_state_that_this_release_does_not_know_is_not_dropped(tmp_path):
    with pytest.raises(ConfigError, match=r"minds\.grudge, perhaps from a newer release"):
        Sessions.load(changed_life(tmp_path, **{"minds.grudge": np.load(LIFE)["minds.home"]}))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("scenario", "verbs"), [("default", "core"), (SAMPLES / "scenario-1.toml", "full")])
def test_with_new_caches_a_life_goes_on_bit_for_bit(scenario, verbs, tmp_path):
    env = make(scenario=scenario, verbs=verbs, horizon_days=None)
    for seed in range(3):
        play_randomly(env, 100, seed)
        Sessions(env).save(tmp_path / "life")
        life = Sessions.load(tmp_path / "life").unwrapped
        assert data_equivalence(play_randomly(life, 100, seed), play_randomly(env, 100, seed), exact=True)
        assert data_equivalence(world_of(life).arrays(), world_of(env).arrays(), exact=True)
