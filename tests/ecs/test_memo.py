import pytest

from kamigym.ecs.cells import Cells
from kamigym.ecs.memo import Memo
from kamigym.ecs.partial import PartialCells
from kamigym.ecs.values import word

WRITES = [("id.anchor", 1, word(9)), ("id.anchor", 2, word(9)), ("value", 1, word(5))]


def values(source, anchor):
    return [source.get("value", entity) for entity in source.find("id.anchor", anchor)]


@pytest.fixture
def memo():
    memo = Memo(values)
    assert memo(Cells(WRITES), 9) == [5, 0]
    return memo


def test_the_same_answers_give_the_same_object(memo):
    assert memo(Cells(WRITES), 9) is memo(Cells([*WRITES, ("value", 3, word(1))]), 9)


@pytest.mark.parametrize(
    ("write", "anchor", "expected"),
    [
        (("value", 1, word(6)), 9, [6, 0]),
        (("value", 2, word(6)), 9, [5, 6]),
        (("id.anchor", 1, word(9)), 9, [0, 5]),
        (("id.anchor", 3, word(9)), 9, [5, 0, 0]),
        (("id.anchor", 3, word(8)), 8, [0]),
    ],
)
def test_another_answer_order_or_argument_is_read_anew(memo, write, anchor, expected):
    assert memo(Cells([*WRITES, write]), anchor) == expected


def test_all_that_was_read_is_wanted_in_one_round_and_a_reading_with_misses_is_not_kept(memo):
    memo(PartialCells(), 8)
    memo(part := PartialCells(), 9)
    assert ([*part.wanted_lists], [*part.wanted_cells["value"]]) == ([("id.anchor", 9)], [1, 2])
