"""What a run needs of its game as a whole, besides the `Game` of each life."""

import contextlib
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from kamigym.bench.manifest import Arm, Manifest
from kamigym.bench.wording import Wording
from kamigym.games.protocol import Game
from kamigym.games.tools import Tool


@dataclass
class Host(ABC):
    manifest: Manifest
    home: Path
    """Where the files and modules that the manifest names are looked for."""
    scenario_copy: Path | None = None

    @abstractmethod
    def fingerprint_and_tools(self) -> tuple[str, Sequence[Tool]]:
        """Raises if the manifest cannot be played. It contacts nothing."""

    @abstractmethod
    def open(
        self, arms: list[Arm], seed: int, chain: dict[str, Any], resources: contextlib.ExitStack
    ) -> list[Game]:
        """One new world, with a place in it for each arm."""

    @abstractmethod
    def wording(self) -> Wording: ...

    def scenario_sha256(self) -> str:
        """Of what the scenario means, if it is a file."""
        return ""

    def warm_up(self) -> None:  # noqa: B027 (a default)
        """Work that is better done once than in every worker."""
