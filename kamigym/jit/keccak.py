"""Keccak-256 for kernels, of the few short messages that the game's randomness hashes."""

from typing import Annotated, Any

import numpy as np

from kamigym.jit.compile import kernel, record_type
from kamigym.jit.memory import stack_allocator
from kamigym.jit.store import record
from kamigym.jit.wide import never_inline

WORD = record(lanes=(np.int64, 4))
"""256 bits, as the chain's 32 bytes in order. Keccak reads each eight of them little-endian."""
Word = Annotated[Any, record_type(WORD)]
new_word = stack_allocator(WORD)

_STATE = record(lanes=(np.uint64, 25), moved=(np.uint64, 25), parities=(np.uint64, 5))
_State = Annotated[Any, record_type(_STATE)]
_new_state = stack_allocator(_STATE)
_LAST_RATE_LANE = 16


def _round_constants() -> np.ndarray:
    constants, register = [0] * 24, 1
    for step in range(24 * 7):
        constants[step // 7] |= (register & 1) << (2 ** (step % 7) - 1)
        register = (register << 1 ^ (register >> 7) * 0x71) % 256
    return np.array(constants, np.uint64)


def _rotations() -> np.ndarray:
    offsets, x, y = np.zeros(25, np.uint64), 1, 0
    for step in range(24):
        offsets[x + 5 * y] = (step + 1) * (step + 2) // 2 % 64
        x, y = y, (2 * x + 3 * y) % 5
    return offsets


_ROUND_CONSTANTS, _ROTATIONS = _round_constants(), _rotations()
_DESTINATIONS = np.array([y + 5 * ((2 * x + 3 * y) % 5) for y in range(5) for x in range(5)])
_ONE, _63, _64 = np.uint64(1), np.uint64(63), np.uint64(64)


@kernel
def _permute(state: _State) -> None:
    never_inline()
    lanes, moved, parities = state.lanes, state.moved, state.parities
    for number in range(24):
        for x in range(5):
            parities[x] = lanes[x] ^ lanes[x + 5] ^ lanes[x + 10] ^ lanes[x + 15] ^ lanes[x + 20]
        for lane in range(25):
            right, turn = parities[(lane + 1) % 5], _ROTATIONS[lane]
            value = lanes[lane] ^ parities[(lane + 4) % 5] ^ (right << _ONE | right >> _63)
            moved[_DESTINATIONS[lane]] = value << turn | value >> ((_64 - turn) & _63)
        for lane in range(25):
            row = lane - lane % 5
            lanes[lane] = moved[lane] ^ (~moved[row + (lane + 1) % 5] & moved[row + (lane + 2) % 5])
        lanes[0] ^= _ROUND_CONSTANTS[number]


@kernel
def _digest(first: Word, second: Word, size_bytes: int, out: Word) -> None:
    """Of the first `size_bytes` of two words. What follows those in the last lane is zero."""
    never_inline()
    state = _new_state()
    for lane in range((size_bytes + 7) // 8):
        state.lanes[lane] = first.lanes[lane] if lane < 4 else second.lanes[lane - 4]
    state.lanes[size_bytes // 8] ^= _ONE << np.uint64(size_bytes % 8 * 8)
    state.lanes[_LAST_RATE_LANE] ^= _ONE << _63
    _permute(state)
    for lane in range(4):
        out.lanes[lane] = state.lanes[lane]


@kernel
def hash_pair(first: Word, second: Word, out: Word) -> None:
    _digest(first, second, 64, out)


@kernel
def hash_start(word: Word, size_bytes: int, out: Word) -> None:
    _digest(word, word, size_bytes, out)


@kernel
def byte_at(word: Word, position: int) -> int:
    return (word.lanes[position >> 3] >> (8 * (position & 7))) & 0xFF


@kernel
def put_number(word: Word, end: int, number: int) -> None:
    """Write a number into zeros, so that its last byte is the one before `end`."""
    while number:
        end -= 1
        word.lanes[end >> 3] |= (number & 0xFF) << (8 * (end & 7))
        number >>= 8


@kernel
def set_number(word: Word, number: int) -> None:
    for lane in range(4):
        word.lanes[lane] = 0
    put_number(word, 32, number)


@kernel
def remainder(word: Word, divisor: int) -> int:
    """For a divisor below 2**55."""
    left = 0
    for position in range(32):
        left = (256 * left + byte_at(word, position)) % divisor
    return left


@kernel
def precedes(word: Word, other: Word) -> bool:
    for position in range(32):
        if byte_at(word, position) != byte_at(other, position):
            return byte_at(word, position) < byte_at(other, position)
    return False
