"""A scenario's `[drift]` section: what it hides, and how often that changes. See docs/drift.md."""

import functools
import itertools
import math
from typing import Annotated, Literal, Self

from pydantic import Field, StrictInt, model_validator

from kamigym.files import Model
from kamigym.world.rules.catalog import Catalog
from kamigym.world.rules.compiled import UNREACHABLE
from kamigym.world.scenarios.patches import PATCHABLE, patched_config
from kamigym.world.scenarios.values import RANGE, Multiple, within
from kamigym.world.state.offchain import MOST_SLOTS

MOST_RULESETS = 81
_Days = Annotated[float, within(0.1, 36_500)]
_Hours = Annotated[float, within(1, 720)]
_Slots = Annotated[StrictInt, within(1, MOST_SLOTS)]
_Levels = Annotated[tuple[Multiple, ...], Field(min_length=1)]


class Drift(Model):
    """Each range is drawn from once for a seed. Each `_days` is the mean time between two changes."""

    rich_yield: Annotated[tuple[Multiple, Multiple], *RANGE] = (2.1, 2.5)
    slot_hours: Annotated[tuple[_Hours, _Hours], *RANGE] = (10, 14)
    slots: Annotated[tuple[_Slots, _Slots], *RANGE] = (8, 12)
    deal_days: _Days | None = None
    slip_days: _Days | None = None
    patch_days: _Days | None = None
    patches: dict[Literal[PATCHABLE], _Levels] = {}  # type: ignore[valid-type]  # noqa: RUF012
    """The multiples of its published value that each constant can be patched to."""

    @model_validator(mode="after")
    def _has_patches_to_make(self) -> Self:
        if self.patch_days and not self.patches:
            raise ValueError("patch_days needs patches, such as patches = { strain = [0.9, 1.1] }.")
        if (count := math.prod(map(len, self.levels.values()))) > MOST_RULESETS:
            raise ValueError(f"patches can combine in {count} ways, and the limit is {MOST_RULESETS}.")
        return self

    @property
    def levels(self) -> dict[str, tuple[float, ...]]:
        """Of each constant that is patched. The first is the published one."""
        return {name: (1, *self.patches[name]) for name in PATCHABLE if name in self.patches}


def patches_of(drift: Drift | None, published: Catalog) -> tuple[Catalog, ...]:
    """The rules for every combination of levels but the published one. The last constant counts fastest."""
    return _combined(published, tuple(drift.levels.items())) if drift and drift.patch_days else ()


@functools.lru_cache(maxsize=4)
def _combined(published: Catalog, levels: tuple[tuple[str, tuple[float, ...]], ...]) -> tuple[Catalog, ...]:
    names, choices = zip(*levels, strict=True)
    return tuple(
        published.with_config(patched_config(published.ruleset.config, dict(zip(names, each, strict=True))))
        for each in list(itertools.product(*choices))[1:]
    )


def open_nodes(catalog: Catalog, room: int) -> list[int]:
    """Those that can be rich: they yield MUSU, admit every kami, and anybody can walk there and back."""
    rules = catalog.rules
    return [
        node.index
        for node in catalog.ruleset.nodes
        if (row := rules.nodes[node.index])["item"] == rules.musu
        and not node.conditions
        and max(rules.moves[room, row["room"]], rules.moves[row["room"], room]) < UNREACHABLE
    ]
