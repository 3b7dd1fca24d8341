"""The official client against `kamigym mcp`."""

import os
import re
import sys

import anyio
import pytest
from mcp import Client, StdioServerParameters

from tests.bench.provider import Provider
from tests.bench.runs import events, run
from tests.support import command

pytestmark = pytest.mark.slow


def with_client(play, *flags):
    arguments = ["-m", "kamigym", "mcp", *map(str, flags)]

    async def main():
        async with Client(
            StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ))
        ) as client:

            async def call(name, is_error=False, **given):
                result = await client.call_tool(name, given)
                assert result.is_error == is_error, result.content[0].text
                return result.content[0].text

            await play(call, {tool.name for tool in (await client.list_tools()).tools})

    anyio.run(main)


async def harvest_cycle(call, pass_an_hour):
    assert "resting" in await call("get_status")
    assert (await call("harvest_start", kamis=[1, 2])).startswith("success")
    assert "cooldown" in await call("harvest_stop", True, kamis=[1, 2])
    await pass_an_hour()
    assert re.search(r"\+\d+ MUSU", await call("harvest_stop", kamis=[1, 2]))


def test_a_harvest_cycle_in_the_simulator():
    async def play(call, tools):
        assert {
            "harvest_start",
            "harvest_collect",
            "harvest_stop",
            "feed_kami",
            "move_to_room",
            "pool_swap",
        } <= tools
        await harvest_cycle(call, lambda: call("wait", seconds=3600))
        assert "rival-" in await call("history")

    with_client(play)


def test_a_harvest_cycle_on_the_devnet_behind_its_guards(net, tmp_path):
    async def an_hour():
        net.pass_time(3600)
        await anyio.sleep(1.1)  # until the env's view of the chain is old

    async def play(call, _):
        await harvest_cycle(call, an_hour)
        assert "--allow" in await call("burn_items", True, items=[1], amounts=[1])

    with_client(
        play, "--backend", "live", "--rpc-url", net.url, "--verbs", "full", "--journal", tmp_path / "journal"
    )
    assert net.nonce() == 2


def test_an_external_harness_plays_an_arm_over_two_connections(tmp_path):
    async def first(call, tools):
        assert "wait" not in tools
        assert "Session 1." in await call("get_status")
        await call("harvest_start", kamis=[1])
        await call("workspace_write", path="a.md", content="remember")
        assert await call("llm_complete", prompt="Hello") == "Well."
        await call("record_usage", True, usd=-1)
        assert "session has ended" in await call("record_usage", input_tokens=1_000_000)

    async def second(call, _):
        assert (await call("workspace_read", path="a.md")).endswith("remember")
        await call("harvest_stop", kamis=[1])
        await call("set_next_wake", minutes=1000)
        await call("end_session")
        await call("record_usage", usd=2)
        assert "run is over" in await call("get_status", True)
        await call("record_usage", usd=4)

    with Provider(lambda *_: []) as server:
        text = (
            "days = 0.3\nshared_world = true\n[[arms]]\nname = "
            f'"mine"\nagent = "external"\nmodel = {server.model()}\n'
        )
        assert "kamigym mcp --run" in run(tmp_path, text + '[[arms]]\nname = "rival"').out
        for play in (first, second):
            with_client(play, "--run", tmp_path / "run")
    mine, rival = command("report", tmp_path / "run", "--json").json["arms"]
    assert (mine["metering"], mine["inference_usd"], mine["sessions"]) == ("self-reported", 7.00107, 2)
    assert mine["mean_marked_earnings_wei"] > 0 < rival["sessions"]
    assert mine["endings"] == {"t_max": 1}
    assert len(events(tmp_path / "run", "run_complete")) == 2
