"""Compile the conditions, effects and bonuses that catalog entries share into flat tables."""

import itertools
from collections.abc import Iterable
from typing import Any, NamedTuple

from kamigym.errors import ConfigError
from kamigym.jit.wide import LARGEST
from kamigym.world.rules import ruleset as schema
from kamigym.world.rules.codes import MAX_SKILL_TREES, BonusEnding, BonusType, Change, Quantity, Stat, State
from kamigym.world.rules.compiled import MAX_TEMPORARY_BONUSES
from kamigym.world.rules.counters import Mark, counters_by_event
from kamigym.world.rules.tables import Row, Span

Origin = tuple[str, int, int]
"""What a list of effects belongs to: a catalog, an entry, and a goal's cutoff."""

_AMOUNTS = {
    "ITEM",
    "BLOCKTIME",
    "LEVEL",
    "SKILL",
    "KAMI_NUM_OWNED",
    "KAMI_LEVEL_HIGHEST",
    "KAMI_LEVEL_QUANTITY",
}
_PREDICATES = {"ROOM", "QUEST", "GOAL", "PHASE", "STATE", "KAMI_CAN_EAT", "COOLDOWN"}
_ABOUT_A_KAMI = {"LEVEL", "SKILL", "STATE", "KAMI_CAN_EAT", "COOLDOWN", "KAMI_COUNTER"}
_ABOUT_AN_ACCOUNT = {"ITEM", "QUEST", "KAMI_NUM_OWNED", "KAMI_LEVEL_HIGHEST", "KAMI_LEVEL_QUANTITY"}
_KAMI_CHANGES = {"BONUS", "CLEAR_BONUS", "COOLDOWN", "STATE"}
_NO_GAME_STATE = {"VIP", "DISPLAY_ONLY"}  # VIP points are a leaderboard and an outside contract
_STAFF_FLAGS = {"WORLD_WHITELIST", "MINT_WHITELISTED", "NEWBIE_VENDOR_PURCHASED"}
_REWARD_COUNTERS = {"LOYALTY"}
_MOST_WEIGHT = 2**54


class BonusOrigin(NamedTuple):
    """Where a row of the bonus table comes from, which fixes its entity ids."""

    catalog: str  # USE or EQUIP for an item, NODE or SKILL
    entry: int
    bonus: schema.Bonus


