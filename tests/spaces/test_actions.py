import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kamigym import ConfigError
from kamigym import transactions as tx
from kamigym.spaces import table
from kamigym.spaces.layouts import CORE
from kamigym.transactions.calldata import from_calldata, to_calldata
from tests.support import BUSY, game_state, make, play_randomly, scenario_file, seeds, varied_action, world_of


def assert_mask_is_exact(env):
    """Sends every action from the same state."""
    state, mask = env.clone_state(), env.action_masks()
    for action in range(table.SIZE):
        status = env.step(action)[-1]["status"]
        assert (status in ("success", "waited")) == mask[action], (table.ENTRIES[action], status)
        env.restore_state(state)


@settings(max_examples=40)
@given(seeds, st.sampled_from([BUSY, "default", "newcomer", "predators"]), st.integers(0, 150))
def test_the_mask_is_true_exactly_where_the_transaction_succeeds(seed, scenario, steps):
    env = make(seed, scenario=scenario, validate=False)
    play_randomly(env, steps, seed)
    assert_mask_is_exact(env)


@given(seeds, st.integers(0, 60_000_000_000_000))
def test_the_mask_knows_what_the_wallet_can_prepay(seed, wallet_wei):
    env = make(seed, scenario=BUSY, validate=False)
    play_randomly(env, 10, seed)
    world_of(env).ledgers["operator_wei"] = wallet_wei
    env.restore_state(env.clone_state())
    assert_mask_is_exact(env)


@pytest.mark.slow
def test_every_verb_survives_action_transaction_and_calldata():
    kinds = set()

    @settings(max_examples=12)
    @given(seeds)
    def play(seed):
        env, dict_env = make(seed, scenario=BUSY), make(seed, scenario=BUSY, action_mode="dict")
        random = np.random.default_rng(seed)
        for _ in range(60):
            action = varied_action(env.action_masks(), random)
            transaction = env.decode(action)
            as_dict = dict_env.encode(transaction)
            assert env.decode(env.encode(transaction)) == dict_env.decode(as_dict) == transaction
            assert dict_env.action_space.contains(as_dict)
            if transaction.spec.system:
                assert from_calldata(transaction.spec.system, to_calldata(transaction)) == transaction
            assert env.step(action)[1:4] == dict_env.step(as_dict)[1:4]
            kinds.add(type(transaction))
        assert game_state(env) == game_state(dict_env)

    play()
    assert len({kind.spec.verb for kind in kinds}) == len(CORE.forms)
    assert {tx.StartHarvests, tx.CollectHarvests, tx.StopHarvests} <= kinds


@settings(max_examples=15)
@given(seeds, st.integers(0, 60))
@pytest.mark.slow
def test_every_entry_that_decodes_encodes_again(seed, steps):
    env = make(seed, scenario=BUSY)
    play_randomly(env, steps, seed)
    for transaction in filter(None, map(env.decode, range(seed % 8, table.SIZE, 8))):
        assert env.decode(env.encode(transaction)) == transaction


@settings(max_examples=20)
@given(seeds)
def test_any_dict_action_decodes_to_what_it_encodes_from(seed):
    env = make(seed, scenario=BUSY, action_mode="dict", validate=False)
    env.action_space.seed(seed)
    for _ in range(30):
        action = env.action_space.sample()
        transaction = env.decode(action)
        if transaction is not None:
            assert env.decode(env.encode(transaction)) == transaction
        assert (env.step(action)[-1]["reason"] == "the action's slot is empty") == (transaction is None)


def test_sampling_dict_actions_with_the_mask_mostly_succeeds_where_a_verb_needs_no_amount():
    env = make(scenario=BUSY, action_mode="dict")
    env.action_space.seed(0)
    info, statuses = env.reset(seed=0)[1], []
    for _ in range(200):
        action = env.action_space.sample(mask=info["action_mask"])
        info = env.step(action)[-1]
        if list(CORE.forms)[action["verb"]] in ("move", "level_up"):
            statuses.append(info["status"])
    assert statuses.count("success") > 0.7 * len(statuses) > 0


@settings(max_examples=25)
@given(seeds, st.integers(0, 100))
def test_a_revert_changes_only_gas_and_time(seed, steps):
    env = make(seed, scenario=BUSY, validate=False, rivals="idle", horizon_days=None)
    play_randomly(env, steps, seed)
    cells, reverts = game_state(env), 0
    for action in np.flatnonzero(~env.action_masks()):
        before = env.statement()
        if not env.action_masks()[action] and env.decode(action):
            _, reward, _, _, info = env.step(action)
            after = env.statement()
            fee_wei = after.gas_wei - before.gas_wei
            assert (info["status"], info["elapsed"]) == ("reverted", 2)
            assert (
                before.balance_wei - after.balance_wei == fee_wei == round(-reward * env.reward_unit_wei) > 0
            )
            reverts += 1
    assert game_state(env) == cells
    assert reverts


@pytest.mark.parametrize("entry", [("stop", 0), ("move", 5)])
def test_an_action_off_the_mask_is_rejected_for_free(entry):
    env = make(rivals="idle")
    cells = game_state(env)
    _, reward, _, _, info = env.step(table.ACTIONS[entry])

    assert (info["status"], info["elapsed"], reward) == ("rejected", 60, 0)
    assert info["reason"]
    assert game_state(env) == cells


def test_a_swap_pays_the_least_that_buys_its_output_and_sets_a_minimum():
    env = make(scenario=BUSY)
    swap = env.decode(table.ACTIONS["swap", "all_musu"])
    state, shards = env.clone_state(), 40_000 * 9970 * 15_827 // (9_521_225 * 10_000 + 40_000 * 9970)

    assert swap.min_out == shards
    assert env.submit(swap)[-1]["status"] == "success"
    env.restore_state(state)
    assert env.submit(tx.Swap(1, 103, swap.amount - 1, shards))[-1]["reason"] == "Pool: slippage exceeded"


def test_submit_reaches_kamis_beyond_the_slots_but_not_oversized_batches(tmp_path):
    env = make(scenario=scenario_file(tmp_path, "[party]\nkamis = 12\nrooms = [5]"))
    with pytest.raises(ConfigError, match=r"submit\(\)"):
        env.encode(tx.StartHarvest(12, node=5))
    assert "too large" in env.submit(tx.StartHarvests(range(1, 12), node=5))[-1]["reason"]
    assert env.submit(tx.StartHarvest(12, node=5))[-1]["status"] == "success"
    with pytest.raises(ConfigError, match="Split it"):
        env.submit(tx.StopHarvests(range(40)))
