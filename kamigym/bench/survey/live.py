"""What has been measured of the live game."""

import functools
import tomllib
from importlib import resources
from typing import NamedTuple

MARGIN = 0.15


class LiveFact(NamedTuple):
    value: float
    low: float
    high: float
    unit: str
    solid: bool
    source: str

    def admits(self, measured: float) -> bool:
        """Whether it lies in the range, widened by `MARGIN` at each end."""
        return self.low * (1 - MARGIN) <= measured <= self.high * (1 + MARGIN)


@functools.cache
def live_facts() -> dict[str, LiveFact]:
    tables = tomllib.loads(resources.files(__package__).joinpath("live_facts.toml").read_text("utf-8"))
    return {name: LiveFact(**table) for name, table in tables.items()}
