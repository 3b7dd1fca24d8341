import dataclasses
from pathlib import Path

import pytest

from kamigym.ecs import ids
from kamigym.ecs.values import config_slots, word
from kamigym.replay.compare import Replay
from kamigym.replay.recording import Play, Setup, read_genesis, read_recording
from kamigym.transactions import StopHarvest
from kamigym.transactions.calldata import from_calldata

EXCERPTS = Path(__file__).parent / "excerpts"
MARKETS = {"system.listing.buy", "system.listing.sell", "system.pool"}


def check(report, lines, name):
    plays = [line for line in lines if isinstance(line, Play)]
    assert report.mismatches == report.other_reasons == []
    assert report.checked.total() + report.unsupported.total() == len(plays)
    assert not MARKETS & set(report.unsupported)
    if name.startswith(("harvest", "combat")):
        assert not report.unsupported
    assert report.cells > 3 * report.checked.total()


@pytest.mark.parametrize("seed", [1, 2])
@pytest.mark.parametrize("name", ["harvest", "combat", "economy", "quests", "mixed"])
def test_every_recording_replays_exactly(reference, name, seed):
    lines = read_recording(reference / "traces" / f"{name}-{seed}.jsonl.gz")
    check(Replay(read_genesis(reference / "genesis.jsonl.gz")).run(lines), lines, name)


@pytest.mark.parametrize("name", ["harvest-1", "combat-1", "economy-1"])
def test_every_excerpt_replays_exactly(rules_genesis, name):
    lines = read_recording(EXCERPTS / f"{name}.jsonl.gz")
    check(Replay(rules_genesis).run(lines), lines, name)


@pytest.fixture
def until_a_stop():
    """The harvest excerpt up to a successful stop, that stop, and its kami's id."""
    lines = read_recording(EXCERPTS / "harvest-1.jsonl.gz")
    for number, line in enumerate(lines):
        if isinstance(line, Play) and line.succeeded:
            transaction = from_calldata(line.system, line.calldata)
            if isinstance(transaction, StopHarvest):
                return lines[:number], line, ids.kami(transaction.kami)
    raise AssertionError("the excerpt has no stop")


def replayed(genesis, earlier, play, **changes):
    return Replay(genesis).run([*earlier, dataclasses.replace(play, **changes)])


def test_an_altered_value_is_a_mismatch_that_shows_both(rules_genesis, until_a_stop):
    earlier, stop, kami = until_a_stop
    xp = next(int.from_bytes(value) for *key, value in stop.writes if key == ["experience", kami])
    (mismatch,) = replayed(
        rules_genesis, earlier, stop, writes=[*stop.writes, ("experience", kami, word(xp + 1))]
    ).mismatches

    assert (mismatch.simulated, mismatch.recorded) == (str(xp), str(xp + 1))
    assert "StopHarvest(kami=" in str(mismatch)
    assert "component.experience of kami" in str(mismatch)


def test_a_write_that_only_we_make_is_a_mismatch(rules_genesis, until_a_stop):
    earlier, stop, kami = until_a_stop
    writes = [write for write in stop.writes if write[:2] != ("state", kami)]
    (mismatch,) = replayed(rules_genesis, earlier, stop, writes=writes).mismatches
    assert (mismatch.simulated, mismatch.recorded) == ("'RESTING'", "'HARVESTING'")


def test_a_write_that_only_the_chain_makes_is_a_mismatch_even_on_an_unknown_entity(
    rules_genesis, until_a_stop
):
    earlier, stop, _ = until_a_stop
    (mismatch,) = replayed(
        rules_genesis, earlier, stop, writes=[*stop.writes, ("value", 12345, word(0))]
    ).mismatches
    assert (mismatch.simulated, mismatch.recorded) == ("absent", "0")


def test_an_altered_status_is_a_mismatch(rules_genesis, until_a_stop):
    earlier, stop, _ = until_a_stop
    (mismatch,) = replayed(rules_genesis, earlier, stop, succeeded=False, writes=[]).mismatches
    assert mismatch.field == "status"


def test_an_unknown_system_is_unsupported_and_its_writes_are_applied(rules_genesis):
    lines = read_recording(EXCERPTS / "harvest-1.jsonl.gz")
    disguised = [
        dataclasses.replace(line, system="system.unheard.of")
        if getattr(line, "system", "").endswith("start")
        else line
        for line in lines
    ]
    report = Replay(rules_genesis).run(disguised)

    assert report.mismatches == []
    assert report.unsupported["system.unheard.of"] > 0
    assert report.checked["system.harvest.stop"] > 0 == report.checked["system.unheard.of"]


def test_a_changed_config_changes_the_predictions(rules_genesis):
    key = ids.hashed("is.config", "KAMI_HARV_FERTILITY")
    stored = next(int.from_bytes(value) for _, entity, value in rules_genesis if entity == key)
    faster = stored + (100 << 32 * 5)
    assert config_slots(faster)[2] == 1600
    lines = [Setup(0, [("value", key, word(faster))]), *read_recording(EXCERPTS / "harvest-1.jsonl.gz")]

    assert len(Replay(rules_genesis).run(lines).mismatches) > 10
