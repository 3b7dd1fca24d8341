from hypothesis import example, given, settings
from hypothesis import strategies as st
from numba import njit

from kamigym.jit import wide

mul_div = njit(lambda a, b, divisor: wide.mul_div(a, b, divisor))
# Every size of number is equally likely.
amounts = st.integers(0, 62).flatmap(lambda bits: st.integers(2**bits // 2, 2**bits))


@settings(max_examples=2000)
@given(amounts, amounts, amounts.filter(bool))
@example(2**62, 2**62, 1)
@example(2**55 - 1, 2**55 - 1, 2**60 - 1)
def test_mul_div_equals_unbounded_arithmetic(a, b, divisor):
    assert mul_div(a, b, divisor) == min(a * b // divisor, wide.LARGEST)
