import gzip
import json
from pathlib import Path

import pytest

from tests.support import command

TEXT = gzip.decompress((Path(__file__).parent / "excerpts" / "combat-1.jsonl.gz").read_bytes())


@pytest.fixture
def trace(tmp_path, rules_genesis):
    rows = [
        {"component": f"component.{c}", "entity": hex(e), "value": f"0x{v.hex()}"}
        for c, e, v in rules_genesis
    ]
    (tmp_path / "genesis.jsonl").write_text("\n".join(map(json.dumps, rows)))
    (tmp_path / "traces").mkdir()
    return tmp_path / "traces" / "combat.jsonl"


@pytest.mark.parametrize(
    "data", [gzip.compress(TEXT), b"\xef\xbb\xbf" + TEXT.replace(b"\n", b"\r\n\r\n")], ids=["gzip", "windows"]
)
def test_a_true_recording_passes(trace, data):
    trace.write_bytes(data)
    result = command("replay", trace, "--json")

    assert result.code == 0
    assert result.json["checked"] == result.json["transactions"] == TEXT.count(b'"play"')
    assert result.json["mismatches"] == result.json["unsupported"] == 0


@pytest.mark.parametrize("value", [1, 2**255])
def test_an_altered_recording_fails_and_says_where(trace, value):
    lines = [json.loads(line) for line in TEXT.splitlines()]
    number, line = next(
        (n, x) for n, x in enumerate(lines, 1) if x.get("status") and "liquidate" in x["system"]
    )
    next(write for write in line["writes"] if write[0] == "component.Time.Next")[2] = f"0x{value:064x}"
    trace.write_text("\n".join(map(json.dumps, lines)))
    result = command("replay", trace, "--json")

    assert result.code == 1
    assert f"line {number}: Liquidate(" in result.out
    assert result.json["mismatches"] >= 1


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (gzip.compress(TEXT)[:5000], "cut short"),
        (TEXT[:-50], "Is this a recording"),
        (b"", "header"),
        (b"\x00\xff" * 50, "line 1"),
        (TEXT.replace(b'"format":1', b'"format":2'), "Upgrade kamigym"),
        (TEXT.replace(b'"sender"', b'"from"'), "the key 'sender' is missing"),
    ],
    ids=["truncated gzip", "truncated text", "empty", "binary", "newer", "missing key"],
)
def test_a_damaged_recording_is_bad_input(trace, data, message):
    trace.write_bytes(data)
    result = command("replay", trace)
    assert result.code == 2
    assert message in result.err


def test_a_genesis_that_makes_no_world_is_named(trace):
    trace.write_bytes(TEXT)
    genesis = trace.parents[1] / "genesis.jsonl"
    genesis.write_text(genesis.read_text().splitlines()[0])
    result = command("replay", trace)
    assert (result.code, f"{genesis}" in result.err, "Traceback" in result.err) == (2, True, False)


def test_a_missing_genesis_names_the_flag(tmp_path):
    (tmp_path / "a" / "b").mkdir(parents=True)
    (tmp_path / "a" / "b" / "trace.jsonl").write_bytes(TEXT)
    assert "--genesis" in command("replay", tmp_path / "a" / "b" / "trace.jsonl").err
