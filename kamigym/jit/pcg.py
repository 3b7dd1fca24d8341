"""NumPy's default generator (PCG64) in compiled code, draw for draw."""

from typing import Annotated, Any

import numpy as np

from kamigym.jit.compile import kernel, record_type
from kamigym.jit.store import record
from kamigym.jit.wide import narrow, widen

PCG = record(high=np.int64, low=np.int64, step_high=np.int64, step_low=np.int64, spare_bits=np.int64)
Pcg = Annotated[Any, record_type(PCG)]

_MULTIPLIER_HIGH, _MULTIPLIER_LOW = 2549297995355413924, 4865540595714422341
_HALF = 2**32


def seeded_pcg(seed: int) -> tuple[int, ...]:
    """The fields of `PCG` for `np.random.default_rng(seed)`."""
    numbers = np.random.PCG64(seed).state["state"]
    words = np.frombuffer(numbers["state"].to_bytes(16) + numbers["inc"].to_bytes(16), ">i8")
    return *words.tolist(), 0


@kernel
def next_bits(pcg: Pcg) -> int:
    """64 of them, so the sign is one."""
    low = widen(np.uint64(pcg.low)) * _MULTIPLIER_LOW + np.uint64(pcg.step_low)
    pcg.high = pcg.high * _MULTIPLIER_LOW + pcg.low * _MULTIPLIER_HIGH + pcg.step_high + narrow(low >> 64)
    pcg.low = narrow(low)
    mixed, turn = np.uint64(pcg.high ^ pcg.low), (pcg.high >> 58) & 63
    return int(np.int64((mixed >> np.uint64(turn)) | (mixed << np.uint64(-turn & 63))))


@kernel
def up_to(pcg: Pcg, highest: int) -> int:
    """From 0 to `highest`, which is under 2**32, as `Generator.shuffle` draws it."""
    mask = 0
    while mask < highest:
        mask = 2 * mask + 1
    while True:
        if pcg.spare_bits:
            bits, pcg.spare_bits = pcg.spare_bits, 0
        else:
            bits = next_bits(pcg)
            pcg.spare_bits = (bits >> 32) | _HALF  # so that it is not 0
        if bits & mask <= highest:
            return bits & mask
