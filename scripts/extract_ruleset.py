"""Rewrite the first bundled ruleset from a file of component values: `extract_ruleset.py GENESIS`."""

import functools
import json
import sys
from pathlib import Path

from kamigym.ecs.cells import Cells
from kamigym.replay.recording import read_genesis
from kamigym.world.cells.full_catalogs import indices_in
from kamigym.world.cells.ruleset import extract_ruleset
from kamigym.world.rules.ruleset import RULESETS, Ruleset

TARGET = Path(__file__).parent.parent / "kamigym" / "world" / "rules" / "data" / f"{RULESETS[0]}.json"


def as_played_live(ruleset: Ruleset) -> Ruleset:
    """With what Yominet has and the published catalog lacks: a vendor, and equipment that works."""
    items = tuple(
        item.model_copy(update={"worn_bonuses": item.worn_bonuses or item.effects_as_worn})
        for item in ruleset.items
    )
    vendor = {"vendor_open": True, "vendor_least_wei": 4 * 10**15, "vendor_cycle_s": 172_800}
    fields = {name: getattr(ruleset, name) for name in Ruleset.model_fields}
    return Ruleset.model_validate(fields | {"items": items, "terms": ruleset.terms.model_copy(update=vendor)})


def to_json(ruleset: Ruleset) -> str:
    """One catalog entry a line, so that a change of rules is a readable diff."""
    dump = functools.partial(json.dumps, ensure_ascii=False)
    sections = []
    for name, value in ruleset.model_dump(exclude_defaults=True).items():
        is_catalog = isinstance(value, tuple) and value and isinstance(value[0], dict)
        text = "[\n" + ",\n".join(map(dump, value)) + "\n]" if is_catalog else dump(value)
        sections.append(f'"{name}": {text}')
    return "{\n" + ",\n".join(sections) + "\n}\n"


if __name__ == "__main__":
    cells = Cells(read_genesis(Path(sys.argv[1])))
    ruleset = as_played_live(extract_ruleset(cells, indices_in(cells)))
    TARGET.write_text(to_json(ruleset), encoding="utf-8")
    print(f"Wrote ruleset {ruleset.fingerprint}")
