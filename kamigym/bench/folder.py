"""A run's folder: what it has pinned, and where each world's telemetry is."""

import functools
import os
import pkgutil
import shutil
import subprocess
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self

from kamigym.bench import private_paths
from kamigym.bench.host import Host
from kamigym.bench.manifest import EXTERNAL, KAMIGOTCHI, Arm, Manifest, Sparse
from kamigym.bench.offers import tools_offered
from kamigym.bench.private_paths import Sources
from kamigym.bench.telemetry import EventOutline
from kamigym.bench.wording import Wording
from kamigym.children import keyless_variables
from kamigym.errors import ConfigError
from kamigym.files import JsonLines, read_json, replacing, user_path, write_text
from kamigym.files.writing import is_leftover
from kamigym.games.protocol import Currency
from kamigym.games.tools import Tool, tools_hash
from kamigym.harness.config import AgentConfig

FORMAT = 2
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
    kami_agent: str | None = None
    """Its version."""
    first_steps: tuple[str, ...] = ()

    def unused_keys(self) -> Collection[str]:
        return [name for name in ("currency", "kami_agent", "first_steps") if not getattr(self, name)]


class RunDescription(Sparse):
    format: int = FORMAT
    pins: Pins
    manifest: Manifest
    """With its flags applied, and its prices filled in, and no absolute path."""
    scenario_file: bool
    agents_folder: str = os.curdir
    """Only in format 1: where its agents' modules and checkpoints were looked for."""
    instructions: dict[str, str] = {}  # noqa: RUF012
    """For each external arm, so that its server can answer before its world has started."""

    def unused_keys(self) -> Collection[str]:
        return ["agents_folder"] * (self.format > 1) + ["instructions"] * (not self.instructions)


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
            ["git", *arguments, "--", path.name],
            cwd=path.parent,
            env=keyless_variables(),
            capture_output=True,
            text=True,
            timeout=30,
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
    offers = {arm.name: tools_offered(tools, host.manifest, arm) for arm in host.manifest.arms}
    hashes = {name: tools_hash(map(Tool.declaration, offer)) for name, offer in offers.items()}
    return {"ruleset": fingerprint, "tools_sha256": hashes, "currency": host.currency()}


@dataclass(frozen=True)
class Run:
    folder: Path
    description: RunDescription
    sources: Sources = field(default_factory=Sources)

    @classmethod
    def load(cls, folder: Path) -> Self:
        path = folder / RUN_FILE
        if not os.path.exists(path):  # noqa: PTH110 (never raises)
            raise ConfigError(f"{folder} holds no {RUN_FILE}. Name a folder that `kamigym run` wrote.")
        return cls(
            folder, RunDescription.parse(read_json(path, FORMAT, MAX_DESCRIPTION_BYTES), str(path), _REMEDY)
        )

    def with_recalled_sources(self) -> Self:
        """Those that `kamigym run` had on this machine, or else the current folder."""
        recalled = private_paths.recall(self.folder, self.description.pins.manifest_sha256)
        return replace(self, sources=recalled or Sources(Path(self.description.agents_folder)))

    @classmethod
    def plan(cls, folder: Path, manifest: Manifest, origin: Path) -> Self:
        """The folder's run if it has one, which must be of this manifest. Nothing is written yet."""
        host, (public, paths) = _host(manifest, origin.parent), private_paths.hidden(manifest)
        digest, sources = host.scenario_sha256(), Sources(origin.parent.resolve(), paths)
        if (folder / RUN_FILE).exists():
            run = cls.load(folder)
            old = run.description
            if old.pins.manifest_sha256 != (manifest if old.format == 1 else public).digest(digest):
                raise ConfigError(
                    f"The manifest, its scenario or a flag has changed since {folder} was started. {_REMEDY}"
                )
            if digest and run.host.scenario_sha256() != digest:
                raise ConfigError(
                    f"{folder / SCENARIO_FILE} is no longer a copy of {manifest.scenario}. {_REMEDY}"
                )
            noted = private_paths.hidden(old.manifest)[0].model_copy(update={"notes": manifest.notes})
            return cls(
                folder, old.model_copy(update={"agents_folder": os.curdir, "manifest": noted}), sources
            )
        if folder.exists() and (
            not folder.is_dir()
            or {path.name for path in folder.iterdir() if not is_leftover(path)} - {SCENARIO_FILE}
        ):
            raise ConfigError(f"{folder} is neither a run nor an empty folder. Give --out a new one.")
        commit = _git(origin, "log", "-1", "--format=%H") or None
        pins = Pins(
            kamigym=version("kamigym"),
            manifest_sha256=public.digest(digest),
            manifest_commit=commit,
            manifest_is_edited=bool(commit and _git(origin, "status", "--porcelain")),
            first_steps=host.first_steps(),
            **_game_pins(host),
        )
        priced = private_paths.hidden(manifest.priced())[0]
        return cls(folder, RunDescription(pins=pins, manifest=priced, scenario_file=bool(digest)), sources)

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
        if any(arm.agent == EXTERNAL for arm in self.manifest.arms):
            private_paths.remember(self.folder, self.description.pins.manifest_sha256, self.sources)

    def check_pins(self) -> None:
        """Before playing on. A report needs no such check."""
        pins = self.description.pins
        if pins.model_copy(update=_game_pins(self.host)) != pins:
            raise ConfigError(
                f"{self.folder} was started with other rules or tools, by kamigym {pins.kamigym}. {_REMEDY}"
            )

    @functools.cached_property
    def manifest(self) -> Manifest:
        return private_paths.restored(self.description.manifest, self.sources.paths)

    def config_of(self, arm: Arm) -> AgentConfig:
        """A run keeps the caps' rules that it began with."""
        return replace(self.manifest.config_of(arm), cap_rules=min(self.description.format, 2))

    @functools.cached_property
    def host(self) -> Host:
        has_copy = self.description.scenario_file and (self.folder / RUN_FILE).exists()
        scenario_copy = self.folder / SCENARIO_FILE if has_copy else None
        return _host(self.manifest, self.sources.home, scenario_copy, self.description.pins.currency)

    @property
    def wording(self) -> Wording:
        return self.host.wording(self.description.pins.first_steps)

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
