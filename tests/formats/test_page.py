"""docs/formats.md says what the code does."""

from pathlib import Path

from kamigym.bench import history
from kamigym.files import json_text, reading
from kamigym.replay import recording
from kamigym.world.snapshots import ruleset
from tests.formats.table import FORMATS

_PAGE = (Path(__file__).parents[2] / "docs" / "formats.md").read_text("utf-8")
_FILES, _LIMITS = (
    [[cell.strip(" `") for cell in line.split("|")[1:-1]] for line in block.splitlines()[2:]]
    for block in _PAGE.split("\n\n")
    if block.startswith("|")
)
_ONLY_READ = "scenario", "manifest", "recording", "genesis"


def _size(size_bytes):
    return f"{size_bytes / 2**30:g} GiB" if size_bytes >= 2**30 else f"{size_bytes / 2**20:g} MiB"


def _limit(form):
    if form.limit_bytes is None:
        return f"{history.BLOCKS_PER_FILE:,} blocks"
    per_line = dict.fromkeys(["recording", "genesis"], f", {_size(recording.MAX_LINE_BYTES)} a line")
    return _size(form.limit_bytes) + (per_line | {"telemetry.jsonl": " a line"}).get(form.name, "")


def _row(form):
    oldest = 2 if form.name == "learner.npz" else 1
    reads = ", ".join(map(str, range(oldest, form.newest + 1)))
    return [reads, "" if form.name in _ONLY_READ else str(form.newest), _limit(form)]


def test_each_file_has_its_versions_and_its_size():
    assert {row[0]: row[1:4] for row in _FILES} == {form.name: _row(form) for form in FORMATS.values()}


def test_the_other_limits_are_the_constants():
    constants = reading.MAX_DEPTH, json_text.MAX_PARSED_DEPTH, json_text.MAX_CONTAINERS
    constants += ruleset.MAX_PLACE_INDEX, ruleset.MAX_CATALOG_ENTRIES
    assert [limit for _, limit in _LIMITS] == [f"{constant:,}" for constant in constants]
