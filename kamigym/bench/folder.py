"""A run's folder: what it has pinned, and where each world's telemetry is."""

import functools
import os
import pkgutil
import shutil
import subprocess
from collections.abc import Collection
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self

from kamigym.bench.host import Host
from kamigym.bench.manifest import EXTERNAL, KAMIGOTCHI, Manifest, Sparse
from kamigym.bench.telemetry import EventOutline
from kamigym.errors import ConfigError
from kamigym.files import JsonLines, Model, read_json, replacing, user_path, write_text
from kamigym.files.writing import is_leftover
from kamigym.games.protocol import Currency
from kamigym.games.tools import Tool, tools_hash
from kamigym.harness.session_tools import tools_for

FORMAT = 1
MAX_DESCRIPTION_BYTES = 2**24
RUN_FILE, SCENARIO_FILE, TELEMETRY_FILE = "run.json", "scenario", "telemetry.jsonl"
_REMEDY = "Restore it, or give --out a new folder."
ForkPin = Literal["block", "world", "account"]


class Pins(Sparse):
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
    currency: Currency | None = None
    """Another game's."""

    def unused_keys(self) -> Collection[str]:
        return ["currency"] * (self.currency is None)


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


def _host(manifest: Manifest, home: Path, *stored: Any) -> Host:
    """By name, so that the runner imports no game."""
    name = "kamigotchi:KamigotchiHost" if manifest.game == KAMIGOTCHI else "other_game:OtherGameHost"
    return pkgutil.resolve_name(f"kamigym.bench.{name}")(manifest, home, *stored)


def _game_pins(host: Host) -> dict[str, Any]:
    fingerprint, tools = host.fingerprint_and_tools()
    offers = {arm.name: tools_for(tools, host.manifest.config_of(arm)) for arm in host.manifest.arms}
    hashes = {name: tools_hash(map(Tool.declaration, offer.values())) for name, offer in offers.items()}
    return {"ruleset": fingerprint, "tools_sha256": hashes, "currency": host.currency()}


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
        host, home = _host(manifest, origin.parent), str(origin.parent.resolve())
        digest = host.scenario_sha256()
        if (folder / RUN_FILE).exists():
            run = cls.load(folder)
            if run.description.pins.manifest_sha256 != manifest.digest(digest):
                raise ConfigError(
                    f"The manifest, its scenario or a flag has changed since {folder} was started. {_REMEDY}"
                )
            if digest and run.host.scenario_sha256() != digest:
                raise ConfigError(
                    f"{folder / SCENARIO_FILE} is no longer a copy of {manifest.scenario}. {_REMEDY}"
                )
            noted = run.manifest.model_copy(update={"notes": manifest.notes})
            return cls(folder, run.description.model_copy(update={"agents_folder": home, "manifest": noted}))
        if folder.exists() and (
            not folder.is_dir()
            or {path.name for path in folder.iterdir() if not is_leftover(path)} - {SCENARIO_FILE}
        ):
            raise ConfigError(f"{folder} is neither a run nor an empty folder. Give --out a new one.")
        commit = _git(origin, "log", "-1", "--format=%H") or None
        pins = Pins(
            kamigym=version("kamigym"),
            manifest_sha256=manifest.digest(digest),
            manifest_commit=commit,
            manifest_is_edited=bool(commit and _git(origin, "status", "--porcelain")),
            **_game_pins(host),
        )
        description = RunDescription(
            pins=pins, manifest=manifest.priced(), scenario_file=bool(digest), agents_folder=home
        )
        return cls(folder, description)

    def save(self) -> None:
        kept, home = self.folder / SCENARIO_FILE, self.host.home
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
        pins = self.description.pins
        if pins.model_copy(update=_game_pins(self.host)) != pins:
            raise ConfigError(
                f"{self.folder} was started with other rules or tools, by kamigym {pins.kamigym}. {_REMEDY}"
            )

    @property
    def manifest(self) -> Manifest:
        return self.description.manifest

    @functools.cached_property
    def host(self) -> Host:
        scenario_copy = self.folder / SCENARIO_FILE if self.description.scenario_file else None
        home = Path(self.description.agents_folder)
        return _host(self.manifest, home, scenario_copy, self.description.pins.currency)

    @property
    def trials(self) -> list[Trial]:
        arms = range(len(self.manifest.arms))
        groups = [tuple(arms)] if self.manifest.shared_world else [(arm,) for arm in arms]
        return [Trial(group, seed) for seed in self.manifest.seeds for group in groups]

    def folder_of(self, trial: Trial) -> Path:
        return self.folder / "worlds" / trial.name

    def places_of(self, trial: Trial) -> list[str]:
        """What playing it reads or writes."""
        return [RUN_FILE, SCENARIO_FILE, self.folder_of(trial).relative_to(self.folder).as_posix()]

    def telemetry_of(self, trial: Trial) -> JsonLines:
        return JsonLines(self.folder_of(trial) / TELEMETRY_FILE, EventOutline)

    def is_finished(self, trial: Trial) -> bool:
        events = self.telemetry_of(trial).read()
        return sum(event.get("event") == "run_complete" for _, event in events) == len(trial.arms)

    def external_arm(self, trial: Trial) -> str | None:
        """Its name. A world has at most one."""
        arms = (self.manifest.arms[position] for position in trial.arms)
        return next((arm.name for arm in arms if arm.agent == EXTERNAL), None)
