"""The command that adds an extra to this copy of kamigym."""

import os
import re
import shlex
import sys
from importlib import metadata
from pathlib import Path


def install_command(extra: str) -> str:
    """It names this Python, so it works from any folder and with no venv activated.

    It lists the extra's packages, since no index has kamigym, and its wheel or clone may be gone.
    """
    pip = [sys.executable, "-m", "pip", "install"]
    try:
        installed = metadata.distribution("kamigym")
    except metadata.PackageNotFoundError:  # a clone on the import path
        return _quoted([*pip, "--editable", f"{Path(__file__).resolve().parents[1]}[{extra}]"])
    if (installed.read_text("INSTALLER") or "").strip() == "uv":  # its venvs have no pip
        pip = ["uv", "pip", "install", "--python", sys.executable]
    requirements = (line.partition(";") for line in installed.requires or ())
    wanted = [name.strip() for name, _, marker in requirements if re.search(f"extra == .{extra}\\b", marker)]
    return _quoted([*pip, *wanted])


def _quoted(words: list[str]) -> str:
    if os.name == "nt":
        return " ".join(word if re.fullmatch(r"[\w:\\.-]+", word) else f'"{word}"' for word in words)
    return shlex.join(words)
