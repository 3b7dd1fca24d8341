"""Every keyword, in each type that it takes, comes back the same from a spec's JSON."""

from decimal import Decimal
from fractions import Fraction
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.envs.registration import EnvSpec
from gymnasium.vector import AutoresetMode

import kamigym
from kamigym.meter.inference import Prices
from kamigym.transactions import BurnItems, TransferItems
from kamigym.world.scenarios.scenario import Scenario, bundled_scenarios
from kamigym.wrappers import InferenceCost, Sessions, TextView
from tests.chain.net import FORK, LIVE
from tests.support import BUSY, ID

URL, ADDRESS = "http://127.0.0.1:1", "0x" + "AB" * 20
SECRET_URL = f"{URL}/v2/hunter2hunter2"
LIMITS = kamigym.Limits(wei_per_run=10**30, wei_per_day=None, keep_gas_to_stop=False)
GIVING = {"burn", "transfer"}


def stored(env):
    return EnvSpec.from_json(env.spec.to_json())


def scenario_of(env):
    return Scenario.load(env.unwrapped._settings.scenario)


def again(env, make=gym.make):
    other = make(stored(env))
    assert other.spec == env.spec
    return other


@pytest.mark.parametrize(
    ("name", "given", "expected"),
    [
        ("limits", LIMITS, LIMITS),
        ("limits", {"wei_per_day": np.int64(5)}, kamigym.Limits(wei_per_day=5)),
        ("allow", "burn", {"burn"}),
        ("allow", BurnItems, {"burn"}),
        ("allow", GIVING, GIVING),
        ("allow", (BurnItems, "TransferItems"), GIVING),
        ("allow", frozenset({TransferItems, "burn"}), GIVING),
        ("allow", np.array(sorted(GIVING)), GIVING),
        ("allow", iter(GIVING), GIVING),
        ("keystore", Path("a.json"), (Path("a.json"),)),
        ("keystore", (Path("a"), "b"), (Path("a"), Path("b"))),
        ("journal", Path("runs/journal.sqlite"), Path("runs/journal.sqlite")),
        ("dry_run", np.True_, True),
        ("rpc_url", URL, URL),
        ("network", "yominet", "yominet"),
        ("world", ADDRESS, ADDRESS.lower()),
        ("account", np.str_(ADDRESS), ADDRESS.lower()),
    ],
)
def test_a_live_keyword_comes_back(name, given, expected):
    env = again(gym.make(LIVE, **{name: given}))
    assert getattr(env.unwrapped.live_settings, name) == expected


def test_a_forks_block_comes_back():
    assert again(gym.make(FORK, rpc_url=URL, block=np.uint64(7))).spec.kwargs["block"] == 7


@pytest.mark.parametrize("env_id", [ID, FORK, LIVE])
@pytest.mark.parametrize("days", [np.float32(0.5), np.longdouble(0.5), Fraction(1, 2), Decimal("0.5")])
def test_the_shared_keywords_come_back(env_id, days):
    env = again(gym.make(env_id, scenario=BUSY, horizon_days=days))
    assert (scenario_of(env), env.unwrapped._settings.horizon_days) == (Scenario.load(BUSY), 0.5)


def test_a_path_is_not_taken_for_a_bundled_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("default").write_text("[party]\nkamis = 3")
    assert scenario_of(again(gym.make(ID, scenario=Path("default")))).party.kamis == 3


@pytest.mark.parametrize("name", [*bundled_scenarios(), BUSY], ids=lambda name: Path(name).stem)
def test_a_scenario_comes_back_as_an_object_or_a_dict(name):
    scenario = Scenario.load(name)
    for given in (scenario, scenario.model_dump()):
        assert scenario_of(again(gym.make(ID, scenario=given))) == scenario


@pytest.mark.parametrize(
    ("env_id", "keywords"),
    [
        (ID, {"threads": np.int64(1), "autoreset_mode": AutoresetMode.SAME_STEP}),
        (ID, {"vectorization_mode": "sync"}),
        (LIVE, {"limits": LIMITS, "allow": GIVING}),
    ],
)
def test_a_vector_env_comes_back(env_id, keywords):
    envs = gym.make_vec(env_id, 2, scenario=BUSY, **keywords)
    other = gym.make_vec(stored(envs))
    assert (other.num_envs, other.metadata) == (2, envs.metadata)
    assert stored(other) == stored(envs)


def test_the_wrappers_come_back():
    exact, prices = Decimal("0.000100000000000000000001"), Prices(input=Decimal("0.1"), output=5)
    env = InferenceCost(gym.make(ID), usd_per_step=exact, prices=prices, eth_usd=np.int64(2000))
    env = TextView(Sessions(env, steps=np.int32(3), hours=np.float32(1.5)))
    other = again(env)
    assert other.env.env.spec.additional_wrappers[0].kwargs["usd_per_step"] == str(exact)
    bills = []
    for each in (env, other):
        each.reset(seed=0)
        bills.append(each.env.env.record_usage(input_tokens=10**6, output_tokens=0))
    assert bills == [5 * 10**13] * 2


@pytest.mark.parametrize("env_id", [FORK, LIVE])
def test_a_secret_url_is_left_out_and_has_to_be_given_again(env_id):
    spec = stored(gym.make(env_id, rpc_url=SECRET_URL))
    with pytest.raises(kamigym.ConfigError, match=r"gym.make\(spec, rpc_url="):
        gym.make(spec)
    env = gym.make(spec, rpc_url=SECRET_URL, scenario=BUSY)
    assert env.spec.kwargs["rpc_url"].reveal() == SECRET_URL
    assert "hunter2" not in repr(spec) + repr(env.spec) + env.spec.to_json() + repr(vars(env.unwrapped))
