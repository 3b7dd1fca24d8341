"""Whatever is done to a file, it works or is refused. KAMIGYM_FUZZ_EXAMPLES asks for a longer search."""

import os
import tempfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kamigym.errors import KamiError
from tests.formats.documents import unpacked
from tests.formats.table import each_format

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
fuzzing = settings(max_examples=int(os.environ.get("KAMIGYM_FUZZ_EXAMPLES", 12)))
EDGES = [
    sign * 2**bits + step for bits in (7, 15, 31, 36, 62, 63, 256) for sign in (1, -1) for step in (-1, 0)
]
NUMBERS = [*range(-4, 13), 40, 100, 255, 1000, 5000, 10**6, *EDGES]
OTHERS = [
    *(None, True, 0.5, -0.0, 1e-300, 1e300, float("nan"), float("inf")),
    *("", "x", "7", "0x5", "\0", "\ud800", "1e999999", "x" * 5000, [], {}, [[]], [1, 2], {"1": 1}, {"-1": 1}),
]


def works_or_is_refused(form, damage):
    with tempfile.TemporaryDirectory() as folder:
        given_path, path = form.copy(Path(folder))
        damage(path)
        before = path.read_bytes()
        try:
            form.use(given_path)
        except KamiError as error:
            assert given_path.name in str(error)
            assert path.read_bytes() == before


def with_other_bytes(data, random):
    start = random.randrange(len(data))
    stop = start + random.choice([1, 1, 8, 500])
    return random.choice(
        [
            data[:start],
            data[:start] + bytes([data[start] ^ 1 << random.randrange(8)]) + data[start + 1 :],
            data[:start] + random.randbytes(stop - start) + data[stop:],
            data[:start] + bytes(stop - start) + data[stop:],
            data[:start] + data[stop:],
            data[:stop] + data[start:],
        ]
    )


def other_array(array, random):
    if array.size and random.random() < 0.85:
        number = random.choice([*NUMBERS, np.nan, np.inf] if array.dtype.kind == "f" else NUMBERS)
        array = array.copy()
        with np.errstate(all="ignore"):
            array.flat[random.randrange(array.size)] = np.array(float(number)).astype(array.dtype)
        return array
    flat = array.ravel()
    return random.choice([flat[:0], flat[1:], array[None], array.astype(float) + 0.5, array.astype("U3")])


def change_one_part(document, random):
    """Each level is left by a random key, so that a small section is met as often as a large one."""
    key = random.choice([*(document if isinstance(document, dict) else range(len(document)))])
    part, chance = document[key], random.random()
    if isinstance(part, dict | list) and part and chance < 0.9:
        change_one_part(part, random)
    elif (chance := random.random()) < 0.08:
        del document[key]
    elif isinstance(part, np.ndarray):
        document[key] = other_array(part, random)
    elif chance < 0.16 and isinstance(document, list):
        document.append(part)
    else:
        document[key] = random.choice(NUMBERS if type(part) is int and chance < 0.8 else NUMBERS + 2 * OTHERS)


@each_format()
@fuzzing
@given(random=st.randoms(use_true_random=True), unpack=st.booleans())
def test_other_bytes_work_or_are_refused(form, random, unpack):
    def damage(path):
        path.write_bytes(with_other_bytes(unpacked(path) if unpack else path.read_bytes(), random))

    works_or_is_refused(form, damage)


@each_format()
@fuzzing
@given(random=st.randoms(use_true_random=True))
def test_another_value_works_or_is_refused(form, random):
    def damage(path):
        document = form.syntax.load(path)
        change_one_part(document, random)
        form.syntax.dump(document, path)

    works_or_is_refused(form, damage)
