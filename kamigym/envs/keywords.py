"""The keywords that only a chain's envs take, and the form in which a spec keeps every keyword."""

import os
from collections.abc import Collection, Iterator, Mapping, Set
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from typing import Any

import numpy as np
from gymnasium.envs.registration import EnvSpec

from kamigym.errors import ConfigError, unknown

TARGET = "rpc_url", "world", "account"
CHAIN_KEYWORDS: dict[str, tuple[str, ...]] = {
    "sim": (),
    "fork": (*TARGET, "block"),
    "live": (*TARGET, "network", "keystore", "journal", "dry_run", "limits", "allow"),
}
"""By backend."""


def env_id(backend: str, keywords: Mapping[str, Any]) -> str:
    """The id that has the `spaces` of these keywords."""
    from kamigym.spaces.layouts import SPACES

    if (spaces := keywords.get("spaces", SPACES[0])) not in SPACES:
        raise unknown("spaces", str(spaces), SPACES)
    return f"KamiBench-{backend.title()}-{spaces}"


def json_form(value: Any) -> Any:
    """What means the same to an env or a wrapper, and comes back equal from JSON. Anything else is kept."""
    match value:
        case np.generic() | np.ndarray():
            return json_form(float(value) if isinstance(value, np.floating) else value.tolist())
        case Enum():
            return value.value
        case Fraction():
            return float(value)
        case Decimal():
            return float(value) if value.is_finite() and Decimal(str(float(value))) == value else str(value)
        case os.PathLike():
            path = os.fsdecode(value)
            return f"./{path}" if path.isalpha() else path  # or it could be taken for a bundled name
        case type():
            return value.__name__ if value.__module__.startswith("kamigym.transactions") else value
        case Mapping():
            return {str(json_form(key)): json_form(entry) for key, entry in value.items()}
        case Set():
            return sorted(map(json_form, value), key=str)
        case Collection() if not isinstance(value, str | bytes):
            return [*map(json_form, value)]
    return value.model_dump(mode="json") if hasattr(value, "model_dump") else value


def _kept(name: str, value: Any) -> Any:
    if name == "rpc_url" and value is not None:
        from kamigym.chain.rpc.urls import secret_urls

        return secret_urls(value)
    if name == "limits":  # Gymnasium writes a dataclass as a dict
        from kamigym.chain.limits import limits_from

        return limits_from(value)
    return json_form([*value] if name == "allow" and isinstance(value, Iterator) else value)


class Keywords(dict[str, Any]):
    """Gymnasium adds a call's keywords to a copy of this, makes the env from it, and keeps it in the spec."""

    def update(self, given: Any) -> None:  # type: ignore[override]
        super().update({name: _kept(name, value) for name, value in dict(given).items()})


class KeepsKeywords:
    """For an env. A spec that came from JSON has a plain dict, to which a call may have added anything."""

    _spec: EnvSpec | None = None

    @property
    def spec(self) -> EnvSpec | None:
        return self._spec

    @spec.setter
    def spec(self, spec: EnvSpec | None) -> None:
        if spec:
            if spec.name.startswith("KamiBench-") and spec.kwargs.get("spaces", "v0") != f"v{spec.version}":
                raise ConfigError(f"The id {spec.id} says which spaces it has. Leave out spaces.")
            given, spec.kwargs = spec.kwargs, Keywords()
            spec.kwargs.update(given)
        self._spec = spec
