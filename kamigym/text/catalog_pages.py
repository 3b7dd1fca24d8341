"""The reference's lists of items, skills, shops, quests and so on. A line is a whole entry."""

from collections import defaultdict
from collections.abc import Iterator

from kamigym.meter.tariff import fee_wei
from kamigym.text.rules import Tools, has
from kamigym.text.verbs import KINDS
from kamigym.text.words import Words, label, listed, plain
from kamigym.units import GAS_PRICE_WEI


def _sources(words: Words, tools: Tools) -> dict[int, list[str]]:
    """Where each item comes from."""
    ruleset, found = words.ruleset, defaultdict[int, dict[str, list[int]]](lambda: defaultdict(list))
    for listing in ruleset.listings:
        found[listing.item]["shop npc"] += [listing.npc] * bool(listing.buy)
    for bar in ruleset.scavenge_bars if has(tools, "scavenge_claim") else ():
        for item, _ in (drop for reward in bar.rewards for drop in reward.drops):
            found[item]["scavenging on node"].append(bar.node)
    for recipe in ruleset.recipes if has(tools, "craft_item") else ():
        for item, _ in recipe.outputs:
            found[item]["recipe"].append(recipe.index)
    for quest in ruleset.quests if has(tools, "accept_quest") else ():
        for reward in quest.rewards:
            found[reward.index]["quest"] += [quest.index] * (reward.type == "ITEM" and not quest.disabled)
    return {
        item: [f"{kind} {', '.join(map(str, indices))}" for kind, indices in kinds.items() if indices]
        for item, kinds in found.items()
    }


def _items(words: Words, tools: Tools) -> Iterator[str]:
    sources = _sources(words, tools)
    for item in words.items:
        yield words.item_facts(item) + (f" From: {listed(sources[item])}." if sources.get(item) else "")


def _skills(words: Words) -> Iterator[str]:
    tiers = words.ruleset.config["KAMI_TREE_REQ"]
    for skill in words.ruleset.skills:
        points = tiers[min(skill.tier, len(tiers) - 1)]
        needs = f"{points} points in its tree" * bool(points), *map(words.condition, skill.conditions)
        yield (
            f"{plain(skill.name)} (skill {skill.index}): tree {plain(skill.tree)}, tier {skill.tier}, "
            f"up to level {skill.max_level}. Each level costs {skill.cost} and gives: "
            f"{words.bonuses(skill.bonuses)}. Needs: {listed(needs, 'nothing')}."
        )


def _shops(words: Words, tools: Tools) -> Iterator[str]:
    ruleset = words.ruleset
    yield "A price rises with sales and falls with time, so it can be far from its target." + (
        " lens_merchant and lens_auctions show the prices now." * has(tools, "lens_merchant")
    )
    for npc in ruleset.shopkeepers:
        for listing in (each for each in ruleset.listings if each.npc == npc.index and each.buy):
            yield (
                f"{plain(npc.name)} (shop npc {npc.index}) in {words.room(npc.room)} sells "
                f"{words.item(listing.item)} at a target price of "
                f"{words.lots([(listing.currency, listing.price)])}."
                + f" Needs: {words.conditions(listing.conditions)}."
                * bool(listing.conditions)
            )
    for auction in ruleset.auctions if has(tools, "auction_buy") else ():
        price = words.lots([(auction.currency, auction.price)])
        yield f"An auction sells {words.item(auction.item)} at a target price of {price}."
    for pool in ruleset.pools:
        yield (
            f"A pool swaps {' and '.join(map(words.item, pool.items))}, for a fee of {pool.fee_bps / 100:g}%."
        )


def _recipes(words: Words) -> Iterator[str]:
    for recipe in words.ruleset.recipes:
        yield (
            f"Recipe {recipe.index} makes {words.lots(recipe.outputs)} from {words.lots(recipe.inputs)} and "
            f"{recipe.stamina} stamina. Needs: {words.conditions(recipe.conditions)}."
        )


def _scavenging(words: Words) -> Iterator[str]:
    costs = {node.index: node.scavenge_cost for node in words.ruleset.nodes}
    for bar in words.ruleset.scavenge_bars:
        yield (
            f"Scavenging on node {bar.node} ({label(bar.affinity)}) takes "
            f"{costs.get(bar.node, 0)} points for "
            f"{words.effects(bar.rewards)}."
        )


def _gas(tools: Tools) -> Iterator[str]:
    yield (
        f"The fees are for a gas price of {GAS_PRICE_WEI} wei. A "
        "transaction that reverts pays its whole limit."
    )
    for name, kind in KINDS.items():
        if has(tools, name):
            gas = kind.spec.gas
            first = fee_wei(GAS_PRICE_WEI, gas.limit, gas.used, True)
            more = fee_wei(GAS_PRICE_WEI, gas.limit_per_extra, gas.used_per_extra, True)
            further = f", and {more / 1e18:.7f} for each further entry" * bool(gas.used_per_extra)
            yield f"The gas of {name} costs about {first / 1e18:.7f} ETH{further}."


def catalog_pages(words: Words, tools: Tools) -> dict[str, list[str]]:
    pages = {
        "items.md": _items(words, tools),
        "skills.md": _skills(words),
        "shops.md": _shops(words, tools),
        "quests.md": has(tools, "accept_quest")
        and (words.quest_facts(each) for each in words.quests.values() if not each.disabled),
        "recipes.md": has(tools, "craft_item") and _recipes(words),
        "scavenging.md": has(tools, "scavenge_claim") and _scavenging(words),
        "gas.md": _gas(tools),
    }
    return {path: [*lines] for path, lines in pages.items() if lines}
