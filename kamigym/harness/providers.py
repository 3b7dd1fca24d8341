"""The providers' own client libraries, behind one form of message: OpenAI's, with flat tool calls."""

import json
import os
import re
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

from kamigym.errors import ConfigError, KamiError, needs_extra, printable
from kamigym.harness.config import LanguageModel
from kamigym.loopback import is_loopback
from kamigym.meter.inference import Usage

Message = dict[str, Any]
_KEY_VARIABLES = {"anthropic": "ANTHROPIC_API_KEY", "openai": "OPENAI_API_KEY"}
_REFUSED = 400, 413, 422


class ProviderError(KamiError):
    """No reply came, so nothing was billed. `was_refused` if the provider objects to this request itself."""

    def __init__(self, message: str, was_refused: bool = False) -> None:
        super().__init__(message)
        self.was_refused = was_refused


@dataclass(frozen=True)
class Reply:
    text: str
    tool_calls: list[dict[str, Any]]
    """Each has an `id`, a `name`, and `arguments` as the model gave them."""
    usage: dict[str, int]
    stop_reason: str
    blocks: list[dict[str, Any]] = field(default_factory=list)
    """Anthropic's thinking, which has to be sent back."""

    @property
    def message(self) -> Message:
        """To append to the conversation."""
        return {
            "role": "assistant",
            "content": self.text,
            "tool_calls": self.tool_calls,
            "blocks": self.blocks,
        }


def api_key(model: LanguageModel) -> str:
    """Another party's URL gets a key only if the manifest names one for it."""
    variable = model.api_key_variable or _KEY_VARIABLES.get(model.provider, "")
    key = os.environ.get(variable, "").strip() if variable else ""
    if not key and (model.api_key_variable or not model.base_url):
        raise ConfigError(f"The model {model.name!r} needs a key. Set the environment variable {variable}.")
    return key or "no-key"


class Provider:
    def __init__(self, model: LanguageModel) -> None:
        self._model, self._is_anthropic = model, model.provider == "anthropic"
        with needs_extra("llm"):
            self._sdk: Any = __import__("anthropic" if self._is_anthropic else "openai")
        is_local = is_loopback(urlsplit(model.base_url or "").hostname or "")
        self._client = (self._sdk.Anthropic if self._is_anthropic else self._sdk.OpenAI)(
            api_key=api_key(model),
            base_url=model.base_url,
            max_retries=model.retries,
            timeout=model.timeout_s,
            http_client=self._sdk.DefaultHttpxClient(trust_env=not is_local),
        )

    def close(self) -> None:
        self._client.close()

    def complete(
        self, system: str, messages: list[Message], tools: list[dict[str, Any]], most_tokens: int
    ) -> Reply:
        """The library retries what may pass, with a growing pause, and as long as the provider asks."""
        ask, read = (
            (self._ask_anthropic, _from_anthropic) if self._is_anthropic else (self._ask_openai, _from_openai)
        )
        try:
            response = ask(system, messages, tools, min(most_tokens, self._model.max_output_tokens))
        except self._sdk.APIError as error:
            status, said = getattr(error, "status_code", 0), str(error).replace(self._client.api_key, "***")
            remedy = (
                "Check its name, its key and its URL."
                if 0 < status < 429
                else "Run the same command again later."
            )
            raise ProviderError(
                f"The model {self._model.name!r} failed: {printable(said)} {remedy}", status in _REFUSED
            ) from None
        try:
            return read(json.loads(response.http_response.text))
        except (LookupError, TypeError, ValueError, AttributeError, RecursionError):
            raise ProviderError(
                f"The reply of {self._model.name!r} is malformed, or has "
                "no usage to bill. Check its provider and URL."
            ) from None

    def _ask_anthropic(self, system: str, messages: list[Message], tools: list[Any], most_tokens: int) -> Any:
        return self._client.messages.with_raw_response.create(
            model=self._model.name,
            max_tokens=most_tokens,
            messages=_to_anthropic(messages),
            extra_body={"cache_control": {"type": "ephemeral"}} | self._model.params,
            **{name: value for name, value in {"system": system, "tools": tools}.items() if value},
        )

    def _ask_openai(self, system: str, messages: list[Message], tools: list[Any], most_tokens: int) -> Any:
        functions = [
            {"name": tool["name"], "description": tool["description"], "parameters": tool["input_schema"]}
            for tool in tools
        ]
        return self._client.chat.completions.with_raw_response.create(
            model=self._model.name,
            messages=[{"role": "system", "content": system}] * bool(system) + [*map(_to_openai, messages)],
            extra_body=self._model.params,
            **{"max_completion_tokens" if self._model.provider == "openai" else "max_tokens": most_tokens},
            **({"tools": [{"type": "function", "function": each} for each in functions]} if tools else {}),
        )


