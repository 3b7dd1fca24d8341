"""What is kept back for the way home is still there when it is needed."""

import pytest

from kamigym.care import money
from kamigym.chain.rpc.networks import most_wei
from kamigym.envs.keeper import Keeper
from kamigym.transactions import ClaimWithdrawal, StartHarvest, StartHarvests, Swap

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def kept(env):
    env.minder = Keeper(env, refuels=True)
    env.minder.attached()
    return env


def set_gas(net, env, wei):
    net.rpc.ask("anvil_setBalance", net.player["operator"], hex(wei))
    net.pass_time(2)
    env.look()


def test_gas_that_starts_no_harvest_is_an_alert_and_no_refuel_spends_the_way_home(net, attach):
    env = kept(attach().unwrapped)
    refused = []
    for wei in range(16 * 10**13, 10**14, -5 * 10**12):
        set_gas(net, env, wei)
        refused.append(bool(env._hindrance(start := StartHarvest(1, net.node), env._forecast(start))))
        assert "gas" in env.minder.troubles or not refused[-1], wei
    assert (refused[0], refused[-1]) == (False, True)
    set_gas(net, env, 10**16)
    net.play(0, StartHarvests((1, 2), net.node))
    set_gas(net, env, 2 * 10**13)
    assert "kept back to stop" in money.refuel(env.hands("refuel"), 10**15, 1)


def test_the_caps_keep_musu_for_food_and_a_wind_up_claims_its_gas(net, attach):
    env = kept(attach(limits={"musu_per_run": 1900}).unwrapped)
    assert "kept back for food" in env.submit(Swap(1, 103, 1500, 1))[4]["reason"]
    assert (money.refuel(env.hands("refuel"), 10**15, 1), env.hands().spendable_musu()) == (
        "",
        money.MEAL_MUSU,
    )
    net.play(0, StartHarvests((1, 2), net.node))
    net.pass_time(13 * 3600)
    set_gas(net, env, most_wei(ClaimWithdrawal.spec.gas.limit))
    assert type(env.wind_up().steps[0]) is ClaimWithdrawal


def test_a_loss_is_stored_as_soon_as_it_is_seen(net, attach):
    env = attach().unwrapped
    env._save()
    set_gas(net, env, 256)
    lost_wei = env.statement().profit_wei
    env.close()
    net.rpc.ask("anvil_setBalance", net.player["operator"], hex(10**16))
    net.pass_time(2)
    assert attach().unwrapped.statement().profit_wei == lost_wei < 0


def test_the_owners_key_alone_is_a_trouble(net, attach, monkeypatch):
    monkeypatch.delenv("KAMIGYM_OPERATOR_KEY")
    monkeypatch.setenv("KAMIGYM_OWNER_KEY", net.player["owner_key"])
    assert "KAMIGYM_OPERATOR_KEY" in attach().unwrapped.minder.troubles["party"]
