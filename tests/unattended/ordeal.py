"""`kamigym play` on a fast chain, through every kind of fault, and what must hold at the end."""

import base64
import contextlib
import itertools
import json
import pickle
import random
import resource
import socket
import sqlite3
import subprocess
import sys
import threading
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import psutil

import kamigym
from kamigym.bench.audit.claims import Claims
from kamigym.bench.audit.verdict import audit
from kamigym.care.hands import harvesting
from kamigym.chain.rpc.target import Target
from kamigym.children import keyless_variables
from kamigym.units import DAY_S, GAS_PRICE_WEI
from tests.unattended.fast_chain import FailingNode, FastChain, OtherChain

ROOT = Path(__file__).resolve().parents[2]
ALERTS = {"outage": "outage", "halt": "stale_head", "fee": "fee", "disk": "disk", "upgrade": "rule_change"}
"""By fault. One node that is frozen or down is no standstill, and must raise none."""


class Fault(NamedTuple):
    day: float
    kind: str
    hours: float = 0


SHORT = {
    "days": 1.5,
    "kamis": 12,
    "gas_eth": 0.0006,
    "look_s": 3600,
    "faults": [
        Fault(0.05, "frozen", 2),
        Fault(0.2, "upgrade"),
        Fault(0.3, "fee", 2),
        Fault(0.6, "outage", 8),
        Fault(1.1, "disk", 2),
        Fault(1.3, "halt", 2),
    ],
    "kill_days": [0],
}


