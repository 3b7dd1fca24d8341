"""A random stream whose whole state is one integer (SplitMix64), so it can live inside a world."""

from typing import Annotated, Any

import numpy as np

from kamigym.jit.compile import kernel, record_type
from kamigym.jit.store import record

STREAM = record(state=np.int64)
Stream = Annotated[Any, record_type(STREAM)]

_INCREMENT = 0x9E3779B97F4A7C15 - 2**64


@kernel
def scramble(value: int) -> int:
    """A well-mixed, non-negative 63-bit function of `value`."""
    mixed = np.uint64(value)
    mixed = (mixed ^ (mixed >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ (mixed >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return int(np.int64((mixed ^ (mixed >> np.uint64(31))) >> np.uint64(1)))


@kernel
def bits(stream: Stream) -> int:
    """63 random bits."""
    stream.state += _INCREMENT
    return scramble(stream.state)


@kernel
def uniform(stream: Stream) -> float:
    """A number in [0, 1)."""
    return (bits(stream) >> 10) * 2.0**-53


@kernel
def between(stream: Stream, low: int, high: int) -> int:
    """An integer from `low` to `high`, both included."""
    return low + int(uniform(stream) * (high - low + 1))
