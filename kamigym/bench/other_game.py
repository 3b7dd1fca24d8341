"""A game that a manifest names as module:attribute: finding it, checking it, and wording its report."""

import contextlib
import dataclasses
import functools
import inspect
import re
from collections.abc import Collection, Iterator, Sequence
from typing import Any

import pydantic

from kamigym.agents.loading import IMPORT_NAME, import_named
from kamigym.bench.host import Host
from kamigym.bench.manifest import KAMIGOTCHI, Arm
from kamigym.bench.telemetry import LATEST_TIME
from kamigym.bench.wording import Wording
from kamigym.errors import ConfigError, unknown
from kamigym.files import Model
from kamigym.games import Currency, Game, Tool
from kamigym.harness.session_tools import RESERVED_NAMES

_AMOUNTS = "balance", "earnings", "costs", "inference"
_MEMBERS = sorted(name for name in {*vars(Game), *Game.__annotations__} if not name.startswith("_"))
_REMEDY = "Subclass kamigym.games.Game, and see docs/games.md."


class _GameSettings(Model):
    model_config = pydantic.ConfigDict(arbitrary_types_allowed=True, protected_namespaces=())


def _faults(game: Any) -> Iterator[str]:
    """Each check relies on those before it."""
    if missing := [name for name in _MEMBERS if not hasattr(game, name)]:
        yield f"it lacks {', '.join(missing)}"
    for name in _MEMBERS:
        if inspect.isfunction(getattr(Game, name, None)) and not callable(getattr(game, name)):
            yield f"{name} must be a method"
    if not isinstance(game.currency, Currency):
        yield "currency must be a Currency"
    if not isinstance(game.fingerprint, str):
        yield "fingerprint must be text"
    if not isinstance(game.tools, Sequence) or not all(isinstance(tool, Tool) for tool in game.tools):
        yield "tools must be a list of Tool"
    for name in sorted(RESERVED_NAMES.intersection(tool.name for tool in game.tools)):
        yield f"its tool {name} has the name of a session's own"
    if type(game.now()) is not int or not 0 <= game.now() <= LATEST_TIME:
        yield "now() must be an int of seconds, from 0 up"
    names = [f"{amount}_{game.currency.unit}" for amount in _AMOUNTS]
    statement: Any = game.statement()
    figures = dataclasses.asdict(statement) if dataclasses.is_dataclass(type(statement)) else {}
    if not figures.keys() >= {*names} or any(type(figure) is not int for figure in figures.values()):
        yield f"statement() must be a dataclass of ints, with {', '.join(names)}"


class OtherGameHost(Host):
    def _settings_for(self, make: Any) -> dict[str, Any]:
        """The manifest's, checked against the names and annotations of the parameters after `seed`."""
        name, fields = self.manifest.game, dict[str, Any]()
        parameters = inspect.signature(make, eval_str=True).parameters if callable(make) else {}
        if "seed" not in parameters:
            raise ConfigError(f"{name} must be a class or a function that takes `seed`. {_REMEDY}")
        for key, each in parameters.items():
            if key != "seed" and each.kind not in (each.VAR_KEYWORD, each.VAR_POSITIONAL):
                kind = Any if each.annotation is each.empty else each.annotation
                fields[key] = kind, ... if each.default is each.empty else each.default
        model = pydantic.create_model("Settings", __base__=_GameSettings, **fields)
        return dict(model.parse(self.manifest.settings, f"The [settings] of {name}"))

    def _make(self, seed: int) -> Game:
        name = self.manifest.game
        if not re.fullmatch(IMPORT_NAME, name):
            raise unknown("game", name, [KAMIGOTCHI, "module:attribute"])
        self.make_modules_importable()
        make = import_named(name)
        if missing := sorted(getattr(make, "__abstractmethods__", ())):
            raise ConfigError(f"{name} is not a game: it lacks {', '.join(missing)}. {_REMEDY}")
        game: Game = make(seed=seed, **self._settings_for(make))
        for fault in _faults(game):
            raise ConfigError(f"{name} is not a game: {fault}. {_REMEDY}")
        return game

    @functools.cached_property
    def _sample(self) -> Game:
        return self._make(self.manifest.seeds[0])

    def fingerprint_and_tools(self) -> tuple[str, Sequence[Tool]]:
        return self._sample.fingerprint, self._sample.tools

    def currency(self) -> Currency:
        return self._sample.currency

    def open(
        self, arms: list[Arm], seed: int, chain: dict[str, Any], resources: contextlib.ExitStack
    ) -> list[Game]:
        return [self._make(seed)]

    def wording(self, first_steps: Collection[str] = ()) -> Wording:
        if (currency := self.pinned_currency) is None:
            raise ConfigError(f"This run of {self.manifest.game} pins no currency. Restore its run.json.")
        settings = {f"setting {name}": str(value) for name, value in self.manifest.settings.items()}
        return Wording(
            unit=currency.unit,
            shown_unit=currency.name,
            shown_size=currency.size,
            terms=("balance", "seed", "earnings", "costs", "inference", "profit"),
            costs=("costs", "inference"),
            gain="earnings",
            drawn=("profit", "earnings", "costs", "inference"),
            setting=f"in {self.manifest.game}",
            pins=settings | {f"USD for one {currency.name}": str(currency.usd)},
            balance_note="Balance = starting balance + earnings - costs - inference.",
        )
