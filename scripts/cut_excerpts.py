"""Rewrite the tests' excerpts from the full recordings: `cut_excerpts.py REFERENCE_FOLDER`.

An excerpt is a run of recorded lines. A setup line before them holds the players and markets as
they were at that point, so it needs only the bundled ruleset as its genesis.
"""

import gzip
import json
import sys
from pathlib import Path

from kamigym.ecs import ids
from kamigym.ecs.cells import Cells
from kamigym.ecs.values import PREFIX
from kamigym.engine.replica import Replica
from kamigym.replay.recording import read_genesis, read_recording
from kamigym.world.cells import to_cells
from kamigym.world.rules.codes import IN_GACHA

TARGET = Path(__file__).parent.parent / "tests" / "replay" / "excerpts"
EXCERPTS = {
    "harvest-1": range(600, 800),
    "combat-1": range(1500, 1680),
    "economy-1": range(1000, 1160),
    "quests-1": range(15, 120),
    "mixed-2": range(395, 500),
}
KEPT_KEYS = ("kind", "timestamp", "sender", "system", "calldata", "status", "revert", "writes")
CHANCE_KEYS = ("block", "entropy", "entity_nonce", "gacha_pool")
RULE_NOTES = ("let merchants", "give equipment", "change a node", "register two")


def opening_state(reference: Path, recording: Path, line_count: int, with_gacha: bool) -> list[list[str]]:
    cells = Cells(read_genesis(reference / "genesis.jsonl.gz"))
    for line in read_recording(recording)[: 1 + line_count]:
        for write in line.writes:
            cells.write(*write)
    replica = Replica.of_everything(cells)
    world, entities = replica.world, replica.entities
    played = [row for row, kami in enumerate(world.kamis) if with_gacha or kami["owner"] != IN_GACHA]
    epoch = ids.hashed("is.config", "SCORE_EPOCH")  # it names the leaderboards, which are not rules
    parts = [
        [("the epoch", epoch, {"value": cells.get("value", epoch)})],
        to_cells.describe_world(world, entities, range(len(world.accounts)), played),
    ]
    return [
        [PREFIX + component, hex(entity), f"0x{content.hex()}"]
        for part in parts
        for (component, entity), (content, _) in to_cells.encode(part).items()
    ]


def cut(reference: Path, name: str, kept: range) -> None:
    recording = reference / "traces" / f"{name}.jsonl.gz"
    header, *lines = map(json.loads, gzip.decompress(recording.read_bytes()).splitlines())
    earlier = [line for line in lines[: kept.start] if line.get("note", "").startswith(RULE_NOTES)]
    with_gacha = any("gacha" in line.get("system", "") for line in lines[kept.start : kept.stop])
    opening = {
        "kind": "setup",
        "entity_nonce": max(line.get("entity_nonce", 0) for line in [header, *lines[: kept.start]]),
        "writes": opening_state(reference, recording, kept.start, with_gacha),
    }
    body = [*earlier, opening, *lines[kept.start : kept.stop]]
    excerpt = [
        {"kind": "header", "format": header["format"]},
        *({k: x[k] for k in KEPT_KEYS + CHANCE_KEYS if k in x} for x in body),
    ]
    text = "".join(json.dumps(line, separators=(",", ":")) + "\n" for line in excerpt)
    (TARGET / f"{name}.jsonl.gz").write_bytes(gzip.compress(text.encode(), mtime=0))


if __name__ == "__main__":
    for excerpt_name, line_numbers in EXCERPTS.items():
        cut(Path(sys.argv[1]), excerpt_name, line_numbers)
