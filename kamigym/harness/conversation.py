"""Between our messages and those of pydantic-ai."""

import json
import re
from dataclasses import replace
from typing import Any

from pydantic_ai import messages as ai

from kamigym.errors import ConfigError, quoted
from kamigym.harness.replies import CUT_BLOCK, Message, Reply, encodable, marked_as_cut, parsed, unmarked
from kamigym.meter.inference import Usage

FIELDS = "fields"
"""In a response's or a call's `provider_details`: what a Chat Completions server added to the standard."""
_OWN_KEYS = "role", "content", "tool_calls", "blocks"
_KEPT_KEYS = "kind", "parts", "provider_name", "model_name"  # no time, so that a resumed run is the same
_CUT_REASONS = "length", "content_filter", "error"


def to_reply(response: ai.ModelResponse) -> Reply:
    used, details = response.usage, response.provider_details or {}
    if used.unmeasured_requests:
        raise ValueError("No usage.")
    usage = Usage(**{name: getattr(used, name) for name in Usage.model_fields})
    is_cut, parts = response.finish_reason in _CUT_REASONS, list(response.parts)
    while is_cut and parts and isinstance(parts[-1], ai.ThinkingPart):
        parts.pop()  # providers refuse reasoning that nothing follows
    calls = [
        {
            "id": encodable(call.tool_call_id),
            "name": str(call.tool_name or ""),
            "arguments": marked_as_cut(call.args) if is_cut else call.args,
        }
        for call in response.tool_calls
    ]
    bare = [replace(part, args=None) if isinstance(part, ai.ToolCallPart) else part for part in parts]
    (dump,) = ai.ModelMessagesTypeAdapter.dump_python([replace(response, parts=bare)], warnings=False)
    dump["parts"] = [{key: each for key, each in part.items() if each is not None} for part in dump["parts"]]
    kept = {key: dump[key] for key in _KEPT_KEYS} | {"type": "response", FIELDS: details.get(FIELDS, {})}
    return Reply(
        encodable(_text_of(parts)),
        calls,
        usage.model_dump(),
        encodable(str(details.get("finish_reason") or response.finish_reason or "")),
        [encodable(kept), *[CUT_BLOCK] * is_cut],
    )


def to_history(system: str, messages: list[Message], provider: str) -> list[ai.ModelMessage]:
    flags_errors = provider in ("anthropic", "google")  # to the others, a refusal goes as plain text
    history: list[ai.ModelMessage] = []
    names: dict[str, str] = {}
    for number, message in enumerate([{"role": "system", "content": system}] * bool(system) + messages):
        try:
            if message["role"] == "assistant":
                history.append(response := _response(message))
                names |= {call.tool_call_id: call.tool_name for call in response.tool_calls}
                continue
            part = _request_part(message, names, flags_errors)
        except (LookupError, TypeError, ValueError, AttributeError):
            raise ConfigError(
                f"Message {number + (not system)} is not in OpenAI's form: {quoted(message)}. It needs a "
                "role and content, and a tool's answer needs the tool_call_id of an earlier call."
            ) from None
        if provider == "google" and any(isinstance(item, ai.ImageUrl) for item in _listed(part.content)):
            raise ConfigError(
                "Gemini takes no image by its address, and nothing is fetched. Use a data: URL."
            )
        is_in_turn = history and isinstance(history[-1], ai.ModelRequest)  # Gemini wants answers together
        history.append(ai.ModelRequest([*(history.pop().parts if is_in_turn else ()), part]))
    return history


def _listed(content: Any) -> list[Any]:
    return content if isinstance(content, list) else []


def _text_of(parts: list[Any]) -> str:
    return "".join(part.content for part in parts if isinstance(part, ai.TextPart))


def _plain(content: Any) -> str:
    return "".join([part["text"] for part in content] if isinstance(content, list) else [content or ""])


