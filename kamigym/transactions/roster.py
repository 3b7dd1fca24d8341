"""Getting and losing kamis."""

from kamigym.transactions.arguments import Amount, Commits, Kamis, TokenIndex
from kamigym.transactions.base import Gas, Signer, Spec, Transaction, Verb


class BuyFirstKami(Transaction):
    """Buy a kami on display from the newcomer vendor, in the account's first day. Excess ETH comes back."""

    kami: TokenIndex
    value_wei: int = 0
    spec = Spec(
        Verb.BUY_FIRST_KAMI,
        "system.newbievendor.buy",
        Gas(2_360_307, 8_000_000),
        signer=Signer.OWNER,
        topic="getting-kamis",
    )


class MintKamis(Transaction):
    """Spend up to five Gacha Tickets on as many draws from the gacha's pool."""

    amount: Amount = 1
    spec = Spec(
        Verb.MINT,
        "system.kami.gacha.mint",
        Gas(10_646_224, 18_000_000, 1_500_000, 2_000_000),
        signer=Signer.OWNER_FIRST,
        topic="getting-kamis",
    )


class RerollKamis(Transaction):
    """Put resting kamis into the gacha's pool for as many draws, at a Reroll Ticket each."""

    kamis: Kamis
    spec = Spec(
        Verb.REROLL,
        "system.kami.gacha.reroll",
        Gas(1_000_000, 2_000_000, 500_000, 1_000_000, measured=False),
        "reroll",
        Signer.OWNER_FIRST,
        gives_away=True,
        topic="getting-kamis",
    )


class RevealKamis(Transaction):
    """Make the draws of a mint or a reroll, within 256 blocks of it."""

    commits: Commits
    spec = Spec(
        Verb.REVEAL_KAMIS,
        "system.kami.gacha.reveal",
        Gas(600_000, 1_500_000, 300_000, 600_000, measured=False),
        "reveal",
        topic="getting-kamis",
    )


class Sacrifice(Transaction):
    """Destroy a resting kami for one roll on a table of equipment."""

    kami: TokenIndex
    spec = Spec(Verb.SACRIFICE, "system.kami.sacrifice.commit", Gas(1_240_248, 2_000_000), gives_away=True)


class RevealSacrifices(Transaction):
    """Roll for sacrifices, within 256 blocks of them."""

    commits: Commits
    spec = Spec(
        Verb.REVEAL_SACRIFICES,
        "system.kami.sacrifice.reveal",
        Gas(1_100_000, 2_000_000, 700_000, 1_100_000, measured=False),
        "executeTypedBatch",
    )
