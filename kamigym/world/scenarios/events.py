"""A scenario's events, as the rules and the price that hold from each one on."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from kamigym.units import DAY_S
from kamigym.world.rules.catalog import Catalog
from kamigym.world.rules.ruleset import Ruleset
from kamigym.world.scenarios.patches import PATCHABLE, patched_config
from kamigym.world.scenarios.scenario import Scenario


class Era(NamedTuple):
    starts_after_s: int
    catalog: Catalog
    musu_per_shard: float
    """Where a trader from outside moves the pool as the era starts, or 0."""


def _scaled(entries: Iterable[Any], field: str, multiples: Iterable[float]) -> tuple[Any, ...]:
    return tuple(
        entry.model_copy(update={field: round(getattr(entry, field) * multiple)})
        for entry, multiple in zip(entries, multiples, strict=True)
    )


def _changed(first: Ruleset, multiples: dict[str, float], yields: dict[int, float]) -> Ruleset:
    changes = {
        "config": patched_config(first.config, multiples),
        "nodes": _scaled(first.nodes, "multiplier", (yields.get(node.index, 1) for node in first.nodes)),
        "listings": _scaled(first.listings, "price", [multiples.get("shop_prices", 1)] * len(first.listings)),
    }
    return first.replace(**changes)


def eras_of(scenario: Scenario, first: Catalog) -> tuple[Era, ...]:
    """Those after the first, in order."""
    eras, catalog = [], first
    multiples: dict[str, float] = {}
    yields: dict[int, float] = {}
    for event in sorted(scenario.events, key=lambda event: event.day):
        changes = event.model_dump(include={"shop_prices", *PATCHABLE}, exclude_none=True)
        if changes or event.node_yields:
            multiples, yields = multiples | changes, yields | event.node_yields
            catalog = Catalog(_changed(first.ruleset, multiples, yields))
        price = scenario.pool.musu / scenario.pool.shards / event.musu_price if event.musu_price else 0
        eras.append(Era(max(1, round(event.day * DAY_S)), catalog, price))
    return tuple(eras)
