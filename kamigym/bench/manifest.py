"""A manifest: all that an experiment fixes beforehand."""

import hashlib
import json
import os
from collections.abc import Collection
from decimal import Decimal
from importlib import resources
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, StrictBool, StrictInt, model_serializer, model_validator

from kamigym.errors import ConfigError, unknown
from kamigym.files import Model, read_toml, user_path
from kamigym.harness.config import AgentConfig, Caps, Knowledge, LanguageModel
from kamigym.meter.inference import ETH_USD, Rate, Usd

FORMAT = 1
MAX_FILE_BYTES = 2**20
DESIGNS = "stack-validation", "knowledge-delivery", "sustainability", "sustainability-drift", "kamibench"
LLM, EXTERNAL, KAMI_AGENT = "llm", "external", "kami-agent"
KAMIGOTCHI, _DEFAULT_TOOLS, _HARNESS_TOOLS = "kamigotchi", "kamigym", "kami-harness"
_KAMIGOTCHI_KEYS = {"backend", "scenario", "verbs", "tools", "objective", "valuation", "rivals"}
_KAMIGOTCHI_KEYS |= {"habits", "spaces", "shared_world", "eth_usd", "live"}
_Name = Annotated[str, Field(min_length=1, max_length=100)]
_Seed = Annotated[StrictInt, Field(ge=0, lt=2**32)]
_Cap = Annotated[StrictInt, Field(ge=0)] | None


class Sparse(Model):
    """Its dumps leave out the keys that do not apply, so a run that uses no later key is stored as ever."""

    def unused_keys(self) -> Collection[str]:
        raise NotImplementedError

    @model_serializer(mode="wrap")
    def _without_unused_keys(self, dump: Any) -> dict[str, Any]:
        return {key: value for key, value in dump(self).items() if key not in self.unused_keys()}


class Optimiser(Model):
    model: LanguageModel | None = None
    every_hours: Annotated[float, Field(ge=0.1, le=10_000)] = 6
    playbook_lines: Annotated[StrictInt, Field(ge=1, le=10_000)] = 200


class Arm(Model):
    name: _Name
    agent: str = LLM
    model: LanguageModel | None = None
    optimiser: Optimiser | None = None
    stand_in: str | None = None
    knowledge: Knowledge = Knowledge()
    memory: StrictBool = True
    sleep_minutes: Annotated[float, Field(ge=1, le=10_080)] = 60
    usd_per_session: Usd | None = None

    @model_validator(mode="after")
    def _optimises_an_llm(self) -> Self:
        if self.optimiser and self.agent != LLM:
            raise ValueError(f'An optimiser works with agent = "{LLM}". Remove one of them.')
        return self

    @property
    def is_offline(self) -> bool:
        return self.agent == LLM and self.model is None

    @property
    def waits_for_model(self) -> bool:
        return self.agent in (LLM, KAMI_AGENT) and self.model is None

    def is_control_of(self, other: "Arm") -> bool:
        """Whether it differs from that arm only in having no memory."""
        return other.memory and dict(self) == dict(other) | {"name": self.name, "memory": False}


class Live(Sparse):
    allow: tuple[str, ...] = ()
    keeper: StrictBool = False
    wei_per_run: _Cap = None
    wei_per_day: _Cap = None
    musu_per_run: _Cap = None
    musu_per_day: _Cap = None

    def unused_keys(self) -> Collection[str]:
        return ["keeper"] * (not self.keeper)


