"""Rules of the full game that no recording reaches. The expected figures come from the rule book."""

import math

import pytest

from kamigym import transactions as tx
from kamigym.ecs import ids
from kamigym.world.catalog import Catalog
from kamigym.world.codes import NOBODY, State
from kamigym.world.deeds import Mark
from kamigym.world.layout import to_words
from kamigym.world.ruleset import Condition, Effect, Quest
from tests.full import (
    RULESET,
    catalog_of,
    grant,
    ids_in,
    make_full,
    place,
    refusal,
    ruleset_with,
    send_as,
    succeed,
)
from tests.support import held, scenario_file, world_of

MUSU, ONYX, SHARD, EGG = 1, 100, 103, 21003
SHARD_WEI, DAY_S = 10**13, 86_400
LAPSED = "Blockhash unavailable. Contact admin"


@pytest.fixture
def env():
    return make_full(validate=False)


def at(env, time):
    """The next transaction runs at this time."""
    world_of(env).now = time
    return env


def wallets_after_gas(env):
    """The operator's and the owner's ETH together, as if gas were free."""
    return env.statement().spendable_wei + env.statement().gas_wei


def party(env):
    return world_of(env).kamis["index"][world_of(env).kamis["owner"] == 0].tolist()


def stock(env):
    return world_of(env).vendor["index"][: world_of(env).vendor_size].tolist()


def test_the_vendor_sells_one_kami_for_the_owners_eth_and_returns_the_excess():
    env = make_full(scenario="questing", validate=False)
    first, second, last = stock(env)
    assert refusal(env, tx.BuyFirstKami(first, 4 * 10**15 - 1)) == "NewbieVendor: insufficient ETH"
    assert refusal(env, tx.BuyFirstKami(1, 4 * 10**15)) == "NewbieVendor: kami not on display"
    assert "does not cover" in refusal(env, tx.BuyFirstKami(first, 5 * 10**15))
    succeed(env, tx.BuyFirstKami(first, 45 * 10**14))
    ledger, statement = world_of(env).ledgers[0], env.statement()

    assert (party(env), stock(env)) == ([first], [last, second])
    assert (ledger["operator_wei"], ledger["owner_wei"]) == (15 * 10**15, 10**15 - statement.gas_wei)
    assert statement.marked_earnings_wei == statement.realised_earnings_wei == -4 * 10**15
    assert refusal(env, tx.BuyFirstKami(second)) == "NewbieVendor: already purchased"


@pytest.mark.parametrize(("age_s", "reason"), [(DAY_S, ""), (DAY_S + 1, "NewbieVendor: account too old")])
def test_the_vendor_serves_an_account_for_its_first_day(env, age_s, reason):
    at(env, world_of(env).accounts[0]["registered_at"] + age_s)
    assert refusal(env, tx.BuyFirstKami(stock(env)[0], 4 * 10**15)) == reason


@pytest.mark.parametrize(
    ("floor_wei", "price_wei"), [(3 * 10**15, 4 * 10**15), (10**16 + 9, 11 * 10**15 + 9)]
)
def test_the_vendor_asks_a_tenth_over_the_markets_floor(env, floor_wei, price_wei):
    world_of(env).market_floor_wei = floor_wei
    succeed(env, tx.BuyFirstKami(stock(env)[0], 2 * 10**16))
    assert env.statement().earnings_wei == -price_wei


@pytest.mark.parametrize(
    ("since_s", "shown"), [(172_799, [0, 1, 2]), (172_800, [0, 3, 4]), (345_600, [1, 2, 3])]
)
def test_the_vendors_display_moves_on_by_three_each_cycle(tmp_path, since_s, shown):
    env = make_full(scenario=scenario_file(tmp_path, "[money]\nowner_eth = 1\n[market]\nvendor_kamis = 5"))
    world_of(env).vendor_started_at -= since_s
    state, for_sale = env.clone_state(), []
    for position, kami in enumerate(stock(env)):
        for_sale += [] if refusal(env, tx.BuyFirstKami(kami, 4 * 10**15)) else [position]
        env.restore_state(state)
    assert for_sale == shown


@pytest.mark.parametrize("part_with", [tx.Sacrifice, lambda kami: tx.RerollKamis([kami])])
def test_a_first_kami_is_soulbound_for_three_days(env, part_with):
    kami, bought_at = stock(env)[0], world_of(env).now
    succeed(env, tx.BuyFirstKami(kami, 4 * 10**15))
    assert refusal(at(env, bought_at + 3 * DAY_S - 1), part_with(kami)) == "kami is soulbound"
    succeed(at(env, bought_at + 3 * DAY_S), part_with(kami))
    assert kami not in party(env)


