import pkgutil

import numpy as np
import pytest

from kamigym import transactions as tx
from kamigym.population import styles
from kamigym.spaces import table
from kamigym.spaces.layouts import in_units
from kamigym.world.rules.catalog import bundled_catalog
from kamigym.world.rules.codes import State
from kamigym.world.scenarios.builds import BUILDS
from kamigym.world.scenarios.rival_presets import STYLES
from tests.support import game_state, make, scenario_file, world_of

LONG_WAIT = tx.Wait(8 * 3600)


def wait_days(env, days):
    for _ in range(3 * days):
        env.submit(LONG_WAIT)


def test_the_default_crowd_is_large_and_busy_in_every_world():
    obol, rates = bundled_catalog().rules.obol, []
    for seed in range(100):
        env = make(seed)
        world = world_of(env)
        before = world.copy()
        wait_days(env, 7)
        rates.append(world.rival_transactions / 7)
        assert (world.kamis["owner"] > 0).sum() >= 64
        assert world.inventory[:, obol].sum() > before.inventory[:, obol].sum()  # liquidations
        assert world.listings["sold"].sum() > 0  # they ran out of supplies
        assert (world.kamis["harvest_started_at"][10:] > before.now).mean() > 0.9
    assert min(rates) >= 200


def test_idle_rivals_do_nothing():
    env = make(rivals="idle")
    before = game_state(env)
    wait_days(env, 2)
    assert game_state(env) == before
    assert (world_of(env).kamis["state"] == State.HARVESTING).any()


@pytest.mark.parametrize(("scenario", "days"), [("default", 3), ("predators", 1)])
def test_a_party_left_alone_is_killed(scenario, days):
    dead = []
    for seed in range(20):
        env = make(seed, scenario=scenario)
        env.step(table.ACTIONS["batch", "start_ready"])
        wait_days(env, days)
        dead.append((world_of(env).kamis["state"][:10] == State.DEAD).mean())
    assert np.mean(dead) > 0.8


def test_the_default_kamis_are_like_levelled_ones_on_yominet():
    """Seen there: 38 to 211 MUSU an hour with a median of 141, and 0.11 to 0.14 health for each MUSU."""
    env = make()
    kamis = np.concatenate([in_units(env.reset(seed=seed)[0])["party"] for seed in range(50)])
    hourly = kamis["rate"] + 4 * kamis["rate_growth"]  # the mean of an eight-hour harvest

    assert 38 < hourly.min() < hourly.max() < 230
    assert 115 < np.median(hourly) < 165
    assert 0.11 < np.median(kamis["strain"]) < 0.14


def test_each_seed_draws_its_own_party_and_crowd():
    traits = [world_of(make(seed)).kamis["traits"] for seed in (0, 1, 0)]
    assert (traits[0] != traits[1]).any(axis=1).all()
    assert np.array_equal(traits[0], traits[2])


@pytest.mark.parametrize("build", [name for name, lessons in BUILDS.items() if lessons])
def test_a_drawn_build_is_what_real_upgrades_give(tmp_path, build):
    party = "[party]\nkamis = 1\nlevel = 70\nbest_of = 1\nbuilds = ['{}']"
    drawn = make(scenario=scenario_file(tmp_path, party.format(build)))
    trained = make(scenario=scenario_file(tmp_path, party.format("untrained")))
    for skill, levels in BUILDS[build]:
        for _ in range(levels):
            assert trained.submit(tx.UpgradeSkill(1, skill))[-1]["status"] == "success"

    for name in ("bonus", "max_health", "skill_points", "rest_rate"):
        assert np.array_equal(world_of(drawn).kamis[name], world_of(trained).kamis[name])


@pytest.mark.parametrize(
    "text",
    [
        "[party]\nkamis = 0\n[[rivals]]\nkamis = 0\n[[rivals]]\nkamis = 0\nstyle = 'predator'",
        "[party]\nrooms = [19]\n[[rivals]]\nrooms = [13, 88, 19]\naccounts = 6\nitems = {}",
        *(
            f"[party]\nkamis = 0\n[[rivals]]\nstyle = '{style}'\nkamis = {kamis}\nitems = {{}}\n"
            "accounts = 6\nrooms = [13, 88, 19, 4, 1, 86]\n"
            + "nodes = 8\nreaction_seconds = 1"
            * (style == "farmer")
            for style in STYLES[2:]
            for kamis in (0, 3)
        ),
        "[party]\nlevel = 150\nrooms = [90]\n[[rivals]]\nstyle = 'predator'\nrooms = [4, 90]\naccounts = 3",
    ],
)
def test_odd_crowds_do_not_stop_the_clock(tmp_path, text):
    env = make(scenario=scenario_file(tmp_path, text))
    wait_days(env.twin(0), 1)
    wait_days(env, 7)
    assert env.statement().elapsed_s == 7 * 86_400


def test_every_style_has_a_module_and_every_module_a_row():
    assert {module.name for module in pkgutil.iter_modules(styles.__path__)} == {*STYLES, "table"}
