import json
import re
from pathlib import Path
from unittest import mock

import gymnasium as gym
import jsonschema
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kamigym import Scenario
from kamigym.chain.sending.outcome import TxOutcome
from kamigym.engine.kami_market import open_listings
from kamigym.text.kami_harness.sending import to_eth, to_wei
from kamigym.text.tool_sets import HARNESS_TOOLS
from kamigym.world.rules.codes import State
from kamigym.wrappers.free_play import FreePlay
from tests.bench.runs import events, files, run
from tests.text.harness import WHOLE, Harness

REFUSED = "validation failed; no transaction sent: "
RESERVED = "get_status search_reference set_next_wake end_session lens_roster wait shell workspace_read"
COOKIE, XP_CANDY, ICE_CREAM = 11304, 11204, 21203


@pytest.fixture
def whole():
    return Harness(scenario=WHOLE, rivals="idle")


def outcomes(error):
    assert "are final" in error
    return json.loads(error.partition("Per-item outcomes: ")[2])


def test_the_tools_have_the_names_and_arguments_of_version_2_2_0():
    tools = Harness().tools
    lines = [line.split() for line in Path(__file__).with_name("harness_tools.txt").read_text().splitlines()]
    assert set(tools) == {name for name, *_ in lines} | {"lens_skills"} and not set(RESERVED.split()) & set(
        tools
    )
    for name, *arguments in lines:
        schema = tools[name].declaration()["input_schema"]
        jsonschema.Draft202012Validator.check_schema(schema)
        assert not re.search(r"anyOf|oneOf|\$ref", json.dumps(schema)) and tools[name].description
        assert set(schema["required"]) == {each for each in arguments if not each.endswith("?")}, name
        assert {each.rstrip("?") for each in arguments} <= set(schema["properties"]), name


def test_a_receipt_has_the_gas_that_was_paid_and_what_changed(whole):
    started = whole("harvest_start", kami_ids=[1, 2], node_index=2, account="main")
    assert re.fullmatch("0x[0-9a-f]{64}", started["tx_hash"]) and started["status"] == "success"
    assert started["gas_used"] * 2_500_000 + 1 == whole.game.statement().gas_wei
    assert started["kami_changes"] == ["kami 1 is now harvesting", "kami 2 is now harvesting"]
    whole.sleep(1800)
    musu, stopped = whole.held(1), whole("harvest_stop", kami_ids=[1, 2])
    assert stopped["block"] == started["block"] + 901 and stopped["tx_hash"] != started["tx_hash"]
    assert stopped["inventory_changes"] == [{"item_index": 1, "name": "MUSU", "change": whole.held(1) - musu}]
    (row,) = whole("lens_leaderboard")["data"]["rows"]
    assert (row["account"]["name"], row["value"]) == ("agent", whole.held(1) - musu)


def test_a_refusal_is_marked_and_free(whole):
    before = whole.game.statement()
    assert re.match(f"{REFUSED}.*\nkami 1 .*: resting", whole.error("harvest_stop", kami_ids=[1]))
    assert "You have 0 Ice Cream (item 21201), 400000 MUSU" in whole.error("use_account_item", item_id=21201)
    assert "not yours" in whole.error("level_up_kami", kami_id=12)
    assert "The only one is" in whole.error("move_to_room", room_index=13, account="second")
    assert whole.game.statement() == before


def test_the_catalogs_facts_come_with_a_refusal_only_when_they_are_pushed(whole):
    assert "quest 2 is complete" not in whole.error("accept_quest", quest_index=3)
    assert "quest 2 is complete" in Harness(whole.env, True).error("accept_quest", quest_index=3)


def test_a_meal_says_the_health_that_it_leaves(whole):
    whole.kami(1)["health"] = 1
    (change,) = whole("feed_kami", kami_id=1, food_item_id=COOKIE)["kami_changes"]
    assert change == f"kami 1 now has {whole.kami(1)['health']} health"


def test_a_run_for_quests_stops_before_it_plays_on_a_chain_without_any(tmp_path):
    manifest = 'objective = "quests"\ntools = "kami-harness"\n[[arms]]\nname = "a"\nagent = "idle"'
    assert "This chain has no quests" in run(tmp_path, manifest, "--backend", "fork").err


def test_a_revert_is_marked():
    error = Harness(validate=False).error("harvest_stop", kami_ids=[1])
    assert re.match(r"transaction 0x[0-9a-f]{64} landed on-chain in block \d+ and REVERTED", error)


