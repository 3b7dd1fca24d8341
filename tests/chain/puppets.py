"""Stand-ins for the systems that the devnet lacks. Each does what the test has scripted for the next call."""

import functools

import eth_abi

from kamigym.chain.local import image
from kamigym.ecs import ids
from kamigym.ecs.values import word
from kamigym.transactions import KINDS
from kamigym.transactions.calldata import to_calldata
from scripts import compile_contracts
from tests.contracts.support import admin_register

_SCRIPT, _FIRST = 0x5C << 152, 0x5D << 152
_SOURCE = f"""// SPDX-License-Identifier: MIT
pragma solidity ^0.8.30;
contract Puppet {{
    struct Script {{ address signer; bytes data; uint256 value; uint256 payout; bytes[] calls; bytes sale; }}
    event WorldEvent(string indexed identifier, uint8[] schema, bytes value);
    fallback() external payable {{
        Script memory script = abi.decode(address({_SCRIPT}).code, (Script));
        require(msg.sender == script.signer, "wrong signer");
        require(keccak256(msg.data) == keccak256(script.data), "wrong calldata");
        require(msg.value == script.value, "wrong value");
        for (uint256 i; i < script.calls.length; ++i) {{
            (bool success,) = address({int(image.WORLD, 16)}).call(script.calls[i]);
            require(success, "bad write");
        }}
        if (script.sale.length > 0) emit WorldEvent("NEWBIE_VENDOR_BUY", new uint8[](3), script.sale);
        payable(msg.sender).transfer(script.payout);
    }}
    receive() external payable {{}}
}}
"""
SYSTEMS = {
    name: f"0x{address:040x}"
    for address, name in enumerate(sorted({kind.spec.system for kind in KINDS} - {""}), _FIRST)
}
_WRITE = ids.keccak(b"write(uint8,uint256,bytes)")[:4]


@functools.cache
def _code():
    return (
        "0x" + compile_contracts.solc({"Puppet.sol": _SOURCE})["Puppet"]["evm"]["deployedBytecode"]["object"]
    )


def install(rpc, admin, systems=SYSTEMS):
    """`admin` sends calldata to the World."""
    for name in systems:
        rpc.gather(
            [("anvil_setCode", [SYSTEMS[name], _code()]), ("anvil_setBalance", [SYSTEMS[name], hex(10**20)])]
        )
        admin(admin_register(name, SYSTEMS[name]))


def script(rpc, transaction, account, signer, writes=(), payout_wei=0, price_wei=0):
    """Any other call reverts. `price_wei` is for the vendor's event."""
    calls = [
        _WRITE
        + eth_abi.encode(["uint8", "uint256", "bytes"], [image._columns()[name], entity, content or b""])
        for name, entity, content in writes
    ]
    sale = word(account) + word(transaction.kami) + word(price_wei) if price_wei else b""
    fields = (
        signer,
        to_calldata(transaction, account),
        getattr(transaction, "value_wei", 0),
        payout_wei,
        calls,
        sale,
    )
    code = eth_abi.encode(["(address,bytes,uint256,uint256,bytes[],bytes)"], [fields])
    rpc.ask("anvil_setCode", f"0x{_SCRIPT:040x}", f"0x{code.hex()}")
