"""The providers' wire formats. Each checks a request as its provider does, and writes a reply.

A model that `thinks` signs each reply, and refuses a conversation in which that does not come back whole.
"""

import base64
import itertools
import json

FRESH, READ, WRITTEN, OUTPUT = 700, 200, 100, 50
TEXT = "Well."


def _as_text(given):
    return given if isinstance(given, str) else json.dumps(given)


class Anthropic:
    too_long = "prompt is too long: 200082 tokens > 200000 maximum"

    @staticmethod
    def _thinking(turn, n):
        if n % 2:
            return {"type": "redacted_thinking", "data": f"hidden-{turn}-{n}"}
        return {"type": "thinking", "thinking": f"Hm {turn}.", "signature": f"signed-{turn}-{n}"}

    def check(self, body, thinks):
        messages = body["messages"]
        assert body["max_tokens"] and all("input_schema" in tool for tool in body.get("tools", ()))
        assert messages[0]["role"] == messages[-1]["role"] == "user"
        assert all(message["content"] for message in messages)
        turns = [pair for pair in itertools.pairwise(messages) if pair[0]["role"] == "assistant"]
        for turn, (said, answered) in enumerate(turns):
            uses = [block for block in said["content"] if block["type"] == "tool_use"]
            assert all(isinstance(use["input"], dict) for use in uses)
            results = [block for block in answered["content"] if block["type"] == "tool_result"]
            assert [use["id"] for use in uses] == [result["tool_use_id"] for result in results]
            if thinks:
                calls = [(use["name"], use["input"]) for use in uses]
                assert said["content"] == self.reply(calls, turn, thinks, False)["content"]
        return len(turns)

    def reply(self, calls, turn, thinks, is_cut):
        content = [*[self._thinking(turn, 0)] * thinks, {"type": "text", "text": TEXT}]
        for n, (name, given) in enumerate(calls):
            use = {"type": "tool_use", "id": f"toolu_{turn}_{n}", "name": name, "input": given}
            content += [*[self._thinking(turn, n + 1)] * thinks, use]
        usage = {
            "input_tokens": FRESH,
            "cache_read_input_tokens": READ,
            "cache_creation_input_tokens": WRITTEN,
            "output_tokens": OUTPUT,
        }
        stop = "max_tokens" if is_cut else "tool_use" if calls else "end_turn"
        head = {"id": "msg_1", "type": "message", "role": "assistant", "model": "m"}
        return head | {"content": content, "stop_reason": stop, "usage": usage}


class Chat:
    too_long = "This model's maximum context length is 131072 tokens. However, you requested 140000."

    def check(self, body, thinks):
        assert not (body["model"].startswith("gpt-6") and body.get("tools")), "Use /v1/responses."
        calls = [call for message in body["messages"] for call in message.get("tool_calls", ())]
        assert all(isinstance(json.loads(call["function"]["arguments"]), dict) for call in calls)
        answered = [message["tool_call_id"] for message in body["messages"] if message["role"] == "tool"]
        assert [call["id"] for call in calls] == answered
        assert all("parameters" in tool["function"] for tool in body.get("tools", ()))
        turns = [message for message in body["messages"] if message["role"] == "assistant"]
        for turn, said in enumerate(turns):
            assert said.get("tool_calls") or ("tool_calls" not in said and said["content"] is not None)
            if thinks:
                made = [
                    (c["function"]["name"], c["function"]["arguments"]) for c in said.get("tool_calls", ())
                ]
                sent = self.reply(made, turn, thinks, False)["choices"][0]["message"]
                assert {"tool_calls": None} | said == sent
        return len(turns)

    def reply(self, calls, turn, thinks, is_cut):
        uses = [
            {
                "id": f"call_{turn}_{n}",
                "type": "function",
                "function": {"name": name, "arguments": _as_text(given)},
            }
            for n, (name, given) in enumerate(calls)
        ]
        message = {"role": "assistant", "content": None if calls else TEXT, "tool_calls": uses or None}
        if thinks:
            message["reasoning_content"] = f"Hm {turn}." * (turn % 2)
            message["never_seen_before"] = [{"turn": turn, "gap": None}, "b", "a"]
            for n, use in enumerate(uses):
                use["extra_content"] = {"google": {"thought_signature": f"signed-{turn}-{n}"}}
                use["function"]["nor_this"] = n
        usage = {
            "prompt_tokens": FRESH + READ + WRITTEN,
            "completion_tokens": OUTPUT,
            "prompt_tokens_details": {"cached_tokens": READ},
            "prompt_cache_hit_tokens": READ,
        }
        stop = "length" if is_cut else "tool_calls" if calls else "stop"
        choice = {"index": 0, "message": message, "finish_reason": stop}
        return {"id": "chatcmpl-1", "object": "chat.completion", "choices": [choice], "usage": usage}


