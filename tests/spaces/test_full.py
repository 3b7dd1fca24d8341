"""The properties of the core's spaces, for `verbs="full"`."""

import dataclasses
from collections import Counter

import numpy as np
import pytest
from gymnasium.spaces import flatten
from hypothesis import given, settings
from hypothesis import strategies as st

from kamigym import load_agent
from kamigym import transactions as tx
from kamigym.spaces import features, table
from kamigym.spaces.layouts import FULL, in_units
from kamigym.spaces.systems.quests import OBJECTIVE_SLOTS
from kamigym.transactions.arguments import Meaning
from kamigym.transactions.base import arguments_of
from kamigym.transactions.calldata import from_calldata, to_calldata
from kamigym.world.rules.tasks import Task
from kamigym.world.state.core_rows import NOT_PROJECTED
from tests.full import (
    RULESET,
    WHOLE,
    catalog_with_buyback,
    ids_in,
    look_again,
    make_full,
    play_whole,
    succeed,
    wander,
)
from tests.support import BUSY, address_of, game_state, make, play_randomly, seeds, world_of


def assert_mask_is_exact(env):
    state, mask = env.clone_state(), env.action_masks()
    for action in range(FULL.action_count):
        status = env.step(action)[-1]["status"]
        assert (status in ("success", "waited")) == mask[action], (FULL.entries[action], status)
        env.restore_state(state)


@settings(max_examples=14)
@given(seeds, st.sampled_from([WHOLE, WHOLE, "default", "questing"]), st.integers(0, 150))
def test_the_mask_is_true_exactly_where_the_transaction_succeeds(seed, scenario, steps):
    env = make_full(seed, catalog_with_buyback(), scenario=scenario, validate=False, rivals=None)
    play_whole(env, steps, seed)
    assert_mask_is_exact(env)


@pytest.mark.parametrize(
    ("operator_shards", "owner_shards"), [(0, 5000), (5000, 0), (0.4, 0.5), (1, 10.4), (0.3, 401)]
)
def test_the_mask_knows_what_each_wallet_can_pay(operator_shards, owner_shards):
    env = make_full(validate=False)
    succeed(env, tx.Withdraw(103, 50), tx.WithdrawToOperator(103, 50), tx.Wait(28_800))
    ledgers, rich = world_of(env).ledgers, env.action_masks().sum()
    ledgers["operator_wei"], ledgers["owner_wei"] = operator_shards * 10**13, owner_shards * 10**13
    look_again(env)

    assert env.action_masks().sum() < rich
    assert_mask_is_exact(env)


def assert_round_trips(env, dict_env, action):
    """Takes the action in both."""
    world_of(dict_env).block[:] = world_of(env).block
    transaction, account = env.decode(action), address_of(env, 0)
    as_dict = dict_env.encode(transaction)
    assert env.decode(env.encode(transaction)) == dict_env.decode(as_dict) == transaction
    assert dict_env.action_space.contains(as_dict)
    if transaction.spec.system:
        again = from_calldata(transaction.spec.system, to_calldata(transaction, account), account)
        carried = {"value_wei": transaction.value_wei} if hasattr(again, "value_wei") else {}
        assert dataclasses.replace(again, **carried) == transaction
    assert env.step(action)[1:4] == dict_env.step(as_dict)[1:4]
    assert np.array_equal(world_of(env).block, world_of(dict_env).block)


def test_every_verb_survives_action_transaction_and_calldata():
    played, dict_env = Counter(), make_full(0, catalog_with_buyback(), action_mode="dict")
    for seed in range(6):
        env = make_full(seed, catalog_with_buyback())
        for action in wander(env, 150, seed, played):
            if played[FULL.entries[action][0]] == 1:  # only once, since an encoding reads the whole table
                assert_round_trips(env, dict_env, action)
            else:
                env.step(action)
    assert set(played) == set(FULL.ranges) >= set(FULL.forms)


