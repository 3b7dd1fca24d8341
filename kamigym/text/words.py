"""The ruleset's entries in words. A chain's text becomes one line of ASCII; players' names are quoted."""

import json
from collections.abc import Iterable, Sequence

from kamigym.world.rules import ruleset as schema
from kamigym.world.rules.codes import Affinity, State
from kamigym.world.rules.tasks import Task, task_of

_TYPOGRAPHY = {0x2018: "'", 0x2019: "'", 0x201C: "'", 0x201D: "'", 0x2013: "-", 0x2014: "-", 0x2026: "..."}


def quoted(name: str) -> str:
    return json.dumps(name[:80])


def plain(name: str) -> str:
    return " ".join(name[:80].translate(_TYPOGRAPHY).split()).encode("unicode_escape").decode()


def label(code: str) -> str:
    return plain(code).lower().replace("_", " ")


def listed(parts: Iterable[str], otherwise: str = "none") -> str:
    return "; ".join(filter(None, parts)) or otherwise


class Words:
    def __init__(self, ruleset: schema.Ruleset) -> None:
        self.ruleset = ruleset
        self.items = {item.index: item for item in ruleset.items}
        self.rooms = {room.index: room for room in ruleset.rooms}
        self.nodes = {node.room: node for node in ruleset.nodes}
        self.quests = {quest.index: quest for quest in ruleset.quests}

    def item(self, index: int) -> str:
        return f"{plain(self.items[index].name)} (item {index})" if index in self.items else f"item {index}"

    def room(self, index: int) -> str:
        return f"{plain(self.rooms[index].name)} (room {index})" if index in self.rooms else f"room {index}"

    def lots(self, lots: Iterable[tuple[int, int]]) -> str:
        return ", ".join(f"{amount} {self.item(item)}" for item, amount in lots)

    def condition(self, condition: schema.Condition) -> str:
        (task, subject), kind, index = task_of(condition), condition.type, condition.index
        if task.phrase:
            return task.phrase.format(
                n=condition.value,
                room=self.room(subject),
                item=self.item(subject),
                at=f" on node {subject}" * bool(subject),
                affinity=Affinity(subject).name.lower() if task == Task.SCAVENGE_AFFINITY else "",
            )
        known = {
            "QUEST": f"quest {index} is complete",
            "QUEST_COMPLETED_DELAY": f"quest {index} was completed over {condition.value} seconds ago",
            "RETIRED": "nothing will do, as it is retired",
            "GOAL": f"goal {index} is finished" + " (it is)" * (index in self.ruleset.finished_goals),
            "KAMI_CAN_EAT": "the kami is alive and off cooldown",
            "STATE": f"the kami is {State(index).name.lower() if index < len(State) else index}",
        }
        if condition.logic.startswith("BOOL"):
            return "not: " * condition.logic.endswith("NOT") + known.get(kind, f"{label(kind)} {index}")
        if (kind, condition.value) == ("SKILL", 0) and condition.logic.endswith("MAX"):
            return f"the kami does not have skill {index}"
        if kind == "MOCHI_USED" and condition.logic.endswith("MAX"):
            return f"the kami has had at most {condition.value} mochi before"
        if kind == "LIQUIDATED_VICTIM":
            return f"have {condition.value} of your kamis liquidated"
        bound = {"MIN": "at least", "MAX": "at most"}.get(condition.logic.rpartition("_")[2], "exactly")
        return f"{label(kind)}{f' {index}' * bool(index)} is {bound} {condition.value}"

    def conditions(self, conditions: Iterable[schema.Condition]) -> str:
        return listed(map(self.condition, conditions), "nothing")

    def bonuses(self, bonuses: Iterable[schema.Bonus]) -> str:
        return listed(
            f"{label(bonus.type)} {bonus.value:+}" + f" (ends {label(bonus.ends)})" * bool(bonus.ends)
            for bonus in bonuses
            if not bonus.type.startswith("SKILL_TREE")
        )

    def drops(self, drops: Sequence[tuple[int, int]]) -> str:
        """The stored weights are exponents."""
        weights = [2 ** min(exponent, 64) // 2 for _, exponent in drops]
        chances = (
            f"{self.item(item)} {100 * weight / max(sum(weights), 1):.3g}%"
            for (item, _), weight in zip(drops, weights, strict=True)
        )
        return f"a roll among {', '.join(chances)}"

    def effect(self, effect: schema.Effect) -> str:
        if stat := effect.stat_name:
            forms = ("{:+} maximum {}", "{:+} per mille {}", "{:+} {}")
            return listed(
                form.format(part, stat) for form, part in zip(forms, effect.stat, strict=False) if part
            )
        if effect.drops:
            return self.drops(effect.drops)
        if effect.bonuses:
            return self.bonuses(effect.bonuses)
        known = {
            "ITEM": self.lots([(effect.index, effect.value)]),
            "STATE": "revives",
            "XP": f"{effect.value} XP",
        }
        return known.get(effect.type, f"{label(effect.type)} {effect.value or ''}".strip())

    def effects(self, effects: Iterable[schema.Effect]) -> str:
        return listed(map(self.effect, effects))

    def item_facts(self, index: int) -> str:
        if (item := self.items.get(index)) is None:
            return f"There is no item {index}."
        use = f" Used on: {label(item.target)}. Gives: {self.effects(item.effects)}." * bool(item.effects)
        needs = f" Needs: {self.conditions(item.conditions)}." * bool(item.conditions)
        return f"{self.item(index)}: {', '.join(map(label, (item.type, *item.flags)))}.{use}{needs}"

    def quest_facts(self, quest: schema.Quest) -> str:
        return (
            f"{plain(quest.name)} (quest {quest.index}). Needs: {self.conditions(quest.requirements)}. "
            f"Objectives: {self.conditions(quest.objectives)}. Rewards: {self.effects(quest.rewards)}."
            + f" It can be repeated after {quest.repeat_s} seconds."
            * (quest.repeat_s is not None)
        )

    def room_facts(self, index: int, doors: Iterable[int]) -> str:
        facts = [f"{self.room(index)}: exits to rooms {', '.join(map(str, doors)) or 'none'}."]
        if gates := self.rooms[index].gates:
            facts.append(f"Entry needs: {self.conditions(gate.condition for gate in gates)}.")
        if node := self.nodes.get(index):
            facts.append(f"Node {node.index}, {label(node.affinity)}, yields {self.item(node.item)}.")
            facts.append(f"It admits a kami if: {self.conditions(node.conditions)}." * bool(node.conditions))
        facts += [f"Shop: npc {npc.index}." for npc in self.ruleset.shopkeepers if npc.room == index]
        return " ".join(filter(None, facts))