@pytest.mark.parametrize(("amount", "tax"), [(2, 1), (199, 1), (200, 2), (1000, 6)])
def test_a_deposit_takes_the_owners_eth_and_gives_shards_less_the_tax(env, amount, tax):
    succeed(env, tx.Deposit(SHARD, amount))
    statement = env.statement()

    assert held(env, SHARD) == 300 + amount - tax
    assert world_of(env).ledgers[0]["owner_wei"] == 5 * 10**16 - amount * SHARD_WEI - statement.gas_wei
    assert statement.marked_earnings_wei == statement.realised_earnings_wei == -tax * SHARD_WEI


@pytest.mark.parametrize(
    ("withdraw", "paid", "other"),
    [(tx.Withdraw, "owner_wei", "operator_wei"), (tx.WithdrawToOperator, "operator_wei", "owner_wei")],
)
def test_a_withdrawal_pays_its_lanes_wallet_after_twelve_hours_less_the_tax(env, withdraw, paid, other):
    ledger, started_at = world_of(env).ledgers[0], world_of(env).now
    opening = ledger.copy()
    succeed(env, withdraw(SHARD, 250))
    claim = tx.ClaimWithdrawal(*ids_in(env, "receipts"))
    assert (held(env, SHARD), env.statement().earnings_wei) == (50, -2 * SHARD_WEI)
    assert refusal(at(env, started_at + 43_199), claim) == "withdrawal not ready"
    succeed(at(env, started_at + 43_200), claim)

    assert ledger[paid] == opening[paid] + 248 * SHARD_WEI - ledger["gas"]
    assert ledger[other] == opening[other]
    assert env.statement().marked_earnings_wei == env.statement().realised_earnings_wei == -2 * SHARD_WEI
    assert refusal(env, claim) == "no such receipt"


def test_the_owner_can_refuel_an_empty_operator(env):
    ledger = world_of(env).ledgers[0]
    ledger["operator_wei"], owner_wei = 0, int(ledger["owner_wei"])
    succeed(env, tx.WithdrawToOperator(SHARD, 250))
    succeed(at(env, world_of(env).now + DAY_S), tx.ClaimWithdrawal(*ids_in(env, "receipts")))
    assert (ledger["operator_wei"], ledger["owner_wei"]) == (248 * SHARD_WEI, owner_wei - ledger["gas"])


def test_a_cancelled_withdrawal_returns_the_items_but_not_the_tax(env):
    opening_wei = wallets_after_gas(env)
    succeed(env, tx.Withdraw(SHARD, 200))
    cancel = tx.CancelWithdrawal(*ids_in(env, "receipts"))
    assert send_as(env, 1, cancel).revert == "not receipt owner"
    world_of(env).receipts["paused"] = True
    assert refusal(env, cancel) == "entity not enabled"
    world_of(env).receipts["paused"] = False
    succeed(env, cancel)

    assert (held(env, SHARD), ids_in(env, "receipts"), wallets_after_gas(env)) == (298, [], opening_wei)
    assert env.statement().earnings_wei == -2 * SHARD_WEI


def test_withdrawn_onyx_is_not_eth(env):
    opening_wei = wallets_after_gas(env)
    succeed(env, tx.Withdraw(ONYX, 200))
    succeed(at(env, world_of(env).now + DAY_S), tx.ClaimWithdrawal(*ids_in(env, "receipts")))
    assert (held(env, ONYX), wallets_after_gas(env), env.statement().earnings_wei) == (300, opening_wei, 0)


@pytest.mark.parametrize(
    ("transaction", "reason"),
    [
        (tx.Withdraw(MUSU, 100), "item not registered"),
        (tx.Withdraw(SHARD, 1), "tax exceeds item amount"),
        (tx.Deposit(SHARD, 0), "tax exceeds item amount"),
        (tx.Withdraw(SHARD, 301), "Panic(0x11)"),
        (tx.WithdrawToOperator(ONYX, 100), "item not on the operator lane"),
        (tx.Deposit(SHARD, 5000), "does not cover the gas limit and the payment"),
    ],
)
def test_the_portal_refuses(env, transaction, reason):
    opening_wei = wallets_after_gas(env)
    assert reason in refusal(env, transaction)
    assert (held(env, SHARD), wallets_after_gas(env)) == (300, opening_wei)