class Responses:
    too_long = "Your input exceeds the context window of this model."

    def check(self, body, thinks):
        assert not {"messages", "max_tokens", "max_completion_tokens", "reasoning_effort", "seed"} & set(body)
        assert all(tool["strict"] is False and "parameters" in tool for tool in body.get("tools", ()))
        items = body["input"]
        calls = [item for item in items if item.get("type") == "function_call"]
        assert all(isinstance(json.loads(call["arguments"]), dict) for call in calls)
        answered = [item["call_id"] for item in items if item.get("type") == "function_call_output"]
        assert [call["call_id"] for call in calls] == answered
        groups = itertools.groupby(items, self._is_the_models)
        turns = [list(group) for is_the_models, group in groups if is_the_models]
        assert all(said[-1].get("type") != "reasoning" for said in turns), "It lacks its following item."
        assert not thinks or "reasoning.encrypted_content" in body["include"]
        for turn, said in enumerate(turns if thinks else ()):
            made = [(item["name"], item["arguments"]) for item in said if "call_id" in item]
            sent = self.reply(made, turn, thinks, False)["output"]
            keys = "type", "id", "encrypted_content", "summary", "call_id", "phase"
            assert [[*map(item.get, keys)] for item in said] == [[*map(item.get, keys)] for item in sent]
        return len(turns)

    @staticmethod
    def _is_the_models(item):
        return item.get("role") == "assistant" or item.get("type") in ("reasoning", "function_call")

    def reply(self, calls, turn, thinks, is_cut):
        def reasoning(n):
            summary = [{"type": "summary_text", "text": f"Hm {part}."} for part in range(n)]
            item = {"type": "reasoning", "id": f"rs_{turn}_{n}", "summary": summary}
            return [item | {"encrypted_content": f"signed-{turn}-{n}"}] * thinks

        text = {"type": "output_text", "text": TEXT, "annotations": []}
        message = {"type": "message", "id": f"msg_{turn}", "role": "assistant", "phase": "commentary"}
        output = [*reasoning(0), message | {"status": "completed", "content": [text]}]
        for n, (name, given) in enumerate(calls):
            call = {"type": "function_call", "id": f"fc_{turn}_{n}", "call_id": f"call_{turn}_{n}"}
            output += [*reasoning(n + 1), call | {"name": name, "arguments": _as_text(given)}]
        usage = {
            "input_tokens": FRESH + READ + WRITTEN,
            "input_tokens_details": {"cached_tokens": READ},
            "output_tokens": OUTPUT,
            "output_tokens_details": {"reasoning_tokens": 10},
            "total_tokens": FRESH + READ + WRITTEN + OUTPUT,
        }
        head = {"id": "resp_1", "object": "response", "created_at": 1, "model": "m", "status": "completed"}
        if is_cut:
            head |= {"status": "incomplete", "incomplete_details": {"reason": "max_output_tokens"}}
            output += reasoning(len(calls) + 1)
        return head | {"output": output, "usage": usage}


class Gemini:
    too_long = "The input token count (1100000) exceeds the maximum number of tokens allowed (1048576)."

    def check(self, body, thinks):
        contents = body["contents"]
        assert body["generationConfig"]["maxOutputTokens"] and contents[-1]["role"] == "user"
        turns = [pair for pair in itertools.pairwise(contents) if pair[0]["role"] == "model"]
        for turn, (said, answered) in enumerate(turns):
            calls = [part["functionCall"] for part in said["parts"] if "functionCall" in part]
            answers = [part["functionResponse"] for part in answered["parts"] if "functionResponse" in part]
            assert [call["name"] for call in calls] == [answer["name"] for answer in answers]
            if thinks:
                made = [(call["name"], call["args"]) for call in calls]
                assert said == self.reply(made, turn, thinks, False)["candidates"][0]["content"]
        return len(turns)

    def reply(self, calls, turn, thinks, is_cut):
        uses = [
            {"functionCall": {"id": f"call_{turn}_{n}", "name": name, "args": given}}
            for n, (name, given) in enumerate(calls)
        ]
        if thinks and uses:
            uses[0]["thoughtSignature"] = base64.b64encode(f"signed-{turn}".encode()).decode()
        parts = [*[{"text": f"Hm {turn}.", "thought": True}] * thinks, {"text": TEXT}, *uses]
        usage = {
            "promptTokenCount": FRESH + READ + WRITTEN,
            "cachedContentTokenCount": READ,
            "candidatesTokenCount": OUTPUT - 10,
            "thoughtsTokenCount": 10,
        }
        stop = "MAX_TOKENS" if is_cut else "STOP"
        candidate = {"content": {"role": "model", "parts": parts}, "finishReason": stop}
        return {"candidates": [candidate], "usageMetadata": usage, "modelVersion": "m"}
