import pytest

from kamigym import ConfigError
from kamigym.world.scenarios.scenario import Scenario, bundled_scenarios
from tests.support import BUSY, make, scenario_file, world_of


def test_the_bundled_scenarios_load():
    parties = {name: Scenario.load(name).party.kamis for name in bundled_scenarios()}
    assert parties == {"default": 10, "newcomer": 1, "predators": 10, "questing": 0}


def test_a_default_world_is_small():
    assert world_of(make()).block.nbytes < 64_000


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "[prty]",
            "Unknown key 'prty'. Did you mean 'party'.*choices: format, money, pool, party, market, rivals",
        ),
        ("[[rivals]]\n[[rivals]]\nstile = 1", r"in rivals\[1\]: Unknown key 'stile'.*Valid choices: .*style"),
        ("[[rivals]]\nstyle = 'hunter'", "style: Input should be 'harvester' or 'predator', not 'hunter'"),
        ("[party]\nbuilds = ['tank']", "Unknown build 'tank'.*guardian"),
        ("[party]\nrooms = [7]", "Unknown room 7.*Valid choices: 1, 2, 3"),
        ("[party]\nitems = { Chesseburger = 1 }", "Did you mean 'Cheeseburger'"),
        ("[party]\nlevel = [9, 3]", r"\[lowest, highest\]"),
        ("[party]\nlevel = [1, 2, 3]", "or one number"),
        ("[pool]\nshards = 450_000\n[party]\nitems = { 103 = 1 }", "at most 450,000 Ether Shards"),
        ("[party]\nkamis = -1", "party.kamis: Input should be greater than or equal to 0"),
        ("[party]\nkamis = 'ten'", "valid integer"),
        ("[money]\noperator_eth = 10", "less than or equal to 9"),
        ("[money]\noperator_eth = nan", "finite"),
        ("[money]\noperator_eth = 5\nowner_eth = 5", "holds 9 ETH"),
        ("[[rivals]]\naccounts = 100\nkamis = 1000", "at most 22,222 kamis"),
        ("[market]\noffers = [{ item = 1002, musu = 5 }]", "Offers are made by rivals"),
        ("format = 2", "Upgrade kamigym"),
        ("[party", "not valid TOML.*line 1"),
        ("", "no settings"),
        ("#" * 2**20, "larger than the limit"),
    ],
    ids=lambda value: value[:30],
)
def test_a_mistake_is_named(tmp_path, text, message):
    with pytest.raises(ConfigError, match=message):
        Scenario.load(scenario_file(tmp_path, text))


def test_a_wrong_name_or_path_is_named():
    with pytest.raises(ConfigError, match=r"Did you mean 'default'.*newcomer, predators"):
        Scenario.load("defualt")
    with pytest.raises(ConfigError, match=r"Cannot read missing\.toml"):
        Scenario.load("missing.toml")
    for name in ("~no-such-user/a.toml", "x" * 300, "a\0.toml"):
        with pytest.raises(ConfigError):
            Scenario.load(name)


def test_a_file_saved_on_windows_reads_the_same(tmp_path):
    path = tmp_path / "windows.toml"
    path.write_bytes(b"\xef\xbb\xbf" + BUSY.read_bytes().replace(b"\n", b"\r\n"))
    assert Scenario.load(path) == Scenario.load(BUSY)
    path.write_text(BUSY.read_text(), encoding="utf-16")
    assert Scenario.load(path) == Scenario.load(BUSY)
    path.write_text("# café\n" + BUSY.read_text(), encoding="cp1252")
    with pytest.raises(ConfigError, match="Save it with the encoding UTF-8"):
        Scenario.load(path)


def test_eth_amounts_are_exact_in_wei(tmp_path):
    env = make(
        scenario=scenario_file(tmp_path, "[money]\noperator_eth = 8.07\nowner_eth = 0.000000000000000003")
    )
    assert env.statement().seed_wei == 8_070_000_000_000_000_003
