"""Parts of the recordings. benchmarks/devnet_replay.py runs them whole."""

import dataclasses
import gzip
import json
import textwrap
from pathlib import Path

import pytest

from kamigym.chain.local import image
from kamigym.ecs.values import PREFIX, word
from kamigym.replay.recording import Play, read_genesis
from tests.contracts import crowd
from tests.contracts.replay import replay
from tests.contracts.support import ARTIFACT, Devnet, address, calldata, unhex

pytestmark = pytest.mark.slow

EXCERPTS = Path(__file__).parents[1] / "replay" / "excerpts"
REGISTRIES = {"world.component.components": "components()", "world.component.systems": "systems()"}
REORDERED = {"kamis of an account", "kamis in the gacha pool", "inventories of an account"}
"""Play has moved members of these lists, and the state file does not record where to."""


def rows(path):
    return [json.loads(line) for line in gzip.decompress(path.read_bytes()).splitlines()]


@pytest.mark.parametrize("name", ["harvest-1", "combat-1", "economy-1"])
def test_an_excerpt_replays_exactly_on_the_bundled_ruleset(name):
    report = replay(crowd.rule_cells(), EXCERPTS / f"{name}.jsonl.gz")
    assert report.mismatches == []
    assert report.counts["succeeded"] > 40
    assert report.counts["reverted"] > 5


@pytest.mark.parametrize(
    ("name", "skipped"),
    [("harvest-2", 0), ("harvest-2", 1450), ("combat-2", 1200), ("economy-2", 900), ("mixed-1", 1300)],
)
def test_a_stretch_of_a_recording_replays_exactly_with_its_events(reference, name, skipped):
    genesis, path = read_genesis(reference / "genesis.jsonl.gz"), reference / "traces" / f"{name}.jsonl.gz"
    report = replay(genesis, path, lambda lines: lines[:220], skipped)
    assert report.mismatches == []
    assert report.counts["succeeded"] > 40
    assert report.counts["events"] > 10


def test_the_comparison_sees_an_altered_value_a_missing_write_and_another_reason():
    def altered(lines):
        plays = [line for line in lines if isinstance(line, Play)]
        refused = next(play for play in plays if not play.succeeded)
        last = next(p for p in plays if p.line > refused.line and any(w[0] == "Time.Next" for w in p.writes))
        writes = [*(write for write in last.writes if write[0] != "Time.Next"), ("level", 1, word(2))]
        changes = {refused.line: {"revert": "other words"}, last.line: {"writes": writes}}
        return [dataclasses.replace(x, **changes.get(x.line, {})) for x in lines if x.line <= last.line]

    found = "\n".join(replay(crowd.rule_cells(), EXCERPTS / "harvest-1.jsonl.gz", altered).mismatches)
    assert all(words in found for words in ("'other words'", "('level', 1)", "'Time.Next'"))


def test_the_recorded_calls_get_the_recorded_answers(reference):
    exchanges, state = rows(reference / "calls.jsonl.gz"), read_genesis(reference / "calls-state.jsonl.gz")
    with Devnet(exchanges[0]["timestamp"]) as devnet:
        devnet.load(state).write([])  # a call sees the chain's time only once there is a block
        # Only the addresses differ between the two worlds.
        ours = {}
        for name, entity, identity in state:
            if name in REGISTRIES:
                found = devnet.find(name, identity)
                ours |= {word(entity): word(place) for place in found}
        emitter = next(x for x in exchanges if x["function"] == "_emitter()")["response"]["result"]
        ours[unhex(emitter)] = word(int(devnet.view(image.WORLD, "_emitter()", "address"), 16))
        ours[word(int(exchanges[0]["request"]["to"], 16))] = word(int(image.WORLD, 16))

        def translated(text, start=0):
            data = unhex(text)
            words = (data[at : at + 32] for at in range(start, len(data), 32))
            return "0x" + (data[:start] + b"".join(ours.get(x, x) for x in words)).hex()

        for exchange in exchanges:
            request, expected = exchange["request"], dict(exchange["response"])
            to = address(int.from_bytes(ours[word(int(request["to"], 16))]))
            answer = devnet.ask("eth_call", {"to": to, "data": translated(request["data"], 4)}, "latest")
            if "result" in expected:
                expected["result"] = translated(expected["result"])
            if exchange["note"].removesuffix(", bytes form") in REORDERED:
                for side in (answer, expected):
                    side["result"] = sorted(textwrap.wrap(side["result"][2:], 64))
            assert {key: answer.get(key) for key in expected} == expected, exchange
    assert len(exchanges) == 144


def test_every_component_and_each_function_of_our_systems_is_there(reference, devnet):
    interface = json.loads((reference / "interface.json").read_text())
    for component in interface["components"]:
        name = component["id"].removeprefix(PREFIX)
        call = {"to": devnet.address_of(name), "data": f"0x{calldata('size(bytes)', word(1)).hex()}"}
        assert ("result" in devnet.ask("eth_call", call, "latest")) == component["reverse_lookup"], name
        assert ARTIFACT["components"][name]["type"] == (component["type"] or "uint256")
    systems = {system["id"]: system["functions"] for system in interface["systems"]}
    for name, code in ARTIFACT["systems"].items():
        missing = [f["signature"] for f in systems[name] if f["selector"][2:].lstrip("0") not in code]
        assert missing == (["execute(bytes)"] if name == "system.getter" else [])
