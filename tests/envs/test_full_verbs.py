"""Every verb through the mirror and the sender. The systems are puppets that do what the simulator did."""

from collections import Counter
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

import kamigym
from kamigym import transactions as tx
from kamigym.chain.account import guards
from kamigym.chain.local import image
from kamigym.chain.sending.sender import Sender
from kamigym.ecs import ids
from kamigym.ecs.values import word
from kamigym.spaces.layouts import FULL
from kamigym.transactions.base import Signer
from kamigym.world.rules.catalog import bundled_catalog
from tests.chain import puppets
from tests.chain.net import FORK
from tests.support import game_state, make, world_of

RICH = Path(__file__).parent.parent / "chain" / "rich.toml"
KEYWORDS = {"verbs": "full", "obs_mode": "flat", "rivals": "idle", "horizon_days": None}
NO_LIMITS = kamigym.Limits(wei_per_run=None, wei_per_day=None, musu_per_run=None, musu_per_day=None)
CHAIN_ONLY = [
    tx.CancelListing(77),
    tx.BuyListedKamis([77], value_wei=10**15),
    tx.OfferForKami(9, 10**15),
    tx.OfferForAnyKamis(10**15, 2),
    tx.AcceptOffer(77, 1),
    tx.StakeKami(1),
    tx.UnstakeKami(1),
]


def rarest(env, played, random):
    """A legal transaction of the verb that has been played least."""
    legal = np.flatnonzero(env.action_masks()).tolist()
    verb = min({FULL.entries[action][0]: None for action in legal[::-1]}, key=played.__getitem__)
    played[verb] += 1
    return env.decode(random.choice([action for action in legal if FULL.entries[action][0] == verb]))


def shown(state):
    """The mirror reads a kami's rerolls only while the account owns it."""
    return {key: content for key, content in state.items() if key[0] != "reroll"}


def script_as_twin_plays(env, twin, transaction, before):
    mirror, expected = env._mirror, env._forecast(transaction)
    world_of(twin).now, world_of(twin).block_offset = mirror.world.now, mirror.world.block_offset
    step = twin.submit(transaction)
    after = game_state(twin)
    writes = [(*key, after.get(key)) for key in before | after if before.get(key) != after.get(key)]
    writes.append(
        ("value", ids.counter(0, 0, "GACHA_COMMITS_PENDING"), word(int(world_of(twin).gacha_pending)))
    )
    by_owner = expected.quote.by_owner or transaction.spec.signer is Signer.OWNER_FIRST
    if not isinstance(transaction, tx.Wait):
        signer = mirror.owner if by_owner else mirror.operator
        puppets.script(mirror.rpc, transaction, mirror.account, signer, writes, max(0, -expected.paid_wei))
    return step, after


def play_with_twin(env, twin, steps):
    """Yields both results of each step."""
    world_of(twin).accounts[0]["operator"] = world_of(env).accounts[0]["operator"]
    played, random, state = Counter(), np.random.default_rng(0), game_state(twin)
    opening = [tx.CompleteQuest(1), tx.AcceptQuest(1)]
    for number in range(steps):
        if number in (44, 45):  # so that a receipt falls due
            opening.append(tx.Wait(28_800))
        transaction = opening.pop() if opening else rarest(env, played, random)
        simulated, state = script_as_twin_plays(env, twin, transaction, state)
        step = env.submit(transaction)
        assert step[4]["status"] == simulated[4]["status"] != "rejected", (transaction, step[4]["reason"])
        assert shown(game_state(env)) == shown(state), transaction
        yield transaction, step, simulated


def puppet_fork(**keywords):
    env = gym.make(FORK, scenario=RICH, **KEYWORDS | keywords).unwrapped
    env.reset(seed=0)
    sandbox, now = env._fork.point.sandbox, env._mirror.world.now
    puppets.install(
        sandbox.rpc, lambda data: env._episode._take(sandbox.transact(image.ADMIN, image.WORLD, data, now))
    )
    env._observe()
    return env


@pytest.mark.slow
def test_a_fork_plays_the_full_game_as_the_simulator_does():
    with puppet_fork(objective="quests") as env:
        twin, kinds = make(scenario=RICH, objective="quests", **KEYWORDS), set()
        for transaction, step, simulated in play_with_twin(env, twin, 52):
            kinds.add(type(transaction))
            assert (step[1], env.statement()) == (simulated[1], twin.statement()), transaction
            world_of(twin).block_offset = world_of(env).block_offset
            assert not np.flatnonzero(step[0] != twin.restore_state(twin.clone_state())).tolist(), transaction
            assert np.array_equal(env.action_masks(), twin.action_masks()), transaction
        assert (len(kinds) >= 30, env.statement().quests > 0) == (True, True)
        for transaction in CHAIN_ONLY:
            role = "owner" if transaction.spec.signer is Signer.OWNER else "operator"
            puppets.script(env._mirror.rpc, transaction, env._mirror.account, getattr(env._mirror, role))
            assert env.submit(transaction)[4]["status"] == "success", transaction


