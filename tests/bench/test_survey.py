import json
from pathlib import Path

import numpy as np
import pytest

import kamigym
from kamigym import transactions as tx
from kamigym.bench import history
from kamigym.bench.survey import simulated
from kamigym.bench.survey.census import Census
from kamigym.bench.survey.live import live_facts
from kamigym.bench.survey.recorded import survey_history
from kamigym.bench.survey.simulated import actions_of, survey_scenario
from kamigym.engine.call import to_call
from kamigym.envs.recent_actions import logged
from kamigym.sim.batch import Batch
from kamigym.sim.settings import Settings
from kamigym.sim.setup import Setup
from kamigym.sim.step import Order
from kamigym.text.verbs import to_tool_call
from kamigym.units import DAY_S
from kamigym.world.rules.catalog import bundled_catalog
from tests.support import command, make, world_of

SAMPLES = Path(__file__).parent.parent / "samples"
HOUR = 3600
# Of two owners and a trader who has no kami: the time, the account's row and what it sent.
DAY = [
    (0, 1, tx.StartHarvests((11, 12, 13), 5, 0x77, 600)),
    (0, 2, tx.StartHarvest(21, 5)),
    (3 * HOUR, 3, tx.Swap(1, 103, 5000, 1)),
    (4 * HOUR, 3, tx.Buy(1, (11301, 11304), (2, 3))),
    (5 * HOUR, 1, tx.UseItem(11, 11301)),
    (6 * HOUR, 2, tx.Liquidate(13, 21)),
    (9 * HOUR, 1, tx.CollectHarvests((11, 12))),
    (12 * HOUR, 1, tx.StopHarvests((11, 12, 13), allow_failure=True)),
    (13 * HOUR, 1, tx.LevelUp(11)),
    (24 * HOUR, 1, tx.Move(9)),
]
FACTS_OF_DAY = {
    "active_accounts": 2,
    "active_kamis": 4,
    "largest_account": 3,
    "transactions_per_day": 10,
    "actions_per_day": 15,
    "actions_per_transaction": 1.5,
    "starts_per_kami_day": 1,
    "feeds_per_start": 0.25,
    "collects_per_start": 0.5,
    "idle_stops_share": 1 / 3,
    "kills_per_100_starts": 25,
    "deaths_per_100_kami_days": 25,
    "moves_per_day": 1,
    "level_ups_per_day": 1,
    "bot_service_tax": 0.06,
}


def write_history(folder, played, per_file=4, reverted=()):
    """`played` has a time, an account and a transaction for each block."""
    (folder / "_history.json").write_text(
        history.Identity(chain_id=1, world="0x1", genesis=None).model_dump_json()
    )
    rows = []
    for block, (time, account, transaction) in enumerate(played):
        tool, arguments = to_tool_call(transaction)
        row = {"time": 1000 * time, "account": str(account), "tool": tool, "arguments": json.dumps(arguments)}
        rows.append(row | {"succeeded": block not in reverted})
    for first in range(0, len(rows), per_file):
        history.write_blocks(folder, range(first, first + per_file), rows[first : first + per_file])
    return folder


def among(facts, names):
    return {name: facts[name] for name in names}


def test_a_history_gives_the_facts_of_a_day_that_can_be_counted_by_eye(tmp_path):
    result = command("survey", "--history", write_history(tmp_path, DAY), "--json")
    facts = result.json["facts"]
    assert (result.code, result.json["days"], among(facts, FACTS_OF_DAY)) == (0, 1, FACTS_OF_DAY)
    assert facts["share_harvesting"] == pytest.approx((12 + 12 + 6 + 24) / 96, abs=0.02)
    assert "world_output_per_day" not in facts


def test_the_simulators_calls_give_the_same_facts_for_that_day():
    world, census = world_of(make()), Census()
    calls = np.concatenate([to_call(sent, account, world, bundled_catalog()) for _, account, sent in DAY])
    calls["sent_at"] = [time for time, _, _ in DAY]
    census.add(actions_of(calls, world), DAY_S)
    assert among(census.measures(1), FACTS_OF_DAY) == FACTS_OF_DAY


def test_a_revert_is_a_transaction_and_changes_nothing(tmp_path):
    facts = survey_history(write_history(tmp_path, DAY, reverted=[5])).facts
    assert [facts[name] for name in ("transactions_per_day", "kills_per_day", "idle_stops_share")] == [
        10,
        0,
        0,
    ]


def test_a_history_that_opens_in_mid_harvest_counts_the_time_before_a_stop(tmp_path):
    played = [(0, 1, tx.Move(9)), (18 * HOUR, 1, tx.StopHarvest(1)), (DAY_S, 1, tx.Move(5))]
    facts = survey_history(write_history(tmp_path, played)).facts
    assert (facts["share_harvesting"], facts["idle_stops_share"]) == (pytest.approx(0.75, abs=0.03), 0)


@pytest.mark.parametrize(("delay_s", "reaction_s"), [(25, 25), (2000, None)])
def test_an_owner_reacts_only_if_its_stops_follow_a_hunters_arrivals(tmp_path, delay_s, reaction_s):
    played = [(0, 2, tx.Liquidate(3, 2))]
    for at in range(HOUR, 20 * HOUR, HOUR):
        played += [(at - 600, 1, tx.StartHarvest(1, 5)), (at, 2, tx.StartHarvest(2, 5))]
        played += [(at + delay_s, 1, tx.StopHarvest(1)), (at + 2500, 2, tx.StopHarvest(2))]
    facts = survey_history(write_history(tmp_path, played, per_file=30)).facts
    assert facts.get("fast_defender_reaction") == reaction_s


