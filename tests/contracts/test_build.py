import random

import pytest

from kamigym.world.rules import fixed_point
from scripts import compile_contracts
from tests.contracts.support import ARTIFACT, address

PROBE = """// SPDX-License-Identifier: MIT
pragma solidity ^0.8.30;
import {Fixed} from "maths/Fixed.sol";
contract Probe {
    function run(uint8 f, int256[] calldata x, int256[] calldata y) public pure returns (int256[] memory r) {
        r = new int256[](x.length);
        for (uint256 i; i < x.length; ++i) {
            if (f == 0) r[i] = Fixed.ln(x[i]);
            if (f == 1) r[i] = Fixed.exp(x[i]);
            if (f == 2) r[i] = Fixed.power(x[i], y[i]);
            if (f == 3) r[i] = int256(Fixed.advantage(uint256(x[i]), uint256(y[i])));
        }
    }
}
"""


def test_the_shipped_artifact_was_compiled_from_these_sources():
    assert ARTIFACT["digest"] == compile_contracts.digest(ARTIFACT), "Run scripts/compile_contracts.py."


@pytest.mark.trial
def test_the_shipped_artifact_is_a_fresh_compile():
    if compile_contracts.build() != compile_contracts.ARTIFACT.read_text():
        pytest.fail("devnet.json is out of date. Run scripts/compile_contracts.py.")


def test_the_fixed_point_functions_equal_those_on_unbounded_integers(devnet):
    maths = {
        name: text for name, text in compile_contracts.read_sources().items() if name.startswith("maths")
    }
    code = compile_contracts.solc(maths | {"Probe.sol": PROBE})["Probe"]["evm"]["deployedBytecode"]["object"]
    devnet.set_code([(address(0xABCDEF), bytes.fromhex(code))])
    draw, one, times = random.Random(0).randint, fixed_point.ONE, range(200)
    bases = [one, 2 * one, *(draw(one // 2, 2 * one) for _ in times)]
    exponents = [0, one, -one, *(draw(-70 * one, 40 * one) for _ in times)]
    cases = [
        (fixed_point.ln, [(1,), (one,), *((draw(1, 2 ** draw(1, 200)),) for _ in times)]),
        (fixed_point.exp, [(0,), *((draw(-45 * one, 130 * one),) for _ in times)]),
        (fixed_point.power, [(one, 5), (one // 2, 70 * one), *zip(bases[::-1], exponents, strict=False)]),
        (
            fixed_point.advantage,
            [(7, 7), (1, 9000), (9000, 1), *((draw(1, 400), draw(1, 400)) for _ in times)],
        ),
    ]
    for number, (function, inputs) in enumerate(cases):
        arguments = number, [given[0] for given in inputs], [given[-1] for given in inputs]
        results = devnet.view(address(0xABCDEF), "run(uint8,int256[],int256[])", "int256[]", *arguments)
        assert list(results) == [function(*given) for given in inputs], function.__name__
