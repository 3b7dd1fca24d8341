"""Where the World's components and systems are. Upgrades move them, so no address is ever stored."""

from collections.abc import Iterable
from typing import Any

from kamigym.chain.rpc import abi
from kamigym.chain.rpc.client import Request, Rpc, address_of, number
from kamigym.chain.rpc.faults import Fault, NodeError, WrongChainError
from kamigym.ecs import ids
from kamigym.transactions import KINDS

ALLOWANCE = "token.allowance"
_FOLLOWED = (
    *("block.reveal", "id.holder", "id.trade.owns", "id.token.withdraw.owns", "index.kami.listing"),
    *("state", "keys", "values", "index.item", "value", ALLOWANCE),
)
"""Their events tell of commits, trades, receipts and listings, so they are looked up before they are read."""


def call(to: str, data: str, block: int | str) -> Request:
    return "eth_call", [{"to": to, "data": data}, block if isinstance(block, str) else hex(block)]


def first_address(answer: Any) -> str | None:
    return next(map(address_of, abi.decode_entities(answer)), None)


class Registry:
    """An address is None where nothing is deployed."""

    def __init__(self, rpc: Rpc, world: str, block: int | str) -> None:
        self.world, self._systems_are_stale = world, True
        self.components: dict[str, str | None] = {}
        self.systems: dict[str, str | None] = {}
        self.names: dict[int, str] = {}
        """Of the components that have been looked up, by id."""
        views = [call(world, abi.selector(view), block) for view in ("components()", "systems()")]
        answers = rpc.gather(views, keep=[Fault.REVERT])
        if any(isinstance(answer, NodeError) or len(str(answer)) != len(abi.topic(0)) for answer in answers):
            raise WrongChainError(
                f"There is no game World at {world} on this chain. Check `world` or KAMIGYM_WORLD."
            )
        self._components, self._systems = (address_of(number(answer)) for answer in answers)

    @property
    def missing_systems(self) -> frozenset[str]:
        return frozenset(name for name, address in self.systems.items() if address is None)

    def system_request(self, name: str, block: int | str) -> Request:
        return call(self._systems, abi.find(ids.hashed(name)), block)

    def look_up(self, rpc: Rpc, components: Iterable[str], block: int) -> None:
        """One round trip if a component is new, and the first time for the systems."""
        components = [
            name for name in dict.fromkeys([*components, *_FOLLOWED]) if name not in self.components
        ]
        systems = sorted({kind.spec.system for kind in KINDS} - {""}) if self._systems_are_stale else []
        requests = [call(self._components, abi.find(abi.component_id(name)), block) for name in components]
        requests += [self.system_request(name, block) for name in systems]
        addresses = [*map(first_address, rpc.gather_many(requests))]
        self.components.update(zip(components, addresses, strict=False))
        self.systems.update(zip(systems, addresses[len(components) :], strict=True))
        self._systems_are_stale = False
        self.names.update({abi.component_id(name): name for name in components})

    def follow(self, changes: abi.Changes) -> bool:
        """Take note of upgrades. True if a component has moved, so that what was read from it is void."""
        if changes.systems:
            moved = {name: changes.systems.get(ids.hashed(name)) for name in self.systems}
            self.systems.update({name: address_of(address) for name, address in moved.items() if address})
        return not self.names.keys().isdisjoint(changes.components)

    def forget(self) -> None:
        self.components.clear()
        self._systems_are_stale = True
