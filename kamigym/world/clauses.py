"""Compile the conditions, effects and bonuses that catalog entries share into flat tables."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from kamigym.errors import ConfigError
from kamigym.jit.wide import LARGEST
from kamigym.world import ruleset as schema
from kamigym.world.codes import MAX_SKILL_TREES, BonusType, Change, Ending, Quantity, Stat, State
from kamigym.world.rules import MAX_TEMPORARY_BONUSES

Span = tuple[int, int]

_AMOUNTS = {"ITEM", "BLOCKTIME", "LEVEL", "SKILL"}
_PREDICATES = {"ROOM", "QUEST", "GOAL", "PHASE", "STATE", "KAMI_CAN_EAT", "COOLDOWN"}
_ABOUT_A_KAMI = {"LEVEL", "SKILL", "STATE", "KAMI_CAN_EAT", "COOLDOWN", "KAMI_COUNTER"}
_KAMI_CHANGES = {"XP", "BONUS", "CLEAR_BONUS", "COOLDOWN", "STATE"}
_NO_GAME_STATE = {"VIP", "DISPLAY_ONLY"}  # VIP points are a leaderboard and an outside contract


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
        self._tokens = {item.index for item in ruleset.items if item.is_token}
        self._rooms = {room.index for room in ruleset.rooms}
        # Only what some condition reads gets a place in a world.
        self.quests: list[int] = []
        self.goals: list[int] = []
        self.kami_counters: list[tuple[str, int]] = sorted(
            {(c.type, c.index) for item in ruleset.items for c in item.conditions if self._counts(item, c)}
        )
        self.condition_rows: list[dict[str, Any]] = []
        self.effect_rows: list[dict[str, Any]] = []
        self.bonus_rows: list[dict[str, Any]] = []
        self.bonus_origins: list[BonusOrigin] = []
        self.unmodelled: dict[str, list[str]] = {}

    @staticmethod
    def _counts(item: schema.Item, condition: schema.Condition) -> bool:
        """Whether the item both limits and raises a counter on a kami, as mochi do."""
        raised = {(effect.type, effect.index) for effect in item.effects}
        is_counter = condition.logic.startswith("CURR") and condition.type not in _AMOUNTS
        return item.target.endswith("KAMI") and is_counter and (condition.type, condition.index) in raised

    def lacks(self, owner: str, what: str) -> None:
        self.unmodelled.setdefault(owner, []).append(what)

    def conditions(self, owner: str, conditions: Iterable[schema.Condition], *, on_kami: bool) -> Span:
        start = len(self.condition_rows)
        for condition in conditions:
            row = self._condition(condition, on_kami and condition.subject != "ACCOUNT")
            if row is None:
                self.lacks(owner, f"condition {condition.type} {condition.logic}")
            self.condition_rows.append(row or {"quantity": Quantity.UNMODELLED})
        return start, len(self.condition_rows)

    def _condition(self, condition: schema.Condition, on_kami: bool) -> dict[str, Any] | None:
        kind, index, value = condition.type, condition.index, min(condition.value, LARGEST)
        ranges = {"BOOL_IS": (1, 1), "BOOL_NOT": (0, 0)}
        if kind not in _PREDICATES:
            ranges = {"CURR_MIN": (value, LARGEST), "CURR_MAX": (0, value), "CURR_EQUAL": (value, value)}
        if (kind, index) in self.kami_counters:
            kind, index = "KAMI_COUNTER", self.kami_counters.index((kind, index))
        elif kind not in _AMOUNTS | _PREDICATES:
            return None
        misplaced = not on_kami if kind in _ABOUT_A_KAMI else on_kami and kind in ("ITEM", "QUEST")
        if misplaced or condition.logic not in ranges or condition.subject not in ("", "KAMI", "ACCOUNT"):
            return None
        if kind in ("ITEM", "SKILL"):
            rows = self.item_rows if kind == "ITEM" else self.skill_rows
            if index not in rows:
                return None
            index = rows[index]
        if kind in ("QUEST", "GOAL"):
            known = self.quests if kind == "QUEST" else self.goals
            if index not in known:
                known.append(index)
            index = known.index(index)
        low, high = ranges[condition.logic]
        return {"quantity": Quantity[kind], "index": index, "low": low, "high": high}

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
        return Ending.UPON_UNEQUIP if "ON_UNEQUIP" in name else Ending.__members__.get(name, 0)

    def effects(self, owner: str, item: schema.Item) -> Span:
        start = len(self.effect_rows)
        for effect in item.effects:
            row = self._effect(owner, item, effect)
            if row is None:
                self.lacks(owner, f"effect {effect.type}")
            self.effect_rows.append(row or {"change": Change.NOTHING})
        return start, len(self.effect_rows)

    def _effect(self, owner: str, item: schema.Item, effect: schema.Effect) -> dict[str, Any] | None:
        kind, index, on_kami = effect.type, effect.index, item.target != "ACCOUNT"
        row: dict[str, Any] = {"index": index, "value": effect.value}
        if abs(effect.value) >= 2**31:
            return None
        if kind in _NO_GAME_STATE:
            return {"change": Change.NOTHING}
        if kind == "ITEM" and index in self.item_rows and index not in self._tokens:
            return row | {"change": Change.ITEM, "index": self.item_rows[index]}
        if kind == "STAT" and 1 <= index <= len(schema.STAT_NAMES):
            name = schema.STAT_NAMES[index - 1].upper()
            row = dict(zip(("shift", "boost", "value"), effect.stat, strict=True))
            if name == "STAMINA":
                return None if on_kami else row | {"change": Change.STAMINA}
            return row | {"change": Change.STAT, "index": Stat[name]} if on_kami else None
        if not on_kami:
            return row | {"change": Change.ROOM} if kind == "ROOM" and index in self._rooms else None
        if (kind, index) in self.kami_counters:
            return row | {"change": Change.KAMI_COUNTER, "index": self.kami_counters.index((kind, index))}
        if kind not in _KAMI_CHANGES or (kind == "STATE" and not revives(item)):
            return None
        return row | {
            "change": Change[kind],
            "bonuses": self.bonuses(owner, "USE", item.index, effect.bonuses),
        }


def revives(item: schema.Item) -> bool:
    """Whether the item makes a dead kami rest, the one change of state that keeps a harvest whole."""
    needs_dead = any((c.type, c.logic, c.index) == ("STATE", "BOOL_IS", State.DEAD) for c in item.conditions)
    return needs_dead and [effect.index for effect in item.effects if effect.type == "STATE"] == [
        State.RESTING
    ]
