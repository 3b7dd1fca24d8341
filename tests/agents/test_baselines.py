import gymnasium as gym
import pytest

import kamigym
from kamigym.agents.evaluation import Episode, Evaluation, evaluate, play
from kamigym.agents.scripted import Scripted
from kamigym.meter.statement import Statement
from tests.support import BUSY, ID

MUSU_WEI = 15_827 * 10**13 / 9_521_225


def daily_musu_per_kami(policy, **keywords):
    return evaluate(gym.make(ID, **keywords), policy, range(20)).mean("profit_wei") / MUSU_WEI / 70


def test_skill_profits_and_carelessness_loses():
    profits = {name: daily_musu_per_kami(kamigym.load_agent(name)) for name in ("random", "idle", "scripted")}
    careless = daily_musu_per_kami(Scripted(safe_health=0, safety_margin=-1))

    assert profits["random"] < profits["idle"] == 0
    assert profits["scripted"] >= 500
    assert careless < profits["scripted"] / 3


def test_scripted_cashes_out():
    assert daily_musu_per_kami(Scripted(), valuation="realised") >= 500


@pytest.mark.parametrize("scenario", ["default", "newcomer", "predators", BUSY])
@pytest.mark.parametrize("name", ["idle", "random", "scripted"])
def test_bundled_agents_play_only_legal_actions(name, scenario):
    env = gym.make(ID, scenario=scenario, obs_mode="flat", horizon_days=3)
    statuses = {
        moment.info["status"] for seed in range(3) for moment in play(env, kamigym.load_agent(name), seed)
    }
    assert statuses <= {"waited", "success"}


def test_the_interval_is_students():
    def episode(profit):
        return Episode(Statement(**dict.fromkeys(Statement.__dataclass_fields__, profit)), [], [])

    halves = [Evaluation([episode(10**6 * n) for n in range(count)]).ci95_wei for count in (1, 2, 5, 20)]
    assert halves == pytest.approx([0, 6.353e6, 1.963e6, 2.769e6], rel=0.005)


def test_an_endless_env_cannot_be_evaluated():
    with pytest.raises(kamigym.ConfigError, match="horizon_days"):
        evaluate(gym.make(ID, horizon_days=None), kamigym.load_agent("idle"), range(1))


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
