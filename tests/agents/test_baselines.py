import gymnasium as gym
import numpy as np
import pytest

import kamigym
from kamigym.agents.scripted import Scripted
from kamigym.evaluation.episodes import play
from kamigym.evaluation.results import Evaluation
from kamigym.meter.statement import Statement
from tests.support import BUSY, ID, command

MUSU_WEI = 15_827 * 10**13 / 9_521_225


def daily_musu_per_kami(policy, seeds=4, **keywords):
    return kamigym.evaluate(policy, seeds, **keywords).mean_profit_wei / MUSU_WEI / 70


def test_skill_profits_and_carelessness_loses():
    names = "random", "idle", "scripted", "pretrained"
    profits = {name: daily_musu_per_kami(kamigym.load_agent(name)) for name in names}
    careless = daily_musu_per_kami(Scripted(safe_health=0, safety_margin=-1, watch_health=0))

    assert list(profits.values()) == sorted(profits.values())
    assert abs(profits["idle"]) < 2  # its MUSU follows the pool's price
    assert profits["scripted"] >= 800
    assert careless < profits["scripted"] / 3


@pytest.mark.parametrize("name", ["scripted", "pretrained"])
def test_the_baselines_cash_out(name):
    assert daily_musu_per_kami(kamigym.load_agent(name), 2, valuation="realised") >= 800


@pytest.mark.slow
def test_the_planner_beats_scripted_and_leaves_the_world_alone():
    env, planner = gym.make(ID, obs_mode="flat"), kamigym.load_agent("planner")
    planned, scripted = (kamigym.evaluate(policy, 2, obs_mode="flat") for policy in (planner, Scripted()))
    assert planned.lead_over(scripted)[0] > 0

    observation, info = env.reset(seed=0)
    before = env.unwrapped.clone_state().world.block
    planner.attach(env)
    planner(observation, info["action_mask"])
    assert np.array_equal(env.unwrapped.clone_state().world.block, before)
    with pytest.raises(kamigym.ConfigError, match="attach"):
        kamigym.load_agent("planner")(observation, info["action_mask"])


def test_eval_compares_agents_seed_by_seed():
    agents = ["--agent", "scripted", "--agent", "idle", "--agent", "kamigym.agents.scripted:Scripted"]
    result = command("eval", *agents, "--episodes", 3, "--horizon-days", 1, "--json")
    scripted, idle, same = result.json["agents"].values()

    assert idle["lead_wei"] == pytest.approx(idle["mean_profit_wei"] - scripted["mean_profit_wei"], abs=2)
    assert same["lead_wei"] == same["ci95_lead_wei"] == 0 < same["ci95_wei"]
    assert "Lead over scripted" in result.out


@pytest.mark.parametrize("scenario", ["default", "newcomer", "predators", BUSY])
@pytest.mark.parametrize("name", ["idle", "random", "scripted", "planner", "pretrained"])
def test_bundled_agents_play_only_legal_actions(name, scenario):
    env = gym.make(ID, scenario=scenario, obs_mode="flat", horizon_days=1.5)
    statuses = {
        moment.info["status"] for seed in range(2) for moment in play(env, kamigym.load_agent(name), seed)
    }
    assert statuses <= {"waited", "success"}


def test_the_interval_is_students():
    statements = [Statement(**dict.fromkeys(Statement.__dataclass_fields__, 10**6 * n)) for n in range(20)]
    halves = [Evaluation(range(count), statements[:count]).ci95_wei for count in (1, 2, 5, 20)]
    assert halves == pytest.approx([0, 6.353e6, 1.963e6, 2.769e6], rel=0.005)


def test_an_endless_env_cannot_be_evaluated():
    with pytest.raises(kamigym.ConfigError, match="horizon_days"):
        kamigym.evaluate("idle", horizon_days=None)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("scriptd", "Did you mean 'scripted'.*module:attribute"),
        ("no_such_module:policy", "Cannot import no_such_module"),
        ("math:tua", "Did you mean 'tau'"),
        ("math:pi", "must be a function"),
        (".", "holds no checkpoint.json"),
    ],
)
def test_a_wrong_agent_is_named(name, message):
    with pytest.raises(kamigym.ConfigError, match=message):
        kamigym.load_agent(name)
