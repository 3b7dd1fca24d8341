"""`yominet` and `district`: against the live game's figures, the engine, a fork, and snapshots."""

import gymnasium as gym
import numpy as np
import pytest

from kamigym import ConfigError, Scenario, load_agent
from kamigym import transactions as tx
from kamigym.bench.survey.live import live_facts
from kamigym.bench.survey.simulated import survey_scenario
from kamigym.engine.call import from_call, to_call
from kamigym.engine.dispatch import transact
from kamigym.world.scenarios.rival_presets import STYLES
from kamigym.wrappers import Sessions
from tests.envs.test_fork import assert_same_step, fork
from tests.population.crowds import watch
from tests.population.test_population import wait_days
from tests.support import ID, command, game_state, make, world_of
from tests.world.test_snapshot import save

FOR_EACH_KAMI = (
    *("kills_per_100_starts", "deaths_per_100_kami_days", "share_harvesting", "starts_per_kami_day"),
    *("feeds_per_start", "collects_per_start", "actions_per_transaction"),
)
FOR_THE_WORLD = "transactions_per_day", "moves_per_day", "level_ups_per_day", "world_output_per_day"


def misses(facts, names):
    return {name: facts.get(name) for name in names if not live_facts()[name].admits(facts.get(name, -1))}


@pytest.mark.parametrize("seed", [7001, 7002])
def test_yominet_is_like_the_live_world(seed):
    facts, solid = survey_scenario("yominet", 7, seed).facts, [n for n, f in live_facts().items() if f.solid]
    assert misses(facts, FOR_EACH_KAMI + FOR_THE_WORLD) == {}
    assert len(solid) - len(misses(facts, solid)) >= 26


@pytest.mark.parametrize("seed", [7001, 7002])
def test_a_kami_lives_in_district_as_in_the_live_world(seed):
    assert misses(survey_scenario("district", 28, seed).facts, FOR_EACH_KAMI) == {}


def test_district_is_small():
    assert world_of(make(scenario="district")).block.nbytes < 400_000


def test_the_two_differ_only_in_their_crowds_and_the_price_of_a_decision():
    large, small = (Scenario.load(name) for name in ("yominet", "district"))
    assert small.replace(rivals=large.rivals, money={"inference_eth_per_step": 0}) == large


def test_the_engine_alone_gets_to_the_same_world_from_what_the_rivals_sent():
    env, replayed = make(scenario="district"), make(scenario="district")
    env._batch.log_rivals(4096)
    world, catalog, kinds = world_of(replayed), env._batch.setup.catalog, set()
    for _ in range(9):
        world_of(env).rival_transactions = 0
        env.submit(tx.Wait(8 * 3600))
        for call in world_of(env).rival_calls[: world_of(env).rival_transactions]:
            transaction, world.now = from_call(call, world, catalog), call["sent_at"]
            assert not transact(world, catalog.rules, to_call(transaction, call["account"], world, catalog))
            kinds.add(type(transaction))
    assert game_state(replayed) == game_state(env)
    assert kinds >= {
        tx.StartHarvests,
        tx.StopHarvests,
        tx.Liquidate,
        tx.Buy,
        tx.Swap,
        tx.UpgradeSkill,
        tx.Move,
    }


@pytest.mark.slow
def test_a_fork_plays_district_as_the_simulator_does():
    """The party is built to kill, so that owners react to it."""
    party = {"builds": ["assassin", "guardian"], "level": 56, "rooms": [9]}
    keywords = {"scenario": Scenario.load("district").replace(party=party), "horizon_days": 0.2}
    sim, policy, ended = make(1, obs_mode="flat", **keywords), load_agent("scripted"), False
    with fork(**keywords) as forked:
        observation, _ = forked.reset(seed=1)
        while not ended:
            action = policy(observation, sim.action_masks())
            step = sim.step(action)
            assert_same_step(forked.step(action), step)
            observation, ended = step[0], step[3]
        for name in ("minds", "chores", "inventory", "listings", "pools"):
            assert np.array_equal(getattr(world_of(forked), name), getattr(world_of(sim), name)), name
        assert world_of(sim).minds["reacts_at"].any()


def test_a_life_in_district_goes_on_as_if_it_had_not_been_saved(tmp_path):
    env = make(scenario="district", horizon_days=None)
    wait_days(env, 2)
    Sessions(env).save(tmp_path / "life")
    loaded = Sessions.load(tmp_path / "life").unwrapped
    for each in (env, loaded):
        wait_days(each, 3)
    assert game_state(loaded) == game_state(env)


def styles_of(env):
    minds, groups = world_of(env).minds, env._batch.setup.crowd.groups
    return {int(mind["account"]): STYLES[groups["style"][mind["group"]]] for mind in minds}


@pytest.mark.parametrize(
    "scenario",
    ["district", {"rivals": [{"kind": "greedy", "accounts": 4}, {"kind": "shopper"}, {"kind": "trader"}]}],
)
def test_a_twin_tells_the_styles_apart(scenario):
    env = make(scenario=scenario)
    assert styles_of(env.twin(2)) == styles_of(env)


def test_yominets_hunters_slow_down_in_a_small_snapshot(tmp_path):
    save(make(scenario="district"), tmp_path / "world.json")
    facts = survey_scenario(tmp_path / "world.json", 28, 0, habits="yominet").facts
    assert 1 < facts["deaths_per_100_kami_days"] < 4


@pytest.fixture(scope="module")
def snapshot(tmp_path_factory):
    """Of accounts that have no food. Returns it, and the true styles."""
    env, path = make(scenario="yominet"), tmp_path_factory.mktemp("snapshot") / "world.json"
    world, catalog = world_of(env), env._batch.setup.catalog
    world.inventory[1:, catalog.item_rows[11302]] = -1
    save(env, path)
    return path, styles_of(env)


@pytest.mark.slow
def test_a_snapshot_plays_with_yominets_habits(snapshot):
    path, true_styles = snapshot
    env = make(scenario=path, habits="yominet")
    styles = styles_of(env)
    assert {row: styles[row] for row in true_styles if row in styles}.items() <= true_styles.items()
    assert sorted(styles.values()) == sorted(true_styles.values())
    assert set(styles_of(make(scenario=path)).values()) == {"harvester", "predator"}
    facts = command("survey", "--scenario", path, "--habits", "yominet", "--days", 3, "--json").json["facts"]
    assert misses(facts, FOR_EACH_KAMI) == {}


def test_an_account_that_has_left_the_game_stays_away(tmp_path):
    env = make(scenario={"rivals": [{"accounts": 2, "eth": 0}]}, horizon_days=None)
    wait_days(env, 8)
    world_of(env).kamis["synced_at"][10] = world_of(env).now
    save(env, tmp_path / "world.json")
    played = make(scenario=tmp_path / "world.json", habits="district")
    assert {action.player for action in watch(played, 24, tx.StartHarvest | tx.StartHarvests)} == {"rival-1"}


def test_habits_need_a_snapshot():
    with pytest.raises(ConfigError, match="habits are for the accounts of a snapshot"):
        gym.make(ID, habits="yominet")