@settings(max_examples=3)
@given(seeds)
def test_any_dict_action_decodes_to_what_it_encodes_from(seed):
    env = make_full(seed, action_mode="dict", validate=False)
    env.action_space.seed(seed)
    hints = env.reset(seed=seed)[1]["action_mask"]
    for step in range(30):
        action = env.action_space.sample(mask=hints if step % 2 else None)
        transaction = env.decode(action)
        if transaction is not None:
            assert env.decode(env.encode(transaction)) == transaction
        info = env.step(action)[-1]
        hints = info["action_mask"]
        assert (info["reason"] == "the action's slot is empty") == (transaction is None)


@settings(max_examples=8)
@given(seeds, st.integers(0, 100))
def test_a_revert_changes_only_gas_and_time(seed, steps):
    env = make_full(seed, validate=False)
    play_whole(env, steps, seed)
    cells, reverted = game_state(env), set()
    hidden = world_of(env).entity_nonce, str(world_of(env).chance)
    for action in range(table.SIZE, FULL.action_count):
        if not env.action_masks()[action] and env.decode(action):
            before = env.statement()
            _, reward, _, _, info = env.step(action)
            after = env.statement()
            fee_wei = after.gas_wei - before.gas_wei
            assert before.balance_wei - after.balance_wei == fee_wei == round(-reward * env.reward_unit_wei)
            assert before.spendable_wei - after.spendable_wei == fee_wei
            if info["status"] == "reverted":
                assert info["elapsed"] == 2 < fee_wei
                reverted.add(FULL.entries[action][0])
    assert game_state(env) == cells
    assert (world_of(env).entity_nonce, str(world_of(env).chance)) == hidden
    assert len(reverted) > 5


def odd_values(env, argument):
    """Things that exist, things that do not, and the ends of the range."""
    top = 2 ** (32 if argument.abi_type.startswith("uint32") else 256) - 1
    dealings = [*ids_in(env, "commits"), *ids_in(env, "trades"), *ids_in(env, "receipts"), 0, top]
    kamis = [0, 1, 2, 9, *world_of(env).kamis["index"][-11:].tolist(), 2**15, 2**32 - 1]
    return {
        **dict.fromkeys((Meaning.KAMI, Meaning.HARVEST, Meaning.KAMI_INDEX), kamis),
        **dict.fromkeys((Meaning.TRADE, Meaning.COMMIT, Meaning.RECEIPT, Meaning.ORDER), dealings),
        **dict.fromkeys((Meaning.TEXT, Meaning.SLOT), ("", "Kami_Pet_Slot", "é" * 9, "x" * 99)),
        Meaning.ITEM: [0, 1, 1, 10, 11, 100, 103, 103, 19001, 21003, 30001, 999_999, top],
        Meaning.AMOUNT: [0, 1, 1, 2, 50, 2**31, *(min(n, top) for n in (2**62, 2**63 - 1, 2**63, top))],
        Meaning.HOLDER: [0, address_of(env, 0), address_of(env, 1), 12345],
        Meaning.ADDRESS: ["0x" + "1" * 40],
    }.get(argument.meaning, [0, 1, 2, 7, 99, 255, 256, 2**32 - 1])


def odd_transaction(env, kind, random):
    fields = (
        {"value_wei": (0, 4 * 10**15, 2**256 - 1)[random.integers(3)]}
        if "value_wei" in kind.__match_args__
        else {}
    )
    for name, argument in arguments_of(kind).items():
        values = odd_values(env, argument)
        drawn = [values[position] for position in random.integers(len(values), size=3)]
        fields[name] = drawn[: random.choice([0, 1, 1, 1, 1, 2, 3])] if argument.is_list else drawn[0]
    return kind(**fields)


