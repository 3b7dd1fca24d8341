"""A run's folder: what it has pinned, and where each world's telemetry is."""

import hashlib
import os
import shutil
import subprocess
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self

from kamigym.bench.manifest import EXTERNAL, Manifest
from kamigym.bench.telemetry import EventOutline
from kamigym.errors import ConfigError
from kamigym.files import JsonLines, Model, read_json, replacing, user_path, write_text
from kamigym.files.writing import is_leftover
from kamigym.harness.session_tools import tools_for
from kamigym.sim.settings import Settings
from kamigym.sim.setup import Setup
from kamigym.text.tools import tools_hash
from kamigym.world.scenarios.scenario import bundled_scenarios, pinned
from kamigym.world.snapshots.snapshot import find_snapshot

FORMAT = 1
MAX_DESCRIPTION_BYTES = 2**24
RUN_FILE, SCENARIO_FILE, TELEMETRY_FILE = "run.json", "scenario", "telemetry.jsonl"
_REMEDY = "Restore it, or give --out a new folder."
ForkPin = Literal["block", "world", "account"]


class Pins(Model):
    kamigym: str
    manifest_sha256: str
    manifest_commit: str | None
    manifest_is_edited: bool
    ruleset: str
    """The scenario's. A chain's own is in the telemetry."""
    tools_sha256: dict[str, str]
    """By arm."""
    fork: dict[ForkPin, int | str | None] = {}  # noqa: RUF012
    """The block, World and account of a forked node."""


class RunDescription(Model):
    format: int = FORMAT
    pins: Pins
    manifest: Manifest
    """With its flags applied, and its prices filled in."""
    scenario_file: bool
    agents_folder: str
    """Where its agents' modules and checkpoints are looked for."""


class Trial(NamedTuple):
    """One world, and the positions of the arms that play in it."""

    arms: tuple[int, ...]
    seed: int

    @property
    def name(self) -> str:
        return f"arm-{self.arms[0] + 1}-" * (len(self.arms) == 1) + f"seed-{self.seed}"


def _git(path: Path, *arguments: str) -> str:
    try:
        done = subprocess.run(
            ["git", *arguments, "--", path.name], cwd=path.parent, capture_output=True, text=True, timeout=30
        )
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return done.stdout.strip() if done.returncode == 0 else ""


def _scenario(manifest: Manifest, origin: Path) -> tuple[Any, str]:
    """A file is looked for beside the manifest. Its digest is of what it means."""
    if manifest.scenario in bundled_scenarios():
        return manifest.scenario, ""
    path = origin.parent / user_path(manifest.scenario)
    scenario = path if path.suffix or os.path.exists(path) else manifest.scenario  # noqa: PTH110 (never raises)
    return scenario, _digest(scenario)


def _digest(scenario: Any) -> str:
    setup = Setup.build(Settings(scenario=scenario))
    meaning = setup.scenario.model_dump_json(exclude_defaults=True).encode()
    return pinned(scenario)[1] if find_snapshot(scenario) else hashlib.sha256(meaning).hexdigest()


def _tool_hashes(manifest: Manifest) -> dict[str, str]:
    return {
        arm.name: tools_hash(
            tools_for(manifest.terms_of(arm), manifest.verbs, arm.agent == EXTERNAL).values()
        )
        for arm in manifest.arms
    }


