import numba
import numpy as np
from Crypto.Hash import keccak as reference_keccak
from hypothesis import given
from hypothesis import strategies as st

from kamigym.jit import keccak

words = st.binary(min_size=32, max_size=32)


@numba.njit
def compiled(rows, size_bytes, number):
    """Of five words, two are the inputs."""
    keccak.hash_pair(rows[0], rows[1], rows[2])
    keccak.hash_start(rows[3], size_bytes, rows[3])
    keccak.set_number(rows[4], number)
    return keccak.remainder(rows[0], number % (2**55 - 1) + 1), keccak.precedes(rows[0], rows[1])


def digest(data):
    return reference_keccak.new(digest_bits=256, data=data).digest()


@given(words, words, st.integers(0, 32), st.integers(0, 2**63 - 1))
def test_hashes_remainders_and_order_equal_those_of_whole_numbers(first, second, size_bytes, number):
    start = first[:size_bytes]
    data = first + second + second + start.ljust(32, b"\0") + second
    rows = np.frombuffer(bytearray(data), keccak.WORD)
    left, is_first = compiled(rows, size_bytes, number)

    assert rows[2:].tobytes() == digest(first + second) + digest(start) + number.to_bytes(32)
    assert left == int.from_bytes(first) % (number % (2**55 - 1) + 1)
    assert is_first == (first < second)
