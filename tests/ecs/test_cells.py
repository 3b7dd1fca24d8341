import pytest

from kamigym.ecs import ids
from kamigym.ecs.cells import Cells, Watched
from kamigym.ecs.values import codec, word


def test_ids_equal_those_on_chain():
    assert ids.hashed("component.value") == 0xB25EA67B55901DB62E4B14311A8C1AB178FEC3948B4B493A711970A50AA2A2E1
    assert ids.kami(1) == 0x7486F43F6A328FE1AFE24936AAD7C60680F9A77B20D12AC45B8C6C56A5F018BA
    assert ids.harvest(ids.kami(1)) == 0x75B4881ED11A8BAD18139E939490CDF43A8FF1B7E2C83955175A8DF5C64C9962
    assert ids.inventory(1, 1) == 0x1ADFE7D32E0E3CB1CF6685A2A52F5FAB76F27F912362EC9395DCFA10642AAA9B


def test_a_negative_stat_fills_only_the_low_half_of_its_lane():
    raw = codec("stat.health").encode((90, -1, 0, 7))
    assert raw.hex() == "000000000000005a00000000ffffffff00000000000000000000000000000007"


@pytest.mark.parametrize(
    ("component", "value"),
    [("name", "Giant\u2019s Palm" * 4), ("exits", (1, 2**32 - 1)), ("balance", -5), ("location", (-1, 2, 3))],
)
def test_values_survive_encoding(component, value):
    assert codec(component).decode(codec(component).encode(value)) == value


def test_the_last_entity_of_a_list_fills_a_gap():
    cells = Cells(("id.anchor", entity, word(9)) for entity in (1, 2, 3, 4))
    cells.write("id.anchor", 2, None)
    cells.write("id.anchor", 1, word(9))
    assert list(cells.find("id.anchor", 9)) == [3, 4, 1]


def test_a_watcher_notices_only_real_changes_to_what_was_read():
    watched = Watched(Cells([("value", 1, word(5))]))
    watched.get("value", 1)
    watched.find("id.anchor", 9)

    writes = [("value", 1, word(6)), ("id.anchor", 7, word(9)), ("value", 1, word(5)), ("value", 2, word(6))]
    assert [watched.is_touched_by(write) for write in writes] == [True, True, False, False]
