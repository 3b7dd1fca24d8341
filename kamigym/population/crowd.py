"""A scenario's party and rivals, compiled into arrays."""

import itertools
import math
from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np
from numpy import bool_, float64, int16, int64

from kamigym.engine.stats import HOUR_S
from kamigym.errors import ConfigError
from kamigym.jit.compile import record_type
from kamigym.jit.memory import viewer
from kamigym.jit.store import Store, record
from kamigym.units import DAY_S
from kamigym.world.rules.catalog import Catalog
from kamigym.world.rules.compiled import SPAN
from kamigym.world.rules.ruleset import TRAIT_KINDS
from kamigym.world.rules.tables import append_rows, fill_table, spans_of
from kamigym.world.scenarios.builds import BUILDS
from kamigym.world.scenarios.drift import Drift, open_nodes
from kamigym.world.scenarios.events import Era
from kamigym.world.scenarios.groups import PlayerGroup, Rivals
from kamigym.world.scenarios.rival_presets import STYLES
from kamigym.world.scenarios.scenario import Scenario
from kamigym.world.scenarios.values import to_wei
from kamigym.world.state.offchain import DriftKind

GROUP = record(
    style=int64,
    accounts=int64,
    guild=int64,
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
    refuels=bool_,
    awake_s=int64,
    day_starts_s=(int64, 2),
    nodes=int64,
    start_at_health=float64,
    batch=int64,
    repeat_chance=float64,
    tax_bps=int64,
    level_chance=float64,
    price_limit=float64,
    reaction_seconds=(float64, 2),
    retaliate_chance=float64,
    territory_moves=int64,
    strike_seconds=(float64, 2),
    kills_per_hunt=(int64, 2),
    drink_chance=float64,
)
Group = Annotated[Any, record_type(GROUP)]
_SET_IN_THEIR_WAYS = {"imitation": 0, "stalks": False}
_TAKEN_AS_GIVEN = {*Rivals.model_fields} & {*(GROUP.names or ())} - {
    "style",
    "guild",
    "builds",
    "rooms",
    "items",
}


class Crowd(Store):
    """The agents are group 0."""

    SCALARS = {  # noqa: RUF012
        "idle": bool_,
        "gas_price_wei": int64,
        "market_kamis": int64,
        "dealers": int64,
        "dealer_kamis": int64,
        "unregistered": bool_,  # the agents, at the start
        "has_watchers": bool_,
        "drift_kept": float64,  # of the price's drift, after an hour
        "hourly_drift": float64,
        "lotteries": (SPAN, len(TRAIT_KINDS)),
        "rich_yield": (float64, 2),  # the rest is of a scenario that drifts
        "slot_s": (int64, 2),
        "slots": (int64, 2),
        "mean_gaps_s": (float64, len(DriftKind)),  # 0 for never
        "rules_bytes": int64,
    }
    TABLES = {  # noqa: RUF012
        "groups": GROUP,
        "sizes": record(kamis=int64),  # of each account
        "builds": record(lessons=SPAN, hunts=bool_),
        "lessons": record(skill=int64, levels=int64),
        "tickets": record(trait=int16),  # a trait's row, as often as its rarity makes it likely
        "rooms": record(room=int64),
        "items": record(row=int64, amount=int64),
        "offers": record(items=(int64, 2), amounts=(int64, 2)),  # wanted, then offered
        "shop_prices": record(item_index=int64, multiple=float64),  # not rows, which a chain may change
        "eras": record(starts_after_s=int64, rules_offset=int64, musu_per_shard=float64),
        "open_nodes": record(node=int64, multiplier=int64),  # none, unless it drifts
        "patched": record(levels=int64),  # a row for each constant
    }


as_crowd = viewer(Crowd)


