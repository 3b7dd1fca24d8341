"""Our requests, decoding and fees against what the real contracts and the real chain recorded."""

import gzip
import json
from collections import Counter

import eth_abi
import numpy as np
import pytest

from kamigym.chain.local import devnet, image
from kamigym.chain.local.devkeys import dev_key
from kamigym.chain.local.sandbox import Sandbox
from kamigym.chain.mirror.mirror import Mirror
from kamigym.chain.rpc import abi
from kamigym.chain.rpc.networks import YOMINET, Network
from kamigym.chain.rpc.registry import Registry
from kamigym.ecs import ids
from kamigym.ecs.cells import Cells
from kamigym.ecs.values import PREFIX, codec
from kamigym.engine.replica import Replica
from kamigym.replay.recording import read_genesis, read_recording
from kamigym.transactions.calldata import UnknownCallError, from_calldata, to_calldata
from kamigym.world.cells import to_cells
from kamigym.world.cells.entities import Entities
from kamigym.world.cells.full_rows import describe_full_rows
from kamigym.world.rules.codes import BonusType, Stat


def lines(path):
    with gzip.open(path, "rt") as file:
        return [json.loads(line) for line in file]


@pytest.fixture(scope="module")
def calls(reference):
    return [call for call in lines(reference / "calls.jsonl.gz") if call["revert"] is None]


@pytest.fixture(scope="module")
def state(reference):
    return list(read_genesis(reference / "calls-state.jsonl.gz"))


@pytest.fixture(scope="module")
def names(reference):
    components = json.loads((reference / "interface.json").read_text())["components"]
    return {ids.hashed(entry["id"]): entry["id"].removeprefix(PREFIX) for entry in components}


def load_cells(sandbox, cells):
    devnet.install_contracts(sandbox.rpc)
    for request in devnet._set_code(image.cell_code(cells)):
        sandbox.rpc.gather([request])


def test_the_readers_requests_and_decoding_are_the_recorded_ones(calls, state):
    seen = set()
    for call in calls:
        function, sent, answer = call["function"], call["request"]["data"], call["response"]["result"]
        stored = {
            entity: content for name, entity, content in state if name == call["role"].removeprefix(PREFIX)
        }
        if function == "getRaw(uint256[])":
            entities = [int(entity, 16) for entity in call["args"][0]]
            assert abi.get_raw(entities) == sent
            assert abi.decode_contents(answer, len(entities)) == [
                stored.get(entity, b"") for entity in entities
            ]
        elif function == "getEntitiesWithValue(uint256)":
            value = int(call["args"][0], 16)
            assert abi.find(value) == sent
            holders = {entity for entity, content in stored.items() if int.from_bytes(content) == value}
            assert set(abi.decode_entities(answer)) == holders
        elif call["role"] == "world":
            assert abi.selector(function) == sent
        else:
            continue
        seen.add(function)
    assert len(seen) == 5


@pytest.mark.filterwarnings("ignore:The simulator has no model")
def test_the_mirror_reads_the_kamis_that_the_real_getter_showed(calls, state):
    stat = "(int32,int32,int32,int32)"
    shape = (
        f"(uint256,uint32,string,string,{stat}[4],uint32[5],string[],uint256,uint256,uint256,uint32,string)"
    )
    answers = [
        bytes.fromhex(call["response"]["result"][2:])
        for call in calls
        if call["function"].startswith("getKami")
    ]
    kamis = [eth_abi.decode([shape], answer)[0] for answer in answers]
    sandbox = Sandbox()
    try:
        load_cells(sandbox, (cell for cell in state if not cell[0].startswith("world.")))
        mirror = Mirror(sandbox.rpc, Registry(sandbox.rpc, image.WORLD, 0), kamis[0][7], 0, moving=False)
        mirror.watch_everyone()
    finally:
        sandbox.close()
    assert len(mirror.world.kamis) == len(Cells(state).entities("index.kami")) > len(kamis) > 4
    for _, index, _, _, stats, traits, _, owner, level, xp, _, _ in kamis:
        row = mirror.world.kamis[mirror.world.kami_row(index)]
        assert (row["level"], row["xp"], row["health"], tuple(row["traits"])) == (
            level,
            xp,
            stats[0][3],
            traits,
        )
        assert row["owner"] == mirror.world.account_row(owner)
        for kind, (base, shift, _, _) in zip(
            (Stat.HEALTH, Stat.POWER, Stat.HARMONY, Stat.VIOLENCE), stats, strict=True
        ):
            own = row["stats"][kind]
            assert (own["base"], own["shift"] + row["bonus"][BonusType.STAT_HEALTH_SHIFT + kind]) == (
                base,
                shift,
            )


