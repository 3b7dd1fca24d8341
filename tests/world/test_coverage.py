"""Every condition, effect, objective and reward is either compiled or listed by name."""

import pytest

from kamigym import transactions as tx
from kamigym.world.rules.catalog import Catalog, bundled_catalog
from kamigym.world.rules.codes import Quantity
from kamigym.world.rules.ruleset import Condition, Effect, Tier
from tests.full import RULESET, make_full, place, ruleset_with

CATALOG = bundled_catalog()
USABLE = [
    item for item in RULESET.items if item.target in ("KAMI", "ANY_KAMI", "ENEMY_KAMI", "ACCOUNT", "RESPEC")
]


def test_nothing_in_the_bundled_ruleset_lacks_a_model():
    assert CATALOG.unmodelled == {}
    assert Quantity.UNMODELLED not in CATALOG.rules.conditions["quantity"]


def test_every_condition_and_effect_has_a_compiled_row():
    rules = CATALOG.rules
    usable_rows = rules.items[[CATALOG.item_rows[item.index] for item in USABLE]]
    node_rows = rules.nodes[[node.index for node in RULESET.nodes]]
    bar_rows = rules.nodes[[bar.node for bar in RULESET.scavenge_bars]]
    tiers = [tier for goal in RULESET.goals for tier in sorted(goal.tiers, key=lambda t: not t.cutoff)]
    for entries, rows, fields in [
        (USABLE, usable_rows, ["conditions", "effects"]),
        (RULESET.quests, rules.quests, ["requirements", "objectives", "rewards"]),
        (RULESET.recipes, rules.recipes, ["conditions", "inputs", "outputs"]),
        (RULESET.goals, rules.goals, ["conditions", "tiers"]),
        (tiers, rules.tiers, ["rewards"]),
        (RULESET.nodes, node_rows, ["conditions", "bonuses"]),
        (RULESET.skills, rules.skills, ["conditions", "bonuses"]),
        (RULESET.listings, rules.listings, ["conditions"]),
        (RULESET.auctions, rules.auctions, ["conditions"]),
    ]:
        for field in fields:
            sizes = rows[field]["stop"] - rows[field]["start"]
            assert sizes.tolist() == [len(getattr(entry, field)) for entry in entries], field
    assert (bar_rows["scavenge_rewards"]["stop"] > bar_rows["scavenge_rewards"]["start"]).all()


def test_the_only_effects_that_do_nothing_are_outside_the_game():
    givers = [*RULESET.quests, *RULESET.scavenge_bars, *(t for goal in RULESET.goals for t in goal.tiers)]
    effects = [*(e for item in USABLE for e in item.effects), *(e for giver in givers for e in giver.rewards)]
    idle = [effect.type for effect in effects if effect.type == "VIP" or "DISPLAY_ONLY" in effect.type]

    assert len(CATALOG.clauses.effect_rows) == len(effects)
    assert sum("change" not in row for row in CATALOG.clauses.effect_rows) == len(idle)


def test_the_effects_of_all_other_items_are_worn():
    others = [item for item in RULESET.items if item.effects and item not in USABLE]
    assert {item.type for item in others} == {"EQUIPMENT"}
    for item in others:
        worn = CATALOG.rules.items[CATALOG.item_rows[item.index]]["worn"]
        assert worn["stop"] - worn["start"] == sum(len(effect.bonuses) or 1 for effect in item.effects)


MOOD, CURSE = Condition(type="MOOD", logic="BOOL_IS"), Effect(type="CURSE", value=1)
# A catalog, the entry's index, what is new in it, and what must be listed.
NOVELTIES = [
    ("quests", 1, {"requirements": (MOOD,)}, "condition MOOD BOOL_IS"),
    ("quests", 2, {"objectives": (Condition(type="DANCES", logic="INC_MIN"),)}, "condition DANCES INC_MIN"),
    ("quests", 3, {"objectives": (Condition(type="MOVE", logic="USE_MIN"),)}, "condition MOVE USE_MIN"),
    ("quests", 4, {"rewards": (CURSE,)}, "effect CURSE"),
    ("quests", 5, {"rewards": (Effect(type="ITEM", index=999_999, value=1),)}, "effect ITEM"),
    ("quests", 6, {"rewards": (Effect(type="ITEM", index=1, value=-5),)}, "effect ITEM"),
    ("quests", 7, {"rewards": (Effect(type="ITEM_DROPTABLE", value=1),)}, "effect ITEM_DROPTABLE"),
    (
        "quests",
        8,
        {"objectives": (Condition(type="MOVE", logic="CURR_MIN", subject="GLOBAL"),)},
        "condition MOVE CURR_MIN",
    ),
    ("recipes", 1, {"conditions": (MOOD,)}, "condition MOOD BOOL_IS"),
    ("recipes", 2, {"outputs": ((999_999, 1),)}, "1 of item 999999"),
    ("goals", 7, {"tiers": (Tier(cutoff=1, rewards=(CURSE,)),)}, "effect CURSE"),
    ("items", 21003, {"effects": (CURSE,)}, "effect CURSE"),
    ("items", 19001, {"effects": (Effect(type="ROOM", index=1),)}, "effect ROOM"),
    ("items", 11304, {"target": "ROOM"}, "use on ROOM"),
    ("items", 30001, {"target": "Kami_Hat_Slot"}, "the slot Kami_Hat_Slot"),
]


@pytest.fixture(scope="module")
def newer():
    changes = {(name, index): fields for name, index, fields, _ in NOVELTIES}
    catalogs = {
        name: [x.model_copy(update=changes.get((name, x.index), {})) for x in getattr(RULESET, name)]
        for name, _ in changes
    }
    first_bar, *bars = RULESET.scavenge_bars
    bars.insert(0, first_bar.model_copy(update={"rewards": (CURSE,)}))
    auctions = [auction.model_copy(update={"conditions": (MOOD,)}) for auction in RULESET.auctions]
    return Catalog(ruleset_with(**catalogs, scavenge_bars=bars, auctions=auctions))


def test_new_content_is_listed_by_name_and_nothing_else_is(newer):
    assert {owner.partition(" (")[0]: parts for owner, parts in newer.unmodelled.items()} == {
        **{f"{name[:-1]} {index}": [listed] for name, index, _, listed in NOVELTIES},
        "scavenging at node 1": ["effect CURSE"],
        "auction of item 10": ["condition MOOD BOOL_IS"],
        "auction of item 11": ["condition MOOD BOOL_IS"],
    }


def test_what_is_listed_is_never_guessed_at(newer):
    env = make_full(0, newer, validate=False)
    place(env, 85)
    for transaction in (
        *(tx.AcceptQuest(1), tx.AcceptQuest(4), tx.Craft(1), tx.Contribute(7, 1), tx.Scavenge(1)),
        *(tx.UseAccountItem(21003), tx.Equip(1, 30001), tx.BuyAtAuction(10)),
    ):
        info = env.submit(transaction)[-1]
        assert (info["status"], "no model" in info["reason"]) == ("rejected", True), transaction
