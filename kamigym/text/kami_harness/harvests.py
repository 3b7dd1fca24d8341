"""The tools for harvesting and fighting."""

from kamigym import transactions as tx
from kamigym.engine.casting import CAST_STAMINA
from kamigym.text.kami_harness.caller import Caller
from kamigym.text.kami_harness.declaration import Function, Json
from kamigym.text.kami_harness.sending import concluded, consumed, refused, send
from kamigym.text.verbs import to_transaction
from kamigym.world.rules.codes import HarvestState


def _batch(tool: str, kami_ids: list[int], **arguments: int) -> tx.Transaction:
    if not kami_ids:
        raise refused("kami_ids is empty. Name 1 to 10 kamis.")
    return to_transaction(tool, {"kamis": kami_ids, **arguments}, 0)


def harvest_start(caller: Caller, kami_ids: list[int], node_index: int) -> Json:
    """Put up to 10 resting kamis on the node of your room, in one transaction. A kami's id is its index."""
    return send(caller, _batch("harvest_start", kami_ids, node=node_index))


def harvest_stop(caller: Caller, kami_ids: list[int]) -> Json:
    """Claim the bounty of up to 10 harvesting kamis in your room, and let them rest. Each must be off
    cooldown and above 0 health."""
    return send(caller, _batch("harvest_stop", kami_ids)) | {"kamis": kami_ids}


def harvest_collect(caller: Caller, kami_ids: list[int]) -> Json:
    """Claim the bounty of up to 10 harvesting kamis in your room, and leave them harvesting."""
    return send(caller, _batch("harvest_collect", kami_ids)) | {"kamis": kami_ids}


def stop_harvest_batch(caller: Caller, kami_ids: list[int], allow_partial: bool = False) -> Json:
    """Like harvest_stop, but the transaction skips the kamis that cannot stop. Unless allow_partial, a kami
    that is still harvesting makes the answer an error."""
    kami_ids = list(dict.fromkeys(kami_ids))
    batch = _batch("harvest_stop", kami_ids, allow_failure=True)
    if all(caller.player.refusal(tx.StopHarvest(kami)) for kami in kami_ids):  # it would pay for nothing
        batch = _batch("harvest_stop", kami_ids)
    receipt, world = send(caller, batch), caller.world
    per_kami = {}
    for index in kami_ids:
        row = world.kami_row(index)
        is_active = row >= 0 and world.kamis[row]["harvest_state"] == HarvestState.ACTIVE
        per_kami[index] = {"harvest_state": "ACTIVE" if is_active else "INACTIVE", "stopped": not is_active}
    failed = sum(not per_kami[index]["stopped"] for index in kami_ids)
    counts = {"count": len(kami_ids), "stopped_count": len(kami_ids) - failed, "failed_count": failed}
    outcome = receipt | {"kami_ids": kami_ids, **counts, "per_kami": per_kami}
    return concluded(outcome, f"{failed} of the kamis are still harvesting." * bool(failed), allow_partial)


def liquidate_kami(caller: Caller, victim_kami_id: int, killer_kami_id: int) -> Json:
    """Kill a harvester whose health is under your kami's kill line, for part of its bounty. Both must harvest
    on the node of your room. The killer loses health."""
    receipt = send(caller, tx.Liquidate(victim_kami_id, killer_kami_id))
    return receipt | {"victim_kami_id": victim_kami_id, "killer_kami_id": killer_kami_id}


def cast_item(caller: Caller, target_kami_id: int, item_index: int) -> Json:
    """Use an item on another player's kami that harvests in your room, for 10 stamina."""
    return send(caller, tx.CastItem(target_kami_id, item_index)) | {
        "target_kami_id": target_kami_id,
        "item_index": item_index,
        "consumed": consumed(caller, item_index),
        "stamina_cost": CAST_STAMINA,
    }


TOOLS: list[Function] = [
    harvest_start,
    harvest_stop,
    harvest_collect,
    stop_harvest_batch,
    liquidate_kami,
    cast_item,
]
