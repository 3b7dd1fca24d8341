"""Finds and runs anvil, Foundry's local node."""

import contextlib
import json
import os
import platform
import shutil
import subprocess
import sys
import tempfile
import threading
import weakref
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from kamigym.children import keyless_variables
from kamigym.errors import ChainError, ConfigError

START_TIMEOUT_S = 120
_WATCHDOG = Path(__file__).resolve().with_name("watchdog.py")
_QUIET_FLAGS = ("-q", "--quiet", "--silent")


def find_anvil() -> Path:
    """The native binary: from KAMIGYM_ANVIL, else from npm's package, else from PATH."""
    if chosen := os.environ.get("KAMIGYM_ANVIL"):
        if found := _program(chosen):
            return found
        raise ConfigError(f"KAMIGYM_ANVIL is {chosen!r}, which is no anvil binary. Correct or unset it.")
    if found := _from_npm([Path.cwd(), *Path.cwd().parents, *_WATCHDOG.parents]) or _program("anvil"):
        return found
    raise ConfigError(
        "This needs anvil, Foundry's local node. Run `npm install @foundry-rs/anvil@1.7.1` in this folder, "
        "or install Foundry (https://getfoundry.sh), or set KAMIGYM_ANVIL to the binary."
    )


def _program(name: str) -> Path | None:
    """npm's launcher gives way to its binary, because killing the launcher leaves that running."""
    found = shutil.which(name)
    if found is None:
        return None
    path = Path(found).resolve()
    return _from_npm(path.parents) if path.suffix.lower() in (".mjs", ".cmd") else path


def _from_npm(folders: Iterable[Path]) -> Path | None:
    processor = "arm64" if platform.machine().lower() in ("arm64", "aarch64") else "amd64"
    binary = Path(f"anvil-{sys.platform}-{processor}", "bin", "anvil.exe" if os.name == "nt" else "anvil")
    scope = Path("node_modules", "@foundry-rs")
    for folder in folders:
        for packages in (folder / scope, folder / scope / "anvil" / scope):
            if os.access(packages / binary, os.X_OK):
                return packages / binary
    return None


class Anvil(contextlib.AbstractContextManager["Anvil"]):
    """An anvil on 127.0.0.1 that ends with this object or this process, however that ends.

    `flags` are anvil's own. Port 0 takes a free port.
    """

    def __init__(self, *flags: str, port: int = 0) -> None:
        if not 0 <= port < 2**16:
            raise ConfigError(f"port must be from 0 to 65535, not {port}.")
        command = [str(find_anvil()), "--host", "127.0.0.1", "--port", str(port)]
        command += [flag for flag in flags if flag not in _QUIET_FLAGS]  # its output tells the port
        folder = tempfile.mkdtemp(prefix="kamigym-anvil-")
        self._watchdog = subprocess.Popen(
            [sys.executable, "-I", "-S", _WATCHDOG, str(os.getpid()), folder, *command],
            env=keyless_variables(),
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,  # out of reach of the terminal's Ctrl-C
        )
        self._stop = weakref.finalize(self, _stop, self._watchdog, folder, os.getpid())
        try:
            started = self._await_start(port)
        except BaseException:
            self.close()
            raise
        self.pid: int = started["pid"]
        self.url = f"http://127.0.0.1:{started['port']}"

    def _await_start(self, port: int) -> dict[str, Any]:
        assert self._watchdog.stdout
        patience = threading.Timer(START_TIMEOUT_S, self._watchdog.terminate)
        patience.start()
        try:
            message = json.loads(self._watchdog.stdout.readline() or '{"error": ""}')
        finally:
            patience.cancel()
        if "error" not in message:
            return message
        if "already in use" in message["error"] or "os error 10048" in message["error"]:
            raise ConfigError(f"Port {port} is already in use. Choose another, or 0 for any free one.")
        silence = f"it ended without a word, or did not listen within {START_TIMEOUT_S} s."
        raise ChainError(f"anvil did not start: {message['error'] or silence}")

    @property
    def running(self) -> bool:
        return self._stop.alive and self._watchdog.poll() is None

    def close(self) -> None:
        """Returns once anvil has ended and its files are gone."""
        self._stop()

    def __exit__(self, *_: object) -> None:
        self.close()


def _stop(watchdog: "subprocess.Popen[bytes]", folder: str, owner: int) -> None:
    if os.getpid() != owner:  # a forked child has a copy of the object, but the node is its parent's
        return
    with contextlib.suppress(OSError):
        watchdog.communicate(b"x")
    shutil.rmtree(folder, ignore_errors=True)  # in case the watchdog was killed
