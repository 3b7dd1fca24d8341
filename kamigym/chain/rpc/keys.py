"""Private keys. They come from the environment or a keystore, and leave only as signatures."""

import getpass
import json
import os
import re
import sys
from typing import Any

from eth_account import Account
from eth_account.datastructures import SignedTransaction

from kamigym.errors import ConfigError
from kamigym.files import read_text, user_path
from kamigym.units import GAS_PRICE_WEI

KEY_VARIABLES = {"owner": "KAMIGYM_OWNER_KEY", "operator": "KAMIGYM_OPERATOR_KEY"}
PASSWORD_VARIABLE = "KAMIGYM_KEYSTORE_PASSWORD"
_MAX_KEYSTORE_BYTES = 2**16


class Key:
    __slots__ = ("_account", "address")

    def __init__(self, secret: bytes) -> None:
        self._account = Account.from_key(secret)
        self.address: str = self._account.address.lower()

    def __repr__(self) -> str:
        return f"Key(for {self.address})"

    def __reduce__(self) -> Any:
        raise ConfigError("An env that holds a key cannot be pickled or copied. Use its twin().")

    def sign(self, message: dict[str, Any], chain_id: int, tip_wei: int) -> SignedTransaction:
        """`message` has the `to`, `data`, `value`, `nonce` and `gas` of JSON-RPC."""
        fees = {"maxPriorityFeePerGas": tip_wei, "maxFeePerGas": GAS_PRICE_WEI}
        to = bytes.fromhex(message["to"][2:])  # as text, it would need its checksum
        return self._account.sign_transaction(message | fees | {"to": to, "chainId": chain_id})


def _from_variable(name: str) -> Key | None:
    """Never held in a local of a frame that raises, where a debugger's traceback would show it."""
    digits = re.fullmatch("(?:0[xX])?([0-9a-fA-F]{64})", os.environ[name].strip().strip("\"'"))
    try:
        return Key(bytes.fromhex(digits[1])) if digits and int(digits[1], 16) else None
    except ValueError:
        return None


def _decrypt(keystore: Any, name: str) -> Key | None:
    password = os.environ.get(PASSWORD_VARIABLE)
    try:
        password = getpass.getpass(f"Password of {name}: ") if password is None else password
        return Key(bytes(Account.decrypt(keystore, password)))
    except (ValueError, KeyError, TypeError, AttributeError, NotImplementedError, EOFError):
        return None


def _from_keystore(name: Any) -> Key:
    path = user_path(name)
    try:
        keystore = json.loads(read_text(path, _MAX_KEYSTORE_BYTES))
    except json.JSONDecodeError:
        keystore = None
    if not isinstance(keystore, dict) or not {"crypto", "Crypto"} & keystore.keys():
        del keystore
        raise ConfigError(f"{path} is not an encrypted JSON keystore. `cast wallet import` makes one.")
    if PASSWORD_VARIABLE not in os.environ and not (sys.stdin and sys.stdin.isatty()):
        raise ConfigError(f"There is no terminal to ask for the password of {path}. Set {PASSWORD_VARIABLE}.")
    key = _decrypt(keystore, path.name)
    if key is None:
        raise ConfigError(f"Cannot open {path}: the password is wrong, or the file is damaged.")
    return key


def has_keys(keystores: tuple[Any, ...]) -> bool:
    return bool(keystores) or any(os.environ.get(name, "").strip() for name in KEY_VARIABLES.values())


def load_keys(keystores: tuple[Any, ...]) -> dict[str, Key]:
    """By where each came from: "owner", "operator", or the name of a keystore."""
    keys = {}
    for role, variable in KEY_VARIABLES.items():
        if os.environ.get(variable, "").strip():
            key = _from_variable(variable)
            if key is None:
                raise ConfigError(f"{variable} must be a private key: 64 hex digits, with or without 0x.")
            keys[role] = key
    return keys | {f"the keystore {name}": _from_keystore(name) for name in keystores}
