"""A loopback relay between a forking anvil and its origin.

It keeps the origin's URL off anvil's command line, retries as our own reads do, and sees when the
origin has dropped the fork's block, which anvil would only report as a transaction that never mines.
"""

import contextlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from kamigym.chain.rpc.client import Rpc
from kamigym.chain.rpc.faults import Fault, NodeError
from kamigym.errors import ChainError

_READS = ("eth_get", "eth_call", "eth_chainId", "eth_blockNumber", "eth_gasPrice", "eth_feeHistory")
_STATE_READS = {"eth_getStorageAt", "eth_getCode", "eth_getBalance", "eth_getTransactionCount"}
_NO_SUCH_METHOD, _SERVER_ERROR = -32601, -32000


class _Handler(BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm, wbufsize = "HTTP/1.1", True, -1
    server: "Relay"

    def handle(self) -> None:
        self._rpc = Rpc(self.server.origin_url)
        with contextlib.closing(self._rpc), contextlib.suppress(ConnectionError):
            super().handle()

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        reply = json.dumps(
            [*map(self._reply, request)] if isinstance(request, list) else self._reply(request)
        ).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply)

    def _reply(self, request: dict[str, Any]) -> dict[str, Any]:
        reply, method = {"jsonrpc": "2.0", "id": request.get("id")}, request["method"]
        if not method.startswith(_READS):
            return reply | {"error": {"code": _NO_SUCH_METHOD, "message": "method not found"}}
        try:
            return reply | {"result": self._rpc.ask(method, *request.get("params") or ())}
        except ChainError as error:
            if method in _STATE_READS:
                self.server.failure = (
                    error if isinstance(error, NodeError) else NodeError(str(error), Fault.NO_ANSWER)
                )
                self.server.on_failure()
            return reply | {"error": {"code": _SERVER_ERROR, "message": str(error)}}

    def log_message(self, *_: Any) -> None:
        pass


class Relay(ThreadingHTTPServer):
    """It passes on reads only."""

    block_on_close = False

    def __init__(self, origin_url: str) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.origin_url, self.url = origin_url, f"http://127.0.0.1:{self.server_port}"
        self.failure: NodeError | None = None
        self.on_failure: Any = lambda: None
        threading.Thread(target=self.serve_forever, args=(0.05,), name="kamigym-relay", daemon=True).start()

    def close(self) -> None:
        self.shutdown()
        self.server_close()