def test_live_plays_the_full_game_and_keeps_the_simulators_books(start_net, monkeypatch):
    net, book = start_net(RICH), Sender._book
    monkeypatch.setenv("KAMIGYM_OWNER_KEY", net.player["owner_key"])
    puppets.install(net.rpc, net.admin)

    def pull_tokens(sender, entry, receipt):  # on Yominet the wallet's ETH is the token
        if entry.action.startswith("Deposit"):
            net.rpc.ask("anvil_setBalance", entry.signer, hex(net.balance_wei(entry.signer) - entry.paid_wei))
        return book(sender, entry, receipt)

    monkeypatch.setattr(Sender, "_book", pull_tokens)
    with net.live(limits=NO_LIMITS, allow=guards._GIVING, **KEYWORDS) as env:
        env.reset()
        twin, kinds = env.twin(0), set()
        for transaction, _, _ in play_with_twin(env, twin, 70):
            kinds.add(type(transaction))
            ours, theirs = env.statement(), twin.statement()
            for name in ("marked_earnings_wei", "realised_earnings_wei", "transfers_wei", "quests"):
                assert getattr(ours, name) == getattr(theirs, name), (transaction, name)
            assert ours.spendable_wei + ours.gas_wei == theirs.spendable_wei + theirs.gas_wei, transaction
        assert {tx.Deposit, tx.ClaimWithdrawal, tx.ExecuteTrade, tx.CompleteQuest, tx.RevealKamis} <= kinds
        for transaction in CHAIN_ONLY:
            role = "owner" if transaction.spec.signer is Signer.OWNER else "operator"
            puppets.script(net.rpc, transaction, net.owner(0), net.player[role])
            assert env.submit(transaction)[4]["status"] == "success", transaction
        spent_wei = env.statement().gas_wei + env._chain.journal.paid_wei()
        assert env._chain.journal.spending()[0] == spent_wei + 3 * 10**15  # the bids
        before = env.statement()
    with net.live(**KEYWORDS) as env:
        env.reset()
        assert env.statement() == before


@pytest.mark.parametrize("backend", ["fork", "live"])
def test_a_verb_that_the_devnet_lacks_is_masked_off_and_rejected(backend, request):
    keywords = KEYWORDS | {"action_mode": "dict", "objective": "quests"}
    make_env = request.getfixturevalue("net").live if backend == "live" else lambda **k: gym.make(FORK, **k)
    with make_env(**keywords) as wrapped:
        env, sim, accept = wrapped.unwrapped, make(**keywords), list(FULL.forms).index("accept_quest")
        hints, entries = env.reset(seed=0)[1]["action_mask"], FULL.ranges["accept_quest"]
        assert (hints["verb"][accept], sim.reset(seed=0)[1]["action_mask"]["verb"][accept]) == (0, 1)
        assert (env.action_masks()[entries].any(), env.action_masks()[FULL.ranges["swap"]].any()) == (
            False,
            True,
        )
        _, reward, _, _, info = env.submit(tx.AcceptQuest(1))
        assert (reward, info["status"], info["reason"]) == (
            0,
            "rejected",
            "this chain has no system.quest.accept",
        )
        assert env.submit(tx.Swap(1, 103, 700, 1))[1] == 0


def test_a_loot_box_is_masked_off_where_nothing_can_reveal_it(tmp_path):
    box = min(bundled_catalog().boxes)
    scenario = tmp_path / "box.toml"
    scenario.write_text(f"[party]\nitems = {{ {box} = 1 }}\n")
    opening = {}
    for backend in ("KamiBench-Sim-v0", FORK):
        with gym.make(backend, scenario=scenario, **KEYWORDS) as wrapped:
            env = wrapped.unwrapped
            env.reset(seed=0)
            legal = [action for action in FULL.ranges["use_held"] if env.action_masks()[action]]
            opening[backend] = [env.decode(action) for action in legal]
    assert opening == {"KamiBench-Sim-v0": [tx.UseAccountItem(box)], FORK: []}
