"""Replay whole recordings on the devnet, or load a made-up world into it and play on a fork of that."""

import resource
import statistics
import sys
import time
from collections import Counter, defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from common import new_parser

from kamigym.chain.local import image
from kamigym.ecs import ids
from kamigym.replay.recording import read_genesis
from kamigym.transactions import StartHarvest, StopHarvest
from tests.contracts import crowd
from tests.contracts.replay import replay
from tests.contracts.support import FLAGS, Devnet


def timed(what: str, task: Callable[[], Any]) -> Any:
    began = time.perf_counter()
    result = task()
    print(f"{what}: {time.perf_counter() - began:.3f} s")
    return result


def scale(kamis: int) -> None:
    count = timed("making the cells alone", lambda: sum(1 for _ in crowd.world(kamis, skills=10)))
    codes = timed("making them into code", lambda: list(image.cell_code(crowd.world(kamis, skills=10))))
    size_mb = sum(len(code) for _, code in codes) / 1e6
    peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3
    print(f"{count:,} cells, {len(codes)} contracts, {size_mb:.1f} MB; peak memory {peak_mb:.0f} MB")
    with Devnet(crowd.NOW) as origin:
        timed("loading", lambda: origin.set_code([*image.contract_code().items(), *codes]))
        keys = [("state", ids.kami(index)) for index in range(1, 1001)]
        timed("getRaw of 1,000 entities", lambda: origin.read(keys))
        origin.rpc("evm_mine")
        with Devnet(crowd.NOW + 60, *FLAGS, "--fork-url", origin.node.url) as fork:
            timed("the first start on a fork", lambda: fork.play(crowd.operator(0), StartHarvest(1, 1)))
            rest = range(2, min(kamis, 51) + 1)
            for kind, arguments in ((StartHarvest, (1,)), (StopHarvest, ())):
                fork.now += 3600
                plays = [(crowd.operator((k - 1) // crowd.PARTY), kind(k, *arguments)) for k in rest]
                outcomes = timed(f"{len(rest)} x {kind.__name__}", lambda p=plays: [fork.play(*x) for x in p])
                assert all(outcome.revert is None for outcome in outcomes)


def main(reference: Path, quick: bool) -> int:
    genesis = read_genesis(reference / "genesis.jsonl.gz")
    traces = sorted((reference / "traces").iterdir())
    totals, gas = Counter(), defaultdict(list)
    for trace in traces[:1] if quick else traces:
        report = replay(genesis, trace, lambda lines: lines[:40] if quick else lines)
        report.counts["mismatches"] = len(report.mismatches)
        sent = sum(report.counts[kind] for kind in ("succeeded", "reverted", "loot boxes"))
        print(f"{trace.name}: {dict(report.counts)}, {1000 * report.sending_s / sent:.1f} ms a transaction")
        for mismatch in report.mismatches[:5]:
            print(f"  {mismatch}")
        totals.update(report.counts)
        for kind, figures in report.gas.items():
            gas[kind] += figures
    print(f"In all: {dict(totals)}\n\n| Transaction | Median gas | Most, of its limit |\n|---|--:|--:|")
    for kind, figures in sorted(gas.items()):
        median, most = statistics.median(used for used, _ in figures), max(a / b for a, b in figures)
        print(f"| `{kind}` | {round(median, -3):,.0f} | {most:.0%} |")
    return 1 if totals["mismatches"] else 0


if __name__ == "__main__":
    parser = new_parser(__doc__)
    task = parser.add_mutually_exclusive_group(required=True)
    task.add_argument("reference", type=Path, nargs="?", help="the folder of recordings")
    task.add_argument("--kamis", type=int, help="the size of the made-up world")
    options = parser.parse_args()
    if options.kamis:
        scale(3 if options.quick else options.kamis)
    else:
        sys.exit(main(options.reference, options.quick))
