"""The caps on what a live env may spend."""

import numbers
from dataclasses import dataclass, fields
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, StrictBool, create_model

from kamigym.errors import ConfigError
from kamigym.files import KeywordModel


def _as_int(value: Any) -> Any:
    """1e15 is a natural way to write a cap."""
    is_whole = isinstance(value, numbers.Real) and not isinstance(value, bool) and value % 1 == 0
    return int(value) if is_whole else value


Cap = Annotated[int, Field(strict=True, ge=0, lt=2**256), BeforeValidator(_as_int)]


@dataclass(frozen=True, kw_only=True)
class Limits:
    """Caps on what a live env may spend. A run is the life of a journal, and a day is the last 24 hours on
    the chain. None lifts a cap."""

    wei_per_run: Cap | None = 2 * 10**16
    """The most ETH to spend, on gas and in the game."""
    wei_per_day: Cap | None = 5 * 10**15
    """The same, in any day."""
    musu_per_run: Cap | None = 1_000_000
    """The most MUSU to spend, swaps included."""
    musu_per_day: Cap | None = 100_000
    """The same, in any day."""
    keep_gas_to_stop: StrictBool = True
    """Keep back, in the wallet and under both caps, the gas to reach, feed and stop each harvesting kami."""

    def __post_init__(self) -> None:
        vars(self).update(_Checked(**vars(self)))


_FIELDS: dict[str, Any] = {field.name: (field.type, field.default) for field in fields(Limits)}
_Checked = create_model("Limits", __base__=KeywordModel, **_FIELDS)
DEFAULT_LIMITS = Limits()


def limits_from(value: Any) -> Limits:
    """A dict is the form that JSON keeps."""
    if isinstance(value, dict):
        return Limits(**vars(_Checked(**value)))
    if not isinstance(value, Limits):
        raise ConfigError("limits must be a kamigym.Limits, such as Limits(wei_per_day=10**15).")
    return value