def test_a_sacrifice_returns_the_equipment_and_destroys_the_kami(env):
    succeed(env, tx.Equip(1, 30020), tx.StartHarvest(2, 2), tx.Sacrifice(1))
    kami = world_of(env).kamis[0]

    assert (kami["owner"], kami["state"], held(env, 30020)) == (NOBODY, State.DEAD, 3)
    assert [refusal(env, tx.Sacrifice(index)) for index in (1, 2, 9, 9999)] == [
        *("kami not urs", "kami must be resting", "kami not urs", "kami does not exist")
    ]
    assert refusal(env, tx.RevealDrops(ids_in(env, "commits"))) == "not reveal entity"


def known_hash(env, block_hash):
    """Fix the hash of the first commit's block, as a recording does."""
    world = world_of(env)
    env._batch.blocks = world.resized(catalog_of(env), block_hashes=1).block[None]
    world_of(env).block_hashes[0] = world.commits[0]["block"], (to_words(block_hash),)


def winner(drops, block_hash, commit, roll):
    weights = [2 ** (exponent - 1) if exponent else 0 for _, exponent in drops]
    point = ids.hashed(ids.hashed(block_hash, commit), roll) % sum(weights)
    return next(item for n, (item, _) in enumerate(drops, 1) if sum(weights[:n]) > point)


@pytest.mark.parametrize(
    ("number", "table"),
    [(1, "normal"), (19, "normal"), (20, "uncommon"), (21, "normal"), (40, "uncommon"), (100, "rare")],
)
def test_every_twentieth_and_hundredth_sacrifice_rolls_on_a_better_table(env, number, table):
    pity = catalog_of(env).clauses.marks.index(Mark("PITY"))
    world_of(env).marks[0, pity] = number - 1
    succeed(env, tx.Sacrifice(1))
    (commit,) = ids_in(env, "commits")
    known_hash(env, number)
    prize = winner(RULESET.sacrifice_tables[table], number, commit, 0)
    before = held(env, prize)
    succeed(env, tx.RevealSacrifices([commit]))

    assert (held(env, prize), world_of(env).marks[0, pity], ids_in(env, "commits")) == (
        before + 1,
        number,
        [],
    )


EGG_DROPS = next(item for item in RULESET.items if item.index == EGG).effects[0].drops


def hatched(env):
    return [held(env, item) for item, _ in EGG_DROPS]


def test_a_reveal_stops_at_5000_rolls_and_the_split_changes_nothing(env):
    grant(env, EGG, 5020)
    succeed(env, tx.UseAccountItem(EGG, 5020))
    (commit,) = ids_in(env, "commits")
    known_hash(env, 7)
    winners = [winner(EGG_DROPS, 7, commit, roll) for roll in range(5020)]

    succeed(env, tx.RevealDrops([commit]))
    assert hatched(env) == [winners[20:].count(item) for item, _ in EGG_DROPS]
    succeed(env, tx.RevealDrops([commit]))
    assert hatched(env) == [winners.count(item) for item, _ in EGG_DROPS]
    assert ids_in(env, "commits") == []


@pytest.mark.parametrize("descending", [False, True])
def test_the_lowest_id_is_revealed_first_in_whatever_order_it_is_named(env, descending):
    grant(env, EGG, 8000)
    succeed(env, tx.UseAccountItem(EGG, 4000), tx.UseAccountItem(EGG, 4000))
    commits = ids_in(env, "commits")
    assert refusal(env, tx.RevealDrops([*commits, commits[0]])) == "LibArray: detected duplicate in array"
    succeed(env, tx.RevealDrops(sorted(commits, reverse=descending)))

    assert (ids_in(env, "commits"), sum(hatched(env))) == ([max(commits)], 5000)


def test_drops_fall_as_often_as_their_weights_say(env):
    grant(env, EGG, 40_000)
    succeed(env, tx.UseAccountItem(EGG, 40_000))
    succeed(env, *[tx.RevealDrops(ids_in(env, "commits"))] * 8)
    weights = [256, 256, 64, 64, 16, 16, 8, 2]

    for count, weight in zip(hatched(env), weights, strict=True):
        expected = 40_000 * weight / sum(weights)
        assert abs(count - expected) < 4 * math.sqrt(expected)


@pytest.mark.parametrize(("blocks", "reason"), [(0, LAPSED), (1, ""), (256, ""), (257, LAPSED)])
@pytest.mark.parametrize(
    ("commit", "reveal"),
    [
        (tx.UseAccountItem(EGG), tx.RevealDrops),
        (tx.MintKamis(), tx.RevealKamis),
        (tx.Sacrifice(1), tx.RevealSacrifices),
    ],
)
def test_a_commit_can_be_revealed_in_the_next_256_blocks(env, commit, reveal, blocks, reason):
    committed_at = world_of(env).now
    succeed(env, commit)
    assert refusal(at(env, committed_at + 2 * blocks), reveal(ids_in(env, "commits"))) == reason