def test_a_loop_that_fails_midway_lists_its_steps(whole):
    arguments = {"kami_id": 1, "item_id": XP_CANDY, "count": 31}
    outcome = outcomes(whole.error("use_item_batch", **arguments))
    assert (outcome["used"], len(outcome["txs"]), whole.held(XP_CANDY)) == (30, 30, 0)
    assert whole("use_item_batch", **arguments, allow_partial=True)["error"].startswith(REFUSED)
    assert "1 to 200" in whole.error("use_item_batch", **arguments | {"count": 10**30})


def test_a_bad_entry_sends_nothing(whole):
    targets = [{"kami_id": 1, "feed_item_id": XP_CANDY, "feed_count": 1}, {"kami_id": 2, "skill_plan": [{}]}]
    assert "needs skill_index, points" in whole.error("feed_level_allocate_batch", targets=targets)
    assert whole.game.statement().gas_wei == 0


def test_kamis_grow_by_a_plan(whole):
    levels = [int(whole.kami(index)["level"]) for index in (1, 2)]
    plan = {"skill_plan": [{"skill_index": 311, "points": 2}], "target_level": levels[0] + 2}
    fed = whole(
        "feed_level_allocate_batch",
        targets=[{"kami_id": 1, "feed_item_id": XP_CANDY, "feed_count": 3, **plan}],
    )
    (row,) = fed["results"]
    assert (row["fed"]["done"], row["leveled"]["to"], row["allocated"]["done"]) == (3, levels[0] + 2, 2)
    assert whole("level_to", kami_id=1, target_level=levels[0] + 3)["levels_gained"] == 1
    assert (
        whole("allocate_skills", kami_id=1, skill_plan=[{"skill_index": 312, "points": 1}])["allocated"] == 1
    )
    targets = [{"kami_id": 2, "target_level": levels[1] + 50}, {"kami_id": 1, "target_level": levels[0] + 4}]
    outcome = outcomes(whole.error("level_and_allocate_batch", targets=targets))
    assert (outcome["count"], outcome["ok"], whole.kami(1)["level"]) == (2, 1, levels[0] + 4)
    assert whole("skill_respec", kami_id=1)["consumed"] == "1x item 11403 (Respec Potion)"


def test_travel_eats_on_the_way_as_its_dry_run_says(whole):
    whole.player.world.accounts[0]["stamina"], whole.player.world.accounts[0]["stamina_synced_at"] = (
        12,
        whole.game.now(),
    )
    plan = whole("travel_to_room", target_room=25, dry_run=True)
    assert plan["feasible"] and plan["items_to_use"] == [{"item_id": ICE_CREAM, "count": 1}]
    short = whole("travel_to_room", target_room=25, use_items=False, dry_run=True)
    assert (short["feasible"], short["remainder"]) == (False, plan["path"][2:])
    walk = whole("travel_to_room", target_room=25)
    assert (walk["final_room"], walk["path"], walk["items_used"]) == (25, plan["path"], plan["items_to_use"])
    assert (walk["stamina_remaining"], len(walk["txs"])) == (plan["stamina_after_plan"], plan["hops"] + 1)
    assert whole("travel_to_room", target_room=25)["noop"]


def test_travel_knows_the_accounts_own_gates(whole):
    rooms = whole.player.catalog.ruleset.rooms
    answers = {
        room.index: whole.answer("travel_to_room", target_room=room.index, dry_run=True) for room in rooms
    }
    assert {answer.ok for answer in answers.values()} == {True, False}
    farthest = max(answers, key=lambda room: answers[room].ok and json.loads(answers[room].text)["hops"])
    assert whole("travel_to_room", target_room=farthest)["reached_target"]


def test_commits_are_revealed_in_the_same_call(whole):
    minted = whole("gacha_use", amount=2)
    assert len(minted["commit_ids"]) == 2 == len(minted["reveal"]["kami_changes"])
    assert len(whole("gacha_reroll", kami_ids=[3])["reveal"]["kami_changes"]) == 1
    sacrificed = whole("sacrifice_kami", kami_id=4)
    assert (
        sacrificed["kami_changes"] == ["kami 4 is no longer yours"]
        and sacrificed["reveal"]["inventory_changes"]
    )
    batch = whole("sacrifice_kami_batch", kami_ids=[4, 5])
    assert (batch["submitted"], batch["skipped"]) == (1, 1)
    whole.player.world.scavenge_points[0, 2] = 1000
    assert whole("scavenge_claim_and_reveal", node_index=2)["reveal"]["inventory_changes"]
    assert not whole.player.world.in_use("commits").any()


