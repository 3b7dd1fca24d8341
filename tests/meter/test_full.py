"""The books and the supply of items, for `verbs="full"`."""

import itertools
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kamigym import transactions as tx
from kamigym.spaces.layouts import FULL
from kamigym.transactions.base import Verb
from kamigym.world.rules.codes import State
from kamigym.world.state.full_rows import TradeState
from tests.full import (
    RULESET,
    catalog_with_buyback,
    grant,
    ids_in,
    make_full,
    play_whole,
    send_as,
    succeed,
    wander,
)
from tests.support import address_of, held, seeds, world_of

MUSU, SHARD, OBOL = 1, 103, 1015
ITEMS = {item.index: item for item in RULESET.items}


@settings(max_examples=6)
@given(seeds, st.sampled_from(["marked", "realised"]))
def test_rewards_sum_to_the_change_in_balance_less_transfers(seed, valuation):
    env = make_full(seed, valuation=valuation, validate=False, rivals=None)
    before = env.statement()
    for action in itertools.chain(wander(env, 120, seed), range(seed % 9, FULL.action_count, 9)):
        _, reward, *_, info = env.step(action)
        after = env.statement()
        gain_wei = after.balance_wei - before.balance_wei - (after.transfers_wei - before.transfers_wei)
        assert (reward, info["balance_wei"]) == (gain_wei / env.reward_unit_wei, after.balance_wei)
        before = after


@settings(max_examples=10)
@given(seeds)
def test_the_realised_balance_is_the_ether_that_is_owned(seed):
    env = make_full(seed, valuation="realised")
    play_whole(env, 120, seed)
    env.submit(tx.Wait())
    world, shard = world_of(env), RULESET.items.index(ITEMS[SHARD])
    pool, trades = world.pools[0], world.trades[world.trades["maker"] == 0]
    shards = held(env, SHARD) + max(world.pool_shares[0, 0], 0) * pool["reserves"][1] // pool["shares"]
    shards += world.receipts["amount"].sum()
    shards += ((trades["state"] == TradeState.PENDING) & (trades["items"][:, 1] == shard)).sum()

    assert env.statement().balance_wei == env.statement().spendable_wei + shards * 10**13


def supply(world):
    """Of each item: in inventories, pools, open trades and receipts, and on kamis."""
    total = np.maximum(world.inventory, 0).sum(axis=0)
    trades = world.trades[np.isin(world.trades["state"], [TradeState.PENDING, TradeState.EXECUTED])]
    np.add.at(total, trades["items"], np.maximum(trades["escrow"], 0))
    np.add.at(total, world.receipts["item"], world.receipts["amount"])
    np.add.at(total, world.kami_extras["worn"][world.kami_extras["worn"] >= 0], 1)
    counts = Counter(dict(zip(ITEMS, total.tolist(), strict=True)))
    counts.update(dict(zip((MUSU, SHARD), world.pools[0]["reserves"].tolist(), strict=True)))
    return counts


def given_by(effects, times=1):
    return [(effect.index, effect.value * times) for effect in effects if effect.type == "ITEM"]


def entry(catalog, index):
    return next(entry for entry in catalog if entry.index == index)


def trade_sinks(world, sent):
    """The fees, and the tax, which stays in the trade when it is deleted."""
    fee = 50 * (world.accounts[0]["room"] != 66) + 3 * isinstance(sent, tx.CreateTrade)
    if isinstance(sent, tx.CompleteTrade):
        fee += world.trades[world.row_of("trades", sent.trade)]["amounts"][0] // 100  # the table asks MUSU
    return [(MUSU, -fee)]


def recipe_flows(recipe):
    return [*recipe.outputs, *((item, -amount) for item, amount in recipe.inputs)]


def goal_rewards(world):
    given = world.goals["progress"].max()  # by the agent alone
    return [
        flow for tier in RULESET.goals[0].tiers if tier.cutoff <= given for flow in given_by(tier.rewards)
    ]


