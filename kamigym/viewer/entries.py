"""An entry's row on the leaderboard, and its file with a row for each life."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from kamigym.bench.results import interval
from kamigym.viewer.data_files import Json, compact, rounded, write_data

MILLI_ETH = "milli-ETH"


def life_row(name: str, seed: int, ending: str, days: float, profit: float, **others: Any) -> Json:
    """`name` is that of its folder, or empty if it has no pages. JavaScript would round a large seed."""
    return {
        "name": name,
        "seed": str(seed),
        "ending": ending,
        "days": round(days, 3),
        "profit": profit,
        **others,
    }


def curve_of(days: Any, amounts: Any, size: float) -> Json:
    return {"day": np.round(days, 6).tolist(), "amount": np.round(np.divide(amounts, size), 6).tolist()}


def write_entry(
    folder: Path, row: Json, lives: Sequence[Json], curve: Json | None, notes: Sequence[str] = ()
) -> Json:
    """`row` has at least a `name`, a `board` and a `unit`. Returns it whole. `curve` is the mean profit."""
    write_data(folder / "entry", compact({"lives": lives, "curve": curve, "notes": [*filter(None, notes)]}))
    mean, spread = interval([life["profit"] for life in lives]) if lives else (None, None)
    known = {
        "id": f"{folder.parent.name}/{folder.name}",
        "lives": len(lives),
        "deaths": sum(life["ending"] == "death" for life in lives),
        "sessions": sum(life.get("sessions", 0) for life in lives),
        "profit": mean and rounded(mean),
        "profitSpread": spread and rounded(spread),
    }
    blank = dict.fromkeys(("score", "scoreInterval", "usd", "metering", "learns", "verified"))
    return blank | {"isFinished": True, "isRanked": True} | known | row
