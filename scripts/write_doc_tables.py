"""Rewrite the generated tables of the docs from the code. A test checks that they are current."""

import re
from pathlib import Path

from kamigym.meter.tariff import fee_wei
from kamigym.spaces import dict_actions, features, table
from kamigym.transactions import KINDS, Wait
from kamigym.transactions.base import arguments_of
from kamigym.world.catalog import bundled_catalog
from kamigym.world.scenario import Money

DOCS = Path(__file__).parent.parent / "docs"


def markdown(header: list[str], rows: list[list[object]]) -> str:
    return "\n".join(
        "| " + " | ".join(map(str, row)) + " |" for row in [header, ["---"] * len(header), *rows]
    )


def observations() -> str:
    parts = []
    for key, section in features.SECTIONS.items():
        rows = [
            [f"`{feature.name}`", f"{feature.high:,}", feature.unit, feature.meaning]
            for feature in section.features
        ]
        place = features.SLICES[key]
        size = f"{section.slots} x {len(section.features)} features; flat: {place.start} to {place.stop - 1}."
        parts.append(f"### `{key}`\n\n{size}\n\n{markdown(['feature', 'high', 'unit', 'meaning'], rows)}")
    return "\n\n".join(parts)


def actions() -> str:
    rows = []
    for verb, numbers in table.RANGES.items():
        columns = zip(*(table.ENTRIES[number][1:] for number in numbers), strict=True)
        values = [list(dict.fromkeys(column)) for column in columns]
        shown = [
            f"{v[0]}..{v[-1]}"
            if isinstance(v[0], int) and v[-1] - v[0] == len(v) - 1
            else ", ".join(map(str, v))
            for v in values
        ]
        rows.append(
            [f"{numbers[0]} to {numbers[-1]}", f"`{verb}`", " x ".join(f"({text})" for text in shown)]
        )
    return markdown(["actions", "verb", "arguments, the last varying fastest"], rows)


def dict_verbs() -> str:
    return ", ".join(f"{number} `{verb}`" for number, verb in enumerate(dict_actions.VERBS))


def gas() -> str:
    rows = []
    for kind in KINDS:
        if kind is Wait or kind.spec.function == "executeBatched":
            continue
        cost = kind.spec.gas
        used = f"{cost.used:,}" + (
            f" ({cost.used_if_harvesting:,} harvesting)" if cost.used_if_harvesting else ""
        )
        extra = f"{cost.used_per_extra:,} / {cost.limit_per_extra:,}" if cost.used_per_extra else ""
        fee = fee_wei(Money().gas_price_wei, cost.limit, cost.used, True) / 1e12
        rows.append(
            [
                f"`{kind.__name__}`",
                used,
                f"{cost.limit:,}",
                extra,
                f"{fee:.2f}",
                "live" if cost.measured else "ours",
            ]
        )
    return markdown(
        ["transaction", "gas used", "limit", "each further entry", "fee, 10^12 wei", "figure"], rows
    )


def transactions() -> str:
    rows = []
    for kind in KINDS:
        names = [*arguments_of(kind), *(["allow_failure"] if hasattr(kind, "allow_failure") else [])]
        rows.append([f"`{kind.__name__}({', '.join(names)})`", kind.__doc__])
    return markdown(["transaction", "what it does"], rows)


def unmodelled() -> str:
    return "\n".join(f"- {name}: {', '.join(parts)}" for name, parts in bundled_catalog().unmodelled.items())


def regenerated(page: str) -> str:
    """Each `<!-- name -->` ... `<!-- /name -->` block is replaced by the result of that function."""
    return re.sub(
        r"(?s)<!-- (\w+) -->.*?<!-- /\1 -->",
        lambda m: f"<!-- {m[1]} -->\n{globals()[m[1]]()}\n<!-- /{m[1]} -->",
        page,
    )


if __name__ == "__main__":
    for path in DOCS.glob("*.md"):
        path.write_text(regenerated(path.read_text(encoding="utf-8")), encoding="utf-8")
