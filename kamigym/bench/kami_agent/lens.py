"""The one query that kami-agent makes of the lens, and the Unix socket on which it makes it."""

import contextlib
import json
import socket
import socketserver
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, Self

from kamigym.errors import ConfigError, KamiError
from kamigym.games.tools import Answer

ROSTER = "lens_roster"
_MAX_REQUEST_BYTES = 2**16


def _error(code: str, message: str) -> dict[str, Any]:
    return {"ok": False, "error": {"code": code, "message": message}}


def answer_query(request: Any, roster: Callable[[], Answer]) -> dict[str, Any]:
    if not isinstance(request, dict) or request.get("query") != "roster" or request.get("args"):
        return _error("BAD_ARGS", 'Only {"query": "roster"} is answered here. The other reads are tools.')
    if (answer := roster()).ok:
        return {"ok": True, **json.loads(answer.text)}
    code, _, message = answer.text.partition(": ")
    return _error(code, message) if code.isupper() else _error("INTERNAL", answer.text)


def _remove_if_stale(path: Path) -> None:
    with socket.socket(socket.AF_UNIX) as probe, contextlib.suppress(FileNotFoundError):
        try:
            probe.connect(str(path))
        except ConnectionRefusedError:
            path.unlink()


class LensSocket:
    def __init__(self, server: socketserver.BaseServer) -> None:
        self._server = server

    @classmethod
    @contextlib.contextmanager
    def bound(cls, path: Path) -> Iterator[Self]:
        if not hasattr(socket, "AF_UNIX"):
            raise ConfigError("This system has no Unix sockets. Leave out --lens-socket.")
        try:
            if path.is_socket():
                _remove_if_stale(path)
            server = socketserver.ThreadingUnixStreamServer(str(path), socketserver.BaseRequestHandler)
        except OSError as error:
            raise ConfigError(
                f"Cannot make the socket {path}: {error.strerror or error}. Give it a short, unused path."
            ) from None
        try:
            path.chmod(0o600)
            server.daemon_threads = True
            yield cls(server)
        finally:
            server.server_close()
            path.unlink(missing_ok=True)

    @contextlib.contextmanager
    def answering(self, roster: Callable[[], Answer]) -> Iterator[None]:
        class Handler(socketserver.StreamRequestHandler):
            def handle(self) -> None:
                with contextlib.suppress(OSError):  # the client has left
                    while line := self.rfile.readline(_MAX_REQUEST_BYTES):
                        self.wfile.write(json.dumps(_reply(line, roster)).encode() + b"\n")

        self._server.RequestHandlerClass = Handler
        threading.Thread(target=self._server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield
        finally:
            self._server.shutdown()


def _reply(line: bytes, roster: Callable[[], Answer]) -> dict[str, Any]:
    try:
        request = json.loads(line)
    except (ValueError, RecursionError):
        request = None
    try:
        reply = answer_query(request, roster)
    except KamiError as error:
        reply = _error("INTERNAL", str(error))
    return {"id": request.get("id") if isinstance(request, dict) else None, **reply}
