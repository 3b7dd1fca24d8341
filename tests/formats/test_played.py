"""The checks on a world from a file accept every world that play leads to."""

import numpy as np
import pytest

from kamigym.transactions import FundOperator, Register
from kamigym.world.scenarios.scenario import bundled_scenarios
from kamigym.wrappers import Sessions
from tests.formats.table import SAMPLES, play
from tests.support import make, world_of
from tests.world.test_snapshot import save

_SCENARIOS = [*bundled_scenarios(), SAMPLES / "scenario-1.toml", SAMPLES / "snapshot-2.json.gz"]


@pytest.mark.parametrize("verbs", ["core", "full"])
@pytest.mark.parametrize("scenario", _SCENARIOS, ids=lambda name: getattr(name, "name", name))
def test_a_played_world_opens_as_a_life_and_as_a_snapshot(scenario, verbs, tmp_path):
    env = make(scenario=scenario, verbs=verbs, obs_mode="flat", horizon_days=None)
    if not world_of(env).accounts[0]["registered"]:
        env.submit(Register("0x" + "12" * 20, "bee"))
        env.submit(FundOperator(10**16))
    play(env, 150)
    Sessions(env).save(tmp_path / "life")
    life = Sessions.load(tmp_path / "life").unwrapped
    assert (life.statement(), life.action_masks().tolist()) == (env.statement(), env.action_masks().tolist())

    save(env, tmp_path / "snapshot")
    opened = make(scenario=tmp_path / "snapshot")
    for table in ("inventory", "skills", "kami_extras"):
        assert np.array_equal(getattr(world_of(opened), table), getattr(world_of(env), table))
