import itertools
from collections import Counter

import gymnasium as gym
import numpy as np
import pytest

import kamigym
from kamigym.agents.loading import baselines_for
from kamigym.agents.quester import Style
from kamigym.agents.quester.almanac import Almanac, Objective, bundled_almanac
from kamigym.agents.quester.needs import Kind, Needs, Position
from kamigym.agents.quester.sight import Sight
from kamigym.evaluation.episodes import play
from kamigym.spaces.layouts import CORE, FULL, in_units
from kamigym.world.rules.ruleset import MUSU, Condition, Quest, bundled_ruleset
from kamigym.world.rules.tasks import Task
from tests.support import ID

STONE, PINE_CONE, POLLEN, GRINDER = 1002, 1004, 1104, 23100
NO_PARTY = {"kamis": 0, "items": {}, "rooms": [1]}


def make(scenario="questing", **keywords):
    return gym.make(ID, scenario=scenario, verbs="full", objective="quests", **keywords)


def finish(env, policy, seed):
    statuses = Counter(moment.info["status"] for moment in list(play(env, policy, seed))[1:])
    assert statuses.keys() <= {"success", "waited"}
    return env.unwrapped.statement()


def needs_with(almanac, board, stock):
    rooms = frozenset(almanac.walks(1, frozenset()))
    position = Position(tuple(board.items()), tuple(stock.items()), frozenset(), rooms, 1, False)
    return Needs(position, almanac, Style(party=1))


def story(*quests):
    return Almanac(bundled_ruleset().model_copy(update={"quests": quests}))


def test_it_completes_thirty_quests_in_two_weeks():
    env, policy = make(horizon_days=14), kamigym.load_agent("quester")
    statements = [finish(env, policy, seed) for seed in range(2)]

    assert np.mean([statement.quests for statement in statements]) >= 32
    assert all(statement.spendable_wei > 10 * statement.session_floor_wei for statement in statements)


def test_it_keeps_no_memory():
    env, policy = make(horizon_days=1), kamigym.load_agent("quester")
    first, _, again = (finish(env, policy, seed) for seed in (5, 6, 5))
    assert first == again


def test_it_plays_a_party_of_ten():
    statement = finish(make("default", horizon_days=2), kamigym.load_agent("quester"), 0)
    assert statement.quests >= 15


def test_where_only_core_verbs_are_served_it_harvests_for_profit():
    quester, served = kamigym.load_agent("quester"), np.arange(FULL.action_count) < CORE.action_count

    def policy(observation, mask):
        action = quester(observation, mask & served)
        assert served[action]
        return action

    assert finish(make("default", horizon_days=2), policy, 0).profit_wei > 0


def test_its_action_is_legal_whatever_is_masked_off():
    env, policy, random = make(horizon_days=3), kamigym.load_agent("quester"), np.random.default_rng(0)
    observation, info = env.reset(seed=0)
    for _ in range(300):
        mask = info["action_mask"].astype(bool) & (random.random(FULL.action_count) < 0.6)
        mask[FULL.ranges["wait"]] = True
        action = policy(observation, mask)
        assert mask[action]
        observation, *_, info = env.step(action)


def test_it_asks_for_the_full_verbs():
    observation, info = gym.make(ID).reset(seed=0)
    with pytest.raises(kamigym.ConfigError, match='verbs="full"'):
        kamigym.load_agent("quester")(observation, info["action_mask"])
    assert list(baselines_for("core")) == ["idle", "random", "scripted"]
    assert "quester" in baselines_for("full")


def test_a_new_quest_is_planned_from_the_catalog():
    almanac = story(Quest(index=7000, name="Pollen"))
    board = {7000: (Objective(Task.BURN_ITEM, POLLEN, 1000),)}

    bare = needs_with(almanac, board, {MUSU: 2500})
    assert bare.purchases == {GRINDER: True}
    assert [(want.kind, want.costs.keys()) for want in bare.wants] == [
        (Kind.ITEM, almanac.drops[PINE_CONE].keys())
    ]
    (recipe,) = needs_with(almanac, board, {GRINDER: 1, PINE_CONE: 2}).crafts
    assert recipe.outputs == ((POLLEN, 500),)
    assert needs_with(almanac, board, {POLLEN: 1000}).gifts == [(0, 0)]


