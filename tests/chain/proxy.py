"""A loopback proxy in front of a node, which can misbehave in each way that Yominet's does."""

import collections
import contextlib
import json
import random
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import requests

NOT_READY = (
    "jsonrpc readiness error: failed to load state at height {0}; historical version not ready: {0}: "
    "invalid height (latest height: {0}): invalid request"
)
BEHIND = "requested height is greater than the latest block height"
STALE = "account sequence mismatch, expected 8, got 7: incorrect account sequence"
STALE_NEWER = "tx nonce 7 is stale for sender init1abc (expected >= 8)"
PRUNED = "failed to load state at height {0}; version does not exist (latest height: {1})"
POOL_FULL = "pool reached max tx capacity"
SEND, RECEIPT = "eth_sendRawTransaction", "eth_getTransactionReceipt"
_BLOCK_ARGUMENT = {"eth_call": 1, "eth_getBalance": 1, "eth_getTransactionCount": 1, "eth_getCode": 1}
_BLOCK_ARGUMENT |= {"eth_getStorageAt": 2, "eth_getAccountInfo": 1}


class HangUp(Exception):
    """Close the connection without a reply."""


class Status(Exception):
    """Reply with this HTTP status."""


def error(text, code=-32000):
    return {"error": {"code": code, "message": text}}


def block_of(request):
    """The number of the block whose state it reads, if it names one."""
    place, parameters = _BLOCK_ARGUMENT.get(request["method"]), request.get("params") or []
    named = place is not None and place < len(parameters) and str(parameters[place]).startswith("0x")
    return int(parameters[place], 16) if named else None


