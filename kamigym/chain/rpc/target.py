"""Which chain, World and account: the settings that everything that reads a chain shares."""

import os
import re
from typing import Annotated, Any, Self

from eth_utils import to_checksum_address
from pydantic import BeforeValidator, PlainValidator

from kamigym.chain.rpc.client import address_of
from kamigym.chain.rpc.keys import KEY_VARIABLES, Key
from kamigym.chain.rpc.networks import YOMINET
from kamigym.chain.rpc.urls import SecretUrl, secret_urls
from kamigym.errors import ConfigError, unknown
from kamigym.files import KeywordModel

URL_VARIABLE, WORLD_VARIABLE = "KAMIGYM_RPC_URL", "KAMIGYM_WORLD"


def checked_address(name: str, value: Any) -> str | None:
    """A wrong value is never echoed: it could be a key in the wrong place."""
    if value is None:
        return None
    text = value.strip() if isinstance(value, str) else ""
    if not re.fullmatch("0[xX][0-9a-fA-F]{40}", text):
        raise ConfigError(f"{name} must be an address: 0x and 40 hex digits.")
    digits, checksummed = text[2:], to_checksum_address(text.lower())[2:]
    if digits not in (digits.lower(), digits.upper(), checksummed):
        raise ConfigError(f"{name} fails its checksum, so it has a typing error. Copy the address again.")
    return text.lower()


def _checked_network(name: Any) -> Any:
    if name not in (None, YOMINET.name):
        raise unknown("network", name, [YOMINET.name, "None for any other chain"])
    return name


_Address = Annotated[str | None, BeforeValidator(lambda value, info: checked_address(info.field_name, value))]


class Target(KeywordModel):
    """Making one checks its form, and contacts nothing."""

    rpc_url: Annotated[Any, PlainValidator(secret_urls)] = None
    """One URL, or a list of nodes of the same chain."""
    network: Annotated[str | None, BeforeValidator(_checked_network)] = None
    world: _Address = None
    account: _Address = None

    @property
    def urls(self) -> list[SecretUrl]:
        return [self.rpc_url] if isinstance(self.rpc_url, SecretUrl) else self.rpc_url or []

    def with_variables(self) -> Self:
        """What is not set is taken from the environment."""
        url, world = (os.environ.get(name, "").strip() or None for name in (URL_VARIABLE, WORLD_VARIABLE))
        world = self.world or checked_address(WORLD_VARIABLE, world)
        return self.model_copy(
            update={"rpc_url": self.rpc_url or secret_urls(url and url.split()), "world": world}
        )

    def for_keys(self, keys: dict[str, Key]) -> Self:
        """The account defaults to that of the keys."""
        account = self.account or next((key.address for key in keys.values()), None)
        return self.model_copy(update={"account": account})

    def require(self) -> None:
        if self.rpc_url and self.account:
            return
        wanted = []
        if not self.rpc_url:
            wanted.append(f"{URL_VARIABLE}, or rpc_url= (--rpc-url): the node. `kamigym devnet` starts one")
            wanted.append(f"{WORLD_VARIABLE}, or world= (--world), unless the chain is Yominet or a devnet")
            wanted.append(f'network="{YOMINET.name}" (--network), to send on Yominet with real money')
        if not self.account:
            wanted.append(
                f"{KEY_VARIABLES['operator']} or keystore= to play, or account= (--account) to watch"
            )
        raise ConfigError("Settings are missing. Set:" + "".join(f"\n  - {line}" for line in wanted))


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