def test_a_claim_gives_the_ids_that_its_reveal_takes_and_the_time_left(whole):
    whole.player.world.scavenge_points[0, 2] = 1000
    claim = whole("scavenge_claim", node_index=2)
    whole.sleep(claim["reveal_within_seconds"])
    assert whole(claim["reveal_with"], commit_ids=claim["commit_ids"])["inventory_changes"]


def test_items_are_worn_made_traded_and_swapped(whole):
    worn = whole("equip_all_batch", equips=[{"kami_id": kami, "item_index": 30001} for kami in (1, 2, 3, 4)])
    assert (worn["equipped"], worn["skipped"]) == (3, 1)
    whole("unequip_item", kami_id=1, slot_type="Kami_Pet_Slot")
    assert whole("unequip_all_batch", kami_ids=[1, 2, 3])["unequipped"] == 2
    assert whole("speed_craft_batch", recipe_index=1, count=2, stamina_item_id=ICE_CREAM)["crafted"] == 2
    trade = whole("create_trade", sell_item=COOKIE, sell_amount=30, buy_item=1, buy_amount=900)["trade_id"]
    assert (whole.held(COOKIE), whole("complete_all_trades")["total_found"]) == (0, 1)
    whole("cancel_trade", trade_id=trade)
    shards, swap = (
        whole.held(103),
        whole("pool_swap", item_in=1, item_out=103, amount_in=95_000, min_amount_out=1),
    )
    assert swap["expected_out"] == whole.held(103) - shards and 1.2 < swap["price_impact_pct"] < 2


def test_a_stop_that_skips_a_kami_says_which(whole):
    whole("harvest_start", kami_ids=[1], node_index=2)
    whole.sleep(600)
    whole("harvest_start", kami_ids=[2], node_index=2)
    outcome = outcomes(whole.error("stop_harvest_batch", kami_ids=[1, 2]))
    assert [kami["stopped"] for kami in outcome["per_kami"].values()] == [True, False]
    assert whole.error("stop_harvest_batch", kami_ids=[1, 2, 2]).startswith(REFUSED)


def test_a_world_that_hides_listings_sells_none():
    play = Harness(
        scenario=Scenario.load("kamibench").replace(drift=Scenario.load("drift").drift.model_dump())
    )
    begin(play)
    listed = open_listings(play.player.world)[0].kami_index
    assert len({play.error("buy_kami", kami_ids=[kami], max_total_eth="1") for kami in (listed, 1)}) == 1


def test_free_play_stops_a_walk_at_its_end_and_still_reads():
    play = FreePlay(gym.make("KamiBench-Sim-v0", horizon_days=63 / 86_400), 0, HARNESS_TOOLS)
    play.open()
    play.call("advance_time", {"seconds": 60})
    assert outcomes(play.call("travel_to_room", {"target_room": 13}).text)["moves_executed"] == 2
    assert play.call("quest_state", {"quest_index": 1}).ok


@pytest.mark.parametrize(
    ("name", "arguments", "code"),
    [
        ("get_tier", {}, "OUTSOURCE_UNAVAILABLE"),
        ("bridge_eth_from_mainnet", {"amount_eth": "0.01"}, "UNAVAILABLE"),
        ("chat_send", {"message": "hello"}, "CHAT_DISABLED"),
    ],
)
def test_what_is_absent_says_so(whole, name, arguments, code):
    assert re.match(f"{code}: .* is unavailable: ", whole.error(name, **arguments))


def begin(play):
    """As KamiBench's agents do."""
    assert play("list_accounts")["accounts"]["main"]["operator_address"] is None
    assert "create_operator_wallet" in play.error("register_account", name="first")
    assert re.search("fund_operator.*\n.*register_account", play.error("move_to_room", room_index=29))
    operator = play("create_operator_wallet", account="main")["operator_address"]
    assert play("fund_operator", amount_eth="0.005")["operator_eth"] == "0.005"
    assert play("register_account", name="first")["operator_address"] == operator
    assert "already has" in play.error("create_operator_wallet", account="main")


def test_a_life_begins_with_an_owners_eth_and_invests_in_the_market():
    play = Harness(scenario="kamibench")
    assert play("get_gas_balance")["balances"]["main"]["owner_eth"] == "0.02"
    begin(play)
    cheapest = open_listings(play.player.world)[0]
    kami, price = cheapest.kami_index, to_eth(cheapest.price_wei)
    assert "over max_total_eth" in play.error(
        "buy_kami", kami_ids=[kami], max_total_eth=to_eth(cheapest.price_wei - 1)
    )
    assert play("buy_kami", kami_ids=[kami], max_total_eth=price)["kami_changes"] == [
        f"kami {kami} is now yours"
    ]
    play.sleep(3600)
    play("list_kami", kami_id=kami, price_eth="1", expiry=play.game.now() + 60)
    play.sleep(120)
    assert play.kami(kami)["state"] != State.RESTING
    assert play("cancel_kami_listing", kami_ids=[kami])["cancelled"] == 1
    play("accept_quest", quest_index=1)
    play("complete_quest", quest_index=1)
    assert float(play("withdraw_operator")["operator_eth"]) < 1e-5
    statement = play.game.statement()
    assert (statement.quests, statement.spendable_wei) == (
        1,
        2 * 10**16 - cheapest.price_wei - statement.gas_wei,
    )


