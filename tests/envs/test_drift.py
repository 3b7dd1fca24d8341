"""The scenario `drift`: what it hides, how that changes, and that nothing gives it away."""

import collections

import gymnasium as gym
import numpy as np
import pytest

import kamigym
from kamigym.envs.player import player_of
from kamigym.sim.secrets import coming_slot, hidden_changes
from kamigym.spaces.layouts import CORE_V1, in_units
from kamigym.text.game import Kamigotchi
from kamigym.transactions import Wait
from kamigym.world.rules.codes import State
from kamigym.wrappers import Sessions, TextView
from tests.envs.test_fork import assert_same_step
from tests.support import V1_ID, world_of

DRIFT = kamigym.Scenario.load("drift")
HASTY = DRIFT.replace(drift={"slot_hours": (1, 2), "deal_days": 0.5, "slip_days": 0.2, "patch_days": 0.1})
NAMES = {name: action for action, name in enumerate(CORE_V1.action_names)}


def drifting(seed=0, scenario=DRIFT, **keywords):
    env = gym.make(V1_ID, scenario=scenario, obs_mode="flat", **keywords).unwrapped
    env.reset(seed=seed)
    return env


def changes(env):
    return list(hidden_changes(world_of(env), player_of(env).setup))


def seen(env):
    return in_units(player_of(env).sight()[0])


def test_each_seed_has_a_calendar_of_its_own():
    envs = [drifting(seed, horizon_days=90) for seed in range(12)]
    drifts = [world_of(env).drift for env in envs]
    for name in ("slot_s", "rich_yield"):
        assert len({drift[name] for drift in drifts}) == 12
    assert len({drift["slots"] for drift in drifts}) > 2
    times = [change.after_s for env in envs for change in changes(env)]
    assert len(set(times)) == len(times) > 100
    assert changes(drifting(3, horizon_days=90)) == changes(envs[3])


def test_changes_come_at_their_rates_and_without_end():
    env = drifting(horizon_days=36_000)
    found, slots = changes(env), world_of(env).drift["slots"]
    counts = collections.Counter(change.kind for change in found)
    assert counts == pytest.approx({"deal": slots * 600, "patch": 1200}, rel=0.1)
    gaps = np.diff([change.after_s for change in found if change.kind == "patch"])
    assert gaps.std() == pytest.approx(gaps.mean(), rel=0.15)  # as for times that have no memory


def test_nothing_that_an_agent_does_changes_what_is_hidden():
    idle, busy, random = drifting(1, HASTY), drifting(1, HASTY), np.random.default_rng(0)
    while busy.statement().elapsed_s < 86_400:
        busy.step(random.choice(np.flatnonzero(busy.action_masks())))
    player_of(idle).sleep_until(world_of(busy).now + 60)
    player_of(busy).sleep_until(world_of(idle).now)
    assert world_of(idle).drift.tobytes() == world_of(busy).drift.tobytes()


def test_the_schedule_repeats():
    env = drifting(2, DRIFT.replace(drift={"deal_days": None}), rivals="idle", horizon_days=None)
    world, nodes = world_of(env), []
    for _ in range(2 * (slots := world.drift["slots"])):
        nodes.append(world.rich_node)
        player_of(env).sleep_until(world.now + coming_slot(world, player_of(env).setup).ends_in_s + 1)
    assert nodes[:slots] == nodes[slots:] and len(set(nodes)) > 3


def test_a_harvest_keeps_the_multiplier_that_it_started_with():
    bounties = {}
    for multiple in (1, 2.5):
        drift = {"rich_yield": float(multiple), "slot_hours": 3, "patch_days": None}
        env = drifting(4, DRIFT.replace(drift=drift), rivals="idle")
        while (node := world_of(env).rich_node) != seen(env)["here"]["room"][0]:
            env.step(NAMES[f"travel({node})"])
        assert seen(env)["here"]["multiplier"][0] == pytest.approx(multiple)
        env.step(NAMES["batch(start_ready)"])
        env.submit(Wait(4 * 3600))
        assert (seen(env)["here"]["multiplier"][0], seen(env)["herd"]["multiplier"][0]) == pytest.approx(
            (1, multiple)
        )
        bounties[multiple] = seen(env)["totals"]["bounty"][0]
    assert bounties[2.5] / bounties[1] == pytest.approx(2.5, rel=0.002)


def all_that_is_told(view):
    """By the observation, the mask, every tool that reads, the reference, and refusals that name a kami."""
    env, player = view.unwrapped, player_of(view)
    world = world_of(env)
    for each in world.views:
        each["party_key"] = each["prospects_room"] = -1  # or old answers would be given again
    observation = env.restore_state(state := env.clone_state())
    told = [observation.tolist(), env.action_masks().tolist(), Kamigotchi(player).reference()]
    told += [Kamigotchi(player).instructions(""), env.ruleset_fingerprint]
    own = int(world.kamis["index"][0])
    calls = [
        ("get_status", {}),
        ("history", {}),
        ("search_reference", {"query": "strain fertility rest yield"}),
    ]
    for far in world.kamis["index"][[40, -8, -12]].tolist():
        calls += [("liquidate_kami", {"victim": far, "killer": own}), ("harvest_stop", {"kamis": [far]})]
    for name, arguments in calls:
        told.append(view.step({"name": name, "arguments": arguments})[4]["answer"])
        env.restore_state(state)
    return told


