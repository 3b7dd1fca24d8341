"""A reader who does what one page says, in its order, in an empty folder.

No address in a page is contacted: a devnet stands in for each chain, and a local server for each model.
"""

import configparser
import contextlib
import functools
import gzip
import io
import json
import re
import runpy
import signal
import subprocess
import sys
import threading
import time
import tomllib
from http.server import ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import gymnasium as gym

from kamigym.bench import launch
from kamigym.bench.kami_agent.process import PYTHON_VARIABLE
from kamigym.bench.manifest import load_manifest
from kamigym.chain.rpc.client import Rpc
from kamigym.chain.rpc.networks import YOMINET
from kamigym.cli import devnet
from kamigym.evaluation import live_log
from kamigym.transactions import StartHarvest
from kamigym.world.cells import to_cells
from kamigym.world.cells.ruleset import describe_ruleset
from kamigym.world.rules.ruleset import bundled_ruleset
from tests.bench import stand_in
from tests.bench.provider import Provider
from tests.docs.pages import ROOT, Snippet
from tests.docs.programs import run_script
from tests.support import ID, command, scenario_file

# Appended to a command to make it short. The last of two equal flags wins.
_SHORTER = {
    "train": "--steps 1 --episodes 1 --horizon-days 0.1",
    "eval": "--episodes 1 --horizon-days 0.1",
    "watch": "--steps 3",
    "doctor": "--episodes 1 --horizon-days 0.1",
    "play": "--days 0.001",
    "history": "--episodes 3 --horizon-days 1",
    "run": "--quick --jobs 1",
    "benchmark": "--suite drift-short-v1 --lives 1 --jobs 1",
    "live": "--horizon-days 0.0007",
    "examples/learn_from_dataset.py": "--updates 300",
}
_NEEDS_CHAIN = re.compile(
    r"KamiBench-Live|--backend live|kamigym (doctor|snapshot|audit|play|wind-up)|\b(URL|ADDRESS)\b"
)
_MCP_GREETING = {
    "protocolVersion": "2025-06-18",
    "capabilities": {},
    "clientInfo": {"name": "a", "version": "1"},
}


def _shorter(words):
    return words + [flag for key in _SHORTER if key in words for flag in _SHORTER[key].split()]


def _sleep_all_day(turn, request):
    return [("set_next_wake", {"minutes": 1440}), ("end_session", {})] if turn == 0 else []


