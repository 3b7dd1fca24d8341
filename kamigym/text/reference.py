"""The game's reference, made from a ruleset: rules and catalogs, and no strategy. A line is a whole entry."""

import functools
import itertools
import math
import re
from collections import Counter

from kamigym.text.catalog_pages import catalog_pages
from kamigym.text.rules import GOALS, Tools, has, orientation, rules_by_topic
from kamigym.text.verbs import KINDS
from kamigym.text.words import Words
from kamigym.world.rules.catalog import Catalog

INDEX, TITLE = "README.md", "# Kamigotchi: the reference"
_BALANCE = (
    "All of it is in ETH. The seed is what you began with. Earnings "
    "are the Ether Shards and the ETH that play "
    "has brought you, less what you paid for kamis. MUSU becomes Ether Shards by a swap in the pool."
)
_CREDIT = (
    "kamigym wrote these pages from the game's figures. Kamigotchi and its names belong to Asphodel Studios."
)
_RESULTS = 8
_FILLERS = {"a", "an", "can", "do", "does", "how", "i", "is", "my", "of", "the", "to", "what", "where"}


class Reference:
    """It says nothing of what a player with these `tools` cannot do."""

    def __init__(self, catalog: Catalog, tools: Tools = None) -> None:
        self.words, self._catalog, self.orientation = Words(catalog.ruleset), catalog, orientation(tools)
        self._tools = tools
        pages = {f"rules/{topic}.md": lines for topic, lines in rules_by_topic(catalog, tools).items()}
        pages |= {"rooms.md": [*map(self.room_facts, self.words.rooms)]} | catalog_pages(self.words, tools)
        self._lines = [(path, line) for path, lines in pages.items() for line in lines]
        self.pages = {path: _page(f"# {path[:-3]}", *lines) for path, lines in pages.items()}

    def has(self, tool: str) -> bool:
        return has(self._tools, tool)

    def folder(self, objective: str) -> dict[str, str]:
        """The pages, after one that states the objective."""
        score = f" {_BALANCE}" * (objective == "balance")
        index = "\n".join(f"- {path}" for path in self.pages)
        start = _page(TITLE, "## Objective", GOALS[objective] + score, "## The game", self.orientation)
        return {INDEX: start + _page("", "## Pages", index, _CREDIT)[1:]} | self.pages

    def doors(self, room: int) -> list[int]:
        rules = self._catalog.rules
        return list(rules.doors["room"][slice(*rules.rooms[room]["doors"].tolist())].tolist())

    def room_facts(self, room: int) -> str:
        return (
            self.words.room_facts(room, self.doors(room))
            if room in self.words.rooms
            else f"There is no room {room}."
        )

    def rule_for(self, tool: str) -> str:
        """The first line of the rules that speaks of a tool, or else the first of its topic."""
        lines = [(path, line) for path, line in self._lines if path.startswith("rules/")]
        named = (line for _, line in lines if re.search(rf"\b{tool}\b", line))
        alike = (line for path, line in lines if path == f"rules/{KINDS[tool].spec.topic}.md")
        return next(itertools.chain(named, alike), "")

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


def _page(*paragraphs: str) -> str:
    """kami-agent's search takes a paragraph for a passage."""
    return "\n\n".join(paragraphs) + "\n"


def _terms_of(text: str) -> set[str]:
    return {
        word[:6].removesuffix("s")
        for word in re.findall("[a-z]+|[0-9]+", text.lower())
        if word not in _FILLERS
    }


@functools.lru_cache(maxsize=8)
def reference_of(catalog: Catalog, tools: frozenset[str] | None = None) -> Reference:
    return Reference(catalog, tools)