class Clauses:
    """Each method appends rows and returns their span. What has no model is named in `unmodelled`."""

    def __init__(self, ruleset: schema.Ruleset) -> None:
        self.item_rows = {item.index: row for row, item in enumerate(ruleset.items)}
        self.skill_rows = {skill.index: row for row, skill in enumerate(ruleset.skills)}
        self.trees = list(dict.fromkeys(skill.tree for skill in ruleset.skills))[:MAX_SKILL_TREES]
        self.quest_rows = {quest.index: row for row, quest in enumerate(ruleset.quests)}
        self.counters = counters_by_event(ruleset)
        self._given = {effect.type for effect in _rewards(ruleset)}
        self._counted = {
            name for counters in self.counters.values() for name, _ in counters
        } | _REWARD_COUNTERS
        self._tokens = {item.index for item in ruleset.items if item.is_token}
        self._rooms = {room.index for room in ruleset.rooms}
        # Only what some condition reads gets a place in a world.
        self.quests: list[int] = []
        self.goals: list[int] = []
        self.marks: list[Mark] = []
        self.starts: list[int] = []
        """For each objective that counts from acceptance, its row of the conditions."""
        self.kami_counters: list[tuple[str, int]] = sorted(
            {(c.type, c.index) for item in ruleset.items for c in item.conditions if self._counts(item, c)}
        )
        self.condition_rows: list[dict[str, Any]] = []
        self.effect_rows: list[dict[str, Any]] = []
        self.bonus_rows: list[dict[str, Any]] = []
        self.bonus_origins: list[BonusOrigin] = []
        self.drop_table_rows: list[Row] = []
        self.drop_rows: list[Row] = []
        self.drop_origins: list[tuple[Origin, int]] = []
        """With the index of its effect."""
        self.unmodelled: dict[str, list[str]] = {}

    @staticmethod
    def _counts(item: schema.Item, condition: schema.Condition) -> bool:
        """Whether the item both limits and raises a counter on a kami, as mochi do."""
        raised = {(effect.type, effect.index) for effect in item.effects}
        is_counter = condition.logic.startswith("CURR") and condition.type not in _AMOUNTS
        return item.target.endswith("KAMI") and is_counter and (condition.type, condition.index) in raised

    def lacks(self, owner: str, what: str) -> None:
        self.unmodelled.setdefault(owner, []).append(what)

    def mark(self, mark: Mark) -> int:
        return _place(self.marks, mark)

    def goal_row(self, index: int) -> int:
        return _place(self.goals, index)

    def creatable(self, item: int) -> int | None:
        """The item's row, if the game can create it."""
        return None if item in self._tokens else self.item_rows.get(item)

    def _add(self, owner: str, conditions: Iterable[schema.Condition], compile_one: Any) -> Span:
        start = len(self.condition_rows)
        for condition in conditions:
            row = compile_one(condition)
            if row is None:
                self.lacks(owner, f"condition {condition.type} {condition.logic}")
            self.condition_rows.append(row or {"quantity": Quantity.UNMODELLED})
        return start, len(self.condition_rows)

    def conditions(self, owner: str, conditions: Iterable[schema.Condition], *, on_kami: bool) -> Span:
        """Those that any player may meet."""
        return self._add(owner, conditions, lambda c: self._condition(c, on_kami and c.subject != "ACCOUNT"))

    def own_conditions(self, owner: str, conditions: Iterable[schema.Condition]) -> Span:
        """Those that only an account with progress meets."""
        return self._add(owner, conditions, self._own_condition)

    def objectives(self, owner: str, conditions: Iterable[schema.Condition]) -> Span:
        return self._add(owner, conditions, self._objective)

    def _objective(self, condition: schema.Condition) -> Row | None:
        handler, _, operator = condition.logic.partition("_")
        if handler not in ("INC", "DEC"):
            return self._own_condition(condition)
        bounds = _bounds(f"CURR_{operator}", condition.value)
        if not bounds or condition.subject not in ("", "ACCOUNT") or condition.type not in self._counted:
            return None
        self.starts.append(len(self.condition_rows))
        return bounds | {
            "quantity": Quantity.RISE if handler == "INC" else Quantity.FALL,
            "index": self.mark(Mark("COUNTER", condition.type, condition.index)),
            "start": len(self.starts) - 1,
        }

    def _own_condition(self, condition: schema.Condition) -> Row | None:
        row = self.quest_rows.get(condition.index)
        if row is None or not condition.logic.startswith("BOOL") or condition.subject not in ("", "ACCOUNT"):
            return self._condition(condition, False)
        bounds = _bounds(condition.logic, 0)
        if bounds and condition.type == "QUEST":
            return bounds | {"quantity": Quantity.OWN_QUEST, "index": row}
        if bounds and condition.type == "QUEST_COMPLETED_DELAY":
            delay_s = min(condition.value, LARGEST - 1)
            low, high = (delay_s + 1, LARGEST) if bounds["low"] else (0, delay_s)
            return {"quantity": Quantity.QUEST_AGE, "index": row, "low": low, "high": high}
        return self._condition(condition, False)

    def _mark_read_by(self, condition: schema.Condition) -> Mark | None:
        """Only one that something here writes: any other would stay 0 while the chain's moves."""
        kind = condition.type
        if condition.logic.startswith("BOOL"):
            return Mark("FLAG", kind) if kind in _STAFF_FLAGS or f"FLAG_{kind}" in self._given else None
        if kind == "REPUTATION":
            return Mark(kind, number=condition.index)
        return Mark("COUNTER", kind, condition.index) if kind in self._counted else None

    def _condition(self, condition: schema.Condition, on_kami: bool) -> Row | None:
        kind, index, bounds = condition.type, condition.index, _bounds(condition.logic, condition.value)
        if not bounds or condition.subject not in ("", "ACCOUNT", "KAMI" * on_kami):
            return None
        if (kind, index) in self.kami_counters:
            kind, index = "KAMI_COUNTER", self.kami_counters.index((kind, index))
        elif kind not in _AMOUNTS | _PREDICATES:
            mark = None if on_kami else self._mark_read_by(condition)
            return mark and bounds | {"quantity": Quantity.MARK, "index": self.mark(mark)}
        misplaced = not on_kami if kind in _ABOUT_A_KAMI else on_kami and kind in _ABOUT_AN_ACCOUNT
        if misplaced or (kind in _PREDICATES) != condition.logic.startswith("BOOL"):
            return None
        if kind in ("ITEM", "SKILL"):
            rows = self.item_rows if kind == "ITEM" else self.skill_rows
            if index not in rows:
                return None
            index = rows[index]
        if kind in ("QUEST", "GOAL"):
            index = _place(self.quests if kind == "QUEST" else self.goals, index)
        return bounds | {"quantity": Quantity[kind], "index": min(index, 2**31 - 1)}

    def bonuses(self, owner: str, catalog: str, index: int, bonuses: Iterable[schema.Bonus]) -> Span:
        """Those of skills must come last."""
        start = len(self.bonus_rows)
        for bonus in bonuses:
            kind, ending = self.bonus_type(bonus.type), self._ending(bonus.ends)
            if (
                kind is None
                or bonus.duration_s
                or abs(bonus.value) > 5000
                or bool(ending) == (catalog == "SKILL")
            ):
                self.lacks(owner, f"bonus {bonus.type} {bonus.ends}".rstrip())
                continue
            self.bonus_rows.append({"type": kind, "ending": ending, "value": bonus.value})
            self.bonus_origins.append(BonusOrigin(catalog, index, bonus))
        if catalog != "SKILL" and len(self.bonus_rows) > MAX_TEMPORARY_BONUSES:
            raise ConfigError(
                f"The ruleset has over {MAX_TEMPORARY_BONUSES} temporary bonuses. Upgrade kamigym."
            )
        return start, len(self.bonus_rows)

    def bonus_type(self, name: str) -> int | None:
        tree = name.removeprefix("SKILL_TREE_")
        if tree in self.trees:
            return BonusType.FIRST_SKILL_TREE + self.trees.index(tree)
        return BonusType.__members__.get(name)

    def bonus_names(self) -> list[str]:
        """The name of each type, in the order of their numbers."""
        plain = [kind.name for kind in BonusType if kind < BonusType.FIRST_SKILL_TREE]
        return [*plain, *(f"SKILL_TREE_{tree}" for tree in self.trees)]

    @staticmethod
    def _ending(name: str) -> int:
        return BonusEnding.UPON_UNEQUIP if "ON_UNEQUIP" in name else BonusEnding.__members__.get(name, 0)

    def _add_effects(self, owner: str, effects: Iterable[schema.Effect], compile_one: Any) -> Span:
        start = len(self.effect_rows)
        for effect in effects:
            is_idle = effect.type in _NO_GAME_STATE or effect.type.startswith("DISPLAY_ONLY_")
            lowest = -(2**31) if effect.type == "COOLDOWN" else -1  # no other amount is signed
            row = compile_one(effect) if not is_idle and lowest < effect.value < 2**31 else None
            if row is None and not is_idle:
                self.lacks(owner, f"effect {effect.type}")
            self.effect_rows.append({"index": effect.index, "value": effect.value} | row if row else {})
        return start, len(self.effect_rows)

    def effects(self, owner: str, item: schema.Item) -> Span:
        if item.target == "ACCOUNT":
            return self.rewards(owner, ("ITEM", item.index, 0), item.effects)
        return self._add_effects(owner, item.effects, lambda effect: self._on_kami(owner, item, effect))

    def rewards(self, owner: str, origin: Origin, effects: Iterable[schema.Effect]) -> Span:
        """Effects on an account."""
        return self._add_effects(owner, effects, lambda effect: self._on_account(origin, effect))

    def _on_either(self, effect: schema.Effect) -> Row | None:
        item = self.creatable(effect.index)
        if effect.type == "ITEM" and item is not None:
            return {"change": Change.ITEM, "index": item}
        return {"change": Change.XP} if effect.type == "XP" else None

    def _on_kami(self, owner: str, item: schema.Item, effect: schema.Effect) -> Row | None:
        kind, index, stat = effect.type, effect.index, effect.stat_name.upper()
        if stat in Stat.__members__:
            return _stat_change(effect) | {"change": Change.STAT, "index": Stat[stat]}
        if (kind, index) in self.kami_counters:
            return {"change": Change.KAMI_COUNTER, "index": self.kami_counters.index((kind, index))}
        if kind not in _KAMI_CHANGES or (kind == "STATE" and not revives(item)):
            return self._on_either(effect)
        return {"change": Change[kind], "bonuses": self.bonuses(owner, "USE", item.index, effect.bonuses)}

    def _on_account(self, origin: Origin, effect: schema.Effect) -> Row | None:
        kind, index = effect.type, effect.index
        if effect.stat_name == "stamina":
            return _stat_change(effect) | {"change": Change.STAMINA}
        if kind == "ROOM" and index in self._rooms:
            return {"change": Change.ROOM}
        if kind == "ITEM_DROPTABLE":
            table = self.drop_table(origin, index, effect.drops)
            return None if table is None else {"change": Change.DROPS, "index": table}
        if kind.startswith("FLAG_"):
            return {"change": Change.FLAG, "index": self.mark(Mark("FLAG", kind.removeprefix("FLAG_")))}
        if kind == "REPUTATION" or kind in self._counted:
            mark = Mark(kind, number=index) if kind == "REPUTATION" else Mark("COUNTER", kind, index)
            return {"change": Change.MARK, "index": self.mark(mark)}
        return self._on_either(effect)

    def drop_table(self, origin: Origin, index: int, drops: Iterable[tuple[int, int]]) -> int | None:
        """Its row. The stored weights are exponents."""
        items = [self.creatable(item) for item, _ in drops]
        reaches = list(itertools.accumulate(2 ** min(exponent, 64) // 2 for _, exponent in drops))
        if None in items or not items or not 0 < reaches[-1] <= _MOST_WEIGHT:
            return None
        self.drop_table_rows.append({"drops": (len(self.drop_rows), len(self.drop_rows) + len(items))})
        self.drop_rows += [{"item": item, "reach": reach} for item, reach in zip(items, reaches, strict=True)]
        self.drop_origins.append((origin, index))
        return len(self.drop_origins) - 1


def _place(known: list[Any], entry: Any) -> int:
    if entry not in known:
        known.append(entry)
    return known.index(entry)


def _bounds(logic: str, value: int) -> Row:
    """The range in which a condition holds. Empty for logic that the contracts do not have."""
    value = min(value, LARGEST)
    ranges = {"CURR_MIN": (value, LARGEST), "CURR_MAX": (0, value), "CURR_EQUAL": (value, value)}
    ranges |= {"BOOL_IS": (1, 1), "BOOL_NOT": (0, 0)}
    return dict(zip(("low", "high"), ranges.get(logic, ()), strict=False))


def _stat_change(effect: schema.Effect) -> Row:
    return dict(zip(("shift", "boost", "value"), effect.stat, strict=True))


def _rewards(ruleset: schema.Ruleset) -> Iterable[schema.Effect]:
    tiers = [tier for goal in ruleset.goals for tier in goal.tiers]
    givers: list[Any] = [*ruleset.quests, *ruleset.scavenge_bars, *tiers]
    return itertools.chain(*(giver.rewards for giver in givers), *(item.effects for item in ruleset.items))


def revives(item: schema.Item) -> bool:
    """Whether the item makes a dead kami rest, the one change of state that keeps a harvest whole."""
    needs_dead = any((c.type, c.logic, c.index) == ("STATE", "BOOL_IS", State.DEAD) for c in item.conditions)
    return needs_dead and [effect.index for effect in item.effects if effect.type == "STATE"] == [
        State.RESTING
    ]
