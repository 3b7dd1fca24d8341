"""A script for kami-agent's own Python, which has no kamigym. It plays sessions for the process above it.

Each side writes one line of JSON, and then waits for the other's. Each line that comes has the game's time.
"""

import json
import os
import queue
import signal
import threading
from dataclasses import asdict, replace
from datetime import UTC, datetime
from importlib import resources
from importlib.metadata import version
from pathlib import Path
from typing import Any

Json = dict[str, Any]
_TOKENS = "input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens"


class _Parent:
    def __init__(self) -> None:
        self._out, self._lines = os.fdopen(os.dup(1), "wb"), queue.SimpleQueue[bytes]()
        os.dup2(2, 1)  # so that nothing else is printed into the pipe
        threading.Thread(target=self._listen, daemon=True).start()
        self._now = 0

    def _listen(self) -> None:
        for line in os.fdopen(os.dup(0), "rb"):
            self._lines.put(line)
        os._exit(0)  # the parent has gone, so nothing more may be bought

    def ask(self, kind: str, **fields: Any) -> Json:
        self._out.write(json.dumps({"kind": kind, **fields}).encode() + b"\n")
        self._out.flush()
        answer: Json = json.loads(self._lines.get())
        self._now = answer["now"]
        return answer

    def clock(self) -> datetime:
        return datetime.fromtimestamp(self._now, UTC)


class _Harness:
    """What kami-agent takes for its MCP client, and for its client of the lens."""

    def __init__(self, parent: _Parent, tools: list[Json], tools_hash: str) -> None:
        self._parent, self.harness_tools_hash = parent, tools_hash
        self.tool_defs = [base.ToolDef(**tool) for tool in tools]

    def execute(self, name: str, args: Json) -> Any:
        answer = self._parent.ask("call", name=name, arguments=args)
        if not answer["ok"]:
            raise errors.ToolError(answer["text"])
        text = answer["text"]
        hashed, sent = harness._extract_tx_hash(None, text), harness._extract_txs(None, text)  # noqa: SLF001
        return loop.GameToolResult(text, hashed, receipts.classify_success(text, None), sent)

    def query(self, name: str, args: list[Any] | None = None) -> Json:
        answer = self._parent.ask("query", query=name, args=args or [])
        if not answer["ok"]:
            raise lens.LensQueryError(**answer["error"])
        return {key: answer[key] for key in answer if key not in ("ok", "now")}


def _calls(calls: Any) -> list[Json]:
    return [{"id": call.id, "name": call.name, "arguments": call.args} for call in calls]


def _blocks(state: Any) -> list[Json]:
    """A model's signed thoughts. Both providers that have them take them back as plain data."""
    parts = state.payload if state else ()
    plain = [p if isinstance(p, dict) else p.model_dump(mode="json", exclude_none=True) for p in parts]
    return [{"provider": state.provider, "payload": plain}] if state else []


def _message(message: Any) -> Json:
    """In the form of kamigym's transcripts."""
    if message.role == "user":
        return {"role": "user", "content": message.text}
    if message.role == "assistant":
        said = {"content": message.text or "", "tool_calls": _calls(message.tool_calls)}
        return {"role": "assistant", **said, "blocks": _blocks(message.provider_state)}
    answered = {"tool_call_id": message.tool_call_id, "content": message.content}
    return {"role": "tool", **answered, "is_error": message.is_error}


def _response(reply: Json, provider_state: Any) -> Any:
    """From what the parent keeps, so that a fresh reply and a recalled one are alike."""
    return base.AdapterResponse(
        text_blocks=(reply["text"],) * bool(reply["text"]),
        tool_calls=tuple(base.ToolCall(c["id"], c["name"], c["arguments"]) for c in reply["tool_calls"]),
        stop_reason=base.StopReason(reply["stop_reason"]),
        usage=base.Usage(**reply["usage"]),
        provider_state=provider_state,
    )


class _MeteredAdapter:
    """kami-agent's own adapter. The parent hears of each reply, and has those that were paid for before."""

    def __init__(self, parent: _Parent, adapter: Any) -> None:
        self._parent, self._adapter = parent, adapter

    def complete(self, system: str, messages: list[Any], tools: list[Any], params: Any) -> Any:
        folder = str(Path.cwd())  # an error of the file system names it
        messages = [
            replace(m, content=m.content.replace(folder, ".")) if hasattr(m, "content") else m
            for m in messages
        ]
        request = {"system": system, "messages": [*map(_message, messages)], "tools": [*map(asdict, tools)]}
        if paid := self._parent.ask("request", **request)["reply"]:
            return _response(paid, next((base.ProviderState(**state) for state in paid["blocks"]), None))
        try:
            response = self._adapter.complete(system, messages, tools, params)
        except Exception as error:
            status, may_pass = getattr(error, "status_code", None), getattr(error, "retryable", False)
            self._parent.ask("failure", error=str(error), status=status, may_pass=may_pass)
            raise
        kept = self._parent.ask(
            "reply",
            text="\n\n".join(response.text_blocks),
            tool_calls=_calls(response.tool_calls),
            usage={name: getattr(response.usage, name) for name in _TOKENS},
            stop_reason=response.stop_reason.value,
            blocks=_blocks(response.provider_state),
        )
        return _response(kept["reply"], response.provider_state)


def _play(parent: _Parent, manifest: Json, tools: list[Json], tools_hash: str, **_: Any) -> None:
    """In the current folder. It is given no way to remove a cron job, and is never out of time or money."""
    config, game = cli.build_run_config(manifest, Path()), _Harness(parent, tools, tools_hash)
    adapter = _MeteredAdapter(parent, cli.build_adapter(manifest))
    if not (log := Path("telemetry.jsonl")).exists():
        with telemetry.TelemetryWriter(log, manifest["run_id"], clock=parent.clock) as writer:
            writer.emit(
                "run_start",
                session=0,
                **dict.fromkeys(("manifest_hash", "harness_sha", "agent_sha", "gdd_sha"), ""),
                **{key: manifest[key] for key in ("model", "price_table")},
                harness_tools=[tool["name"] for tool in tools],
            )
    given = {"harness_factory": lambda: game, "lens_factory": lambda: game, "clock": parent.clock}
    while True:
        outcome = runner.run_session(config, adapter, **given)
        if outcome == runner.NOT_DUE:  # by a fraction of a second, or after a crash
            outcome = runner.run_session(config, adapter, trigger="manual", **given)
        parent.ask("slept", outcome=outcome)


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    _parent = _Parent()
    _parent.ask("version", version=version("kami-agent"))

    from kami_agent import cli, harness, lens, loop, runner, telemetry  # type: ignore[import-not-found]
    from kami_agent.adapters import base  # type: ignore[import-not-found]
    from kami_agent.tools import errors, receipts, scaffold  # type: ignore[import-not-found]

    _folder = resources.files("kami_agent") / "prompts"
    _prompts = {name: (_folder / name).read_text("utf-8") for name in cli.PROMPT_NAMES}
    _own_tools = [*map(asdict, scaffold.scaffold_tool_defs())]
    _play(_parent, **_parent.ask("ready", prompts=_prompts, tools=_own_tools))