class _Handler(BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm, wbufsize = "HTTP/1.1", True, -1

    def handle(self):
        with contextlib.suppress(ConnectionError):
            super().handle()

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        batch, status = body if isinstance(body, list) else [body], 200
        self.server.batches.append([request["method"] for request in batch])
        self.server.paths.add(self.path)
        try:
            replies = self.server.serve(batch)
            replies = [
                reply | {"jsonrpc": "2.0", "id": request["id"]}
                for request, reply in zip(batch, replies, strict=True)
            ]
            content = json.dumps(replies if isinstance(body, list) else replies[0]).encode()
        except HangUp:
            self.close_connection = True
            return
        except Status as refusal:
            status, content = refusal.args[0], f"refused {self.path}".encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass


class Proxy(ThreadingHTTPServer):
    """`rule(request)` may return a reply in place of the node's, or raise."""

    block_on_close = False

    def __init__(self, node_url):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url, self._node_url = f"http://127.0.0.1:{self.server_port}", node_url
        self.batches, self.paths, self.rule = [], set(), None
        self._sessions = threading.local()
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def forward(self, *batch):
        if not hasattr(self._sessions, "session"):
            self._sessions.session = requests.Session()
            self._sessions.session.trust_env = False
        numbered = [{"jsonrpc": "2.0", **request, "id": number} for number, request in enumerate(batch)]
        return (
            sorted(self._sessions.session.post(self._node_url, json=numbered).json(), key=lambda r: r["id"])
            if batch
            else []
        )

    def head(self):
        return int(self.forward({"method": "eth_blockNumber", "params": []})[0]["result"], 16)

    def serve(self, batch):
        return self.overridden(batch, self.rule or (lambda request: None))

    def overridden(self, batch, rule):
        ruled = [rule(request) for request in batch]
        passed = iter(
            self.forward(*(request for request, reply in zip(batch, ruled, strict=True) if not reply))
        )
        return [reply or next(passed) for reply in ruled]

    def count(self, method):
        return sum(batch.count(method) for batch in self.batches)


class Yominet(Proxy):
    """Fails a share of the requests, at random, and words reverts as Yominet does. `faults` counts them."""

    def __init__(self, node_url, seed=0, share=0.25):
        super().__init__(node_url)
        self.random, self.share, self.faults = random.Random(seed), share, collections.Counter()
        self._in_a_row = 0

    def serve(self, batch):
        methods = {request["method"] for request in batch}
        faults = [self.rate_limit, self.lost_request, self.lost_reply, self.lagging_replica, self.not_ready]
        if SEND in methods:
            faults += [self.lost_reply, self.stale_nonce, self.full_mempool, self.accepted_and_dropped] * 2
        if RECEIPT in methods:
            faults += [self.null_receipt] * 3
        if "eth_getLogs" in methods:
            faults += [self.empty_logs, self.short_logs, self.range_too_wide]
        if any(map(block_of, batch)):
            faults += [self.pruned]
        fails = self._in_a_row < 3 and self.random.random() < self.share
        self._in_a_row = (self._in_a_row + 1) * fails
        fault = self.random.choice(faults) if fails else super().serve
        self.faults[fault.__name__] += fails
        return [self._reworded(reply) for reply in fault(batch)]

    @staticmethod
    def _reworded(reply):
        text = reply.get("error", {}).get("message", "")
        if not text.startswith("execution reverted"):
            return reply
        reason = text.partition(": ")[2].removeprefix("revert: ")
        return error(
            f"revert: {reason}: Reverted"
            if reply["error"].get("data", "").startswith("0x08c379a0")
            else "Reverted"
        )

    def rate_limit(self, batch):
        raise Status(self.random.choice([429, 502, 503]))

    def lost_request(self, batch):
        raise HangUp

    def lost_reply(self, batch):
        self.forward(*batch)
        raise HangUp

    def not_ready(self, batch):
        return [error(NOT_READY.format(self.head()), 5)] * len(batch)

    def pruned(self, batch):
        return self.overridden(
            batch, lambda r: block_of(r) and error(PRUNED.format(block_of(r), block_of(r) + 90))
        )

    def stale_nonce(self, batch):
        """From a replica that has already run the transaction, or from one that is behind."""
        if self.random.random() < 0.5:
            self.forward(*batch)
        return [error(self.random.choice([STALE, STALE_NEWER]))]

    def full_mempool(self, batch):
        return [error(POOL_FULL)]

    def accepted_and_dropped(self, batch):
        return [{"result": "0x" + "00" * 32}]

    def null_receipt(self, batch):
        return self.overridden(batch, lambda request: request["method"] == RECEIPT and {"result": None})

    def empty_logs(self, batch):
        return self.overridden(batch, lambda request: request["method"] == "eth_getLogs" and {"result": []})

    def range_too_wide(self, batch):
        def rule(request):
            is_range = (
                request["method"] == "eth_getLogs"
                and len({*map(request["params"][0].get, ("fromBlock", "toBlock"))}) > 1
            )
            return is_range and error("block range exceeded 1000000")

        return self.overridden(batch, rule)

    def short_logs(self, batch):
        return self.lagging_replica(batch, lag=1)

    def lagging_replica(self, batch, lag=None):
        return self.replica_at(batch, max(2, self.head() - (lag or self.random.randint(1, 6))))

    def replica_at(self, batch, head):
        """It has neither the later blocks nor their receipts, and cuts a range of logs to its own head."""
        text = json.dumps(batch).replace('"latest"', f'"{head:#x}"').replace('"pending"', f'"{head:#x}"')

        def rule(request):
            if request["method"] == "eth_blockNumber":
                return {"result": hex(head)}
            if request["method"] == "eth_getBlockByNumber" and int(request["params"][0], 16) > head:
                return {"result": None}
            return (block_of(request) or 0) > head and error(BEHIND)

        replies = self.overridden(json.loads(text), rule)
        for request, reply in zip(batch, replies, strict=True):
            if request["method"] == "eth_getLogs" and "result" in reply:
                reply["result"] = [log for log in reply["result"] if int(log["blockNumber"], 16) <= head]
            if (
                request["method"] == RECEIPT
                and reply.get("result")
                and int(reply["result"]["blockNumber"], 16) > head
            ):
                reply["result"] = None
        return replies
