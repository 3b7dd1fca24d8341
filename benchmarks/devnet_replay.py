"""Replay whole recordings on the devnet: `devnet_replay.py REFERENCE_FOLDER [TRACE...]`."""

import statistics
import sys
from collections import Counter, defaultdict
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from kamigym.replay.recording import read_genesis
from tests.contracts.replay import replay


def main(reference: Path, names: list[str]) -> int:
    genesis = read_genesis(reference / "genesis.jsonl.gz")
    traces = [reference / "traces" / f"{name}.jsonl.gz" for name in names]
    totals, gas = Counter(), defaultdict(list)
    for trace in traces or sorted((reference / "traces").iterdir()):
        report = replay(genesis, trace)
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
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    sys.exit(main(Path(sys.argv[1]), sys.argv[2:]))
