"""A ruleset compiled into arrays, with the look-ups between game indices and rows."""

import functools
import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np

from kamigym.transactions.kami import EQUIPMENT_SLOT
from kamigym.world.rules import ruleset as schema
from kamigym.world.rules.clauses import Clauses, revives
from kamigym.world.rules.codes import (
    NONE,
    Affinity,
    BonusType,
    ItemGroup,
    ItemTarget,
    PriceRule,
    Quantity,
    Stat,
    State,
)
from kamigym.world.rules.compiled import UNREACHABLE, Rules
from kamigym.world.rules.config import Config, combat_tables, level_costs, scalar_settings
from kamigym.world.rules.full_catalogs import FullCatalogs, event_tables
from kamigym.world.rules.routes import find_doors, find_routes
from kamigym.world.rules.tables import Row, Span, fill_table, price_curve, spans_of

_NAMED_ITEMS = {
    "musu": schema.MUSU,
    "ether_shard": schema.ETHER_SHARD,
    "onyx_shard": schema.ONYX_SHARD,
    "obol": schema.OBOL,
    "respec_potion": schema.RESPEC_POTION,
    "gacha_ticket": schema.GACHA_TICKET,
    "reroll_ticket": schema.REROLL_TICKET,
    "holy_dust": schema.HOLY_DUST,
}


def affinity_code(name: str) -> Affinity:
    return Affinity.__members__.get(name, Affinity.EMPTY)


def _is_box(item: schema.Item) -> bool:
    return any(effect.drops for effect in item.effects)


def _admitted_states(conditions: list[Row]) -> int:
    admitted = set(State)
    for condition in conditions:
        if condition["quantity"] not in (Quantity.STATE, Quantity.KAMI_CAN_EAT):
            return NONE
        is_exact = condition["quantity"] == Quantity.STATE
        named = {condition["index"]} if is_exact else {State.RESTING, State.HARVESTING}
        admitted = {state for state in admitted if condition["low"] <= (state in named) <= condition["high"]}
    return sum(1 << state for state in admitted)


