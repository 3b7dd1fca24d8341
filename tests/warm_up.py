"""Compile every entry into Numba's cache, or each of pytest's workers would compile it for itself.

One process does them all, since they share most of their kernels.
"""

import contextlib
import gc
import importlib
import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def entries():
    for path in sorted((ROOT / "kamigym").rglob("*.py")):
        for name in re.findall(r"^@entry\ndef (\w+)", path.read_text("utf-8"), re.MULTILINE):
            yield getattr(
                importlib.import_module(".".join(path.relative_to(ROOT).with_suffix("").parts)), name
            )


if __name__ == "__main__":
    gc.set_threshold(100_000)  # compiling makes millions of objects, and keeps most of them
    for entry in entries():
        with contextlib.suppress(TypeError):  # it compiles before it looks at its arguments
            entry()
