"""A stand-in for kami-agent: the names that our driver uses, and a small loop behind them.

`install` makes this file the package `kami_agent` of a new environment. It is each of its modules too.
"""

import json
import os
import shutil
import sys
import sysconfig
import urllib.error
import urllib.request
import venv
from dataclasses import dataclass, make_dataclass
from enum import Enum
from pathlib import Path
from types import SimpleNamespace

PROMPT_NAMES, NOT_DUE = ("system.txt",), "not_due"
_SYSTEM = "Play.\n\nYour objective is quests.\n\nSleep for between 5 minutes and 24 hours.\n"
_OWN = "workspace_write", "workspace_delete", "set_next_wake", "end_session"


def install(folder, version="0.5.1"):
    """Returns the folder of its command."""
    venv.create(folder, symlinks=True)
    paths = sysconfig.get_paths("venv", vars={"base": str(folder), "platbase": str(folder)})
    package, scripts = Path(paths["purelib"], "kami_agent"), Path(paths["scripts"])
    files = {
        package / "prompts/system.txt": _SYSTEM,
        package.with_name(f"kami_agent-{version}.dist-info") / "METADATA": f"Version: {version}\n",
        scripts / "kami-agent": f"#!{scripts / 'python'}\n",
    }
    for path, text in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    shutil.copy(__file__, package / "__init__.py")
    (scripts / "kami-agent").chmod(0o755)
    return scripts


ToolDef = make_dataclass("ToolDef", ["name", "description", "input_schema"])
ToolCall = make_dataclass("ToolCall", ["id", "name", "args"])
GameToolResult = make_dataclass("GameToolResult", ["content", "tx_hash", "terminal_state", "txs"])
ToolResult = make_dataclass("ToolResult", ["role", "tool_call_id", "content", "is_error"])
AdapterResponse = Usage = ProviderState = SimpleNamespace
StopReason = Enum("StopReason", {"TOOL_USE": "tool_use", "MAX_TOKENS": "max_tokens"})
_extract_tx_hash = _extract_txs = classify_success = lambda *_: None


class ToolError(Exception):
    pass


class LensQueryError(Exception):
    def __init__(self, code, message):
        super().__init__(f"{code}: {message}")


@dataclass
class TelemetryWriter:
    path: Path
    run_id: str
    clock: object

    def __enter__(self):
        return self

    def __exit__(self, *_):
        pass

    def emit(self, event, **fields):
        with self.path.open("a") as file:
            print(json.dumps({"event": event, "at": self.clock().timestamp(), **fields}), file=file)


def scaffold_tool_defs():
    return [ToolDef(name, "", {"type": "object"}) for name in _OWN]


def build_run_config(manifest, folder):
    return manifest


def build_adapter(manifest):
    return SimpleNamespace(complete=_complete)


def _on_the_wire(message):
    if message.role == "tool_result":
        return {"role": "tool", "tool_call_id": message.tool_call_id, "content": message.content}
    calls = [
        {"id": call.id, "function": {"name": call.name, "arguments": json.dumps(call.args)}}
        for call in getattr(message, "tool_calls", ())
    ]
    return {"role": message.role, "content": message.text, "tool_calls": calls}


def _complete(system, messages, tools, params):
    body = {
        "model": "m",
        "messages": [{"role": "system", "content": system}, *map(_on_the_wire, messages)],
        "tools": [{"function": {"name": tool.name, "parameters": tool.input_schema}} for tool in tools],
        "variables": dict(os.environ),
    }
    url = os.environ["OPENAI_BASE_URL"] + "/chat/completions"
    try:
        with urllib.request.urlopen(url, json.dumps(body).encode()) as response:
            reply = json.load(response)
    except urllib.error.HTTPError as error:
        error.status_code, error.retryable = error.code, error.code >= 500
        raise
    calls, usage = reply["choices"][0]["message"]["tool_calls"] or (), reply["usage"]
    return AdapterResponse(
        text_blocks=(),
        tool_calls=[
            ToolCall(c["id"], c["function"]["name"], json.loads(c["function"]["arguments"])) for c in calls
        ],
        stop_reason=StopReason(
            "max_tokens" if reply["choices"][0]["finish_reason"] == "length" else "tool_use"
        ),
        usage=Usage(
            input_tokens=usage["prompt_tokens"],
            output_tokens=usage["completion_tokens"],
            cache_read_tokens=usage["prompt_tokens_details"]["cached_tokens"],
            cache_write_tokens=0,
        ),
        provider_state=None,
    )


def _tried(function, *arguments):
    try:
        return function(*arguments), True
    except (ToolError, LensQueryError) as error:
        return str(error), False


def _own_call(call, emit, wake):
    if call.name == "set_next_wake":
        (wake["requested_min"],) = call.args.values()
    elif call.name != "end_session":
        path = Path("workspace", call.args["path"])
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(call.args["content"], "utf-8") if "content" in call.args else path.unlink()
        emit(call.name, path=str(path))
    return "Done."


def _converse(config, adapter, game, messages, emit, wake):
    """Returns why the session ended."""
    system, calls = Path("prompts/system.txt").read_text(), 0
    while True:
        try:
            reply = adapter.complete(system, messages, game.tool_defs + scaffold_tool_defs(), None)
        except urllib.error.HTTPError:
            return "errors"
        messages.append(
            SimpleNamespace(role="assistant", text="", tool_calls=reply.tool_calls, provider_state=None)
        )
        for call in reply.tool_calls:
            if call.name in _OWN:
                text, ok = _own_call(call, emit, wake), True
            else:
                text, ok = _tried(lambda call=call: game.execute(call.name, call.args).content)
            messages.append(
                ToolResult(role="tool_result", tool_call_id=call.id, content=text, is_error=not ok)
            )
            emit("tool_call", tool=call.name, initiator="model", ok=ok)
            if call.name == "end_session":
                return "agent"
            if (calls := calls + 1) >= config["caps"]["session_tool_cap"]:
                return "tool_cap"
        if not reply.tool_calls:
            return "errors"


def run_session(config, adapter, harness_factory, lens_factory, clock):
    log, game, wake = TelemetryWriter(Path("telemetry.jsonl"), "", clock), harness_factory(), {}
    number = 1 + max(json.loads(line)["session"] for line in log.path.read_text().splitlines())

    def emit(event, **fields):
        log.emit(event, session=number, **fields)

    emit("session_start")
    opening = {
        "session": number,
        "now": clock().timestamp(),
        "roster": _tried(lens_factory().query, "roster")[0],
        "gas": json.loads(game.execute("get_gas_balance", {}).content),
        "files": {
            p.as_posix(): p.read_text("utf-8") for p in sorted(Path("workspace").rglob("*")) if p.is_file()
        },
        "pages": len([*Path("reference").rglob("*")]),
    }
    emit("tool_call", tool="get_gas_balance", initiator="scaffold", ok=True)
    messages = [SimpleNamespace(role="user", text=json.dumps(opening))]
    emit("session_end", reason=_converse(config, adapter, game, messages, emit, wake))
    emit("schedule_next", **wake)
    return "session_ran"


if __name__ == "kami_agent":
    _self = sys.modules[__name__]
    cli = harness = lens = loop = runner = telemetry = base = errors = receipts = scaffold = _self
    sys.modules.update({"kami_agent.adapters": _self, "kami_agent.tools": _self})
