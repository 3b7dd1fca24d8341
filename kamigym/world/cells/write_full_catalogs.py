"""The cells of quests, recipes, scavenging, goals and auctions: the reverse of `read_full_catalogs`."""

from kamigym.ecs import ids
from kamigym.ecs.cells import Described
from kamigym.world.cells.read_full_catalogs import NUMBER_TERMS, PAIR_TERMS, VENDOR_SWITCH
from kamigym.world.cells.write_clauses import (
    condition_values,
    describe_conditions,
    describe_effects,
    entry_values,
    pair_values,
    pricing_values,
)
from kamigym.world.rules import ruleset as schema


def describe_full_catalogs(ruleset: schema.Ruleset) -> Described:
    yield from _terms(ruleset.terms)
    for quest in ruleset.quests:
        yield from _quest(quest)
    for recipe in ruleset.recipes:
        yield from _recipe(recipe)
    for goal in ruleset.goals:
        yield from _goal(goal)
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


def _terms(terms: schema.MarketTerms) -> Described:
    values = {key: getattr(terms, name) for name, key in NUMBER_TERMS.items()}
    for name, key in PAIR_TERMS.items():
        first, second = getattr(terms, name)
        values[key] = first << 224 | second << 192
    for key, value in (values | {VENDOR_SWITCH: int(terms.vendor_open)}).items():
        yield key, ids.hashed("is.config", key), {"value": value or None}


def _quest(quest: schema.Quest) -> Described:
    entity = ids.indexed("registry.quest", quest.index)
    values = entry_values("QUEST", quest.name, index_quest=quest.index, is_disabled=quest.disabled or None)
    yield quest.name, entity, values | {"type": "MAIN" if quest.is_main else "SIDE", "Time": quest.repeat_s}
    if quest.repeat_s is not None:
        yield quest.name, ids.flag(entity, "REPEATABLE"), {"has.flag": 1}
    yield from describe_conditions(ids.indexed("registry.quest.requirement", quest.index), quest.requirements)
    yield from describe_conditions(ids.indexed("registry.quest.objective", quest.index), quest.objectives)
    yield from describe_effects(ids.indexed("registry.quest.reward", quest.index), quest.rewards)


def _recipe(recipe: schema.Recipe) -> Described:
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


def _goal(goal: schema.Goal) -> Described:
    entity = ids.indexed("goal", goal.index)
    values = entry_values("GOAL", goal.name, index_room=goal.room or None, is_disabled=goal.disabled or None)
    yield goal.name, entity, values
    yield goal.name, ids.hashed("goal.objective", entity), condition_values(goal.objective)
    yield from describe_conditions(ids.indexed("goal.requirement", goal.index), goal.conditions)
    for tier in goal.tiers:
        reference = ids.goal_tier(goal.index, tier.cutoff)
        yield goal.name, reference, {"id.anchor": ids.indexed("goal.tier", goal.index), "value": tier.cutoff}
        yield from describe_effects(ids.hashed("goal.reward", reference), tier.rewards)
