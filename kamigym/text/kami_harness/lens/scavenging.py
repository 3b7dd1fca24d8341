"""Reads of a node's scavenge bar."""

from kamigym.ecs import ids
from kamigym.text.kami_harness.caller import Caller
from kamigym.text.kami_harness.declaration import Json
from kamigym.text.kami_harness.lens.scope import Lens
from kamigym.world.rules import ruleset as schema


def get_scavenge_points(caller: Caller, node_index: int, account: str = "main") -> Json:
    """Your scavenge points on a node, and the tiers that they can claim. Each unit collected there is a
    point."""
    lens = Lens(caller)
    cost = lens.node(node_index).scavenge_cost
    points = max(0, int(lens.world.scavenge_points[lens.me, node_index]))
    tiers, remainder = divmod(points, cost) if cost else (0, 0)
    return {
        **{"node_index": node_index, "account": account, "points": points, "tier_cost": cost},
        **{"claimable_tiers": tiers, "remainder": remainder},
        "instance_entity": hex(ids.scavenge_points(node_index, lens.entity_of(lens.me))),
    }


def _droptable(lens: Lens, node: int, reward: schema.Effect) -> Json:
    odds = [2 ** min(weight, 64) // 2 for _, weight in reward.drops]  # so a weight of 0 never drops
    chances = [each / max(sum(odds), 1) for each in odds]
    anchor = ids.hashed("scavenge.reward", ids.scavenge_bar(node))
    return {
        "entity": hex(ids.effect(anchor, reward.type, reward.index)),
        "keys": [item for item, _ in reward.drops],
        "weights": [weight for _, weight in reward.drops],
        "items": [
            lens.item_ref(item)
            | {"weight": weight, "probability": chance}
            | {"expected_per_100_tiers": round(100 * chance * reward.value, 2)}
            for (item, weight), chance in zip(reward.drops, chances, strict=True)
        ],
    }


def get_scavenge_droptable(caller: Caller, node_index: int, account: str = "main") -> Json:
    """What a node's scavenge tier can drop, with the chances. Each step of weight doubles a chance."""
    lens = Lens(caller)
    if node_index not in {node.index for node in lens.words.nodes.values()}:
        return {"node_index": node_index, "error": "node not found"}
    node, bars = lens.node(node_index), lens.words.ruleset.scavenge_bars
    rewards = [reward for bar in bars if bar.node == node_index for reward in bar.rewards if reward.drops]
    tables = [_droptable(lens, node_index, reward) for reward in rewards]
    shown = {"node_index": node_index, "node_name": node.name, "tier_cost": node.scavenge_cost}
    return shown | {"droptables": tables} | ({} if tables else {"error": "this node has no drop table"})
