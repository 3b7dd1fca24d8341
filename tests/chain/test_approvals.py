"""Token approvals, on stand-ins for a token and for the systems that take it."""

import functools

import eth_abi
import pytest

from kamigym.chain.local import image
from kamigym.chain.rpc import abi
from kamigym.ecs import ids
from kamigym.transactions import Deposit, OfferForAnyKamis, OfferForKami
from scripts import compile_contracts
from tests.contracts.support import admin_register

TOKEN, TAKER, MARKET, VAULT = (f"0x{0x7E << 152 | number:040x}" for number in range(4))
SOURCE = f"""// SPDX-License-Identifier: MIT
pragma solidity ^0.8.30;
contract Token {{
    mapping(address => mapping(address => uint256)) public allowance;
    function approve(address spender, uint256 amount) external {{ allowance[msg.sender][spender] = amount; }}
    function take(address owner, address spender, uint256 amount) external {{
        require(allowance[owner][spender] >= amount, "not approved");
        allowance[owner][spender] -= amount;
    }}
}}
contract Taker {{
    address spender;
    function setSpender(address given) external {{ spender = given; }}
    function deposit(uint32, uint256 shards) external {{
        Token(address({int(TOKEN, 16)})).take(msg.sender, spender, shards * 1e13);
    }}
    fallback() external {{}}
}}
"""


@functools.cache
def codes():
    compiled = compile_contracts.solc({"Token.sol": SOURCE})
    return {name: "0x" + compiled[name]["evm"]["deployedBytecode"]["object"] for name in ("Token", "Taker")}


def call(signature, *addresses):
    return abi.selector(signature) + eth_abi.encode(["address"] * len(addresses), addresses).hex()


@pytest.fixture
def approved(net, attach, monkeypatch):
    """Gives a function from a spender to what the owner lets it take. None is the portal's."""
    monkeypatch.setenv("KAMIGYM_OWNER_KEY", net.player["owner_key"])
    net.rpc.ask("anvil_setBalance", net.player["owner"], hex(10**16))
    for address, name in ((TOKEN, "Token"), (TAKER, "Taker"), (MARKET, "Taker")):
        net.rpc.ask("anvil_setCode", address, codes()[name])
    for kind, address in ((Deposit, TAKER), (OfferForKami, MARKET)):
        net.admin(admin_register(kind.spec.system, address))
    net.write(ids.indexed("registry.item", 103), token_address=int(TOKEN, 16), scale=5)
    net.write(ids.hashed("is.config", "KAMI_MARKET_VAULT"), value=int(VAULT, 16))
    portals = attach(dry_run=True).account.mirror.registry.components["token.allowance"]
    net.send(image.ADMIN, TAKER, bytes.fromhex(call("setSpender(address)", portals)[2:]))

    def approved(spender):
        data = call("allowance(address,address)", net.player["owner"], spender or portals)
        return int(net.rpc.ask("eth_call", {"to": TOKEN, "data": data}, "latest"), 16)

    return approved


def test_a_deposit_is_approved_only_if_allowed_and_for_its_exact_amount(net, attach, approved):
    with attach() as env:
        assert "allow=['approve']" in env.submit(Deposit(103, 50))[4]["reason"]
    assert (
        "would first send Approve"
        in attach(allow="approve", dry_run=True).submit(Deposit(103, 50))[4]["reason"]
    )
    env = attach(allow="approve")
    assert "Limits.wei_per_day leaves" in env.submit(Deposit(103, 600))[4]["reason"]
    assert (env.submit(Deposit(103, 50))[4]["status"], approved(None)) == ("success", 0)
    rows = env.account.journal.rows()
    assert [(row["origin"], row["status"]) for row in rows] == [("approval", "success"), ("agent", "success")]
    assert env.statement().gas_wei == 10**16 - net.balance_wei(net.player["owner"])


def test_each_bid_adds_its_price_to_the_approval_of_the_vault(net, attach, approved):
    env = attach(allow=["approve", "offer_for_kami", "offer_for_any_kamis"])
    bids = OfferForKami(net.last_kami, 10**15), OfferForAnyKamis(10**14, 3)
    found = [(env.submit(bid)[4]["status"], approved(VAULT)) for bid in bids]
    assert found == [("success", 10**15), ("success", 13 * 10**14)]
