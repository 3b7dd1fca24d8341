"""The dry run: what the node says of a transaction before anything is signed."""

from typing import Any, NamedTuple

from kamigym.chain.mirror.mirror import Mirror
from kamigym.chain.rpc.client import Request, Rpc, number
from kamigym.chain.rpc.faults import Fault, NodeError
from kamigym.chain.rpc.networks import Network, most_wei
from kamigym.chain.rpc.registry import ALLOWANCE, first_address
from kamigym.chain.sending.payments import pulls_tokens, recipient_of, value_of
from kamigym.errors import ChainError
from kamigym.meter.tariff import MAX_TRANSACTION_GAS
from kamigym.transactions import Deposit, Transaction
from kamigym.transactions.calldata import to_calldata
from kamigym.units import GAS_PRICE_WEI

NO_REASON = "the contract gave no reason; check the items held, and that the system has this function"
_ESTIMATE_PERCENT = 110
_VERDICTS = (Fault.REVERT, Fault.UNFUNDED, Fault.PRUNED, Fault.TOO_LARGE, Fault.OTHER)


class Rehearsed(NamedTuple):
    action: str
    system: str
    to: str
    calldata: bytes
    nonce: int
    gas_limit: int


def unfunded(mirror: Mirror, signer: str, needed_wei: int) -> str:
    held_wei = mirror.wallets[signer].balance_wei if signer in mirror.wallets else 0
    return f"{signer} has {held_wei:,} wei on this chain, and needs {needed_wei:,}; send it some ETH"


def explain(error: NodeError, if_unfunded: str = "") -> str:
    """A node's refusal, with its remedy."""
    remedies = {
        Fault.REVERT: error.revert_reason or NO_REASON,
        Fault.UNFUNDED: if_unfunded or str(error),
        Fault.OVER_GAS_LIMIT: f"{error}; split the batch",
        Fault.UNDERPRICED: f"the chain asks for more than the {GAS_PRICE_WEI:,} wei a gas that is offered",
    }
    return remedies.get(error.fault, str(error))


def _message(signer: str, to: str, calldata: str, value_wei: int) -> dict[str, str]:
    return {"from": signer, "to": to, "data": calldata} | ({"value": hex(value_wei)} if value_wei else {})


def revert_reason(
    rpc: Rpc, signer: str, to: str, calldata: str, block: int | str, value_wei: int = 0
) -> str | None:
    """Why the call fails on the state after this block. None if it does not, or if the node cannot say."""
    tag = block if isinstance(block, str) else hex(block)
    request: Request = "eth_call", [_message(signer, to, calldata, value_wei), tag]
    try:
        (answer,) = rpc.gather([request], keep=[Fault.REVERT])
    except ChainError:
        return None
    return explain(answer) if isinstance(answer, NodeError) else None


def not_deployed(transaction: Transaction) -> str:
    return f"this chain has no {transaction.spec.system}"


def hint(mirror: Mirror, transaction: Transaction) -> str:
    """To follow the reason for a refusal that the engine did not foresee."""
    if not isinstance(transaction, Deposit) or not pulls_tokens(mirror):
        return ""
    spender = mirror.registry.components.get(ALLOWANCE) or f"component.{ALLOWANCE}"
    return (
        f"; a deposit needs the owner's approval of the token for {spender}, "
        "which a live env sends with allow=['approve'] (--allow)"
    )


def rehearse(
    mirror: Mirror, network: Network, transaction: Transaction, signer: str, gas_limit: int, *, binding: bool
) -> Rehearsed | str:
    """A plan, or the reason against it. A refusal counts only if it is `binding`.

    It runs at the mirror's block, never at "latest", where a lagging replica refuses legal actions.
    """
    system, calldata = transaction.spec.system, to_calldata(transaction, mirror.account)
    for _ in range(3):
        to, block = recipient_of(transaction, mirror), hex(mirror.block)
        if to is None:
            return not_deployed(transaction)
        value_wei = value_of(transaction, mirror)
        message = _message(signer, to, f"0x{calldata.hex()}", value_wei)
        requests: list[Request] = [
            mirror.registry.system_request(system, block),
            ("eth_getTransactionCount", [signer, "latest"]),  # a pending one could be dropped, leaving a gap
            ("eth_call", [message, block]),
            ("eth_estimateGas", [message]),
        ]
        address, nonce, outcome, estimate = mirror.rpc.gather(requests, keep=_VERDICTS)
        if isinstance(address, NodeError) or isinstance(nonce, NodeError) or _is_pruned(outcome):
            mirror.follow()
            mirror.refresh(look_around=False)
        elif system and first_address(address) != to:
            mirror.registry.systems[system] = first_address(address)
        elif isinstance(outcome, NodeError) and (binding or outcome.fault is Fault.UNFUNDED):
            return explain(outcome, unfunded(mirror, signer, most_wei(gas_limit) + value_wei))
        else:
            limit = _raised(gas_limit, estimate, network, transaction.spec.gas.measured)
            nonce = max(number(nonce), mirror.wallets[signer].nonce)
            return Rehearsed(repr(transaction), system, to, calldata, nonce, limit)
    raise ChainError(f"The node at {mirror.rpc.url} cannot simulate a transaction. Nothing was sent.")


def _is_pruned(answer: Any) -> bool:
    return isinstance(answer, NodeError) and answer.fault is Fault.PRUNED


def _raised(ceiling: int, estimate: Any, network: Network, is_measured: bool) -> int:
    """A ceiling stands unless the simulation comes near it. An unpublished one is at least the estimate."""
    if isinstance(estimate, NodeError):
        return ceiling
    needed = network.simulated_gas(number(estimate)) * _ESTIMATE_PERCENT // 100
    return min(max(ceiling, needed, 0 if is_measured else number(estimate)), MAX_TRANSACTION_GAS)
