"""Quests, recipes, scavenging, goals and auctions, from and to component values."""

from collections.abc import Iterable, Iterator
from typing import Any

from kamigym.ecs import ids
from kamigym.ecs.cells import Cells, Described, Source
from kamigym.ecs.values import config_slots
from kamigym.world.cells.clauses import (
    GOAL_INDICES,
    condition_values,
    describe_conditions,
    describe_effects,
    entry_values,
    pair_values,
    pricing_values,
    probe,
    read_condition,
    read_conditions,
    read_effects,
    read_pairs,
    read_pricing,
)
from kamigym.world.rules import ruleset as schema

_NUMBER_TERMS = {
    "trade_creation_musu": "TRADE_CREATION_FEE",
    "trade_delivery_musu": "TRADE_DELIVERY_FEE",
    "most_trades": "MAX_TRADES_PER_ACCOUNT",
    "export_delay_s": "PORTAL_TOKEN_EXPORT_DELAY",
    "vendor_least_wei": "NEWBIE_VENDOR_MIN_PRICE",
    "vendor_cycle_s": "NEWBIE_VENDOR_CYCLE",
}
_PAIR_TERMS = {
    "trade_tax": "TRADE_TAX_RATE",
    "import_tax": "PORTAL_ITEM_IMPORT_TAX",
    "export_tax": "PORTAL_ITEM_EXPORT_TAX",
}
_VENDOR_SWITCH = "NEWBIE_VENDOR_ENABLED"
INDEX_COMPONENTS = {"index.quest": "registry.quest", "index.recipe": "registry.recipe"}
_LONGEST_GAP = 50


def read_full_catalogs(
    source: Source, items: Iterable[schema.Item], nodes: Iterable[schema.Node], heard_of: set[int]
) -> dict[str, Any]:
    """These fields of a `Ruleset`."""
    bundled = schema.bundled_ruleset(schema.RULESETS[-1])  # it has every entry of the older ones
    quests = _probe_runs(source, "registry.quest", heard_of | {quest.index for quest in bundled.quests})
    recipes = _probe_runs(source, "registry.recipe", heard_of | {recipe.index for recipe in bundled.recipes})
    tables = {
        name: read_pairs(source, ids.hashed(f"droptable.sacrifice.{name}"), "weights")
        for name in schema.SACRIFICE_TABLES
    }
    return {
        "quests": tuple(_quest(source, *found) for found in quests),
        "recipes": tuple(_recipe(source, *found) for found in recipes),
        "scavenge_bars": tuple(_scavenge_bars(source, nodes)),
        "goals": tuple(_goal(source, *found) for found in probe(source, "goal", GOAL_INDICES)),
        "auctions": tuple(
            _auction(source, *found) for found in probe(source, "auction", (item.index for item in items))
        ),
        "sacrifice_tables": {name: drops for name, drops in tables.items() if drops},
        "terms": _terms(source),
    }


def describe_full_catalogs(ruleset: schema.Ruleset) -> Described:
    yield from _describe_terms(ruleset.terms)
    for quest in ruleset.quests:
        yield from _describe_quest(quest)
    for recipe in ruleset.recipes:
        yield from _describe_recipe(recipe)
    for goal in ruleset.goals:
        yield from _describe_goal(goal)
    for bar in ruleset.scavenge_bars:
        entity = ids.scavenge_bar(bar.node)
        yield "a scavenge bar", entity, {"type.entity": "SCAVENGE", "affiinity": bar.affinity}
        yield from describe_effects(ids.hashed("scavenge.reward", entity), bar.rewards)
    for auction in ruleset.auctions:
        entity = ids.indexed("auction", auction.item)
        values = {"index.currency": auction.currency, "value": auction.price, "max": auction.supply}
        yield "an auction", entity, {"type.entity": "AUCTION", **values, **pricing_values(auction.pricing)}
        yield from describe_conditions(ids.hashed("auction.requirement", entity), auction.conditions)
    for name, drops in ruleset.sacrifice_tables.items():
        yield "a drop table", ids.hashed(f"droptable.sacrifice.{name}"), pair_values(drops, "weights")


def indices_in(cells: Cells) -> set[int]:
    """Of every quest and recipe, which only a whole set of cells can list."""
    return {cells.get(name, entity) for name in INDEX_COMPONENTS for entity in cells.entities(name)}


def _probe_runs(source: Source, label: str, known: set[int]) -> list[tuple[int, int]]:
    """These catalogs are numbered in runs from round thousands, so each run is followed to a wide gap."""
    found: dict[int, int] = {}
    asked: set[int] = set()
    starts = {*known, *range(0, ids.QUEST_INDICES.stop, 1000)}
    while fresh := {index for start in starts for index in range(start, start + _LONGEST_GAP + 1)} - asked:
        asked |= fresh
        hits = dict(probe(source, label, sorted(index for index in fresh if 0 < index < 2**32)))
        found, starts = found | hits, set(hits)
    return sorted(found.items())


def _quest(source: Source, index: int, entity: int) -> schema.Quest:
    repeats = source.has("has.flag", ids.flag(entity, "REPEATABLE"))
    return schema.Quest(
        index=index,
        name=source.get("name", entity),
        is_main=source.get("type", entity) == "MAIN",
        disabled=source.has("is.disabled", entity),
        repeat_s=source.get("Time", entity) if repeats else None,
        requirements=read_conditions(source, ids.indexed("registry.quest.requirement", index)),
        objectives=read_conditions(source, ids.indexed("registry.quest.objective", index)),
        rewards=read_effects(source, ids.indexed("registry.quest.reward", index)),
    )


