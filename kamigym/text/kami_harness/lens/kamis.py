"""Reads of kamis: one, a party, the roster, and skills."""

from typing import Any

from kamigym.engine.figures import skill_refusals, vitals_of
from kamigym.engine.refusals import Refusal
from kamigym.text.kami_harness.caller import Caller
from kamigym.text.kami_harness.declaration import Json, OwnIndex
from kamigym.text.kami_harness.lens.answers import Limit, paged
from kamigym.text.kami_harness.lens.scope import Lens
from kamigym.world.rules.codes import NONE, Affinity, State


def rate_text(hourly: float) -> str:
    return f"{hourly:+.2f}" if round(hourly, 2) else "0.00"


def health_fields(kami: Any, vitals: Any) -> Json:
    health, most = int(vitals["health"]), int(kami["max_health"])
    percent = (200 * health + most) // (2 * most) if most > 0 else 0
    return {
        "hp": {"current": health, "total": most, "percent": percent},
        "hpRatePerHr": rate_text(float(vitals["hourly_health"])),
    }


def cooldown_s(lens: Lens, kami: Any) -> int:
    return max(0, int(kami["ready_at"]) - lens.now)


def _report(lens: Lens, row: int, vitals: Any) -> Json:
    kami = lens.world.kamis[row]
    report = lens.kami_with_state(row) | {"level": int(kami["level"])} | health_fields(kami, vitals)
    report["cooldownSec"] = cooldown_s(lens, kami)
    if (owner := lens.account_ref(int(kami["owner"])))["index"]:
        report["account"] = owner
    if kami["state"] == State.HARVESTING:
        node = lens.node(int(kami["node"]))
        report["node"] = {"index": node.index, "name": node.name}
        report["musu"] = {
            "accrued": int(vitals["bounty"]),
            "spotRatePerHr": rate_text(float(vitals["hourly_spot"])),
            "avgRatePerHr": rate_text(float(vitals["hourly_mean"])),
        }
    return report


def lens_kami(caller: Caller, kami_index: int) -> Json:
    """Any kami now: state, health, unclaimed harvest (`musu`, in the node's item), hourly rates, cooldown,
    level, XP, stats and affinities."""
    lens = Lens(caller, kamis=[kami_index])
    row, costs = lens.kami_row(kami_index), lens.rules.levels["cost_xp"]
    kami, worn = lens.world.kamis[row], lens.world.kami_extras[row]["worn"]
    return lens.answer(
        _report(lens, row, vitals_of(lens.world, lens.rules, [row])[0])
        | {
            "xp": int(kami["xp"]),
            "xpRequired": int(costs[min(kami["level"], len(costs) - 1)]),
            "skillPoints": int(kami["skill_points"]),
            "stats": {stat: int(kami[stat]) for stat in ("power", "violence", "harmony")},
            "affinities": {part: Affinity(kami[part]).name for part in ("body", "hand")},
            "equipment": None if worn == NONE else lens.item_ref(lens.item_at(worn)),
        }
    )


def lens_party(caller: Caller, account_index: OwnIndex = -1, offset: int = 0, limit: Limit = 50) -> Json:
    """An account's kamis (-1: yours), each with its state, health, harvest, rates and cooldown."""
    lens, account = Lens.on_account(caller, account_index)
    rows = lens.kamis_of(account)
    vitals = vitals_of(lens.world, lens.rules, rows)
    kamis = paged("kamis", range(len(rows)), lambda n: _report(lens, rows[n], vitals[n]), offset, limit)
    return lens.answer({"account": lens.account_ref(account)} | kamis)


def lens_roster(caller: Caller) -> Json:
    """Your room, and the state and health of each of your kamis."""
    lens, account = Lens.on_account(caller, -1)
    rows = lens.kamis_of(account)
    indices, most = (lens.world.kamis[field][rows].tolist() for field in ("index", "max_health"))
    health = vitals_of(lens.world, lens.rules, rows)["health"].tolist()
    kamis = [
        {"index": index, "state": lens.state_of(row), "hp": hp}
        for row, index, *hp in zip(rows, indices, health, most, strict=True)
    ]
    place = {"index": lens.account_ref(account)["index"], "roomIndex": lens.here}
    return lens.answer({"account": place | lens.pushed_room(lens.here), "kamis": kamis})


def lens_skills(caller: Caller, kami_index: OwnIndex = -1) -> Json:
    """Every skill, with its tree, tier, cost, effects and needs. With a kami: its unspent points, its skills,
    and those that it has unlocked, which say whether it can upgrade them now."""
    lens = Lens(caller, kamis=[kami_index] * (kami_index >= 0))
    skills, words = lens.catalog.ruleset.skills, lens.words

    def entry(row: int) -> Json:
        skill = skills[row]
        return {
            **{"index": skill.index, "name": skill.name, "type": skill.tree, "tier": skill.tier},
            **{"cost": skill.cost, "max": skill.max_level, "effects": words.bonuses(skill.bonuses)},
            "treePointsRequired": int(lens.rules.skills[row]["tree_points"]),
            "requirements": [*map(words.condition, skill.conditions)],
        }

    if kami_index < 0:
        return lens.answer({"skills": [*map(entry, range(len(skills)))]})
    row = lens.kami_row(kami_index)
    kami, levels = lens.world.kamis[row], lens.world.skills[row].tolist()
    refusals = skill_refusals(lens.world, lens.rules, row) if kami["owner"] >= 0 else []
    return lens.answer(
        {
            "kami": lens.kami_with_state(row),
            "unspent": int(kami["skill_points"]),
            "invested": [entry(n) | {"points": level} for n, level in enumerate(levels) if level],
            "unlocked": [
                entry(n) | {"points": levels[n], "upgradableNow": now == Refusal.OK}
                for n, (locked, now) in enumerate(refusals)
                if not locked
            ],
        }
    )