def far_away(world, setup):
    """Changes all that is hidden, but for the constants and the agent's own room."""
    room = world.accounts[0]["room"]
    doors = setup.catalog.rules.doors["room"][slice(*setup.catalog.rules.rooms[room]["doors"].tolist())]
    world.rich_node, world.rich_multiplier = next(door for door in doors if door != world.rich_node), 9000
    drift = world.drift
    drift["schedule"], drift["slot_s"], drift["rich_yield"] = drift["schedule"][::-1], 7200, 9
    world.minds["home"], world.minds["day_starts_s"] = room, 0
    world.listings["sold"] += 100
    is_far = (world.kamis["state"] == State.HARVESTING) & (world.kamis["node"] != room)
    world.kamis["violence"][is_far], world.kamis["health"][is_far] = 60, 1
    world.nodes["version"] += 1 * (np.arange(len(world.nodes)) != room)
    world.rival_calls["index"], world.rival_calls["sent_at"] = 5, world.now


@pytest.mark.parametrize("room", [33, 37])  # each is next to a busy node
def test_nothing_gives_away_what_is_hidden_far_off(room):
    def before_and_after(scenario):
        view = TextView(gym.make(V1_ID, scenario=scenario.replace(party={"rooms": [room]}), obs_mode="flat"))
        view.reset(seed=5)
        view.step(NAMES["wait(7200)"])
        before = all_that_is_told(view)
        far_away(world_of(view.unwrapped), player_of(view).setup)
        return before, all_that_is_told(view)

    before, after = before_and_after(DRIFT)
    assert before == after
    before, after = before_and_after(DRIFT.replace(drift=None))  # where nothing is hidden, these would show
    assert [number for number, pair in enumerate(zip(before, after, strict=True)) if pair[0] != pair[1]][
        :3
    ] == [0, 5, 6]


def test_a_patch_shows_in_the_party_and_not_in_the_map_or_the_reference():
    patches = {"patch_days": 0.1, "patches": {"fertility": (2.0,)}, "rich_yield": 1.0}
    view = TextView(gym.make(V1_ID, scenario=DRIFT.replace(drift=patches), obs_mode="flat", rivals="idle"))
    view.reset(seed=0)
    env, before, told = view.unwrapped, seen(view), all_that_is_told(view)
    while not world_of(env).drift["patch"]:
        view.step(NAMES["wait(60)"])
    after, here = seen(view), int(before["here"]["room"][0])
    assert (after["party"]["rate"] > 1.2 * before["party"]["rate"]).all()
    assert np.flatnonzero(after["map"]["rate"] != before["map"]["rate"]).tolist() == [here]
    again = all_that_is_told(view)
    assert [again[2], again[4], again[7]] == [told[2], told[4], told[7]]


def test_a_vector_env_and_a_saved_life_drift_as_a_single_env_does(tmp_path):
    envs, singles = (
        gym.make_vec(V1_ID, 2, scenario=HASTY, obs_mode="flat"),
        [drifting(n, HASTY) for n in (0, 1)],
    )
    envs.reset(seed=0)
    for step, name in enumerate(["batch(start_ready)", *["wait(7200)", "batch(collect_ready)"] * 8]):
        if step == 8:
            assert world_of(singles[0]).drift["patch"]
            Sessions(singles[0]).save(tmp_path / "life")
            singles[0] = Sessions.load(tmp_path / "life").unwrapped
        assert np.array_equal(
            envs.step(np.full(2, NAMES[name]))[0], [env.step(NAMES[name])[0] for env in singles]
        )


def test_a_twin_knows_no_change_to_come():
    env = drifting(0, HASTY)
    env.submit(Wait(8 * 3600))
    twin = env.twin(0)
    assert np.array_equal(player_of(twin).sight()[0][:400], player_of(env).sight()[0][:400])
    assert changes(twin) == [] and not world_of(twin).drift["schedule"].any()


@pytest.mark.slow
@pytest.mark.filterwarnings("error")
def test_a_fork_drifts_as_the_simulator_does():
    scenario = HASTY.replace(rivals=[{"kind": "bot", "kamis": 3}], party={"kamis": 3})
    sim = drifting(0, scenario, horizon_days=0.3)
    assert {change.kind for change in changes(sim)} == {"deal", "slip", "patch"}
    with gym.make("KamiBench-Fork-v1", scenario=scenario, obs_mode="flat", horizon_days=0.3) as fork:
        assert np.array_equal(fork.reset(seed=0)[0], sim.reset(seed=0)[0])
        while sim.statement().elapsed_s < 0.3 * 86_400:
            goal = f"travel({world_of(sim).rich_node})"
            names = (goal, "batch(start_ready)", "wait(7200)", "batch(stop_ready)", "wait(600)")
            for action in map(NAMES.get, names):
                assert_same_step(fork.step(action), sim.step(action))
    assert sim.statement().marked_earnings_wei > 0


@pytest.mark.parametrize(
    ("changed", "message"),
    [
        ({"drift": {"slots": 49}}, "1 to 48"),
        ({"drift": {"slot_hours": (9, 8)}}, "lowest, highest"),
        ({"drift": {"patches": {}}}, "needs patches"),
        ({"drift": {"patches": {"luck": [2.0]}}}, "fertility"),
        ({"drift": {"patches": {"strain": [2.0] * 81}}}, "the limit is 81"),
        ({"drift": {"dael_days": 3}}, "deal_days"),
        ({"events": [{"day": 1.0, "strain": 2.0}]}, "Remove one"),
    ],
)
def test_a_mistake_is_named(changed, message):
    with pytest.raises(kamigym.ConfigError, match=message):
        DRIFT.replace(**changed)
