"""A stand-in for a language model's server, on this machine. It costs nothing, and follows a fixed script.

It speaks enough of OpenAI's Chat Completions to try an experiment with `--model openai-compatible:toy`.
"""

import argparse
import json
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

PARTY = {"kamis": list(range(1, 11))}


def play(messages: list[dict[str, Any]]) -> tuple[str, list[tuple[str, dict[str, Any]]]]:
    """What it says next, and which tools it calls. `messages` is the session so far."""
    answers = [message["content"] for message in messages if message["role"] == "tool"]
    if not answers:
        return "I will read my notes.", [("workspace_read", {"path": "notes.md"})]
    if "The party is out" in answers[0]:
        tool, note, minutes = "harvest_stop", "The party is resting.", 480
    else:
        tool, note, minutes = "harvest_start", "The party is out.", 480
    return f"I will call {tool}, and sleep.", [
        (tool, PARTY),
        ("workspace_write", {"path": "notes.md", "content": note}),
        ("set_next_wake", {"minutes": minutes}),
        ("end_session", {}),
    ]


class ChatHandler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        request = self.rfile.read(int(self.headers["Content-Length"]))
        messages = json.loads(request)["messages"]
        text, calls = play(messages)
        functions = [{"name": name, "arguments": json.dumps(arguments)} for name, arguments in calls]
        tool_calls = [
            {"id": f"call-{len(messages)}-{number}", "type": "function", "function": function}
            for number, function in enumerate(functions)
        ]
        message = {"role": "assistant", "content": text, "tool_calls": tool_calls}
        read, written = len(request) // 4, len(json.dumps(message)) // 4  # four characters make a token
        reply = {
            **{"id": "toy", "object": "chat.completion", "created": 0, "model": "toy"},
            "choices": [{"index": 0, "message": message, "finish_reason": "tool_calls"}],
            "usage": {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written},
        }
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    def log_message(self, *_: Any) -> None:
        pass


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--port", type=int, default=8080)
    with ThreadingHTTPServer(("127.0.0.1", parser.parse_args().port), ChatHandler) as server:
        print(f"Serving http://127.0.0.1:{server.server_port}/v1 until Ctrl-C.", flush=True)
        server.serve_forever()
