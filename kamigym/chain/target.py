"""Which chain, World and account: the settings that everything that reads a chain shares."""

import os
import re
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from kamigym.chain import abi, image
from kamigym.chain.devkeys import dev_key
from kamigym.chain.keys import KEY_VARIABLES, Key
from kamigym.chain.networks import YOMINET, Network, network_of
from kamigym.chain.registry import Registry, call
from kamigym.chain.rpc import Rpc, address_of, number
from kamigym.chain.urls import SecretUrl
from kamigym.ecs import ids
from kamigym.errors import ConfigError, unknown

URL_VARIABLE, WORLD_VARIABLE = "KAMIGYM_RPC_URL", "KAMIGYM_WORLD"


def checked_address(name: str, value: Any) -> str | None:
    """A wrong value is never echoed: it could be a key in the wrong place."""
    if value is None:
        return None
    text = value.strip() if isinstance(value, str) else ""
    if not re.fullmatch("0[xX][0-9a-fA-F]{40}", text):
        raise ConfigError(f"{name} must be an address: 0x and 40 hex digits.")
    digits, digest = text[2:], ids.keccak(text[2:].lower().encode()).hex()
    checksummed = "".join(
        char.upper() if mark >= "8" else char for char, mark in zip(digits.lower(), digest, strict=False)
    )
    if digits not in (digits.lower(), digits.upper(), checksummed):
        raise ConfigError(f"{name} fails its checksum, so it has a typing error. Copy the address again.")
    return text.lower()


@dataclass(frozen=True)
class Target:
    """Making one checks its form, and contacts nothing."""

    rpc_url: Any = None
    network: str | None = None
    world: str | None = None
    account: str | None = None

    def __post_init__(self) -> None:
        if self.network not in (None, YOMINET.name):
            raise unknown("network", self.network, [YOMINET.name, "None for any other chain"])
        object.__setattr__(self, "rpc_url", None if self.rpc_url is None else SecretUrl(self.rpc_url))
        for name in ("world", "account"):
            object.__setattr__(self, name, checked_address(name, getattr(self, name)))

    def with_variables(self) -> Self:
        """What is not set is taken from the environment."""
        url, world = (os.environ.get(name, "").strip() or None for name in (URL_VARIABLE, WORLD_VARIABLE))
        return type(self)(
            self.rpc_url or url,
            self.network,
            self.world or checked_address(WORLD_VARIABLE, world),
            self.account,
        )

    def require(self, keys: dict[str, Key]) -> None:
        if self.rpc_url and (self.account or keys):
            return
        wanted = {
            f"the node: rpc_url= or {URL_VARIABLE}": not self.rpc_url,
            f"the World, except on Yominet or a devnet: world= or {WORLD_VARIABLE}": not self.world,
            f"to play, {KEY_VARIABLES['operator']} or keystore=; only to watch, account=": not (
                self.account or keys
            ),
            f'to send on Yominet, with real money: network="{YOMINET.name}"': not self.network,
        }
        lines = "".join(f"\n  - {line}" for line, missing in wanted.items() if missing)
        raise ConfigError(
            f"There is no chain to attach to. Set:{lines}\n`kamigym devnet` starts a chain to try on."
        )


class Chain(NamedTuple):
    rpc: Rpc
    network: Network
    registry: Registry
    block: int


def find_block(
    rpc: Rpc, target: Target, block: int | None = None, *, settled: bool = False
) -> tuple[Network, int]:
    """The head, this block, or with `settled` one that every replica has."""
    chain_id, head = map(number, rpc.gather([("eth_chainId", []), ("eth_blockNumber", [])]))
    network = network_of(chain_id)
    if target.network and target.network != network.name:
        raise ConfigError(
            f"{rpc.url} has chain id {chain_id}, and {target.network} has {YOMINET.chain_id}. "
            "Check the URL, or leave out `network`."
        )
    if block is not None and block > head + network.replica_lag_blocks:
        raise ConfigError(f"The chain has no block {block} yet: its head is {head}.")
    return network, max(0, head - network.replica_lag_blocks * settled) if block is None else block


def connect(rpc: Rpc, target: Target, network: Network, block: int) -> Chain:
    return Chain(rpc, network, Registry(rpc, target.world or network.world or image.WORLD, block), block)


def find_account(chain: Chain, address: str | None) -> int:
    """The account that the address owns or operates. On a devnet, None is its player."""
    if address is None and chain.registry.world != image.WORLD:
        raise ConfigError("Say whose account to play: set `account` to its owner's or operator's address.")
    address, names = address or dev_key("owner", 0).address, ("address.owner", "cache.operator")
    chain.registry.look_up(chain.rpc, names, chain.block)
    components = filter(None, map(chain.registry.components.get, names))
    answers = chain.rpc.gather_many(
        [call(to, abi.get_raw([int(address, 16)]), chain.block) for to in components]
    )
    for (content,) in (abi.decode_contents(answer, 1) for answer in answers):
        if any(content):
            return int.from_bytes(content)
    raise ConfigError(
        f"{address} neither owns nor operates an account in the World at {chain.registry.world}. "
        "Check the address or key, or register an account in the game's own client first."
    )


def default_address(target: Target, keys: dict[str, Key]) -> str | None:
    return target.account or next((key.address for key in keys.values()), None)


def check_keys(keys: dict[str, Key], account: int, operator: str) -> None:
    roles = {"owner": address_of(account), "operator": operator}
    for origin, key in keys.items():
        expected = {origin: roles[origin]} if origin in roles else roles
        if key.address not in expected.values():
            wanted = " and ".join(f"its {role} is {address}" for role, address in expected.items())
            raise ConfigError(
                f"{KEY_VARIABLES.get(origin, origin)} is the key of {key.address}, which does not fit the "
                f"account: {wanted}. Use that key, or unset this one."
            )
