from typing import Annotated

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from kamigym.jit.compile import array_type, entry
from kamigym.jit.pcg import PCG, seeded_pcg, up_to


@entry
def shuffle(
    pcgs: Annotated[np.ndarray, array_type(PCG)], values: Annotated[np.ndarray, array_type(np.int64)]
) -> None:
    for last in range(len(values) - 1, 0, -1):
        other = up_to(pcgs[0], last)
        values[last], values[other] = values[other], values[last]


@given(st.integers(0, 2**63 - 1), st.lists(st.integers(0, 64), max_size=8))
def test_it_shuffles_as_numpy_does(seed, sizes):
    ours, theirs = np.array([seeded_pcg(seed)], PCG), np.random.default_rng(seed)
    for values in map(np.arange, sizes):
        shuffle(ours, values)
        assert np.array_equal(values, theirs.permutation(len(values)))
