"""The game's reference, made from a ruleset: rules and catalogs, and no strategy. A line is a whole entry."""

import functools
import math
import re
from collections import Counter

from kamigym.text.rules import rules_by_topic
from kamigym.text.verbs import KINDS
from kamigym.text.words import Words, label, plain
from kamigym.world.rules.catalog import Catalog

_RESULTS = 8
_FILLERS = {"a", "an", "can", "do", "does", "how", "i", "is", "my", "of", "the", "to", "what", "where"}


class Reference:
    def __init__(self, catalog: Catalog) -> None:
        self.words, self._catalog = Words(catalog.ruleset), catalog
        pages = {f"rules/{topic}.md": lines for topic, lines in rules_by_topic(catalog).items()}
        pages |= self._catalogs()
        self._lines = [(path, line) for path, lines in pages.items() for line in lines]
        self.pages = {path: f"# {path[:-3]}\n\n" + "\n".join(lines) + "\n" for path, lines in pages.items()}

    def doors(self, room: int) -> list[int]:
        rules = self._catalog.rules
        return list(rules.doors["room"][slice(*rules.rooms[room]["doors"].tolist())].tolist())

    def room_facts(self, room: int) -> str:
        return (
            self.words.room_facts(room, self.doors(room))
            if room in self.words.rooms
            else f"There is no room {room}."
        )

    def _catalogs(self) -> dict[str, list[str]]:
        words, ruleset = self.words, self._catalog.ruleset
        costs = {node.index: node.scavenge_cost for node in ruleset.nodes}
        return {
            "rooms.md": [*map(self.room_facts, words.rooms)],
            "items.md": [*map(words.item_facts, words.items)],
            "skills.md": [
                f"{plain(skill.name)} (skill {skill.index}): tree {plain(skill.tree)}, tier {skill.tier}, "
                f"up to level {skill.max_level}. Each level costs {skill.cost} and gives: "
                f"{words.bonuses(skill.bonuses)}. Needs: {words.conditions(skill.conditions)}."
                for skill in ruleset.skills
            ],
            "shops.md": [
                (
                    f"Shop npc {npc.index} in {words.room(npc.room)} sells {words.item(listing.item)} "
                    f"at a target price of {words.lots([(listing.currency, listing.price)])}."
                )
                for npc in ruleset.shopkeepers
                for listing in ruleset.listings
                if listing.npc == npc.index and listing.buy
            ],
            "quests.md": [
                f"{plain(quest.name)} (quest {quest.index}). Needs: {words.conditions(quest.requirements)}. "
                f"Objectives: {words.conditions(quest.objectives)}. Rewards: {words.effects(quest.rewards)}."
                for quest in ruleset.quests
                if not quest.disabled
            ],
            "recipes.md": [
                (
                    f"Recipe {recipe.index} makes {words.lots(recipe.outputs)} from "
                    f"{words.lots(recipe.inputs)} and {recipe.stamina} stamina. Needs: "
                    f"{words.conditions(recipe.conditions)}."
                )
                for recipe in ruleset.recipes
            ],
            "scavenging.md": [
                (
                    f"Scavenging on node {bar.node} ({label(bar.affinity)}) takes "
                    f"{costs.get(bar.node, 0)} points for {words.effects(bar.rewards)}."
                )
                for bar in ruleset.scavenge_bars
            ],
        }

    def rule_for(self, tool: str) -> str:
        """The line that speaks of a tool, or else the first of its topic."""
        topic = KINDS[tool].spec.topic
        lines = [line for path, line in self._lines if path == f"rules/{topic}.md"]
        return next((line for line in lines if tool in line), lines[0])

    @functools.cached_property
    def _terms(self) -> list[set[str]]:
        return [_terms_of(f"{path} {line}") for path, line in self._lines]

    def search(self, query: str) -> str:
        """The lines that have the rarest of its words. Short lines and rules come first."""
        wanted = _terms_of(query)
        counts = Counter(term for terms in self._terms for term in terms & wanted)
        scored = []
        for (path, line), terms in zip(self._lines, self._terms, strict=True):
            score = sum(math.log(1 + len(self._lines) / counts[term]) for term in sorted(terms & wanted))
            if score:
                scored.append((-score * (1 + path.startswith("rules") / 2) / len(terms) ** 0.1, path, line))
        found = [f"reference/{path}: {line}" for _, path, line in sorted(scored)[:_RESULTS]]
        return "\n".join(found) or "Nothing in the reference has those words."


def _terms_of(text: str) -> set[str]:
    return {
        word[:6].removesuffix("s")
        for word in re.findall("[a-z]+|[0-9]+", text.lower())
        if word not in _FILLERS
    }


@functools.lru_cache(maxsize=4)
def reference_of(catalog: Catalog) -> Reference:
    return Reference(catalog)
