"""A loopback server that speaks the providers' wire formats, and is as strict as they are."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.bench import wire

TOO_LONG = "too long"
APIS = {
    "messages": wire.Anthropic(),
    "completions": wire.Chat(),
    "responses": wire.Responses(),
    "generateContent": wire.Gemini(),
}


class Cut(list):
    """The calls of a reply that reached its limit of tokens."""


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body, server = json.loads(self.rfile.read(int(self.headers["Content-Length"]))), self.server
        name = self.path.partition("?")[0].replace(":", "/").rpartition("/")[2]
        server.headers.append(str(self.headers))
        server.asked.append(name)
        status, answer = self._answer(APIS[name], body) if name in server.apis else (404, "Not Found")
        if isinstance(answer, str):
            kinds = {"type": "invalid_request_error", "status": "INVALID_ARGUMENT"} if status == 400 else {}
            answer = {"error": {"code": status, "message": answer} | kinds}
        server.served += [body] * (status == 200)
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("retry-after-ms", "1")
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())

    def _answer(self, api, body):
        try:
            turn = api.check(body, self.server.thinks)
            played = self.server.play(turn, body)
        except AssertionError as error:
            played, self.server.malformed = 400, (error, body)
        if isinstance(played, int):
            return played, f"No, {self.headers}"
        if played == TOO_LONG:
            return 400, api.too_long
        if isinstance(played, list):
            return 200, api.reply(played, turn, self.server.thinks, isinstance(played, Cut))
        return played

    def log_message(self, *_):
        pass


class Provider(ThreadingHTTPServer):
    """`play(turn, request)` returns a list of calls as pairs, `TOO_LONG`, a status, or (status, body)."""

    def __init__(self, play, thinks=False, apis=APIS):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.play, self.thinks, self.apis = play, thinks, apis
        self.served, self.headers, self.asked, self.malformed = [], [], [], None
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def url(self, provider):
        return f"http://127.0.0.1:{self.server_port}" + "/v1" * (provider not in ("anthropic", "google"))

    def model(self, provider="openai-compatible", more="", name="m"):
        prices = "{ input = 1, output = 5, cache_read = 0.1, cache_write = 1.25 }"
        place = f'base_url = "{self.url(provider)}"'
        return f'{{ provider = "{provider}", name = "{name}", {place}, prices = {prices}{more} }}'

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
        assert self.malformed is None, self.malformed