@pytest.mark.parametrize("seed", range(3))
def test_odd_arguments_change_nothing_unless_they_succeed_and_never_make_money(seed):
    env, random = make_full(seed, validate=False), np.random.default_rng(seed)
    play_whole(env, 40 * seed, seed)
    state, opening, statuses = env.clone_state(), env.statement(), Counter()
    tables = [
        name
        for name in world_of(env).TABLES
        if name not in ("ledgers", "agents", "transaction_counts", "views", "boards", "kamis")
    ]
    for kind in [kind for kind in tx.KINDS if kind is not tx.Wait] * 7:
        transaction = odd_transaction(env, kind, random)
        observation, *_, info = env.submit(transaction)
        world, statuses[info["status"]] = world_of(env), statuses[info["status"]] + 1
        changed = [n for n in tables if getattr(world, n).tobytes() != getattr(state.world, n).tobytes()]
        assert info["status"] == "success" or set(changed) <= {"nodes", "party_rates"}, transaction
        assert env.observation_space.contains(observation)
        assert -1 <= world.inventory.min() <= world.inventory.max() < 10**9, transaction
        claims = "Harvest" in kind.__name__
        assert claims or env.statement().marked_earnings_wei <= opening.marked_earnings_wei, transaction
        env.restore_state(state)
    assert min(statuses[status] for status in ("success", "reverted", "rejected")) > 5


@settings(max_examples=4)
@given(seeds)
def test_observations_stay_in_bounds_and_the_flat_one_is_the_flattened_dict(seed):
    as_dict, as_flat = make_full(seed, rivals=None), make_full(seed, rivals=None, obs_mode="flat")
    for (parts, *_), (flat, *_) in zip(
        play_whole(as_dict, 120, seed), play_whole(as_flat, 120, seed), strict=True
    ):
        assert as_flat.observation_space.contains(flat)
        assert np.array_equal(flatten(as_dict.observation_space, parts), flat)


@pytest.mark.parametrize("seed", range(3))
def test_cached_features_equal_fresh_ones_as_kamis_come_and_go(seed):
    env, fresh = make_full(seed, obs_mode="flat"), make_full(seed, obs_mode="flat")
    for action in wander(env, 150, seed):
        cached, state = env.step(action)[0], env.clone_state()
        state.world.views[:] = state.world.party_rates[:] = state.world.boards[:] = 0
        state.world.nodes["surveyed_version"] = state.world.kamis["projected_for_s"] = NOT_PROJECTED

        assert np.array_equal(fresh.restore_state(state), cached), FULL.entries[action]
        assert np.array_equal(fresh.action_masks(), env.action_masks())


def test_an_objective_shows_its_progress_since_acceptance():
    env = make_full()
    succeed(env, tx.Move(3), tx.AcceptQuest(1), tx.CompleteQuest(1), tx.AcceptQuest(2))
    units = in_units(env.submit(tx.Move(2))[0])
    quest, objective = units["quests"][0], units["objectives"][0]

    assert [round(quest[name]) for name in ("quest", "open", "main")] == [2, 1, 1]
    assert (round(objective["task"]), round(objective["left"])) == (Task.MOVE, 2)
    assert objective["progress"] == pytest.approx(1 / 3)
    assert round(units["standing"]["agency"][0]) == 2


def test_every_bundled_recipe_auction_and_objective_has_a_slot():
    assert len(RULESET.recipes) <= FULL.sections["recipes"].slots
    assert len(RULESET.auctions) <= FULL.sections["auctions"].slots
    assert max(len(quest.objectives) for quest in RULESET.quests) <= OBJECTIVE_SLOTS


@settings(max_examples=6)
@given(seeds, st.sampled_from([BUSY, "default", "predators"]))
def test_the_cores_actions_and_features_are_the_start_of_the_full_ones(seed, scenario):
    core = make(seed, scenario=scenario, obs_mode="flat")
    full = make(seed, scenario=scenario, obs_mode="flat", verbs="full")
    for ours, theirs in zip(play_randomly(core, 150, seed), play_randomly(full, 150, seed), strict=True):
        assert np.array_equal(ours[0], theirs[0][: features.SIZE])
        assert np.array_equal(ours[4]["action_mask"], theirs[4]["action_mask"][: table.SIZE])
        assert ours[1:4] == theirs[1:4]


def test_a_core_policy_plays_the_same_with_all_verbs():
    statements = []
    for verbs in ("core", "full"):
        env, policy, truncated = make(verbs=verbs, horizon_days=1), load_agent("scripted"), False
        observation = env.reset(seed=0)[0]
        while not truncated:
            observation, _, _, truncated, _ = env.step(policy(observation, env.action_masks()))
        statements.append(env.statement())
    assert statements[0] == statements[1]
    assert statements[0].earnings_wei > 0
