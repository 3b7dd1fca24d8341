"""Chat Completions, as compatible servers speak it: they leave fields out, and add their own."""

import json
from dataclasses import replace
from typing import Any

from openai.types.chat import ChatCompletion
from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.openai import OpenAIChatModel

from kamigym.harness.conversation import FIELDS


class ChatModel(OpenAIChatModel):
    """The library refuses a reply that lacks a field, and drops a field that it does not know."""

    def _process_response(self, response: Any, **options: Any) -> ModelResponse:
        body = response.to_dict(warnings=False)
        used, choice = body["usage"], (body.get("choices") or [{}])[0]
        # Some servers count reasoning only in the total.
        total = max(used["prompt_tokens"] + used["completion_tokens"], used.get("total_tokens") or 0)
        reason, message = choice.get("finish_reason") or "stop", choice.get("message") or {}
        outline = ChatCompletion.construct(
            id="",
            object="chat.completion",
            created=0,
            model=self.model_name,
            choices=[{"index": 0, "finish_reason": reason, "message": {"role": "assistant"}}],
            usage=used | {"completion_tokens": total - used["prompt_tokens"], "total_tokens": total},
        )
        result, content = super()._process_response(outline, **options), message.get("content")
        if isinstance(content, list):
            text = "".join(part["text"] for part in content if part.get("type") == "text")
        else:
            text = str(content or "")
        calls = [self._call_part(number, call) for number, call in enumerate(message.get("tool_calls") or ())]
        fields = _others(message, "role", "tool_calls", *["content"] * (content == text != ""))
        details = (result.provider_details or {}) | {FIELDS: fields}
        return replace(result, parts=[TextPart(text)] * bool(text) + calls, provider_details=details)

    def _call_part(self, number: int, call: dict[str, Any]) -> ToolCallPart:
        function = call.get("function") or {}
        fields = _others(call, "id", "type") | {"function": _others(function, "name", "arguments")}
        return ToolCallPart(
            str(function.get("name") or ""),
            function.get("arguments"),
            str(call.get("id") or f"call_{number}"),
            provider_name=self.system,
            provider_details={FIELDS: fields},
        )

    def _map_model_response(self, message: ModelResponse) -> Any:
        sent = {"role": "assistant", "content": message.text or (None if message.tool_calls else "")}
        calls = [*map(_sent_call, message.tool_calls)]
        return sent | _fields_of(message) | ({"tool_calls": calls} if calls else {})


def _others(fields: dict[str, Any], *known: str) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if name not in known and value is not None}


def _fields_of(part: Any) -> dict[str, Any]:
    return (part.provider_details or {}).get(FIELDS, {})


def _sent_call(call: ToolCallPart) -> dict[str, Any]:
    fields = _fields_of(call)
    function = {"name": call.tool_name, "arguments": json.dumps(call.args, ensure_ascii=False)}
    standard = {"id": call.tool_call_id, "type": "function"}
    return fields | standard | {"function": fields.get("function", {}) | function}
