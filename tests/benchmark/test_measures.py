"""The suites, the controls and the statistics."""

import numpy as np
import pytest
import torch

import kamigym
from kamigym.agents.batches import join_rows
from kamigym.agents.prospectors.notebook import Notebook
from kamigym.benchmark.lives import FROZEN, INFORMED
from kamigym.benchmark.parts import play_reference
from kamigym.benchmark.policies import Control, Keeping, OneByOne, Swapping, Wiping, play_policy
from kamigym.benchmark.recovery import days_to_recover
from kamigym.benchmark.references import ReferenceResults, shipped_references
from kamigym.benchmark.scoring import control_gain, score_interval
from kamigym.benchmark.sessions import SessionLife, SessionWorld, replay_calls
from kamigym.benchmark.suites import SUITES, Suite
from kamigym.benchmark.worlds import Worlds
from kamigym.evaluation.learning import paired_gain
from kamigym.harness.config import AgentConfig
from tests.benchmark.agents import HOUR, NIGHT, Diarist, Timetable, rooms_and_days

FINGERPRINTS = {
    "drift-v1": "2f35e94b3046f028",
    "drift-short-v1": "610d60d41d42c968",
    "district-v1": "46f4c0abbcaa18e7",
}
"""Never change one: make a new suite."""
FORTNIGHT = Suite("fortnight", "drift", 3, 15)


def play(batch, control, suite=FORTNIGHT, seeds=(0, 1, 2)):
    worlds = Worlds(suite, seeds, "dict")
    play_policy(worlds, batch, control, lambda: None)
    return worlds.played()


@pytest.mark.parametrize("suite", SUITES.values(), ids=SUITES)
def test_a_suite_is_frozen_and_its_references_still_play_as_they_did(suite):
    seeds, shipped = suite.seeds(suite.lives), shipped_references(suite)
    assert suite.fingerprint(seeds, [each.profits_wei for each in shipped]) == FINGERPRINTS[suite.name]
    again = [
        ReferenceResults.of(play_reference(suite, role, seeds[:1]), suite.days) for role in (FROZEN, INFORMED)
    ]
    assert again == [*shipped_references(suite, 1)]


def test_informed_earns_30_percent_more_than_frozen():
    frozen, informed = shipped_references(SUITES["drift-v1"])
    assert sum(informed.profits_wei) > 1.3 * sum(frozen.profits_wei)