@pytest.mark.filterwarnings("ignore:The simulator has no model", "ignore:The game's rules have changed")
@pytest.mark.parametrize("name", ["quests-1", "economy-1"])
def test_the_mirror_follows_a_recordings_quests_trades_and_commits(reference, name):
    lines = read_recording(reference / "traces" / f"{name}.jsonl.gz")
    writes = [write for line in lines for write in line.writes if not write[0].startswith("world.")]
    makers = Counter(content for name, _, content in writes if name in ("id.quest.owns", "id.trade.owns"))
    account = int.from_bytes(next(content for content, _ in makers.most_common() if content))
    tables = "id.quest.owns", "id.trade.owns", "block.reveal"
    end = 1 + max(place for place, write in enumerate(writes) if write[0] in tables and write[2])
    first = [*read_genesis(reference / "genesis.jsonl.gz"), *writes[: end - 600]]
    cells, sandbox = Cells([*first, *writes[end - 600 : end]]), Sandbox()
    try:
        load_cells(sandbox, ((*key, content or b"") for *key, content in first))
        mirror = Mirror(sandbox.rpc, Registry(sandbox.rpc, image.WORLD, 0), account, 0, moving=False)
        mirror.watch(holders=cells.entities("address.owner"), commits=Cells(first).entities("block.reveal"))
        mirror.refresh(look_around=False)
        for start in range(end - 600, end, 200):
            receipt = sandbox.transact(
                image.ADMIN, image.WORLD, image.admin_write(writes[start : start + 200]), start
            )
            assert receipt["status"] == "0x1"
            mirror.absorb(receipt["logs"], int(receipt["blockNumber"], 16))
            mirror.refresh(look_around=False)
    finally:
        sandbox.close()
    whole = Replica.of_everything(cells)
    ours, theirs, row = mirror.world, whole.world, whole.world.account_row(account)
    unprobed = whole.catalog.quest_rows.keys() - mirror.catalog.quest_rows.keys()
    assert unprobed <= {900_001, 900_002}  # the recorder's own, far from any run of indices
    quests = [whole.catalog.quest_rows[index] for index in mirror.catalog.quest_rows]
    marks = [[*whole.catalog.clauses.marks].index(mark) for mark in mirror.catalog.clauses.marks]
    columns = dict.fromkeys(["quest_states", "quests_accepted_at"], quests) | {"marks": marks}
    for table in (*columns, "scavenge_points", "inventory"):
        expected = getattr(theirs, table)[row, columns.get(table, slice(None))]
        assert np.array_equal(getattr(ours, table)[0], expected), table
    assert (ours.marks[0] > 0).sum() > 20
    assert ours.quest_states[0].any() if name.startswith("quests") else ours.in_use("trades").any()
    theirs.commits["kind"][theirs.commits["holder"] != row] = 0
    dealings = describe_full_rows(ours, Entities(mirror.catalog)), describe_full_rows(theirs, whole.entities)
    assert to_cells.encode(dealings[0]) == to_cells.encode(dealings[1])


def test_every_recorded_receipt_decodes_to_its_writes(reference, names):
    records, understood = lines(reference / "receipts.jsonl.gz"), 0
    world = next(
        call["request"]["to"] for call in lines(reference / "calls.jsonl.gz") if call["role"] == "world"
    )
    for record in records:
        decoded = abi.decode_logs(record["receipt"]["logs"], world.lower(), names)
        final = {write[:2]: write[2] for changes in decoded for write in changes.writes}
        assert final == {
            (name.removeprefix(PREFIX), int(entity, 16)): value and bytes.fromhex(value[2:])
            for name, entity, value in record["writes"]
        }
        calldata = bytes.fromhex(record["transaction"]["input"][2:])
        try:
            assert to_calldata(from_calldata(record["system"], calldata)) == calldata
            understood += 1
        except UnknownCallError:
            pass
    assert (len(records), understood > 10) == (25, True)


def real(reference, start):
    return json.loads(next((reference / "yominet").glob(f"{start}*.json")).read_text())


@pytest.mark.parametrize(
    ("name", "gas_limit", "fee_wei"),
    [("system_pool", 1_400_000, 2_060_707_500_001), ("token_eth", 297_303, 365_915_000_001)],
)
def test_a_real_fee_comes_out_to_the_wei_from_the_logs_and_from_the_limit(
    reference, name, gas_limit, fee_wei
):
    receipt = real(reference, name)
    assert YOMINET.fee_wei(receipt, receipt["from"], 0) == fee_wei
    assert YOMINET.fee_wei(receipt | {"logs": []}, receipt["from"], gas_limit) == fee_wei
    assert Network(1).fee_wei(receipt, receipt["from"], gas_limit) < fee_wei


def test_a_fee_at_another_price_is_read_from_the_logs(reference):
    receipt = real(reference, "musu_collect")
    assert YOMINET.fee_wei(receipt, "0x" + receipt["logs"][0]["topics"][1][-40:], 0) == 6_286_209_800_001


def test_a_real_revert_costs_its_whole_limit(reference):
    receipt = real(reference, "system_kami_use_item_reverted")
    assert YOMINET.fee_wei(receipt, receipt["from"], 3_500_000) == 8_750_000_000_001


def test_another_transfer_of_the_gas_token_is_no_fee(reference):
    receipt = real(reference, "system_pool")
    first = receipt["logs"][0]
    deposit = first | {"topics": [*first["topics"][:2], abi.topic(0xD0)]}
    receipt["logs"].insert(1, deposit)
    assert YOMINET.fee_wei(receipt, receipt["from"], 0) == 2_060_707_500_001


def test_real_logs_decode(reference, names):
    def written(start, component):
        writes = abi.decode_logs(real(reference, start)["logs"], YOMINET.world, names)[0].writes
        return [
            (entity, codec(name).decode(content or b""))
            for name, entity, content in writes
            if name == component
        ]

    reserves = [
        dict(written("system_pool", "value"))[ids.inventory(ids.pool(1, 103), item)] for item in (1, 103)
    ]
    assert reserves == [9_521_225, 15_827]
    assert (ids.kami(12649), 1_787_926_211) in written("liquidation", "Time.Next")
    assert written("musu_collect", "stat.health")[-1][1][-1] == 47


def test_a_signature_is_the_one_that_the_first_release_made():
    """A journal relies on it: signing a shelved transaction again must give the same hash."""
    to, data = f"0x{bytes(range(20)).hex()}", b"\0calldata"
    message = {"to": to, "data": data, "value": 0, "nonce": 7, "gas": 1_700_000}
    signed = dev_key("owner", 0).sign(message, YOMINET.chain_id, YOMINET.tip_wei)
    assert signed.hash.hex() == "e6cf326ccf77b52f7ba956b24bcafa4e6284326c07d965ef3924398387fc36cf"
