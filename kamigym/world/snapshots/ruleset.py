"""A ruleset that comes from a file. Compiled code checks no index, so what it relies on is checked here."""

from collections import Counter
from collections.abc import Iterable

from kamigym.ecs.values import config_slots
from kamigym.world.rules.catalog import Catalog, catalog_of
from kamigym.world.rules.ruleset import MUSU, Ruleset

RULESET_FORMAT = 1
MAX_PLACE_INDEX = 255
MAX_CATALOG_ENTRIES = 4096
INCONSISTENCIES = LookupError, ArithmeticError, ValueError, TypeError
"""What compiling rules and filling rows raise for values that do not fit together."""
_PLACES = "rooms", "nodes", "shopkeepers"
_INDEXED = *_PLACES, "items", "skills", "quests", "recipes", "goals"
_CONFIG_SLOTS = len(config_slots(0))


def describe_inconsistency(error: Exception) -> str:
    return f"it names {error}, which it does not hold" if isinstance(error, KeyError) else str(error)[:200]


def _check_unique(catalog: str, indices: Iterable[int]) -> None:
    for index, count in Counter(indices).most_common(1):
        if count > 1:
            raise ValueError(f"its {catalog} have the index {index} twice")


def checked_catalog(ruleset: Ruleset) -> Catalog:
    """Raises one of the `INCONSISTENCIES`."""
    if ruleset.format != RULESET_FORMAT:
        raise ValueError(f"its ruleset has format {ruleset.format}, not {RULESET_FORMAT}")
    for name in Ruleset.model_fields:
        if isinstance(entries := getattr(ruleset, name), tuple) and len(entries) > MAX_CATALOG_ENTRIES:
            raise ValueError(f"it has over {MAX_CATALOG_ENTRIES:,} {name}")
    for name in _INDEXED:
        _check_unique(name, (entry.index for entry in getattr(ruleset, name)))
    places = [entry.index for name in _PLACES for entry in getattr(ruleset, name)]
    places += [bar.node for bar in ruleset.scavenge_bars]
    if not all(0 < index <= MAX_PLACE_INDEX for index in places):
        raise ValueError(f"rooms, nodes and shopkeepers have indices from 1 to {MAX_PLACE_INDEX}")
    for key, slots in ruleset.config.items():
        if len(slots) != _CONFIG_SLOTS or not all(0 <= slot < 2**32 for slot in slots):
            raise ValueError(f"the config {key} is not {_CONFIG_SLOTS} numbers of 32 bits")
    if all(item.index != MUSU for item in ruleset.items):  # the engine hands it out
        raise KeyError(f"item {MUSU}")
    return catalog_of(ruleset)