class Beginner:
    def run_session(self, session):
        calls = [("create_operator_wallet", {"account": "main"}), ("register_account", {"name": "first"})]
        session.workspace.write("said", session.call(*calls[min(session.number, 2) - 1]).text)


def test_a_resumed_run_still_has_its_operator(tmp_path):
    manifest = 'days = 0.1\nscenario = "kamibench"\ntools = "kami-harness"\n[[arms]]\nname = "a"\n'
    manifest += 'agent = "tests.text.test_harness_actions:Beginner"'
    run(tmp_path, manifest)
    assert '"status":"success"' in events(tmp_path / "run", "workspace_write")[1]["content"]
    whole, path = files(tmp_path / "run"), tmp_path / "run/worlds/arm-1-seed-0/telemetry.jsonl"
    text = path.read_text()
    path.write_text(text[: text.index("\n", text.index("session_end")) + 1])
    assert run(tmp_path, manifest).code == 0 and files(tmp_path / "run") == whole


def test_a_fork_answers_as_the_simulator_does_and_names_what_it_lacks():
    with gym.make("KamiBench-Fork-v0") as env:
        env.reset(seed=0)
        fork, sim = Harness(env), Harness()
        node = int(sim.player.world.accounts[0]["room"])
        for name, arguments in [
            ("harvest_start", {"kami_ids": [1, 2], "node_index": node}),
            ("travel_to_room", {"target_room": 13}),
            ("listing_buy", {"merchant_index": 1, "item_indices": [COOKIE], "amounts": [1]}),
            ("withdraw_operator", {"amount_eth": "0.001"}),
        ]:
            texts = (each.answer(name, **arguments) for each in (fork, sim))
            one, other = (answer.ok and re.sub(r'"0x\w+"|"block":\d+', "", answer.text) for answer in texts)
            assert one and one == other
        assert re.match("UNAVAILABLE: accept_quest is unavailable", fork.error("accept_quest", quest_index=1))


def test_on_a_live_chain_the_guards_hold_and_no_key_is_made(net, attach):
    play = Harness(attach())
    assert "already has an operator" in play.error("create_operator_wallet", account="main")
    assert "allow=" in play.error("burn_items", item_indices=[1], amounts=[1])
    walk = play("travel_to_room", target_room=13)
    assert walk["reached_target"] and all(each["gas_used"] > 0 for each in walk["txs"])
    net.rpc.ask("anvil_setBalance", net.accounts[0]["owner"], hex(10**18))
    net.pass_time(2)
    assert play("get_gas_balance")["balances"]["main"]["owner_eth"] == "1"
    play("travel_to_room", target_room=12)
    play("harvest_start", kami_ids=[1], node_index=12)
    lost = TxOutcome("unconfirmed", "no receipt came", "0x" + "ab" * 32)
    with mock.patch.object(play.env.unwrapped._chain.sender, "send", return_value=lost):
        assert play.error("withdraw_operator").startswith(f"transaction {lost.tx_hash} is UNCONFIRMED")
    assert 0 < float(play("withdraw_operator")["operator_eth"]) < 0.001


@given(st.integers(1, 10**24))
def test_eth_is_exact(wei):
    assert to_wei("amount", to_eth(wei)) == wei


_JSON = st.integers(-1, 30) | st.recursive(
    st.none() | st.integers() | st.floats() | st.text() | st.booleans(),
    lambda inner: st.lists(inner, max_size=40),
)


@pytest.fixture(scope="module")
def shared():
    return Harness(scenario=WHOLE, horizon_days=None, pushes_facts=True)


@given(data=st.data())
def test_any_call_is_answered(shared, data):
    for tool in data.draw(st.lists(st.sampled_from(list(shared.tools.values())), min_size=4, max_size=4)):
        answer = shared.answer(tool.name, **{name: data.draw(_JSON) for name in tool.required})
        assert isinstance(json.loads(answer.text), dict) if answer.ok else answer.text