class Ordeal(contextlib.ExitStack):
    def __init__(self, folder, *, days, kamis, gas_eth, faults, kill_days, look_s, seed=0):
        super().__init__()
        scenario = kamigym.Scenario.load("district").replace(
            party={"kamis": kamis}, money={"operator_eth": gas_eth}
        )
        self.chain = chain = self.enter_context(FastChain(scenario, seed))
        self.nodes = [self.enter_context(FailingNode(chain.url)) for _ in range(2)]
        self.other_chain = self.enter_context(OtherChain(chain.url))
        self.folder, self.days, self.faults, self._look_s = folder, days, faults, look_s
        self.first_block, self.started_at = chain.head() + 1, chain.catch_up()
        self.now, self._random, self._kill_days = float(self.started_at), random.Random(seed), list(kill_days)
        self._changes = sorted(
            (self.started_at + fault.day * DAY_S + 3600 * fault.hours * ends, ends, fault.kind)
            for fault in faults
            for ends in (False, True)
        )
        self.log, self.nonces, self.kills, self.result, self._is_halted = [], [], 0, {}, False
        self.times_s = defaultdict(lambda: defaultdict(list))
        self.memory_bytes = {}

    @property
    def day(self):
        return (self.now - self.started_at) / DAY_S

    @property
    def alerts(self):
        """As the command of --on-alert got them."""
        return [json.loads(line) for line in self.log if line.startswith('{"kind"')]

    def _change(self, kind, ends):
        node = self._node_in_use()
        if kind in ("outage", "one down"):
            for number, each in enumerate(self.nodes if kind == "outage" else [node]):
                each.go_down(hangs_up=number > 0)
        elif kind == "frozen":
            node.frozen_at = self.chain.head()
        elif kind == "halt":
            self._is_halted = not ends
            for each in self.nodes:
                each.frozen_at = self.chain.head()
        elif kind == "fee":
            self.chain.base_fee_wei = 2 * GAS_PRICE_WEI * (not ends)
        elif kind == "disk":  # no write to any file succeeds, as on a full disk
            limit = resource.RLIM_INFINITY if ends else 0
            for process in (psutil.Process(self._play.pid), *psutil.Process(self._play.pid).children()):
                process.rlimit(resource.RLIMIT_FSIZE, (limit, resource.RLIM_INFINITY))
        elif not ends:
            self.chain.redeploy("system.harvest.stop")
        for each in self.nodes if ends else ():
            each.recover()

    def _node_in_use(self):
        url = json.loads((self.folder / "status.json").read_text()).get("node")
        return next((node for node in self.nodes if node.url == url), self.nodes[0])

    def _pass(self, seconds):
        until = max(self.now, self.chain.catch_up() if seconds >= 1 else 0) + seconds
        while self._changes and self._changes[0][0] <= until:
            at, ends, kind = self._changes.pop(0)
            self._change(kind, ends)
            if not ends:  # so that a short one is not jumped over
                until = max(at, self.now + 1)
        if seconds >= 1 and not self._is_halted:
            self.chain.run_until(int(until))
        self.now = until

    def _kill(self):
        self._play.kill()
        self._play.wait()
        self.kills += 1

    def _plan_kill(self):
        """In turn just after a transaction has left, just before, and in a sleep."""
        del self._kill_days[0]
        ways = [lambda forward: (forward(), self._kill()), lambda forward: self._kill(), None]
        way = None if all(node.failure for node in self.nodes) else ways[self.kills % 3]
        for node in self.nodes:
            node.around_send = way
        if not way:
            self._kill()

    def _answer(self, message):
        if "decision" in message:
            self.nonces.append(self.chain.nonce())
            return
        for name, seconds in message.get("times_s", {}).items():
            self.times_s[name][int(self.day)] += seconds
        self.memory_bytes[int(self.day)] = self._play.pid, psutil.Process(self._play.pid).memory_info().rss
        self._pass(message["sleep"])
        if (
            self._kill_days
            and self._kill_days[0] <= self.day
            and not any(node.around_send for node in self.nodes)
        ):
            self._plan_kill()

    def _play_once(self):
        urls = [f"--rpc-url={node.url}" for node in (self.nodes[0], self.other_chain, self.nodes[1])]
        flags = (
            f"--days {self.days} --spaces v1 --journal journal --status-file "
            "status.json --on-alert cat --json"
        )
        caps = f"--wei-per-run {10**18} --musu-per-run {10**9} --musu-per-day {10**6}"
        variables = {"KAMIGYM_OPERATOR_KEY": self.chain.player["operator_key"], "PYTHONPATH": str(ROOT)}
        ours, theirs = socket.socketpair()
        command = [
            sys.executable,
            Path(__file__).with_name("fast_play.py"),
            str(theirs.fileno()),
            str(self._look_s),
        ]
        command += [
            "play",
            "--agent",
            "tests.unattended.agents:Careless",
            *urls,
            *flags.split(),
            *caps.split(),
        ]
        inherited = {
            name: value for name, value in keyless_variables().items() if not name.startswith("KAMIGYM_")
        }
        pipes = {
            "stdout": subprocess.PIPE,
            "stderr": subprocess.PIPE,
            "text": True,
            "pass_fds": [theirs.fileno()],
        }
        with theirs:
            self._play = subprocess.Popen(command, cwd=self.folder, env=inherited | variables, **pipes)
        reading = threading.Thread(target=lambda: [self.log.append(line) for line in self._play.stderr])
        reading.start()
        try:
            with ours, contextlib.suppress(ConnectionError, psutil.NoSuchProcess):
                for line in ours.makefile():
                    self._answer(json.loads(line))
                    ours.sendall(f"{self.now}\n".encode())
            out = self._play.stdout.read()
            self._play.wait()
        finally:
            self._play.kill()
            reading.join()
        for node in self.nodes if self._play.returncode < 0 else ():
            node.around_send = None
        return out

    def run(self):
        while not (out := self._play_once()):
            assert self._play.returncode == -9, "".join(self.log[-40:])
            self._pass(self._random.uniform(10, 1800))
        self.result = json.loads(out.splitlines()[-1]) | {"code": self._play.returncode}
        self.chain.catch_up()
        claims, target = Claims.of_journal(self.folder / "journal"), Target(rpc_url=self.chain.url)
        self.audit = audit(target, self.first_block, None, claims)

    def _is_alerted(self, fault):
        start = self.started_at + fault.day * DAY_S
        end = start + 3600 * fault.hours + 2 * self._look_s
        kinds = {alert["kind"] for alert in self.alerts if start - 1 <= alert["time"] <= end}
        return ALERTS[fault.kind] in kinds if fault.kind in ALERTS else not kinds & {"outage", "stale_head"}

    def remembered_decisions(self):
        (path,) = self.folder.glob("journal.memory-*.json")
        return pickle.loads(base64.b64decode(json.loads(path.read_text())["state"])).decisions

    def checks(self):
        statement, sent, found = self.result["statement"], self.result["sent"], self.audit
        with contextlib.closing(sqlite3.connect(self.folder / "journal")) as journal:
            landed = journal.execute("SELECT nonce FROM transactions WHERE block ORDER BY nonce").fetchall()
            claimed_wei = json.loads(
                journal.execute("SELECT json FROM facts WHERE name = 'books'").fetchone()[0]
            )["ether"]["claimed_wei"]
        nonces = [0, *self.nonces, self.chain.nonce()]
        terms = "gas_wei", "realised_earnings_wei", "transfers_wei"
        wallet_wei = statement["seed_wei"] + claimed_wei - statement["gas_wei"]
        return {
            "it ended by itself, after its days": (self.result["code"], self.day >= self.days) == (0, True),
            "no decision sent two transactions": max(b - a for a, b in itertools.pairwise(nonces)) == 1,
            "the journal has each transaction once": [n for (n,) in landed] == list(range(nonces[-1])),
            "the audit finds no difference": found["differences"] == [],
            "the books equal the audit": all(statement[term] == found[term] for term in terms),
            "the books equal the wallet": wallet_wei == self.chain.balance_wei(),
            "earnings have paid for the gas": statement["realised_earnings_wei"] > statement["gas_wei"]
            and statement["transfers_wei"] == 0 < claimed_wei,
            "each standstill raised an alert, and no other fault": all(map(self._is_alerted, self.faults)),
            "the keeper has acted": sent["keeper"]["transactions"] > 0,
            "the other chain was never followed": self.other_chain.calls == 0,
            "no kami is left out": (self.result["harvesting"], harvesting(self.chain.mirror.world))
            == (0, []),
        }
