"""The kami market's listings, and giving a kami away. A listed kami stays its seller's, and cannot play."""

from typing import NamedTuple

import numpy as np

from kamigym.engine.accounts import find_operated
from kamigym.engine.call import Call
from kamigym.engine.equipment import unequip
from kamigym.engine.refusals import Refusal
from kamigym.engine.roster import check_unbound, hand_over
from kamigym.jit.compile import entry, kernel
from kamigym.jit.keccak import hash_start, set_number
from kamigym.jit.store import Block
from kamigym.jit.wide import LARGEST, mul_div, never_inline
from kamigym.world.rules.codes import NONE, State
from kamigym.world.rules.compiled import Rules
from kamigym.world.state.core_rows import Kami, from_words
from kamigym.world.state.world import World, as_world

FEE_PER_MILLE = 25  # ours: the game's rate is not published
NEW_OWNER_COOLDOWN_S = 3600


class KamiListing(NamedTuple):
    id: int
    kami_index: int
    seller: int
    """The row of its account."""
    price_wei: int
    expires_at: int
    """The last second in which it can be bought, or 0 for never."""
    listed_at: int


Listing = KamiListing  # short, where no shop's listing is near


def _listings_in(world: World, rows: np.ndarray) -> list[KamiListing]:
    listings = world.kami_listings[rows]
    kamis = world.kamis["index"][rows], world.kamis["owner"][rows]
    columns = *kamis, listings["price_wei"], listings["expires_at"], listings["listed_at"]
    entities = map(from_words, listings["id"])
    return [*map(KamiListing._make, zip(entities, *(column.tolist() for column in columns), strict=True))]


def open_listings(world: World) -> list[KamiListing]:
    """Those that can be bought now, cheapest first."""
    listings = _listings_in(world, np.flatnonzero(world.kami_listings["price_wei"]))
    unexpired = (listing for listing in listings if not has_expired(listing.expires_at, world.now))
    return sorted(unexpired, key=lambda listing: (listing.price_wei, listing.kami_index))


def listing_of(world: World, kami_index: int) -> KamiListing | None:
    """Even one that has expired, which holds its kami until it is cancelled."""
    row = world.kami_row(kami_index)
    is_listed = row != NONE and world.kami_listings[row]["price_wei"]
    return _listings_in(world, np.array([row]))[0] if is_listed else None


@kernel
def has_expired(expires_at: int, now: int) -> bool:
    return 0 < expires_at < now


@kernel
def find_floor(world: World) -> None:
    """Note the price and the expiry of the cheapest open listing, or zeros."""
    never_inline()
    price_wei, expires_at = 0, 0
    for listing in world.kami_listings:
        is_open = listing.price_wei > 0 and not has_expired(listing.expires_at, world.now)
        if is_open and (not price_wei or listing.price_wei < price_wei):
            price_wei, expires_at = listing.price_wei, listing.expires_at
    world.market_floor_wei, world.floor_expires_at = price_wei, expires_at


@entry
def find_floor_in(world_block: Block) -> None:
    find_floor(as_world(world_block))


@kernel
def put_on_market(world: World, rules: Rules, kami: Kami, price_wei: int, expires_at: int, at: int) -> None:
    never_inline()
    unequip(world, rules, kami)
    listing, kami.state = world.kami_listings[kami.row], State.LISTED
    listing.price_wei, listing.expires_at, listing.listed_at = price_wei, expires_at, at
    set_number(listing.id, (at << 15) + kami.index)  # a kami is listed at most once a second
    hash_start(listing.id, 32, listing.id)
    if not 0 < world.market_floor_wei <= price_wei:
        find_floor(world)


@kernel
def take_off_market(world: World, kami: Kami) -> None:
    listing, kami.state = world.kami_listings[kami.row], State.RESTING
    was_cheapest = 0 < listing.price_wei <= world.market_floor_wei
    listing.price_wei = 0
    if was_cheapest:
        find_floor(world)


@kernel
def _pass_on(world: World, rules: Rules, kami: Kami, owner: int, at: int) -> None:
    never_inline()
    take_off_market(world, kami)
    unequip(world, rules, kami)
    hand_over(world, rules, kami, owner)
    kami.ready_at = max(kami.ready_at, at) + NEW_OWNER_COOLDOWN_S


@kernel
def sell(world: World, rules: Rules, kami: Kami, buyer: int, at: int) -> None:
    """Of a listed kami. Only an agent's wallet is kept, so only an agent is paid."""
    price_wei = world.kami_listings[kami.row].price_wei
    if kami.owner < len(world.ledgers):
        world.ledgers[kami.owner].unbooked_sales += price_wei - mul_div(price_wei, FEE_PER_MILLE, 1000)
    _pass_on(world, rules, kami, buyer, at)


@kernel
def check_list(world: World, rules: Rules, call: Call) -> int:
    kami = world.kamis[call.kamis[0]]
    if kami.state != State.RESTING:
        return Refusal.NOT_RESTING
    if kami.owner != call.account:
        return Refusal.NOT_MINE
    return check_unbound(world, kami) if call.amounts[0] else Refusal.NO_ASKING_PRICE


@kernel
def list_kami(world: World, rules: Rules, call: Call) -> None:
    put_on_market(world, rules, world.kamis[call.kamis[0]], call.amounts[0], call.amounts[1], world.now)


@kernel
def check_cancel(world: World, rules: Rules, call: Call) -> int:
    if call.commits[0] == NONE:
        return Refusal.NO_ORDER
    return Refusal.OK if world.kamis[call.commits[0]].owner == call.account else Refusal.NOT_MY_ORDER


@kernel
def cancel(world: World, rules: Rules, call: Call) -> None:
    take_off_market(world, world.kamis[call.commits[0]])


@kernel
def _total_wei(world: World, call: Call) -> int:
    total_wei = 0
    for place in range(call.commit_count):
        price_wei = world.kami_listings[call.commits[place]].price_wei
        total_wei = min(total_wei, LARGEST - price_wei) + price_wei
    return total_wei


@kernel
def check_buy(world: World, rules: Rules, call: Call) -> int:
    for place in range(call.commit_count):
        row = call.commits[place]
        if row == NONE:
            return Refusal.NO_ORDER
        if has_expired(world.kami_listings[row].expires_at, world.now):
            return Refusal.ORDER_EXPIRED
        if world.kamis[row].owner == call.account:
            return Refusal.OWN_ORDER
        for earlier in range(place):
            if call.commits[earlier] == row:
                return Refusal.ORDER_TWICE
    return Refusal.OK if call.value_wei >= _total_wei(world, call) else Refusal.UNDER_THE_PRICES


@kernel
def buy(world: World, rules: Rules, call: Call) -> None:
    call.paid_wei = _total_wei(world, call)
    for place in range(call.commit_count):
        sell(world, rules, world.kamis[call.commits[place]], call.account, world.now)


@kernel
def check_send(world: World, rules: Rules, call: Call) -> int:
    receiver = find_operated(world, call)
    if receiver == NONE or receiver == call.account:
        return Refusal.NO_OPERATOR if receiver == NONE else Refusal.SEND_TO_SELF
    if call.kamis[0] == NONE:
        return Refusal.KAMI_NOT_FOUND
    kami = world.kamis[call.kamis[0]]
    if kami.state != State.RESTING and kami.state != State.LISTED:
        return Refusal.KAMI_UNAVAILABLE
    return check_unbound(world, kami) if kami.owner == call.account else Refusal.NOT_MINE


@kernel
def send(world: World, rules: Rules, call: Call) -> None:
    _pass_on(world, rules, world.kamis[call.kamis[0]], find_operated(world, call), world.now)
