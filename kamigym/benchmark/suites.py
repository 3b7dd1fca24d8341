"""The suites. A released one never changes: a test holds its fingerprint."""

import functools
import hashlib
import json
from dataclasses import dataclass, field
from typing import Any

from kamigym.errors import unknown
from kamigym.sim.settings import Settings
from kamigym.world.rules.ruleset import bundled_ruleset
from kamigym.world.scenarios.scenario import Scenario

# Test lives draw from wider ranges than `drift` does, and only their schedule slips.
_TEST_DRIFT = {
    "rich_yield": (2.0, 2.6),
    "slot_hours": (8, 16),
    "slots": (6, 14),
    "slip_days": 90,
    "patches": {"fertility": (0.8, 1.2), "strain": (0.85, 1.15), "rest_rate": (0.8, 1.2)},
}


@dataclass(frozen=True)
class Suite:
    name: str
    world: Any
    """A scenario, or its name."""
    lives: int
    days: int
    has_controls: bool = True
    frozen: str = "frozen"
    """The bundled agent that marks a score of 0."""
    changes: dict[str, Any] = field(default_factory=dict, hash=False)

    @functools.cached_property
    def scenario(self) -> Scenario:
        return (Scenario.load(self.world) if isinstance(self.world, str) else self.world).replace(
            **self.changes
        )

    def settings(self, obs_mode: Any = "flat") -> Settings:
        return Settings(self.scenario, obs_mode=obs_mode, horizon_days=self.days, spaces="v1")

    def seeds(self, lives: int, seed: int | None = None) -> list[int]:
        """The suite's own list, or another. Training uses no seed under 2**62."""
        texts = (f"{self.name} {seed} {life}".encode() for life in range(lives))
        return [int.from_bytes(hashlib.sha256(text).digest()[:6]) for text in texts]

    def fingerprint(self, seeds: list[int], reference_profits_wei: list[list[int]]) -> str:
        """Of the seeds, the world with its prices, and the references. Only equal ones can be compared."""
        world = self.scenario.model_dump(mode="json", exclude_defaults=True)
        rules = bundled_ruleset(self.scenario.ruleset).fingerprint
        meaning = [self.name, self.days, seeds, world, rules, reference_profits_wei]
        return hashlib.sha256(json.dumps(meaning, sort_keys=True).encode()).hexdigest()[:16]


SUITES = {
    suite.name: suite
    for suite in (
        Suite("drift-v1", "drift", 100, 90, changes={"drift": _TEST_DRIFT}),
        Suite("drift-short-v1", "drift", 5, 28, has_controls=False, changes={"drift": _TEST_DRIFT}),
        Suite("district-v1", "district", 100, 90, frozen="pretrained-v1"),
    )
}


def find_suite(name: str) -> Suite:
    if name not in SUITES:
        raise unknown("suite", name, SUITES)
    return SUITES[name]
