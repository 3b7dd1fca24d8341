"""The status file, which tells a monitor how a play is going. docs/unattended.md lists its keys."""

import contextlib
import json
import os
from pathlib import Path
from typing import Any

from kamigym.chain.account.live_settings import LiveSettings, named_journal
from kamigym.chain.sending.journal import default_folder
from kamigym.errors import ConfigError
from kamigym.files import read_json, replacing

FORMAT = 1
_MAX_BYTES = 2**20
_SUFFIX = ".status.json"


def beside(journal: Path) -> Path:
    return journal.with_name(journal.name + _SUFFIX)


def read_status(path: Path) -> dict[str, Any]:
    """Empty if there is none to be read. Nothing depends on it but which alerts are repeated."""
    with contextlib.suppress(ConfigError):
        status = read_json(path, FORMAT, _MAX_BYTES)
        if isinstance(status.get("nodes"), list) and isinstance(status.get("alerts"), dict):
            return dict(status)
    return {}


def check_status_file(path: Path) -> None:
    if os.path.isfile(path) and path.stat().st_size and not read_status(path):  # noqa: PTH113 (never raises)
        raise ConfigError(f"{path} is not a status file, and would be replaced. Give --status-file another.")


def write_status(path: Path, status: dict[str, Any]) -> None:
    with replacing(path, durable=False) as temporary:
        temporary.write_text(json.dumps({"format": FORMAT} | status, indent=1) + "\n", "utf-8")


def earlier_status(settings: LiveSettings, named: Path | None) -> Path | None:
    """That of a play on one of these nodes. It shows that a URL where nothing answers is no typing error."""
    journal = named_journal(settings)
    paths = (
        [named] if named else [beside(journal.resolve())] if journal else default_folder().glob(f"*{_SUFFIX}")
    )
    urls = settings.with_variables().urls
    return next(
        (path for path in paths if any(url in read_status(path).get("nodes", ()) for url in urls)), None
    )
