"""Warnings about what a chain holds and the ruleset does not know. Each is given once."""

import warnings
from collections.abc import Iterable

from kamigym.errors import printable
from kamigym.world.rules.catalog import Catalog, bundled_catalog
from kamigym.world.rules.ruleset import RULESETS

_MOST_AT_ONCE = 50


class Notices:
    def __init__(self) -> None:
        self._fingerprint, self._given = "", set[str]()

    def give(self, catalog: Catalog, about_rows: Iterable[str]) -> None:
        new = [notice for notice in (*self._about(catalog), *about_rows) if notice not in self._given]
        self._given.update(new)
        if len(new) > _MOST_AT_ONCE:
            new[_MOST_AT_ONCE:] = [f"{len(new) - _MOST_AT_ONCE} more things are unknown to the ruleset."]
        for notice in new:
            warnings.warn(printable(notice), stacklevel=3)

    def _about(self, catalog: Catalog) -> list[str]:
        old, self._fingerprint = self._fingerprint, catalog.ruleset.fingerprint
        if old == self._fingerprint:
            return []
        notices = [f"The game's rules have changed from {old} to {self._fingerprint}."] if old else []
        for owner, lacks in catalog.unmodelled.items():
            is_documented = any(lacks == bundled_catalog(name).unmodelled.get(owner) for name in RULESETS)
            if not is_documented:
                notices.append(
                    f"The simulator has no model of {owner}: {', '.join(lacks)}. It is masked off."
                )
        return notices