@pytest.mark.parametrize("scenario", ["predators", "district"])
def test_a_scenario_and_the_history_of_the_same_play_agree(tmp_path, scenario):
    days, setup = 4, Setup.build(Settings(scenario=scenario, horizon_days=None)).logging(30_000)
    batch = Batch(setup, 1)
    batch.seed(0, 3)
    batch.tell(Order.RESET)
    for _ in range(3 * days):
        batch.tell(Order.CALL, batch.to_call(0, tx.Wait(8 * HOUR)))
    recorded = survey_history(write_history(tmp_path, logged(batch.world(0), setup.catalog), per_file=500))
    facts = survey_scenario(scenario, days, seed=3).facts

    counted = "active_kamis", "active_accounts", "feeds_per_start", "kills_per_100_starts", "idle_stops_share"
    assert facts["kills_per_day"] > 0 and among(recorded.facts, counted) == among(facts, counted)
    assert len(recorded.facts) > 20  # a history's time runs only from its first transaction to its last
    assert recorded.facts == pytest.approx(among(facts, recorded.facts), rel=0.02)


def test_a_devnets_history_is_read(net, tmp_path):
    net.play(0, tx.StartHarvests((1, 2, 3), net.node, net.owner(1), 600))
    net.pass_time(HOUR)
    net.play(0, tx.StopHarvest(1))
    net.pass_time(HOUR)
    net.play(0, tx.StopHarvests((1, 2, 3), allow_failure=True))
    command("history", "--rpc-url", net.url, "--from-block", 0, "--out", tmp_path / "actions")
    facts = command("survey", "--history", tmp_path / "actions", "--json").json["facts"]
    names = "active_kamis", "actions_per_transaction", "idle_stops_share", "bot_service_tax"
    assert [facts[name] for name in names] == [3, 7 / 3, 0.25, 0.06]


@pytest.mark.parametrize("habits", [{"items": {}, "feed_chance": 0}, {"kind": "bot", "trade_chance": 0}])
def test_output_and_the_growth_of_musu_are_what_the_owners_and_their_service_gained(habits):
    group = {"accounts": 3, "kamis": 5, "rooms": [5], "level": [1, 5], **habits}
    scenario = kamigym.Scenario.load({"rivals": [group, {"kind": "trader"}], "market": {"offers": []}})
    env = make(seed=1, scenario=scenario)
    musu = world_of(env).inventory[1:, bundled_catalog().rules.musu]
    opening = musu.clip(0).sum()
    for _ in range(6):
        env.submit(tx.Wait(8 * HOUR))
    gained = musu.clip(0).sum() - opening
    facts = survey_scenario(scenario, 2, seed=1).facts
    assert facts["level_ups_per_day"] > 0 and 2 * facts["musu_stock_growth_per_day"] == gained > 0
    assert 2 * facts["world_output_per_day"] == pytest.approx(gained, rel=0.005)  # tax is rounded down


def test_a_log_that_is_too_short_changes_no_fact(monkeypatch):
    whole = survey_scenario("default", 1)
    monkeypatch.setattr(simulated, "_SPARE_CALLS", 1 - len(world_of(make()).kamis))
    assert survey_scenario("default", 1) == whole


def test_the_command_gives_plain_numbers_under_the_live_names():
    first, again, other = (command("survey", "--days", 2, "--seed", seed, "--json") for seed in (0, 0, 1))
    facts = first.json["facts"]
    assert (first.code, first.json) == (0, again.json) and facts != other.json["facts"]
    assert set(facts) <= set(live_facts()) and {type(value) for value in facts.values()} == {int, float}
    assert (first.json["inside"]["gas_price"], first.json["inside"]["active_kamis"]) == (True, False)


def test_a_snapshot_is_surveyed_with_the_habits_that_are_asked_for():
    flags = "survey", "--scenario", SAMPLES / "snapshot-2.json.gz", "--days", 2, "--json"
    plain, lifelike = (command(*flags, *more).json["facts"] for more in ([], ["--habits", "yominet"]))
    assert plain["actions_per_transaction"] == 1 < lifelike["actions_per_transaction"]


def test_a_world_without_rivals_has_no_ratios():
    facts = survey_scenario({}, 1).facts
    assert (facts["active_kamis"], facts["transactions_per_day"], "share_harvesting" in facts) == (
        0,
        0,
        False,
    )


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--days", 0], "--days must be"),
        (["--days", "nan"], "--days must be"),
        (["--scenario", "nowhere"], "nowhere"),
        (["--history", SAMPLES], "not a history"),
        (["--history", SAMPLES / "history-1", "--days", 7], "Leave out --days"),
    ],
)
def test_bad_flags_are_refused(flags, words):
    result = command("survey", *flags)
    assert (result.code, words in " ".join(result.err.split())) == (2, True)


def test_a_history_with_a_gap_or_a_damaged_file_or_no_action_is_refused(tmp_path):
    first, second, third = sorted(write_history(tmp_path, DAY).glob("*.parquet"))
    for harm, words in (
        (second.unlink, "lacks blocks 4 to 7"),
        (lambda: second.write_bytes(first.read_bytes()[:-9]), "damaged"),
        (lambda: [path.unlink() for path in (first, second, third)], "holds no action"),
    ):
        harm()
        with pytest.raises(kamigym.ConfigError, match=words):
            survey_history(tmp_path)
