"""A batch whose worlds are dealt scenarios, and can be cloned and restored one by one."""

import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from kamigym.errors import ConfigError
from kamigym.sim.batch import Batch
from kamigym.sim.settings import Settings
from kamigym.sim.setup import Setup, log_sizes
from kamigym.sim.step import Order
from kamigym.world.scenarios.scenario import Scenario
from kamigym.world.state.world import World

_MOST_KEPT_SETUPS = 256
Dealt = dict[int, Setup | Callable[[np.random.Generator], Any]]
"""What each world plays in its next episodes. It is empty while all play the scenario they were made with."""


@dataclass(frozen=True, repr=False)
class SimState:
    """All of a simulated world, hidden parts too. It fits only envs of the same scenario and ruleset."""

    world: World
    fits: str
    setup: Setup | None = None
    """Only from an env with several scenarios. With it, the state fits any world of such an env."""
    steps: int = 0
    has_ended: bool = False


def first_setup(settings: Settings, agents: int = 1) -> Setup:
    """What a batch is made with. Scenarios from a list or a function take its place at the first reset."""
    return Setup.build(
        replace(settings, scenario="default") if _varies(settings.scenario) else settings, agents
    )


def _varies(scenario: Any) -> bool:
    return callable(scenario) or isinstance(scenario, list | tuple)


def _keywords(setup: Setup) -> tuple[Settings, int]:
    return replace(setup.settings, scenario=""), len(setup.template.ledgers)


class ScenarioBatch(Batch):
    def __init__(self, setup: Setup, size: int, threads: int | None = 1, scenario: Any = None) -> None:
        """`scenario` is the env's keyword, and `setup` the `first_setup` of its settings."""
        super().__init__(setup, size, threads)
        self._dealt: Dealt = {}
        self._first = setup  # which states from before any change of scenario are in
        self._built: dict[str, Setup] = {}
        if _varies(scenario):
            self._dealt = self._deal(scenario, range(size))

    def _deal(self, scenario: Any, numbers: Iterable[int]) -> Dealt:
        scenarios = scenario if isinstance(scenario, list | tuple) else [scenario]
        if not scenarios:
            raise ConfigError("The list of scenarios is empty. Give it at least one.")
        if len(scenarios) > len(self.blocks):
            warnings.warn(
                f"There are {len(scenarios)} scenarios for {len(self.blocks)} world(s), so some are never "
                "played. To draw one for each episode, pass a function: lambda rng: rng.choice(scenarios).",
                stacklevel=5,
            )
        self._built.clear()  # a file may have changed
        choices = [each if callable(each) else self._build(each) for each in scenarios]
        return (self._dealt or dict(enumerate(self.setups))) | {
            number: choices[number % len(choices)] for number in numbers
        }

    def _build(self, scenario: Any) -> Setup:
        key = scenario.model_dump_json(warnings=False) if isinstance(scenario, Scenario) else repr(scenario)
        if key not in self._built:
            if len(self._built) == _MOST_KEPT_SETUPS:
                del self._built[next(iter(self._built))]
            self._built[key] = self.setup.with_scenario(scenario)
        return self._built[key]

    def prepare(self, seeds: Mapping[int, int | None], options: Mapping[str, Any] = {}) -> list[int]:
        """Make these worlds ready for new episodes, all or none, and return the orders that start them.

        `options` are those of `reset`. With the seed None, a world's seed follows from its last.
        """
        dealt = self._deal(options["scenario"], seeds) if "scenario" in options else self._dealt
        setups = {number: self._draw(dealt, number, seed) for number, seed in seeds.items() if dealt}
        self._make_room_for(setups.values())
        self._dealt = dealt
        for number, seed in seeds.items():
            if dealt and setups[number] is not self.setups[number]:
                self.bind(number, setups[number])
            if seed is not None:
                self.seed(number, seed)
        return [Order.NEXT_EPISODE if seed is None else Order.RESET for seed in seeds.values()]

    def _make_room_for(self, setups: Iterable[Setup]) -> None:
        """Before any is bound, since it may be refused."""
        self._make_room(max((setup.template.block.size for setup in setups), default=0))

    def _draw(self, dealt: Dealt, number: int, seed: int | None) -> Setup:
        if not callable(choice := dealt[number]):
            return choice
        entropy = (int(self.headers[number]["seed"]), 2) if seed is None else (seed, 1)
        return self._build(choice(np.random.default_rng(entropy)))

    def log_rivals(self, calls: int) -> None:
        """From now on the worlds keep this many of their rivals' latest calls."""
        for number, setup in enumerate(self.setups):
            if not len(setup.template.rival_calls):
                world = self.world(number).resized(setup.catalog, **log_sizes(calls))
                self.bind(number, setup.logging(calls), world)
        self._built.clear()
        self._first = self._first.logging(calls)
        self._dealt = {n: each if callable(each) else each.logging(calls) for n, each in self._dealt.items()}

    def clone(self, number: int) -> SimState:
        setup = self.setups[number]
        return SimState(self.world(number).copy(), setup.fingerprint, setup if self._dealt else None)

    def restore(self, states: Sequence[Any], numbers: Sequence[int]) -> None:
        """All of them or none."""
        setups = [self._setup_for(state, self.setups[n]) for state, n in zip(states, numbers, strict=True)]
        self._make_room_for(setups)
        for number, setup, state in zip(numbers, setups, states, strict=True):
            self.bind(number, setup, state.world)

    def _setup_for(self, state: Any, own: Setup) -> Setup:
        if isinstance(state, list):
            raise ConfigError("A single env takes one state, not a list: restore_state(states[0]).")
        if isinstance(state, SimState):
            if self._dealt and state.setup and _keywords(state.setup) == _keywords(own):
                return state.setup
            for setup in (own, self._first, *self._dealt.values()):
                if not callable(setup) and state.fits == setup.fingerprint:
                    return setup
        raise ConfigError(
            "restore_state() takes a state that clone_state() gave in an env of the same scenario "
            "and number of agents."
        )