def test_lapsed_commits_never_block_new_ones(env):
    grant(env, EGG, 100)
    rows = len(world_of(env).commits)
    succeed(env, *[tx.UseAccountItem(EGG)] * rows)
    gas_wei = env.statement().gas_wei
    assert "holds no more" in refusal(env, tx.UseAccountItem(EGG))
    assert (held(env, EGG), env.statement().gas_wei) == (100 - rows, gas_wei)
    succeed(env, tx.Wait(600), *[tx.UseAccountItem(EGG)] * rows)
    succeed(env, tx.RevealDrops(ids_in(env, "commits")))
    assert sum(hatched(env)) == rows


def test_each_mint_claims_a_kami_of_the_pool_even_if_it_lapses(env):
    grant(env, 10, 20)
    succeed(env, tx.MintKamis(5))
    succeed(env, tx.RevealKamis(ids_in(env, "commits")), tx.MintKamis(3), tx.Wait(600))

    assert len(party(env)) == 8 + 5
    for transaction in (tx.MintKamis(1), tx.RerollKamis([1]), tx.BuyAtAuction(10), tx.BuyAtAuction(11)):
        assert refusal(env, transaction) == "gacha pool exhausted"


@pytest.mark.parametrize(
    ("since_s", "pause", "price"),
    [
        (864_000, (0, 0), 80_929),
        (964_000, (500_000, 600_000), 80_929),
        (964_000, (864_000, 2_000_000), 80_929),
        (864_000, (900_000, 2_000_000), 80_929),
        (300 * DAY_S, (0, 0), None),
    ],
)
def test_an_auctions_price_stands_still_in_a_pause_and_has_no_floor(env, since_s, pause, price):
    world = world_of(env)
    start, world.auctions_have_buyers = world.now - since_s, False
    world.auctions[0] = 300, start, (start + pause[0], start + pause[1])

    assert refusal(env, tx.BuyAtAuction(10, 3)) == ("" if price else "LibAuction: negative GDA cost")
    assert held(env, MUSU) == 400_000 - (price or 0)


def test_a_drawn_worlds_ticket_never_falls_below_its_target_price(env):
    succeed(at(env, world_of(env).now + 50 * DAY_S), tx.BuyAtAuction(10))
    assert held(env, MUSU) == 400_000 - 32_000


def test_a_finished_goal_opens_its_gate_for_everybody_and_pays_each_tier_reached(env):
    place(env, 85)
    world_of(env).accounts[1]["room"] = 85
    succeed(env, tx.Contribute(7, 23))
    assert refusal(env, tx.Move(86)) == "AccMove: inaccessible room"
    assert refusal(env, tx.ClaimGoal(7)) == "cannot claim from this goal"
    world_of(env).goals["progress"][catalog_of(env).clauses.goals.index(7)] = 1999
    succeed(env, tx.Contribute(7, 500), tx.ClaimGoal(7))

    assert [held(env, item) for item in (6003, 11020, EGG)] == [2100 - 24, 10 + 20, 5 + 10 + 15]
    assert refusal(env, tx.ClaimGoal(7)) == "cannot claim from this goal"
    assert refusal(env, tx.Move(86)) == send_as(env, 1, tx.Move(86)).text == ""


def test_a_quest_opens_the_caves_for_its_account_alone():
    quests = [q.model_copy(update={"requirements": ()}) if q.index == 35 else q for q in RULESET.quests]
    env = make_full(0, Catalog(ruleset_with(quests=quests)))
    world_of(env).accounts["room"][:2] = 11
    grant(env, 1005, 25)
    succeed(env, tx.AcceptQuest(35), tx.BurnItems([1005], [25]))
    assert refusal(env, tx.Move(15)) == "AccMove: inaccessible room"
    succeed(env, tx.CompleteQuest(35), tx.Move(15))
    assert send_as(env, 1, tx.Move(15)).text == "AccMove: inaccessible room"


def holds(kind, logic="BOOL_IS", index=0, value=0):
    return [Condition(type=kind, logic=logic, index=index, value=value)]


