"""Reads of places: who harvests on a node, and who is in a room."""

import numpy as np

from kamigym.ecs import ids
from kamigym.engine.figures import killer_refusal, multiplier_of, vitals_of
from kamigym.engine.refusals import REFUSALS, Refusal
from kamigym.engine.stats import PER_MILLE
from kamigym.text.kami_harness.caller import Caller
from kamigym.text.kami_harness.declaration import Failure, Json, OwnIndex
from kamigym.text.kami_harness.lens.answers import Limit, not_found, paged
from kamigym.text.kami_harness.lens.kamis import cooldown_s, health_fields
from kamigym.text.kami_harness.lens.scope import OUT_OF_SIGHT, Lens
from kamigym.world.rules.codes import NONE, State

_KAMIS_SHOWN = 10
_PREVIEW = "threshold", "spoils", "salvage", "recoil"


def lens_node(
    caller: Caller,
    node_index: int,
    with_vitals: bool = False,
    attacker_kami_index: OwnIndex = -1,
    offset: int = 0,
    limit: Limit = 40,
) -> Json:
    """A node, its yield multiplier, and the kamis that harvest there. `with_vitals` adds their health and
    unclaimed harvests, and lets an attacker add what each liquidation would bring. A kami can be killed under
    `threshold` health. Those come first, by spoils. `attacker.blockedBy` says why it cannot attack
    there now."""
    if attacker_kami_index >= 0 and not with_vitals:
        raise Failure("BAD_ARGS: attacker_kami_index needs with_vitals to be true.")
    lens = Lens(caller, kamis=[attacker_kami_index] * (attacker_kami_index >= 0), nodes=[node_index])
    node = lens.node(node_index)
    data = {
        **{"index": node.index, "name": node.name, "type": "HARVEST", "affinity": node.affinity.split("-")},
        **{"roomIndex": node.room, "description": lens.room_facts(node.room)},
        "yieldItem": lens.item_ref(node.item),
    }
    if not lens.sees_room(node.room):
        published = {"multiplier": node.multiplier / PER_MILLE, "harvests": None}
        return lens.answer(data | published | {"hidden": f"This is as published: {OUT_OF_SIGHT}."})
    data["multiplier"] = multiplier_of(*lens.blocks, node.index) / PER_MILLE
    attacker = lens.kami_row(attacker_kami_index) if attacker_kami_index >= 0 else NONE
    return lens.answer(data | _harvests(lens, node.index, with_vitals, attacker, offset, limit))


def _attacker(lens: Lens, row: int, node: int) -> tuple[Json, bool]:
    """With whether it is fit to kill, wherever it is."""
    kami, health = lens.world.kamis[row], int(vitals_of(lens.world, lens.rules, [row])["health"][0])
    refusal = Refusal.NOT_HARVESTING
    if kami["state"] == State.HARVESTING:
        is_here = kami["node"] == node
        refusal = REFUSALS[killer_refusal(*lens.blocks, row, health)] if is_here else Refusal.TARGET_TOO_FAR
    shown = lens.kami_ref(row) | {"cooldownSec": cooldown_s(lens, kami), "blockedBy": refusal.text or None}
    return shown, health > 0 and not shown["cooldownSec"]


def _harvests(lens: Lens, node: int, with_vitals: bool, attacker: int, offset: int, limit: int) -> Json:
    kamis = lens.world.kamis
    rows = lens.by_index((kamis["state"] == State.HARVESTING) & (kamis["node"] == node))
    vitals = vitals_of(lens.world, lens.rules, rows if with_vitals else [], attacker)
    data, is_fit, order = {}, False, [*range(len(rows))]
    if attacker != NONE:
        data["attacker"], is_fit = _attacker(lens, attacker, node)
        order = np.argsort(np.where(vitals["is_killable"], -vitals["spoils"], 1), kind="stable").tolist()

    def show(position: int) -> Json:
        row = rows[position]
        kami, ref = kamis[row], lens.kami_ref(row)
        harvest = {"id": hex(ids.harvest(ids.kami(ref["index"]))), "state": "ACTIVE", "kami": ref}
        harvest["account"] = lens.account_ref(int(kami["owner"]))
        if with_vitals:
            own = vitals[position]
            more = {"musuAccrued": int(own["bounty"]), "cooldownSec": cooldown_s(lens, kami)}
            harvest["vitals"] = health_fields(kami, own) | more
            if attacker not in (NONE, row):
                figures = {name: int(own[name]) if own["is_modelled"] else None for name in _PREVIEW}
                harvest["liquidation"] = {"eligible": is_fit and bool(own["is_killable"])} | figures
        return harvest

    return data | paged("harvests", order, show, offset, limit)


def lens_room(caller: Caller, room_index: int, offset: int = 0, limit: Limit = 10) -> Json:
    """A room, and the accounts that are in it, each with its first ten kamis."""
    lens = Lens(caller, everyone=room_index in caller.reference.words.rooms)
    if room_index not in lens.words.rooms:
        raise not_found(f"room {room_index}", "The reference lists them.")
    data = lens.room_ref(room_index) | {"description": ""} | lens.pushed_room(room_index).get("room", {})
    if not lens.sees_room(room_index):
        return lens.answer(data | {"accounts": None, "hidden": f"This is as published: {OUT_OF_SIGHT}."})
    accounts = lens.world.accounts
    rows = np.flatnonzero(accounts["registered"] & (accounts["room"] == room_index))

    def show(row: int) -> Json:
        kamis = [*filter(lens.sees_kami, lens.kamis_of(row))] if lens.hides else lens.kamis_of(row)
        shown = {"kamis": [*map(lens.kami_with_state, kamis[:_KAMIS_SHOWN])], "kamiCount": len(kamis)}
        return {"id": hex(lens.entity_of(row))} | lens.account_ref(row) | shown

    data |= paged("accounts", rows[accounts["index"][rows].argsort()].tolist(), show, offset, limit)
    if lens.hides:
        data["hidden"] = "Of other accounts' kamis, only those that harvest here are shown and counted."
    elif not lens.knows_every_account:
        data["partial"] = "Accounts that have no kami may be missing: a chain cannot list them."
    return lens.answer(data)
