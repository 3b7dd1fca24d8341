"""The tools that get and lose kamis."""

from kamigym import transactions as tx
from kamigym.engine.kami_market import Listing, listing_of, open_listings
from kamigym.engine.vendor import vendor_price_wei
from kamigym.text.kami_harness.caller import Caller
from kamigym.text.kami_harness.declaration import Function, Id, Json
from kamigym.text.kami_harness.sending import (
    LABEL,
    Loop,
    NotDone,
    check_count,
    check_served,
    concluded,
    count_of,
    first_reason,
    refused,
    reveal,
    send,
    send_and_reveal,
    send_each,
    tallied,
    to_eth,
    to_wei,
    unavailable,
)
from kamigym.text.kami_harness.wallets import recipient


def newbie_vendor_buy(caller: Caller, kami_index: int, max_price_eth: str) -> Json:
    """Buy one of the kamis that the newcomer vendor displays (see lens_merchant), with the owner's ETH. Only
    once, and only in the account's first 24 hours. It pays the price, if that is at most max_price_eth.
    For three days the kami cannot be sold or given up."""
    check_served(caller, tx.BuyFirstKami)
    price_wei = int(vendor_price_wei(caller.world, caller.player.catalog.rules))
    if price_wei > to_wei("max_price_eth", max_price_eth):
        raise refused(f"the vendor asks {to_eth(price_wei)} ETH, which is over max_price_eth.")
    return send(caller, tx.BuyFirstKami(kami_index, price_wei)) | {
        "kami_index": kami_index,
        "price_eth": to_eth(price_wei),
        "note": "For three days it cannot be listed, sent, rerolled or sacrificed.",
    }


def gacha_use(caller: Caller, amount: int = 1) -> Json:
    """Spend 1 to 5 Gacha Tickets on as many random kamis. It commits and then reveals, in two
    transactions."""
    return send_and_reveal(caller, tx.MintKamis(amount), tx.RevealKamis) | {"amount": amount}


def gacha_reroll(caller: Caller, kami_ids: list[int]) -> Json:
    """Give up resting kamis for as many random ones, at a Reroll Ticket each. It commits and then reveals."""
    return send_and_reveal(caller, tx.RerollKamis(tuple(kami_ids)), tx.RevealKamis) | {"kami_ids": kami_ids}


def gacha_reveal(caller: Caller, commit_ids: list[Id]) -> Json:
    """Reveal the commits that a gacha_use or gacha_reroll could not."""
    return send(caller, tx.RevealKamis(tuple(commit_ids))) | {"commit_ids": [*map(str, commit_ids)]}


def _revealed(caller: Caller, sacrificed: Json) -> Json:
    """On the live chain a service of the game reveals sacrifices. No other world has one."""
    if not caller.player.can_rewind:
        return sacrificed | {"note": "The game reveals it shortly. If it does not, use sacrifice_reveal."}
    try:
        revealed = reveal(caller, sacrificed, tx.RevealSacrifices)
    except NotDone as failure:
        return sacrificed | {"note": f"It is not revealed yet: {failure}"}
    done = {name: value for name, value in sacrificed.items() if not name.startswith("reveal_")}
    return done | {"reveal": revealed, "note": "It is revealed, and the item is in your inventory."}


def sacrifice_kami(caller: Caller, kami_id: int) -> Json:
    """Destroy a resting kami of yours for ever, for one random item of equipment. It is revealed for you."""
    return _revealed(caller, send(caller, tx.Sacrifice(kami_id))) | {
        "kami_id": kami_id,
        "kami_state": "RESTING",
    }


def sacrifice_kami_batch(
    caller: Caller, kami_ids: list[int], delay_seconds: float = 3.0, allow_partial: bool = False
) -> Json:
    """sacrifice_kami for each kami. Those that would be refused are skipped. delay_seconds has no effect."""
    check_count("kami_ids", 2 * len(kami_ids))
    results = []
    for row in [({"kami_id": kami}, tx.Sacrifice(kami)) for kami in dict.fromkeys(kami_ids)]:
        (result,) = send_each(caller, [row])
        results.append(_revealed(caller, result) if result["status"] == "success" else result)
    counts = {"submitted": count_of(results, "success"), "skipped": count_of(results, "skipped")}
    return tallied(results, counts, allow_partial)


