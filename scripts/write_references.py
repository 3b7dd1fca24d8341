"""Play `frozen` and `informed` in a suite's own lives, and write the results that ship with the package.

Only for a new suite: a released one never changes.
"""

import argparse
import json
from pathlib import Path

from kamigym.benchmark.lives import FROZEN, INFORMED
from kamigym.benchmark.parts import play_reference
from kamigym.benchmark.references import ReferenceResults
from kamigym.benchmark.suites import SUITES

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", choices=SUITES)
    suite = SUITES[parser.parse_args().suite]
    results = {
        role: ReferenceResults.of(play_reference(suite, role, suite.seeds(suite.lives)), suite.days)
        for role in (FROZEN, INFORMED)
    }
    path = Path(__file__).parents[1] / "kamigym/benchmark/data" / f"{suite.name}.json"
    path.write_text(json.dumps(results, separators=(",", ":")) + "\n")
    print({role: sum(each.profits_wei) / suite.lives / 1e15 for role, each in results.items()})
