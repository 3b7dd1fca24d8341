"""Files on their way to or from a worker that shares no disk with us."""

import os
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from kamigym.agents.checkpoint import ARRAYS_FILE, DESCRIPTION_FILE
from kamigym.agents.loading import BUNDLED, place_of_copy
from kamigym.files import replacing, user_path

Parcel = dict[str, bytes]
"""By path, within some folder."""


def files_at(folder: Path, places: Iterable[str]) -> Iterator[Path]:
    """Each place is a file or a folder, or is not there yet. Locks and half-written files are left out."""
    for place in places:
        for path in (folder / place, *sorted((folder / place).rglob("*"))):
            if path.is_file() and not path.name.startswith("."):
                yield path


def pack(folder: Path, paths: Iterable[Path]) -> Parcel:
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def unpack(parcel: Parcel, folder: Path) -> None:
    for name, content in parcel.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        with replacing(folder / name) as temporary:
            temporary.write_bytes(content)


class AgentFile(NamedTuple):
    original: Path
    place: str
    """Where a copy belongs, in a folder that stands in for the agents' home."""
    content: bytes


def _own_modules(roots: set[Path]) -> Iterator[tuple[Path, Path]]:
    """The root and the file of each module that has been loaded from one of these, and not installed."""
    installed = {
        folder.resolve() for folder in (Path(__file__).parents[1], *map(Path, sysconfig.get_paths().values()))
    }
    installed -= {folder for root in roots for folder in (root, *root.parents)}
    for module in list(sys.modules.values()):
        path = Path(str(getattr(module, "__dict__", {}).get("__file__"))).resolve()
        is_installed = "site-packages" in path.parts or not installed.isdisjoint(path.parents)
        if path.suffix == ".py" and not is_installed and path.is_file():
            yield from islice(((root, path) for root in path.parents if root in roots), 1)


def agent_files(home: Path, agents: list[str]) -> list[AgentFile]:
    """What a machine with only kamigym lacks: checkpoints, and modules of `home` or the current folder."""
    places = {
        f"{place_of_copy(name)}/{path.name}": path
        for name in agents
        if name not in BUNDLED and os.path.isdir(folder := home / user_path(name))  # noqa: PTH112 (never raises)
        for path in files_at(folder.resolve(), (DESCRIPTION_FILE, ARRAYS_FILE))
    }
    if any(":" in name for name in agents):
        modules = _own_modules({home.resolve(), Path.cwd()})
        places |= {path.relative_to(root).as_posix(): path for root, path in modules}
    return [AgentFile(path, place, path.read_bytes()) for place, path in sorted(places.items())]
