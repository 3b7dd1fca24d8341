"""A loopback server that speaks Anthropic's and OpenAI's wire formats, and is as strict as they are."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

FRESH, READ, WRITTEN, OUTPUT = 700, 200, 100, 50


def _check_anthropic(body):
    messages = body["messages"]
    assert body["max_tokens"] and all("input_schema" in tool for tool in body.get("tools", ()))
    assert [message["role"] for message in messages] == (["user", "assistant"] * len(messages))[
        : len(messages)
    ]
    for said, answered in zip(messages[1::2], messages[2::2], strict=True):
        uses = [block for block in said["content"] if block["type"] == "tool_use"]
        assert all(isinstance(use["input"], dict) for use in uses)
        assert [use["id"] for use in uses] == [
            b["tool_use_id"] for b in answered["content"] if b["type"] == "tool_result"
        ]


def _check_openai(body):
    calls = [call for message in body["messages"] for call in message.get("tool_calls", ())]
    assert all(isinstance(json.loads(call["function"]["arguments"]), dict) for call in calls)
    assert [call["id"] for call in calls] == [
        m["tool_call_id"] for m in body["messages"] if m["role"] == "tool"
    ]
    assert all("parameters" in tool["function"] for tool in body.get("tools", ()))


def _anthropic(calls, turn):
    uses = [
        {"type": "tool_use", "id": f"toolu_{turn}_{n}", "name": name, "input": given}
        for n, (name, given) in enumerate(calls)
    ]
    usage = {
        "input_tokens": FRESH,
        "cache_read_input_tokens": READ,
        "cache_creation_input_tokens": WRITTEN,
        "output_tokens": OUTPUT,
    }
    content, stop = [{"type": "text", "text": "Well."}, *uses], "tool_use" if calls else "end_turn"
    return {
        "id": "msg_1",
        "type": "message",
        "role": "assistant",
        "content": content,
        "stop_reason": stop,
        "usage": usage,
    }


def _openai(calls, turn):
    functions = (
        {"name": name, "arguments": given if isinstance(given, str) else json.dumps(given)}
        for name, given in calls
    )
    uses = [
        {"id": f"call_{turn}_{n}", "type": "function", "function": function}
        for n, function in enumerate(functions)
    ]
    message = {"role": "assistant", "content": None if calls else "Well.", "tool_calls": uses or None}
    usage = {
        "prompt_tokens": FRESH + READ + WRITTEN,
        "completion_tokens": OUTPUT,
        "prompt_tokens_details": {"cached_tokens": READ},
    }
    choice = {"index": 0, "message": message, "finish_reason": "tool_calls" if calls else "stop"}
    return {"id": "chatcmpl-1", "object": "chat.completion", "choices": [choice], "usage": usage}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body, server = json.loads(self.rfile.read(int(self.headers["Content-Length"]))), self.server
        check, reply = {
            "/v1/messages": (_check_anthropic, _anthropic),
            "/v1/chat/completions": (_check_openai, _openai),
        }[self.path]
        server.headers.append(str(self.headers))
        try:
            check(body)
            turn = sum(message["role"] == "assistant" for message in body["messages"])
            calls = server.play(turn, body)
        except AssertionError as error:
            calls, server.malformed = 400, error
        status, answer = (
            (calls, {"error": {"type": "error", "message": str(self.headers)}})
            if isinstance(calls, int)
            else (200, reply(calls, turn))
        )
        server.served += [body] * (status == 200)
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("retry-after-ms", "1")
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())

    def log_message(self, *_):
        pass


class Provider(ThreadingHTTPServer):
    """`play(turn, request)` returns tool calls as pairs, or an HTTP status."""

    def __init__(self, play):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.play, self.served, self.headers, self.malformed = play, [], [], None
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def model(self, provider="openai-compatible", more=""):
        url = f"http://127.0.0.1:{self.server_port}" + "/v1" * (provider != "anthropic")
        prices = "{ input = 1, output = 5, cache_read = 0.1, cache_write = 1.25 }"
        return f'{{ provider = "{provider}", name = "m", base_url = "{url}", prices = {prices}{more} }}'

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
        assert self.malformed is None
