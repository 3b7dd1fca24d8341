"""The catalog of October 2026: what it holds, and that every part of kamigym can play it."""

import pickle
from collections import Counter

import gymnasium as gym
import numpy as np
import pytest

import kamigym
from kamigym import transactions as tx
from kamigym.text.reference import reference_of
from kamigym.world.rules.catalog import bundled_catalog, catalog_of
from kamigym.world.rules.codes import Quantity
from kamigym.world.rules.compiled import UNREACHABLE
from kamigym.world.rules.counters import Mark
from kamigym.world.rules.routes import find_doors, find_walks
from kamigym.world.rules.ruleset import MUSU, OBOL, RULESETS, Ruleset, bundled_name, bundled_ruleset
from tests.chain.net import FORK
from tests.full import at, grant, make_full, place, play_whole, refusal, succeed
from tests.support import command, make, scenario_file, world_of

FIRST, NEWEST, CATALOG = bundled_ruleset(), bundled_ruleset("2026-10"), bundled_catalog("2026-10")
IN_PLAY = [quest for quest in NEWEST.quests if not quest.disabled]
HOUR_S = 3600
STICK, BOOSTER, GOLDEN_BOX = 1001, 21004, 21008


@pytest.fixture
def env():
    return make_full(0, CATALOG)


def held(env, item):
    return max(0, int(world_of(env).inventory[0, CATALOG.item_rows[item]]))


def test_it_has_the_published_counts():
    parts = IN_PLAY, NEWEST.items, NEWEST.listings, NEWEST.recipes, NEWEST.rooms, NEWEST.nodes, NEWEST.skills
    assert [*map(len, parts)] == [194, 190, 18, 43, 70, 64, 72]
    assert sum(quest.is_main for quest in IN_PLAY) == 128
    assert [quest.index for quest in IN_PLAY if quest.repeat_s] == [3900, 3901, 3902]
    kinds = Counter(item.type for item in NEWEST.items)
    assert [kinds[kind] for kind in ("MATERIAL", "FOOD", "POTION", "LOOTBOX", "MISC")] == [42, 27, 14, 8, 7]


def test_each_name_gives_one_object_with_its_own_fingerprints():
    assert bundled_catalog() is bundled_catalog(RULESETS[0]) is bundled_catalog(name=RULESETS[0])
    for name in RULESETS:
        catalog = bundled_catalog(name)
        assert catalog.ruleset is bundled_ruleset(name)
        assert pickle.loads(pickle.dumps(catalog)) is catalog
        assert catalog_of(Ruleset.model_validate(catalog.ruleset.model_dump())) is catalog
        assert {bundled_name(catalog.ruleset.fingerprint_for(verbs)) for verbs in ("core", "full")} == {name}


@pytest.mark.parametrize("name", ["2026-11", "../2026-05", None, []])
def test_an_unknown_name_is_refused_with_the_known_ones(name):
    with pytest.raises(kamigym.ConfigError, match="2026-10"):
        bundled_catalog(name)


def test_it_has_every_index_of_the_first_so_a_chain_is_probed_for_both():
    for name in ("items", "quests", "recipes"):
        assert {x.index for x in getattr(FIRST, name)} < {x.index for x in getattr(NEWEST, name)}


def test_room_19_is_open(env):
    assert bundled_catalog().rules.moves[1, 19] == UNREACHABLE
    place(env, 58)
    succeed(env, tx.Move(59), tx.Move(19), tx.Move(74))


def test_every_room_can_be_reached_as_room_86_held_half_of_the_live_harvests(env):
    walks = find_walks(
        find_doors(NEWEST), 1, lambda gate: gate.type != "GOAL" or gate.index in NEWEST.finished_goals
    )
    assert walks.keys() == {room.index for room in NEWEST.rooms}
    place(env, 85)
    succeed(env, tx.Move(86))


def test_only_the_retired_recipe_lacks_a_model(env):
    assert list(CATALOG.unmodelled) == ["recipe 10001"]
    grant(env, OBOL, 5)
    assert "no model" in refusal(env, tx.Craft(10001))


def meet(env, condition):
    """As play would, but at once. No quest is marked complete."""
    world = world_of(env)
    if condition.type == "ROOM":
        place(env, condition.index)
    elif condition.type == "ITEM":
        grant(env, condition.index, condition.value)
    elif condition.type == "QUEST_COMPLETED_DELAY":
        at(env, world.now + condition.value + 1)
    elif condition.type not in ("QUEST", "KAMI_NUM_OWNED"):
        assert any((condition.type, condition.index) in x for x in CATALOG.clauses.counters.values())
        mark = CATALOG.clauses.marks.index(Mark("COUNTER", condition.type, condition.index))
        world.marks[0, mark] = max(world.marks[0, mark], 0) + condition.value


