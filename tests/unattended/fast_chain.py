"""A devnet whose rivals play, on a clock that jumps, and nodes in front of it that fail on request."""

from collections import Counter

import numpy as np

from kamigym.chain.local import image
from kamigym.chain.mirror import follower
from kamigym.chain.mirror.mirror import Mirror
from kamigym.chain.rpc.registry import Registry
from kamigym.engine.call import from_call
from kamigym.population.alarms import notice_agents_in
from kamigym.sim.settings import Settings
from kamigym.sim.setup import Setup
from kamigym.sim.step_parts import run_next_visits
from kamigym.transactions.calldata import to_calldata
from kamigym.units import GAS_PRICE_WEI
from kamigym.world.state.core_rows import from_words
from kamigym.world.state.world import INTENTIONS
from tests.chain.net import Net
from tests.chain.proxy import SEND, HangUp, Proxy, Status, Yominet
from tests.contracts.support import admin_register

_MOST_CALLS = 4096


class FastChain(Net):
    """As on a fork, the rivals decide in a copy of the world, and what they did there goes to the
    contracts."""

    def __init__(self, scenario, seed):
        super().__init__(scenario, seed, history_blocks=16)
        self.base_fee_wei, self._nonces = 0, Counter()
        self._crowd, owners = Setup.build(Settings(scenario=scenario)).crowd, iter(self.accounts)
        holders = [
            int(next(owners)["owner"], 16) if account["registered"] else from_words(account["entity"])
            for account in self.start.accounts
        ]
        block = self.head()
        self.mirror = Mirror(
            self.rpc, Registry(self.rpc, image.WORLD, block), holders[0], block, moving=False
        )
        self.mirror.watch(holders=holders, kamis=self.start.kamis["index"].tolist(), everyone=True)
        self.mirror.refresh()
        self.mirror.adopt(self.start)

    def catch_up(self):
        """Returns the chain's time."""
        mirror, head = self.mirror, self.rpc.ask("eth_getBlockByNumber", "latest", False)
        block = int(head["number"], 16)
        mirror.absorb(
            follower.logs_between(self.rpc, {"address": image.WORLD}, mirror.block, block, 500), block
        )
        mirror.refresh()
        mirror.world.now = int(head["timestamp"], 16)
        return mirror.world.now

    def run_until(self, until):
        now, crowd = self.catch_up(), self._crowd.block
        world, catalog = self.mirror.world, self.mirror.catalog
        notice_agents_in(world.block, catalog.rules.block, crowd)
        world.wake_ups["at"] = np.maximum(world.wake_ups["at"], now + 1)
        plans = world.resized(catalog, rival_calls=_MOST_CALLS)
        plans.rival_transactions = 0
        while len(plans.wake_ups) and plans.wake_ups[0]["at"] < until:
            run_next_visits(plans.block, catalog.rules.block, crowd)
        world.adopt(plans, INTENTIONS)
        calls, sends = plans.rival_calls[: plans.rival_transactions], []
        self.rpc.ask("evm_setAutomine", False)
        for position, call in enumerate(calls):
            transaction, sender = from_call(call, plans, catalog), self.mirror.operator_of(call["account"])
            if to := self.mirror.registry.systems[transaction.spec.system]:
                message = {"from": sender, "to": to, "data": f"0x{to_calldata(transaction).hex()}"}
                message |= {
                    "gas": hex(10**8),
                    "gasPrice": hex(4 * GAS_PRICE_WEI),
                    "nonce": hex(self._nonces[sender]),
                }
                sends.append(("eth_sendTransaction", [message]))
                self._nonces[sender] += 1
            # Blocks are what takes anvil's time, so one ends only where a rival has waited for a cooldown.
            later = calls[position + 1 :]
            if (later["sent_at"][later["account"] == call["account"]][:1] > call["sent_at"]).any():
                self._mine(sends, int(call["sent_at"]))
        if until > now:
            self._mine(sends, until)
        self.rpc.ask("evm_setAutomine", True)

    def _mine(self, sends, at):
        self.rpc.gather([*sends, ("anvil_setNextBlockBaseFeePerGas", [hex(self.base_fee_wei)])])
        self.rpc.ask("evm_mine", at)
        sends.clear()

    @property
    def rival_transactions(self):
        return self._nonces.total()

    def redeploy(self, system):
        """The old address is left with code that reverts."""
        old, new = self.address_of(system), f"0x{0xFE << 152 | self.head():040x}"
        self.rpc.ask("anvil_setCode", new, self.rpc.ask("eth_getCode", old, "latest"))
        self.admin(admin_register(system, new))
        self.rpc.ask("anvil_setCode", old, "0x5f5ffd")


class FailingNode(Yominet):
    """`around_send(forward)` stands in for the next transaction's way to the chain."""

    def __init__(self, node_url):
        super().__init__(node_url, share=0)
        self.failure, self.frozen_at, self.around_send, self.sends = None, None, None, 0

    def serve(self, batch):
        self.batches.clear()  # or they would fill the memory
        is_send = batch[0]["method"] == SEND
        self.sends += is_send
        if self.failure:
            raise self.failure
        if self.frozen_at is not None:
            return self.accepted_and_dropped(batch) if is_send else self.replica_at(batch, self.frozen_at)
        if is_send and (around := self.around_send):
            self.around_send = None
            around(lambda: self.forward(*batch))
            raise HangUp
        return self.forward(*batch)

    def go_down(self, hangs_up=False):
        self.failure = HangUp if hangs_up else Status(503)

    def recover(self):
        self.failure = self.frozen_at = None


class OtherChain(Proxy):
    """The same blocks under another chain id. It is never behind, so only its id speaks against it."""

    def __init__(self, node_url):
        super().__init__(node_url)
        self.calls = 0

    def serve(self, batch):
        self.batches.clear()
        self.calls += sum(request["method"] in ("eth_getLogs", SEND) for request in batch)
        return self.overridden(
            batch, lambda request: request["method"] == "eth_chainId" and {"result": "0x1"}
        )
