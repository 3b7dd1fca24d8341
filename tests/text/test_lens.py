"""The reads of the tool set kami-harness in the simulator, held against what then happens."""

import json

import numpy as np
import pytest

import kamigym
from kamigym import transactions as tx
from kamigym.engine.derive import derive
from kamigym.envs.player import player_of
from kamigym.text.game import Kamigotchi
from kamigym.text.kami_harness import lens
from kamigym.text.tool_sets import HARNESS_TOOLS
from kamigym.units import SHARD_WEI
from kamigym.world.rules.codes import State
from kamigym.world.state import core_rows
from tests import full
from tests.support import held, make, world_of

HOUR_S, CUT_BYTES = 3600, 65_536


class Reader:
    def __init__(self, player, pushes_facts=False):
        self.player = player
        self.game = Kamigotchi(player, tool_set=HARNESS_TOOLS, pushes_facts=pushes_facts)

    @classmethod
    def of(cls, env, **keywords):
        return cls(player_of(env, watches_others=True), **keywords)

    def whole(self, name, **arguments):
        answer = self.game.call(name, arguments)
        assert answer.ok, answer.text
        return json.loads(answer.text)

    def __call__(self, name, **arguments):
        result = self.whole(name, **arguments)
        return result.get("data", result)

    def error(self, name, **arguments):
        answer = self.game.call(name, arguments)
        assert not answer.ok, answer.text
        return answer.text

    def all_pages(self, name, key, **arguments):
        entries, offset = [], 0
        while offset is not None:
            data = self(name, offset=offset, **arguments)
            entries, offset = entries + data[key], data["page"]["nextOffset"]
        assert len(entries) == data["page"]["total"]
        return entries

    def wait(self, seconds):
        self.player.sleep_until(self.player.now + seconds)

    def everything(self, kamis=(1,), places=(2,), accounts=(1, 2)):
        """The text of every read, about each of these."""
        choices = {
            "kami_index": kamis,
            **dict.fromkeys(("node_index", "room_index"), places),
            "account_index": accounts,
            "account_key": [*map(str, accounts), "rival-1"],
            "npc_index": (1, 2),
            "item_index": (10, 1002),
            "quest_index": (1, 4),
            "field_name": ("KAMI_HARV_FERTILITY", "KAMI_HARV_STRAIN", "KAMI_REST_METABOLISM"),
            "board_type": ["LIQUIDATE"],
        }
        swap = {"item_in": 1, "item_out": 103, "amount_in": 5000}
        attack = {"with_vitals": True, "attacker_kami_index": kamis[0]}
        calls = [("lens_roster", {}), ("pool_swap_quote", swap)]
        calls += [("lens_node", {"node_index": node} | attack) for node in places]
        for tool in self.game.tools:
            if tool.name in {read.__name__ for read in lens.READS}:
                calls += [(tool.name, {})] * (not tool.required)
                named = [name for name in tool.required | tool.optional if name in choices]
                calls += [(tool.name, {name: value}) for name in named for value in choices[name]]
        assert {name for name, _ in calls} == {read.__name__ for read in (*lens.READS, *lens.UNLISTED)}
        return {f"{name} {arguments}": self.game.call(name, arguments).text for name, arguments in calls}


@pytest.fixture
def env():
    return full.make_full()


@pytest.fixture
def read(env):
    return Reader.of(env)


@pytest.fixture(scope="module")
def crowd():
    """Some hours of `yominet`."""
    read = Reader.of(make(scenario="yominet", verbs="full"), pushes_facts=True)
    read.wait(6 * HOUR_S)
    return read


def rivals_of(world):
    return world.kamis[world.kamis["owner"] > 0]


def test_no_read_changes_the_world_or_its_clock(env, read):
    full.succeed(env, tx.StartHarvest(1, 2))
    read.wait(HOUR_S)
    world_of(env).now += 7  # so that no projection is at hand
    before = world_of(env).block.copy()
    read.everything(kamis=(1, 2, 10))
    assert np.array_equal(world_of(env).block, before)


