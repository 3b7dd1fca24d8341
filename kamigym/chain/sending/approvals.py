"""The token approvals that a deposit and a bid need. Each is for no more than the game may then take."""

from typing import NamedTuple

import eth_abi

from kamigym.chain.mirror.mirror import Mirror
from kamigym.chain.rpc import abi
from kamigym.chain.rpc.client import Request, address_of, number
from kamigym.chain.rpc.faults import Fault, NodeError
from kamigym.chain.rpc.registry import ALLOWANCE, call
from kamigym.chain.sending.dry_run import Rehearsed
from kamigym.chain.sending.payments import pulls_tokens
from kamigym.ecs import ids
from kamigym.transactions import Deposit, OfferForAnyKamis, OfferForKami, Transaction
from kamigym.world.rules.ruleset import ETHER_SHARD

GAS_LIMIT = 400_000  # one on Yominet used 129,595
_VAULT = ids.hashed("is.config", "KAMI_MARKET_VAULT")
_TOKEN_DECIMALS, _MOST = 18, 2**256 - 1


class Approve(NamedTuple):
    token: str
    spender: str
    amount: int


def _calldata(signature: str, *values: object) -> str:
    types = signature[signature.index("(") + 1 : -1].split(",")
    return abi.selector(signature) + eth_abi.encode(types, values).hex()


def _taking(mirror: Mirror, transaction: Transaction) -> Approve | None:
    """What this transaction alone lets the game take from the owner."""
    if isinstance(transaction, Deposit) and pulls_tokens(mirror):
        item = ids.indexed("registry.item", transaction.item)
        spender, (scale,) = mirror.registry.components.get(ALLOWANCE), mirror.read("scale", [item])
        amount = transaction.amount * 10 ** (_TOKEN_DECIMALS - scale) if 0 < scale <= _TOKEN_DECIMALS else 0
    elif isinstance(transaction, OfferForKami | OfferForAnyKamis):
        item, (vault,) = ids.indexed("registry.item", ETHER_SHARD), mirror.read("value", [_VAULT])
        spender, amount = (
            vault and address_of(vault),
            transaction.price_wei * getattr(transaction, "amount", 1),
        )
    else:
        return None
    (token,) = mirror.read("token.address", [item])
    return Approve(address_of(token), spender, amount) if token and spender and amount else None


def needed_approval(mirror: Mirror, transaction: Transaction, earlier_bids_wei: int) -> Rehearsed | None:
    """None if the owner has approved enough. An approval replaces the last, so it keeps that of open bids."""
    if not (wanted := _taking(mirror, transaction)):
        return None
    asking = call(
        wanted.token, _calldata("allowance(address,address)", mirror.owner, wanted.spender), mirror.block
    )
    count: Request = "eth_getTransactionCount", [mirror.owner, "latest"]
    answer, nonce = mirror.rpc.gather([asking, count], keep=[Fault.REVERT])
    if isinstance(answer, NodeError) or len(answer) != len(abi.topic(0)):  # it is no token
        return None
    kept = 0 if isinstance(transaction, Deposit) else min(number(answer), earlier_bids_wei)
    approval = wanted._replace(amount=min(kept + wanted.amount, _MOST))
    if number(answer) >= approval.amount:
        return None
    calldata = bytes.fromhex(_calldata("approve(address,uint256)", *approval[1:])[2:])
    nonce = max(number(nonce), mirror.wallets[mirror.owner].nonce)
    return Rehearsed(repr(approval), "", approval.token, calldata, nonce, GAS_LIMIT)
