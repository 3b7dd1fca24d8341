"""Your installation of kami-agent plays the design `kamibench` against a scripted model on loopback.

The model opens an account, buys a kami, harvests and does the first quests. It then compares kami-agent's own
telemetry with kamigym's. It counts four characters as a token, and caches as a provider does.
"""

import json
import subprocess
import sys
import tempfile
import threading
from collections import Counter
from collections.abc import Generator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from common import new_parser

from kamigym.bench.manifest import find_manifest

Play = Generator[tuple[str, dict[str, Any]], Any, Any]
"""It yields a tool call, and gets its result, or None for an error."""
HOME, NEXT_DOOR, SHOP, GUM = 1, 20, 13, 11301


def open_account(wallets: dict[str, str]) -> Play:
    if "operator_address" not in wallets:
        yield "create_operator_wallet", {"account": "main"}
        yield "fund_operator", {"amount_eth": "0.008"}
        yield "register_account", {"name": "scripted"}


def buy_a_kami() -> Play:
    for listing in (yield "lens_market", {"limit": 1})["data"]["listings"]:
        if (yield "buy_kami", {"kami_ids": [listing["kamiIndex"]], "max_total_eth": "0.011"}):
            return
    for index in (yield "lens_merchant", {})["data"]["newbieVendor"]["displayedKamiIndices"][:1]:
        yield "newbie_vendor_buy", {"kami_index": index, "max_price_eth": "0.011"}


def work_on(objective: dict[str, Any], is_resting: bool) -> Play:
    if objective["type"] == "MOVE" and objective["required"] <= 4:
        for room in (NEXT_DOOR, HOME) * 2:
            yield "travel_to_room", {"target_room": room}
    elif objective["type"] == "ROOM" and is_resting:
        yield "travel_to_room", {"target_room": objective["index"]}
    elif objective["type"] == "LISTING_BUY_TOTAL" and is_resting:
        yield "travel_to_room", {"target_room": SHOP}
        yield "listing_buy", {"merchant_index": 1, "item_indices": [GUM], "amounts": [1]}
        yield "travel_to_room", {"target_room": HOME}
    elif objective["type"] == "ITEM_BURN":
        held = {lot["item"]["index"]: lot["balance"] for lot in (yield "lens_inventory", {})["data"]["items"]}
        if held.get(objective["index"], 0) >= objective["required"]:
            yield "burn_items", {"item_indices": [objective["index"]], "amounts": [objective["required"]]}


def do_quests(is_resting: bool) -> Play:
    for quest in (yield "lens_quests", {"limit": 6})["data"]["registry"]:
        ours, given = quest["account"], {"quest_index": quest["index"]}
        if not ours["accepted"] and ours["requirementsMet"] and quest["index"] < 20:
            yield "accept_quest", given
        elif ours["accepted"] and not ours["complete"] and ours["objectivesMet"]:
            yield "complete_quest", given
        elif ours["accepted"] and not ours["complete"]:
            for objective in (each for each in ours["objectives"] if not each["met"]):
                yield from work_on(objective, is_resting)


def harvest(kami: dict[str, Any], room: int, has_quests: bool) -> Play:
    """Returns the minutes to sleep."""
    given = {"kami_ids": [kami["index"]]}
    if kami["state"] == "HARVESTING":
        yield "harvest_stop", given
        if has_quests and (yield "get_scavenge_points", {"node_index": room})["claimable_tiers"]:
            yield "scavenge_claim_and_reveal", {"node_index": room}
        return 240
    is_fit = kami["state"] == "RESTING" and kami["hp"][0] > 0.8 * kami["hp"][1]
    return 150 if is_fit and (yield "harvest_start", given | {"node_index": room}) else 90


def session(roster: Any, gas: Any, has_quests: bool) -> Play:
    yield from open_account(gas["balances"]["main"])
    if not (kamis := roster.get("data", {}).get("kamis")):
        yield from buy_a_kami()
    if has_quests:
        yield from do_quests(all(kami["state"] == "RESTING" for kami in kamis or ()))
    room = (yield "lens_account", {"limit": 1})["data"]["roomIndex"]
    minutes = (yield from harvest(kamis[0], room, has_quests)) if kamis else 70
    yield "workspace_write", {"path": "notes.md", "content": f"I slept for {minutes} minutes."}
    yield "set_next_wake", {"minutes_from_now": minutes}
    yield "end_session", {"reason": "done"}


def parsed(text: str) -> Any:
    return json.loads(text) if text.startswith("{") else None


