"""The site's data. A page from the disk may load a script but not fetch a file, so each is one call."""

import json
from pathlib import Path
from typing import Any

Json = dict[str, Any]
MOST_CHARS = 70_000
"""Of one text. kami-agent cuts a tool's result at 65,536."""


def compact(value: Any) -> str:
    """ASCII, so no host's idea of the encoding matters."""
    return json.dumps(value, separators=(",", ":"), allow_nan=False)


def write_data(path: Path, spelled: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.with_name(f"{path.name}.js").write_text(f"kamigymData({spelled});\n", "ascii")


def shown_text(value: Any) -> str:
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)
    cut = len(text) - MOST_CHARS
    return text if cut <= 0 else f"{text[:MOST_CHARS]}\n[{cut:,} more characters are in the run's files.]"


def rounded(amount: float, size: float = 1) -> float:
    """To six digits after the point, which keeps the files small."""
    return round(amount / size, 6)
