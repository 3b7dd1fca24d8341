"""The tools that feed, grow and dress the account's kamis."""

from typing import Annotated, Literal

from kamigym import transactions as tx
from kamigym.engine.items import ONYX_REVIVE_SHARDS
from kamigym.games.tools import Tool, integer
from kamigym.text.kami_harness.caller import Caller
from kamigym.text.kami_harness.declaration import Function, Json
from kamigym.text.kami_harness.sending import (
    Loop,
    check_count,
    concluded,
    consumed,
    count_of,
    refused,
    send,
    send_each,
    tallied,
)
from kamigym.transactions.kami import EQUIPMENT_SLOT
from kamigym.world.rules.ruleset import ONYX_SHARD, RESPEC_POTION

_REVIVERS = {
    "red_ribbon_gummy": 11001,
    "melkarth_spell_card": 11002,
    "djed_pillar": 11003,
    "pale_potion": 11004,
}

# The entries of lists. A `Tool` gives each its schema and checks it.
_POINTS = Tool("an entry of skill_plan", "", {"skill_index": integer("index"), "points": integer("how many")})
_KAMI = {"kami_id": integer("index")}
_EQUIP = Tool("an entry of equips", "", _KAMI | {"item_index": integer("index")})
_GROWTH = {
    "target_level": integer("the level to reach"),
    "skill_plan": {"type": "array", "items": _POINTS.declaration()["input_schema"]},
}
_TARGET = Tool("an entry of targets", "", _KAMI, _GROWTH)
_FED_TARGET = Tool(
    _TARGET.name, "", _KAMI, {"feed_item_id": integer("index"), "feed_count": integer("how many")} | _GROWTH
)
Points = Annotated[Json, _POINTS.declaration()["input_schema"]]
Equip = Annotated[Json, _EQUIP.declaration()["input_schema"]]
Target = Annotated[Json, _TARGET.declaration()["input_schema"]]
FedTarget = Annotated[Json, _FED_TARGET.declaration()["input_schema"]]


def feed_kami(caller: Caller, kami_id: int, food_item_id: int) -> Json:
    """Use one item, such as food or a potion, on your kami. It must be in your room and off cooldown."""
    return send(caller, tx.UseItem(kami_id, food_item_id))


def use_item_batch(
    caller: Caller, kami_id: int, item_id: int, count: int, allow_partial: bool = False
) -> Json:
    """Use an item on your kami `count` times, with a transaction for each, until one fails."""
    check_count("count", count)
    loop = Loop(caller)
    used = loop.send_all([tx.UseItem(kami_id, item_id)] * count)
    return _ended(
        loop, {"kami_id": kami_id, "item_id": item_id, "used": used, "planned": count}, allow_partial
    )


def _ended(loop: Loop, outcome: Json, allow_partial: bool) -> Json:
    ending = {"success": not loop.error, "txs": loop.txs} | ({"error": loop.error} if loop.error else {})
    return concluded(outcome | ending, loop.error, allow_partial)


def revive_kami(
    caller: Caller,
    kami_id: int,
    method: Literal["onyx", "red_ribbon_gummy", "melkarth_spell_card", "djed_pillar", "pale_potion"] = "onyx",
) -> Json:
    """Revive your dead kami, for 33 Onyx Shards or for one of the item that `method` names."""
    item = _REVIVERS.get(method)
    receipt = send(caller, tx.UseItem(kami_id, item) if item else tx.OnyxRevive(kami_id))
    paid = consumed(caller, item) if item else consumed(caller, ONYX_SHARD, ONYX_REVIVE_SHARDS)
    return receipt | {"kami_id": kami_id, "method": method, "consumed": paid}


def name_kami(caller: Caller, kami_id: int, name: str) -> Json:
    """Give your kami a name of up to 16 bytes that no other has. It must be in room 11, and takes a Holy
    Dust."""
    return send(caller, tx.NameKami(kami_id, name))


def level_up_kami(caller: Caller, kami_id: int) -> Json:
    """Spend a resting kami's XP on one level, which gives a skill point."""
    return send(caller, tx.LevelUp(kami_id))


def upgrade_skill(caller: Caller, kami_id: int, skill_index: int) -> Json:
    """Raise one skill of a resting kami by a level, for its skill points."""
    return send(caller, tx.UpgradeSkill(kami_id, skill_index))


def skill_respec(caller: Caller, kami_id: int) -> Json:
    """Get all of a resting kami's skill points back, for a Respec Potion."""
    return send(caller, tx.Respec(kami_id)) | {
        "kami_id": kami_id,
        "consumed": consumed(caller, RESPEC_POTION),
    }


def _level_of(caller: Caller, kami_id: int) -> int:
    row = caller.world.kami_row(kami_id)
    if row < 0 or caller.world.kamis[row]["owner"] != caller.player.row:
        raise refused(f"kami {kami_id} is not yours.")
    return int(caller.world.kamis[row]["level"])


def level_to(caller: Caller, kami_id: int, target_level: int, allow_partial: bool = False) -> Json:
    """Level a resting kami up to target_level, with a transaction for each level, until one fails."""
    level, loop = _level_of(caller, kami_id), Loop(caller)
    outcome = {"kami_id": kami_id, "target_level": target_level}
    if level >= target_level:
        return outcome | {"current_level": level, "message": "It has that level already."}
    check_count("target_level", target_level - level)
    gained = loop.send_all([tx.LevelUp(kami_id)] * (target_level - level))
    outcome |= {"from_level": level, "reached_level": level + gained, "levels_gained": gained}
    return _ended(loop, outcome, allow_partial)