def next_call(messages: list[dict[str, Any]]) -> tuple[str, dict[str, Any]]:
    """It keeps nothing, and plays the session again up to its last result."""
    roster, gas, *results = (parsed(each["content"]) for each in messages if each["role"] == "tool")
    play = session(roster, gas, "as many quests" in messages[0]["content"])
    call = next(play)
    for result in results:
        call = play.send(result)
    return call


class ScriptedModel(BaseHTTPRequestHandler):
    """OpenAI's Chat Completions."""

    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        messages, (name, arguments) = body["messages"], next_call(body["messages"])
        function = {"name": name, "arguments": json.dumps(arguments)}
        call = {"id": f"call_{len(messages)}", "type": "function", "function": function}
        seen = messages[:-2] if len(messages) > 6 else []
        whole, cached = (
            len(json.dumps([body["tools"], part], separators=(",", ":"))) // 4 for part in (messages, seen)
        )
        usage = {
            "prompt_tokens": whole,
            "completion_tokens": len(json.dumps(call)) // 4,
            "prompt_tokens_details": {"cached_tokens": cached},
        }
        choice = {
            "index": 0,
            "finish_reason": "tool_calls",
            "message": {"role": "assistant", "tool_calls": [call]},
        }
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps({"id": "1", "choices": [choice], "usage": usage}).encode())

    def log_message(self, *_: Any) -> None:
        pass


def events_in(path: Path) -> dict[str, list[dict[str, Any]]]:
    found: dict[str, list[dict[str, Any]]] = {}
    for event in map(json.loads, path.read_text("utf-8").splitlines()):
        found.setdefault(event["event"], []).append(event)
    return found


def compare(our_log: Path, its_folder: Path) -> None:
    ours, its = events_in(our_log), events_in(its_folder / "kami-agent" / "telemetry.jsonl")
    calls = [call for call in its["tool_call"] if call["initiator"] == "model"]
    sent = Counter(call["tool"] for call in ours["tool_call"] if call.get("status") == "success")
    slept = [
        start["at"] - end["at"]
        for end, start in zip(ours["session_end"], ours["session_start"][1:], strict=False)
    ]
    asked = [60 * wake["clamped_min"] for wake in its["schedule_next"]]
    (end,) = ours["run_complete"]
    figures = {
        "days, and ending": (round(end["statement"]["elapsed_s"] / 86_400, 2), end["reason"]),
        "sessions: its, ours": (len(its["session_start"]), len(ours["session_start"])),
        "their endings": dict(Counter(each["reason"] for each in ours["session_end"])),
        "model calls: its, ours": (len(its["llm_call"]), len(ours["llm_call"])),
        "tool calls by the model": len(calls),
        "errors": dict(Counter(call["tool"] for call in calls if not call["ok"])),
        "transactions": (sent.total(), dict(sent)),
        "quests": end["statement"]["quests"],
        "USD: its, ours": [
            round(sum(float(c["cost_usd"]) for c in log["llm_call"]), 6) for log in (its, ours)
        ],
        "sleeps, and those as long as asked": (len(slept), sum(map(float.__eq__, map(float, asked), slept))),
    }
    for name, figure in figures.items():
        print(f"{name}: {figure}")


def kamigym(*words: Any) -> None:
    subprocess.run([sys.executable, "-m", "kamigym", *map(str, words)], check=True)


def main() -> None:
    parser = new_parser(__doc__)
    parser.add_argument(
        "--benchmark", action="store_true", help="play one life of drift-short-v1, and verify it"
    )
    parser.add_argument("--out", type=Path, help="keep the run in this folder")
    given = parser.parse_args()
    with ThreadingHTTPServer(("127.0.0.1", 0), ScriptedModel) as server, tempfile.TemporaryDirectory() as own:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        out, url = given.out or Path(own, "out"), f"http://127.0.0.1:{server.server_port}/v1"
        flags = (
            "--model",
            "openai-compatible:scripted",
            "--base-url",
            url,
            "--prices",
            "1,5,0.1",
            "--out",
            out,
        )
        if given.benchmark:
            kamigym("benchmark", "--agent", "kami-agent", "--suite", "drift-short-v1", "--lives", 1, *flags)
            kamigym("verify", out)
            return compare(out / "lives/0001-own/telemetry.jsonl", out / "lives/0001-own")
        one_life = find_manifest("kamibench").read_text("utf-8").replace("[0, 1, 2]", "[0]")
        Path(own, "kamibench.toml").write_text(one_life, "utf-8")
        kamigym("run", Path(own, "kamibench.toml"), *flags, *["--quick"] * given.quick)
        return compare(out / "worlds/arm-1-seed-0/telemetry.jsonl", out / "worlds/arm-1-seed-0/arm-1")


if __name__ == "__main__":
    main()