QUESTS = {
    "raises the flag": {"rewards": [Effect(type="FLAG_LIT", value=1)], "repeat_s": 0},
    "lowers the flag": {"rewards": [Effect(type="FLAG_LIT", value=0)]},
    "needs the flag": {"objectives": holds("LIT")},
    "needs no flag": {"objectives": holds("LIT", "BOOL_NOT")},
    "by moonlight": {"objectives": holds("HARVEST_TIME_MOONSIDE", "INC_MIN", 2, 3000)},
    "at evenfall": {"objectives": holds("PHASE", index=2)},
    "an hour later": {"objectives": holds("QUEST_COMPLETED_DELAY", index=1, value=3600)},
    "well known": {"objectives": holds("REPUTATION", "CURR_MIN", 1, 2)},
    "hardly moving": {"objectives": holds("MOVE", "INC_MAX", value=1)},
    "a big party": {"objectives": holds("KAMI_LEVEL_QUANTITY", "CURR_EQUAL", 1, 7)},
    "daily": {"repeat_s": DAY_S},
}
INDEX = {name: index for index, name in enumerate(QUESTS, 9000)}


@pytest.fixture(scope="module")
def more_quests():
    added = [Quest(index=INDEX[name], name=name, **fields) for name, fields in QUESTS.items()]
    return Catalog(ruleset_with(quests=(*RULESET.quests, *added)))


@pytest.fixture
def busy(more_quests):
    """With all of `QUESTS` open."""
    env = make_full(0, more_quests)
    succeed(env, *map(tx.AcceptQuest, INDEX.values()))
    return env


def is_done(env, name):
    state, reason = env.clone_state(), refusal(env, tx.CompleteQuest(INDEX[name]))
    env.restore_state(state)
    assert reason in ("", "quest objs not met")
    return not reason


def test_a_reward_sets_or_clears_a_flag(busy):
    seen = [(is_done(busy, "needs the flag"), is_done(busy, "needs no flag"))]
    for name in ("raises the flag", "lowers the flag"):
        succeed(busy, tx.CompleteQuest(INDEX[name]))
        seen.append((is_done(busy, "needs the flag"), is_done(busy, "needs no flag")))
    assert seen == [(False, True), (True, False), (False, True)]


def next_dawn(env):
    return (world_of(env).now // (36 * 3600) + 2) * 36 * 3600


@pytest.mark.parametrize(("stop_s", "counts"), [(DAY_S - 1, False), (DAY_S, True), (36 * 3600, False)])
def test_a_whole_harvest_counts_for_the_phase_in_which_it_stops(busy, stop_s, counts):
    stop_at = next_dawn(busy) + stop_s
    succeed(at(busy, stop_at - 3000), tx.StartHarvest(1, 2))
    succeed(at(busy, stop_at), tx.StopHarvest(1))
    assert is_done(busy, "by moonlight") == counts


def test_evenfall_is_the_second_twelve_hours_of_thirty_six(busy):
    dawn = next_dawn(busy)
    times = (43_199, 43_200, 86_399, 86_400)
    assert [is_done(at(busy, dawn + time), "at evenfall") for time in times] == [False, True, True, False]


def test_a_delay_runs_from_the_completion_that_also_gives_reputation(busy):
    succeed(busy, tx.AcceptQuest(1))
    assert not is_done(busy, "well known")
    assert not is_done(busy, "an hour later")
    completed_at = world_of(busy).now
    succeed(busy, tx.CompleteQuest(1))

    assert is_done(busy, "well known")
    assert [is_done(at(busy, completed_at + time), "an hour later") for time in (3600, 3601)] == [False, True]


def test_an_objective_counts_from_acceptance_and_afresh_after_a_drop(busy):
    quest = INDEX["hardly moving"]
    succeed(busy, tx.Move(3))
    assert is_done(busy, "hardly moving")
    succeed(busy, tx.Move(2))
    assert not is_done(busy, "hardly moving")
    succeed(busy, tx.DropQuest(quest), tx.AcceptQuest(quest), tx.Move(3), tx.CompleteQuest(quest))


def test_a_sacrificed_kami_no_longer_counts(busy):
    assert not is_done(busy, "a big party")
    succeed(busy, tx.Sacrifice(3))
    assert is_done(busy, "a big party")


def test_a_repeatable_waits_from_its_last_acceptance(busy):
    accept, accepted_at = tx.AcceptQuest(INDEX["daily"]), world_of(busy).now - 2
    succeed(at(busy, accepted_at + 80_000), tx.CompleteQuest(INDEX["daily"]))
    assert refusal(at(busy, accepted_at + DAY_S), accept) == "repeat cons not met"
    succeed(at(busy, accepted_at + DAY_S + 1), accept)
    assert refusal(at(busy, accepted_at + 9 * DAY_S), accept) == "repeat cons not met"