def sacrifice_reveal(caller: Caller, commit_ids: list[Id]) -> Json:
    """Reveal sacrifices that were not revealed for you."""
    return send(caller, tx.RevealSacrifices(tuple(commit_ids))) | {"commit_ids": [*map(str, commit_ids)]}


def list_kami(caller: Caller, kami_id: int, price_eth: str, expiry: int = 0) -> Json:
    """Offer a resting kami on the market, for ETH. It can do nothing while it is listed. A sale pays your
    owner wallet, less a fee. expiry is a Unix time, or 0 for never."""
    return send(caller, tx.ListKami(kami_id, to_wei("price_eth", price_eth), expiry))


def _listings(caller: Caller, kami_ids: list[int], *, own: bool) -> list[Listing]:
    world, row = caller.world, caller.player.row
    # An expired listing cannot be bought, but holds its kami until it is cancelled.
    found = filter(None, (listing_of(world, kami) for kami in kami_ids)) if own else open_listings(world)
    known = {each.kami_index: each for each in found if (each.seller == row) == own}
    missing = [kami for kami in kami_ids if kami not in known]
    if missing or not kami_ids:
        whose = "of yours" if own else "of another player"
        raise refused(f"no listing {whose} has the kamis {missing[:10]}. lens_market shows the listings.")
    return [known[kami] for kami in dict.fromkeys(kami_ids)]


def _listed(listing: Listing) -> Json:
    return {
        "kami_index": listing.kami_index,
        "price_eth": listing.price_wei / 10**18,
        "listing_id": hex(listing.id),
    }


def buy_kami(caller: Caller, kami_ids: list[int], max_total_eth: str) -> Json:
    """Buy listed kamis (see lens_market) with the owner's ETH, all or none, if their prices add up to at most
    max_total_eth. A bought kami has a cooldown of an hour."""
    check_served(caller, tx.BuyListedKamis)
    if caller.hides:
        raise unavailable("buy_kami", "this world does not show you other players' listings")
    most_wei, listings = to_wei("max_total_eth", max_total_eth), _listings(caller, kami_ids, own=False)
    if (total_wei := sum(each.price_wei for each in listings)) > most_wei:
        raise refused(f"they cost {to_eth(total_wei)} ETH, which is over max_total_eth.")
    bought = [
        _listed(each) | {"seller_account_id": str(caller.world.holder_id(each.seller))} for each in listings
    ]
    receipt = send(caller, tx.BuyListedKamis(tuple(each.id for each in listings), total_wei))
    return receipt | {"kamis_bought": bought, "total_eth": total_wei / 10**18}


def cancel_kami_listing(caller: Caller, kami_ids: list[int], allow_partial: bool = False) -> Json:
    """Take your listed kamis off the market, with a transaction for each."""
    check_served(caller, tx.CancelListing)
    listings = _listings(caller, kami_ids, own=True)
    results = send_each(caller, [(_listed(each), tx.CancelListing(each.id)) for each in listings])
    cancelled = count_of(results, "success")
    outcome = {
        "account": LABEL,
        "cancelled": cancelled,
        "failed": len(results) - cancelled,
        "results": results,
    }
    return concluded(outcome, first_reason(results, "error", "skipped"), allow_partial)


def transfer_kami(caller: Caller, kami_ids: list[int], to_account: str = "", to_address: str = "") -> Json:
    """Give resting kamis to the account whose operator is to_address, with a transaction for each. It cannot
    be undone."""
    check_served(caller, tx.SendKami)
    check_count("kami_ids", len(kami_ids))
    operator, loop = recipient(to_account, to_address), Loop(caller)
    sent = loop.send_all([tx.SendKami(kami, operator) for kami in kami_ids])
    if not loop.txs:
        raise NotDone(loop.error)
    outcome: Json = {
        "source": LABEL,
        "destination": operator,
        "destination_operator": operator,
        "kami_ids": kami_ids,
    }
    outcome |= {"count": sent, "per_kami": [{"kami_id": kami} for kami in kami_ids[:sent]], "txs": loop.txs}
    return concluded(loop.txs[-1] | outcome, loop.error)


TOOLS: list[Function] = [
    *(newbie_vendor_buy, gacha_use, gacha_reroll, gacha_reveal),
    *(sacrifice_kami, sacrifice_kami_batch, sacrifice_reveal),
    *(list_kami, buy_kami, cancel_kami_listing, transfer_kami),
]