class Witness:
    """Its memory has the room in which it was made, and its age then. Lives wake at different times."""

    def __init__(self, wrap):
        self.wrap, self.seen = wrap, set()

    def batch(self, observations, masks, memory):
        rooms, days = rooms_and_days(observations)
        memory = self.wrap(np.stack([rooms, days // 1], axis=1)) if memory is None else memory
        rows = memory["rows"][0] if isinstance(memory, dict) else memory
        self.seen |= {
            (room, day // 1, *map(float, row)) for room, day, row in zip(rooms, days, rows, strict=True)
        }
        return np.where(rooms % 2, HOUR + 1, NIGHT), memory


@pytest.mark.parametrize("wrap", [np.asarray, list, lambda rows: {"rows": (torch.tensor(rows), None)}])
def test_the_controls_wipe_each_day_and_lend_each_week(wrap):
    own, wiped, swapped, keeping = Witness(wrap), Witness(wrap), Witness(wrap), Keeping()
    play(own.batch, keeping)
    rooms = [Worlds(FORTNIGHT, [seed]).batch.world(0).accounts[0]["room"] for seed in range(3)]
    assert len(set(rooms)) == 3 and own.seen == {(room, day, room, 0) for room in rooms for day in range(15)}
    play(wiped.batch, Wiping())
    assert wiped.seen == {(room, day, room, day) for room in rooms for day in range(15)}
    play(swapped.batch, Swapping(keeping.copies), seeds=(2, 0, 1))
    lenders = dict(zip(rooms, rooms[1:] + rooms[:1], strict=True))
    assert swapped.seen == {
        (room, day, lenders[room] if day >= 7 else room, 0) for room in rooms for day in range(15)
    }


def test_memories_of_different_shapes_are_kept_apart():
    assert join_rows(np.zeros((1, 2)), np.ones((2, 2))).tolist() == [[0, 0], [1, 1], [1, 1]]
    for other in (None, np.zeros((1, 3)), [0], (np.zeros((1, 2)),)):
        assert join_rows(np.zeros((1, 2)), other) is NotImplemented
    assert join_rows({"a": [1]}, {"b": [1]}) is NotImplemented


def test_the_memory_of_a_policy_without_batch_is_its_object():
    ages = []

    class Counting:
        count = 0

        def __call__(self, observation, mask):
            self.count += 1
            ages.append(self.count)
            return NIGHT

    play(OneByOne(Counting).batch, Wiping(), seeds=(0,))
    play(OneByOne(lambda: Counting().__call__).batch, Wiping(), seeds=(0,))
    assert ages == [1, 2, 3] * 30


def gains(agent, suite, seeds):
    keeping, batch = Keeping(), agent.batch
    own = [life.outcome.profit_wei for life in play(batch, keeping, suite, seeds)]
    wiped, swapped = (
        play(batch, Wiping(), suite, seeds),
        play(batch, Swapping(keeping.copies), suite, np.roll(seeds, 1).tolist()),
    )
    return [control_gain(own, lives, np.mean(own)) for lives in (wiped, swapped[1:] + swapped[:1])]


def test_a_timetable_beats_its_wiped_self_and_not_its_swapped_self():
    wiped, swapped = gains(Timetable(), FORTNIGHT, [0, 1, 2, 3])
    assert wiped.is_clear and not swapped.is_clear and swapped.mean == 0


@pytest.mark.slow
def test_the_learner_beats_both_of_its_controls():
    assert all(
        gain.is_clear for gain in gains(kamigym.load_agent("learner"), Suite("", "drift", 8, 42), [*range(8)])
    )


@pytest.mark.parametrize(("slot_h", "slots"), [(8.3, 6), (12, 14), (15.7, 9)])
def test_a_notebook_finds_the_schedule(slot_h, slots):
    random, notebook = np.random.default_rng(0), Notebook()
    nodes = (1 + random.permutation(30)[:slots]).tolist()
    for slot in np.cumsum(random.integers(2, 4, 45)).tolist():
        for time_h in np.arange((slot + random.random() * 0.8) * slot_h, (slot + 1) * slot_h + 1).tolist():
            notebook.note(time_h, nodes[slot % slots], time_h < (slot + 1) * slot_h)
    schedule = notebook.schedule
    assert (schedule.slot_h, len(schedule.nodes)) == (pytest.approx(slot_h, abs=0.05), slots)
    foretold = [
        schedule.node_in(schedule.slot_at((later + 0.5) * slot_h)) for later in range(slot, slot + slots)
    ]
    assert np.mean(foretold == np.roll(nodes, -slot)) > 0.8


def test_the_learner_gives_up_where_no_node_is_rich():
    first, both = (kamigym.evaluate("learner", 2, spaces="v1", horizon_days=days) for days in (7, 14))
    assert both.mean_profit_wei - first.mean_profit_wei > 0.8e15


def session_life(agent, seed, control, suite=FORTNIGHT):
    life = SessionLife(SessionWorld(suite, seed), AgentConfig(budget_usd=1000), None)
    life.play(agent, control, lambda: None)
    return life.played(), life._notes()


def test_a_session_agent_pays_a_flat_price_for_each_call_and_its_memory_is_its_workspace():
    keeping = Keeping()
    played, notes = session_life(Diarist, 0, keeping)
    assert (played.outcome.daily[-1][3], played.usd, played.metering) == (
        15 * 3 * 2 * 10**10,
        7.5,
        "self-reported",
    )
    assert replay_calls(FORTNIGHT, played, 1000).outcome == played.outcome
    longer, unpaid = (
        played.calls + played.calls[:9],
        tuple(call for call in played.calls if call[0] != "decide"),
    )
    for calls in (longer, unpaid):
        assert replay_calls(FORTNIGHT, played.model_copy(update={"calls": calls}), 1000).calls != calls
    for ending in ("horizon", "death", "budget", "unplayed"):
        cut = played.model_copy(update={"calls": played.calls[:30], "ending": ending})
        assert replay_calls(FORTNIGHT, cut, 1000).ending == "lost"
    assert len(notes["rooms"].split()) == 15
    assert len(session_life(Diarist, 0, Wiping())[1]["rooms"].split()) == 1
    assert (
        session_life(Diarist, 1, Swapping(keeping.copies))[1]["rooms"].split()[:14]
        == notes["rooms"].split()[:14]
    )
    assert session_life(Diarist, 1, Control())[1]["rooms"].split()[0] != notes["rooms"].split()[0]


def test_the_session_learner_keeps_its_notebook_in_its_workspace():
    played, notes = session_life(lambda: kamigym.load_agent("session-learner"), 0, Control())
    assert played.outcome.profit_wei > 2e15 and '"slot_h"' in notes["notebook.json"]


def test_the_finetuner_changes_only_its_own_lifes_weights():
    keeping, start = Keeping(), kamigym.load_agent("frozen").arrays["kami_out"]
    play(kamigym.load_agent("finetuner").batch, keeping, Suite("", "drift", 2, 8), (0, 1))
    first, second = (keeping.copies[life, 1][0].network.weights.kami_out for life in (0, 1))
    assert 0 < np.abs(first - start).max() < 0.02 and not np.array_equal(first, second)


def test_a_gain_must_be_clear_and_large_enough():
    assert paired_gain([5, 6, 7], 100).is_clear
    assert not any(paired_gain(each, 100).is_clear for each in ([4, 4, 4], [50], [-40, 10, 90], [0, 0]))
    random = np.random.default_rng(0)
    assert np.mean([paired_gain(random.normal(0, 50, 5).tolist(), 100).is_clear for _ in range(2000)]) < 0.035


@pytest.mark.parametrize("lives", [2, 5, 100])
def test_the_interval_covers_the_true_score(lives):
    random = np.random.default_rng(0)
    intervals = [score_interval(random.normal(5, 3, lives), random.normal(10, 3, lives)) for _ in range(200)]
    assert 0.9 <= np.mean([low < 0.5 < high for low, high in intervals]) <= 0.99


def test_recovery_is_the_day_on_which_a_setback_has_passed():
    noise, days = np.random.default_rng(0).normal(0, 0.3, (400, 21)), np.arange(21)
    setbacks = [0 * days, (days >= 2) & (days < 9), days >= 0]
    assert [days_to_recover(noise + each, 0.05) for each in setbacks] == [0, 9, None]