# For each verb that is a source or a sink, its flows, from the world before it. Any other has none.
FLOWS = {
    Verb.USE_ITEM: lambda _, t: [(t.item, -1), *given_by(ITEMS[t.item].effects)],
    Verb.CAST: lambda _, t: [(t.item, -1), *given_by(ITEMS[t.item].effects)],
    Verb.USE_ACCOUNT_ITEM: lambda _, t: [(t.item, -t.amount), *given_by(ITEMS[t.item].effects, t.amount)],
    Verb.RESPEC: lambda *_: [(11403, -1), *given_by(ITEMS[11403].effects)],
    Verb.NAME: lambda *_: [(11011, -1)],
    Verb.ONYX_REVIVE: lambda *_: [(100, -33)],
    Verb.LIQUIDATE: lambda *_: [(OBOL, 1)],
    Verb.BUY: lambda _, t: [(t.items[0], t.amounts[0])],
    Verb.SELL: lambda _, t: [(t.items[0], -t.amounts[0])],
    Verb.BUY_AT_AUCTION: lambda _, t: [(t.item, t.amount)],
    Verb.BURN: lambda _, t: [(t.items[0], -t.amounts[0])],
    Verb.TRANSFER: lambda *_: [(MUSU, -15)],
    Verb.CRAFT: lambda _, t: recipe_flows(entry(RULESET.recipes, t.recipe)),
    Verb.COMPLETE_QUEST: lambda _, t: given_by(entry(RULESET.quests, t.quest).rewards),
    Verb.CONTRIBUTE: lambda w, t: [(6003, -min(t.amount, 2000 - max(w.goals["progress"].max(), 0)))],
    Verb.CLAIM_GOAL: lambda w, _: goal_rewards(w),
    Verb.MINT: lambda _, t: [(10, -t.amount)],
    Verb.REROLL: lambda _, t: [(11, -len(t.kamis))],
    Verb.DEPOSIT: lambda _, t: [(SHARD, t.amount - t.amount // 200 - 1)],
    Verb.WITHDRAW: lambda _, t: [(SHARD, -(t.amount // 200) - 1)],
    Verb.WITHDRAW_TO_OPERATOR: lambda _, t: [(SHARD, -(t.amount // 200) - 1)],
    Verb.CLAIM_WITHDRAWAL: lambda w, t: [(SHARD, -w.receipts[w.row_of("receipts", t.receipt)]["amount"])],
    **dict.fromkeys(range(Verb.CREATE_TRADE, Verb.CANCEL_TRADE + 1), trade_sinks),
}
# Flows whose size other tests check: the items, and the sign.
PRICED = {
    **dict.fromkeys((Verb.COLLECT, Verb.STOP, Verb.LIQUIDATE), ({node.item for node in RULESET.nodes}, 1)),
    Verb.BUY: ({listing.currency for listing in RULESET.listings}, -1),
    Verb.SELL: ({MUSU}, 1),
    Verb.BUY_AT_AUCTION: ({MUSU, 100}, -1),
}


def test_items_are_conserved_apart_from_named_sources_and_sinks():
    played = Counter()
    for seed in range(6):
        env = make_full(seed, catalog_with_buyback())
        for action in wander(env, 150, seed, played):
            sent, before = env.decode(action), world_of(env).copy()
            env.step(action)
            verb, rest = sent.spec.verb, supply(world_of(env))
            rest.subtract(supply(before))
            for item, amount in FLOWS.get(verb, lambda *_: [])(before, sent):
                rest[item] -= amount
            rest = {item: amount for item, amount in rest.items() if amount}
            if verb in (Verb.REVEAL_DROPS, Verb.REVEAL_SACRIFICES):  # one item a roll
                rows = [before.row_of("commits", commit) for commit in sent.commits]
                rolls = before.commits["value"][rows].sum() if verb == Verb.REVEAL_DROPS else len(rows)
                assert sum(rest.values()) == rolls >= min(rest.values()) > 0, sent
            else:
                items, sign = PRICED.get(verb, ((), 0))
                assert all(item in items and sign * rest[item] > 0 for item in rest), (sent, rest)
    assert set(played) == set(FULL.ranges)


def dealing(env, row, kind, item, part):
    """A transaction of one account with the other, or of the agent with the pool or the portal."""
    amount = max(1, int(part * (held(env, item, row) - 100 * (item == MUSU))))
    other = address_of(env, 1 - row)
    counterpart = SHARD if item == MUSU else MUSU
    asked = 1 + int(part * 7919 % 1 * held(env, counterpart, 1 - row))
    trades = ids_in(env, "trades")
    trade = trades[int(part * 0.999 * len(trades))] if trades else 0
    return {
        "transfer": tx.TransferItems([item], [amount], other),
        "offer": tx.CreateTrade([counterpart], [asked], [item], [amount], other),
        "execute": tx.ExecuteTrade(trade),
        "complete": tx.CompleteTrade(trade),
        "cancel": tx.CancelTrade(trade),
        "swap": tx.Swap(item, counterpart, amount, 0),
        "add": tx.AddLiquidity(MUSU, SHARD, int(part * held(env, MUSU)), held(env, SHARD)),
        "withdraw": tx.Withdraw(SHARD, amount),
    }[kind]


def dealings(kinds, random):
    for _ in range(40):
        kind, item = random.choice(kinds), int(random.choice([MUSU, MUSU, SHARD, SHARD, 1002]))
        yield int(random.integers(2)), kind, item, random.random()


def two_accounts(agents_musu):
    env = make_full(valuation="realised")
    world = world_of(env)
    world.trades[:] = 0
    grant(env, MUSU, agents_musu)
    for item, amount in ((MUSU, 300_000), (SHARD, 400), (1002, 50)):
        grant(env, item, amount, row=1)
    env.submit(tx.Wait())
    return env


def earnings(env):
    statement = env.statement()
    return np.array([statement.marked_earnings_wei, statement.realised_earnings_wei])


BETWEEN_ACCOUNTS = ["transfer", "offer", "offer", "execute", "execute", "execute", "complete", "cancel"]


def test_no_trade_or_transfer_raises_the_earnings_of_either_side():
    env, succeeded = two_accounts(400_000), set()
    start = env.clone_state()
    for seed in range(25):
        env.restore_state(start)
        for row, *choice in dealings(BETWEEN_ACCOUNTS, np.random.default_rng(seed)):
            sent, before = dealing(env, row, *choice), earnings(env)
            refused = send_as(env, 1, sent) if row else env.submit(sent)[-1]["reason"]
            env.submit(tx.Wait())
            assert (earnings(env) <= before).all(), (seed, row, sent)
            succeeded |= set() if refused else {(row, choice[0])}
    assert succeeded == {(row, kind) for row in (0, 1) for kind in BETWEEN_ACCOUNTS}


def test_what_another_account_pays_cannot_be_turned_into_earnings():
    """Not even if it is swapped before the books have seen it arrive."""
    env, transfers = two_accounts(0), 0
    start, opening = env.clone_state(), earnings(env)
    for seed in range(40):
        env.restore_state(start)
        kinds = [*BETWEEN_ACCOUNTS, "transfer", "swap", "swap", "swap", "add", "withdraw"]
        for row, kind, *choice in dealings(kinds, np.random.default_rng(seed)):
            if row and kind in BETWEEN_ACCOUNTS:
                send_as(env, 1, dealing(env, 1, kind, *choice))
            else:
                env.submit(dealing(env, 0, kind, *choice))
                assert (earnings(env) <= opening).all(), (seed, kind, choice)
        transfers += env.statement().transfers_wei > 0
    assert transfers > 30


@pytest.mark.parametrize("tax_bps", [1, 700, 2000])
def test_a_harvest_tax_costs_its_payer_and_earns_its_receiver_nothing(tax_bps):
    payers = make_full(), make_full()
    for env, rate in zip(payers, (0, tax_bps), strict=True):
        succeed(env, tx.StartHarvest(1, 2, address_of(env, 1), rate), tx.Wait(28_800), tx.StopHarvest(1))
    untaxed, taxed = (held(env, MUSU) - 400_000 for env in payers)
    assert taxed == untaxed - untaxed * tax_bps // 10_000 > 0
    assert (earnings(payers[1]) <= earnings(payers[0])).all()

    env = two_accounts(0)
    world, opening = world_of(env), earnings(env)
    kami = world.kamis[(world.kamis["owner"] == 1).argmax()]
    kami["state"], kami["ready_at"], kami["health"] = State.HARVESTING, 0, kami["max_health"]
    kami["harvest_synced_at"] = kami["synced_at"] = world.now
    kami["taxer"], kami["tax_bps"], kami["bounty"] = 0, tax_bps, 10**7
    assert not send_as(env, 1, tx.CollectHarvest(int(kami["index"])))
    env.submit(tx.Wait())
    assert (held(env, MUSU), earnings(env).tolist()) == (1000 * tax_bps, opening.tolist())
    succeed(env, tx.Swap(MUSU, SHARD, held(env, MUSU), 1))
    assert (earnings(env) <= opening).all()
