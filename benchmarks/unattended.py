"""`kamigym play` for 60 game days on a local chain, with district's rivals and 47 kamis, through many faults.

Its clock jumps from one look at the chain to the next, 20 game minutes apart. It needs Linux, for the full
disk: that is a limit of zero on the size of files. It exits with 1 if a check fails.
"""

import statistics
import sys
import tempfile
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from common import new_parser

from tests.unattended.ordeal import SHORT, Fault, Ordeal

WHOLE = {
    "days": 60,
    "kamis": 47,
    "gas_eth": 0.00176,
    "look_s": 1200,
    "faults": [
        Fault(1.2, "outage", 20 / 3600),
        Fault(3.1, "outage", 1),
        Fault(5.3, "frozen", 12),
        Fault(8.0, "upgrade"),
        Fault(10.4, "fee", 8),
        Fault(13.2, "outage", 24),
        Fault(17.6, "one down", 12),
        Fault(27.1, "disk", 4),
        Fault(31.3, "halt", 18),
        Fault(38.5, "outage", 6),
        Fault(44.2, "frozen", 12),
        Fault(48.7, "outage", 24),
    ],
    # All in the first 25 days, so that one process lives long enough to show its memory.
    "kill_days": [1.5 + 1.2 * number for number in range(20)],
}


def median_ms(by_day: dict[int, list[float]], days: range) -> float:
    return 1000 * statistics.median(seconds for day in days for seconds in by_day[day])


def print_figures(ordeal: Ordeal) -> None:
    statement, days = ordeal.result["statement"], ordeal.days
    print(
        f"{ordeal.day:.1f} days, {ordeal.kills} kills, "
        f"{ordeal.chain.rival_transactions:,} transactions of rivals"
    )
    print("transactions:", {origin: sums["transactions"] for origin, sums in ordeal.result["sent"].items()})
    print(
        f"{ordeal.audit['reverts']} reverted; the agent remembers {ordeal.remembered_decisions():,} decisions"
    )
    print("alerts:", dict(Counter(alert["kind"] for alert in ordeal.alerts)))
    terms = "seed", "realised_earnings", "gas", "profit"
    print("milli-ETH:", ", ".join(f"{term} {statement[f'{term}_wei'] / 1e15:.2f}" for term in terms))
    print(f"the first gas would have lasted {days * statement['seed_wei'] / statement['gas_wei']:.1f} days")
    span = max(1, days // 6)
    for name, by_day in ordeal.times_s.items():
        first, last = (median_ms(by_day, range(start, start + span)) for start in (0, days - span))
        print(
            f"CPU time of a {name}: {first:.1f} ms in the first {span} days, "
            f"{last:.1f} in the last; {last / first:.2f} times"
        )
    last_pid = ordeal.memory_bytes[days - 1][0]
    since = min(day for day, (pid, _) in ordeal.memory_bytes.items() if pid == last_pid)
    sizes = {
        day + 1: round(size / 1e6)
        for day, (_, size) in ordeal.memory_bytes.items()
        if day % 5 == 4 or day in (0, since)
    }
    print(f"memory in MB, by day: {sizes}; the last process started on day {since + 1}")


def main() -> None:
    parser = new_parser(__doc__)
    parser.add_argument("--seed", type=int, default=0, help="of the world, and of the pauses after kills")
    parser.add_argument("--log", type=Path, help="write the command's log to this file")
    given = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as folder,
        Ordeal(Path(folder), **(SHORT if given.quick else WHOLE), seed=given.seed) as ordeal,
    ):
        try:
            ordeal.run()
        finally:
            if given.log:
                given.log.write_text("".join(ordeal.log), "utf-8")
        print_figures(ordeal)
        checks = ordeal.checks()
    for claim, holds in checks.items():
        print("ok    " if holds else "FAILED", claim)
    sys.exit(not all(checks.values()))


if __name__ == "__main__":
    main()
