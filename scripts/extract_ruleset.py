"""Rewrite the bundled ruleset from a file of component values: `extract_ruleset.py GENESIS`."""

import sys
from pathlib import Path

from kamigym.ecs.cells import Cells
from kamigym.replay.recording import read_genesis
from kamigym.world.cells.read_full_catalogs import indices_in
from kamigym.world.cells.read_ruleset import extract_ruleset

TARGET = Path(__file__).parent.parent / "kamigym" / "world" / "rules" / "data" / "ruleset.json"

if __name__ == "__main__":
    cells = Cells(read_genesis(Path(sys.argv[1])))
    ruleset = extract_ruleset(cells, indices_in(cells)).as_played_live()
    TARGET.write_text(ruleset.to_json(), encoding="utf-8")
    print(f"Wrote ruleset {ruleset.fingerprint}")
