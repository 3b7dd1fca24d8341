"""The keywords that every form of the env takes, checked before anything is built."""

import numbers
import warnings
from dataclasses import dataclass, fields
from typing import Any, Self

from kamigym.errors import ConfigError, unknown

MAX_HORIZON_DAYS = 36_500
_CHOICES: dict[str, tuple[Any, ...]] = {
    "action_mode": ("discrete", "dict"),
    "obs_mode": ("dict", "flat"),
    "verbs": ("core", "full"),
    "objective": ("balance", "quests"),
    "valuation": ("marked", "realised"),
    "rivals": (None, "fixed", "idle"),
    "validate": (True, False),
    "render_mode": (None, "ansi", "rgb_array"),
}


@dataclass(frozen=True)
class Settings:
    scenario: Any = "default"
    action_mode: str = "discrete"
    obs_mode: str = "dict"
    verbs: str = "core"
    objective: str = "balance"
    valuation: str = "marked"
    horizon_days: float | None = 7
    rivals: str | None = None
    validate: bool = True
    render_mode: str | None = None

    def __post_init__(self) -> None:
        for name, choices in _CHOICES.items():
            value = getattr(self, name)
            if not isinstance(value, str | bool | None) or value not in choices:
                raise unknown(name, value, choices)
        if (self.objective, self.verbs) == ("quests", "core"):
            warnings.warn('No core action completes a quest. Pass verbs="full" too.', stacklevel=2)
        days = self.horizon_days
        is_number = isinstance(days, numbers.Real) and not isinstance(days, bool)
        if days is not None and not (is_number and 1 / 1440 <= days <= MAX_HORIZON_DAYS):
            raise ConfigError(
                f"horizon_days must be None, or from one minute to {MAX_HORIZON_DAYS:,} days, not {days!r}."
            )

    @classmethod
    def from_keywords(cls, keywords: dict[str, Any], *own_keywords: str) -> Self:
        """`own_keywords` are those that the caller took itself, for the list of valid choices."""
        names = [field.name for field in fields(cls)]
        for name in keywords:
            if name not in names:
                raise unknown("keyword", name, [*names, *own_keywords])
        return cls(**keywords)