def _upgrades(kami_id: int, skill_plan: list[Json]) -> list[tx.UpgradeSkill]:
    plan = [*map(_POINTS.checked, skill_plan)]
    check_count("skill_plan", sum(entry["points"] for entry in plan) or 1)
    return [tx.UpgradeSkill(kami_id, entry["skill_index"]) for entry in plan for _ in range(entry["points"])]


def allocate_skills(
    caller: Caller, kami_id: int, skill_plan: list[Points], allow_partial: bool = False
) -> Json:
    """Raise a resting kami's skills in the plan's order, with a transaction for each level, until one
    fails."""
    upgrades, loop = _upgrades(kami_id, skill_plan), Loop(caller)
    check_count("skill_plan", len(upgrades))
    done = loop.send_all(upgrades)
    outcome = {"kami_id": kami_id, "allocated": done, "total_planned": len(upgrades)}
    return _ended(loop, outcome | ({"failed_at": upgrades[done].skill} if loop.error else {}), allow_partial)


def _phases(caller: Caller, target: Json) -> dict[str, list[tx.Transaction]]:
    """By the key that reports each."""
    kami_id, phases = target["kami_id"], dict[str, list[tx.Transaction]]()
    level = _level_of(caller, kami_id)
    if target.get("feed_item_id") and (count := target.get("feed_count", 0)):
        check_count("feed_count", count)
        phases["fed"] = [tx.UseItem(kami_id, target["feed_item_id"])] * count
    if "target_level" in target:
        check_count("target_level", max(target["target_level"] - level, 1))
        phases["leveled"] = [tx.LevelUp(kami_id)] * (target["target_level"] - level)
    if target.get("skill_plan"):
        phases["allocated"] = [*_upgrades(kami_id, target["skill_plan"])]
    return phases


def _grow(caller: Caller, target: Json, phases: dict[str, list[tx.Transaction]]) -> Json:
    loop, row = Loop(caller), {"kami_id": target["kami_id"]}
    for name, transactions in phases.items():
        level, done = _level_of(caller, target["kami_id"]), loop.send_all(transactions)
        row[name] = (
            {"from": level, "to": level + done, "target": target["target_level"]}
            if name == "leveled"
            else {"done": done, "planned": len(transactions)}
        )
        if loop.error:
            row["error"] = loop.error
            break
    return row | {"txs": loop.txs}


def _grow_all(caller: Caller, targets: list[Json], allow_partial: bool) -> Json:
    if len({target["kami_id"] for target in targets}) < max(len(targets), 1):
        raise refused("targets must have at least one entry, and one for each kami at most.")
    plans = [_phases(caller, target) for target in targets]
    check_count("targets", sum(len(phase) for plan in plans for phase in plan.values()) or 1)
    results = [_grow(caller, target, plan) for target, plan in zip(targets, plans, strict=True)]
    errors = [row["error"] for row in results if "error" in row]
    outcome = {"count": len(results), "ok": len(results) - len(errors), "results": results}
    return concluded(outcome, "".join(errors[:1]), allow_partial)


def level_and_allocate_batch(caller: Caller, targets: list[Target], allow_partial: bool = False) -> Json:
    """For each resting kami: level_to, then allocate_skills. A failure ends only that kami's plan."""
    return _grow_all(caller, [*map(_TARGET.checked, targets)], allow_partial)


def feed_level_allocate_batch(caller: Caller, targets: list[FedTarget], allow_partial: bool = False) -> Json:
    """For each resting kami: use_item_batch, level_to, then allocate_skills. A failure ends only that kami's
    plan."""
    return _grow_all(caller, [*map(_FED_TARGET.checked, targets)], allow_partial)


def equip_item(caller: Caller, kami_id: int, item_index: int) -> Json:
    """Have a resting kami wear an item of equipment, in place of the one that it wears."""
    return send(caller, tx.Equip(kami_id, item_index))


def unequip_item(caller: Caller, kami_id: int, slot_type: str) -> Json:
    """Take back what a resting kami wears. The one slot_type is Kami_Pet_Slot."""
    return send(caller, tx.Unequip(kami_id, slot_type))


def equip_all_batch(
    caller: Caller, equips: list[Equip], delay_seconds: float = 2.0, allow_partial: bool = False
) -> Json:
    """equip_item for each entry. Those that would be refused are skipped. delay_seconds has no effect."""
    entries = {entry["kami_id"]: entry for entry in map(_EQUIP.checked, equips)}.values()
    check_count("equips", len(entries))
    results = send_each(caller, [(each, tx.Equip(each["kami_id"], each["item_index"])) for each in entries])
    counts = {"equipped": count_of(results, "success"), "skipped": count_of(results, "skipped")}
    return tallied(results, counts, allow_partial)


def unequip_all_batch(
    caller: Caller,
    kami_ids: list[int],
    slot_type: str = EQUIPMENT_SLOT,
    delay_seconds: float = 2.0,
    allow_partial: bool = False,
) -> Json:
    """unequip_item for each kami. Those that would be refused are skipped. delay_seconds has no effect."""
    check_count("kami_ids", len(kami_ids))
    rows = [({"kami_id": kami}, tx.Unequip(kami, slot_type)) for kami in dict.fromkeys(kami_ids)]
    results = send_each(caller, rows)
    counts = {"unequipped": count_of(results, "success"), "skipped_empty": count_of(results, "skipped")}
    return tallied(results, {"slot_type": slot_type} | counts, allow_partial)


TOOLS: list[Function] = [
    *(feed_kami, use_item_batch, revive_kami, name_kami),
    *(level_up_kami, level_to, upgrade_skill, allocate_skills, skill_respec),
    *(level_and_allocate_batch, feed_level_allocate_batch),
    *(equip_item, unequip_item, equip_all_batch, unequip_all_batch),
]
