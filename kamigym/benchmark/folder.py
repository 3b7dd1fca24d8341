"""A submission's folder: what was entered, each life that has been played, and the result."""

import json
import os
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, StrictBool, StrictInt

from kamigym.benchmark.lives import FROZEN, INFORMED, OWN, SWAPPED, WIPED, PlayedLife, Role
from kamigym.benchmark.suites import SUITES, Suite
from kamigym.errors import ConfigError
from kamigym.files import Model, read_json, write_text
from kamigym.harness.config import LanguageModel
from kamigym.meter.inference import Usd

FORMAT = 2
MAX_LIVES, MAX_DESCRIPTION_BYTES, MAX_LIFE_BYTES = 1000, 2**24, 2**27
ENTRY_FILE, RESULT_FILE, PLOT_FILE = "entry.json", "result.json", "curves.svg"
_REMEDY = "Restore it, or play the benchmark again in a new folder."


class BenchmarkEntry(Model):
    """All that decides the result, fixed before the first life. It is stored with no absolute path."""

    format: int = FORMAT
    suite: Literal[tuple(SUITES)]  # type: ignore[valid-type]
    seed: Annotated[StrictInt, Field(ge=0, lt=2**63)] | None
    lives: Annotated[StrictInt, Field(ge=1, le=MAX_LIVES)]
    controls: StrictBool
    agent: str
    agent_sha256: str
    """Of its checkpoint, or of the modules that it loads from the current folder."""
    obs_mode: Literal["dict", "flat"]
    timeout_s: Annotated[float, Field(gt=0)]
    model: LanguageModel | None
    budget_usd: Usd | None
    versions: dict[str, str]


@dataclass(frozen=True)
class SubmissionFolder:
    folder: Path
    entry: BenchmarkEntry

    @classmethod
    def load(cls, folder: Path) -> Self:
        path = folder / ENTRY_FILE
        if not os.path.exists(path):  # noqa: PTH110 (never raises)
            raise ConfigError(
                f"{folder} holds no {ENTRY_FILE}. Name a folder that `kamigym benchmark` wrote."
            )
        return cls(
            folder, BenchmarkEntry.parse(read_json(path, FORMAT, MAX_DESCRIPTION_BYTES), str(path), _REMEDY)
        )

    @property
    def suite(self) -> Suite:
        return SUITES[self.entry.suite]

    @property
    def seeds(self) -> list[int]:
        return self.suite.seeds(self.entry.lives, self.entry.seed)

    @property
    def plays_references(self) -> bool:
        """Otherwise their results are those that ship with the package."""
        return self.entry.seed is not None or self.entry.lives > self.suite.lives

    @property
    def roles(self) -> list[Role]:
        return [OWN, *[WIPED, SWAPPED] * self.entry.controls, *[FROZEN, INFORMED] * self.plays_references]

    @property
    def life_budget_usd(self) -> Decimal:
        entry = self.entry
        whole = Decimal("Infinity") if entry.budget_usd is None else entry.budget_usd
        return whole / (entry.lives * (1 + 2 * entry.controls))

    @staticmethod
    def place_of(life: int, role: Role) -> str:
        """Its file is this with `.json`. With a model, its transcripts are in a folder of this name."""
        return f"lives/{life + 1:04}-{role}"

    def _path(self, life: int, role: Role) -> Path:
        return self.folder / f"{self.place_of(life, role)}.json"

    def has(self, life: int, role: Role) -> bool:
        return self._path(life, role).exists()

    def remove(self, life: int, role: Role) -> None:
        self._path(life, role).unlink(missing_ok=True)

    def read(self, life: int, role: Role) -> PlayedLife:
        path = self._path(life, role)
        content = read_json(path, FORMAT, MAX_LIFE_BYTES)
        del content["format"]
        return PlayedLife.parse(content, str(path), _REMEDY)

    def read_all(self) -> dict[Role, list[PlayedLife]]:
        return {role: [self.read(life, role) for life in range(self.entry.lives)] for role in self.roles}

    def write(self, life: int, role: Role, played: PlayedLife) -> None:
        self._path(life, role).parent.mkdir(exist_ok=True)
        content = {"format": self.entry.format} | played.model_dump(exclude_defaults=True)
        write_text(self._path(life, role), json.dumps(content, separators=(",", ":")) + "\n")
