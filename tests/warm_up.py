"""Fill Numba's cache with every entry and callback, or each of pytest's workers would compile its own.

One process does them all, since they share most of their kernels.
"""

import contextlib
import importlib
import re
from pathlib import Path

from kamigym.spaces.layouts import LAYOUTS

ROOT = Path(__file__).resolve().parents[1]


def decorated(decorator):
    for path in sorted((ROOT / "kamigym").rglob("*.py")):
        for name in re.findall(rf"^@{decorator}\ndef (\w+)", path.read_text("utf-8"), re.MULTILINE):
            yield getattr(
                importlib.import_module(".".join(path.relative_to(ROOT).with_suffix("").parts)), name
            )


if __name__ == "__main__":
    for entry in decorated("entry"):
        with contextlib.suppress(TypeError):  # it compiles before it looks at its arguments
            entry()
    for layout in LAYOUTS.values():
        assert layout.decode.address and layout.observe.address
