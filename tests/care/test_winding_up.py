"""Bringing a party home, in the simulator, which plays the same routine as a chain."""

import gymnasium as gym
import numpy as np
import pytest

import kamigym
from kamigym.care import money
from kamigym.care.danger import LEAD_S, endangered
from kamigym.care.hands import harvesting
from kamigym.care.homeward import bring_home
from kamigym.engine.figures import vitals_of
from kamigym.transactions import (
    CancelWithdrawal,
    ClaimWithdrawal,
    Move,
    StartHarvests,
    StopHarvests,
    Swap,
    UseItem,
    Wait,
    WithdrawToOperator,
)
from kamigym.world.rules.codes import State
from tests.support import V1_ID, held, make, world_of


def spread_out(seed, kamis=23, hours=0, **party):
    """A party on three nodes, with the account some way off and out of stamina."""
    scenario = kamigym.Scenario.load("default").replace(party={"kamis": kamis, **party}, rivals=[])
    env, random = gym.make(V1_ID, scenario=scenario, horizon_days=None).unwrapped, np.random.default_rng(seed)
    env.reset(seed=seed)
    travels = env._layout.ranges["travel"][3:]
    for group in [*np.array_split(np.arange(1, kamis + 1), 3), []]:
        for _ in range(3):
            env.submit(Wait(2 * 3600)) if not harvesting(world_of(env)) or hours else None
            if legal := [action for action in travels if env.action_masks()[action]]:
                env.step(random.choice(legal))
            room = int(world_of(env).accounts[0]["room"])
            if (
                not len(group)
                or env.submit(StartHarvests(tuple(group.tolist()), room))[4]["status"] == "success"
            ):
                break
    for _ in range(hours // 8):
        env.submit(Wait(8 * 3600))
    assert len(harvesting(world_of(env))) >= kamis // 3
    return env


def set_held(env, item, amount):
    world_of(env).inventory[0, env._batch.setup.catalog.item_rows[item]] = amount


def kinds(report):
    return {type(step) for step in report.steps}


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("hours", [0, 48])
def test_the_whole_party_comes_home_as_the_dry_run_said(seed, hours):
    env = spread_out(seed, hours=hours, items={1: 2000})
    before, out = env.statement(), harvesting(world_of(env))
    plan = env.wind_up(dry_run=True)
    assert (env.statement(), harvesting(world_of(env))) == (before, out)
    report = env.wind_up()
    assert (report, report.harvesting, report.problems, harvesting(world_of(env))) == (plan, (), (), [])
    assert report.gas_wei == env.statement().gas_wei - before.gas_wei > 0
    assert (UseItem in kinds(report), env.counters()["reverts"]) == (hours > 0, 0)
    assert env.wind_up().steps == ()


def test_it_waits_out_a_cooldown_and_stops_in_tens():
    env = make(scenario=kamigym.Scenario.load("default").replace(party={"kamis": 12}), validate=False)
    room = int(world_of(env).accounts[0]["room"])
    for kamis in (range(1, 11), (11, 12)):
        env.submit(StartHarvests(tuple(kamis), room))
    assert env.wind_up().steps == (Wait(180), StopHarvests(tuple(range(1, 11))), StopHarvests((11, 12)))


@pytest.mark.parametrize(
    ("means", "step"), [("shards", Swap), ("a withdrawal", CancelWithdrawal), ("none", None)]
)
def test_food_is_paid_for_with_whatever_is_left(means, step):
    env = spread_out(1, hours=48, items={1: 2000})
    set_held(env, 1, 0), set_held(env, 103, 5 * (means != "none"))
    if means == "a withdrawal":
        assert env.submit(WithdrawToOperator(103, 5))[4]["status"] == "success"
    report = env.wind_up(cash_out=means == "none")
    if step:
        assert (step in kinds(report), report.harvesting) == (True, ())
    else:
        assert (report.steps, "food costs" in report.problems[0]) == ((), True)
        assert report.harvesting == tuple(harvesting(world_of(env))) != ()


def test_with_little_gas_it_stops_those_that_it_can_and_names_the_rest():
    env = make()
    env.submit(StartHarvests((1, 2, 3, 4), int(world_of(env).accounts[0]["room"])))
    world_of(env).ledgers[0]["operator_wei"] = 2 * 10**13
    report = env.wind_up()
    assert (report.harvesting, report.problems[0][:30]) == ((3, 4), "Kamis 3, 4 cannot be stopped: ")


def test_a_kami_that_cannot_be_stopped_holds_up_no_other_and_is_not_walked_to_for_ever():
    env, sent = spread_out(2), []
    hands, stuck = env.hands(), harvesting(world_of(env))[:: len(harvesting(world_of(env))) - 1]

    def attempt(step):
        sent.append(step)
        is_stuck = {*getattr(step, "kamis", ()), getattr(step, "kami", 0)} & set(stuck)
        return "no" if is_stuck else hands.attempt(step)

    left = bring_home(hands._replace(attempt=attempt), lambda: harvesting(world_of(env)))
    assert (left, harvesting(world_of(env))) == (dict.fromkeys(stuck, "no"), stuck)
    assert sum(isinstance(step, Move) for step in sent) < 90


def test_cashing_out_twice_leaves_the_earnings_in_a_wallet():
    env = spread_out(3)
    set_held(env, 1, 50_000)
    first = env.wind_up(cash_out=True)
    assert (held(env, 1), held(env, 103), first.problems) == (0, 0, ())
    env.submit(Wait(8 * 3600)), env.submit(Wait(4 * 3600))
    before, second = env.statement().spendable_wei, env.wind_up(cash_out=True)
    assert (kinds(second), second.in_portal_wei) == ({ClaimWithdrawal}, 0)
    assert env.statement().spendable_wei - before == first.in_portal_wei - second.gas_wei > 7 * 10**14


@pytest.mark.parametrize(
    ("musu", "cap", "shards"), [(10**6, 10**9, 50), (10**6, 12_800, 19), (2000, 10**9, 0)]
)
def test_a_refuel_withdraws_what_is_wanted_within_the_cap_and_no_dust(musu, cap, shards):
    env = make()
    set_held(env, 1, musu)
    hands = env.hands()._replace(spendable_musu=lambda: cap)
    assert money.refuel(hands, 50 * 10**13, 4 * 10**13) == ""
    assert (money.receipts(hands)["amount"].sum(), musu - held(env, 1) <= cap) == (shards, True)


@pytest.mark.parametrize("seed", range(3))
def test_a_kami_is_in_danger_some_minutes_before_anybody_can_kill_it_and_no_sooner(seed):
    env = make(seed, scenario="predators", rivals="idle")
    world, rules = world_of(env), env._batch.setup.catalog.rules
    rivals = np.flatnonzero(world.kamis["state"] == State.HARVESTING)
    node = int(world.kamis["node"][rivals[seed]]) if seed else int(world.accounts[0]["room"])
    world.accounts[0]["room"] = node
    assert env.submit(StartHarvests((1, 2, 3), node))[4]["status"] == "success"
    rows, warned_at = [world.kami_row(kami) for kami in (1, 2, 3)], None
    killers = [row for row in range(len(world.kamis)) if world.kamis[row]["node"] == node and row not in rows]
    killers = [row for row in killers if world.kamis[row]["state"] == world.kamis[rows[0]]["state"]]
    while vitals_of(world, rules, rows)["health"].all() and not any(
        vitals_of(world, rules, rows, killer)["is_killable"].any() for killer in killers
    ):
        warned_at = warned_at or (endangered(world, rules) and world.now)
        world.now += 30
    assert LEAD_S - 60 <= world.now - warned_at <= 4 * LEAD_S