def test_every_quest_in_play_can_be_completed_but_one_that_follows_a_retired_quest(env):
    done, waiting = set(), list(IN_PLAY)
    while ready := [q for q in waiting if all(c.index in done for c in q.requirements if "QUEST" in c.type)]:
        for quest in ready:
            for condition in quest.requirements:
                meet(env, condition)
            succeed(env, tx.AcceptQuest(quest.index))
            rows = CATALOG.rules.quests[CATALOG.quest_rows[quest.index]]["objectives"].tolist()
            if Quantity.RISE in CATALOG.rules.conditions["quantity"][slice(*rows)]:
                assert "objs not met" in refusal(env, tx.CompleteQuest(quest.index)), quest
            for condition in quest.objectives:
                meet(env, condition)
            before = {reward: held(env, reward.index) for reward in quest.rewards if reward.type == "ITEM"}
            succeed(env, tx.CompleteQuest(quest.index))
            assert all(held(env, reward.index) == amount + reward.value for reward, amount in before.items())
            done.add(quest.index)
            waiting.remove(quest)

    assert ([quest.index for quest in waiting], env.statement().quests) == ([3803], 193)
    assert refusal(env, tx.AcceptQuest(3803))
    assert refusal(env, tx.AcceptQuest(10002)) == "entity not enabled"


def test_a_daily_quest_can_be_taken_again_after_18_hours(env):
    place(env, 26)
    grant(env, STICK, 6)
    started_at = world_of(env).now
    succeed(env, tx.AcceptQuest(3900), tx.BurnItems([STICK], [3]), tx.CompleteQuest(3900))
    assert refusal(at(env, started_at + 18 * HOUR_S), tx.AcceptQuest(3900))
    succeed(at(env, started_at + 18 * HOUR_S + 1), tx.AcceptQuest(3900))
    assert refusal(env, tx.CompleteQuest(3900))
    succeed(env, tx.BurnItems([STICK], [3]), tx.CompleteQuest(3900))
    assert (held(env, 11002), env.statement().quests) == (2, 1)


def test_the_ballot_shop_sells_for_ballots_and_nobody_is_led_to_it_for_food(env):
    assert np.array_equal(np.unique(CATALOG.rules.rooms["nearest_shop"][[64, 65]]), [1])
    place(env, 64)
    grant(env, MUSU, 10**6)
    assert refusal(env, tx.Buy(10, [GOLDEN_BOX], [1]))
    grant(env, 14, 1)
    boosters = held(env, BOOSTER)
    succeed(env, tx.Buy(10, [GOLDEN_BOX], [1]), tx.UseAccountItem(GOLDEN_BOX))
    assert (held(env, 14), held(env, BOOSTER) - boosters) == (0, 5)


@pytest.mark.parametrize("verbs", ["core", "full"])
def test_the_spaces_are_those_of_the_first_ruleset(verbs):
    first, newest = (make_full(0, bundled_catalog(name), verbs=verbs) for name in RULESETS)
    assert (first.observation_space, first.action_space) == (newest.observation_space, newest.action_space)
    assert (first.feature_names, first.action_names) == (newest.feature_names, newest.action_names)
    assert first.ruleset_fingerprint != newest.ruleset_fingerprint


def test_a_checkpoint_of_one_bundled_ruleset_plays_the_other():
    env, policy = make_full(0, CATALOG, verbs="core", obs_mode="flat"), kamigym.load_agent("pretrained")
    policy.check_fits(env)
    observation, info = env.reset(seed=0)
    for _ in range(50):
        observation, *_, info = env.step(policy(observation, info["action_mask"]))
        assert info["status"] in ("success", "waited")


def test_what_the_mask_allows_succeeds_and_stays_in_the_observation_space(env):
    for observation, *_, info in play_whole(env, 400, seed=0):
        assert info["status"] in ("success", "waited"), info["reason"]
        assert observation in env.observation_space


def test_the_reference_has_the_new_entries_and_no_retired_quest():
    reference = reference_of(CATALOG)
    assert reference.pages["quests.md"].count("\n\n") == len(IN_PLAY)
    assert "quest 3122 was completed over 86400 seconds ago" in reference.search("Same Time Tomorrow")
    assert "1 Golden Ballot (item 14)" in reference.pages["shops.md"]
    assert "always as MUSU" in reference.search("salvages")
    assert "always as MUSU" not in reference_of(bundled_catalog()).search("salvages")


def test_a_devnet_its_fork_and_its_snapshot_keep_the_ruleset(start_net, tmp_path):
    net = start_net(scenario_file(tmp_path, 'ruleset = "2026-10"\n[[rivals]]\nkamis = 2'))
    snapshot = tmp_path / "world.json"
    assert command("snapshot", "--rpc-url", net.url, "--out", snapshot).code == 0
    assert make(scenario=snapshot)._batch.setup.catalog is CATALOG
    with gym.make(FORK, rpc_url=net.url) as forked:
        forked.reset(seed=0)
        assert forked.unwrapped._batch.setup.catalog is CATALOG
    doctor = command("doctor", "--rpc-url", net.url, "--episodes", 1, "--horizon-days", 0.1)
    assert "2026-10" in doctor.out
