"""The official client against `kamigym mcp`."""

import contextlib
import functools
import json
import os
import queue
import re
import socket
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import anyio
import pytest
from mcp import Client, StdioServerParameters
from mcp.server.lowlevel import Server

from kamigym.games.tools import Answer, Tool
from kamigym.harness import mcp_server
from tests.bench.provider import Provider
from tests.bench.runs import events, run
from tests.support import command

pytestmark = pytest.mark.slow
RESERVED = {"get_status", "search_reference", "set_next_wake", "end_session", "lens_roster", "wait", "shell"}
RESERVED |= {f"workspace_{verb}" for verb in ("read", "write", "list", "delete")}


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


@pytest.mark.trial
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


@contextlib.contextmanager
def served(*flags):
    """The command in this process, with its server's tools, instructions and calls in place of stdio."""
    given, is_done = queue.Queue(), threading.Event()

    def serve(*parts):
        given.put(parts)
        is_done.wait()

    with mock.patch.object(mcp_server, "serve", serve), ThreadPoolExecutor(1) as thread:
        running = thread.submit(command, "mcp", *flags)
        running.add_done_callback(given.put)
        try:
            parts = given.get()
            assert parts is not running, running.result().err
            yield {tool["name"] for tool in parts[0]}, parts[2]
        finally:
            is_done.set()
        assert running.result().code == 0


def roster(path, line=b'{"id": 7, "query": "roster"}'):
    with socket.socket(socket.AF_UNIX) as client:
        client.connect(path)
        client.sendall(line + b"\n")
        return json.loads(client.makefile().readline())


@pytest.mark.parametrize("in_a_run", [False, True])
def test_a_client_of_kami_harness_gets_only_json_and_its_roster(tmp_path, monkeypatch, in_a_run):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    flags = ["--run", "run"] if in_a_run else ["--horizon-days", 0.1]
    if in_a_run:
        run(tmp_path, 'days = 0.1\ntools = "kami-harness"\n[[arms]]\nname = "a"\nagent = "external"')
    with served("--tools", "kami-harness", "--lens-socket", "lens", *flags) as (tools, call):
        assert {"advance_time", "lens_party"} <= tools and not tools & RESERVED
        first = roster("lens")
        assert (first["id"], first["data"]["kamis"][0]["state"]) == (7, "RESTING")
        assert roster("lens", b"{")["error"]["code"] == "BAD_ARGS"
        given = {"kami_ids": [1], "node_index": first["data"]["account"]["roomIndex"]}
        assert json.loads(call("harvest_start", given).text)["status"] == "success"
        assert all("validation failed" in call("harvest_start", given).text for _ in range(9))  # and no cap
        assert json.loads(call("advance_time", {"seconds": 3600}).text)["seconds"] == 3600
        assert json.loads(call("lens_party", {}).text)["data"]["kamis"][0]["musu"]["accrued"] > 0
        assert not call("get_status", {}).ok
        json.loads(call("advance_time", {"seconds": 10**9}).text)
        assert "is over" in call("harvest_stop", {"kami_ids": [1]}).text
    assert not (tmp_path / "lens").exists()


def test_the_v1_tools_bring_their_spaces():
    with served("--tools", "kamigym-v1") as (tools, call):
        assert {"travel", "keep_watch", "wait"} <= tools
        assert call("keep_watch", {}).ok and call("wait", {"seconds": 3600}).text.startswith("Waited 1 h")


@pytest.mark.parametrize(
    "flags", ["--tools kami", "--lens-socket x", "--tools kamigym-v1 --spaces v0", "--scenario nowhere"]
)
def test_a_bad_flag_fails_before_anything_is_served(flags):
    assert command("mcp", *flags.split()).code == 2


def test_the_server_answers_while_its_world_starts_and_a_waiting_call_sends_progress(monkeypatch):
    monkeypatch.setattr(mcp_server, "_PROGRESS_EVERY_S", 0.01)
    monkeypatch.setattr(mcp_server, "_QUICK_FAILURE_S", 0)
    may_start, servers = threading.Event(), []
    monkeypatch.setattr(mcp_server, "Server", lambda *a, **k: servers.append(Server(*a, **k)) or servers[0])

    async def on_progress(*_):
        may_start.set()

    async def play():
        async with Client(servers[0]) as client:
            assert "tools_hash=" in client.instructions and (await client.list_tools()).tools
            assert not may_start.is_set()
            return await client.call_tool("a", {}, progress_callback=on_progress)

    with mcp_server.in_background(lambda: may_start.wait(30), lambda: None) as when_started:
        answer = functools.partial(when_started, lambda *_: Answer(str(may_start.is_set())))
        with mock.patch.object(anyio, "run"):
            mcp_server.serve([Tool("a", "").declaration()], "", answer)
        assert anyio.run(play).content[0].text == "True"
