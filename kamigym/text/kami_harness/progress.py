"""The tools for quests, crafting and scavenging."""

from kamigym import transactions as tx
from kamigym.text.kami_harness.caller import Caller
from kamigym.text.kami_harness.declaration import Function, Id, Json
from kamigym.text.kami_harness.sending import (
    LABEL,
    Loop,
    check_count,
    check_served,
    concluded,
    send,
    send_and_reveal,
)

_ROCK_CANDYFLOSS = 21205


def accept_quest(caller: Caller, quest_index: int) -> Json:
    """Open a quest whose requirements you meet. Objectives that count deeds count from now."""
    return send(caller, tx.AcceptQuest(quest_index))


def complete_quest(caller: Caller, quest_index: int) -> Json:
    """Finish an accepted quest whose objectives are met, and take its rewards."""
    receipt, words = send(caller, tx.CompleteQuest(quest_index)), caller.reference.words
    quest = words.quests.get(quest_index)
    return (
        receipt | {"quest_index": quest_index} | ({"rewards": words.effects(quest.rewards)} if quest else {})
    )


def drop_quest(caller: Caller, quest_index: int) -> Json:
    """Give up an accepted quest and its progress. It can be accepted again."""
    return send(caller, tx.DropQuest(quest_index))


def burn_items(caller: Caller, item_indices: list[int], amounts: list[int]) -> Json:
    """Destroy items, as some quests ask. The two lists go entry by entry."""
    return send(caller, tx.BurnItems(tuple(item_indices), tuple(amounts)))


def craft_item(caller: Caller, recipe_index: int, amount: int = 1) -> Json:
    """Turn a recipe's inputs and stamina into its outputs, `amount` times in one transaction."""
    return send(caller, tx.Craft(recipe_index, amount))


def speed_craft_batch(
    caller: Caller,
    recipe_index: int,
    count: int,
    stamina_item_id: int = _ROCK_CANDYFLOSS,
    delay_seconds: float = 0.0,
    allow_partial: bool = False,
) -> Json:
    """`count` times: use one stamina item, then craft once. It ends at the first failure. delay_seconds has
    no effect."""
    check_served(caller, tx.Craft)
    check_count("count", 2 * count)
    loop, eat, craft = Loop(caller), tx.UseAccountItem(stamina_item_id), tx.Craft(recipe_index)
    done = 0
    while done < 2 * count and loop.send(
        craft if done % 2 else eat, step="craft" if done % 2 else "stamina-use"
    ):
        done += 1
    outcome = {
        "account": LABEL,
        "recipe_index": recipe_index,
        "stamina_item_id": stamina_item_id,
        "requested": count,
        "crafted": done // 2,
        "stamina_used": (done + 1) // 2,
        "txs": loop.txs,
        "last_error": loop.error or None,
        "success": not loop.error,
    }
    return concluded(outcome, loop.error, allow_partial)


def scavenge_claim(caller: Caller, node_index: int) -> Json:
    """Turn the points that your harvests earned on a node into rolls of its drop table, from any room. The
    commit_ids pay only if you call droptable_reveal within 256 blocks (8 minutes)."""
    return {"commit_ids": []} | send(caller, tx.Scavenge(node_index))


def droptable_reveal(caller: Caller, commit_ids: list[Id]) -> Json:
    """Roll the commits of a scavenge, a loot box or a reward, and take the items."""
    return send(caller, tx.RevealDrops(tuple(commit_ids)))


def scavenge_claim_and_reveal(caller: Caller, node_index: int) -> Json:
    """scavenge_claim and then droptable_reveal."""
    return send_and_reveal(caller, tx.Scavenge(node_index), tx.RevealDrops, "claim")


TOOLS: list[Function] = [
    *(accept_quest, complete_quest, drop_quest, burn_items, craft_item, speed_craft_batch),
    *(scavenge_claim, droptable_reveal, scavenge_claim_and_reveal),
]
