import dataclasses
import gzip
import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kamigym import ConfigError
from kamigym import transactions as tx
from kamigym.ecs import ids
from kamigym.transactions.arguments import HASHED, EntityId, Meaning
from kamigym.transactions.base import Verb, arguments_of
from kamigym.transactions.calldata import UnknownCallError, from_calldata, to_calldata

SENT = [kind for kind in tx.KINDS if kind.spec.system]
UNRECORDED = {Verb.BUY_FIRST_KAMI, *range(Verb.SACRIFICE, len(Verb))}
ACCOUNT = 0xA11CE
EXCERPTS = Path(__file__).parents[1] / "replay" / "excerpts"


def values_of(argument):
    if argument.meaning in HASHED:
        highest = {Meaning.OWN_QUEST: ids.QUEST_INDICES[-1], Meaning.SCAVENGED_NODE: ids.ROOM_INDICES[-1]}
        one = st.integers(1, highest.get(argument.meaning, ids.MAX_KAMI_INDEX)) | st.integers(
            2**32, 2**256 - 1
        ).map(EntityId)
    elif argument.meaning is Meaning.ADDRESS:
        one = st.binary(min_size=20, max_size=20).map(lambda raw: f"0x{raw.hex()}")
    elif argument.meaning in (Meaning.TEXT, Meaning.SLOT):
        one = st.text()
    else:
        one = st.integers(0, 2 ** (32 if argument.abi_type.startswith("uint32") else 256) - 1)
    return st.lists(one, max_size=12) if argument.is_list else one


@pytest.mark.parametrize("kind", SENT)
@settings(max_examples=25)
@given(data=st.data())
def test_every_verb_survives_calldata(kind, data):
    fields = {name: values_of(argument) for name, argument in arguments_of(kind).items()}
    if hasattr(kind, "allow_failure"):
        fields["allow_failure"] = st.booleans()
    transaction = data.draw(st.builds(kind, **fields))

    assert from_calldata(kind.spec.system, to_calldata(transaction, ACCOUNT), ACCOUNT) == transaction


def kinds_whose_bytes_come_back(paths):
    systems, kinds = {kind.spec.system for kind in SENT}, set()
    for path in paths:
        for line in map(json.loads, gzip.decompress(path.read_bytes()).splitlines()):
            if line.get("system") in systems:
                recorded = bytes.fromhex(line["calldata"][2:])
                transaction = from_calldata(line["system"], recorded)
                assert to_calldata(transaction) == recorded
                kinds.add(type(transaction))
    return kinds


def test_calldata_equals_the_bytes_of_the_excerpts():
    assert len(kinds_whose_bytes_come_back(EXCERPTS.glob("*.gz"))) >= 30


def test_calldata_equals_the_recorded_bytes_for_every_recorded_verb(reference):
    recorded = {kind for kind in SENT if kind.spec.verb not in UNRECORDED}
    assert kinds_whose_bytes_come_back(reference.glob("traces/*.gz")) == recorded


def test_the_generic_execute_function_is_the_same_transaction():
    wrapped = bytes.fromhex("09c5eabe") + (32).to_bytes(32) * 2 + (13).to_bytes(32)
    assert from_calldata("system.account.move", wrapped) == tx.Move(room=13)


def test_calldata_that_fits_nothing_is_refused():
    calldata = to_calldata(tx.Move(13))
    with pytest.raises(UnknownCallError, match=r"system\.chat"):
        from_calldata("system.chat", calldata)
    with pytest.raises(ConfigError, match="does not fit"):
        from_calldata("system.account.move", calldata[:-1])
    with pytest.raises(ConfigError, match="no calldata"):
        to_calldata(tx.Wait())
    with pytest.raises(ConfigError, match="Pass `account`"):
        to_calldata(tx.CompleteQuest(1))


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: tx.Move(-1), "Move.room must be a whole number from 0"),
        (lambda: tx.Move(2**32), "Move.room"),
        (lambda: tx.Move(1.5), "not 1.5"),
        (lambda: tx.Wait(59), "from 60 to 28800"),
        (lambda: tx.StopHarvests(3), "sequence"),
        (lambda: tx.StopHarvest(1, allow_failure="no"), "True or False"),
        (lambda: tx.Register("0x12", "name"), "40 hex digits"),
        (lambda: tx.Register("0x" + "1" * 40, "ab\ud800"), "valid text"),
    ],
)
def test_an_argument_out_of_range_is_named(build, message):
    with pytest.raises(ConfigError, match=message):
        build()


def test_transactions_are_frozen_plain_values():
    batch = tx.StopHarvests(np.array([1, 2]))
    assert {batch} == {tx.StopHarvests([1, 2])}
    assert repr(batch) == "StopHarvests(kamis=(1, 2), allow_failure=False)"
    with pytest.raises(dataclasses.FrozenInstanceError):
        batch.kamis = ()


def test_a_users_subclass_can_be_a_dataclass_of_its_own():
    @dataclasses.dataclass(frozen=True)
    class NotedMove(tx.Move):
        note: str = ""

    assert to_calldata(NotedMove(3, "to the shop")) == to_calldata(tx.Move(3))
    with pytest.raises(dataclasses.FrozenInstanceError):
        tx.Move(3).room = 4
