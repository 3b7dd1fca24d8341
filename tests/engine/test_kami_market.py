"""The kami market: its rules, its dealers and its books."""

import numpy as np
import pytest

import kamigym
from kamigym import transactions as tx
from kamigym.engine.kami_market import listing_of, open_listings
from kamigym.engine.vendor import vendor_price_wei
from kamigym.envs.player import player_of
from kamigym.units import DAY_S
from kamigym.world.rules.codes import State
from kamigym.world.snapshots.snapshot import Origin, load_snapshot, save_snapshot
from kamigym.world.state.core_rows import from_words
from kamigym.wrappers import Sessions
from tests.support import make

MILLI = 10**15


def market(seed=0, listings=20, **party):
    scenario = {
        "money": {"owner_eth": 1},
        "party": {"kamis": 2, "level": 1} | party,
        "market": {"kami_listings": listings},
    }
    return player_of(make(seed, scenario=scenario, verbs="full", horizon_days=None))


def succeed(player, *transactions):
    for transaction in transactions:
        assert player.submit(transaction)["reason"] == "", transaction


def kami_of(player, index):
    return player.world.kamis[player.world.kami_row(index)]


def buy(player, listing):
    succeed(player, tx.BuyListedKamis([listing.id], listing.price_wei))
    return listing.kami_index


def sells(player, index, price_wei, days=20):
    succeed(player, tx.ListKami(index, price_wei))
    player.sleep_until(player.now + days * DAY_S)
    if listing := listing_of(player.world, index):
        has_stayed = listing.seller == 0
        succeed(player, *[tx.CancelListing(listing.id)] * has_stayed)
        return not has_stayed
    return True


def test_a_listed_kami_cannot_play_until_its_listing_is_cancelled_even_after_it_expires():
    player = market(listings=0)
    now, start = player.now, tx.StartHarvest(1, int(player.world.accounts[0]["room"]))
    assert player.refusal(tx.ListKami(1, 0)) == "KamiMarketList: price must be > 0"
    succeed(player, tx.ListKami(1, 9 * MILLI, now + 62), tx.ListKami(2, 10 * MILLI))
    listing = open_listings(player.world)[0]
    assert listing[1:] == (1, 0, 9 * MILLI, now + 62, now)
    assert player.refusal(start) == player.refusal(tx.ListKami(1, 1)) == "kami not RESTING"
    assert player.refusal(tx.BuyListedKamis([listing.id], 9 * MILLI)) == "KamiMarket: cannot self-trade"
    assert vendor_price_wei(player.world, player.catalog.rules) == 99 * MILLI // 10
    player.submit(tx.Wait(60))
    assert ([each.kami_index for each in open_listings(player.world)], listing_of(player.world, 1)) == (
        [2],
        listing,
    )
    assert player.refusal(tx.BuyListedKamis([listing.id], 9 * MILLI)) == "KamiMarket: order expired"
    assert vendor_price_wei(player.world, player.catalog.rules) == 11 * MILLI
    succeed(player, tx.CancelListing(listing.id), start)
    assert player.refusal(tx.CancelListing(listing.id)) == "KamiMarket: order not active"


def test_a_purchase_costs_the_prices_and_the_kamis_cool_down_for_an_hour():
    player = market()
    (first, second, *others), before, now = open_listings(player.world), player.wallets(), player.now
    total_wei, both = first.price_wei + second.price_wei, [first.id, second.id]
    assert player.refusal(tx.BuyListedKamis(both, total_wei - 1)) == "KamiMarketBuy: insufficient ETH"
    assert player.refusal(tx.BuyListedKamis([first.id] * 2, 10**17)) == "a listing is named twice"
    assert player.refusal(tx.CancelListing(first.id)) == "KamiMarket: not order owner"
    succeed(player, tx.BuyListedKamis(both, 10**17))
    statement = player.statement()
    assert (statement.earnings_wei, open_listings(player.world)) == (-total_wei, others)
    assert player.wallets().owner_wei == before.owner_wei - total_wei - statement.gas_wei
    assert kami_of(player, first.kami_index)[["owner", "state", "ready_at"]].tolist() == (
        0,
        State.RESTING,
        now + 3600,
    )
    start = tx.StartHarvest(first.kami_index, int(player.world.accounts[0]["room"]))
    assert player.refusal(start) == "kami on cooldown"
    player.sleep_until(now + 3600)
    succeed(player, start)