@pytest.mark.parametrize("index", [0, 2**15, 2**32, 2**255])
def test_an_index_that_names_nothing_gets_a_coded_error(read, index):
    answers = read.everything(kamis=[index], places=[index], accounts=[index])
    asked = {call: text for call, text in answers.items() if call.startswith("lens") and f" {index}" in call}
    assert len(asked) > 10
    assert {call for call, text in asked.items() if not text.startswith(("NOT_FOUND: ", "CHAT_DIS"))} == set()
    assert read("quest_state", quest_index=index)["state"] == "not_accepted"
    assert read("lens_items", offset=2**255, limit=index + 1)["items"] == []
    assert read("lens_feed", since_seq=2**255, limit=index + 1)["events"] == []
    assert read("lens_battles", kami_index=1, before_ms=index)["kills"] == []
    assert read("lens_killers", size=index)["rows"] == []


def test_errors_name_their_remedy(read):
    assert "with_vitals" in read.error("lens_node", node_index=2, attacker_kami_index=1)
    with pytest.raises(kamigym.ConfigError, match='"main"'):
        read("quest_state", quest_index=1, account="other")
    assert read.error("lens_feed", event_type="x").startswith("BAD_ARGS")
    assert "LIQUIDATE" in read.error("lens_leaderboard", board_type="TOTAL_SPENT")
    assert "KAMI_HARV_BOUNTY" in read.error("lens_config", field_name="NO_SUCH")
    assert read.error("lens_chat", room_index=1).startswith("CHAT_DISABLED: chat is unavailable")
    assert read.error("lens_party", limit=0).startswith("BAD_ARGS")
    assert "Ether Shard" in read.error("pool_swap_quote", item_in=1, item_out=1002, amount_in=5)
    assert "buy nothing" in read.error("pool_swap_quote", item_in=1, item_out=103, amount_in=1)


def test_an_account_is_found_by_index_or_name_and_its_strings_are_marked(env, read):
    name = b'"\xff\n'.decode(errors="surrogateescape")
    world_of(env).accounts[2]["name"] = core_rows.to_name(name)
    assert read("lens_account", account_key="rival-1") == read("lens_account", account_key="2")
    assert read("lens_account") == read("lens_account", account_key="agent")
    whole = read.whole("lens_account", account_key="3")
    assert (whole["data"]["name"], whole["untrusted"]) == ('"?\n', ["kamis[].name", "name"])
    assert whole["data"]["reputation"]["agency"] is None
    assert read.whole("lens_roster")["untrusted"] == []
    assert read.error("lens_account", account_key="rival-").startswith("NOT_FOUND")
    assert read.error("lens_quests", account_index=2).startswith("UNAVAILABLE")


def test_stamina_and_items_follow_a_move(env, read):
    full.succeed(env, tx.Move(3))
    account = read("lens_account")
    assert (account["roomIndex"], account["stamina"]) == (3, {"current": 95, "total": 100})
    assert "agent" in [each["name"] for each in read("lens_room", room_index=3)["accounts"]]
    read.wait(120)
    assert read("lens_account")["stamina"]["current"] == 97
    balances = {each["item"]["index"]: each["balance"] for each in read("lens_inventory")["items"]}
    assert balances[1] == account["musu"] == held(env, 1) and [*balances] == sorted(balances)


