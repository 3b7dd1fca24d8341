"""Rewrite the generated tables of the docs from the code. A test checks that they are current."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from doc_reference import api, commands  # noqa: F401 (blocks name them)

from kamigym.chain.local.image import system_names
from kamigym.engine.routes import CHAIN_ONLY, ROUTES
from kamigym.meter.tariff import fee_wei
from kamigym.spaces import features, table
from kamigym.spaces.layouts import CORE, CORE_V1, FULL, Layout
from kamigym.transactions import KINDS, Wait
from kamigym.transactions.base import Signer, arguments_of
from kamigym.world.rules.catalog import bundled_catalog
from kamigym.world.rules.ruleset import RULESETS
from kamigym.world.rules.tasks import Task
from kamigym.world.scenarios.scenario import Money

DOCS = Path(__file__).parent.parent / "docs"
SIGNERS = {Signer.OWNER_FIRST: "owner, else operator", Signer.PAYEE: "its payee, else owner"}


def markdown(header: list[str], rows: list[list[object]]) -> str:
    return "\n".join(
        "| " + " | ".join(map(str, row)) + " |" for row in [header, ["---"] * len(header), *rows]
    )


def observations(sections: dict[str, features.Section] = features.SECTIONS, layout: Layout = FULL) -> str:
    parts = []
    for key, section in sections.items():
        rows = [
            [f"`{feature.name}`", f"{feature.high:,}", feature.unit, feature.meaning]
            for feature in section.features
        ]
        place = layout.slices[key]
        size = f"{section.slots} x {len(section.features)} features; flat: {place.start} to {place.stop - 1}."
        parts.append(f"### `{key}`\n\n{size}\n\n{markdown(['feature', 'high', 'unit', 'meaning'], rows)}")
    return "\n\n".join(parts)


def full_observations() -> str:
    return observations(FULL.parts[1].sections)


def v1_observations() -> str:
    return observations(CORE_V1.parts[-1].sections, CORE_V1)


def tasks() -> str:
    return ", ".join(f"{task.value} `{task.name.lower()}`" for task in Task)


def actions(verbs: Iterable[str] = table.RANGES) -> str:
    rows = []
    for verb, numbers in ((verb, FULL.ranges[verb]) for verb in verbs):
        columns = zip(*(FULL.entries[number][1:] for number in numbers), strict=True)
        values = [list(dict.fromkeys(column)) for column in columns]
        shown = [
            f"{v[0]}..{v[-1]}"
            if isinstance(v[0], int) and v[-1] - v[0] == len(v) - 1
            else ", ".join(map(str, v))
            for v in values
        ]
        rows.append(
            [
                " to ".join(map(str, sorted({numbers[0], numbers[-1]}))),
                f"`{verb}`",
                " x ".join(f"({text})" for text in shown),
            ]
        )
    return markdown(["actions", "verb", "arguments, the last varying fastest"], rows)


def full_actions() -> str:
    return actions(verb for verb in FULL.ranges if verb not in CORE.ranges)


def _dict_verbs(verbs: Iterable[str]) -> str:
    rows = [[list(FULL.forms).index(verb), f"`{verb}`", ", ".join(FULL.forms[verb].keys)] for verb in verbs]
    return markdown(["`verb`", "name", "reads"], rows)


def core_dict_verbs() -> str:
    return _dict_verbs(CORE.forms)


def full_dict_verbs() -> str:
    return _dict_verbs(FULL.parts[1].forms)


def _where(kind: Any) -> list[object]:
    """Which `verbs` has it as an action, whether the simulator and the devnet serve it, and who signs."""
    if kind is Wait:
        return ["core", "yes", "yes", ""]
    spec = kind.spec
    in_full = "full" if spec.verb in FULL.verbs else "none"
    served = ROUTES[spec.verb] is not CHAIN_ONLY, spec.system in ("", *system_names())
    return [
        "core" if spec.verb in CORE.verbs else in_full,
        *("yes" if there else "no" for there in served),
        SIGNERS.get(spec.signer, spec.signer.name.lower()),
    ]


def gas() -> str:
    rows = []
    for kind in KINDS:
        if kind is Wait or kind.spec.is_batch:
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
        names = [
            *arguments_of(kind),
            *(name for name in ("allow_failure", "value_wei") if hasattr(kind, name)),
        ]
        rows.append([f"`{kind.__name__}({', '.join(names)})`", kind.__doc__, *_where(kind)])
    return markdown(["transaction", "what it does", "action in", "simulator", "devnet", "signer"], rows)


def env_ids() -> str:
    rows = []
    for version, layout in (("v1", CORE_V1), ("v0", CORE)):
        ids = ", ".join(f"`KamiBench-{backend}-{version}`" for backend in ("Sim", "Fork", "Live"))
        rows.append([ids, layout.feature_count, len(layout.entries)])
    return markdown(["ids", "observed features", "discrete actions"], rows)


def unmodelled() -> str:
    rows = []
    for name in RULESETS:
        entries = [
            f"{owner}: {', '.join(parts)}" for owner, parts in bundled_catalog(name).unmodelled.items()
        ]
        rows.append([f"`{name}`", "; ".join(entries) or "none"])
    return markdown(["ruleset", "content with no model"], rows)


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