@dataclass(frozen=True)
class Run:
    folder: Path
    description: RunDescription

    @classmethod
    def load(cls, folder: Path) -> Self:
        path = folder / RUN_FILE
        if not os.path.exists(path):  # noqa: PTH110 (never raises)
            raise ConfigError(f"{folder} holds no {RUN_FILE}. Name a folder that `kamigym run` wrote.")
        return cls(
            folder, RunDescription.parse(read_json(path, FORMAT, MAX_DESCRIPTION_BYTES), str(path), _REMEDY)
        )

    @classmethod
    def plan(cls, folder: Path, manifest: Manifest, origin: Path) -> Self:
        """The folder's run if it has one, which must be of this manifest. Nothing is written yet."""
        scenario, digest = _scenario(manifest, origin)
        if (folder / RUN_FILE).exists():
            run = cls.load(folder)
            if run.description.pins.manifest_sha256 != manifest.digest(digest):
                raise ConfigError(
                    f"The manifest, its scenario or a flag has changed since {folder} was started. {_REMEDY}"
                )
            if digest and _digest(run.scenario) != digest:
                raise ConfigError(f"{run.scenario} is no longer a copy of {scenario}. {_REMEDY}")
            noted = run.manifest.model_copy(update={"notes": manifest.notes})
            changes = {"agents_folder": str(origin.parent.resolve()), "manifest": noted}
            return cls(folder, run.description.model_copy(update=changes))
        if folder.exists() and (
            not folder.is_dir()
            or {path.name for path in folder.iterdir() if not is_leftover(path)} - {SCENARIO_FILE}
        ):
            raise ConfigError(f"{folder} is neither a run nor an empty folder. Give --out a new one.")
        setup = Setup.build(
            Settings(scenario=scenario, verbs=manifest.verbs),
            len(manifest.arms) if manifest.shared_world else 1,
        )
        commit = _git(origin, "log", "-1", "--format=%H") or None
        pins = Pins(
            kamigym=version("kamigym"),
            manifest_sha256=manifest.digest(digest),
            manifest_commit=commit,
            manifest_is_edited=bool(commit and _git(origin, "status", "--porcelain")),
            ruleset=setup.ruleset_fingerprint,
            tools_sha256=_tool_hashes(manifest),
        )
        home = str(origin.parent.resolve())
        return cls(
            folder,
            RunDescription(
                pins=pins, manifest=manifest.priced(), scenario_file=bool(digest), agents_folder=home
            ),
        )

    def save(self) -> None:
        kept, home = self.folder / SCENARIO_FILE, Path(self.description.agents_folder)
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            if self.description.scenario_file and not (self.folder / RUN_FILE).exists():
                with replacing(kept) as temporary:
                    shutil.copyfile(home / user_path(self.manifest.scenario), temporary)
        except OSError as error:
            raise ConfigError(
                f"Cannot write to the folder {self.folder}: {error.strerror}. Choose another."
            ) from None
        write_text(self.folder / RUN_FILE, self.description.model_dump_json(indent=2) + "\n")

    def check_pins(self) -> None:
        """Before playing on. A report needs no such check."""
        pins, setup = (
            self.description.pins,
            Setup.build(Settings(scenario=self.scenario, verbs=self.manifest.verbs)),
        )
        if (pins.ruleset, pins.tools_sha256) != (setup.ruleset_fingerprint, _tool_hashes(self.manifest)):
            raise ConfigError(
                f"{self.folder} was started with other rules or tools, by kamigym {pins.kamigym}. {_REMEDY}"
            )

    @property
    def manifest(self) -> Manifest:
        return self.description.manifest

    @property
    def scenario(self) -> Any:
        return self.folder / SCENARIO_FILE if self.description.scenario_file else self.manifest.scenario

    @property
    def plots(self) -> list[Trial]:
        arms = range(len(self.manifest.arms))
        groups = [tuple(arms)] if self.manifest.shared_world else [(arm,) for arm in arms]
        return [Trial(group, seed) for seed in self.manifest.seeds for group in groups]

    def folder_of(self, plot: Trial) -> Path:
        return self.folder / "worlds" / plot.name

    def telemetry_of(self, plot: Trial) -> JsonLines:
        return JsonLines(self.folder_of(plot) / TELEMETRY_FILE, EventOutline)

    def externals(self, plot: Trial) -> list[int]:
        return [arm for arm in plot.arms if self.manifest.arms[arm].agent == EXTERNAL]
