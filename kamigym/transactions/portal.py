"""The portal between tokens and the items that stand for them. One Ether Shard is 10**13 wei."""

from kamigym.transactions.arguments import Amount, Item, Receipt
from kamigym.transactions.base import Gas, Signer, Spec, Transaction, Verb


def _spec(verb: Verb, function: str, signer: Signer) -> Spec:
    """The gas gives a fee in the middle of those seen live."""
    return Spec(verb, "system.erc20.portal", Gas(1_000_000, 1_800_000, measured=False), function, signer)


class Deposit(Transaction):
    """Turn the owner's tokens into items, less the tax."""

    item: Item
    amount: Amount
    spec = _spec(Verb.DEPOSIT, "deposit", Signer.OWNER)


class Withdraw(Transaction):
    """Turn items, less the tax, into a receipt that pays the owner after a delay."""

    item: Item
    amount: Amount
    spec = _spec(Verb.WITHDRAW, "withdraw", Signer.OWNER)


class WithdrawToOperator(Transaction):
    """`Withdraw`, for Ether Shards, with a receipt that pays the operator."""

    item: Item
    amount: Amount
    spec = _spec(Verb.WITHDRAW_TO_OPERATOR, "withdrawToOperator", Signer.PAYEE)


class ClaimWithdrawal(Transaction):
    """Take the tokens of a receipt that is due."""

    receipt: Receipt
    spec = _spec(Verb.CLAIM_WITHDRAWAL, "claim", Signer.PAYEE)


class CancelWithdrawal(Transaction):
    """Turn a receipt back into items. The tax is not returned."""

    receipt: Receipt
    spec = _spec(Verb.CANCEL_WITHDRAWAL, "cancel", Signer.PAYEE)
