import gc
import http.client
import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

import pytest

from kamigym.chain.local import anvil as launcher
from kamigym.chain.local.anvil import Anvil, find_anvil
from kamigym.errors import ChainError, ConfigError

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")


def ask(url, method, *params):
    connection = http.client.HTTPConnection(url.removeprefix("http://"), timeout=20)
    request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
    connection.request("POST", "/", json.dumps(request), {"Content-Type": "application/json"})
    answer = json.load(connection.getresponse())
    connection.close()
    return answer["result"]


def status(pid):
    return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()


def alive(pid):
    try:
        return status(pid)[0] != "Z"
    except OSError:
        return False


def soon(condition):
    deadline = time.monotonic() + 10
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.02)
    return condition()


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    """The home folder and the temporary one, to see what is left there."""
    folder = tmp_path / "scratch"
    folder.mkdir()
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


@pytest.fixture
def owner():
    """Starts a Python that owns an anvil and then runs `code`. Gives the process and anvil's pid."""
    processes = []

    def start(code):
        script = f"import os, sys, time\nfrom kamigym.chain.local.anvil import Anvil\nnode = Anvil()\n{code}"
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        processes.append(subprocess.Popen([sys.executable, "-uc", script], start_new_session=True, **pipes))
        return processes[-1], int(processes[-1].stdout.readline())

    yield start
    for process in processes:
        process.kill()
        process.communicate()


def test_it_serves_with_its_flags_until_it_is_closed():
    with Anvil("--chain-id", "77", "--quiet") as first, Anvil() as second:
        assert ask(first.url, "eth_chainId") == hex(77)
        assert first.url != second.url
        assert first.running
        assert Path(f"/proc/{first.pid}/exe").resolve() == find_anvil().resolve()
    assert not first.running
    assert not alive(first.pid)
    first.close()


def test_it_ends_when_it_is_collected():
    pid = Anvil().pid
    gc.collect()
    assert not alive(pid)


def test_its_death_is_noticed():
    with Anvil() as node:
        os.kill(node.pid, signal.SIGKILL)
        assert soon(lambda: not node.running)


def test_a_failed_start_says_why_and_leaves_nothing(scratch):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(ConfigError, match=f"Port {port} is already in use"):
            Anvil(port=port)
    with pytest.raises(ChainError, match="unexpected argument '--no-such-flag'"):
        Anvil("--no-such-flag")
    with pytest.raises(ConfigError, match="65535"):
        Anvil(port=70_000)
    assert not list(scratch.iterdir())


def test_a_start_that_hangs_is_given_up(monkeypatch):
    monkeypatch.setattr(launcher, "START_TIMEOUT_S", 0.5)
    with socket.create_server(("127.0.0.1", 0)) as mute, pytest.raises(ChainError, match="did not listen"):
        Anvil("--fork-url", f"http://127.0.0.1:{mute.getsockname()[1]}")


def test_it_outlives_the_thread_that_started_it():
    nodes = []
    thread = threading.Thread(target=lambda: nodes.append(Anvil()))
    thread.start()
    thread.join()
    with nodes[0] as node:
        time.sleep(0.3)
        assert ask(node.url, "eth_blockNumber") == "0x0"


def test_much_output_does_not_block_it_and_old_states_leave_no_files(scratch):
    with Anvil() as node:
        ask(node.url, "anvil_mine", 1200)  # 150 KB of output, and more states than it keeps in memory
        assert soon(lambda: any(path.is_file() for path in scratch.rglob("*")))
    assert not list(scratch.iterdir())


def test_it_ends_with_a_killed_owner_whose_child_holds_the_pipes(owner, scratch):
    process, pid = owner("if os.fork(): print(node.pid)\nsys.stdin.read()")
    process.kill()
    assert soon(lambda: not alive(pid) and not list(scratch.iterdir()))


def test_it_ends_when_the_watchdog_is_killed_too(owner):
    process, pid = owner("print(node.pid); sys.stdin.read()")
    os.kill(int(status(pid)[1]), signal.SIGKILL)
    process.kill()
    assert soon(lambda: not alive(pid))


def test_a_forked_child_leaves_it_to_the_parent(owner):
    process, pid = owner("os.fork() or sys.exit()\nos.wait(); time.sleep(0.3); print(node.pid); input()")
    assert alive(pid)
    process.communicate("\n")
    assert not alive(pid)


def test_ctrl_c_lets_the_owner_finish_first(owner):
    process, pid = owner(
        "try: print(node.pid); time.sleep(60)\nexcept KeyboardInterrupt: time.sleep(0.3); print(node.running)"
    )
    os.killpg(process.pid, signal.SIGINT)
    assert process.communicate()[0] == "True\n"
    assert not alive(pid)


def test_the_search_passes_over_the_npm_launcher_and_explains_a_miss(tmp_path, monkeypatch):
    monkeypatch.delenv("KAMIGYM_ANVIL", raising=False)
    tools = Path(__file__).resolve().parents[2] / "node_modules" / ".bin"
    monkeypatch.chdir(tmp_path)
    native = find_anvil()
    assert native.read_bytes()[:4] == b"\x7fELF"

    monkeypatch.setattr(launcher, "_WATCHDOG", tmp_path / "watchdog.py")  # as if installed from a wheel
    monkeypatch.setenv("PATH", str(tools))
    assert find_anvil().samefile(native)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(ConfigError, match="npm install"):
        find_anvil()
    monkeypatch.setenv("KAMIGYM_ANVIL", str(native))
    assert find_anvil().samefile(native)
    monkeypatch.setenv("KAMIGYM_ANVIL", str(tmp_path / "absent"))
    with pytest.raises(ConfigError, match="KAMIGYM_ANVIL"):
        find_anvil()
