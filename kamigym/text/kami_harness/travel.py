"""The tools for moving, and for stamina."""

from collections import Counter

from kamigym import transactions as tx
from kamigym.engine.figures import stamina_of
from kamigym.engine.walking import shortest_path
from kamigym.text.changes import Holdings
from kamigym.text.kami_harness.caller import Caller
from kamigym.text.kami_harness.declaration import Function, Json
from kamigym.text.kami_harness.sending import Loop, concluded, refused, send


def move_to_room(caller: Caller, room_index: int) -> Json:
    """Walk through one exit of your room, for stamina. Harvesting kamis stay behind."""
    return send(caller, tx.Move(room_index))


def use_account_item(caller: Caller, item_id: int, amount: int = 1) -> Json:
    """Use items on your account: food that restores stamina, or a loot box, whose commit you must reveal."""
    return send(caller, tx.UseAccountItem(item_id, amount))


def _stamina(caller: Caller) -> tuple[int, int]:
    return stamina_of(caller.world.block, caller.player.catalog.rules.block, caller.player.row)


def _plan(caller: Caller, path: list[int], use_items: bool) -> tuple[list[Json], int]:
    """The steps as far as stamina lasts, and the stamina after them. It eats the least that will do."""
    (stamina, most), cost = _stamina(caller), int(caller.player.catalog.rules.move_stamina)
    held, items = Holdings.of(caller.player).items, caller.reference.words.items.values()
    foods = {item.index: item.restores("stamina") for item in items if item.target == "ACCOUNT"}
    plan: list[Json] = []
    for done, room in enumerate(path[1:]):
        while stamina < cost:
            stock = sorted((gain, item) for item, gain in foods.items() if gain > 0 and held.get(item))
            if not (use_items and stock) or most < cost:
                return plan, stamina
            lacking = cost * (len(path) - 1 - done) - stamina
            gain, item = next((food for food in stock if food[0] >= lacking), stock[-1])
            held[item], stamina = held[item] - 1, min(stamina + gain, most)
            plan.append({"type": "item", "id": item, "sp": gain})
        stamina -= cost
        plan.append({"type": "move", "room": room})
    return plan, stamina


def _eaten(steps: list[Json]) -> list[Json]:
    counts = Counter(step["id"] for step in steps if step["type"] == "item")
    return [{"item_id": item, "count": count} for item, count in counts.items()]


def _short_of(caller: Caller, remainder: list[int], stamina: int) -> Json:
    rules = caller.player.catalog.rules
    needed = int(rules.move_stamina) * (len(remainder) - 1)
    return {
        "remainder": remainder,
        "stamina_needed_for_remainder": needed,
        "eta_to_recover_min": -(-max(needed - stamina, 0) * int(rules.stamina_period_s) // 60),
        "partial_reason": "There is too little stamina for the rest of the way.",
    }


def travel_to_room(
    caller: Caller,
    target_room: int,
    use_items: bool = True,
    dry_run: bool = False,
    allow_partial: bool = False,
) -> Json:
    """Walk to any room by the shortest way that is open to you, with a transaction for each room. With
    use_items it eats stamina food on the way. If stamina runs out, it goes as far as it can. dry_run only
    shows the route."""
    rules = caller.player.catalog.rules
    if not caller.account["registered"]:
        raise refused("there is no account yet.")
    if target_room not in caller.reference.words.rooms:
        raise refused(f"there is no room {target_room}.")
    if not (path := shortest_path(caller.world, rules, caller.player.row, target_room)):
        raise refused(f"no way to room {target_room} is open to you. The reference says what its gates need.")
    (plan, stamina_after), hops = _plan(caller, path, use_items), len(path) - 1
    if dry_run:
        moves = sum(step["type"] == "move" for step in plan)
        return {
            "dry_run": True,
            "path": path,
            "hops": hops,
            "plan": plan,
            "stamina_needed": hops * int(rules.move_stamina),
            "stamina_have": _stamina(caller)[0],
            "stamina_after_plan": stamina_after,
            "feasible": moves == hops,
            "items_to_use": _eaten(plan),
            "final_room_if_executed": path[moves],
        } | (_short_of(caller, path[moves:], stamina_after) if moves < hops else {})
    return _walk(caller, path, plan, allow_partial) | ({} if hops else {"noop": True})


def _walk(caller: Caller, path: list[int], plan: list[Json], allow_partial: bool) -> Json:
    loop, done = Loop(caller), []
    for step in plan:
        if not (
            loop.send(tx.Move(step["room"]), step="move", room=step["room"])
            if step["type"] == "move"
            else loop.send(tx.UseAccountItem(step["id"]), step="item", item_id=step["id"])
        ):
            break
        done.append(step)
    moves, stamina = sum(step["type"] == "move" for step in done), _stamina(caller)[0]
    outcome = {
        "reached_target": moves == len(path) - 1,
        "path": path,
        "hops": len(path) - 1,
        "moves_executed": moves,
        "items_used": _eaten(done),
        "gas_used": sum(each.get("gas_used", 0) for each in loop.txs),
        "stamina_remaining": stamina,
        "final_room": path[moves],
        "txs": loop.txs,
    }
    if not outcome["reached_target"]:
        outcome |= _short_of(caller, path[moves:], stamina)
    if loop.error:
        outcome |= {"partial_reason": loop.error, "error": loop.error}
    return concluded(outcome, loop.error, allow_partial)


TOOLS: list[Function] = [move_to_room, travel_to_room, use_account_item]
