"""The reads of the tool set kami-harness on a fork and on a live chain."""

from unittest import mock

import gymnasium as gym
import pytest

from kamigym import transactions as tx
from kamigym.world.rules.codes import State
from tests.chain.net import FORK
from tests.chain.proxy import Status
from tests.support import BUSY, make, scenario_file
from tests.text.test_lens import HOUR_S, Reader


@pytest.mark.slow
def test_a_fork_reads_as_the_simulator_does_in_a_world_that_drifts(tmp_path):
    scenario = scenario_file(
        tmp_path, "[drift]\npatch_days = 30\npatches = { strain = [1.1] }", BUSY.read_text()
    )
    with gym.make(FORK, scenario=scenario, horizon_days=1).unwrapped as fork:
        fork.reset(seed=0)
        answers = []
        for env in (make(scenario=scenario, horizon_days=1), fork):
            read = Reader.of(env)
            here, rich = read("lens_account")["roomIndex"], read.player.world.rich_node
            assert env.submit(tx.StartHarvest(1, here))[4]["status"] == "success"
            read.wait(60)
            texts = read.everything(kamis=(1, 12, 23), places=(here, rich))
            answers.append(
                {
                    call: text.partition('"meta"')[0].replace('"bids":null', '"bids":[]')
                    for call, text in texts.items()
                }
            )
    simulated, forked = answers
    differing = {call.split()[0] for call in simulated if simulated[call] != forked[call]}
    assert differing <= {"lens_account", "lens_status"}  # they have the operator's address, and the block


def test_a_live_read_fetches_what_the_mirror_lacks_and_sends_nothing(net, attach):
    read, kamis = Reader.of(attach()), net.start.kamis
    held = read.player.world.kamis["index"]
    far = next(kami for kami in kamis if kami["state"] == State.HARVESTING and kami["index"] not in held)
    index, node, owner = int(far["index"]), int(far["node"]), int(far["owner"])
    there = kamis["index"][(kamis["state"] == State.HARVESTING) & (kamis["node"] == node)].tolist()
    harvests = read("lens_node", node_index=node, with_vitals=True)["harvests"]
    assert [each["kami"]["index"] for each in harvests] == there
    assert harvests[there.index(index)]["account"]["name"] == f"rival-{owner}"
    assert read("lens_kami", kami_index=net.last_kami)["account"]["index"] == len(net.accounts)
    assert read.error("lens_kami", kami_index=900).startswith("NOT_FOUND")

    accrued = read("lens_kami", kami_index=index)["musu"]["accrued"]
    net.pass_time(HOUR_S // 4)
    assert read("lens_kami", kami_index=index)["musu"]["accrued"] > accrued
    net.play(owner, tx.StopHarvest(index))
    assert read("lens_kami", kami_index=index)["state"] == "RESTING"
    ending = read("lens_feed")["events"][-1]["harvestEnd"]
    assert (ending["kami"]["index"], ending["room"]["index"]) == (index, node)

    party = read("lens_party", account_index=3)["kamis"]
    assert [kami["index"] for kami in party] == kamis["index"][kamis["owner"] == 2].tolist()
    answers = read.everything()
    assert answers["lens_portal {'account_index': 2}"].startswith("UNAVAILABLE")
    assert net.nonce() == 0
    assert read.player.submit(tx.StartHarvest(1, net.node))["status"] == "success"
    assert read("lens_roster")["kamis"][0]["state"] == "HARVESTING"


def test_a_chains_kills_come_without_their_amounts(net, attach):
    read, kamis = Reader.of(attach()), net.start.kamis
    harvesters = kamis[(kamis["state"] == State.HARVESTING) & (kamis["owner"] > 0)]
    victim, killer = harvesters[0], kamis[net.last_kami - 1]
    owner, index, node = int(killer["owner"]), int(killer["index"]), int(victim["node"])
    net.pass_time(72 * HOUR_S)
    net.write(net.owner(owner), index_room=node)
    net.play(owner, tx.StartHarvest(index, node))
    net.pass_time(300)
    net.play(owner, tx.Liquidate(int(victim["index"]), index))
    battles = read("lens_battles", kami_index=index)
    assert battles["stats"] == {"kills": 1, "deaths": 0, "pnl": None}
    assert (battles["kills"][0]["victim"]["index"], battles["kills"][0]["spoils"]) == (victim["index"], None)
    (row,) = read("lens_leaderboard", board_type="LIQUIDATE")["rows"]
    assert (row["account"]["name"], row["value"]) == (f"rival-{owner}", 1)
    assert read("lens_killers")["rows"][0]["kamiIndex"] == index


def test_a_node_that_is_down_makes_a_read_unavailable(net, proxy, attach):
    read = Reader.of(attach(rpc_url=proxy.url))
    with mock.patch.object(proxy, "serve", side_effect=Status(503)):
        assert read.error("lens_party").startswith("UNAVAILABLE")
    assert len(read("lens_party")["kamis"]) == 10
