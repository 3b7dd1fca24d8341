"""Transactions to and from the bytes that the game's systems take."""

import functools
from typing import Any, NamedTuple

import eth_abi
from eth_abi.exceptions import DecodingError

from kamigym.ecs import ids
from kamigym.errors import ConfigError
from kamigym.transactions import KINDS, Transaction, WalletTransfer
from kamigym.transactions.arguments import HASHED, Argument, EntityId, Meaning
from kamigym.transactions.base import arguments_of

__all__ = ["from_calldata", "to_calldata"]

_SELECTOR_BYTES = 4


class UnknownCallError(ConfigError):
    """The calldata is for a system or function that no transaction here stands for."""


class _Overload(NamedTuple):
    """One of the functions through which a kind of transaction can be sent."""

    kind: type[Transaction]
    signature: str
    allow_failure: bool = False

    @property
    def selector(self) -> bytes:
        return ids.keccak(self.signature.encode())[:_SELECTOR_BYTES]

    @property
    def wraps_arguments(self) -> bool:
        return self.signature.endswith("(bytes)")


def _abi_types(kind: type[Transaction]) -> list[str]:
    return [argument.abi_type for argument in arguments_of(kind).values()]


def _forms(kind: type[Transaction]) -> list[_Overload]:
    """The form that kamigym sends comes first."""
    function, parameters = kind.spec.function, f"({','.join(_abi_types(kind))})"
    forms = [_Overload(kind, function + parameters)]
    if function == "executeTyped":
        forms.append(_Overload(kind, "execute(bytes)"))
    if hasattr(kind, "allow_failure"):
        single = function == "executeTyped"
        signature = "executeAllowFailure(bytes)" if single else f"{function}AllowFailure{parameters}"
        forms.append(_Overload(kind, signature, allow_failure=True))
    return forms


@functools.cache
def _forms_by_selector() -> dict[tuple[str, bytes], _Overload]:
    return {(kind.spec.system, form.selector): form for kind in KINDS for form in _forms(kind)}


def _to_chain(argument: Argument, value: Any, account: int | None) -> Any:
    if isinstance(value, tuple):
        return [_to_chain(argument, entry, account) for entry in value]
    if isinstance(value, EntityId) or argument.meaning not in HASHED:
        return value
    if argument.meaning is Meaning.SCAVENGED_NODE:
        return ids.scavenge_bar(value)
    if argument.meaning is Meaning.OWN_QUEST:
        if account is None:
            raise ConfigError("On chain a quest is named with its account. Pass `account`.")
        return ids.quest_instance(value, account)
    return ids.kami(value) if argument.meaning is Meaning.KAMI else ids.harvest(ids.kami(value))


def _from_chain(argument: Argument, value: Any, account: int | None) -> Any:
    if isinstance(value, tuple):
        return tuple(_from_chain(argument, entry, account) for entry in value)
    if argument.meaning not in HASHED:
        return value
    if argument.meaning in (Meaning.KAMI, Meaning.HARVEST):
        return ids.kami_index(value, of_harvest=argument.meaning is Meaning.HARVEST) or EntityId(value)
    indices = ids.ROOM_INDICES
    if argument.meaning is Meaning.OWN_QUEST:
        indices = range(0) if account is None else ids.QUEST_INDICES
    return next((index for index in indices if _to_chain(argument, index, account) == value), EntityId(value))


def to_calldata(transaction: Transaction, account: int | None = None) -> bytes:
    """The bytes to send to the system `transaction.spec.system`. A quest's id depends on the `account`."""
    kind = type(transaction)
    if isinstance(transaction, WalletTransfer):
        return b""
    if not kind.spec.system:
        raise ConfigError(f"{kind.__name__} sends nothing, so it has no calldata.")
    allow_failure = getattr(transaction, "allow_failure", False)
    form = next(form for form in _forms(kind) if form.allow_failure == allow_failure)
    values = [
        _to_chain(argument, getattr(transaction, name), account)
        for name, argument in arguments_of(kind).items()
    ]
    data = eth_abi.encode(_abi_types(kind), values)
    return form.selector + (eth_abi.encode(["bytes"], [data]) if form.wraps_arguments else data)


def from_calldata(system: str, calldata: bytes, account: int | None = None) -> Transaction:
    """The transaction that `calldata` is when it is sent to `system`, such as "system.pool"."""
    selector, data = calldata[:_SELECTOR_BYTES], calldata[_SELECTOR_BYTES:]
    form = _forms_by_selector().get((system, selector)) if system else None
    if form is None:
        raise UnknownCallError(f"No transaction stands for function 0x{selector.hex()} of {system!r}.")
    try:
        if form.wraps_arguments:
            (data,) = eth_abi.decode(["bytes"], data)
        values = eth_abi.decode(_abi_types(form.kind), data)
    except (DecodingError, OverflowError, UnicodeDecodeError) as error:
        raise ConfigError(f"The calldata does not fit {form.signature} of {system}: {error}") from None
    arguments = arguments_of(form.kind).items()
    fields = {
        name: _from_chain(kind, value, account) for (name, kind), value in zip(arguments, values, strict=True)
    }
    return form.kind(**fields, **({"allow_failure": True} if form.allow_failure else {}))