def test_rates_foretell_the_harvest_and_the_rest(env, read):
    kami = int(world_of(env).kamis["index"][world_of(env).kamis["max_health"][:8].argmax()])
    full.succeed(env, tx.StartHarvest(kami, 2))
    assert read("lens_kami", kami_index=kami)["cooldownSec"] > 0
    sights = []
    for _ in range(3):
        read.wait(HOUR_S // 2)
        sights.append(read("lens_kami", kami_index=kami))
    first, middle, last = sights
    gain, loss = (
        last["musu"]["accrued"] - first["musu"]["accrued"],
        last["hp"]["current"] - first["hp"]["current"],
    )
    assert float(middle["musu"]["spotRatePerHr"]) == pytest.approx(gain, abs=1.5)
    assert float(middle["musu"]["avgRatePerHr"]) == pytest.approx(middle["musu"]["accrued"], abs=1.5)
    assert float(middle["hpRatePerHr"]) == pytest.approx(loss, abs=1.2) and loss < -5
    before, points = held(env, 1), read("get_scavenge_points", node_index=2)["points"]
    full.succeed(env, tx.StopHarvest(kami))
    assert held(env, 1) - before == last["musu"]["accrued"]
    assert read("get_scavenge_points", node_index=2)["points"] == points + last["musu"]["accrued"]
    assert world_of(env).kamis[kami - 1]["health"] == last["hp"]["current"]
    read.wait(HOUR_S // 3 - 2)  # the stop took two seconds
    rested = read("lens_kami", kami_index=kami)
    assert rested["hp"]["current"] - last["hp"]["current"] == float(rested["hpRatePerHr"]) // 3
    assert read("lens_roster")["kamis"][kami - 1]["hp"] == [rested["hp"]["current"], rested["hp"]["total"]]


def test_a_preview_says_which_liquidations_succeed_and_what_they_bring(env, read):
    world = world_of(env)
    killer = int(world.kamis["index"][world.kamis["violence"][:8].argmax()])
    for rival in rivals_of(world)[rivals_of(world)["state"] == State.RESTING]:
        full.send_as(env, rival["owner"], tx.StartHarvest(int(rival["index"]), 2))
    attack = {"node_index": 2, "with_vitals": True, "attacker_kami_index": killer}
    assert read("lens_node", **attack)["attacker"]["blockedBy"]
    read.wait(3 * HOUR_S)
    full.succeed(env, tx.StartHarvest(killer, 2))
    assert not any(
        each.get("liquidation", {}).get("eligible") for each in read("lens_node", **attack)["harvests"]
    )
    read.wait(200)
    node, start = read("lens_node", **attack), env.clone_state()
    victims = [each for each in node["harvests"] if each["kami"]["index"] != killer]
    verdicts = [each["liquidation"]["eligible"] for each in victims]
    assert node["attacker"]["blockedBy"] is None
    assert verdicts == sorted(verdicts, reverse=True) and {*verdicts} == {True, False}
    for victim in victims:
        env.restore_state(start)
        preview, index, owner = victim["liquidation"], victim["kami"]["index"], victim["account"]["index"] - 1
        own, owned = read("lens_kami", kami_index=killer), held(env, 1, owner)
        assert preview["eligible"] == (victim["vitals"]["hp"]["current"] < preview["threshold"])
        assert preview["eligible"] == (full.refusal(env, tx.Liquidate(index, killer)) == "")
        if preview["eligible"]:
            after = world_of(env).kamis[killer - 1]
            assert after["bounty"] == own["musu"]["accrued"] + preview["spoils"]
            assert after["health"] == max(0, own["hp"]["current"] - preview["recoil"])
            assert held(env, 1, owner) == owned + preview["salvage"]
            won, lost = (read("lens_battles", kami_index=each) for each in (killer, index))
            assert won["stats"] == {"kills": 1, "deaths": 0, "pnl": preview["spoils"]}
            assert lost["stats"]["pnl"] == preview["salvage"] - victim["vitals"]["musuAccrued"]
            assert (won["kills"][0]["isDeath"], lost["kills"][0]["isDeath"]) == (False, True)


def test_prices_and_quotes_are_what_is_then_paid():
    env = full.make_full(catalog=full.catalog_with_buyback())
    read = Reader.of(env)

    def change(item, transaction):
        before = held(env, item)
        full.succeed(env, transaction)
        return held(env, item) - before

    full.place(env, read("lens_merchant")["merchants"][0]["roomIndex"])
    full.succeed(env, tx.Buy(1, [11301], [120]))
    for kind, sign, field in ((tx.Buy, -1, "buyPrice"), (tx.Sell, 1, "sellPrice")):
        (gum,) = [
            each for each in read("lens_merchant", npc_index=1)["listings"] if each["item"]["index"] == 11301
        ]
        assert change(1, kind(1, [11301], [1])) == sign * gum[field] != sign * gum["value"]
    full.succeed(env, tx.BuyAtAuction(10, 2))
    auction = read("lens_auctions")["auctions"][0]
    assert (change(1, tx.BuyAtAuction(10)), auction["supply"]["sold"]) == (-auction["price"], 2)
    for item_in, item_out, amount in ((1, 103, 50_000), (103, 1, 77)):
        quote = read("pool_swap_quote", item_in=item_in, item_out=item_out, amount_in=amount)
        assert (
            change(item_out, tx.Swap(item_in, item_out, amount, quote["min_amount_out"]))
            == quote["amount_out"]
        )
    (pool,) = read("lens_item", item_index=103)["pools"]
    assert pool["reserves"] == [quote["reserve_out"] - quote["amount_out"], quote["reserve_in"] + 77]


def test_the_vendor_sells_what_it_displays_at_its_price(env, read):
    vendor = read("lens_merchant")["newbieVendor"]
    kami, price_wei = vendor["displayedKamiIndices"][0], int(vendor["priceWei"])
    assert full.refusal(env, tx.BuyFirstKami(kami, price_wei - 1))
    full.succeed(env, tx.BuyFirstKami(kami, price_wei))
    assert read("lens_kami", kami_index=kami)["account"]["name"] == "agent"


def test_quests_are_accepted_and_completed_just_when_the_reads_say(env, read):
    def progress():
        return {quest["index"]: quest["account"] for quest in read.all_pages("lens_quests", "registry")}

    full.succeed(env, tx.AcceptQuest(1), tx.CompleteQuest(1))
    assert read("quest_state", quest_index=1)["state"] == "completed"
    start = env.clone_state()
    for index, own in [*progress().items()][:12]:
        assert (full.refusal(env, tx.AcceptQuest(index)) == "") == (
            own["requirementsMet"] and not own["accepted"]
        )
    env.restore_state(start)
    row = full.catalog_of(env).quest_rows[3]
    world_of(env).quest_states[0, row] = world_of(env).quest_states[0].max()
    full.succeed(env, tx.AcceptQuest(4), tx.StartHarvest(1, 2))
    read.wait(238)
    full.succeed(env, tx.StopHarvest(1))
    index, own = next(iter(progress().items()))
    (objective,) = own["objectives"]
    assert (index, own["objectivesMet"], objective["current"], objective["required"]) == (4, False, 240, 300)
    assert read("get_expected_objective", quest_index=4)["objectives"][0]["value"] == 300
    assert read("quest_state", quest_index=4)["revert_kind"] == "objs_not_met"
    assert read("check_quest_completable", quest_index=4)["reason"] == full.refusal(env, tx.CompleteQuest(4))
    full.succeed(env, tx.StartHarvest(2, 2))
    read.wait(200)
    full.succeed(env, tx.StopHarvest(2))
    assert progress()[4]["objectivesMet"] and read("quest_state", quest_index=4)["state"] == "active_ready"
    full.succeed(env, tx.CompleteQuest(4))
    assert [quest["index"] for quest in read("lens_quests")["accepted"] if quest["complete"]] == [1, 3, 4]


def test_the_skills_that_are_shown_as_upgradable_are_those_that_are(env, read):
    world_of(env).kamis[0]["skill_points"] = 1
    own, start, catalog = read("lens_skills", kami_index=1), env.clone_state(), read("lens_skills")["skills"]
    upgradable = {skill["index"] for skill in own["unlocked"] if skill["upgradableNow"]}
    assert own["unspent"] == 1 and 0 < len(upgradable) < len(catalog)
    for skill in catalog:
        env.restore_state(start)
        assert (full.refusal(env, tx.UpgradeSkill(1, skill["index"])) == "") == (skill["index"] in upgradable)
    env.restore_state(start)
    full.succeed(env, tx.UpgradeSkill(1, min(upgradable)))
    after = read("lens_skills", kami_index=1)
    assert (
        sum(each["points"] for each in after["invested"])
        == sum(each["points"] for each in own["invested"]) + 1
    )


def test_a_drop_table_has_the_chances_that_the_engine_rolls(env, read):
    cost = read("get_scavenge_points", node_index=2)["tier_cost"]
    world_of(env).scavenge_points[0, 2] = 4000 * cost + 3
    points, (table,) = (
        read("get_scavenge_points", node_index=2),
        read("get_scavenge_droptable", node_index=2)["droptables"],
    )
    assert (points["claimable_tiers"], points["remainder"]) == (4000, 3)
    before = {item: held(env, item) for item in table["keys"]}
    full.succeed(env, tx.Scavenge(2), tx.Wait(60))
    full.succeed(env, tx.RevealDrops(full.ids_in(env, "commits")))
    for item in table["items"]:
        share = (held(env, item["index"]) - before[item["index"]]) / 4000
        assert share == pytest.approx(item["probability"], abs=0.025)


def test_the_order_book_and_the_open_trades_can_be_acted_on(env, read):
    full.succeed(env, tx.CreateTrade([1002], [4], [1], [50]), tx.CreateTrade([1002], [2], [1], [30]))
    book, musu = read("get_item_orderbook", item_index=1002), held(env, 1)
    assert [(bid["unit_price"], bid["own"]) for bid in book["bids"]] == [(15, "main"), (12.5, "main")]
    (ask,) = book["asks"]
    full.succeed(env, tx.ExecuteTrade(int(ask["trade_id"], 16)))
    assert held(env, 1002) == ask["qty"] and held(env, 1) <= musu - ask["musu_total"]
    assert read("get_item_orderbook", item_index=1002, side="buy")["best_ask"] is None
    full.grant(env, 1002, 9, row=1)
    full.grant(env, 1, 999, row=1)
    assert not full.send_as(env, 1, tx.ExecuteTrade(int(book["bids"][0]["trade_id"], 16)))
    trades = read("lens_trades")
    assert [offer["state"] for offer in trades["openOffers"]] == ["PENDING", "EXECUTED"]
    assert [trade["type"] for trade in trades["open"] if trade["maker"]["name"] == "agent"] == ["Buy"]


def test_a_newcomer_can_read_before_it_has_an_account_and_buy_what_the_market_shows():
    env = make(scenario="kamibench", verbs="full")
    read = Reader.of(env)
    answers = read.everything(kamis=[50])
    lacking = {call for call, text in answers.items() if "register_account" in text}
    assert lacking == {f"lens_{name} {{}}" for name in ("roster", "party", "account", "inventory")}
    assert "account" not in read("lens_quests") and "orders" not in read("lens_market")
    operator = core_rows.from_words(world_of(env).accounts[0]["operator"])
    full.succeed(env, tx.Register(f"0x{operator:040x}", "new"))
    assert (
        read("lens_roster")["kamis"] == read("lens_party")["kamis"] == read("lens_inventory")["items"] == []
    )
    listings = read.all_pages("lens_market", "listings", limit=7)
    prices = [int(listing["price"]) for listing in listings]
    assert len(prices) > 7 and prices == sorted(prices)
    kami, order = listings[0]["kamiIndex"], int(listings[0]["orderId"])
    assert read("lens_kami", kami_index=kami)["state"] == "LISTED"
    assert full.refusal(env, tx.BuyListedKamis([order], prices[0] - 1))
    full.succeed(env, tx.BuyListedKamis([int(read("lens_market")["listings"][0]["orderId"])], prices[0]))
    assert [each["index"] for each in read("lens_roster")["kamis"]] == [kami]


def test_an_expired_listing_leaves_the_market_and_stays_in_its_sellers_orders(env, read):
    full.succeed(env, tx.ListKami(1, 10**18, read.player.now + 100))
    (listing,) = read("lens_market")["listings"]
    read.wait(200)
    market = read("lens_market")
    assert (market["listings"], [order["listing"] for order in market["orders"]]) == ([], [listing])
    full.succeed(env, tx.CancelListing(int(listing["orderId"])))
    assert read("lens_market")["orders"] == []


def test_a_receipt_pays_what_the_portal_read_says_and_when(env, read):
    full.succeed(env, tx.Withdraw(103, 200))
    (receipt,) = read("lens_portal", account_index=1)["receipts"]
    assert read("lens_portal", account_index=2)["openWithdrawals"] == [receipt]
    assert int(receipt["tokenAmt"]) == (200 - int(receipt["taxAmt"])) * SHARD_WEI
    claim, due_at = tx.ClaimWithdrawal(int(receipt["receiptId"])), int(receipt["claimableAt"]) // 1000
    assert full.refusal(full.at(env, due_at - 1), claim)
    full.succeed(full.at(env, due_at), claim)
    assert world_of(env).ledgers[0]["game_wei"] == int(receipt["tokenAmt"])


def test_the_phase_turns_when_it_says_and_the_settings_are_the_rules(env, read):
    phase, rules = read("lens_phase"), full.catalog_of(env).rules
    world_of(env).now += phase["secondsToNext"] - 1
    assert read("lens_phase")["name"] == phase["name"]
    world_of(env).now += 1
    assert (read("lens_phase")["name"], read("lens_phase")["cycleHour"] % 12) == (phase["next"], 0)
    assert read("lens_config", field_name="KAMI_STANDARD_COOLDOWN")["value"] == rules.cooldown_s
    assert read("lens_config", field_name="ACCOUNT_STAMINA", array=True)["values"][2] == rules.move_stamina


def test_facts_are_pushed_only_when_asked(env, read):
    pushed = Reader.of(env, pushes_facts=True)
    assert read("lens_item", item_index=11301)["description"] == "" and "room" not in read("lens_account")
    assert "+25 health" in pushed("lens_item", item_index=11301)["description"]
    for door in pushed("lens_account")["room"]["exits"]:
        full.place(env, 2)
        full.succeed(env, tx.Move(door["index"]))


def test_pages_hold_every_entry_once_and_fit_the_agents_cut(crowd):
    kamis = crowd.player.world.kamis
    node = int(np.bincount(kamis["node"][kamis["state"] == State.HARVESTING]).argmax())
    attack = {"node_index": node, "with_vitals": True, "attacker_kami_index": 1, "limit": 10**6}
    shown = [each["kami"]["index"] for each in crowd.all_pages("lens_node", "harvests", **attack)]
    assert (
        sorted(shown)
        == kamis["index"][(kamis["state"] == State.HARVESTING) & (kamis["node"] == node)].tolist()
    )
    assert len(shown) > 2000
    world = crowd.player.world
    largest = int(np.bincount(rivals_of(world)["owner"]).argmax()) + 1
    world.quest_states[0], world.inventory[0] = 1, 10**9
    calls = {"lens_node": attack, "lens_room": {"room_index": node}, "lens_party": {"account_index": largest}}
    calls |= {name: {} for name in ("lens_quests", "lens_items", "lens_inventory", "lens_feed")}
    sizes = [len(crowd.game.call(name, each | {"limit": 10**6}).text) for name, each in calls.items()]
    assert min(sizes) > 30_000 and max(sizes) < CUT_BYTES


def test_following_the_feed_misses_and_repeats_nothing(crowd):
    def follow(since_seq):
        events = []
        while since_seq is not None:
            page = crowd("lens_feed", since_seq=since_seq, limit=7)
            events, since_seq = events + page["events"], page["nextSinceSeq"]
        return events

    latest, started_at, events = crowd("lens_feed"), crowd.player.now, []
    assert latest["events"][-1]["seq"] == latest["buffer"]["newestSeq"]
    for _ in range(6):
        crowd.wait(60)
        events += follow((events or latest["events"])[-1]["seq"])
    seqs = [event["seq"] for event in events]
    assert seqs == [event["seq"] for event in follow(latest["buffer"]["newestSeq"])] == sorted({*seqs})
    sent = [each.transaction for each in crowd.player.recent_actions() if each.at > started_at]
    rooms = [event["movement"]["room"]["index"] for event in events if event["type"] == "movement"]
    assert rooms == [each.room for each in sent if isinstance(each, tx.Move)]
    stopped = {event["harvestEnd"]["kami"]["index"] for event in events if event["type"] == "harvestEnd"}
    stops = [each for each in sent if isinstance(each, tx.StopHarvest | tx.StopHarvests)]
    assert stopped and stopped == {
        kami for each in stops for kami in getattr(each, "kamis", None) or [each.kami]
    }


def test_the_rankings_and_the_battles_count_the_same_kills(crowd):
    killers, board = crowd("lens_killers"), crowd("lens_leaderboard", board_type="LIQUIDATE")
    total = crowd.player.world.kills_logged
    assert (
        sum(int(row["kills"]) for row in killers["rows"])
        == sum(row["value"] for row in board["rows"])
        == total
    )
    top = killers["rows"][0]
    battles = crowd("lens_battles", kami_index=top["kamiIndex"])
    assert battles["stats"]["kills"] == int(top["kills"]) > 1
    earlier = crowd("lens_battles", kami_index=top["kamiIndex"], before_ms=battles["kills"][0]["timestamp"])
    assert earlier["kills"] == battles["kills"][1:]
    assert killers["coverage"]["sinceMs"] == crowd("lens_feed", since_seq=0)["events"][0]["receivedAtWallMs"]


def test_agents_of_one_world_each_read_their_own_and_see_the_other():
    shared = kamigym.parallel_env(num_agents=2, verbs="full")
    shared.reset(seed=0)
    first, second = map(Reader, shared.players())
    own = second("lens_account")
    assert first("lens_account", account_key=own["name"]) == own != first("lens_account")
    sent = second.player.submit(tx.TransferItems([11301], [3], int(first("lens_account")["id"], 16)))
    (transfer,) = first("lens_transfers", account_index=1)["transfers"]
    assert (sent["status"], transfer["sender"]["name"], transfer["amount"]) == ("success", own["name"], "3")


def test_in_drift_no_read_tells_what_is_hidden():
    env = make(scenario="drift", verbs="full")
    read, world, catalog = Reader.of(env, pushes_facts=True), world_of(env), full.catalog_of(env)
    world.drift["due_at"] = world.next_era_at = 2**60
    full.place(env, 9)
    full.succeed(env, tx.StartHarvest(1, 9))
    read.wait(HOUR_S)
    kamis, far_node = world.kamis, 25
    is_here = (kamis["state"] == State.HARVESTING) & (kamis["node"] == 9)
    is_far = (kamis["owner"] > 0) & ~is_here
    near = int(kamis["index"][is_here & (kamis["owner"] > 0)][0])
    far = [
        int(kamis["index"][is_far & (kamis["state"] == state)][0])
        for state in (State.RESTING, State.HARVESTING)
    ]
    about = {"kamis": [1, near, *far, 9999], "places": (9, far_node), "accounts": (1, 2, 5, 999)}
    world.rich_node = 26
    before = read.everything(**about)
    assert read("lens_kami", kami_index=near)["node"]["index"] == 9
    assert read("lens_node", node_index=far_node)["harvests"] is None

    world.rich_node, world.rich_multiplier = far_node, 2345
    world.drift["schedule"], world.drift["slot"] = 3, 1
    kamis["state"][is_far], kamis["harvest_state"][is_far], kamis["node"][is_far] = (
        State.HARVESTING,
        1,
        far_node,
    )
    kamis["health"][is_far], kamis["xp"][is_far] = 1, 7
    world.accounts["room"][world.accounts["room"] != 9] = far_node
    world.inventory[1:], world.accounts["stamina"][1:], world.listings["sold"] = 5, 1, 500
    world.kills["killer"], world.kills["at"], world.kills_logged = 1, world.now, 9
    world.kami_listings["price_wei"][is_far] = 10**18
    derive(world, catalog.rules)
    assert read.everything(**about) == before

    world.rich_node = 9
    assert read("lens_node", node_index=9)["multiplier"] == 2.345
    full.place(env, 13)
    assert read("lens_merchant", npc_index=1)["listings"][0]["balance"] == 500


def test_in_drift_a_patch_shows_only_in_kamis_that_are_in_sight():
    env = make(scenario="drift")
    read, world = Reader.of(env), world_of(env)
    about = {"places": [25 if world.accounts[0]["room"] != 25 else 26]}
    before, setup = read.everything(**about), read.player.setup
    world.drift["patch"], world.rules_offset = (
        len(setup.patches),
        len(setup.patches) * setup.catalog.rules.block.size,
    )
    assert read.player.catalog.ruleset.config != read.player.published.ruleset.config
    derive(world, read.player.catalog.rules)
    changed = {call.split()[0] for call, text in read.everything(**about).items() if text != before[call]}
    assert {"lens_kami"} <= changed <= {"lens_kami", "lens_party", "lens_roster"}
