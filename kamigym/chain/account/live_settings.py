"""The live env's own keywords, checked before anything is contacted."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from kamigym.chain.account.guards import permissions
from kamigym.chain.limits import DEFAULT_LIMITS, Limits
from kamigym.chain.mirror.mirror import Mirror
from kamigym.chain.rpc.genesis import genesis_hash
from kamigym.chain.rpc.keys import KEY_VARIABLES
from kamigym.chain.rpc.networks import Network
from kamigym.chain.rpc.target import Target
from kamigym.chain.sending.journal import default_path
from kamigym.errors import ConfigError
from kamigym.files import user_path

JOURNAL_VARIABLE = "KAMIGYM_JOURNAL"


def _path(name: str, value: Any) -> Path:
    if not isinstance(value, str | os.PathLike) or re.fullmatch(r"\s*(0x)?[0-9a-fA-F]{64}\s*", str(value)):
        raise ConfigError(f"{name} must be the path of a file. A key belongs in {KEY_VARIABLES['operator']}.")
    return user_path(value)


@dataclass(frozen=True)
class LiveSettings:
    target: Target
    keystores: tuple[Path, ...]
    journal: Path | None
    dry_run: bool
    limits: Limits
    allowed: frozenset[str]

    @classmethod
    def checked(
        cls,
        target: Target,
        keystore: Any,
        journal: Any,
        dry_run: Any = True,
        limits: Any = DEFAULT_LIMITS,
        allow: Any = (),
    ) -> Self:
        if not isinstance(dry_run, bool):
            raise ConfigError(f"dry_run must be True or False, not {dry_run!r}.")
        if not isinstance(limits, Limits):
            raise ConfigError("limits must be a kamigym.Limits, such as Limits(wei_per_day=10**15).")
        keystores = keystore if isinstance(keystore, list | tuple) else [] if keystore is None else [keystore]
        paths = tuple(_path("keystore", name) for name in keystores)
        return cls(
            target,
            paths,
            None if journal is None else _path("journal", journal),
            dry_run,
            limits,
            permissions(allow),
        )


def journal_path(settings: LiveSettings, network: Network, mirror: Mirror) -> Path:
    variable, world = os.environ.get(JOURNAL_VARIABLE, "").strip(), mirror.registry.world
    if settings.journal or variable:
        return settings.journal or _path(JOURNAL_VARIABLE, variable)
    if network.name:
        return default_path(f"{network.name}-{world[2:10]}", mirror.owner)
    mark = (genesis_hash(mirror.rpc) or "0x0")[2:10]
    return default_path(f"{network.chain_id}-{mark}-{world[2:10]}", mirror.owner)