def test_a_side_quest_leaves_what_the_story_will_need():
    after_first = (Condition(type="QUEST", logic="BOOL_IS", index=1),)
    after_second = (Condition(type="QUEST", logic="BOOL_IS", index=2),)
    five_stones = (Condition(type="ITEM_BURN", logic="INC_MIN", index=STONE, value=5),)
    almanac = story(
        Quest(index=1, name="First"),
        Quest(index=2, name="Second", requirements=after_first, objectives=five_stones),
        Quest(index=3, name="Third", requirements=after_second),
        Quest(index=4, name="Aside", objectives=five_stones),
    )
    board = {1: (), 4: (Objective(Task.BURN_ITEM, STONE, 5),)}

    assert needs_with(almanac, board, {STONE: 9}).gifts == []
    assert needs_with(almanac, board, {STONE: 10}).gifts == [(1, 0)]


def test_the_caves_open_with_their_quest():
    almanac = bundled_almanac("2026-05")
    before, after = (almanac.walks(1, almanac.keys(almanac.ahead((quest,)), {})) for quest in (35, 36))
    assert 15 not in before
    assert after[15].moves == after[11].moves + 1


def newcomer(operator_eth, owner_eth, days, **market):
    money = {"operator_eth": operator_eth, "owner_eth": owner_eth}
    scenario = kamigym.Scenario.load("district").replace(money=money, party=NO_PARTY, market=market)
    return make(scenario, horizon_days=days)


def played(env, seed=0):
    """The verb of each action, and the last sight."""
    steps = [moment.step for moment in play(env, kamigym.load_agent("quester"), seed)][1:]
    return Counter(FULL.entries[step[1]][0] for step in steps), Sight(in_units(steps[-1][0]), Style())


def test_a_rich_newcomer_completes_fifty_quests_in_a_week_and_repeats_none():
    env = newcomer(0.1, 0.01, 7)
    verbs, sight = played(env)
    assert sight.almanac is bundled_almanac("2026-10")
    assert verbs["complete_quest"] == env.unwrapped.statement().quests >= 50
    assert 3900 in sight.repeats


@pytest.mark.parametrize(
    ("owner_eth", "in_gacha", "from_vendor", "kamis"),
    [(0.01, 3, 1, 4), (0.02, 20, 1, 10), (0.0045, 20, 0, 7)],
)
def test_the_owners_ether_buys_as_many_kamis_as_it_can(owner_eth, in_gacha, from_vendor, kamis):
    env, policy = newcomer(0.09, owner_eth, 3, gacha_kamis=in_gacha), kamigym.load_agent("quester")
    steps = [moment.step for moment in itertools.islice(play(env, policy, 0), 1, 200)]
    assert sum(FULL.entries[step[1]][0] == "buy_first_kami" for step in steps) == from_vendor
    assert Sight(in_units(steps[-1][0]), Style()).size == kamis


def test_the_owner_refuels_an_empty_operator():
    verbs, sight = played(newcomer(0, 0.11, 3))
    assert (verbs["claim_withdrawal"] > 0, sight.size > 0, verbs["complete_quest"] > 10) == (True,) * 3


def test_it_walks_to_a_rooms_quest_only_while_the_flags_fit_its_catalog():
    units = in_units(newcomer(0.1, 0.01, 3).reset(seed=0)[0]).copy()
    assert (100, 86) in Sight(units, Style()).invitations
    units["finished"]["complete"][0] = 1  # but quest 1 is on the board
    assert Sight(units, Style()).invitations == ()


def test_wealth_changes_nothing_under_the_first_ruleset():
    env = make(kamigym.Scenario.load("questing").replace(money={"owner_eth": 0.1}), horizon_days=0.5)
    verbs, sight = played(env)
    assert (sight.almanac is bundled_almanac("2026-05"), verbs["deposit"], sight.size) == (True, 0, 1)