def make_crowd(
    scenario: Scenario, catalog: Catalog, eras: Sequence[Era], rivals: str | None, agents: int
) -> Crowd:
    """`rivals` is the env's keyword."""
    rows: dict[str, list[dict[str, Any]]] = {name: [] for name in Crowd.TABLES}
    groups, builds_by_name = (scenario.party, *scenario.rivals), {}
    killing = {skill.index for skill in catalog.ruleset.skills if skill.tree == "Predator"}
    for name, build in (BUILDS | scenario.builds).items():
        steps = [{"skill": catalog.skill_rows[skill], "levels": levels} for skill, levels in build]
        hunts = any(skill in killing for skill, _ in build[:1])
        builds_by_name[name] = {"lessons": append_rows(rows["lessons"], steps), "hunts": hunts}
    guilds = list(dict.fromkeys(["", *(group.guild for group in groups)]))
    for group in groups:
        builds = [builds_by_name[name] for name in group.builds]
        known = [index for index in group.items if index in catalog.item_rows]  # a chain may lack some
        items = [{"row": catalog.item_rows[index], "amount": group.items[index]} for index in known]
        spans = {
            "builds": append_rows(rows["builds"], builds),
            "rooms": append_rows(rows["rooms"], [{"room": room} for room in group.rooms]),
            "items": append_rows(rows["items"], items),
        }
        habits = _habits(group) | (_SET_IN_THEIR_WAYS if rivals == "fixed" else {})
        rows["groups"].append(habits | spans | {"guild": guilds.index(group.guild)})
    levels = scenario.market.shop_prices.items()
    rows["shop_prices"] = [{"item_index": index, "multiple": multiple} for index, multiple in levels]
    rows["eras"] = _era_rows(catalog, eras)
    rows["groups"][0]["accounts"] = agents
    rows |= _drift_rows(scenario, catalog)
    for offer in scenario.market.offers:
        sides = [(catalog.rules.musu, offer.musu), (catalog.item_rows[offer.item], offer.amount)]
        lots, amounts = zip(*(sides[::-1] if offer.buys else sides), strict=True)
        rows["offers"].append({"items": lots, "amounts": amounts})
    tables = {name: fill_table(Crowd.TABLES[name], table) for name, table in rows.items()}
    traits = catalog.ruleset.traits
    weights = catalog.rules.traits["weight"].tolist()
    tables["tickets"] = np.repeat(np.arange(len(traits), dtype=int16), weights).view(Crowd.TABLES["tickets"])
    kamis = [scenario.party.kamis] * agents + [size for group in scenario.rivals for size in group.sizes]
    tables["sizes"] = np.array(kamis, int64).view(Crowd.TABLES["sizes"])
    crowd = Crowd.holding(**tables)
    sizes = [
        sum(w for w, trait in zip(weights, traits, strict=True) if trait.kind == kind) for kind in TRAIT_KINDS
    ]
    crowd.idle, crowd.gas_price_wei = rivals == "idle", scenario.money.gas_price_wei
    crowd.lotteries, crowd.market_kamis = spans_of(sizes), scenario.market_kamis
    crowd.dealers, crowd.dealer_kamis = scenario.market.dealers, scenario.market.dealer_kamis
    crowd.unregistered = not scenario.party.registered
    crowd.has_watchers = any(
        group.style == "farmer" and group.reaction_seconds[1] for group in scenario.rivals
    )
    crowd.drift_kept = 0.5 ** (HOUR_S / DAY_S / scenario.pool.drift_half_life_days)
    crowd.hourly_drift = scenario.pool.daily_drift * math.sqrt(HOUR_S / DAY_S)
    if scenario.drift:
        _set_drift(crowd, scenario.drift, catalog)
    return crowd


def _drift_rows(scenario: Scenario, catalog: Catalog) -> dict[str, list[dict[str, Any]]]:
    if not scenario.drift:
        return {}
    nodes = open_nodes(catalog, scenario.party.rooms[0])
    if len(nodes) < 2:
        raise ConfigError("drift needs nodes that the party can walk to. Start it in another room.")
    multipliers = catalog.rules.nodes["multiplier"]
    return {
        "open_nodes": [{"node": node, "multiplier": multipliers[node]} for node in nodes],
        "patched": [{"levels": len(levels)} for levels in scenario.drift.levels.values()],
    }


def _set_drift(crowd: Crowd, drift: Drift, catalog: Catalog) -> None:
    crowd.rich_yield, crowd.slots, crowd.rules_bytes = drift.rich_yield, drift.slots, catalog.rules.block.size
    crowd.slot_s = [round(HOUR_S * hours) for hours in drift.slot_hours]
    days = (getattr(drift, f"{change.name.lower()}_days", None) for change in DriftKind)
    crowd.mean_gaps_s = [DAY_S * (each or 0) for each in days]


def _era_rows(catalog: Catalog, eras: Sequence[Era]) -> list[dict[str, Any]]:
    catalogs = [catalog, *(era.catalog for era in eras)]
    offsets_bytes = itertools.accumulate(each.rules.block.size for each in catalogs)
    return [
        {"starts_after_s": era.starts_after_s, "rules_offset": offset, "musu_per_shard": era.musu_per_shard}
        for era, offset in zip(eras, offsets_bytes, strict=False)
    ]


def _habits(group: PlayerGroup) -> dict[str, Any]:
    row = group.model_dump(include=_TAKEN_AS_GIVEN)
    if not isinstance(group, Rivals):
        return row
    return row | {
        "style": STYLES.index(group.style),
        "visit_s": [round(60 * minutes) for minutes in group.visit_minutes],
        "harvest_s": [round(60 * minutes) for minutes in group.harvest_minutes],
        "stop_at": group.stop_at_health,
        "stake_wei": to_wei(group.eth),
        "awake_s": round(HOUR_S * group.awake_hours),
        "day_starts_s": [round(HOUR_S * hour) for hour in group.day_starts_hour],
        "tax_bps": round(10_000 * group.tax),
    }
