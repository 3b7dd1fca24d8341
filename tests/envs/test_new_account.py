"""A life that begins with ETH on the owner's key and no account, on all three worlds."""

import contextlib

import gymnasium as gym
import numpy as np
import pytest

import kamigym
from kamigym import transactions as tx
from kamigym.bench.audit.claims import Claims
from kamigym.bench.audit.verdict import audit
from kamigym.chain.rpc.target import Target
from kamigym.engine.kami_market import open_listings
from kamigym.envs.player import player_of
from kamigym.world.scenarios.scenario import Scenario
from kamigym.wrappers import Sessions
from tests.chain.net import FORK
from tests.support import IDS, make

SEED_WEI, FUEL_WEI = 2 * 10**16, 5 * 10**15
TRANSFER_FEE_WEI = 2_500_000 * (250_000 - 137_000 * 9 // 10) + 1
SMALL = Scenario.load("kamibench").replace(rivals=[], market={"kami_listings": 3})


def registration(player, name="bee"):
    return tx.Register(f"0x{player.wallets().operator:040x}", name)


def succeed(player, *transactions):
    for transaction in transactions:
        assert player.refusal(transaction) == ""
        info = player.submit(transaction)
        assert (info["status"], info["reason"]) == ("success", ""), transaction


def withdraw_all(player):
    kept_wei = player.fee_limit_wei(tx.WithdrawFromOperator(0))
    return tx.WithdrawFromOperator(player.wallets().operator_wei - kept_wei)


def begin_life(player):
    """Returns what is refused on the way."""
    assert player.wallets()[2:] == (SEED_WEI, 0)
    succeed(player, tx.FundOperator(FUEL_WEI), tx.WithdrawFromOperator(10**15))
    refusals = [player.refusal(tx.Move(29)), player.submit(tx.Move(29))["reason"]]
    succeed(player, registration(player), tx.Move(29), tx.FundOperator(7))
    refusals += [player.refusal(registration(player)), player.refusal(tx.FundOperator(SEED_WEI))]
    assert player.refusal(tx.WithdrawFromOperator(withdraw_all(player).value_wei + 1))
    succeed(player, withdraw_all(player))
    statement, wallets = player.statement(), player.wallets()
    assert 0 < wallets.operator_wei < player.fee_limit_wei(tx.FundOperator(0))
    assert wallets.owner_wei + wallets.operator_wei == SEED_WEI - statement.gas_wei == statement.balance_wei
    assert (statement.profit_wei, statement.transfers_wei) == (-statement.gas_wei, 0)
    return [refusal.split(";")[0] for refusal in refusals]


REFUSALS = [
    *["Account: Operator not found"] * 2,
    "Account: exists for Owner",
    "the signer's ETH does not cover the gas limit and the payment",
]


@pytest.mark.parametrize("verbs", ["core", "full"])
@pytest.mark.parametrize("env_id", IDS)
def test_without_an_account_only_waits_are_legal_and_the_life_goes_on(env_id, verbs):
    env = gym.make(env_id, scenario="kamibench", verbs=verbs, obs_mode="flat").unwrapped
    env.reset(seed=0)
    player = player_of(env)
    succeed(player, tx.FundOperator(FUEL_WEI))
    assert (player.statement().gas_wei, player.wallets().operator_wei) == (TRANSFER_FEE_WEI, FUEL_WEI)
    for action in np.flatnonzero(env.action_masks()).tolist():
        observation, reward, *ends, info = env.step(action)
        assert (observation in env.observation_space, reward, ends) == (True, 0, [False, False])
        assert info["status"] == "waited"
    succeed(player, registration(player))
    assert any(isinstance(each, tx.Move) for each in player.decode(np.flatnonzero(env.action_masks())))


def test_the_vendors_day_counts_from_registration_and_then_all_verbs_work(tmp_path):
    env = make(scenario="kamibench", verbs="full")
    for _ in range(4):
        env.submit(tx.Wait(28_800))
    Sessions(env).save(tmp_path / "life")
    player = player_of(Sessions.load(tmp_path / "life").unwrapped)
    kami = int(player.world.vendor["index"][0])
    purchase = tx.BuyFirstKami(kami, 5 * 10**15)
    assert player.refusal(purchase) == "Account: no account detected"
    assert player.refusal(registration(player, "rival-1")) == "Account: name taken"
    succeed(player, registration(player, "agent"), tx.FundOperator(FUEL_WEI), purchase)
    succeed(player, tx.AcceptQuest(1), tx.CompleteQuest(1), tx.StartHarvest(kami, 1))
    player.sleep_until(player.now + 4 * 3600)
    succeed(player, tx.StopHarvest(kami), tx.CreateTrade([1002], [1], [1], [1]))
    assert player.statement().quests == 1


def test_an_owner_that_operates_its_own_account_has_one_wallet():
    player = player_of(make(scenario=SMALL))
    succeed(player, tx.Register(f"0x{player.wallets().owner:040x}", "bee"), tx.Move(29))
    cheapest = open_listings(player.world)[0]
    succeed(player, tx.BuyListedKamis([cheapest.id], cheapest.price_wei))
    assert player.wallets()[2:] == (player.statement().spendable_wei,) * 2
    assert player.refusal(tx.FundOperator(1)) == "the owner and the operator are one address"


def test_a_party_without_an_account_owns_nothing():
    with pytest.raises(kamigym.ConfigError, match="Set kamis = 0"):
        Scenario.load({"party": {"registered": False, "kamis": 1}})


def test_asking_for_a_refusal_changes_nothing_even_if_it_comes_half_way():
    player = player_of(make())
    before = {name: array.copy() for name, array in player.world.arrays().items()}
    asked = [
        tx.BurnItems([11304, 11304], [6, 4]),
        tx.BurnItems([11304, 11304], [6, 5]),
        tx.OfferForKami(1, 1),
    ]
    refusals = [player.refusal(each) for each in (*asked, tx.Wait())]
    assert refusals == ["", "not enough items: Panic(0x11)", "the simulator has no model of this content", ""]
    assert all(np.array_equal(before[name], array) for name, array in player.world.arrays().items())
    assert [*map(player.serves, (tx.StakeKami, tx.ListKami, tx.FundOperator))] == [False, True, True]


def test_a_fork_begins_a_life_as_the_simulator_does():
    keywords = {"scenario": SMALL, "obs_mode": "flat", "verbs": "full"}
    with gym.make(FORK, **keywords) as env:
        seen = env.reset(seed=0)[0]
        fork, simulated = player_of(env), player_of(make(**keywords))
        assert np.array_equal(seen, simulated.sight()[0])
        assert len(open_listings(fork.world)) == 3
        assert open_listings(fork.world) == open_listings(simulated.world)
        assert begin_life(fork) == begin_life(simulated) == REFUSALS
        assert (fork.statement(), fork.wallets()[2:]) == (simulated.statement(), simulated.wallets()[2:])
        assert [*map(fork.serves, (tx.ListKami, tx.Move, tx.FundOperator))] == [False, True, True]
        assert fork.refusal(tx.CancelListing(1)) == "this chain has no system.kamimarket.cancel"


@pytest.mark.filterwarnings("ignore:.*has no account yet", "ignore:The operator has", "ignore:Limits")
def test_on_a_live_chain_an_owners_key_registers_and_the_audit_agrees(start_net, monkeypatch, tmp_path):
    net, journal = start_net(SMALL), tmp_path / "journal"

    @contextlib.contextmanager
    def attached(**keywords):
        with net.live(journal=journal, **keywords) as env:
            env.reset()
            yield player_of(env)

    def audited():
        found = audit(Target(rpc_url=net.url), 4, None, Claims.of_journal(journal))
        return [found[key] for key in ("differences", "gas_wei", "marked_earnings_wei", "transfers_wei")]

    with pytest.raises(kamigym.ConfigError, match="KAMIGYM_OWNER_KEY"), attached():
        pass
    monkeypatch.setenv("KAMIGYM_OWNER_KEY", net.player["owner_key"])
    monkeypatch.setenv("KAMIGYM_OPERATOR_KEY", net.accounts[1]["operator_key"])
    with pytest.raises(kamigym.ConfigError, match="an operator of its own"), attached():
        pass
    monkeypatch.delenv("KAMIGYM_OPERATOR_KEY")
    with attached() as player:
        assert player.wallets() == (net.owner(0), 0, SEED_WEI, 0)
        for transaction in (tx.FundOperator(1), tx.Register(net.player["operator"], "bee")):
            assert "set KAMIGYM_OPERATOR_KEY" in player.submit(transaction)["reason"]
    monkeypatch.setenv("KAMIGYM_OPERATOR_KEY", net.player["operator_key"])
    with attached(limits=kamigym.Limits(wei_per_day=10**9)) as player:
        assert "Limits.wei_per_day leaves" in player.refusal(tx.FundOperator(1))
    with attached(limits=kamigym.Limits(wei_per_day=10**14)) as player:  # far less than it moves
        assert "whose key this env has" in player.refusal(tx.Register(net.accounts[1]["owner"], "bee"))
        assert len(open_listings(player.world)) == 3
        reasons = begin_life(player)  # a live env adds the amounts
        assert [reason[: len(start)] for reason, start in zip(reasons, REFUSALS, strict=True)] == REFUSALS
        assert player.wallets()[2:] == tuple(
            net.balance_wei(net.player[role]) for role in ("owner", "operator")
        )
        gas_wei = player.statement().gas_wei
    assert audited() == [[], gas_wei, 0, 0]


@pytest.mark.filterwarnings("ignore:.*has no account yet", "ignore:The operator has")
@pytest.mark.trial
def test_an_audit_takes_the_operator_of_an_unregistered_owner_from_its_journal(
    start_net, monkeypatch, tmp_path
):
    net = start_net(SMALL)
    monkeypatch.setenv("KAMIGYM_OWNER_KEY", net.player["owner_key"])
    with net.live(journal=tmp_path / "journal") as env:
        env.reset()
        succeed(player_of(env), tx.FundOperator(FUEL_WEI))
    found = audit(Target(rpc_url=net.url), 4, None, Claims.of_journal(tmp_path / "journal"))
    assert (found["differences"], found["realised_earnings_wei"], found["transactions"]) == ([], 0, 1)
