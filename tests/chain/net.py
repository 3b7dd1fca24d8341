"""A devnet for tests. It mines only for a transaction or a sleep, so that time is the test's to give."""

import functools
import time

import gymnasium as gym

from kamigym.chain.local import image
from kamigym.chain.local.devnet import CHAIN_ID, Devnet
from kamigym.chain.rpc.client import Rpc
from kamigym.chain.rpc.registry import Registry, first_address
from kamigym.ecs import ids
from kamigym.ecs.values import codec
from kamigym.sim.batch import first_world
from kamigym.sim.settings import Settings
from kamigym.sim.setup import Setup
from kamigym.transactions.calldata import to_calldata

LIVE, FORK = "KamiBench-Live-v0", "KamiBench-Fork-v0"


class Net:
    def __init__(self, scenario="default", seed=0, spaces="v0", **keywords):
        setup = Setup.build(Settings(scenario=scenario, spaces=spaces))
        self.start = first_world(setup, seed)
        self.devnet = Devnet(self.start, setup.catalog, **keywords)
        self.url = self.devnet.rpc_url
        self.accounts = self.devnet.accounts
        self.rpc = Rpc(self.devnet.rpc_url)
        self.player = self.accounts[0]
        self.rpc.ask("evm_setIntervalMining", 0)
        self.rpc.ask("evm_setAutomine", True)
        self.rpc.ask("anvil_setBlockTimestampInterval", 2)
        self.rpc.ask("anvil_autoImpersonateAccount", True)
        self.rpc.ask("anvil_mine", "0x8")
        self._registry = Registry(self.rpc, image.WORLD, "latest")
        self._base_fee = self.rpc.ask("eth_feeHistory", "0x1", "latest", [])["baseFeePerGas"][-1]
        self._mark = self.rpc.ask("evm_snapshot")

    def rewind(self):
        """Make it as new, for another test. False if that cannot be done."""
        # A transaction that is left in the pool would be mined later, or take a new one's place.
        if not self.devnet.anvil.running or any(int(n, 16) for n in self.rpc.ask("txpool_status").values()):
            return False
        assert self.rpc.ask("evm_revert", self._mark)
        self.rpc.ask("anvil_setChainId", CHAIN_ID)  # a snapshot holds none of these
        self.rpc.ask("evm_setAutomine", True)
        self.rpc.ask("anvil_setNextBlockBaseFeePerGas", self._base_fee)
        self._mark = self.rpc.ask("evm_snapshot")
        return True

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.devnet.close()

    def head(self):
        return int(self.rpc.ask("eth_blockNumber"), 16)

    def pass_time(self, seconds):
        now = int(self.rpc.ask("eth_getBlockByNumber", "latest", False)["timestamp"], 16)
        self.rpc.ask("evm_mine", now + round(seconds))

    def send(self, sender, to, data=b"", value_wei=0):
        """As another program would. The receipt."""
        fields = {"gas": hex(10**8), "gasPrice": hex(2_500_000), "value": hex(value_wei)}
        return self.rpc.ask(
            "eth_sendTransactionSync", {"from": sender, "to": to, "data": f"0x{data.hex()}", **fields}
        )

    def address_of(self, system):
        return first_address(self.rpc.gather([self._registry.system_request(system, "latest")])[0])

    def play(self, number, transaction):
        """The account's operator sends a transaction, which must succeed."""
        to = self.address_of(transaction.spec.system)
        receipt = self.send(self.accounts[number]["operator"], to, to_calldata(transaction))
        assert receipt["status"] == "0x1", transaction
        return receipt

    def admin(self, calldata):
        assert self.send(image.ADMIN, image.WORLD, calldata)["status"] == "0x1"

    def write(self, entity, **values):
        """Component names with a dot are written with an underscore. None removes a cell."""
        named = {name.replace("_", "."): value for name, value in values.items()}
        self.admin(
            image.admin_write(
                (name, entity, None if value is None else codec(name).encode(value))
                for name, value in named.items()
            )
        )

    def give(self, number, item, amount):
        owner = self.owner(number)
        self.write(
            ids.inventory(owner, item),
            type_entity="INVENTORY",
            index_item=item,
            id_inventory_owns=owner,
            value=amount,
        )

    def give_bonus(self, kami, kind, value, ending):
        registry, kami = ids.hashed("retired", kind), ids.kami(kami)
        self.write(registry, type=kind, value=value)
        links = {"id_type": ids.hashed("bonus.type", kind, kami), "id_anchor": ids.bonus_ending(ending, kami)}
        self.write(ids.hashed("bonus.instance", registry, kami, 0), id_source=registry, level=1, **links)

    def owner(self, number):
        return int(self.accounts[number]["owner"], 16)

    def balance_wei(self, address=None):
        return int(self.rpc.ask("eth_getBalance", address or self.player["operator"], "latest"), 16)

    def nonce(self):
        return int(self.rpc.ask("eth_getTransactionCount", self.player["operator"], "latest"), 16)

    def sent(self):
        """Every transaction of the player's operator, with its receipt."""
        blocks = self.rpc.gather_many(
            [("eth_getBlockByNumber", [hex(n), True]) for n in range(self.head() + 1)]
        )
        own = [
            tx for block in blocks for tx in block["transactions"] if tx["from"] == self.player["operator"]
        ]
        receipts = self.rpc.gather_many([("eth_getTransactionReceipt", [tx["hash"]]) for tx in own])
        return [tx | {"receipt": receipt} for tx, receipt in zip(own, receipts, strict=True)]

    def fees_wei(self):
        return sum(
            int(tx["receipt"]["gasUsed"], 16) * int(tx["receipt"]["effectiveGasPrice"], 16)
            for tx in self.sent()
        )

    def sleep(self, seconds, real=time.sleep):
        """In place of the env's `time.sleep`."""
        self.pass_time(seconds) if seconds >= 1 else real(seconds)

    def live(self, **keywords):
        return gym.make(LIVE, **{"rpc_url": self.url, "obs_mode": "flat"} | keywords).unwrapped

    @functools.cached_property
    def node(self):
        """The node of the player's first room."""
        return int(self.start.accounts[0]["room"])

    @property
    def last_kami(self):
        """The index of a kami of the last account."""
        return int(self.start.kamis["index"][self.start.kamis["owner"] == len(self.accounts) - 1][-1])
