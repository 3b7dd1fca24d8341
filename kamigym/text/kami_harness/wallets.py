"""The tools for the two wallets, and for opening the account."""

import re

from eth_utils import to_checksum_address

from kamigym import transactions as tx
from kamigym.engine.accounts import FIRST_ROOM
from kamigym.errors import ConfigError, printable
from kamigym.text.kami_harness.caller import Caller
from kamigym.text.kami_harness.declaration import Failure, Function, Json
from kamigym.text.kami_harness.sending import LABEL, refused, send, to_eth, to_wei, unavailable


def check_label(label: str) -> None:
    if label.lower() not in ("", LABEL):
        raise ConfigError(f'There is no account {printable(label[:60])!r}. The only one is "{LABEL}".')


def recipient(to_account: str, to_address: str) -> str:
    if to_account or not re.fullmatch("0x[0-9a-fA-F]{40}", to_address):
        raise ConfigError(
            "Give to_address, as 0x and 40 hex digits. to_account would name "
            "a second account of yours, and you have one."
        )
    return to_address


def _address(number: int) -> str:
    return to_checksum_address(number.to_bytes(20))


def _operator(caller: Caller) -> str | None:
    """On a live chain the user's. Elsewhere a life without an account has none until it asks for one."""
    wallets, player = caller.player.wallets(), caller.player
    exists = (
        not player.can_rewind
        or caller.account["registered"]
        or wallets.operator_wei
        or caller.keyring.has_operator
    )
    return _address(wallets.operator) if exists and wallets.operator else None


def _needed_operator(caller: Caller) -> str:
    if operator := _operator(caller):
        return operator
    raise refused("there is no operator wallet. create_operator_wallet makes one.")


def list_accounts(caller: Caller) -> Json:
    """Your account's label and its two addresses. The owner holds ETH and buys kamis, and the operator signs
    daily play. Each pays the gas of what it signs."""
    owner = _address(caller.player.wallets().owner)
    entry = {"operator_address": _operator(caller), "owner_address": owner, "kamibots_registered": False}
    return {"accounts": {LABEL: entry}}


def _balances(caller: Caller) -> Json:
    wallets = caller.player.wallets()
    return {"operator_eth": to_eth(wallets.operator_wei), "owner_eth": to_eth(wallets.owner_wei)}


def get_gas_balance(caller: Caller, account: str = "") -> Json:
    """The ETH in your owner and operator wallets."""
    entry = {"owner_address": _address(caller.player.wallets().owner), "operator_address": _operator(caller)}
    entry |= _balances(caller) | {"owner_mainnet_eth": "0" if caller.player.can_rewind else "unavailable"}
    if not entry["operator_address"]:
        del entry["operator_address"], entry["operator_eth"]
    return {"balances": {LABEL: entry}}


def create_operator_wallet(caller: Caller, account: str) -> Json:
    """Make the operator wallet of the account "main". It starts with no ETH. register_account needs it."""
    if operator := _operator(caller):
        raise Failure(f'The account "{LABEL}" already has an operator: {operator}.')
    if not caller.player.can_rewind:
        raise unavailable(
            "making a key", "on a live chain the person who runs you supplies the operator's key"
        )
    caller.keyring.has_operator = True
    addresses = {
        "operator_address": _operator(caller),
        "owner_address": _address(caller.player.wallets().owner),
    }
    return {"account": LABEL, **addresses, "key_saved": "none is needed: this world signs for you"}


def register_account(caller: Caller, name: str) -> Json:
    """Open your game account, with a name of 1 to 15 bytes without spaces that no other has. It binds your
    operator wallet, and the owner pays the gas. You start in room 1."""
    if not 1 <= len(name.encode()) <= 15 or re.search(r"\s", name):
        raise refused("a name has 1 to 15 bytes and no spaces.")
    operator, owner = _needed_operator(caller), caller.player.wallets().owner
    return send(caller, tx.Register(operator, name)) | {
        "name": name,
        "operator_address": operator,
        "owner_address": _address(owner),
        "account_entity_id": hex(owner),
        "starting_room": FIRST_ROOM,
    }


def fund_operator(caller: Caller, amount_eth: str) -> Json:
    """Send ETH from your owner wallet to your operator, for gas. amount_eth is a decimal such as "0.002"."""
    _needed_operator(caller)
    wei = to_wei("amount_eth", amount_eth)
    receipt = send(caller, tx.FundOperator(wei))
    return receipt | {"direction": "owner->operator", "amount_eth": to_eth(wei)} | _balances(caller)


def _reserve_wei(caller: Caller) -> int:
    """A live chain's guard keeps back the gas to stop the harvests."""
    from kamigym.chain.account.reserve import reserve_wei

    return reserve_wei(caller.world, caller.player.catalog)


def withdraw_operator(caller: Caller, amount_eth: str = "all") -> Json:
    """Send ETH from your operator back to your owner wallet. "all" keeps back the gas that it must."""
    _needed_operator(caller)
    if amount_eth.strip().lower() != "all":
        wei = to_wei("amount_eth", amount_eth)
    else:
        wei = caller.player.wallets().operator_wei - caller.player.fee_limit_wei(tx.WithdrawFromOperator(1))
        wei -= 0 if caller.player.can_rewind else _reserve_wei(caller)
    if wei <= 0:
        raise refused("the operator holds no more than the gas that it must keep.")
    receipt = send(caller, tx.WithdrawFromOperator(wei))
    return receipt | {"direction": "operator->owner", "amount_eth": to_eth(wei)} | _balances(caller)


TOOLS: list[Function] = [
    *(get_gas_balance, create_operator_wallet, register_account, fund_operator, withdraw_operator),
]