def test_the_vendor_follows_the_cheapest_listing_and_its_kami_is_soulbound():
    player = market(listings=2, kamis=0)
    for listing in open_listings(player.world):
        price_wei = max(listing.price_wei * 11 // 10, 4 * MILLI)
        assert vendor_price_wei(player.world, player.catalog.rules) == price_wei
        buy(player, listing)
    kami, dealer = int(player.world.vendor["index"][0]), from_words(player.world.accounts[1]["operator"])
    succeed(player, tx.BuyFirstKami(kami, 4 * MILLI))
    for transaction in (tx.ListKami(kami, MILLI), tx.SendKami(kami, f"0x{dealer:040x}")):
        assert player.refusal(transaction) == "kami is soulbound"


def test_a_sale_earns_back_what_kamis_cost_and_the_rest_is_a_transfer():
    player = market()
    listing, proceeds_wei = open_listings(player.world)[0], 2 * MILLI * 975 // 1000
    assert sells(player, buy(player, listing), 2 * MILLI)
    statement = player.statement()
    assert (statement.earnings_wei, statement.transfers_wei) == (proceeds_wei - listing.price_wei, 0)
    assert sells(player, 1, 2 * MILLI)
    statement = player.statement()
    assert (statement.earnings_wei, statement.transfers_wei) == (0, 2 * proceeds_wei - listing.price_wei)
    assert statement.balance_wei == sum(player.wallets()[2:])


@pytest.mark.parametrize("seed", range(3))
def test_no_kami_can_be_resold_for_what_it_cost(seed):
    player = market(seed, kamis=0, items={"MUSU": 10**6})
    kami, musu_wei = int(player.world.vendor["index"][0]), 10**13 * 15_827 / 9_521_225
    succeed(player, tx.BuyFirstKami(kami, 10**16))
    costs_wei = {kami: -player.statement().earnings_wei}
    succeed(player, tx.BuyAtAuction(10, 1), tx.MintKamis(1))
    succeed(player, tx.RevealKamis([from_words(player.world.commits[0]["id"])]))
    (drawn,) = {*player.world.kamis["index"][player.world.kamis["owner"] == 0].tolist()} - {kami}
    costs_wei[drawn] = int((10**6 - player.world.inventory[0, player.catalog.rules.musu]) * musu_wei)
    costs_wei |= {buy(player, listing): listing.price_wei for listing in open_listings(player.world)}
    player.sleep_until(player.now + 3 * DAY_S)
    succeed(player, *(tx.ListKami(*each) for each in costs_wei.items()))
    player.sleep_until(player.now + 60 * DAY_S)
    assert (player.world.kamis["owner"] == 0).sum() == len(costs_wei) == 22
    succeed(player, tx.CancelListing(listing_of(player.world, drawn).id))
    assert sells(player, drawn, costs_wei[drawn] // 2)


def test_dealers_listings_come_and_go_however_the_time_is_cut():
    player, other = market(listings=40), market(listings=40)
    first = open_listings(player.world)
    levels = [kami_of(player, each.kami_index)["level"] for each in first]
    assert (len(first), min(levels) < 5, max(levels) > 35) == (40, True, True)
    assert 3 * MILLI < first[0].price_wei < 4 * MILLI * 10 // 11 < first[-1].price_wei < 10 * MILLI
    for _ in range(21):
        player.submit(tx.Wait(28_800))
        for _ in range(5):
            other.submit(tx.Wait(5760))
    later = open_listings(player.world)
    assert later == open_listings(other.world)
    assert (25 < len(later) < 55, 5 < len({*first} & {*later}) < 25) == (True, True)
    assert player.world.market_floor_wei == later[0].price_wei


def test_agents_sell_and_send_kamis_to_each_other():
    env = kamigym.parallel_env(num_agents=2, scenario={"money": {"owner_eth": 1}, "party": {"kamis": 1}})
    env.reset(seed=0)
    seller, buyer = env.players()
    succeed(seller, tx.ListKami(1, 40 * MILLI), tx.FundOperator(MILLI))
    buy(buyer, open_listings(buyer.world)[0])
    assert (seller.statement().transfers_wei, buyer.statement().earnings_wei) == (39 * MILLI, -40 * MILLI)
    assert seller.statement().earnings_wei == 0
    gifts = [tx.SendKami(1, f"0x{each.wallets().operator:040x}") for each in (seller, buyer)]
    assert [*map(seller.refusal, gifts)] == ["KamiSend: cannot send to self", "kami not urs"]
    ready_at = int(kami_of(buyer, 1)["ready_at"])
    succeed(buyer, tx.ListKami(1, MILLI), gifts[0])
    assert kami_of(buyer, 1)[["owner", "state", "ready_at"]].tolist() == (0, State.RESTING, ready_at + 3600)
    assert open_listings(buyer.world) == []


def test_lives_and_snapshots_keep_listings(tmp_path):
    player = market()
    succeed(player, tx.ListKami(1, 2 * MILLI, player.now + 9 * DAY_S))
    listings = open_listings(player.world)
    origin = Origin(chain_id=1, world="", block=1, account="", owner_wei=10**18, operator_wei=10**16)
    world = player.world.resized(player.catalog, from_chain=True)
    save_snapshot(tmp_path / "snapshot.json", origin, world, player.catalog)
    assert open_listings(load_snapshot(tmp_path / "snapshot.json")[0]) == listings
    buy(player_of(make(scenario=tmp_path / "snapshot.json")), listings[1])
    Sessions(player.env).save(tmp_path / "life")
    life = player_of(Sessions.load(tmp_path / "life").unwrapped)
    for each in (player, life):
        each.sleep_until(each.now + 5 * DAY_S)
    assert open_listings(life.world) == open_listings(player.world) != listings
    assert np.array_equal(life.world.ledgers, player.world.ledgers)
