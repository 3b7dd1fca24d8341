"""Reads of what the game itself sells: shops, the newcomer vendor and auctions."""

from kamigym.ecs import ids
from kamigym.engine.figures import shop_price, ticket_price
from kamigym.engine.shops import SELL_SCALE
from kamigym.engine.vendor import vendor_price_wei
from kamigym.text.kami_harness.caller import Caller
from kamigym.text.kami_harness.declaration import Json, OwnIndex
from kamigym.text.kami_harness.lens.answers import not_found
from kamigym.text.kami_harness.lens.scope import OUT_OF_SIGHT, Lens
from kamigym.world.rules import ruleset as schema

_DECAY_SCALE = 10**6


def _curve(pricing: schema.Pricing) -> Json:
    return {"period": pricing.period_s, "decay": pricing.decay / _DECAY_SCALE, "rate": pricing.rate}


def _pricing(pricing: schema.Pricing) -> Json:
    details = {"GDA": _curve(pricing), "SCALED": {"scale": pricing.scale / SELL_SCALE}}
    return {"type": pricing.type} | details.get(pricing.type, {})


def _listing(lens: Lens, row: int, is_seen: bool) -> Json:
    listing, state = lens.catalog.ruleset.listings[row], lens.world.listings[row]
    shown = {
        "id": hex(ids.listing(listing.npc, listing.item)),
        "item": lens.item_entry(listing.item),
        "payItem": lens.item_ref(listing.currency),
        "value": listing.price,
        "balance": int(state["sold"]) if is_seen else None,
        "startTime": int(state["started_at"]) if is_seen else None,
    }
    for side, pricing in (("buy", listing.buy), ("sell", listing.sell)):
        if pricing:
            listed = (
                listing.price * pricing.scale // SELL_SCALE if pricing.type == "SCALED" else listing.price
            )
            price = shop_price(*lens.blocks, row, side == "buy") if is_seen else listed
            shown |= {side: _pricing(pricing), f"{side}Price": price or None}
    return shown | {"requirements": [*map(lens.words.condition, listing.conditions)]}


def _vendor(lens: Lens) -> Json:
    world, cycle_s = lens.world, lens.rules.vendor_cycle_s
    elapsed_s = max(0, lens.now - world.vendor_started_at)
    return {
        "displayedKamiIndices": lens.on_display,
        "poolSize": world.vendor_size,
        "cycleStart": world.vendor_started_at,
        "cycleSeconds": cycle_s,
        "secondsToNextRotation": cycle_s and cycle_s - elapsed_s % cycle_s,
        "priceWei": str(int(vendor_price_wei(lens.world, lens.rules))),
    }


def lens_merchant(caller: Caller, npc_index: OwnIndex = -1) -> Json:
    """With -1: every shopkeeper, and the kamis that the newcomer vendor sells now. With a shopkeeper's index:
    its goods, and the price of one of each now."""
    lens = Lens(caller)
    ruleset = lens.catalog.ruleset
    npcs = [npc for npc in ruleset.shopkeepers if npc_index in (-1, npc.index)]
    data: Json = {
        "merchants": [{"index": npc.index, "name": npc.name, "roomIndex": npc.room} for npc in npcs]
    }
    if npc_index < 0:
        return lens.answer(data | ({"newbieVendor": _vendor(lens)} if lens.rules.vendor_open else {}))
    if not npcs:
        raise not_found(f"npc {npc_index}", "Leave npc_index out to list them.")
    is_seen = not npcs[0].room or lens.sees_room(npcs[0].room)
    rows = [row for row, listing in enumerate(ruleset.listings) if listing.npc == npc_index]
    data["listings"] = [_listing(lens, row, is_seen) for row in rows]
    return lens.answer(data | ({} if is_seen else {"hidden": f"These are list prices: {OUT_OF_SIGHT}."}))


def lens_auctions(caller: Caller, item_index: OwnIndex = -1) -> Json:
    """The auctions, and the price of one unit now. A price rises with each sale and decays with time. Past
    purchases are not kept, so `buys` of an item is null."""
    lens = Lens(caller)
    auctions = [
        {
            "auctionItem": lens.item_ref(auction.item),
            "paymentItem": lens.item_ref(auction.currency),
            "params": {"value": auction.price} | _curve(auction.pricing),
            "supply": {"sold": None if lens.hides else int(state["sold"]), "total": auction.supply},
            "startTime": None if lens.hides else int(state["started_at"]),
            "price": ticket_price(*lens.blocks, row) or None,
        }
        for row, (auction, state) in enumerate(
            zip(lens.catalog.ruleset.auctions, lens.world.auctions, strict=True)
        )
    ]
    return lens.answer({"auctions": auctions, **({"buys": None} if item_index >= 0 else {})})
