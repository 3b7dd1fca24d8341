"""Kamigotchi's worlds for a run, and its words for a report."""

import contextlib
import hashlib
import os
import warnings
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

import gymnasium as gym

import kamigym
from kamigym.bench.host import Host
from kamigym.bench.kept_game import kept
from kamigym.bench.manifest import KAMI_AGENT, Arm
from kamigym.bench.wording import Wording
from kamigym.chain.limits import Limits
from kamigym.envs.keeper import Keeper
from kamigym.envs.keywords import env_id
from kamigym.envs.minder import Minder
from kamigym.envs.player import Player, player_of
from kamigym.errors import ConfigError, unknown
from kamigym.evaluation import farewell
from kamigym.files import user_path
from kamigym.games.protocol import Game
from kamigym.games.tools import Tool
from kamigym.sim.settings import Settings
from kamigym.sim.setup import Setup
from kamigym.text.game import Kamigotchi
from kamigym.text.tool_sets import HARNESS_TOOLS, find_tool_set
from kamigym.transactions import AcceptQuest
from kamigym.units import MILLI_ETH_WEI
from kamigym.world.scenarios.scenario import bundled_scenarios, pinned
from kamigym.world.snapshots.snapshot import find_snapshot

_WORLDS = {"sim": "in the simulator", "fork": "on a fork", "live": "on a live chain"}
_NO_QUESTS = (
    'This chain has no quests, so none can be finished. Play in the simulator, or set objective = "balance".'
)
_EARNINGS, _COSTS = ("realised_earnings", "marked_earnings"), ("gas", "inference", "rent")
_FUND, _REGISTER = "fund the operator", "register"
_FIRST_STEPS: dict[str, tuple[str, ...]] = {_FUND: ("fund_operator",), _REGISTER: ("register_account",)}
_MILESTONES = {
    "buy a kami": ("newbie_vendor_buy", "gacha_reveal", "buy_kami"),
    "finish a quest": ("complete_quest",),
    "start a harvest": ("harvest_start",),
    "bank MUSU": ("harvest_collect", "harvest_stop"),
    "level up": ("level_up_kami",),
    "swap": ("pool_swap",),
}


