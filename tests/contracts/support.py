"""A devnet on an anvil, with just enough of a client to test it."""

import http.client
import json
from collections import defaultdict
from dataclasses import dataclass
from importlib import resources

import eth_abi
from eth_abi.grammar import parse

from kamigym.chain.local import image
from kamigym.chain.local.anvil import Anvil
from kamigym.ecs import ids
from kamigym.ecs.values import PREFIX
from kamigym.transactions.calldata import to_calldata

BLOCK_GAS = 10**9
FLAGS = (
    "--no-mining",  # anvil's own miner can lose a transaction that follows an evm_revert
    *("--auto-impersonate", "--no-request-size-limit", "--prune-history"),
    *("--gas-price", "0", "--base-fee", "0", "--gas-limit", str(BLOCK_GAS), "--disable-min-priority-fee"),
)
VALUE_SET = ids.hashed("ComponentValueSet(uint256,address,uint256,bytes)")
VALUE_REMOVED = ids.hashed("ComponentValueRemoved(uint256,address,uint256)")
WORLD_EVENT = ids.hashed("WorldEvent(string,uint8[],bytes)")
ARTIFACT = json.loads((resources.files("kamigym.chain.local") / "data" / "devnet.json").read_text())
COMPONENT_IDS = {
    name: ids.hashed(name if name.startswith(("world", "components")) else PREFIX + name)
    for name in ARTIFACT["components"]
}
NAMES = {identity: name for name, identity in COMPONENT_IDS.items()}


def unhex(text):
    return bytes.fromhex(text[2:])


def address(number):
    return f"0x{number:040x}"


def calldata(signature, *values):
    types = (
        [part.to_type_str() for part in parse(signature[signature.index("(") :]).components] if values else []
    )
    return ids.keccak(signature.encode())[:4] + eth_abi.encode(types, values)


def admin_register(name, new_address):
    """Calldata from ADMIN to WORLD that moves a system or a component, whose prefix may be left out."""
    identity = (COMPONENT_IDS.get(name) or ids.hashed(name)).to_bytes(32)
    is_system = name.startswith("system.")
    return calldata("adminRegister(bool,bytes,address)", is_system, identity, new_address.lower())


def reason(data):
    """Revert data in the recordings' words."""
    if data[:4] == bytes.fromhex("08c379a0"):
        return eth_abi.decode(["string"], data[4:])[0]
    if data[:4] == bytes.fromhex("4e487b71"):
        return f"Panic({int.from_bytes(data[4:]):#x})"
    return data.hex()


@dataclass
class Outcome:
    revert: str | None
    gas: int
    logs: list

    @property
    def writes(self):
        """In order, with empty content for a removal."""
        return [
            (NAMES[int(log["topics"][1], 16)], int(log["topics"][3], 16), unhex(log["data"])[64:])
            for log in self.logs
            if int(log["topics"][0], 16) in (VALUE_SET, VALUE_REMOVED) and log["address"] == image.WORLD
        ]

    @property
    def events(self):
        """The hash of the identifier, the schema and the fields."""
        return [
            (int(log["topics"][1], 16), *eth_abi.decode(["uint8[]", "bytes"], unhex(log["data"])))
            for log in self.logs
            if int(log["topics"][0], 16) == WORLD_EVENT
        ]


class Devnet:
    """Its clock stands at `now`."""

    def __init__(self, now, *flags):
        self.now = now
        self.node = Anvil(*(flags or (*FLAGS, "--timestamp", str(now))))
        self._connection = http.client.HTTPConnection(self.node.url.removeprefix("http://"), timeout=120)
        self._addresses = {}

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._connection.close()
        self.node.close()

    def ask(self, method, *params):
        request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        self._connection.request(
            "POST", "/", json.dumps(request).encode(), {"Content-Type": "application/json"}
        )
        return json.load(self._connection.getresponse())

    def rpc(self, method, *params):
        answer = self.ask(method, *params)
        assert "error" not in answer, (method, answer)
        return answer["result"]

    def set_code(self, codes):
        for place, code in codes:
            self.rpc("anvil_setCode", place, f"0x{code.hex()}")

    def load(self, cells):
        self.set_code(image.contract_code().items())
        self.set_code(image.cell_code(cells))
        return self

    def view(self, to, signature, returns, *values):
        result = self.rpc("eth_call", {"to": to, "data": f"0x{calldata(signature, *values).hex()}"}, "latest")
        return eth_abi.decode([returns], unhex(result))[0]

    def registered(self, name):
        """The addresses that the registry has for a system or a component."""
        is_system = name.startswith("system.")
        registry = self.view(image.WORLD, "systems()" if is_system else "components()", "address")
        identity = ids.hashed(name) if is_system else COMPONENT_IDS.get(name, ids.hashed(PREFIX + name))
        return [*map(address, self.view(registry, "getEntitiesWithValue(uint256)", "uint256[]", identity))]

    def address_of(self, name):
        if name not in self._addresses:
            (self._addresses[name],) = self.registered(name)
        return self._addresses[name]

    def read(self, keys):
        entities = defaultdict(list)
        for name, entity in keys:
            entities[name].append(entity)
        return {
            (name, entity): content
            for name, wanted in entities.items()
            for entity, content in zip(
                wanted, self.view(self.address_of(name), "getRaw(uint256[])", "bytes[]", wanted), strict=True
            )
        }

    def find(self, name, content):
        return list(self.view(self.address_of(name), "getEntitiesWithValue(bytes)", "uint256[]", content))

    def send(self, sender, to, data, gas=BLOCK_GAS // 2):
        message = {"from": sender, "to": to, "data": f"0x{data.hex()}", "gas": hex(gas), "gasPrice": "0x0"}
        self.rpc("evm_setNextBlockTimestamp", self.now)
        sent = self.rpc("eth_sendTransaction", message)
        self.rpc("evm_mine")
        receipt = self.rpc("eth_getTransactionReceipt", sent)
        revert = None
        if receipt["status"] == "0x0":  # nothing has changed, so a call in that block fails alike
            error = self.ask("eth_call", message, "latest")["error"]
            revert = reason(unhex(error["data"])) if "data" in error else error["message"]
        return Outcome(revert, int(receipt["gasUsed"], 16), receipt["logs"])

    def play(self, sender, transaction):
        to = self.address_of(transaction.spec.system)
        return self.send(address(sender), to, to_calldata(transaction), gas_limit(transaction))

    def write(self, writes):
        outcome = self.send(image.ADMIN, image.WORLD, image.admin_write(writes))
        assert outcome.revert is None, outcome.revert
        return outcome


def gas_limit(transaction):
    entries = len(getattr(transaction, "kamis", getattr(transaction, "items", ())))
    return transaction.spec.gas.limit + transaction.spec.gas.limit_per_extra * max(entries - 1, 0)
