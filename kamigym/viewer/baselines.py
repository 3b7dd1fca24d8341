"""The bundled agents' results, which are on every leaderboard of their lives.

`scripts/write_baselines.py` keeps each life's profit, so they can be scored on the first so many too.
"""

import functools
import json
import statistics
from collections.abc import Iterable, Iterator
from importlib import resources
from pathlib import Path

from kamigym.benchmark.lives import FROZEN, INFORMED
from kamigym.benchmark.references import ReferenceResults, shipped_references
from kamigym.benchmark.scoring import score_of
from kamigym.benchmark.suites import SUITES, Suite
from kamigym.evaluation.learning import paired_gain
from kamigym.units import MILLI_ETH_WEI
from kamigym.viewer.data_files import Json, rounded
from kamigym.viewer.entries import MILLI_ETH, curve_of, life_row, write_entry

FOLDER = "_baselines"
"""No source's slug has an underscore."""


@functools.cache
def _shipped() -> dict[str, dict[str, Json]]:
    """By suite and agent: `profits_wei`, `endings` and `days` by life, and `gains_wei` over each control."""
    return dict(json.loads((resources.files(__package__) / "baselines.json").read_bytes()))


def fingerprint_of(suite: Suite, lives: int) -> str:
    return suite.fingerprint(
        suite.seeds(lives), [each.profits_wei for each in shipped_references(suite, lives)]
    )


def board_of(suite: Suite, lives: int, seed: int | None, fingerprint: str) -> Json:
    drawn = "" if seed is None else f" drawn by --seed {seed}"
    return {
        "id": f"fingerprint {fingerprint}",
        "title": f"{suite.name}, {lives} {'life' if lives == 1 else 'lives'}{drawn}",
        "note": f"Each life has {suite.days} game days. Fingerprint: {fingerprint}.",
        "suite": suite.name,
        "lives": lives,
    }


def _of_reference(results: ReferenceResults, suite: Suite) -> Json:
    count = len(results.profits_wei)
    curve = curve_of(range(suite.days + 1), results.curves_wei.mean(axis=0), MILLI_ETH_WEI)
    return {
        "profits_wei": results.profits_wei,
        "endings": ["horizon"] * count,
        "days": [suite.days] * count,
        "curve": curve,
    }


def _entries(data: Path, suite: Suite, lives: int) -> Iterator[Json]:
    frozen, informed = shipped_references(suite, lives)
    agents = {FROZEN: _of_reference(frozen, suite), INFORMED: _of_reference(informed, suite)}
    board = board_of(suite, lives, None, fingerprint_of(suite, lives))
    seeds, stake_wei = suite.seeds(lives), statistics.fmean(frozen.profits_wei)
    for agent, known in (agents | _shipped().get(suite.name, {})).items():
        if len(known["profits_wei"]) < lives:
            continue
        profits_wei = known["profits_wei"][:lives]
        figures = score_of(suite, profits_wei, frozen, informed)
        gains = [paired_gain(each[:lives], stake_wei).is_clear for each in known.get("gains_wei", ())]
        row = {
            "name": agent,
            "player": suite.frozen if agent == FROZEN else agent,
            "source": "",
            "board": board,
            "world": suite.name,
            "unit": MILLI_ETH,
            "score": figures["score"],
            "scoreInterval": None if agent in agents else figures["ci95"],
            "usd": 0,
            "metering": "unmetered",
            "learns": all(gains) if gains and lives > 1 else None,
            "verified": True,
            "isBaseline": True,
        }
        outcomes = zip(seeds, known["endings"], known["days"], profits_wei, strict=False)
        rows = [
            life_row("", seed, end, days, rounded(wei, MILLI_ETH_WEI)) for seed, end, days, wei in outcomes
        ]
        note = (
            "Only its results ship with kamigym. To see its lives, run `kamigym benchmark "
            f"--agent {agent} --suite {suite.name} --lives {lives}`."
        )
        yield write_entry(
            data / FOLDER / f"{suite.name}-{lives}-{agent}", row, rows, known.get("curve"), [note]
        )


def baseline_entries(data: Path, boards: Iterable[Json]) -> list[Json]:
    """On these boards where they are of the same lives, and for each suite on those that all of them have."""
    wanted = {
        (board["suite"], board["lives"])
        for board in boards
        if "suite" in board
        and board["lives"] <= (suite := SUITES[board["suite"]]).lives
        and board == board_of(suite, board["lives"], None, fingerprint_of(suite, board["lives"]))
    }
    for name, suite in SUITES.items():
        counts = [suite.lives, *(len(known["profits_wei"]) for known in _shipped().get(name, {}).values())]
        wanted |= {(name, suite.lives), (name, min(counts))}
    in_order = sorted(wanted, key=lambda board: ([*SUITES].index(board[0]), -board[1]))
    return [entry for name, lives in in_order for entry in _entries(data, SUITES[name], lives)]
