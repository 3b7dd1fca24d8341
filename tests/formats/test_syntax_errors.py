"""A syntax error shows its line, with what cannot be seen spelled out, and never a secret."""

import pytest

from kamigym import ConfigError
from kamigym.bench.manifest import load_manifest
from kamigym.files import JsonLines, read_json
from kamigym.world.scenarios.scenario import Scenario

KEY = "c0ffee12" * 8
TOML_READERS = pytest.mark.parametrize("read", [Scenario.load, load_manifest])
JSON_READERS = pytest.mark.parametrize(
    "read", [lambda path: read_json(path, 1, 2**22), lambda path: list(JsonLines(path).read())]
)


def refusal(read, folder, text):
    path = folder / "typed.toml"
    path.write_text(text, "utf-8")
    with pytest.raises(ConfigError) as error:
        read(path)
    return str(error.value).replace(str(path), "")


@TOML_READERS
@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("[party]\nkamis =\xa04\n", r"line 2, column 8). Correct this line: `kamis =\xa04`"),
        ("[party]\r\n\u200bkamis = 4\r\n", r"`\u200bkamis = 4`"),
        ("a = 1\nname = \u201cmine\u201d", "`name = \u201cmine\u201d`"),
        ("a = 1\nrooms = [1, 2\n\n", "`rooms = [1, 2`"),
        ("a = \x1b[2J", r"`a = \x1b[2J`"),
        (f"a = [{'1, ' * 999}\xa02, {'3, ' * 999}]", r"1, 1, \xa02, 3, 3"),
    ],
    ids=range(6),
)
def test_toml_shows_the_line(read, text, shown, tmp_path):
    message = refusal(read, tmp_path, text)
    assert shown in message and len(message) < 300


@JSON_READERS
def test_json_shows_the_line(read, tmp_path):
    assert r'column 11: `{"format":\xa01}`' in refusal(read, tmp_path, '{"format":\xa01}\n')


@pytest.mark.parametrize("read", [Scenario.load, lambda path: read_json(path, 1, 2**22)])
@pytest.mark.parametrize(
    "line",
    [
        f"0x{KEY}",
        f"export KAMIGYM_OPERATOR_KEY={KEY}",
        f"a = [{'1, ' * 10}\xa0{'2, ' * 15}'{KEY}']",
        f"a = 0x{KEY}",
        f"[{KEY}]\n[{KEY}]",
        f"{KEY} = 1",
        f'{{"{KEY}": 1, "{KEY}": 1}}',
        f"[party]\nkamis = '{KEY}'",
        "rpc_url =\xa0'https://example.org/v2/c0ffee'",
        "api_key =\xa0'c0ffee'",
        '{"password":\xa0"c0ffee"}',
        "coffee " * 12,
    ],
    ids=range(12),
)
def test_a_secret_in_the_wrong_file_is_not_shown(read, line, tmp_path):
    assert "ffee" not in refusal(read, tmp_path, line)
