"""What differs between chains: id, World, fee rule and salvage. Nothing else knows which chain it is on."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from kamigym.chain.rpc.client import Rpc, number
from kamigym.chain.rpc.faults import LONGEST_LAG_BLOCKS
from kamigym.meter.tariff import fee_wei
from kamigym.units import GAS_PRICE_WEI

_TRANSFER_TOPIC = 0xDDF252AD1BE2C89B69C2B068FC378DAA952BA7F163C4A11628F55A4DF523B3EF


def most_wei(gas_limit: int) -> int:
    """The most that a transaction can cost, which its signer must hold."""
    return fee_wei(GAS_PRICE_WEI, gas_limit, 0, False)


@dataclass(frozen=True)
class Network:
    """An ordinary EVM chain, such as anvil."""

    chain_id: int
    name: str = ""
    world: str = ""
    tip_wei: int = GAS_PRICE_WEI  # with a tip equal to the cap, any lower base fee pays exactly the cap
    replica_lag_blocks: int = 0
    salvage_in_musu: bool = False  # by its contracts' code, which no cell shows

    def simulated_gas(self, estimate: int) -> int:
        """What `eth_estimateGas` saw, without the margin that the node adds."""
        return estimate

    def fee_wei(self, receipt: dict[str, Any], signer: str, gas_limit: int) -> int:
        return number(receipt["gasUsed"]) * number(receipt.get("effectiveGasPrice") or GAS_PRICE_WEI)

    def ether_moves(self, receipt: dict[str, Any]) -> list[tuple[int, int, int]]:
        """From, to and wei, where ETH is also a token whose moves are logged. Fees are left out."""
        return []


@dataclass(frozen=True)
class _MiniEvm(Network):
    gas_token: int = 0
    fee_collector: int = 0

    def simulated_gas(self, estimate: int) -> int:
        return (estimate - 50_000) * 10 // 14

    def _token_moves(self, receipt: dict[str, Any]) -> Iterator[tuple[int, int, int]]:
        for log in receipt["logs"]:
            topic, *parties = [*map(number, log["topics"])] or [0]
            if (
                topic == _TRANSFER_TOPIC
                and number(log.get("address", 0)) == self.gas_token
                and len(parties) == 2
            ):
                yield parties[0], parties[1], number(log["data"])

    def ether_moves(self, receipt: dict[str, Any]) -> list[tuple[int, int, int]]:
        return [move for move in self._token_moves(receipt) if self.fee_collector not in move[:2]]

    def fee_wei(self, receipt: dict[str, Any], signer: str, gas_limit: int) -> int:
        """What the gas token's logs show. A revert has none, and its fee follows from the signed limit."""
        payer = int(signer, 16)
        signs = {(payer, self.fee_collector): 1, (self.fee_collector, payer): -1}
        paid_wei = sum(signs.get((sender, to), 0) * wei for sender, to, wei in self._token_moves(receipt))
        if paid_wei > 0:
            return paid_wei
        return fee_wei(GAS_PRICE_WEI, gas_limit, number(receipt["gasUsed"]), number(receipt["status"]) == 1)


YOMINET = _MiniEvm(
    chain_id=428_962_654_539_583,
    name="yominet",
    world="0x2729174c265dbbd8416c6449e0e813e88f43d0e7",
    tip_wei=0,
    replica_lag_blocks=LONGEST_LAG_BLOCKS,
    salvage_in_musu=True,
    gas_token=0xE1FF7038EAAAF027031688E1535A055B2BAC2546,
    fee_collector=0xF1829676DB577682E944FC3493D451B67FF3E29F,
)


def network_of(chain_id: int) -> Network:
    return YOMINET if chain_id == YOMINET.chain_id else Network(chain_id)


def genesis_hash(rpc: Rpc) -> str | None:
    """Local chains share a chain id and a World's address, but not this. None if the node lacks the block."""
    first = rpc.ask("eth_getBlockByNumber", "0x0", False)
    return f"0x{number(first['hash']):064x}" if first else None
