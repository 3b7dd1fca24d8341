"""Files that earlier releases wrote. Never write one again: a new format gets a new sample."""

import contextlib
from collections import defaultdict
from decimal import Decimal

import numpy as np
import pyarrow.parquet as pq
import pytest

import kamigym
from kamigym.bench.folder import Run
from kamigym.bench.manifest import load_manifest
from kamigym.bench.results import read_outcomes
from kamigym.chain.sending.journal import Journal
from kamigym.ecs import ids
from kamigym.ecs.cells import Cells
from kamigym.engine.kami_market import open_listings
from kamigym.replay.recording import Play, read_genesis, read_recording
from kamigym.training.folder import read_state
from kamigym.world.scenarios.scenario import Scenario
from kamigym.wrappers import Sessions
from tests.formats.table import FORMATS, IDENTITY, SAMPLES, each_format, read_history, verify
from tests.support import held, make, world_of


def test_every_version_of_every_format_has_a_sample():
    versions = defaultdict(set)
    for form in FORMATS.values():
        if form.version_at:
            versions[form.name, form.newest].add(form.version())
    assert versions == {(name, newest): {*range(1, newest + 1)} for name, newest in versions}


@each_format()
def test_a_sample_still_works_after_the_tests_have_written_it_again(form, tmp_path):
    """Or the other tests could be refused for the wrong reason."""
    given, path = form.copy(tmp_path)
    form.syntax.dump(form.syntax.load(path), path)
    form.use(given)


def test_scenario():
    scenario = Scenario.load(SAMPLES / "scenario-1.toml")
    assert (scenario.money.operator_eth, scenario.party.items) == (Decimal("0.03"), {1: 700, 11304: 4})
    assert (scenario.kami_count, scenario.market.offers[0].item, scenario.rivals[1].level) == (
        8,
        1002,
        (40, 40),
    )
    assert (scenario.events[0].day, scenario.events[0].node_yields) == (0.25, {10: 0.25})


def test_manifest():
    manifest = load_manifest(SAMPLES / "manifest-1.toml")
    offline, local = manifest.arms
    assert (manifest.seeds, manifest.caps.tool_calls, manifest.live.musu_per_day) == ((3, 4), 20, 1000)
    assert (offline.knowledge.search, local.model.prices.output, local.optimiser.every_hours) == (True, 5, 12)


@pytest.mark.parametrize(("version", "facts"), [(1, (23, 193, 39_300, 0)), (2, (29, 199, 39_947, 3))])
def test_snapshot(version, facts):
    world = world_of(env := make(scenario=SAMPLES / f"snapshot-{version}.json.gz"))
    assert (len(world.kamis), world.kamis["level"].sum(), held(env, 1), world.in_use("trades").sum()) == facts


def test_snapshot_with_listings():
    listings = open_listings(world_of(make(scenario=SAMPLES / "snapshot-3.json.gz")))
    assert [listing[1:5] for listing in listings] == [
        (1, 0, 200 * 10**13, 1_798_415_277),
        (6, 3, 365 * 10**13, 0),
        (8, 2, 402 * 10**13, 0),
    ]


def test_life():
    env = Sessions.load(SAMPLES / "life-1.npz").unwrapped
    statement = env.statement()
    assert (len(world_of(env).kamis), statement.elapsed_s, statement.gas_wei) == (
        80,
        259_294,
        472_493_562_500_047,
    )


def test_a_life_of_format_2_keeps_its_counters():
    env = Sessions.load(SAMPLES / "life-2.npz").unwrapped
    counters = env.counters()
    assert (env.statement().profit_wei, env.statement().elapsed_s) == (291_805_334_514_446, 259_826)
    assert (counters["decisions"], counters["transactions"]["stop"]) == (1041, 16)


def test_recording():
    plays = [line for line in read_recording(SAMPLES / FORMATS["recording"].sample) if isinstance(line, Play)]
    assert (len(plays), sum(play.succeeded for play in plays)) == (82, 68)
    assert (plays[0].system, plays[0].timestamp, len(plays[0].writes)) == (
        "system.quest.accept",
        1_798_156_913,
        5,
    )


def test_a_genesis_needs_no_header(tmp_path):
    writes = read_genesis(SAMPLES / "genesis-1.jsonl")
    assert (len(writes), Cells(writes).get("name", ids.indexed("room", 2))) == (12, "Tunnel of Trees")
    (tmp_path / "bare").write_bytes((SAMPLES / "genesis-1.jsonl").read_bytes().partition(b"\n")[2])
    assert read_genesis(tmp_path / "bare") == writes


@pytest.mark.parametrize(
    ("version", "statuses", "spent"),
    [
        (1, ["success", "success", "open"], (6_730_342_500_001, 1400)),
        (2, ["success"] * 2, (4_002_013_510_000_000, 353)),
        (3, ["success"] * 2, (4_357_672_500_000, 0)),
    ],
)
def test_journal(version, statuses, spent, tmp_path):
    path, _ = FORMATS[f"journal-{version}"].copy(tmp_path)
    with contextlib.closing(Journal.open(path, IDENTITY, writing=True)) as journal:
        assert ([row["status"] for row in journal.rows()], journal.spending()) == (statuses, spent)
        assert [row["origin"] for row in journal.rows()[:2]] == [
            "agent",
            "keeper" if version > 2 else "agent",
        ]


@pytest.mark.parametrize("version", [1, 2, 3])
def test_checkpoint(version):
    folder = SAMPLES / f"checkpoint-{version}"
    policy, played = kamigym.load_agent(folder), dict(np.load(folder / "played.npz"))
    assert [*map(policy, played["observations"], played["masks"])] == played["actions"].tolist()


def test_learner():
    state, policy = read_state(SAMPLES / "checkpoint-2"), kamigym.load_agent(SAMPLES / "checkpoint-2")
    assert (state["updates"], state["kami_weight.step"]) == (1, 12)
    assert np.array_equal(state["kami_weight"], policy.arrays["kami_weight"])


def test_native_learner():
    state = read_state(SAMPLES / "checkpoint-3")
    assert (state["updates"], state["soap.step"]) == (49, 392)
    np.testing.assert_allclose(state["write.left"] @ state["write.left"].T, np.eye(64), atol=1e-4)


def test_run():
    (outcome,) = read_outcomes(Run.load(SAMPLES / "run-1"))
    row = outcome.lives[0].row()
    assert (row["sessions"], row["transactions"], row["gas_wei"]) == (6, 1, 20_551_860_000_001)


@pytest.mark.parametrize("sample", ["submission-1", "submission-2"])
def test_submission(sample):
    assert verify(SAMPLES / sample) == []


def test_history():
    identity, actions = read_history(SAMPLES / "history-1")
    assert (identity.chain_id, identity.world, actions) == (IDENTITY["chain_id"], IDENTITY["world"], 3)
    tools = pq.read_table(SAMPLES / "history-1")["tool"].to_pylist()
    assert tools == ["harvest_start", "transfer_items", "harvest_stop"]
