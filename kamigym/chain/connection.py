"""From settings to a mirror: finding the network, the World and the account."""

import contextlib
import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from kamigym.chain.local import image
from kamigym.chain.local.devkeys import dev_key
from kamigym.chain.mirror.mirror import Mirror
from kamigym.chain.rpc import abi
from kamigym.chain.rpc.client import NoNodeError, Rpc, address_of, number
from kamigym.chain.rpc.failover import Failover
from kamigym.chain.rpc.faults import Fault, NodeError, WrongChainError
from kamigym.chain.rpc.keys import KEY_VARIABLES
from kamigym.chain.rpc.networks import YOMINET, Network, network_of
from kamigym.chain.rpc.registry import Registry, call
from kamigym.chain.rpc.target import URL_VARIABLE, Target
from kamigym.errors import ChainError, ConfigError, KamiError

_TRIES = 4
_Result = TypeVar("_Result")


def find_network(rpc: Rpc, target: Target) -> Network:
    network = network_of(number(rpc.ask("eth_chainId")))
    if target.network and target.network != network.name:
        raise WrongChainError(
            f"{rpc.url} has chain id {network.chain_id}, and {target.network} has {YOMINET.chain_id}. "
            "Check the URL, or leave out `network`."
        )
    return network


def on_first_fitting(target: Target, use: Callable[[Rpc, Network], _Result]) -> _Result:
    """With the first of the nodes that answers and is on the right chain. The others stand by."""
    if not (urls := target.urls):
        raise ConfigError(f"Name the node to read, with --rpc-url or {URL_VARIABLE}.")
    errors: list[KamiError] = []
    for first in range(len(urls)):
        rpc = Failover(urls[first:] + urls[:first]) if len(urls) > 1 else Rpc(urls[0])
        with contextlib.ExitStack() as on_failure:
            on_failure.callback(rpc.close)
            try:
                network = find_network(rpc, target)
                if isinstance(rpc, Failover):
                    rpc.start()
                result = use(rpc, network)
            except (ChainError, WrongChainError) as error:
                errors.append(error)
                continue
            on_failure.pop_all()
        for refusal in errors:
            warnings.warn(f"{refusal} Going on with {rpc.url}.", stacklevel=2)
        return result
    # The right node may be the one that is away.
    raise min(errors, key=lambda error: (isinstance(error, ConfigError), isinstance(error, NoNodeError)))


@contextlib.contextmanager
def connected(target: Target) -> Iterator[tuple[Rpc, Network]]:
    rpc, network = on_first_fitting(target, lambda *both: both)
    with contextlib.closing(rpc):
        yield rpc, network


def find_block(rpc: Rpc, network: Network, block: int | None) -> int:
    """By default the newest that every replica has."""
    head = number(rpc.ask("eth_blockNumber"))
    if block is not None and block > head + network.replica_lag_blocks:
        raise ConfigError(f"The chain has no block {block} yet: its head is {head}.")
    return max(0, head - network.replica_lag_blocks) if block is None else block


def open_mirror(
    rpc: Rpc,
    network: Network,
    target: Target,
    block: int | None = None,
    others: Sequence[str] = (),
    *,
    future_operator: str | None = None,
) -> Mirror:
    """It has read nothing yet. Without a block, it moves with the head.

    With a `future_operator`, the target may be an owner who has not registered yet.
    """
    for tries_left in reversed(range(_TRIES)):
        pinned = number(rpc.ask("eth_blockNumber")) if block is None else block
        try:
            registry = Registry(rpc, target.world or network.world or image.WORLD, pinned)
            newcomer = _find_newcomer(rpc, registry, target.account, future_operator, pinned)
            accounts = [newcomer or _find_account(rpc, registry, target.account, pinned)]
            accounts += [_find_account(rpc, registry, address, pinned) for address in others]
            break
        except NodeError as error:
            if error.fault not in (Fault.PRUNED, Fault.OTHER) or block is not None or not tries_left:
                raise
    if len(set(accounts)) < len(accounts):
        raise ConfigError("Two of these addresses belong to one account. Give each agent its own.")
    mirror = Mirror(
        rpc,
        registry,
        accounts[0],
        pinned,
        moving=block is None,
        others=accounts[1:],
        salvage_in_musu=network.salvage_in_musu,
    )
    if newcomer and future_operator:
        mirror.newcomers[0] = int(future_operator, 16)
    return mirror


def _account_of(rpc: Rpc, registry: Registry, address: str, block: int) -> int:
    """The account that the address owns or operates, or 0."""
    names = "address.owner", "cache.operator"
    registry.look_up(rpc, names, block)
    components = filter(None, map(registry.components.get, names))
    answers = rpc.gather_many([call(to, abi.get_raw([int(address, 16)]), block) for to in components])
    return next(filter(None, (int.from_bytes(abi.decode_contents(answer, 1)[0]) for answer in answers)), 0)


def _find_newcomer(rpc: Rpc, registry: Registry, owner: str | None, operator: str | None, block: int) -> int:
    """The account that this owner would get by registering. 0 if it has one."""
    if not owner or not operator or _account_of(rpc, registry, owner, block):
        return 0
    if taken := _account_of(rpc, registry, operator, block):
        raise ConfigError(
            f"{owner} has no account, and its operator {operator} belongs to that of {address_of(taken)}. "
            "Check the owner's key, or give the new account an operator of its own."
        )
    return int(owner, 16)


def _find_account(rpc: Rpc, registry: Registry, address: str | None, block: int) -> int:
    """On a devnet, None is its player."""
    if address is None and registry.world != image.WORLD:
        raise ConfigError("Say whose account it is: set `account` to its owner's or operator's address.")
    address = address or dev_key("owner", 0).address
    if account := _account_of(rpc, registry, address, block):
        return account
    raise WrongChainError(
        f"{address} neither owns nor operates an account in the World at {registry.world}. Check the "
        f"address or key. To register an account, put the owner's key in {KEY_VARIABLES['owner']}."
    )
