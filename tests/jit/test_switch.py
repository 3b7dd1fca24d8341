from typing import Annotated

import numpy as np
import pytest

from kamigym.jit.compile import array_type, entry, kernel
from kamigym.jit.switch import switch

Numbers = Annotated[np.ndarray, array_type(np.int64)]


@kernel
def _double(numbers: Numbers, at: int) -> int:
    return 2 * numbers[at]


@kernel
def _negate(numbers: Numbers, at: int) -> int:
    return -numbers[at]


@kernel
def _clear(numbers: Numbers, at: int) -> None:
    numbers[at] = 0


@kernel
def _half(numbers: Numbers, at: int) -> float:
    return numbers[at] / 2


_choose = switch({0: _double, 1: _clear, 5: _double, 6: None}, _negate)
_mixed = switch({0: _double, 1: _half})


def _second(key: int, numbers: Numbers) -> int:
    return _choose(key, numbers, 1)


def _of_two_types(key: int, numbers: Numbers) -> float:
    return _mixed(key, numbers, 1)


def test_each_key_runs_its_own_kernel_in_python_and_compiled():
    for run in (_second, entry(_second)):
        for key, expected in {0: (14, 7), 1: (0, 0), 5: (14, 7), 6: (0, 7), 2: (-7, 7), -1: (-7, 7)}.items():
            numbers = np.array([3, 7])
            assert (run(key, numbers), numbers[1]) == expected


def test_kernels_of_different_signatures_are_refused():
    with pytest.raises(TypeError, match="differ in their signatures"):
        entry(_of_two_types)(0, np.array([3, 7]))
