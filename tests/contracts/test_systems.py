"""What the recordings do not show: other rules, other forms of a call, and the costliest cases."""

import eth_abi
import pytest

from kamigym import transactions as tx
from kamigym.chain.local import image
from kamigym.ecs import ids
from kamigym.ecs.values import codec, word
from kamigym.envs.table_verbs import served
from kamigym.spaces.layouts import CORE
from kamigym.transactions.calldata import to_calldata
from kamigym.world.rules.ruleset import bundled_ruleset
from tests.contracts import crowd
from tests.contracts.crowd import ETHER_SHARD, FOOD, MUSU, ROOM, SHOP_ROOM, cells_of
from tests.contracts.support import ARTIFACT, address, calldata, gas_limit

ME, OPERATOR, PARTY = crowd.account(0), crowd.operator(0), tuple(range(1, 11))
KAMI, HARVEST = ids.kami(1), ids.harvest(ids.kami(1))


def get(devnet, name, entity):
    return codec(name).decode(devnet.read([(name, entity)])[name, entity])


def succeed(devnet, transaction, sender=OPERATOR):
    outcome = devnet.play(sender, transaction)
    assert outcome.revert is None, transaction
    return outcome


def written(outcome, name, entity):
    return [codec(name).decode(content) for *key, content in outcome.writes if key == [name, entity]]


def test_every_core_action_has_its_system():
    assert served(CORE, frozenset(kind.spec.system for kind in tx.KINDS) - {"", *ARTIFACT["systems"]}).all()


def test_a_changed_config_cell_changes_the_rule(devnet):
    devnet.write([("value", ids.hashed("is.config", "KAMI_STANDARD_COOLDOWN"), word(77))])
    assert written(succeed(devnet, tx.StartHarvest(1, ROOM)), "Time.Next", KAMI) == [devnet.now + 77]


def test_a_claim_and_a_kill_write_the_bounty_before_they_clear_it(devnet):
    succeed(devnet, tx.StartHarvests((1, 2), ROOM))
    devnet.now += 3600
    claim = succeed(devnet, tx.CollectHarvest(1))
    bounty, cleared = written(claim, "value", HARVEST)
    assert (cleared, get(devnet, "value", ids.inventory(ME, MUSU))) == (0, 100_000 + bounty)
    assert bounty > 0
    assert claim.events[0][1] == (13, 13, 10, 13)

    devnet.now += 3600
    devnet.write(cells_of(KAMI, {"stat.health": (100, 0, 0, 3)}))
    kill = succeed(devnet, tx.Liquidate(1, 2))
    ((_, schema, fields),) = kill.events
    assert schema == (13, 13, 10, 13, 3, 3, 13, 3, 3, 13, 13, 13)
    assert written(kill, "value", HARVEST) == [int.from_bytes(fields[9 * 32 : 10 * 32]), 0] != [0, 0]


def test_the_wrapped_forms_do_what_the_typed_ones_do(devnet):
    devnet.write(cells_of(ME, {"index.room": SHOP_ROOM}) + crowd.inventory(ME, 11403, 1))
    plays = [
        *(
            tx.Buy(1, (FOOD,), (2,)),
            tx.BurnItems((FOOD,), (1,)),
            tx.TransferItems((FOOD,), (1,), crowd.account(1)),
        ),
        *(tx.UseItem(1, FOOD), tx.LevelUp(1), tx.UpgradeSkill(1, 111), tx.Respec(1), tx.Move(2)),
        *(
            tx.StartHarvest(1, 2, 5, 100),
            tx.CollectHarvest(1),
            tx.StopHarvest(1),
            tx.Register(address(7), "new"),
        ),
    ]
    for play in plays:
        devnet.now += 600
        snapshot = devnet.rpc("evm_snapshot")
        typed = succeed(devnet, play).writes
        devnet.rpc("evm_revert", snapshot)
        wrapped = calldata("execute(bytes)", to_calldata(play)[4:])
        assert devnet.send(address(OPERATOR), devnet.address_of(play.spec.system), wrapped).writes == typed


def test_an_entry_that_may_fail_is_undone_at_a_start_but_keeps_its_sync_at_a_claim(devnet):
    assert succeed(devnet, tx.StartHarvest(1, ROOM, 5, 2001, allow_failure=True)).writes == []
    assert (
        devnet.play(OPERATOR, tx.StartHarvest(99, ROOM, allow_failure=True)).revert
        == "start reverted without reason"
    )
    start = calldata("executeAllowFailure(bytes)", to_calldata(tx.StartHarvest(1, ROOM))[4:])
    call = {
        "from": address(OPERATOR),
        "to": devnet.address_of("system.harvest.start"),
        "data": f"0x{start.hex()}",
    }
    assert devnet.rpc("eth_call", call, "latest") == f"0x{eth_abi.encode(['bytes'], [word(HARVEST)]).hex()}"
    succeed(devnet, tx.StartHarvest(1, ROOM, allow_failure=True))
    devnet.now += 30 * 86_400
    starved = succeed(devnet, tx.StopHarvest(1, allow_failure=True))
    assert written(starved, "stat.health", KAMI) == [(100, 0, 0, 0)]
    assert get(devnet, "state", KAMI) == "HARVESTING"