def _echo(call: dict[str, Any]) -> tuple[str, dict[str, Any]]:
    """A provider refuses a conversation that holds a malformed call, so such a one goes back emptied."""
    call = call.get("function", call)  # a caller's own messages may have OpenAI's nested form
    try:
        arguments = json.loads(call["arguments"]) if isinstance(call["arguments"], str) else call["arguments"]
        json.dumps(arguments, allow_nan=False, ensure_ascii=False).encode()
    except (ValueError, RecursionError):
        arguments = None
    name = re.sub(r"[^\w-]", "_", call["name"], flags=re.ASCII)[:64] or "_"
    return name, arguments if isinstance(arguments, dict) else {}


def _to_openai(message: Message) -> Message:
    sent = {key: value for key, value in message.items() if key not in ("blocks", "tool_calls", "is_error")}
    for call in message.get("tool_calls") or ():
        name, arguments = _echo(call)
        function = {"name": name, "arguments": json.dumps(arguments)}
        sent.setdefault("tool_calls", []).append({"id": call["id"], "type": "function", "function": function})
    return sent


def _to_anthropic(messages: list[Message]) -> list[Message]:
    sent: list[Message] = []
    for message in messages:
        role = "assistant" if message["role"] == "assistant" else "user"
        content = message.get("content") or ""
        parts = (
            content
            if isinstance(content, list)
            else [{"type": "text", "text": content}] * bool(content.strip())
        )
        blocks = [*message.get("blocks", ()), *parts]
        if message["role"] == "tool":
            result = {
                "tool_use_id": message["tool_call_id"],
                "content": content,
                "is_error": message.get("is_error", False),
            }
            blocks = [{"type": "tool_result", **result}]
        for call in message.get("tool_calls") or ():
            name, arguments = _echo(call)
            blocks.append({"type": "tool_use", "id": call["id"], "name": name, "input": arguments})
        if sent and sent[-1]["role"] == role:
            sent[-1]["content"] += blocks
        elif blocks:
            sent.append({"role": role, "content": blocks})
    return sent


def _call(number: int, identifier: Any, name: Any, arguments: Any) -> dict[str, Any]:
    return {"id": _text(identifier or f"call_{number}"), "name": str(name or ""), "arguments": arguments}


def _text(text: Any) -> str:
    return str(text or "").encode(errors="replace").decode()


def _from_anthropic(body: Any) -> Reply:
    used, blocks = body["usage"], body["content"] or []
    read, written = (used.get(f"cache_{kind}_input_tokens") or 0 for kind in ("read", "creation"))
    usage = Usage(
        input_tokens=used["input_tokens"] + read + written,
        output_tokens=used["output_tokens"],
        cache_read_tokens=read,
        cache_write_tokens=written,
    )
    uses = [block for block in blocks if block["type"] == "tool_use"]
    return Reply(
        "".join(_text(block.get("text")) for block in blocks if block["type"] == "text"),
        [_call(number, use.get("id"), use.get("name"), use.get("input")) for number, use in enumerate(uses)],
        usage.model_dump(),
        _text(body.get("stop_reason")),
        [block for block in blocks if "thinking" in block["type"]],
    )


def _from_openai(body: Any) -> Reply:
    used, choice = body["usage"], (body.get("choices") or [{}])[0]
    details, message = used.get("prompt_tokens_details") or {}, choice.get("message") or {}
    usage = Usage(
        input_tokens=used["prompt_tokens"],
        # Some servers count reasoning only in the total.
        output_tokens=max(used["completion_tokens"], (used.get("total_tokens") or 0) - used["prompt_tokens"]),
        cache_read_tokens=details.get("cached_tokens") or 0,
        cache_write_tokens=details.get("cache_write_tokens") or 0,
    )
    calls = [
        _call(number, call.get("id"), *map((call.get("function") or {}).get, ("name", "arguments")))
        for number, call in enumerate(message.get("tool_calls") or ())
    ]
    return Reply(_text(message.get("content")), calls, usage.model_dump(), _text(choice.get("finish_reason")))
