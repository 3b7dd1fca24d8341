"""Compile the catalogs that only the full game meets: quests, recipes, goals and auctions."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from kamigym.jit.wide import LARGEST
from kamigym.world.rules import ruleset as schema
from kamigym.world.rules.clauses import Clauses
from kamigym.world.rules.codes import NONE, PriceRule, Quantity
from kamigym.world.rules.compiled import FACTIONS
from kamigym.world.rules.counters import CounterEvent, Mark
from kamigym.world.rules.tables import Row, Span, append_rows, price_curve
from kamigym.world.rules.tasks import task_row

_MOST_UNITS = 2**31 - 1


class FullCatalogs:
    """`rows` are tables of `Rules`, and `scalars` its settings."""

    def __init__(self, ruleset: schema.Ruleset, clauses: Clauses) -> None:
        self._ruleset, self._clauses = ruleset, clauses
        self.rows: dict[str, Any] = {"lots": [], "tiers": [], "tasks": {}}
        self.rows["quests"] = [self._quest(quest) for quest in ruleset.quests]
        self.rows["recipes"] = [self._recipe(recipe) for recipe in ruleset.recipes]
        self.rows["goals"] = [self._goal(goal) for goal in ruleset.goals]
        self.rows["auctions"] = [self._auction(auction) for auction in ruleset.auctions]
        for quest, row in zip(ruleset.quests, self.rows["quests"], strict=True):
            row["gate"] = clauses.quests.index(quest.index) if quest.index in clauses.quests else NONE
        self.scalars = _terms(ruleset.terms) | {
            "sacrifice_tables": [self._sacrifice_table(name) for name in schema.SACRIFICE_TABLES],
            "reputation_marks": [clauses.mark(Mark("REPUTATION", number=n + 1)) for n in range(FACTIONS)],
            "pity_mark": clauses.mark(Mark("PITY")),
            "vendor_mark": clauses.mark(Mark("FLAG", "NEWBIE_VENDOR_PURCHASED")),
        }

    def _quest(self, quest: schema.Quest) -> Row:
        owner, clauses = f"quest {quest.index} ({quest.name})", self._clauses
        objectives = clauses.objectives(owner, quest.objectives)
        for row, objective in enumerate(quest.objectives, objectives[0]):
            self.rows["tasks"][row] = task_row(objective, self._ruleset, clauses.item_rows)
        requirements = clauses.own_conditions(owner, quest.requirements)
        needed = (row for row in clauses.condition_rows[slice(*requirements)] if row.get("low", 0) > 0)
        return {
            "index": quest.index,
            "follows": next((row["index"] for row in needed if row["quantity"] == Quantity.OWN_QUEST), NONE),
            "is_main": quest.is_main,
            "disabled": quest.disabled,
            "repeat_s": NONE if quest.repeat_s is None else min(quest.repeat_s, 2**40),
            "requirements": requirements,
            "objectives": objectives,
            "rewards": clauses.rewards(owner, ("QUEST", quest.index, 0), quest.rewards),
            "modelled": owner not in clauses.unmodelled,
        }

    def _lots(self, owner: str, lots: Iterable[tuple[int, int]], *, are_made: bool) -> Span:
        rows: list[Row] = []
        for item, amount in lots:
            row = self._clauses.creatable(item) if are_made else self._clauses.item_rows.get(item)
            if row is None or amount > _MOST_UNITS or any(row == earlier["item"] for earlier in rows):
                self._clauses.lacks(owner, f"{amount} of item {item}")
            else:
                rows.append({"item": row, "amount": amount})
        return append_rows(self.rows["lots"], rows)

    def _recipe(self, recipe: schema.Recipe) -> Row:
        owner = f"recipe {recipe.index}"
        if not (0 <= recipe.stamina <= _MOST_UNITS and recipe.xp <= _MOST_UNITS):
            self._clauses.lacks(owner, "its stamina or experience")
        return {
            "index": recipe.index,
            "stamina": recipe.stamina,
            "xp": min(recipe.xp, _MOST_UNITS),
            "conditions": self._clauses.own_conditions(owner, recipe.conditions),
            "inputs": self._lots(owner, recipe.inputs, are_made=False),
            "outputs": self._lots(owner, recipe.outputs, are_made=True),
            "modelled": owner not in self._clauses.unmodelled,
        }

    def _goal(self, goal: schema.Goal) -> Row:
        owner, clauses, objective = f"goal {goal.index} ({goal.name})", self._clauses, goal.objective
        if objective.type != "ITEM" or objective.index not in clauses.item_rows:
            clauses.lacks(owner, f"objective {objective.type} {objective.index}")
        tiers = [
            {
                "cutoff": min(tier.cutoff, LARGEST),
                "rewards": clauses.rewards(owner, ("GOAL", goal.index, tier.cutoff), tier.rewards),
            }
            for tier in sorted(goal.tiers, key=lambda tier: tier.cutoff == 0)  # which is given last
        ]
        return {
            "index": goal.index,
            "state": clauses.goal_row(goal.index),
            "disabled": goal.disabled,
            "room": goal.room,
            "item": clauses.item_rows.get(objective.index, 0),
            "target": min(objective.value, LARGEST),
            "conditions": clauses.own_conditions(owner, goal.conditions),
            "tiers": append_rows(self.rows["tiers"], tiers),
            "contribution_mark": clauses.mark(Mark("CONTRIBUTION", number=goal.index)),
            "claim_mark": clauses.mark(Mark("CLAIM", number=goal.index)),
            "modelled": owner not in clauses.unmodelled,
        }

    def _auction(self, auction: schema.Auction) -> Row:
        owner, clauses, curve = f"auction of item {auction.item}", self._clauses, price_curve(auction.pricing)
        currency = clauses.item_rows.get(auction.currency)
        if None in (curve, currency, clauses.creatable(auction.item)) or auction.price >= 2**40:
            clauses.lacks(owner, "its price")
        return {
            "item": clauses.item_rows[auction.item],
            "currency": currency or 0,
            "price": min(auction.price, 2**40),
            "supply": min(auction.supply, LARGEST),
            "conditions": clauses.own_conditions(owner, auction.conditions),
            "buy": PriceRule.UNMODELLED if owner in clauses.unmodelled else PriceRule.GDA,
            **(curve or {}),
        }

    def _sacrifice_table(self, name: str) -> int:
        drops = self._ruleset.sacrifice_tables.get(name)
        table = self._clauses.drop_table(
            ("SACRIFICE", schema.SACRIFICE_TABLES.index(name), 0), 0, drops or ()
        )
        if drops and table is None:
            self._clauses.lacks(f"the {name} table of sacrifices", "its drops")
        return NONE if table is None else table


def _terms(terms: schema.MarketTerms) -> Row:
    numbers = terms.model_dump(exclude={"trade_tax", "import_tax", "export_tax"})
    return {name: min(int(value), LARGEST) for name, value in numbers.items()} | {
        "trade_tax": terms.trade_tax[1],
        "trade_tax_divisor": 10 ** min(terms.trade_tax[0], 18),
        "import_tax": terms.import_tax,
        "export_tax": terms.export_tax,
    }


def event_tables(clauses: Clauses) -> dict[str, np.ndarray]:
    """Ask last, when every condition has named the counter that it reads."""
    kept = {(mark.name, mark.number): row for row, mark in enumerate(clauses.marks) if mark.kind == "COUNTER"}
    sizes, marks = np.zeros((len(CounterEvent), max(key for _, key in clauses.counters) + 2), np.int16), []
    for (event, key), counters in sorted(clauses.counters.items()):
        rows = [kept[counter] for counter in counters if counter in kept]
        sizes[event, key + 1] = len(rows)
        marks += rows
    starts = sizes.cumsum(dtype=np.int16).reshape(sizes.shape)
    return {"event_starts": starts, "event_marks": np.array([marks], np.int16)}
