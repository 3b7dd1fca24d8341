"""The live env's own keywords, checked before anything is contacted."""

import os
import re
from pathlib import Path
from typing import Annotated, Any

from pydantic import PlainValidator, StrictBool

from kamigym.chain.account.guards import permissions
from kamigym.chain.limits import DEFAULT_LIMITS, Limits, limits_from
from kamigym.chain.mirror.mirror import Mirror
from kamigym.chain.rpc.faults import WrongChainError
from kamigym.chain.rpc.keys import KEY_VARIABLES
from kamigym.chain.rpc.networks import Network, genesis_hash
from kamigym.chain.rpc.target import Target
from kamigym.chain.sending.journal import default_folder
from kamigym.errors import ConfigError
from kamigym.files import user_path

JOURNAL_VARIABLE = "KAMIGYM_JOURNAL"


def _path(name: str, value: Any) -> Path:
    if not isinstance(value, str | os.PathLike) or re.fullmatch(r"\s*(0x)?[0-9a-fA-F]{64}\s*", str(value)):
        raise ConfigError(f"{name} must be the path of a file. A key belongs in {KEY_VARIABLES['operator']}.")
    return user_path(value)


def _keystores(value: Any) -> tuple[Path, ...]:
    names = value if isinstance(value, list | tuple) else [] if value is None else [value]
    return tuple(_path("keystore", name) for name in names)


class LiveSettings(Target):
    keystore: Annotated[tuple[Path, ...], PlainValidator(_keystores)] = ()
    journal: Annotated[Path, PlainValidator(lambda name: _path("journal", name))] | None = None
    dry_run: StrictBool = True
    limits: Annotated[Limits, PlainValidator(limits_from)] = DEFAULT_LIMITS
    allow: Annotated[frozenset[str], PlainValidator(permissions)] = frozenset()


def named_journal(settings: LiveSettings) -> Path | None:
    variable = os.environ.get(JOURNAL_VARIABLE, "").strip()
    return settings.journal or (_path(JOURNAL_VARIABLE, variable) if variable else None)


def journal_path(settings: LiveSettings, network: Network, mirror: Mirror, *, is_spare: bool) -> Path:
    """A spare node stands in for the first, but does not move the account to another chain."""
    if named := named_journal(settings):
        return named
    chain = network.name or f"{network.chain_id}-{(genesis_hash(mirror.rpc) or '0x0')[2:10]}"
    path = default_folder() / f"{chain}-{mirror.registry.world[2:10]}-{mirror.owner}.sqlite"
    if (
        is_spare
        and not (settings.network or path.exists())
        and any(path.parent.glob(f"*-{mirror.owner}.sqlite"))
    ):
        raise WrongChainError(
            f"{mirror.rpc.url} is on another chain than this account's "
            "journals. To play there, give it first."
        )
    return path
