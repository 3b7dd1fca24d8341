import contextlib
import http.server
import json
import random
import threading
from collections import Counter, defaultdict

import pytest

from kamigym.chain.local import image
from kamigym.ecs import ids
from kamigym.ecs.values import codec, word
from kamigym.errors import ConfigError
from kamigym.transactions import StartHarvest, StopHarvest
from kamigym.transactions.calldata import to_calldata
from tests.contracts import crowd
from tests.contracts.support import COMPONENT_IDS, FLAGS, Devnet, address, admin_register, calldata

text = codec("name").encode
LISTED = ("id.type", "id.anchor", "name")
ENTITIES = [0, 1, 2, 2**64 + 1, 2**128 + 1, 2**256 - 1, ids.kami(1), ids.kami(2)]  # some share a hash
VALUES = [word(0), word(1), word(-1), word(0) * 2, text(""), text("a"), text("b" * 31), text("c" * 32)]
VALUES += [text("a")[:-1] + b"\1", codec("keys").encode([5]), codec("keys").encode(range(40))]
NEW_ADDRESS = address(0xBEEF0001)


def draw_writes(rng, count):
    return [
        (
            rng.choice([*LISTED, "value"]),
            rng.choice(ENTITIES),
            rng.choice([None, *VALUES[: rng.choice([2, 99])]]),
        )
        for _ in range(count)
    ]


def test_any_writes_over_any_image_read_back_with_lists_in_the_contracts_order(devnet):
    rng, cells, lists = random.Random(0), {}, defaultdict(list)
    first = draw_writes(rng, 60)
    devnet.set_code(image.cell_code(first))
    for name, entity, content in first:
        cells.pop((name, entity), None)
        cells[name, entity] = content
    for (name, entity), content in cells.items():
        lists[name, content].append(entity)
    keys = [(name, entity) for name in (*LISTED, "value") for entity in ENTITIES]
    for _ in range(12):
        assert devnet.read(keys) == {key: cells.get(key) or b"" for key in keys}
        for name in LISTED:
            assert [devnet.find(name, value) for value in VALUES] == [lists[name, value] for value in VALUES]
        writes, announced = draw_writes(rng, 15), []
        for name, entity, content in writes:
            if old := cells.get((name, entity)):
                members = lists[name, old]
                members[members.index(entity)] = members[-1]
                members.pop()
            if old or content or name not in LISTED:
                announced.append((name, entity, content or b""))
            cells[name, entity] = content
            lists[name, content].append(entity)
        assert devnet.write(writes).writes == announced


