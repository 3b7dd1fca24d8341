import pytest

import kamigym
from kamigym.bench.manifest import Manifest
from kamigym.sim.settings import DEFAULT_SCENARIOS
from tests.support import command

SHORT = "--agent", "idle", "--episodes", 2, "--horizon-days", 1, "--json"


def mean_wei(**keywords):
    return kamigym.evaluate("idle", 2, horizon_days=1, **keywords).mean_profit_wei


def test_the_spaces_choose_the_scenario_unless_it_is_given():
    flags = (), ("--spaces", "v1"), ("--spaces", "v1", "--scenario", "default")
    plain, v1, named = (command("eval", *SHORT, *each).json["mean_profit_wei"] for each in flags)

    assert plain == named == mean_wei() != v1
    assert v1 == mean_wei(spaces="v1") == mean_wei(scenario="district")


def test_unknown_spaces_are_named():
    result = command("eval", *SHORT, "--spaces", "v2")
    assert result.code == 2
    assert "v0, v1" in result.err
    with pytest.raises(kamigym.ConfigError, match="v0, v1"):
        mean_wei(spaces=1)


def test_a_manifest_names_its_spaces_only_if_they_are_not_the_first():
    plain, v0, v1, named = (
        Manifest.parse({"arms": [{"name": "a", "agent": "idle"}], **keys}, "test")
        for keys in ({}, {"spaces": "v0"}, {"spaces": "v1"}, {"spaces": "v1", "scenario": "default"})
    )
    assert "spaces" not in v0.model_dump()
    assert plain.digest("") == v0.digest("") != named.digest("") != v1.digest("")
    assert (v1.scenario, named.changed(days=1).scenario) == (DEFAULT_SCENARIOS["v1"], "default")
