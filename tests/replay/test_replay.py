import dataclasses
from pathlib import Path

import pytest

from kamigym.ecs import ids
from kamigym.ecs.values import config_slots, word
from kamigym.replay.compare import Replay
from kamigym.replay.recording import AdminWrites, Play, read_genesis, read_recording
from kamigym.transactions import StopHarvest
from kamigym.transactions.calldata import from_calldata
from kamigym.world.cells import to_cells
from kamigym.world.cells.full_catalogs import describe_full_catalogs
from kamigym.world.rules.catalog import bundled_catalog
from kamigym.world.rules.ruleset import Condition, MarketTerms, Quest
from tests.full import ruleset_with

EXCERPTS = Path(__file__).parent / "excerpts"
# The engine knows only commits, so it cannot say that an id is some other entity.
KNOWN_WORDING = "reverted (no such commit, or it is spent)", "reverted (not reveal entity)"


def check(report, lines):
    assert report.mismatches == []
    assert [x for x in report.other_reasons if (x.simulated, x.recorded) != KNOWN_WORDING] == []
    assert not report.unsupported
    assert report.checked.total() == sum(isinstance(line, Play) for line in lines)
    assert report.cells > 3 * report.checked.total()


@pytest.mark.parametrize("seed", [1, pytest.param(2, marks=pytest.mark.trial)])
@pytest.mark.parametrize("name", ["harvest", "combat", "economy", "quests", "mixed"])
def test_every_recording_replays_exactly(reference, name, seed):
    lines = read_recording(reference / "traces" / f"{name}-{seed}.jsonl.gz")
    check(Replay(read_genesis(reference / "genesis.jsonl.gz")).run(lines), lines)


@pytest.mark.parametrize("name", ["harvest-1", "combat-1", "economy-1", "quests-1", "mixed-2"])
def test_every_excerpt_replays_exactly(rules_genesis, name):
    lines = read_recording(EXCERPTS / f"{name}.jsonl.gz")
    check(Replay(rules_genesis).run(lines), lines)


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
    lines = [AdminWrites(0, [("value", key, word(faster))]), *read_recording(EXCERPTS / "harvest-1.jsonl.gz")]

    assert len(Replay(rules_genesis).run(lines).mismatches) > 10


def test_the_excerpts_play_quests_drops_trades_and_the_gacha():
    lines = [line for path in EXCERPTS.glob("*.gz") for line in read_recording(path)]
    played = {line.system.removeprefix("system.") for line in lines if getattr(line, "succeeded", False)}
    assert played >= {
        *("quest.accept", "quest.complete", "quest.drop", "goal.contribute", "goal.claim", "craft"),
        *("scavenge.claim", "droptable.item.reveal", "trade.create", "trade.execute", "trade.complete"),
        *("kami.gacha.mint", "kami.gacha.reroll", "kami.gacha.reveal", "kami.equip", "kami.cast.item"),
    }


@pytest.mark.parametrize("system", ["droptable.item.reveal", "kami.gacha.mint", "kami.gacha.reveal"])
def test_altered_entropy_is_a_mismatch(rules_genesis, system):
    lines = read_recording(EXCERPTS / "mixed-2.jsonl.gz")
    chosen = [x for x in lines if getattr(x, "succeeded", False) and x.system == f"system.{system}"][:2]
    for play in chosen:
        play.entropy.update({block: value ^ 1 for block, value in play.entropy.items()})
    report = Replay(rules_genesis).run(lines[: lines.index(chosen[-1]) + 1])

    assert set() < {mismatch.line for mismatch in report.mismatches} <= {play.line for play in chosen}


def test_an_altered_quest_counter_is_a_mismatch(rules_genesis):
    lines = read_recording(EXCERPTS / "quests-1.jsonl.gz")
    owners = [entity for x in lines for component, entity, _ in x.writes if component == "address.owner"]
    counters = {ids.counter(owner, 0, "MOVE") for owner in owners}
    number, counter, value = next(
        (number, entity, int.from_bytes(value))
        for number, line in enumerate(lines)
        for _, entity, value in line.writes
        if entity in counters and isinstance(line, Play)
    )
    writes = [*lines[number].writes, ("value", counter, word(value + 1))]
    (mismatch,) = replayed(rules_genesis, lines[:number], lines[number], writes=writes).mismatches

    assert (mismatch.simulated, mismatch.recorded) == (str(value), str(value + 1))
    assert "MOVE" in mismatch.field


def quest_that_reads_every_counter(lines):
    """Those without an index, and those that these lines write. Only what a condition reads is compared."""
    owners = {
        entity for line in lines for component, entity, _ in line.writes if component == "address.owner"
    }
    written = {entity for line in lines for _, entity, _ in line.writes}
    known = {counter for counters in bundled_catalog().clauses.counters.values() for counter in counters}
    conditions = [
        Condition(type=name, logic="CURR_MIN", index=index)
        for name, index in sorted(known)
        if not index or any(ids.counter(owner, index, name) in written for owner in owners)
    ]
    return Quest(index=9000, name="Census", requirements=conditions)


def test_counters_that_no_quest_reads_yet_rise_as_recorded(reference):
    lines = read_recording(reference / "traces" / "mixed-2.jsonl.gz")[:640]
    quest = quest_that_reads_every_counter(lines)
    others = dict.fromkeys(("recipes", "goals", "scavenge_bars", "auctions"), ())
    added = ruleset_with(quests=[quest], sacrifice_tables={}, terms=MarketTerms(), **others)
    cells = [(*key, content) for key, (content, _) in to_cells.encode(describe_full_catalogs(added)).items()]

    assert len({condition.type for condition in quest.requirements}) > 55
    check(Replay([*read_genesis(reference / "genesis.jsonl.gz"), *cells]).run(lines), lines)