def test_a_world_of_many_chunks_is_whole_and_a_smaller_one_replaces_it(devnet):
    rng = random.Random(1)
    large = [("id.type", rng.getrandbits(256), word(number % 7)) for number in range(12_000)]
    large += [("values", 1, rng.randbytes(600_000 // 32 * 32))]
    codes = list(image.cell_code(large))
    assert len(codes) > 2
    assert max(len(code) for _, code in codes) < 900_000
    devnet.set_code(codes)
    assert devnet.read(cell[:2] for cell in large[::5]) == {cell[:2]: cell[2] for cell in large[::5]}
    assert devnet.find("id.type", word(3)) == [entity for _, entity, content in large if content == word(3)]

    devnet.set_code(image.cell_code(large[:1]))
    assert {key for key, content in devnet.read(x[:2] for x in large[::5]).items() if content} == {
        large[0][:2]
    }
    assert devnet.find("id.type", word(3)) == []


@pytest.mark.parametrize(
    ("name", "returns", "value", "zero"),
    [
        ("location", "(int32,int32,int32)", (-1, 2, -3), (0, 0, 0)),
        ("stat.power", "(int32,int32,int32,int32)", (1, -2, 3, -4), (0, 0, 0, 0)),
        ("keys", "uint32[]", (7, 8, 9), ()),
        ("name", "string", "a name of more than thirty-two bytes", ""),
        ("balance", "int32", -5, 0),
        ("is.complete", "bool", True, False),
    ],
)
def test_typed_reads_decode_each_shape(devnet, name, returns, value, zero):
    devnet.write([(name, 5, codec(name).encode(value))])
    component = devnet.address_of(name)
    assert devnet.view(component, "get(uint256)", returns, 5) == value
    assert devnet.view(component, "safeGet(uint256[])", f"{returns}[]", [5, 6, 5]) == (value, zero, value)


def test_lists_are_found_by_typed_values_and_by_position(devnet):
    def found(name, kind, value):
        return devnet.view(devnet.address_of(name), f"getEntitiesWithValue({kind})", "uint256[]", value)

    devnet.write([("location", 5, codec("location").encode((-9, 9, -9)))])
    assert found("location", "(int32,int32,int32)", (-9, 9, -9)) == (5,)
    assert found("address.operator", "address", address(crowd.operator(1))) == (crowd.account(1),)
    owns = devnet.address_of("id.kami.owns")
    assert devnet.view(owns, "getAt(bytes,uint256)", "uint256", word(crowd.account(1)), 2) == ids.kami(13)


@pytest.mark.parametrize(
    ("cell", "words"),
    [
        (("colour", 1, word(1)), "no component 'colour'"),
        (("value", 1, b"\1"), "1 bytes"),
        (("value", -1, word(1)), "256-bit"),
    ],
)
def test_what_is_no_cell_is_refused_by_name(cell, words):
    for build in (image.admin_write, lambda cells: list(image.cell_code(cells))):
        with pytest.raises(ConfigError, match=words):
            build([cell])


def test_only_the_admin_and_the_systems_can_write(devnet):
    player, emitter = address(crowd.operator(0)), devnet.view(image.WORLD, "_emitter()", "address")
    entry = calldata(
        "startEntry(uint256,uint256,uint32,uint256,uint256)", crowd.account(1), ids.kami(11), 1, 0, 0
    )
    attempts = [
        (image.WORLD, image.admin_write([("value", 1, word(1))]), "World: not the admin"),
        (image.WORLD, admin_register("system.pool", player), "World: not the admin"),
        (
            image.WORLD,
            calldata("write(uint8,uint256,bytes)", 30, 1, word(1)),
            "World: not a registered system",
        ),
        (
            emitter,
            calldata("announce(string,bytes,bytes)", "KILL", b"", b""),
            "World: not a registered system",
        ),
        (devnet.address_of("system.harvest.start"), entry, "Start: only for this system"),
    ]
    for to, data, reason in attempts:
        assert devnet.send(player, to, data).revert == reason


def redeploy(devnet, name):
    (old,) = devnet.registered(name)
    devnet.set_code([(NEW_ADDRESS, image.contract_code()[old])])
    outcome = devnet.send(image.ADMIN, image.WORLD, admin_register(name, NEW_ADDRESS))
    assert devnet.registered(name) == [NEW_ADDRESS]
    return old, [int(topic, 16) for topic in outcome.logs[-1]["topics"]]


def test_a_system_works_at_its_new_address_and_no_longer_at_the_old(devnet):
    name, start = StartHarvest.spec.system, to_calldata(StartHarvest(1, crowd.ROOM))
    old, topics = redeploy(devnet, name)
    assert topics == [ids.hashed("SystemRegistered(uint256,address)"), ids.hashed(name), int(NEW_ADDRESS, 16)]
    assert devnet.send(address(crowd.operator(0)), old, start).revert == "World: not a registered system"
    assert devnet.send(address(crowd.operator(0)), NEW_ADDRESS, start).revert is None
    again = devnet.send(image.ADMIN, image.WORLD, admin_register("system.pool", NEW_ADDRESS))
    assert again.revert == "World: the address has another id"


def test_a_component_keeps_its_cells_at_its_new_address_which_events_then_name(devnet):
    _, topics = redeploy(devnet, "level")
    place = int(NEW_ADDRESS, 16)
    assert topics == [ids.hashed("ComponentRegistered(uint256,address)"), COMPONENT_IDS["level"], place]
    assert devnet.view(NEW_ADDRESS, "get(uint256)", "uint256", ids.kami(1)) == 10
    assert int(devnet.write([("level", 1, word(1))]).logs[0]["topics"][2], 16) == place


def test_a_fork_fetches_few_slots_however_much_it_reads(devnet):
    fetched, lock = Counter(), threading.Lock()

    class Relay(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            with lock:
                fetched[request["method"]] += 1
                answer = devnet.ask(request["method"], *request.get("params") or ()) | {"id": request["id"]}
            with contextlib.suppress(ConnectionError):  # anvil asks in two ways, and drops the slower
                self.send_response(200)
                self.end_headers()
                self.wfile.write(json.dumps(answer).encode())

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Relay) as relay:
        threading.Thread(target=relay.serve_forever, args=[0.01], daemon=True).start()
        with Devnet(crowd.NOW + 60, *FLAGS, "--fork-url", f"http://127.0.0.1:{relay.server_port}") as fork:
            fetched.clear()
            cells = fork.read(("state", ids.kami(index)) for index in range(1, 1001))
            assert sum(map(bool, cells.values())) == 20
            assert 0 < fetched["eth_getStorageAt"] <= 32
            for transaction in (StartHarvest(1, crowd.ROOM), StopHarvest(1)):
                fetched.clear()
                fork.now += 600
                assert fork.play(crowd.operator(0), transaction).revert is None
                assert fetched["eth_getStorageAt"] + fetched["eth_getCode"] < 30
        relay.shutdown()