def test_a_node_gives_its_bonus_until_the_harvest_stops(devnet):
    values = {"type": "STND_COOLDOWN_SHIFT", "value": -80, "subtype": "UPON_HARVEST_STOP"}
    devnet.write(cells_of(1, values | {"id.anchor": ids.indexed("node.bonus", ROOM)}))
    assert written(succeed(devnet, tx.StartHarvest(1, ROOM)), "Time.Next", KAMI) == [devnet.now + 100]
    devnet.now += 100
    assert written(succeed(devnet, tx.StopHarvest(1)), "Time.Next", KAMI) == [devnet.now + 180]


@pytest.mark.parametrize(
    ("kind", "logic", "index", "value", "subject", "holds"),
    [
        ("KAMI_NUM_OWNED", "CURR_EQUAL", 0, 10, "ACCOUNT", True),
        ("KAMI_LEVEL_HIGHEST", "CURR_MIN", 0, 11, "ACCOUNT", False),
        ("KAMI_LEVEL_QUANTITY", "CURR_MIN", 10, 10, "ACCOUNT", True),
        ("ITEM", "CURR_MIN", FOOD, 1, None, False),
        ("ITEM", "CURR_MIN", FOOD, 1, "ACCOUNT", True),
        ("ROOM", "BOOL_NOT", ROOM, 0, "KAMI", False),
        ("PHASE", "BOOL_IS", crowd.NOW // 3600 % 36 // 12 + 1, 0, None, True),
    ],
)
def test_conditions_are_read_from_cells(devnet, kind, logic, index, value, subject, holds):
    values = {"type": kind, "logictype": logic, "index": index, "value": value, "for": subject}
    devnet.write(cells_of(1, values | {"id.anchor": ids.indexed("node.requirement", ROOM)}))
    assert devnet.play(OPERATOR, tx.StartHarvest(1, ROOM)).revert == (None if holds else "node reqs not met")


def test_a_loot_box_says_that_it_is_not_supported(devnet):
    box = next(x for x in bundled_ruleset().items if any(e.type == "ITEM_DROPTABLE" for e in x.effects))
    devnet.write(crowd.inventory(ME, box.index, 1))
    assert (
        devnet.play(OPERATOR, tx.UseAccountItem(box.index)).revert == "Devnet: loot boxes are not supported"
    )


def test_costly_cases_leave_room_under_the_gas_limit(devnet):
    """Clean storage, kamis with 18 skills, taxed batches, and an account that holds every item."""
    items = [item.index for item in bundled_ruleset().items if item.index != ETHER_SHARD]
    devnet.set_code(image.cell_code(crowd.world(kamis=20, skills=18, items=items)))
    for play in [
        tx.Respec(10),
        tx.UpgradeSkill(1, 111),
        tx.StartHarvests(PARTY, ROOM, 5, 100, allow_failure=True),
        tx.UseItem(1, FOOD),
        tx.CollectHarvest(1),
        tx.CollectHarvests(PARTY[1:]),
        tx.StopHarvests(PARTY),
        tx.LevelUp(2),
        tx.Swap(MUSU, ETHER_SHARD, 100_000, 1),
        tx.BurnItems((items[-2],), (100_000,)),
    ]:
        devnet.now += 600
        assert succeed(devnet, play).gas < 0.85 * gas_limit(play), play


@pytest.mark.parametrize(("switch", "paid_in"), [(None, 2), (word(1), MUSU)])
def test_salvage_is_paid_in_the_nodes_item_unless_the_ruleset_says_musu(devnet, switch, paid_in):
    devnet.write([("value", ids.hashed("is.config", "SALVAGE_IN_MUSU"), switch)])
    devnet.write(cells_of(ids.indexed("node", ROOM), {"index.item": 2}))
    succeed(devnet, tx.StartHarvests((1, 2), ROOM))
    devnet.now += 3600
    devnet.write(cells_of(KAMI, {"stat.health": (100, 0, 0, 3)}))
    kill = succeed(devnet, tx.Liquidate(1, 2))
    assert [item for item in (MUSU, 2) if written(kill, "value", ids.inventory(ME, item))] == [paid_in]
