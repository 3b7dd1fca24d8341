"""Plain ETH between the account's own two wallets. No system of the game takes part."""

from kamigym.transactions.base import Gas, Signer, Spec, Transaction, Verb

_PLAIN_TRANSFER = Gas(113_000, 250_000)  # Yominet's ETH is a token, so it is far over the usual 21,000


class FundOperator(Transaction):
    """Send ETH from the owner's wallet to the operator's, which pays the gas of daily play."""

    value_wei: int
    spec = Spec(Verb.FUND_OPERATOR, "", _PLAIN_TRANSFER, signer=Signer.OWNER)


class WithdrawFromOperator(Transaction):
    """Send ETH from the operator's wallet back to the owner's."""

    value_wei: int
    spec = Spec(Verb.WITHDRAW_FROM_OPERATOR, "", _PLAIN_TRANSFER)


WalletTransfer = FundOperator | WithdrawFromOperator
