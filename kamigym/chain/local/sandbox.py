"""The anvil behind a fork: each transaction is mined at once, at the time that it is given."""

import time
from typing import Any

from kamigym.chain.local.anvil import Anvil
from kamigym.chain.local.devnet import CHAIN_ID, anvil_flags
from kamigym.chain.local.relay import Relay
from kamigym.chain.rpc.client import Request, Rpc, number
from kamigym.chain.rpc.faults import UNAVAILABLE, Fault, NodeError
from kamigym.chain.rpc.keys import Key
from kamigym.errors import ChainError
from kamigym.units import GAS_PRICE_WEI

_GAS_LIMIT = 10**8  # the meter charges Yominet's gas, whatever the contracts here use
_PLENTY_WEI = 10**24
_PRUNING_BLOCKS = 50
_FIRST_PAUSE_S, _LAST_PAUSE_S = 0.002, 0.25
_MINING_TIMEOUT_S = 900  # a remote origin takes a quarter of a second for each slot


def origin_failure(origin: Rpc, block: int, error: NodeError) -> ChainError:
    """What a pruned node says is not published, so any refusal of an old block counts as that."""
    (head,) = origin.attempt([("eth_blockNumber", [])])
    is_old = not isinstance(head, NodeError) and number(head) - block > _PRUNING_BLOCKS
    if error.fault is not Fault.PRUNED and not (is_old and error.fault not in UNAVAILABLE):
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

    def fund(self, address: str) -> None:
        """The meter keeps the wallets, so here every sender has plenty."""
        self.rpc.gather([_funding(address)])

    def transact(
        self, sender: Key | str, to: str, calldata: bytes, at: int, value_wei: int = 0
    ) -> dict[str, Any]:
        """The receipt. A sender without a key is impersonated."""
        address = sender if isinstance(sender, str) else sender.address
        is_first = address not in self._nonces
        if is_first:
            count: Request = "eth_getTransactionCount", [address, "latest"]
            self._nonces[address] = number(self.rpc.gather([_funding(address), count])[1])
        method, parameters = _send_request(sender, self._nonces[address], to, calldata, value_wei)
        self._nonces[address] += 1
        if is_first or (self._origin and not self._origin.url.is_local):  # it may outlast one request
            return self._mine_surely((method, parameters), at)
        receipt: dict[str, Any] = self.rpc.gather(
            [("evm_setNextBlockTimestamp", [at]), (f"{method}Sync", parameters)]
        )[1]
        return receipt

    def _mine_surely(self, send: Request, at: int) -> dict[str, Any]:
        """Just after a rewind, anvil may still be clearing its pool of the old nonces, and drop a new one."""
        tx_hash = self.rpc.gather([("evm_setNextBlockTimestamp", [at]), send])[1]
        deadline, pause_s = time.monotonic() + _MINING_TIMEOUT_S, _FIRST_PAUSE_S
        while time.monotonic() < deadline:
            if receipt := self.rpc.ask("eth_getTransactionReceipt", tx_hash):
                return dict(receipt)
            if pause_s >= _LAST_PAUSE_S:
                self.rpc.attempt([send])  # refused if it is still there
            time.sleep(pause_s)
            pause_s = min(2 * pause_s, _LAST_PAUSE_S)
        raise ChainError(f"anvil did not mine a transaction within {_MINING_TIMEOUT_S} s.")


def _funding(address: str) -> Request:
    return "anvil_setBalance", [address, hex(_PLENTY_WEI)]


def _send_request(sender: Key | str, nonce: int, to: str, calldata: bytes, value_wei: int) -> Request:
    amounts = {"nonce": hex(nonce), "gas": hex(_GAS_LIMIT), "value": hex(value_wei)}
    message = {"to": to, "data": f"0x{calldata.hex()}", **amounts}
    if isinstance(sender, Key):
        signed = sender.sign(message, CHAIN_ID, tip_wei=GAS_PRICE_WEI)
        return "eth_sendRawTransaction", [signed.raw_transaction.to_0x_hex()]
    return "eth_sendTransaction", [message | {"from": sender, "gasPrice": hex(GAS_PRICE_WEI)}]
