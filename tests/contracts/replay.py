"""Sends a recording's transactions to a devnet, and compares what they do with what was recorded."""

import gzip
import json
import time
from collections import Counter, defaultdict
from dataclasses import dataclass, field

from kamigym.ecs import ids
from kamigym.ecs.cells import REVERSE_LOOKUPS, Cells
from kamigym.ecs.values import word
from kamigym.replay.recording import Play, read_recording
from kamigym.replay.statistics import Statistics
from kamigym.transactions.calldata import UnknownCallError, from_calldata
from kamigym.world.rules.catalog import bundled_catalog
from tests.contracts.support import ARTIFACT, Devnet, address, gas_limit, unhex

NO_LOOT_BOXES = "Devnet: loot boxes are not supported"
SCORE_EPOCH = ids.hashed("is.config", "SCORE_EPOCH")


@dataclass
class Report:
    counts: Counter = field(default_factory=Counter)
    mismatches: list = field(default_factory=list)
    gas: defaultdict = field(default_factory=lambda: defaultdict(list))
    """By kind of transaction: the gas used and the limit, of each success."""
    sending_s: float = 0


def recorded_events(path):
    """By line number. Excerpts have none."""
    lines = map(json.loads, gzip.decompress(path.read_bytes()).splitlines())
    return {
        number: [(ids.hashed(name), unhex(fields)) for name, fields in line.get("events", [])]
        for number, line in enumerate(lines, 1)
        if "gas_used" in line
    }


class Unwritten(Statistics):
    """The devnet writes no counters, not even those that quests read."""

    def __init__(self, catalog):
        super().__init__(catalog)
        self._counters |= {mark[1:] for mark in catalog.clauses.marks if mark.kind == "COUNTER"}


class Replay:
    """`self.cells` is the recorded state."""

    def __init__(self, devnet, genesis, events):
        self.devnet, self.events, self.report = devnet.load(genesis), events, Report()
        self.cells, self.statistics = Cells(genesis), Unwritten(bundled_catalog())
        self.accounts, self.taxers, self.written, self.lists = {}, set(), set(), set()
        self.learn_holders(genesis, devnet.now)

    def run(self, lines):
        pending = []
        for line in lines:
            if transaction := self.supported(line):
                self.apply(pending)
                self.learn_holders(pending + line.writes, line.timestamp)
                pending = [] if self.compare(line, transaction) else list(line.writes)
            else:
                self.report.counts["applied"] += 1
                pending += line.writes
        self.apply(pending)
        self.learn_holders(pending, self.devnet.now)
        self.read_back()
        return self.report

    def supported(self, line):
        try:
            is_served = isinstance(line, Play) and line.system in ARTIFACT["systems"]
            return is_served and from_calldata(line.system, line.calldata)
        except UnknownCallError:
            return None

    def learn_holders(self, writes, now):
        for name, entity, content in writes:
            if name == "index.account" and content:
                self.accounts[entity] = int.from_bytes(content)
            if name == "id.target" and content:
                self.taxers.add(int.from_bytes(content))
        self.statistics.cover(self.accounts, self.taxers, self.cells.get("value", SCORE_EPOCH), now)

    def is_state(self, key):
        return key[0] == "Time.Last" or key not in self.statistics

    def note(self, writes):
        for name, entity, content in writes:
            self.cells.write(name, entity, content)
            self.written.add((name, entity))
            if name in REVERSE_LOOKUPS and content:
                self.lists.add((name, int.from_bytes(content)))

    def apply(self, writes):
        if writes:
            self.devnet.write(writes)
            self.note(writes)

    def expect(self, where, what, ours, recorded):
        if ours != recorded:
            self.report.mismatches.append(f"{where}: {what} is {ours!r}, but was recorded as {recorded!r}")

    def compare(self, play, transaction):
        """False if the devnet declares that it cannot do this."""
        devnet, counts, where = self.devnet, self.report.counts, f"line {play.line}, {transaction}"
        devnet.now, limit, began = play.timestamp, gas_limit(transaction), time.perf_counter()
        outcome = devnet.send(address(play.sender), devnet.address_of(play.system), play.calldata, limit)
        self.report.sending_s += time.perf_counter() - began
        if outcome.revert == NO_LOOT_BOXES and any(name == "block.reveal" for name, *_ in play.writes):
            counts["loot boxes"] += 1
            return False
        counts["succeeded" if play.succeeded else "reverted"] += 1
        self.expect(where, "the revert", outcome.revert, None if play.succeeded else play.revert)
        if outcome.revert is None:
            self.report.gas[type(transaction).__name__].append((outcome.gas, limit))
        if play.line in self.events:
            counts["events"] += len(outcome.events)
            self.expect(where, "the events", [event[::2] for event in outcome.events], self.events[play.line])

        logged = {(name, entity): content for name, entity, content in outcome.writes}
        keys = [key for key in {*logged, *(write[:2] for write in play.writes)} if self.is_state(key)]
        before = {key: self.cells.raw(*key) for key in keys}
        self.note(play.writes)
        counts["cells"] += len(keys)
        for key in keys:
            self.expect(where, key, logged.get(key, before[key]), self.cells.raw(*key))
        return True

    def read_back(self):
        """Each line was compared through its logs. The components must hold what those said."""
        for key, content in self.devnet.read(filter(self.is_state, self.written)).items():
            self.report.counts["read back"] += 1
            self.expect("at the end", key, content, self.cells.raw(*key))
        for name, value in self.lists:  # a recording has a line's last writes, and so not their order
            ours, recorded = (
                {entity for entity in entities if self.is_state((name, entity))}
                for entities in (self.devnet.find(name, word(value)), self.cells.find(name, value))
            )
            self.expect("at the end", f"the list {name} of {value:#x}", ours, recorded)


def replay(genesis, path, choose=list, skipped=0):
    """The first `skipped` lines go into the image. `choose` may cut or alter the rest."""
    lines = read_recording(path)
    cells = [*genesis, *(write for line in lines[:skipped] for write in line.writes)]
    lines = choose(lines[skipped:])
    with Devnet(next(line.timestamp for line in lines if isinstance(line, Play))) as devnet:
        return Replay(devnet, cells, recorded_events(path)).run(lines)
