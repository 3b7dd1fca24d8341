"""A scenario's party and rivals, compiled into arrays."""

import itertools
from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np
from numpy import bool_, float64, int16, int64

from kamigym.jit.compile import record_type
from kamigym.jit.memory import viewer
from kamigym.jit.store import Store, record
from kamigym.world.rules.catalog import Catalog
from kamigym.world.rules.compiled import SPAN
from kamigym.world.rules.ruleset import TRAIT_KINDS
from kamigym.world.rules.tables import append_rows, fill_table, spans_of
from kamigym.world.scenarios.builds import BUILDS
from kamigym.world.scenarios.events import Era
from kamigym.world.scenarios.rival_presets import STYLES
from kamigym.world.scenarios.scenario import Party, Rivals, Scenario, to_wei

AGENT_STYLE = STYLES.index("harvester")
"""What rivals take an agent for, when they look for somebody to imitate."""
GROUP = record(
    style=int64,
    accounts=int64,
    kamis=int64,
    level=(int64, 2),
    best_of=int64,
    builds=SPAN,
    rooms=SPAN,
    items=SPAN,
    visit_s=(int64, 2),
    harvest_s=(int64, 2),
    stop_at=(float64, 2),
    feed_chance=float64,
    collect_chance=float64,
    scouts=int64,
    forget_chance=float64,
    stake_wei=int64,
    trade_chance=float64,
    patience=float64,
    imitation=float64,
    stalks=bool_,
)
Group = Annotated[Any, record_type(GROUP)]
_SET_IN_THEIR_WAYS = {"imitation": 0, "stalks": False}
_TAKEN_AS_GIVEN = {
    *("feed_chance", "collect_chance", "scouts", "forget_chance", "trade_chance", "patience"),
    *_SET_IN_THEIR_WAYS,
}


class Crowd(Store):
    """The agents are group 0."""

    SCALARS = {  # noqa: RUF012
        "idle": bool_,
        "gas_price_wei": int64,
        "market_kamis": int64,
        "lotteries": (SPAN, len(TRAIT_KINDS)),
    }
    TABLES = {  # noqa: RUF012
        "groups": GROUP,
        "builds": record(lessons=SPAN, hunts=bool_),
        "lessons": record(skill=int64, levels=int64),
        "tickets": record(trait=int16),  # a trait's row, as often as its rarity makes it likely
        "rooms": record(room=int64),
        "items": record(row=int64, amount=int64),
        "offers": record(items=(int64, 2), amounts=(int64, 2)),  # wanted, then offered
        "eras": record(starts_after_s=int64, rules_offset=int64, musu_per_shard=float64),
    }


as_crowd = viewer(Crowd)


def make_crowd(
    scenario: Scenario, catalog: Catalog, eras: Sequence[Era], rivals: str | None, agents: int
) -> Crowd:
    """`rivals` is the env's keyword."""
    rows: dict[str, list[dict[str, Any]]] = {name: [] for name in Crowd.TABLES}
    lessons = {}
    for name, build in BUILDS.items():
        steps = [{"skill": catalog.skill_rows[skill], "levels": levels} for skill, levels in build]
        lessons[name] = append_rows(rows["lessons"], steps)
    for group in (scenario.party, *scenario.rivals):
        builds = [{"lessons": lessons[name], "hunts": name == "predator"} for name in group.builds]
        items = [{"row": catalog.item_rows[index], "amount": amount} for index, amount in group.items.items()]
        spans = {
            "builds": append_rows(rows["builds"], builds),
            "rooms": append_rows(rows["rooms"], [{"room": room} for room in group.rooms]),
            "items": append_rows(rows["items"], items),
        }
        rows["groups"].append(_habits(group) | spans | (_SET_IN_THEIR_WAYS if rivals == "fixed" else {}))
    rows["eras"] = _era_rows(catalog, eras)
    rows["groups"][0]["accounts"] = agents
    for offer in scenario.market.offers:
        sides = [(catalog.rules.musu, offer.musu), (catalog.item_rows[offer.item], offer.amount)]
        lots, amounts = zip(*(sides[::-1] if offer.buys else sides), strict=True)
        rows["offers"].append({"items": lots, "amounts": amounts})
    tables = {name: fill_table(Crowd.TABLES[name], table) for name, table in rows.items()}
    traits = catalog.ruleset.traits
    weights = catalog.rules.traits["weight"].tolist()
    tables["tickets"] = np.repeat(np.arange(len(traits), dtype=int16), weights).view(Crowd.TABLES["tickets"])
    crowd = Crowd.holding(**tables)
    sizes = [
        sum(w for w, trait in zip(weights, traits, strict=True) if trait.kind == kind) for kind in TRAIT_KINDS
    ]
    crowd.idle, crowd.gas_price_wei = rivals == "idle", scenario.money.gas_price_wei
    crowd.lotteries, crowd.market_kamis = spans_of(sizes), scenario.market_kamis
    return crowd


def _era_rows(catalog: Catalog, eras: Sequence[Era]) -> list[dict[str, Any]]:
    catalogs = [catalog, *(era.catalog for era in eras)]
    offsets_bytes = itertools.accumulate(each.rules.block.size for each in catalogs)
    return [
        {"starts_after_s": era.starts_after_s, "rules_offset": offset, "musu_per_shard": era.musu_per_shard}
        for era, offset in zip(eras, offsets_bytes, strict=False)
    ]


def _habits(group: Party) -> dict[str, Any]:
    row = {"style": AGENT_STYLE, "kamis": group.kamis, "level": group.level, "best_of": group.best_of}
    if not isinstance(group, Rivals):
        return row
    return row | {
        "style": STYLES.index(group.style),
        "accounts": group.accounts,
        "visit_s": [round(60 * minutes) for minutes in group.visit_minutes],
        "harvest_s": [round(60 * minutes) for minutes in group.harvest_minutes],
        "stop_at": group.stop_at_health,
        "stake_wei": to_wei(group.eth),
        **group.model_dump(include=_TAKEN_AS_GIVEN),
    }
