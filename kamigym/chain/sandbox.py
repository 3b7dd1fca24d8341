"""The anvil behind a fork: each transaction is mined at once, at the time that it is given."""

from typing import Any

from kamigym.chain.anvil import Anvil
from kamigym.chain.devnet import CHAIN_ID, anvil_flags
from kamigym.chain.faults import Fault, NodeError
from kamigym.chain.keys import Key, Unsigned
from kamigym.chain.networks import GAS_PRICE_WEI
from kamigym.chain.relay import Relay
from kamigym.chain.rpc import Request, Rpc, number
from kamigym.errors import ChainError

_GAS_LIMIT = 10**8  # the meter charges Yominet's gas, whatever the contracts here use
_PLENTY_WEI = 10**24
_PRUNING_BLOCKS = 50


def origin_failure(origin: Rpc, block: int, error: NodeError) -> ChainError:
    """What a pruned node says is not published, so any refusal of an old block counts as that."""
    (head,) = origin.attempt([("eth_blockNumber", [])])
    is_old = not isinstance(head, NodeError) and number(head) - block > _PRUNING_BLOCKS
    if error.fault is not Fault.PRUNED and not (is_old and error.fault not in (Fault.NO_ANSWER, Fault.BUSY)):
        return ChainError(f"The fork cannot read its origin: {error}")
    return ChainError(
        f"The node at {origin.url} has pruned the state of block {block}, so it cannot serve this fork. "
        "Fork an archive node, or run `kamigym snapshot` and pass its file as the scenario, with no rpc_url."
    )


class Sandbox:
    """Empty, or a fork of `origin` at `block`."""

    def __init__(self, origin: Rpc | None = None, block: int = 0) -> None:
        self._origin, self._block = origin, block
        self._relay = Relay(origin.url) if origin else None
        self._nonces: dict[str, int] = {}
        flags = [*anvil_flags(), "--base-fee", "0", "--accounts", "0", "--auto-impersonate"]
        flags += ["--prune-history", "--transaction-block-keeper", "16"]
        if self._relay:
            flags += ["--fork-url", self._relay.url, "--fork-block-number", str(block)]
            flags += ["--no-storage-caching", "--no-rate-limit", "--retries", "0", "--timeout", "120000"]
        try:
            self.anvil = Anvil(*flags, *([] if origin else ["--timestamp", "1"]))
        except BaseException as error:
            self._close_relay()
            raise self.explained(error) from None
        self.rpc = Rpc(self.anvil.url, retries=False)
        if self._relay:
            self._relay.on_failure = self.anvil.close  # or it would wait for ever to mine

    def _close_relay(self) -> None:
        if self._relay:
            self._relay.close()

    def close(self) -> None:
        self.anvil.close()
        self.rpc.close()
        self._close_relay()

    def explained(self, error: BaseException) -> BaseException:
        """The origin's failure, if that is what caused this one."""
        if self._origin and self._relay and self._relay.failure:
            return origin_failure(self._origin, self._block, self._relay.failure)
        return error

    def mark(self) -> str:
        return str(self.rpc.ask("evm_snapshot"))

    def rewind(self, mark: str) -> None:
        """This uses the mark up."""
        if not self.rpc.ask("evm_revert", mark):
            raise ChainError("anvil has lost the fork point. Close the env, and make a new one.")
        self._nonces.clear()

    def transact(self, sender: Key | str, to: str, calldata: bytes, at: int) -> dict[str, Any]:
        """The receipt. A sender without a key is impersonated."""
        address = sender if isinstance(sender, str) else sender.address
        if address not in self._nonces:
            funding = "anvil_setBalance", [address, hex(_PLENTY_WEI)]
            self._nonces[address] = number(
                self.rpc.gather([funding, ("eth_getTransactionCount", [address, "latest"])])[1]
            )
        nonce = self._nonces[address]
        send: Request
        if isinstance(sender, str):
            fields = {"nonce": nonce, "gas": _GAS_LIMIT, "gasPrice": GAS_PRICE_WEI}
            message = {"from": address, "to": to, "data": f"0x{calldata.hex()}"}
            send = "eth_sendTransactionSync", [message | {name: hex(value) for name, value in fields.items()}]
        else:
            unsigned = Unsigned(
                CHAIN_ID, nonce, GAS_PRICE_WEI, GAS_PRICE_WEI, _GAS_LIMIT, bytes.fromhex(to[2:]), 0, calldata
            )
            send = "eth_sendRawTransactionSync", [sender.sign(unsigned).raw]
        receipt: dict[str, Any] = self.rpc.gather([("evm_setNextBlockTimestamp", [at]), send])[1]
        self._nonces[address] += 1
        return receipt
