from decimal import Decimal

import pytest

from kamigym import ConfigError
from kamigym.world.rules.codes import BonusType
from kamigym.world.scenarios.groups import Party, Rivals
from kamigym.world.scenarios.scenario import CashPool, Market, Money, Scenario, bundled_scenarios
from tests.support import BUSY, make, scenario_file, world_of


def test_the_bundled_scenarios_load():
    parties = {name: Scenario.load(name).party.kamis for name in bundled_scenarios()}
    assert parties == {
        "default": 10,
        "newcomer": 1,
        "predators": 10,
        "questing": 0,
        "district": 10,
        "kamibench": 0,
        "drift": 10,
        "yominet": 10,
    }


def test_a_default_world_is_small():
    assert world_of(make()).block.nbytes < 70_000


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "[prty]",
            "Unknown key 'prty'. Did you mean 'party'.*choices: format, money, pool, party, market, rivals",
        ),
        ("[[rivals]]\n[[rivals]]\nstile = 1", r"in rivals\[1\]: Unknown key 'stile'.*Valid choices: .*style"),
        ("[[rivals]]\nstyle = 'thief'", "style: Input should be 'harvester', 'predator', .* not 'thief'"),
        ("[party]\nrooms = { 9 = 1.5 }", "party.rooms: Weights are whole numbers"),
        ("[party]\nrooms = { 9 = 0 }", "party.rooms: Weights .* between 1 and 300"),
        ("[party]\nitems = { 21008 = 1 }", 'party.items: Item 21008 .* Set ruleset = "2026-10"'),
        ("ruleset = 'newest'", "ruleset: Input should be '2026-05' or '2026-10'"),
        ("[[rivals]]\nfewest_kamis = 11", "fewest_kamis is from 1 to kamis, which is 10, not 11"),
        ("[[rivals]]\nkind = 'hunter'\ntax = 0.1", "tax is for the style farmer, and this is a hunter"),
        ("[market.shop_prices]\nStone = 0.2", "market.shop_prices: No shop sells Stone .* Ghost Gum"),
        ("[builds]\nmine = [[999, 1]]", "builds.mine: Unknown skill 999"),
        ("[builds]\nmine = [[111, 3], [111, 3]]", "builds.mine: Skill 111 takes 1 to 5 levels"),
        ("[builds]\nmine = [[111, 4], [122, 1]]", "Skill 122 needs 5 points in the Predator tree"),
        ("[builds]\nmine = [[111, 5], [112, 5], [113, 5], [131, 1], [132, 1]]", "131 and 132 exclude"),
        ("[party]\nbuilds = ['tank']", "Unknown build 'tank'.*guardian"),
        ("[party]\nrooms = [7]", "Unknown room 7.*Valid choices: 1, 2, 3"),
        ("[party]\nitems = { Chesseburger = 1 }", "Did you mean 'Cheeseburger'"),
        ("[party]\nlevel = [9, 3]", r"\[lowest, highest\]"),
        ("[party]\nlevel = [1, 2, 3]", "or one number"),
        ("[pool]\nshards = 450_000\n[party]\nitems = { 103 = 1 }", "at most 450,000 Ether Shards"),
        ("[party]\nkamis = -1", "party.kamis: The range is 0 to 1,000, not -1"),
        ("[party]\nkamis = 'ten'", "valid integer"),
        ("[money]\noperator_eth = 10", "money.operator_eth: The range is 0 to 9, not 10"),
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


def numeric_keys():
    sections = {"money": Money, "pool": CashPool, "market": Market, "party": Party, "rivals": Rivals}
    for section, model in sections.items():
        for key, value in dict(model()).items():
            if (
                type(value[0] if isinstance(value, tuple) else value) in (int, float, Decimal)
                and key != "rooms"
            ):
                yield section, key


@pytest.mark.parametrize("value", [-1, 10**15, "many", float("nan")])
def test_every_bad_number_names_its_key_and_its_range(value):
    for section, key in numeric_keys():
        with pytest.raises(ConfigError, match=rf"{key}(\[0\])?: .*The range is [\d.,]+ to [\d.,]+"):
            Scenario.load({section: [{key: value}] if section == "rivals" else {key: value}})


def test_a_scenario_can_write_a_build_and_weigh_its_choices(tmp_path):
    text = "[builds]\nquick = [[111, 5], [123, 5]]\n"
    text += "[party]\nkamis = 400\nbuilds = { quick = 3, untrained = 1 }\nrooms = { 9 = 2, 10 = 0 }"
    world = world_of(make(scenario=scenario_file(tmp_path, text)))
    shifts = world.kamis["bonus"][:400, BonusType.STND_COOLDOWN_SHIFT]
    assert (set(shifts.tolist()), world.accounts[0]["room"]) == ({0, -50}, 9)
    assert (shifts < 0).mean() == pytest.approx(0.75, abs=0.06)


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