class KamigotchiHost(Host):
    @property
    def _scenario(self) -> Any:
        name = self.manifest.scenario
        if self.scenario_copy or name in bundled_scenarios():
            return self.scenario_copy or name
        path = self.home / user_path(name)
        return path if path.suffix or os.path.exists(path) else name  # noqa: PTH110 (never raises)

    def scenario_sha256(self) -> str:
        if (
            habits := self.manifest.habits
        ) and habits not in bundled_scenarios():  # a run keeps only one file
            raise unknown("bundled scenario for habits", habits, bundled_scenarios())
        if (scenario := self._scenario) in bundled_scenarios():
            return ""
        meaning = Setup.build(Settings(scenario=scenario)).scenario.model_dump_json(exclude_defaults=True)
        if find_snapshot(scenario):
            return pinned(scenario)[1]
        return hashlib.sha256(meaning.encode()).hexdigest()

    def fingerprint_and_tools(self) -> tuple[str, Sequence[Tool]]:
        verbs, agents = self.manifest.verbs, len(self.manifest.arms) if self.manifest.shared_world else 1
        setup = Setup.build(
            Settings(self._scenario, **self.manifest.model_dump(include={"habits", "verbs", "spaces"})),
            agents,
        )
        tool_set = find_tool_set(self.manifest.tools)
        if tool_set.is_v1 and (self.manifest.spaces == "v0" or agents > 1):
            raise ConfigError(
                f'The tools {tool_set.name} need spaces = "v1", and a world for each arm. Change one.'
            )
        return setup.ruleset_fingerprint, tool_set.tools(verbs)

    def warm_up(self) -> None:
        keywords = self.manifest.model_dump(include={"verbs", "spaces"})
        gym.make(env_id("sim", keywords), **keywords).reset(seed=0)  # which compiles

    def open(
        self, arms: list[Arm], seed: int, chain: dict[str, Any], resources: contextlib.ExitStack
    ) -> list[Game]:
        manifest, is_shared = self.manifest, len(arms) > 1
        keywords = (
            manifest.model_dump(include={"habits", "verbs", "spaces", "objective", "valuation", "rivals"})
            | chain
        )
        keywords |= {"scenario": self._scenario, "horizon_days": manifest.days}
        if manifest.backend == "live":
            caps = manifest.live.model_dump(exclude={"allow", "keeper"}, exclude_none=True)
            keywords |= {"limits": Limits(**caps), "allow": manifest.live.allow}
        env: Any = (
            kamigym.parallel_env(manifest.backend, len(arms), **keywords)
            if is_shared
            else gym.make(env_id(manifest.backend, keywords), **keywords)
        )
        resources.callback(env.close)
        if manifest.backend == "live":
            env.unwrapped.minder = Keeper(env.unwrapped) if manifest.live.keeper else Minder(is_patient=True)
            farewell.follow(env.unwrapped)
        players: list[Player] = env.players() if is_shared else [player_of(env, watches_others=True)]
        env.reset(seed=seed)
        if (can_send := players[0].can_send) and not can_send():
            raise ConfigError(
                "A live run needs a key to sign with. Set KAMIGYM_OPERATOR_KEY, or give --keystore."
            )
        tool_set = find_tool_set(manifest.tools)
        if manifest.objective == "quests" and not players[0].serves(AcceptQuest):
            if tool_set is HARNESS_TOOLS:
                raise ConfigError(_NO_QUESTS)
            warnings.warn(_NO_QUESTS, stacklevel=2)  # such runs have always been played
        orients = (
            arm.knowledge.orientation and arm.agent != KAMI_AGENT for arm in arms
        )  # it has its own words
        games: list[Game] = [
            Kamigotchi(player, manifest.eth_usd, tool_set, is_oriented, arm.knowledge.pushed)
            for player, arm, is_oriented in zip(players, arms, orients, strict=True)
        ]
        if manifest.backend == "live" and manifest.live.keeper:
            return [resources.enter_context(kept(games[0], env.unwrapped.minder))]
        return games

    def preview(self, arm: Arm, resources: contextlib.ExitStack) -> Game:
        simulated = replace(self, manifest=self.manifest.model_copy(update={"backend": "sim"}))
        return Host.preview(simulated, arm, resources)

    def first_steps(self) -> tuple[str, ...]:
        scenario = Setup.build(Settings(self._scenario, habits=self.manifest.habits)).scenario
        is_lacking = {_FUND: not scenario.money.operator_eth, _REGISTER: not scenario.party.registered}
        return tuple(filter(is_lacking.get, is_lacking)) if self.manifest.backend != "live" else ()

    def wording(self, first_steps: Collection[str] = ()) -> Wording:
        manifest = self.manifest
        funded, registered = ("un" * (step in first_steps) for step in (_FUND, _REGISTER))
        start = f"Accounts start {funded}funded and {registered}registered."
        return Wording(
            unit="wei",
            shown_unit="milli-ETH",
            shown_size=MILLI_ETH_WEI,
            terms=("balance", "seed", "earnings", *_EARNINGS, *_COSTS, "transfers", "profit"),
            costs=_COSTS,
            gain="marked_earnings",
            drawn=("profit", *_EARNINGS, "gas", "inference"),
            drawn_if_any=("rent", "transfers"),
            counts={"quests": "Quests completed"},
            milestones={name: tools for name, tools in _FIRST_STEPS.items() if name in first_steps}
            | _MILESTONES,
            possessions=("kamis",),
            has_transactions=True,
            setting=f"{_WORLDS[manifest.backend]}, with the objective {manifest.objective}",
            pins={"USD an ETH": str(manifest.eth_usd)},
            balance_note="Balance = seed + earnings - gas - inference - rent + transfers. "
            "Rent and transfers are drawn if there were any.",
            result_note=f"Profit uses {manifest.valuation} earnings.",
            milestones_note="The account starts as the chain has it."
            if manifest.backend == "live"
            else start,
            credit="Made by kamigym, which is affiliated with neither KamiBench nor Asphodel Studios. "
            "A chain cannot confirm inference.",
        )
