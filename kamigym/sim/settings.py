"""The keywords that every form of the env takes, checked before anything is built."""

import warnings
from dataclasses import dataclass, fields
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, StrictBool, create_model

from kamigym.errors import unknown
from kamigym.files import KeywordModel
from kamigym.spaces.layouts import LAYOUTS, SPACES, Layout, layout_for

MAX_HORIZON_DAYS = 36_500
MOST_AGENTS = 64
DEFAULT_SCENARIOS = {"v0": "default", "v1": "district"}
_VERBS = tuple(name for name, layout in LAYOUTS.items() if layout.spaces == "v0")


def _checked_days(days: float) -> float:
    if not 1 / 1440 <= days <= MAX_HORIZON_DAYS:
        raise ValueError(
            f"horizon_days must be None, or from one minute to {MAX_HORIZON_DAYS:,} days, not {days:g}."
        )
    return days


@dataclass(frozen=True)
class Settings:
    scenario: Any = "default"
    action_mode: Literal["discrete", "dict"] = "discrete"
    obs_mode: Literal["dict", "flat"] = "dict"
    verbs: Literal[_VERBS] = "core"  # type: ignore[valid-type]
    objective: Literal["balance", "quests"] = "balance"
    valuation: Literal["marked", "realised"] = "marked"
    horizon_days: Annotated[float, Field(strict=True), AfterValidator(_checked_days)] | None = 7
    rivals: Literal[None, "fixed", "idle"] = None
    validate: StrictBool = True
    render_mode: Literal[None, "ansi", "rgb_array"] = None
    numeric_info: StrictBool = False
    mask_in_obs: StrictBool = False
    habits: Any = None
    spaces: Literal[SPACES] = "v0"  # type: ignore[valid-type]

    def __post_init__(self) -> None:
        _Checked(**vars(self))
        if self.objective == "quests" and "complete_quest" not in self.layout.ranges:
            warnings.warn('No core action completes a quest. Pass verbs="full" too.', stacklevel=2)

    @property
    def layout(self) -> Layout:
        return layout_for(self.verbs, self.spaces)

    @classmethod
    def from_keywords(cls, keywords: dict[str, Any], *own_keywords: str) -> Self:
        """`own_keywords` are those that the caller took itself, for the list of valid choices."""
        names = [field.name for field in fields(cls)]
        for name in keywords:
            if name not in names:
                raise unknown("keyword", name, [*names, *own_keywords])
        defaults: dict[str, Any] = {"scenario": DEFAULT_SCENARIOS.get(str(keywords.get("spaces")), "default")}
        return cls(**defaults | keywords)


_FIELDS: dict[str, Any] = {field.name: (field.type, ...) for field in fields(Settings)}
with warnings.catch_warnings(action="ignore"):  # that `validate` hides a method which pydantic has retired
    _Checked = create_model("Settings", __base__=KeywordModel, **_FIELDS)
