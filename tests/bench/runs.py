"""Writing a manifest, running it, and reading what it leaves."""

import json

from tests.support import command


def run(folder, text, *flags, out="run"):
    (folder / "manifest.toml").write_text(text, encoding="utf-8")
    jobs = [] if {"--jobs", "--ray"} & {*flags} else ["--jobs", 1]
    return command("run", folder / "manifest.toml", "--out", folder / out, "--json", *jobs, *flags)


def events(folder, kind=None):
    lines = (
        line
        for path in sorted(folder.glob("worlds/*/telemetry.jsonl"))
        for line in path.read_text().splitlines()
    )
    return [event for event in map(json.loads, lines) if kind in (None, event["event"])]


def files(folder):
    paths = (path for path in folder.rglob("*") if path.is_file() and path.name != ".lock")
    return {str(path.relative_to(folder)): path.read_bytes() for path in paths}
