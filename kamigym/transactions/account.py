"""Transactions about the account itself."""

from kamigym.transactions.arguments import Address, Amount, Item, Place, Text, whole_number
from kamigym.transactions.base import Gas, Signer, Spec, Transaction, Verb

BLOCK_S = 2
SHORTEST_WAIT_S = 60
LONGEST_WAIT_S = 8 * 3600


class Wait(Transaction):
    """Let time pass, from one minute to eight hours. Nothing is sent."""

    seconds: Amount = SHORTEST_WAIT_S
    spec = Spec(Verb.WAIT, "", Gas(0, 0))

    def __post_init__(self) -> None:
        whole_number("Wait.seconds", self.seconds, SHORTEST_WAIT_S, LONGEST_WAIT_S)
        super().__post_init__()


class Register(Transaction):
    """Open an account, and name the address that signs its daily play."""

    operator: Address
    name: Text
    spec = Spec(Verb.REGISTER, "system.account.register", Gas(883_040, 2_000_000), signer=Signer.OWNER)


class Move(Transaction):
    """Walk to a neighbouring room, for stamina."""

    room: Place
    spec = Spec(Verb.MOVE, "system.account.move", Gas(860_277, 1_700_000), topic="movement")


class UseAccountItem(Transaction):
    """Use items on the account, such as food that restores stamina."""

    item: Item
    amount: Amount = 1
    spec = Spec(
        Verb.USE_ACCOUNT_ITEM,
        "system.account.use.item",
        Gas(950_000, 1_500_000, measured=False),
        topic="movement",
    )
