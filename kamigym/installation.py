"""The command that adds an extra to this copy of kamigym, which no package index has."""

import json
import os
import re
import shlex
import sys
from importlib import metadata
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname


def install_command(extra: str) -> str:
    """It names this Python, so it works from any folder and with no venv activated."""
    try:
        installed = metadata.distribution("kamigym")
    except metadata.PackageNotFoundError:  # a clone on the import path
        installer, wanted = "pip", ["--editable", f"{Path(__file__).resolve().parents[1]}[{extra}]"]
    else:
        installer = (installed.read_text("INSTALLER") or "").strip()
        wanted = _from_origin(installed, extra) or _packages_of(installed, extra)
    if installer == "uv":  # its venvs have no pip
        return _quoted(["uv", "pip", "install", "--python", sys.executable, *wanted])
    return _quoted([sys.executable, "-m", "pip", "install", *wanted])


def _from_origin(installed: metadata.Distribution, extra: str) -> list[str]:
    """The clone, wheel or commit that was installed (PEP 610). Nothing if it is unknown or gone."""
    origin = json.loads(installed.read_text("direct_url.json") or "{}")
    if "url" not in origin or "subdirectory" in origin:
        return []
    url = urlsplit(origin["url"])
    path = Path(url2pathname(url.path)) if url.scheme == "file" else None
    if path and not path.exists():
        return []
    if commit := origin.get("vcs_info"):
        return [f"kamigym[{extra}] @ {commit['vcs']}+{origin['url']}@{commit['commit_id']}"]
    if path is None:
        return [f"kamigym[{extra}] @ {origin['url']}"]
    is_editable = origin.get("dir_info", {}).get("editable", False)
    return ["--editable", f"{path}[{extra}]"] if is_editable else [f"{path}[{extra}]"]


def _packages_of(installed: metadata.Distribution, extra: str) -> list[str]:
    requirements = (line.partition(";") for line in installed.requires or ())
    return [name.strip() for name, _, marker in requirements if re.search(f"extra == .{extra}\\b", marker)]


def _quoted(words: list[str]) -> str:
    if os.name == "nt":
        return " ".join(word if re.fullmatch(r"[\w:\\.-]+", word) else f'"{word}"' for word in words)
    return shlex.join(words)
