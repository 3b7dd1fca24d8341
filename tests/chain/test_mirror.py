"""Following a chain: other players, upgrades, rule changes and content that the ruleset lacks."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kamigym.ecs import ids
from kamigym.ecs.cells import Cells
from kamigym.ecs.partial import PartialCells
from kamigym.ecs.values import word
from kamigym.spaces.layouts import in_units
from kamigym.transactions import Move, StartHarvest, Wait
from kamigym.world.rules.catalog import bundled_catalog
from kamigym.world.rules.codes import State
from tests.chain.proxy import Proxy
from tests.contracts.support import admin_register
from tests.support import BUSY, make, play_randomly, scenario_file, world_of

ELSEWHERE = "0x" + "e1" * 20
OWNS = "id.kami.owns"


def seen(env):
    return in_units(env._batch.result.observations[0])


def kami_of(env, index):
    return world_of(env).kamis[world_of(env).kami_row(index)]


@given(st.lists(st.tuples(st.integers(1, 6), st.none() | st.integers(1, 3)), max_size=30), st.integers(0, 30))
def test_a_partly_known_list_keeps_the_contracts_order(moves, learnt_at):
    whole, part = Cells(), PartialCells()
    for number, (entity, owner) in enumerate([*moves, (1, None)]):
        if number == min(learnt_at, len(moves)):
            part.learn_list(OWNS, 1, tuple(whole.find(OWNS, 1)))
        for cells in (whole, part):
            cells.write(OWNS, entity, owner and word(owner))
    assert (list(part.find(OWNS, 1)), part.misses) == (list(whole.find(OWNS, 1)), 0)


def test_a_devnet_is_observed_as_the_simulator_observes_its_world(net, attach):
    live, sim = attach(), make(obs_mode="flat", horizon_days=None, rivals="idle")
    world_of(sim).now = world_of(live).now
    assert np.array_equal(live._batch.result.observations[0], sim.restore_state(sim.clone_state()))
    assert np.array_equal(live.action_masks(), sim.action_masks())
    assert live.ruleset_fingerprint == sim.ruleset_fingerprint


def test_only_the_harvesters_in_view_are_read_and_a_move_reads_more(start_net):
    net = start_net(BUSY)
    with net.live() as env:
        env.reset()
        read_at_first = len(world_of(env).kamis)
        for step in play_randomly(env, 40, seed=3):
            assert step[4]["status"] in ("success", "waited")
        whole = env.twin(0)
        assert read_at_first < len(world_of(whole).kamis) == len(net.start.kamis)
        assert np.array_equal(env._batch.result.observations[0], whole._batch.result.observations[0])


def test_a_rival_who_arrives_is_seen(net, attach):
    env, rival = attach(), net.last_kami
    net.write(net.owner(len(net.accounts) - 1), index_room=net.node)
    net.write(ids.kami(rival), state="RESTING", Time_Next=0)
    before = seen(env)["nodes"]["harvesters"][0]
    net.play(len(net.accounts) - 1, StartHarvest(rival, net.node))
    env.submit(Wait())
    assert round(seen(env)["nodes"]["harvesters"][0] - before) == 1


def test_the_party_follows_its_kamis_owners(net, attach):
    env = attach()
    net.write(ids.kami(1), id_kami_owns=net.owner(1))
    net.write(ids.kami(70), id_kami_owns=net.owner(0))
    env.submit(Wait())
    assert world_of(env).kamis["index"][world_of(env).views[0]["party"]["kami"]].tolist() == [
        *range(2, 11),
        70,
    ]


@pytest.mark.parametrize("loses_logs", [False, True])
def test_a_redeployed_system_is_used_at_once(net, proxy, attach, loses_logs):
    env = attach(rpc_url=proxy.url)
    net.rpc.ask(
        "anvil_setCode",
        ELSEWHERE,
        net.rpc.ask("eth_getCode", net.address_of("system.harvest.start"), "latest"),
    )
    net.admin(admin_register("system.harvest.start", ELSEWHERE))
    proxy.rule = lambda request: (
        loses_logs and not net.nonce() and request["method"] == "eth_getLogs" and {"result": []}
    )
    env.submit(Wait())
    assert env.submit(StartHarvest(1, net.node))[4]["status"] == "success"
    assert net.sent()[0]["to"] == ELSEWHERE


def test_a_redeployed_component_is_read_again(net, attach):
    env = attach()
    old = env._mirror.registry.components["experience"]
    other = net.rpc.ask("eth_getCode", env._mirror.registry.components["level"], "latest")
    net.rpc.ask("anvil_setCode", ELSEWHERE, other)  # it answers with levels
    net.admin(admin_register("component.experience", ELSEWHERE))
    env.submit(Wait())
    assert env._mirror.registry.components["experience"] == ELSEWHERE != old
    assert kami_of(env, 1)["xp"] == kami_of(env, 1)["level"]


def test_a_rule_change_is_announced_and_played_by(net, attach):
    env = attach()
    env.submit(StartHarvest(1, net.node))
    old, statement = env.ruleset_fingerprint, env.statement()
    net.write(ids.hashed("is.config", "KAMI_STANDARD_COOLDOWN"), value=300)
    with pytest.warns(UserWarning, match=f"rules have changed from {old}"):
        env.submit(Wait())
    assert (env.ruleset_fingerprint != old, env.statement().balance_wei) == (True, statement.balance_wei)
    twin = env.twin(0)
    for world in (env, twin):
        world.submit(StartHarvest(2, net.node))
        assert round(seen(world)["party"]["cooldown"][1]) == 298


def test_a_bonus_from_outside_the_ruleset_is_named_and_counted(net, attach, tmp_path):
    env = attach()
    power = kami_of(env, 1)["power"]
    net.give_bonus(1, "STAT_POWER_SHIFT", 7, "UPON_FULL_MOON")
    with pytest.warns(UserWarning, match="'STAT_POWER_SHIFT' from outside the ruleset"):
        env.submit(Wait())
    assert kami_of(env, 1)["power"] == kami_of(env.twin(0), 1)["power"] == power + 7


def test_unknown_content_is_named_and_play_goes_on(net, attach):
    net.give_bonus(1, "ATK_DEATH_RAY", 7, "UPON_DEATH")
    net.write(ids.indexed("registry.item", 77_777), name="Moon\x1b[0m Cake")
    net.give(0, 77_777, 3)
    net.write(ids.hashed("a skill"), id_skill_owns=ids.kami(2), index_skill=5000, skill_point=1)
    net.write(ids.kami(3), state="FLYING", experience=2**200)
    net.write(ids.kami(4), state="HARVESTING")
    net.write(ids.harvest(ids.kami(4)), state="ACTIVE", id_source=ids.indexed("node", 9000))
    net.write(ids.indexed("node", net.node), affiinity="FIRE")
    with pytest.warns(UserWarning) as caught:
        env = attach()
    text = "\n".join(str(warning.message) for warning in caught)
    for name in (
        "ATK_DEATH_RAY",
        r"Moon\x1b[0m Cake",
        "skill 5000",
        "FLYING",
        "(xp) is too large",
        "a node",
        "FIRE",
    ):
        assert name in text
    rooms = bundled_catalog().rules.rooms[net.node]["doors"]
    assert (
        env.submit(Move(int(bundled_catalog().rules.doors[rooms["start"]]["room"])))[4]["status"] == "success"
    )


def test_an_item_of_a_new_type_is_found_by_its_known_index(net, attach):
    item = ids.indexed("registry.item", 11304)
    net.write(ids.flag(item, "FOOD"), id_type=None, id_flag_owns=None)
    assert 11304 in attach()._mirror.catalog.item_rows


@pytest.mark.trial
def test_attaching_to_22000_kamis_takes_under_100_requests(start_net, tmp_path, unread_rules):
    crowd = '[party]\nrooms = [5]\n[[rivals]]\naccounts = 733\nkamis = 30\nlevel = 1\nbuilds = ["untrained"]'
    net = start_net(scenario_file(tmp_path, crowd))
    on_the_node = (net.start.kamis["node"] == 5) & (net.start.kamis["state"] == State.HARVESTING)
    with Proxy(net.url) as proxy, net.live(rpc_url=proxy.url) as env:
        env.reset()
        assert world_of(env).nodes[5]["harvesters"] == on_the_node.sum() > 500
    assert (len(net.start.kamis), len(proxy.batches) < 100, max(map(len, proxy.batches))) == (
        22_006,  # with those of the vendor and the gacha
        True,
        1000,
    )


def test_an_entity_that_two_rows_read_keeps_both_current(net, attach):
    env, pool = attach(), ids.pool(1, 103)
    env.twin(0)
    net.play(0, StartHarvest(1, net.node, taxer=pool, tax_bps=1))
    env.submit(Wait())
    net.write(ids.inventory(pool, 1), value=10**7)
    env.submit(Wait())
    assert world_of(env).pools[0]["reserves"][0] == 10**7


def test_names_from_the_chain_stay_text(net, attach):
    net.write(ids.indexed("room", net.node), name="\x1b[2JBad \udcff room")
    net.write(ids.indexed("registry.item", 1), name="MU\nSU")
    text = attach(render_mode="ansi").render()
    assert (r"\x1b[2JBad ? room" in text, r"2,000 MU\nSU" in text, "\x1b[2J" in text) == (True, True, False)