class Catalog:
    """`rules` is what the engine reads. `unmodelled` names the content that it refuses to guess at."""

    def __init__(self, ruleset: schema.Ruleset) -> None:
        self.ruleset = ruleset
        self.boxes = frozenset(item.index for item in ruleset.items if _is_box(item))
        self.clauses = Clauses(ruleset)
        self.item_rows, self.skill_rows = self.clauses.item_rows, self.clauses.skill_rows
        self.quest_rows = self.clauses.quest_rows
        self.recipe_rows = {recipe.index: row for row, recipe in enumerate(ruleset.recipes)}
        self.goal_rows = {goal.index: row for row, goal in enumerate(ruleset.goals)}
        self.unmodelled = self.clauses.unmodelled
        self._bars = {bar.node: bar for bar in ruleset.scavenge_bars}
        self.traits = {(trait.kind, trait.index): trait for trait in ruleset.traits}
        self._rooms = {room.index for room in ruleset.rooms}
        self._stores = [npc for npc in ruleset.shopkeepers if self._is_store(npc)]
        self.rules = self._compile()

    def __reduce__(self) -> tuple[Any, ...]:
        for name in schema.RULESETS:
            if self.ruleset is schema.bundled_ruleset(name):
                return bundled_catalog, (name,)
        return Catalog, (self.ruleset,)

    def with_config(self, config: Config) -> "Catalog":
        """The same content under other constants, far sooner than a new catalog. Levels cost the same."""
        other, rules = object.__new__(Catalog), self.rules.copy()
        vars(other).update(vars(self), ruleset=self.ruleset.replace(config=config), rules=rules)
        for name, value in scalar_settings(config).items():
            setattr(rules, name, value)
        for name, table in combat_tables(config).items():
            getattr(rules, name)[...] = table
        return other

    def _compile(self) -> Rules:
        ruleset, config = self.ruleset, self.ruleset.config
        doors = find_doors(ruleset)
        routes = find_routes(ruleset, doors)
        item_groups = self._item_groups()
        costs = level_costs(config["KAMI_LVL_REQ_BASE"][-1], *config["KAMI_LVL_REQ_MULT_BASE"][:2])
        rows: dict[str, Any] = {
            "items": [self._item(item) for item in ruleset.items],
            "nodes": {node.index: self._node(node) for node in ruleset.nodes},
            "skills": [self._skill(skill) for skill in ruleset.skills],
            "doors": [
                {"room": room, "gates": self.clauses.conditions(f"room {room}", gates, on_kami=False)}
                for room, gates in itertools.chain(*doors.values())
            ],
            "rooms": {
                index: self._room(index, span, routes["moves"][index])
                for index, span in zip(doors, spans_of(map(len, doors.values())), strict=True)
            },
            "npcs": self._shopkeepers(),
            "listings": [self._listing(listing) for listing in ruleset.listings],
            "pools": [self._pool(pool) for pool in ruleset.pools],
            "traits": [_trait(trait) for trait in ruleset.traits],
            "grouped_items": [{"row": row} for row in itertools.chain(*item_groups)],
            "levels": [{"cost_xp": cost} for cost in costs],
        }
        full = FullCatalogs(ruleset, self.clauses)
        rows |= full.rows | {
            "drop_tables": self.clauses.drop_table_rows,
            "drops": self.clauses.drop_rows,
            "conditions": self.clauses.condition_rows,
            "effects": self.clauses.effect_rows,
            "bonuses": self.clauses.bonus_rows,
        }
        tables = {name: fill_table(Rules.TABLES[name], table) for name, table in rows.items()}
        rules = Rules.holding(
            **tables,
            **routes,
            **combat_tables(config),
            **event_tables(self.clauses),
            skill_columns=self._skill_columns(),
        )
        scalars = scalar_settings(config) | self._scalars(item_groups) | full.scalars
        for name, value in scalars.items():
            setattr(rules, name, value)
        return rules

    def _scalars(self, item_groups: Sequence[Sequence[int]]) -> dict[str, Any]:
        ruleset, cash_pair = self.ruleset, (schema.MUSU, schema.ETHER_SHARD)
        cash_pools = (row for row, pool in enumerate(ruleset.pools) if pool.items == cash_pair)
        trait_counts = (sum(trait.kind == kind for trait in ruleset.traits) for kind in schema.TRAIT_KINDS)
        return {
            **{name: self.item_rows.get(index, NONE) for name, index in _NAMED_ITEMS.items()},
            "salvage_in_musu": ruleset.salvage_in_musu,
            "cash_pool": next(cash_pools, NONE),
            "cheapest_skill": min((skill.cost for skill in ruleset.skills), default=0),
            "item_groups": spans_of(map(len, item_groups)),
            "trait_kinds": spans_of(trait_counts),
        }

    def _is_store(self, npc: schema.Shopkeeper) -> bool:
        """Whether players are led to it for supplies, as they must not be to one that takes only ballots."""
        currencies = {listing.currency for listing in self.ruleset.listings if listing.npc == npc.index}
        return (not npc.room or npc.room in self._rooms) and (schema.MUSU in currencies or not currencies)

    def _room(self, index: int, doors: Span, moves: np.ndarray) -> Row:
        shops = [(moves[npc.room] if npc.room else 0, npc.index) for npc in self._stores]
        distance, shop = min(shops, default=(UNREACHABLE, NONE))
        return {
            "exists": True,
            "doors": doors,
            "node": next((node.index for node in self.ruleset.nodes if node.room == index), NONE),
            "nearest_shop": shop if distance < UNREACHABLE else NONE,
        }

    def _item(self, item: schema.Item) -> Row:
        owner = f"item {item.index} ({item.name})"
        target = ItemTarget.__members__.get(item.target, ItemTarget.OTHER)
        row: Row = {
            "index": item.index,
            "target": target,
            "disabled": item.disabled,
            "is_token": item.is_token,
            "tradable": "NOT_TRADABLE" not in item.flags,
            "burnable": "ITEM_UNBURNABLE" not in item.flags,
            "keeps_bonuses": "BYPASS_BONUS_RESET" in item.flags,
            "is_equipment": item.type == "EQUIPMENT",
            "has_slot": bool(item.target),
            "is_box": _is_box(item),
        }
        if target is not ItemTarget.OTHER:  # no known transaction runs the others' effects
            conditions = self.clauses.conditions(owner, item.conditions, on_kami=item.target != "ACCOUNT")
            row |= {
                "conditions": conditions,
                "states": _admitted_states(self.clauses.condition_rows[slice(*conditions)]),
                "effects": self.clauses.effects(owner, item),
                "revives": revives(item),
                "health": item.restores("health"),
                "stamina": item.restores("stamina"),
                "xp": sum(effect.value for effect in item.effects if effect.type == "XP"),
            }
        elif item.effects and item.target and item.type != "EQUIPMENT":
            self.clauses.lacks(owner, f"use on {item.target}")  # some newer system must take it
        if item.type == "EQUIPMENT" and item.target not in ("", EQUIPMENT_SLOT):
            self.clauses.lacks(owner, f"the slot {item.target}")
        row["worn"] = self.clauses.bonuses(owner, "EQUIP", item.index, item.worn_bonuses)
        return row | {"modelled": owner not in self.unmodelled}

    def _item_groups(self) -> list[list[int]]:
        """The rows of the usable items in each `ItemGroup`, those that restore most first."""
        groups: list[list[int]] = [[] for _ in ItemGroup]
        ranked = sorted(self.ruleset.items, key=lambda i: -i.restores("health") - i.restores("stamina"))
        for item in ranked:
            if item.target == "ACCOUNT" and not _is_box(item):
                groups[ItemGroup.ACCOUNT].append(self.item_rows[item.index])
            elif item.target in ("KAMI", "ANY_KAMI"):
                other = ItemGroup.FOOD if item.restores("health") else ItemGroup.BOOST
                groups[ItemGroup.REVIVE if revives(item) else other].append(self.item_rows[item.index])
        return groups

    def _node(self, node: schema.Node) -> Row:
        owner, sides = f"node {node.index} ({node.name})", node.affinity.split("-")
        item = self.item_rows.get(node.item)
        if item is None or self.ruleset.items[item].is_token:
            self.clauses.lacks(owner, f"yield of item {node.item}")
        if node.room not in self._rooms:
            self.clauses.lacks(owner, f"room {node.room}")
        for side in set(sides) - {"", *Affinity.__members__}:
            self.clauses.lacks(owner, f"affinity {side}")
        return {
            "exists": True,
            "room": node.room if node.room in self._rooms else 0,
            "item": item or 0,
            "affinities": (affinity_code(sides[0]), affinity_code(sides[-1])),
            "multiplier": node.multiplier,
            "scavenges": node.scavenge_cost > 0,
            "conditions": self.clauses.conditions(owner, node.conditions, on_kami=True),
            "bonuses": self.clauses.bonuses(owner, "NODE", node.index, node.bonuses),
            "modelled": owner not in self.unmodelled,
            **self._bar(node),
        }

    def _bar(self, node: schema.Node) -> Row:
        if node.index not in self._bars or not node.scavenge_cost:
            return {}
        owner = f"scavenging at node {node.index}"
        rewards = self.clauses.rewards(owner, ("NODE", node.index, 0), self._bars[node.index].rewards)
        cost = NONE if owner in self.unmodelled else min(node.scavenge_cost, 2**31 - 1)
        return {"scavenge_cost": cost, "scavenge_rewards": rewards}

    def _skill(self, skill: schema.Skill) -> Row:
        owner, trees = f"skill {skill.index} ({skill.name})", self.clauses.trees
        if skill.target != "KAMI" or skill.tree not in trees or skill.max_level > 100:
            self.clauses.lacks(owner, f"a skill for {skill.target} in tree {skill.tree}")
        return {
            "index": skill.index,
            "tree": BonusType.FIRST_SKILL_TREE + (trees.index(skill.tree) if skill.tree in trees else 0),
            "cost": skill.cost,
            "max_level": skill.max_level,
            "tree_points": self.ruleset.config["KAMI_TREE_REQ"][skill.tier],
            "conditions": self.clauses.conditions(owner, skill.conditions, on_kami=True),
            "bonuses": self.clauses.bonuses(owner, "SKILL", skill.index, skill.bonuses),
            "modelled": owner not in self.unmodelled,
        }

    def _skill_columns(self) -> np.ndarray:
        columns: dict[tuple[str, int], list[int]] = {}
        for row, skill in enumerate(self.ruleset.skills):
            columns.setdefault((skill.tree, skill.index % 10), []).append(row)
        padded = list(itertools.zip_longest(*columns.values(), fillvalue=NONE))
        return np.array(padded, np.int16).reshape(len(padded), len(columns)).T

    def _shopkeepers(self) -> dict[int, Row]:
        npcs = self.ruleset.shopkeepers
        spans = spans_of(sum(listing.npc == npc.index for listing in self.ruleset.listings) for npc in npcs)
        return {
            npc.index: {"exists": True, "room": npc.room, "listings": span}
            for npc, span in zip(npcs, spans, strict=True)
        }

    def _listing(self, listing: schema.Listing) -> Row:
        owner = f"listing of item {listing.item} at shop {listing.npc}"
        row: Row = {
            "item": self.item_rows[listing.item],
            "currency": self.item_rows.get(listing.currency, 0),
            "price": min(listing.price, 2**40),
            "conditions": self.clauses.conditions(owner, listing.conditions, on_kami=False),
            "sell_scale": listing.sell.scale if listing.sell else 0,
        }
        in_range = listing.currency in self.item_rows and listing.price < 2**40
        for side, pricing, moving in (("buy", listing.buy, "GDA"), ("sell", listing.sell, "SCALED")):
            if pricing is None:
                continue
            curve = price_curve(pricing) if pricing.type == "GDA" else {}
            if in_range and pricing.type in ("FIXED", moving) and curve is not None:
                row |= {side: PriceRule[pricing.type], **curve}
            else:
                row[side] = PriceRule.UNMODELLED
                self.clauses.lacks(owner, f"{side} price {pricing.type}")
        return row

    def _pool(self, pool: schema.Pool) -> Row:
        rows = [self.item_rows[index] for index in pool.items]
        return {"items": rows, "fee_bps": pool.fee_bps, "disabled": pool.disabled}


def _trait(trait: schema.Trait) -> Row:
    stats = [trait.stats.get(stat.name.lower(), 0) for stat in Stat]
    return {
        "index": trait.index,
        "affinity": affinity_code(trait.affinity),
        "stats": stats,
        "weight": 2 ** min(trait.rarity, 40) // 2,
    }


def bundled_catalog(name: str = schema.RULESETS[0]) -> Catalog:
    schema.bundled_ruleset(name)  # refuses a wrong name, even one that cannot be hashed
    return _bundled_catalog(name)


@functools.cache
def _bundled_catalog(name: str) -> Catalog:
    return Catalog(schema.bundled_ruleset(name))


def catalog_of(ruleset: schema.Ruleset) -> Catalog:
    name = next((name for name in schema.RULESETS if ruleset == schema.bundled_ruleset(name)), None)
    return bundled_catalog(name) if name else Catalog(ruleset)