def _request_part(message: Message, names: dict[str, str], flags_errors: bool) -> Any:
    content = message.get("content")
    match message["role"]:
        case "system" | "developer":
            return ai.SystemPromptPart(_plain(content))
        case "user":
            return ai.UserPromptPart([*map(_item, content)] if isinstance(content, list) else _plain(content))
        case "tool":
            identifier, has_failed = message["tool_call_id"], flags_errors and message.get("is_error")
            items = [*map(_item, _listed(content))]
            said = _plain(content) if all(isinstance(item, str) for item in items) else items
            outcome = "failed" if has_failed else "success"
            return ai.ToolReturnPart(names[identifier], said, identifier, outcome=outcome)
    raise ValueError("No such role.")


def _item(part: dict[str, Any]) -> Any:
    """One part of a message's content. A source is how Anthropic writes an image or a document."""
    match part:
        case {"text": str(text)}:
            return text
        case {"image_url": {"url": url}} | {"source": {"url": url}} | {"file": {"file_data": url}}:
            return ai.BinaryContent.from_data_uri(url) if url.startswith("data:") else ai.ImageUrl(url)
        case {"source": {"media_type": kind, "data": data}}:
            return ai.BinaryContent.from_data_uri(f"data:{kind};base64,{data}")
        case {"input_audio": {"format": kind, "data": data}}:
            return ai.BinaryContent.from_data_uri(f"data:audio/{kind.replace('mp3', 'mpeg')};base64,{data}")
    raise ValueError("No such part.")


def _call_part(call: dict[str, Any]) -> ai.ToolCallPart:
    """A provider refuses a conversation that holds a malformed call, so such a one goes back emptied."""
    function = call.get("function", call)  # a caller's own messages may have OpenAI's nested form
    arguments = parsed(unmarked(function["arguments"]))
    try:
        json.dumps(arguments, allow_nan=False, ensure_ascii=False).encode()
    except (ValueError, RecursionError):
        arguments = None
    name = re.sub(r"[^\w-]", "_", function["name"], flags=re.ASCII)[:64] or "_"
    return ai.ToolCallPart(name, arguments if isinstance(arguments, dict) else {}, call["id"])


def _earlier_thinking(block: dict[str, Any]) -> ai.ThinkingPart:
    """Older transcripts hold Anthropic's own blocks."""
    identifier = block["type"] if "data" in block else None
    signature = block.get("signature", block.get("data"))
    return ai.ThinkingPart(
        block.get("thinking", ""), id=identifier, signature=signature, provider_name="anthropic"
    )


def _response(message: Message) -> ai.ModelResponse:
    """The reply in the order that it came, with any change that the caller made to its text or calls."""
    blocks, text = message.get("blocks") or (), _plain(message.get("content"))
    kept = next((block for block in blocks if block["type"] == "response"), None)
    if kept:
        (response,) = ai.ModelMessagesTypeAdapter.validate_python([{key: kept[key] for key in _KEPT_KEYS}])
    else:
        thinking = [_earlier_thinking(block) for block in blocks if "thinking" in block["type"]]
        response = ai.ModelResponse(thinking)
    fields = (kept[FIELDS] if kept else {}) | {key: message[key] for key in message if key not in _OWN_KEYS}
    calls, parts = [*map(_call_part, message.get("tool_calls") or ())], []
    is_edited = text != _text_of(response.parts)
    for part in response.parts:
        if isinstance(part, ai.ToolCallPart):
            if call := next((each for each in calls if each.tool_call_id == part.tool_call_id), None):
                calls.remove(call)
                parts.append(replace(part, tool_name=call.tool_name, args=call.args))
        elif not (is_edited and isinstance(part, ai.TextPart)):
            parts.append(part)
    if is_edited:
        fields.pop("content", None)
        first_call = next(
            (n for n, part in enumerate(parts) if isinstance(part, ai.ToolCallPart)), len(parts)
        )
        parts[first_call:first_call] = [ai.TextPart(text)] * bool(text.strip())
    return replace(response, parts=parts + calls, provider_details={FIELDS: fields})
