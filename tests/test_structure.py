"""Rules of the source that no linter holds."""

import ast
from collections import defaultdict
from pathlib import Path

import kamigym

ROOT = Path(kamigym.__file__).parent


def test_no_class_name_stands_for_two_things():
    homes = defaultdict(list)
    for path in ROOT.rglob("*.py"):
        for node in ast.parse(path.read_text("utf-8")).body:
            if isinstance(node, ast.ClassDef):
                homes[node.name.lstrip("_")].append(str(path.relative_to(ROOT)))

    assert "World" in homes
    assert {name: paths for name, paths in homes.items() if len(paths) > 1} == {}
