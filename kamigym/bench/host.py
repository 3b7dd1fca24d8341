"""What a run needs of its game as a whole, besides the `Game` of each life."""

import contextlib
import os
import sys
from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from kamigym.bench.manifest import Arm, Manifest
from kamigym.bench.wording import Wording
from kamigym.games.protocol import Currency, Game
from kamigym.games.tools import Tool


@dataclass
class Host(ABC):
    manifest: Manifest
    home: Path
    """Where the files and modules that the manifest names are looked for."""
    scenario_copy: Path | None = None
    pinned_currency: Currency | None = None

    @abstractmethod
    def fingerprint_and_tools(self) -> tuple[str, Sequence[Tool]]:
        """Raises if the manifest cannot be played. It contacts nothing."""

    @abstractmethod
    def open(
        self, arms: list[Arm], seed: int, chain: dict[str, Any], resources: contextlib.ExitStack
    ) -> list[Game]:
        """One new world, with a place in it for each arm."""

    def preview(self, arm: Arm, resources: contextlib.ExitStack) -> Game:
        """A world like the arm's, to see its prompt in. It contacts nothing."""
        return self.open([arm], self.manifest.seeds[0], {}, resources)[0]

    @abstractmethod
    def wording(self, first_steps: Collection[str] = ()) -> Wording: ...

    def first_steps(self) -> tuple[str, ...]:
        """Milestones that most scenarios give for free, and this one does not. A run pins them."""
        return ()

    def currency(self) -> Currency | None:
        """To pin, so that a report needs none of the game's code."""
        return None

    def make_modules_importable(self) -> None:
        sys.path += [folder for folder in (str(self.home.resolve()), os.curdir) if folder not in sys.path]

    def scenario_sha256(self) -> str:
        """Of what the scenario means, if it is a file."""
        return ""

    def warm_up(self) -> None:  # noqa: B027 (a default)
        """Work that is better done once than in every worker."""
