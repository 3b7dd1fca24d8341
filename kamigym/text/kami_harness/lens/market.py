"""The read of the kami market."""

from kamigym.engine.kami_market import Listing, listing_of, open_listings
from kamigym.text.kami_harness.caller import Caller
from kamigym.text.kami_harness.declaration import Json, OwnIndex
from kamigym.text.kami_harness.lens.answers import Limit, fitting, paged
from kamigym.text.kami_harness.lens.scope import OUT_OF_SIGHT, Lens
from kamigym.world.rules.codes import State


def _listing(lens: Lens, listing: Listing) -> Json:
    return {
        "orderId": str(listing.id),
        "seller": lens.account_id_ref(listing.seller),
        "kamiIndex": listing.kami_index,
        "price": str(listing.price_wei),
        "expiry": str(listing.expires_at),
        "timestamp": 1000 * listing.listed_at,
    }


def _orders(lens: Lens, account: int) -> list[Json]:
    """Also those that have expired, which hold their kamis until they are cancelled."""
    kamis = lens.world.kamis
    rows = lens.by_index((kamis["owner"] == account) & (kamis["state"] == State.LISTED))
    listings = filter(None, (listing_of(lens.world, index) for index in kamis["index"][rows].tolist()))
    return fitting(
        {"timestamp": shown["timestamp"], "orderId": shown["orderId"], "listing": shown}
        | {"isCanceled": False, "isComplete": False}
        for shown in (_listing(lens, listing) for listing in listings)
    )


def lens_market(caller: Caller, account_index: OwnIndex = -1, offset: int = 0, limit: Limit = 50) -> Json:
    """Kamis for sale, cheapest first. `price` is in wei, and `expiry` in Unix seconds, or 0 for never.
    `orders` has an account's own listings (-1: yours). Bids and past sales are not kept."""
    if has_account := account_index >= 0 or caller.account["registered"]:
        account = Lens.on_account(caller, account_index)[1]
    for_sale = [] if caller.player.can_rewind else open_listings(caller.world)  # for their sellers' names
    lens = Lens(caller, kamis=[listing.kami_index for listing in for_sale])
    listings = [each for each in open_listings(lens.world) if not lens.hides or each.seller == lens.me]
    data = paged("listings", listings, lambda listing: _listing(lens, listing), offset, limit)
    data["bids"] = None if lens.is_from_chain else []
    if lens.hides:
        data["hidden"] = f"Other players' listings are left out: {OUT_OF_SIGHT}."
    elif not caller.player.can_rewind:
        data["partial"] = "Some listings may be missing: the game's own index holds 100 at most."
    if has_account:
        data |= {"account": lens.account_ref(account), "orders": _orders(lens, account)}
    return lens.answer(data)
