"""What the agent's process can ask of its parent."""

import functools
from typing import TYPE_CHECKING, Any

from kamigym.envs.base import NEXT_SESSION
from kamigym.envs.player import player_of
from kamigym.errors import ConfigError
from kamigym.sim.setup import NEVER_S
from kamigym.text.game import Kamigotchi
from kamigym.text.tool_sets import DEFAULT_TOOLS, V1_TOOLS
from kamigym.unattended import child
from kamigym.unattended.alerts import log
from kamigym.unattended.memory import memory_path

if TYPE_CHECKING:
    from kamigym.unattended.overseer import Overseer

_REJECTED_PAUSE_S = 2  # a rejection takes no time, and a policy may choose the same again at once
_OWN = "begin", "observe", "step", "decided", "report", "announce"
_AGENTS_ALERTS = "memory", "funds"


def _seen(observation: Any, info: dict[str, Any]) -> tuple[Any, Any]:
    mask = info["action_mask"]
    return observation, mask if isinstance(mask, dict) else mask.astype(bool)


class AgentDesk:
    def __init__(self, overseer: "Overseer", agent: str) -> None:
        self._overseer, self._env, self._agent = overseer, overseer.env, agent

    @functools.cached_property
    def _game(self) -> Kamigotchi:
        player = player_of(self._env, watches_others=True)
        return Kamigotchi(player, tool_set=DEFAULT_TOOLS if player.settings.spaces == "v0" else V1_TOOLS)

    def serve(self, target: str, name: str, arguments: list[Any], keywords: dict[str, Any]) -> Any:
        methods, values = {
            "play": (_OWN, ()),
            "env": (child.ENV_METHODS, child.ENV_VALUES),
            "game": (child.GAME_METHODS, child.GAME_VALUES),
        }[target]
        if name not in (*methods, *values):
            raise ConfigError(f"An agent cannot ask for {name}.")
        found = getattr(self if target == "play" else self._env if target == "env" else self._game, name)
        return found(*arguments, **keywords) if name in methods else found

    def begin(self) -> Any:
        path = memory_path(self._env.account.journal.path, self._agent)
        log(
            "The agent goes on with its memory in" if path.exists() else "The agent keeps its memory in", path
        )
        return path

    def observe(self) -> tuple[Any, Any]:
        return _seen(*self._env.reset(options={NEXT_SESSION: NEVER_S}))

    def decided(self) -> None:
        self._overseer.has_decided = True

    def step(self, action: Any) -> tuple[Any, Any]:
        self.decided()
        observation, *_, info = self._env.step(action)
        if info["status"] != "rejected":
            return _seen(observation, info)
        self._overseer.rest(_REJECTED_PAUSE_S)
        return self.observe()

    def report(self, kind: str, text: str) -> None:
        if kind in _AGENTS_ALERTS:
            self._overseer.report([kind], {kind: str(text)})

    def announce(self, kind: str, text: str) -> None:
        if kind in _AGENTS_ALERTS:
            self._overseer.began(kind, str(text))