class Reader(contextlib.ExitStack):
    def __init__(self, monkeypatch, start_net):
        super().__init__()
        self._monkeypatch, self._start_net = monkeypatch, start_net
        self._printed, self._is_exact, self._has_toy = "", False, False
        monkeypatch.setenv("MINARI_DATASETS_PATH", str(Path.cwd() / "minari"))
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        monkeypatch.setattr(launch, "QUICK_SEEDS", 1)
        monkeypatch.setitem(launch.QUICK_DAYS, "sim", 0.2)
        self.provider = self.enter_context(Provider(_sleep_all_day))
        self._models_url = f"http://127.0.0.1:{self.provider.server_port}"
        for name, path in (("ANTHROPIC", ""), ("OPENAI", "/v1")):
            monkeypatch.setenv(f"{name}_BASE_URL", self._models_url + path)
            monkeypatch.setenv(f"{name}_API_KEY", "not-a-key")

    @functools.cached_property
    def net(self):
        """With the variables that `kamigym devnet` prints, and a kami of the player's that could stop."""
        net = self._start_net(scenario_file(Path.cwd(), "[[rivals]]\nkamis = 2"), spaces="v1")
        self._monkeypatch.setenv("KAMIGYM_RPC_URL", net.url)
        self._monkeypatch.setenv("KAMIGYM_WORLD", net.devnet.world)
        self._monkeypatch.setattr(live_log, "time", SimpleNamespace(sleep=net.sleep, strftime=time.strftime))
        net.play(0, StartHarvest(10, net.node))
        return net

    @functools.cached_property
    def _kami_agent(self):
        return stand_in.install(Path.cwd() / "kami-agent")

    def follow(self, snippet):
        if snippet.kind == "text":
            return self._check_output(snippet.text)
        assert "://" not in re.sub(r"--base-url \S+", "", snippet.text), "No local server stands in for this."
        if _NEEDS_CHAIN.search(snippet.text):
            self.net.pass_time(600)
        with mock.patch.dict("os.environ", snippet.variables if snippet.language == "sh" else {}):
            return getattr(self, f"_{snippet.kind}")(snippet)

    def _check_output(self, shown):
        """A command was shortened, so its figures differ, and some of its lines are missing."""
        if self._is_exact:
            assert shown == self._printed
        else:
            words = set(re.findall(r"(?<![\w/.-])[A-Za-z]{4,}(?![\w/-])", shown))
            missing = {word for word in words if word not in self._printed}
            assert len(missing) < len(words) / 2, (missing, self._printed)
        self._printed = ""

    def _saved(self, snippet):
        """A block whose first line names a file is that file, for the commands after it."""
        if not (named := re.match(r"# (\w+\.(py|toml))\n", snippet.text)):
            return None
        Path(named[1]).write_text(snippet.text, "utf-8")
        self.callback(sys.modules.pop, Path(named[1]).stem, None)
        return named[1]

    def _python(self, snippet):
        self._saved(snippet)
        sent_before = self.net.nonce() if "KamiBench-Live" in snippet.text else None
        with contextlib.redirect_stdout(io.StringIO()) as out:
            exec(snippet.text, {"__name__": "__main__"})
        self._printed, self._is_exact = out.getvalue(), True
        assert sent_before is None or self.net.nonce() > sent_before

    def _toml(self, snippet):
        name = self._saved(snippet) or "block.toml"
        Path(name).write_text(snippet.text, "utf-8")
        if "arms" not in tomllib.loads(snippet.text):
            env = gym.make(ID, scenario=name)
            env.reset(seed=0)
            assert env.step(0)[4]["status"] == "waited"
        elif name == "block.toml":
            manifest = snippet.text if re.search("(?m)^days", snippet.text) else f"days = 0.3\n{snippet.text}"
            Path(name).write_text(manifest, "utf-8")
            self._run_in_process(["run", name, "--out", f"run-{load_manifest(Path(name)).arms[0].name}"])

    def _json(self, snippet):
        (server,) = json.loads(snippet.text)["mcpServers"].values()
        assert server["command"] == "kamigym"
        self._serve_mcp(server["args"])

    def _ini(self, snippet):
        """A systemd unit."""
        unit = configparser.ConfigParser(interpolation=None)
        unit.read_string(snippet.text)
        self._kamigym(Snippet("sh", unit["Service"]["ExecStart"]))

    def _examples(self, snippet):
        _, script, *arguments = _shorter(snippet.words)
        if script.endswith("toy_model.py"):
            self._serve_toy(runpy.run_path(str(ROOT / script))["ChatHandler"])
        else:
            assert float(run_script(ROOT / script, *arguments).split()[-1]) > 0

    def _serve_toy(self, handler):
        """On a free port. The page's commands then play in full, since it reads what they have written."""
        server = self.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), handler))
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        self.callback(server.shutdown)
        self._models_url, self._has_toy = f"http://127.0.0.1:{server.server_port}", True

    def _kamigym(self, snippet):
        words = [self._filled(word) for word in snippet.words[1:]]
        if {"kami-agent", "kamibench"} & {*words} and words[0] in ("run", "benchmark"):
            self._monkeypatch.setenv(PYTHON_VARIABLE, str(self._kami_agent / "python"))
            words = [re.sub("^anthropic:.*", "openai:gpt-6-astra", word) for word in words]  # its one API
        if words[0] == "mcp" and "--help" not in words:
            self._serve_mcp(words)
        elif words[0] == "devnet" and "--help" not in words:
            self._run_devnet(words)
        elif "yominet" in words:
            with self._posing_as_yominet():
                self._run_in_process(words)
        else:
            self._run_in_process(words)

    def _filled(self, word):
        if word.startswith("examples/"):
            return str(ROOT / word)
        if "://" in word:
            return f"{self._models_url}/v1"
        values = {
            "URL": lambda: self.net.url,
            "ADDRESS": lambda: self.net.player["owner"],
            "TRACE": _recording,
        }
        return values[word]() if re.fullmatch("[A-Z_]{2,}", word) else word

    def _run_in_process(self, words):
        served = len(self.provider.served)
        is_toy = self._has_toy and "--base-url" in words
        result = command(*[*words, "--jobs", "1"] if is_toy else _shorter(words))
        self._printed, self._is_exact = self._printed + result.out + result.err, False
        assert (result.code, bool(result.out or "play" in words)) == (0, True), result.out + result.err
        assert is_toy or "--model" not in words or "--dry-run" in words or len(self.provider.served) > served
        return result

    def _run_devnet(self, words):
        """It runs until Ctrl-C, which comes once it has answered at the address that it printed."""

        def look_and_interrupt(_):
            url = re.search(r"KAMIGYM_RPC_URL=(\S+)", sys.stdout.getvalue())[1]
            assert int(Rpc(url).ask("eth_chainId"), 16) == 31_337
            raise KeyboardInterrupt

        self._monkeypatch.setattr(devnet, "time", SimpleNamespace(sleep=look_and_interrupt))
        self.callback(signal.signal, signal.SIGTERM, signal.getsignal(signal.SIGTERM))
        assert self._run_in_process(words).out.count("export ") == 3

    @contextlib.contextmanager
    def _posing_as_yominet(self):
        own_id = int(self.net.rpc.ask("eth_chainId"), 16)
        self.net.rpc.ask("anvil_setChainId", YOMINET.chain_id)
        yield
        self.net.rpc.ask("anvil_setChainId", own_id)

    def _serve_mcp(self, words):
        """On real pipes, so in a process of its own."""
        status, shown = "lens_party" if "kami-harness" in words else "get_status", "resting"
        if "kamibench" in words:  # it begins with no account
            status, shown = "lens_market", "kamiindex"
        messages = [
            {"id": 1, "method": "initialize", "params": _MCP_GREETING},
            {"method": "notifications/initialized"},
            {"id": 2, "method": "tools/call", "params": {"name": status, "arguments": {}}},
        ]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen([sys.executable, "-m", "kamigym", *words], **pipes) as server:
            for message in messages:
                print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)
                answer = json.loads(server.stdout.readline()) if "id" in message else None
        assert (server.returncode, shown in answer["result"]["content"][0]["text"].lower()) == (0, True)


def _recording():
    """An excerpt, beside a genesis that has only the bundled rules."""
    cells = to_cells.encode(describe_ruleset(bundled_ruleset())).items()
    rows = (
        {"component": f"component.{component}", "entity": hex(entity), "value": f"0x{value.hex()}"}
        for (component, entity), (value, _) in cells
    )
    Path("genesis.jsonl.gz").write_bytes(gzip.compress("\n".join(map(json.dumps, rows)).encode(), 1))
    Path("trace.jsonl.gz").write_bytes((ROOT / "tests/replay/excerpts/combat-1.jsonl.gz").read_bytes())
    return "trace.jsonl.gz"
