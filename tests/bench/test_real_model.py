"""Sessions with a real small model. Set KAMIGYM_TEST_MODEL, with transformers installed, to run this."""

import json
import os
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from tests.bench.runs import events, run

NAME = os.environ.get("KAMIGYM_TEST_MODEL")  # such as HuggingFaceTB/SmolLM2-135M-Instruct
pytestmark = pytest.mark.skipif(not NAME, reason="needs a model: set KAMIGYM_TEST_MODEL")
CALL_START = '{"name": "'


def reply_of(model, tokenizer, request):
    """So small a model calls no tool unless its answer is begun for it. What follows is all its own."""
    names = ", ".join(tool["function"]["name"] for tool in request["tools"])
    form = f'\nTools: {names}. Answer as {{"name": "get_status", "arguments": {{}}}}.'
    messages = [
        {
            "role": each["role"].replace("tool", "user"),
            "content": each.get("content") or json.dumps(each["tool_calls"][0]["function"]),
        }
        for each in request["messages"]
    ]
    messages[-1]["content"] += form
    prompt = tokenizer(
        tokenizer.apply_chat_template(messages, tokenize=False, add_generation_prompt=True) + CALL_START,
        return_tensors="pt",
    )
    size = prompt.input_ids.shape[1]
    tokens = model.generate(**prompt, max_new_tokens=request["max_tokens"], do_sample=False)[0, size:]
    name, _, rest = tokenizer.decode(tokens, skip_special_tokens=True).partition('"')
    function = {"name": name, "arguments": rest.partition('"arguments":')[2].partition("}")[0] + "}"}
    message = {"role": "assistant", "tool_calls": [{"id": "call", "type": "function", "function": function}]}
    return {
        "choices": [{"message": message}],
        "usage": {"prompt_tokens": size, "completion_tokens": len(tokens)},
    }


def test_a_real_model_completes_its_sessions(tmp_path):
    from transformers import AutoModelForCausalLM, AutoTokenizer

    model, tokenizer = AutoModelForCausalLM.from_pretrained(NAME).float(), AutoTokenizer.from_pretrained(NAME)

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps(reply_of(model, tokenizer, request)).encode())

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        served = f'provider = "openai-compatible", name = "small", base_url = "http://127.0.0.1:{server.server_port}/v1"'
        served += ", max_output_tokens = 24, prices = { input = 0.05, output = 0.2 }"
        result = run(
            tmp_path, f'days = 0.08\n[caps]\ntokens = 3000\n[[arms]]\nname = "a"\nmodel = {{ {served} }}'
        )
        server.shutdown()
    (arm,) = result.json["arms"]
    print(arm, *events(tmp_path / "run", "tool_call"), sep="\n")
    assert (arm["metering"], arm["sessions"], arm["endings"]) == ("metered", 2, {"t_max": 1})
