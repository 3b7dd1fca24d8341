"""Goals and quests, where no recording reaches. The figures are the rule book's."""

import pytest

from kamigym import transactions as tx
from kamigym.world.rules.catalog import Catalog
from kamigym.world.rules.ruleset import Condition, Effect, Quest
from tests.full import (
    RULESET,
    at,
    catalog_of,
    grant,
    make_full,
    place,
    refusal,
    ruleset_with,
    send_as,
    succeed,
)
from tests.support import held, world_of

EGG, DAY_S = 21003, 86_400


@pytest.fixture
def env():
    return make_full(validate=False)


def test_a_finished_goal_opens_its_gate_for_everybody_and_pays_each_tier_reached(env):
    place(env, 85)
    world_of(env).accounts[1]["room"] = 85
    succeed(env, tx.Contribute(7, 23))
    assert refusal(env, tx.Move(86)) == "AccMove: inaccessible room"
    assert refusal(env, tx.ClaimGoal(7)) == "cannot claim from this goal"
    world_of(env).goals["progress"][catalog_of(env).clauses.goals.index(7)] = 1999
    succeed(env, tx.Contribute(7, 500), tx.ClaimGoal(7))

    assert [held(env, item) for item in (6003, 11020, EGG)] == [2100 - 24, 10 + 20, 5 + 10 + 15]
    assert refusal(env, tx.ClaimGoal(7)) == "cannot claim from this goal"
    assert refusal(env, tx.Move(86)) == send_as(env, 1, tx.Move(86)).text == ""


def test_a_quest_opens_the_caves_for_its_account_alone():
    quests = [q.model_copy(update={"requirements": ()}) if q.index == 35 else q for q in RULESET.quests]
    env = make_full(0, Catalog(ruleset_with(quests=quests)))
    world_of(env).accounts["room"][:2] = 11
    grant(env, 1005, 25)
    succeed(env, tx.AcceptQuest(35), tx.BurnItems([1005], [25]))
    assert refusal(env, tx.Move(15)) == "AccMove: inaccessible room"
    succeed(env, tx.CompleteQuest(35), tx.Move(15))
    assert send_as(env, 1, tx.Move(15)).text == "AccMove: inaccessible room"


def holds(kind, logic="BOOL_IS", index=0, value=0):
    return [Condition(type=kind, logic=logic, index=index, value=value)]


QUESTS = {
    "raises the flag": {"rewards": [Effect(type="FLAG_LIT", value=1)], "repeat_s": 0},
    "lowers the flag": {"rewards": [Effect(type="FLAG_LIT", value=0)]},
    "needs the flag": {"objectives": holds("LIT")},
    "needs no flag": {"objectives": holds("LIT", "BOOL_NOT")},
    "by moonlight": {"objectives": holds("HARVEST_TIME_MOONSIDE", "INC_MIN", 2, 3000)},
    "at evenfall": {"objectives": holds("PHASE", index=2)},
    "an hour later": {"objectives": holds("QUEST_COMPLETED_DELAY", index=1, value=3600)},
    "well known": {"objectives": holds("REPUTATION", "CURR_MIN", 1, 2)},
    "hardly moving": {"objectives": holds("MOVE", "INC_MAX", value=1)},
    "a big party": {"objectives": holds("KAMI_LEVEL_QUANTITY", "CURR_EQUAL", 1, 7)},
    "daily": {"repeat_s": DAY_S},
}
INDEX = {name: index for index, name in enumerate(QUESTS, 9000)}


@pytest.fixture(scope="module")
def more_quests():
    added = [Quest(index=INDEX[name], name=name, **fields) for name, fields in QUESTS.items()]
    return Catalog(ruleset_with(quests=(*RULESET.quests, *added)))


@pytest.fixture
def busy(more_quests):
    """With all of `QUESTS` open."""
    env = make_full(0, more_quests)
    succeed(env, *map(tx.AcceptQuest, INDEX.values()))
    return env


def is_done(env, name):
    state, reason = env.clone_state(), refusal(env, tx.CompleteQuest(INDEX[name]))
    env.restore_state(state)
    assert reason in ("", "quest objs not met")
    return not reason


def test_a_reward_sets_or_clears_a_flag(busy):
    seen = [(is_done(busy, "needs the flag"), is_done(busy, "needs no flag"))]
    for name in ("raises the flag", "lowers the flag"):
        succeed(busy, tx.CompleteQuest(INDEX[name]))
        seen.append((is_done(busy, "needs the flag"), is_done(busy, "needs no flag")))
    assert seen == [(False, True), (True, False), (False, True)]


def next_dawn(env):
    return (world_of(env).now // (36 * 3600) + 2) * 36 * 3600


@pytest.mark.parametrize(("stop_s", "counts"), [(DAY_S - 1, False), (DAY_S, True), (36 * 3600, False)])
def test_a_whole_harvest_counts_for_the_phase_in_which_it_stops(busy, stop_s, counts):
    stop_at = next_dawn(busy) + stop_s
    succeed(at(busy, stop_at - 3000), tx.StartHarvest(1, 2))
    succeed(at(busy, stop_at), tx.StopHarvest(1))
    assert is_done(busy, "by moonlight") == counts


def test_evenfall_is_the_second_twelve_hours_of_thirty_six(busy):
    dawn = next_dawn(busy)
    times = (43_199, 43_200, 86_399, 86_400)
    assert [is_done(at(busy, dawn + time), "at evenfall") for time in times] == [False, True, True, False]


def test_a_delay_runs_from_the_completion_that_also_gives_reputation(busy):
    succeed(busy, tx.AcceptQuest(1))
    assert not is_done(busy, "well known")
    assert not is_done(busy, "an hour later")
    completed_at = world_of(busy).now
    succeed(busy, tx.CompleteQuest(1))

    assert is_done(busy, "well known")
    assert [is_done(at(busy, completed_at + time), "an hour later") for time in (3600, 3601)] == [False, True]


def test_an_objective_counts_from_acceptance_and_afresh_after_a_drop(busy):
    quest = INDEX["hardly moving"]
    succeed(busy, tx.Move(3))
    assert is_done(busy, "hardly moving")
    succeed(busy, tx.Move(2))
    assert not is_done(busy, "hardly moving")
    succeed(busy, tx.DropQuest(quest), tx.AcceptQuest(quest), tx.Move(3), tx.CompleteQuest(quest))


def test_a_sacrificed_kami_no_longer_counts(busy):
    assert not is_done(busy, "a big party")
    succeed(busy, tx.Sacrifice(3))
    assert is_done(busy, "a big party")


def test_a_repeatable_waits_from_its_last_acceptance(busy):
    accept, accepted_at = tx.AcceptQuest(INDEX["daily"]), world_of(busy).now - 2
    succeed(at(busy, accepted_at + 80_000), tx.CompleteQuest(INDEX["daily"]))
    assert refusal(at(busy, accepted_at + DAY_S), accept) == "repeat cons not met"
    succeed(at(busy, accepted_at + DAY_S + 1), accept)
    assert refusal(at(busy, accepted_at + 9 * DAY_S), accept) == "repeat cons not met"