class Manifest(Sparse):
    format: Annotated[int, Field(ge=1, le=FORMAT)] = FORMAT
    name: _Name = "experiment"
    notes: Annotated[str, Field(max_length=5000)] = ""
    game: Annotated[str, Field(max_length=200)] = KAMIGOTCHI
    settings: dict[str, Any] = {}  # noqa: RUF012
    """Another game's."""
    backend: Literal["sim", "fork", "live"] = "sim"
    scenario: str = "default"
    habits: _Name | None = None
    verbs: Literal["core", "full"] = "core"
    spaces: Literal["v0", "v1"] = "v0"
    tools: _Name = _DEFAULT_TOOLS
    objective: Literal["balance", "quests"] = "balance"
    valuation: Literal["realised", "marked"] = "realised"
    rivals: Literal["fixed", "idle"] | None = None
    shared_world: StrictBool = False
    days: Annotated[float, Field(ge=0.001, le=3650, strict=True)] = 7
    seeds: Annotated[tuple[_Seed, ...], Field(min_length=1, max_length=1000)] = (0,)
    budget_usd: Usd | None = None
    eth_usd: Rate = ETH_USD
    stand_in_usd_per_session: Usd = Decimal("0.005")
    caps: Caps = Caps()
    live: Live = Live()
    arms: Annotated[tuple[Arm, ...], Field(min_length=1, max_length=64)]

    @model_validator(mode="before")
    @classmethod
    def _with_the_scenario_of_its_spaces(cls, given: Any) -> Any:
        if isinstance(given, dict) and given.get("spaces") == "v1":
            return {"scenario": "district"} | given
        return given

    @model_validator(mode="before")
    @classmethod
    def _with_the_tools_of_kami_agent(cls, given: Any) -> Any:
        arms = (
            given.get("arms")
            if isinstance(given, dict) and given.get("game", KAMIGOTCHI) == KAMIGOTCHI
            else ()
        )
        if isinstance(arms, list) and any(isinstance(a, dict) and a.get("agent") == KAMI_AGENT for a in arms):
            given = {"tools": _HARNESS_TOOLS} | given
        has_every_verb = isinstance(given, dict) and given.get("tools") == _HARNESS_TOOLS
        return {"verbs": "full"} | given if has_every_verb and given.get("objective") == "quests" else given

    @model_validator(mode="after")
    def _is_playable(self) -> Self:
        externals = sum(arm.agent == EXTERNAL for arm in self.arms)
        faults = {
            "Two arms have one name. Give each its own.": len({arm.name for arm in self.arms})
            < len(self.arms),
            "A seed is there twice. Remove one.": len(set(self.seeds)) < len(self.seeds),
            'No core verb completes a quest. Set verbs = "full".': (self.objective, self.verbs)
            == ("quests", "core"),
            "A shared world needs two arms or more.": self.shared_world and len(self.arms) < 2,
            "A shared world can have one external arm.": self.shared_world and externals > 1,
            f'{KAMI_AGENT} plays Kamigotchi with tools = "{_HARNESS_TOOLS}". Set that.': self.tools
            != _HARNESS_TOOLS
            and any(arm.agent == KAMI_AGENT for arm in self.arms),
        }
        for message in filter(faults.get, faults):
            raise ValueError(message)
        return self

    @model_validator(mode="after")
    def _fits_its_game(self) -> Self:
        if self.game == KAMIGOTCHI:
            if self.settings:
                raise ValueError("settings is for another game. Name it with game, or write a scenario.")
            return self
        for key in sorted(self.model_fields_set & _KAMIGOTCHI_KEYS):
            raise ValueError(f"{key} is only for Kamigotchi. Remove it, or move it into [settings].")
        for arm in self.arms:
            if arm.knowledge.orientation or arm.knowledge.search or arm.knowledge.pushed:
                raise ValueError(f"In {self.game}, knowledge is folder or plan. Change the arm {arm.name!r}.")
        return self

    def unused_keys(self) -> Collection[str]:
        if self.game != KAMIGOTCHI:
            return _KAMIGOTCHI_KEYS
        return [
            "game",
            "settings",
            *["tools"] * (self.tools == _DEFAULT_TOOLS),
            *["habits"] * (not self.habits),
            *["spaces"] * (self.spaces == "v0"),
        ]

    def changed(self, **changes: Any) -> Self:
        return self.parse(self.model_dump() | changes, "With these flags")

    def digest(self, scenario_sha256: str) -> str:
        """Of what it means, so that comments and line endings do not count."""
        meaning = self.model_dump(mode="json", exclude_defaults=True, exclude={"notes"})
        meaning |= {"scenario": scenario_sha256} if scenario_sha256 else {}
        return hashlib.sha256(json.dumps(meaning, sort_keys=True).encode()).hexdigest()

    def player_of(self, arm: Arm) -> str:
        stand_in = arm.stand_in or ("quester" if self.objective == "quests" else "apprentice")
        return stand_in if arm.is_offline else arm.agent

    def has_own_scaffold(self, arm: Arm) -> bool:
        """Whether it is a client of kami-harness, with its own workspace, caps and way to sleep."""
        return self.tools == _HARNESS_TOOLS and arm.agent in (KAMI_AGENT, EXTERNAL)

    def config_of(self, arm: Arm) -> AgentConfig:
        models = {"model": arm.model, "optimiser": arm.optimiser and (arm.optimiser.model or arm.model)}
        stand_in_usd = self.stand_in_usd_per_session * arm.is_offline
        return AgentConfig(
            caps=self.caps,
            knowledge=arm.knowledge,
            models={role: model for role, model in models.items() if model and arm.model},
            usd_per_session=stand_in_usd if arm.usd_per_session is None else arm.usd_per_session,
            budget_usd=self.budget_usd,
            memory=arm.memory,
            sleep_minutes=arm.sleep_minutes,
            is_external=arm.agent == EXTERNAL,
        )

    def with_models(self, models: list[LanguageModel]) -> Self:
        """Each arm that waits for a model is played once with each."""
        if not any(arm.waits_for_model for arm in self.arms):
            raise ConfigError(
                f'--model is for arms with agent = "{LLM}" or "{KAMI_AGENT}" and no model, '
                "and there is none. Leave it out."
            )
        arms: list[Arm] = []
        for arm in self.arms:
            for model in models if arm.waits_for_model else ():
                name = f"{arm.name}, {model.name}"[:100] if len(models) > 1 else arm.name
                arms.append(arm.model_copy(update={"name": name, "model": model}))
            arms += [arm] * (not arm.waits_for_model)
        return self.changed(arms=arms)

    def with_arms(self, names: list[str]) -> Self:
        known = [arm.name for arm in self.arms]
        for name in names:
            if name not in known:
                raise unknown("arm", name, known)
        arms = [arm for arm in self.arms if arm.name in names]
        apart = {"shared_world": False} if self.shared_world and len(arms) < 2 else {}
        return self.changed(arms=arms, **apart)

    def priced(self) -> Self:
        arms = self.model_dump()["arms"]
        for arm, plain in zip(self.arms, arms, strict=True):
            plain["model"] = arm.model and arm.model.priced()
            if arm.optimiser and arm.optimiser.model:
                plain["optimiser"]["model"] = arm.optimiser.model.priced()
        return self.changed(arms=arms)


def find_manifest(name: str) -> Path:
    if name in DESIGNS:
        return Path(str(resources.files(__package__) / "designs" / f"{name}.toml"))
    if name and ((path := user_path(name)).suffix or os.path.exists(path)):  # noqa: PTH110 (never raises)
        return path
    raise unknown("design", name, [*DESIGNS, "the path of a TOML manifest"])


def load_manifest(path: Path) -> Manifest:
    return Manifest.parse(read_toml(path, FORMAT, MAX_FILE_BYTES, "design"), str(path))
