import pytest

from kamigym.ecs.cells import Cells
from kamigym.replay.recording import read_genesis
from kamigym.world.cells import to_cells
from kamigym.world.cells.ruleset import describe_ruleset, extract_ruleset
from kamigym.world.rules import fixed_point
from kamigym.world.rules.catalog import Catalog, bundled_catalog
from kamigym.world.rules.config import level_costs
from kamigym.world.rules.ruleset import RULESETS, Bonus, Condition, Effect, bundled_ruleset
from scripts.extract_ruleset import as_played_live

RULESET = bundled_ruleset()


def test_the_bundled_ruleset_is_whole():
    sizes = [
        len(part) for part in (RULESET.rooms, RULESET.nodes, RULESET.skills, RULESET.items, RULESET.listings)
    ]
    assert [*sizes, len(RULESET.traits)] == [70, 64, 72, 182, 16, 135]


def test_the_bundled_ruleset_is_what_the_genesis_holds(reference):
    cells = Cells(read_genesis(reference / "genesis.jsonl.gz"))
    kinds = [cells.get("type.entity", entity) for entity in cells.entities("type.entity")]

    assert as_played_live(extract_ruleset(cells)) == RULESET
    assert [kinds.count(kind) for kind in ("ITEM", "LISTING", "TRAIT")] == [182, 16, 135]
    whole = RULESET.quests, RULESET.recipes, RULESET.scavenge_bars, RULESET.goals, RULESET.auctions
    assert [kinds.count(kind) for kind in ("QUEST", "RECIPE", "SCAVENGE", "GOAL", "AUCTION")] == [
        len(part) for part in whole
    ]


@pytest.mark.parametrize("name", RULESETS)
def test_a_ruleset_survives_becoming_cells(name):
    ruleset = bundled_ruleset(name)
    cells = Cells((*key, content) for key, (content, _) in to_cells.encode(describe_ruleset(ruleset)).items())
    assert extract_ruleset(cells) == ruleset


def changed(**fields):
    return type(RULESET)(**dict(RULESET.model_dump()) | fields)


def test_the_cores_fingerprint_is_the_one_that_stored_checkpoints_name():
    assert RULESET.fingerprint == "0f98a063fecc30a0"


def test_the_fingerprint_follows_the_rules_and_not_the_worlds_progress():
    assert changed(finished_goals=()).fingerprint == RULESET.fingerprint
    assert (
        changed(config=RULESET.config | {"KAMI_STANDARD_COOLDOWN": (0,) * 8}).fingerprint
        != RULESET.fingerprint
    )


@pytest.mark.parametrize(
    ("fields", "named"),
    [
        ({"effects": (Effect(type="TELEPATHY"),)}, "effect TELEPATHY"),
        ({"conditions": (Condition(type="MOOD", logic="BOOL_IS"),)}, "condition MOOD BOOL_IS"),
        (
            {"effects": (Effect(type="BONUS", bonuses=(Bonus(type="LUCK", value=1, ends="UPON_DEATH"),)),)},
            "bonus LUCK UPON_DEATH",
        ),
    ],
)
def test_new_content_is_listed_by_name(fields, named):
    items = [item.model_copy(update=fields) if item.index == 11302 else item for item in RULESET.items]
    catalog = Catalog(changed(items=items))

    assert catalog.unmodelled["item 11302 (Cheeseburger)"] == [named]
    assert not catalog.rules.items[catalog.item_rows[11302]]["modelled"]


@pytest.mark.parametrize(
    ("x", "y", "advantage"),
    [
        (10, 10, 500000000000000000),
        (20, 10, 755891420515955325),
        (10, 20, 244108579484044673),
        (13, 31, 192413215495284024),
    ],
)
def test_advantage_has_the_chains_digits(x, y, advantage):
    assert fixed_point.advantage(x, y) == advantage


def test_the_combat_tables_equal_the_exact_function():
    rules = bundled_catalog().rules
    for x in range(1, 256):
        for y in range(1, 256):
            exact = fixed_point.advantage(x, y)
            assert (rules.animosity[x, y], rules.karma[x, y]) == (
                exact * 400 // 10**15,
                exact * 2000 // 10**18,
            )


def test_level_costs_grow_by_the_exact_ratio():
    assert level_costs(40, 1259, 3)[1:143] == [40 * 1259**n // 1000**n for n in range(142)]
