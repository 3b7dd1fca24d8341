"""The kami market, and a kami's token. None is an action: use `submit`."""

from kamigym.transactions.arguments import Address, Amount, Order, Orders, ShopAmount, TokenIndex
from kamigym.transactions.base import Gas, Signer, Spec, Transaction, Verb

_UNPUBLISHED = Gas(1_000_000, 2_000_000, measured=False)


class ListKami(Transaction):
    """Offer a resting kami on the market. `expires_at` is a Unix time, or 0 for never."""

    kami: TokenIndex
    price_wei: Amount
    expires_at: Amount = 0
    spec = Spec(Verb.LIST_KAMI, "system.kamimarket.list", _UNPUBLISHED, gives_away=True)


class CancelListing(Transaction):
    """Take a kami off the market, or withdraw an offer."""

    listing: Order
    spec = Spec(Verb.CANCEL_LISTING, "system.kamimarket.cancel", Gas(728_851, 1_500_000))


class BuyListedKamis(Transaction):
    """Buy kamis on the market, for the sum of their prices."""

    listings: Orders
    value_wei: int = 0
    spec = Spec(
        Verb.BUY_LISTED_KAMIS,
        "system.kamimarket.buy",
        Gas(1_072_524, 3_000_000, 800_000, 1_200_000),
        signer=Signer.OWNER,
        gives_away=True,
    )


class OfferForKami(Transaction):
    """Bid for one kami. The market's vault takes the price from the owner's wallet if the bid is accepted."""

    kami: TokenIndex
    price_wei: Amount
    expires_at: Amount = 0
    spec = Spec(
        Verb.OFFER_FOR_KAMI, "system.kamimarket.offer", _UNPUBLISHED, "executeTypedOffer", gives_away=True
    )


class OfferForAnyKamis(Transaction):
    """Bid `price_wei` each for up to `amount` kamis, whichever their sellers choose."""

    price_wei: Amount
    amount: ShopAmount = 1
    expires_at: Amount = 0
    spec = Spec(
        Verb.OFFER_FOR_ANY_KAMIS,
        "system.kamimarket.offer",
        _UNPUBLISHED,
        "executeTypedCollection",
        gives_away=True,
    )


class AcceptOffer(Transaction):
    """Sell a kami to a bidder."""

    offer: Order
    kami: TokenIndex
    spec = Spec(Verb.ACCEPT_OFFER, "system.kamimarket.acceptoffer", _UNPUBLISHED, gives_away=True)


class SendKami(Transaction):
    """Give a kami to the account that has this operator."""

    kami: TokenIndex
    operator: Address
    spec = Spec(Verb.SEND_KAMI, "system.kami.send", Gas(782_915, 2_000_000), gives_away=True)


class StakeKami(Transaction):
    """Bring a kami whose token the owner holds into the game, in room 12."""

    kami: TokenIndex
    spec = Spec(Verb.STAKE, "system.kami721.stake", _UNPUBLISHED, signer=Signer.OWNER)


class UnstakeKami(Transaction):
    """Take a resting kami out of the game as a token, in room 12."""

    kami: TokenIndex
    spec = Spec(Verb.UNSTAKE, "system.kami721.unstake", _UNPUBLISHED, signer=Signer.OWNER, gives_away=True)