def _describe_quest(quest: schema.Quest) -> Described:
    entity = ids.indexed("registry.quest", quest.index)
    values = entry_values("QUEST", quest.name, index_quest=quest.index, is_disabled=quest.disabled or None)
    yield quest.name, entity, values | {"type": "MAIN" if quest.is_main else "SIDE", "Time": quest.repeat_s}
    if quest.repeat_s is not None:
        yield quest.name, ids.flag(entity, "REPEATABLE"), {"has.flag": 1}
    yield from describe_conditions(ids.indexed("registry.quest.requirement", quest.index), quest.requirements)
    yield from describe_conditions(ids.indexed("registry.quest.objective", quest.index), quest.objectives)
    yield from describe_effects(ids.indexed("registry.quest.reward", quest.index), quest.rewards)


def _recipe(source: Source, index: int, entity: int) -> schema.Recipe:
    return schema.Recipe(
        index=index,
        stamina=source.get("stat.stamina", entity)[-1],
        xp=source.get("experience", entity),
        inputs=read_pairs(source, ids.indexed("recipe.input", index), "values"),
        outputs=read_pairs(source, ids.indexed("recipe.output", index), "values"),
        conditions=read_conditions(source, ids.indexed("recipe.requirement", index)),
    )


def _describe_recipe(recipe: schema.Recipe) -> Described:
    label = f"recipe {recipe.index}"
    values = {
        "index.recipe": recipe.index,
        "experience": recipe.xp,
        "stat.stamina": (0, 0, 0, recipe.stamina),
    }
    yield label, ids.indexed("registry.recipe", recipe.index), {"type.entity": "RECIPE", **values}
    yield label, ids.indexed("recipe.input", recipe.index), pair_values(recipe.inputs, "values")
    yield label, ids.indexed("recipe.output", recipe.index), pair_values(recipe.outputs, "values")
    yield from describe_conditions(ids.indexed("recipe.requirement", recipe.index), recipe.conditions)


def _scavenge_bars(source: Source, nodes: Iterable[schema.Node]) -> Iterator[schema.ScavengeBar]:
    for node in nodes:
        bar = ids.scavenge_bar(node.index)
        if source.has("type.entity", bar):
            rewards = read_effects(source, ids.hashed("scavenge.reward", bar))
            yield schema.ScavengeBar(node=node.index, affinity=source.get("affiinity", bar), rewards=rewards)


def _goal(source: Source, index: int, entity: int) -> schema.Goal:
    tiers = (
        schema.Tier(
            cutoff=source.get("value", tier), rewards=read_effects(source, ids.hashed("goal.reward", tier))
        )
        for tier in source.find("id.anchor", ids.indexed("goal.tier", index))
    )
    return schema.Goal(
        index=index,
        name=source.get("name", entity),
        objective=read_condition(source, ids.hashed("goal.objective", entity)),
        room=source.get("index.room", entity),
        disabled=source.has("is.disabled", entity),
        conditions=read_conditions(source, ids.indexed("goal.requirement", index)),
        tiers=tuple(tiers),
    )


def _describe_goal(goal: schema.Goal) -> Described:
    entity = ids.indexed("goal", goal.index)
    values = entry_values("GOAL", goal.name, index_room=goal.room or None, is_disabled=goal.disabled or None)
    yield goal.name, entity, values
    yield goal.name, ids.hashed("goal.objective", entity), condition_values(goal.objective)
    yield from describe_conditions(ids.indexed("goal.requirement", goal.index), goal.conditions)
    for tier in goal.tiers:
        reference = ids.goal_tier(goal.index, tier.cutoff)
        yield goal.name, reference, {"id.anchor": ids.indexed("goal.tier", goal.index), "value": tier.cutoff}
        yield from describe_effects(ids.hashed("goal.reward", reference), tier.rewards)


def _auction(source: Source, item: int, entity: int) -> schema.Auction:
    return schema.Auction(
        item=item,
        currency=source.get("index.currency", entity),
        price=source.get("value", entity),
        supply=source.get("max", entity),
        pricing=read_pricing(source, entity, "GDA"),
        conditions=read_conditions(source, ids.hashed("auction.requirement", entity)),
    )


def _terms(source: Source) -> schema.MarketTerms:
    def config(key: str) -> Any:
        return source.get("value", ids.hashed("is.config", key))

    terms = {name: config(key) for name, key in _NUMBER_TERMS.items()}
    terms |= {name: config_slots(config(key))[:2] for name, key in _PAIR_TERMS.items()}
    return schema.MarketTerms(
        vendor_open=source.has("value", ids.hashed("is.config", _VENDOR_SWITCH)), **terms
    )


def _describe_terms(terms: schema.MarketTerms) -> Described:
    values = {key: getattr(terms, name) for name, key in _NUMBER_TERMS.items()}
    for name, key in _PAIR_TERMS.items():
        first, second = getattr(terms, name)
        values[key] = first << 224 | second << 192
    for key, value in (values | {_VENDOR_SWITCH: int(terms.vendor_open)}).items():
        yield key, ids.hashed("is.config", key), {"value": value or None}
