"""The env as text and tools."""

import json
import string
from typing import Any, SupportsFloat

import gymnasium as gym

from kamigym.envs.base import Submission
from kamigym.envs.player import player_of
from kamigym.errors import ConfigError
from kamigym.games.tools import MAX_ARGUMENT_CHARS, SEARCH, Answer, find_tool, refusal
from kamigym.text.game_tools import STATUS, WAIT, GameTools, game_tools
from kamigym.transactions import Transaction


class TextView(gym.Wrapper[str, Any, Any, Any], gym.utils.RecordConstructorArgs):
    """The observation is the state in words. An action is the env's own, or a call of one of `tools`.

    A call is `{"name": ..., "arguments": {...}}`, or that as JSON. Its answer comes before the state, and is
    in `info["answer"]`. A call that only reads, or is malformed, takes no time.
    """

    def __init__(self, env: gym.Env[Any, Any]) -> None:
        gym.utils.RecordConstructorArgs.__init__(self)
        super().__init__(env)
        self.observation_space = gym.spaces.Text(MAX_ARGUMENT_CHARS, charset=string.printable)
        self._game_tools = GameTools(player_of(env, watches_others=True), self._submit)
        verbs = player_of(env).settings.verbs
        self._tools = {tool.name: tool for tool in (*game_tools(verbs), SEARCH, WAIT)}
        self._step: tuple[Any, ...] = ()

    @property
    def tools(self) -> list[dict[str, Any]]:
        """Each has a `name`, a `description` and an `input_schema`."""
        return [tool.declaration() for tool in self._tools.values()]

    def _submit(self, transaction: Transaction) -> dict[str, Any]:
        self._step = self.env.step(Submission(transaction))[1:]
        return dict(self._step[3])

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[str, dict[str, Any]]:
        info = self.env.reset(seed=seed, options=options)[1]
        self._step = 0.0, False, False, info
        return self._game_tools.status(), info | {"answer": "", "ok": True}

    def step(self, action: Any) -> tuple[str, SupportsFloat, bool, bool, dict[str, Any]]:
        if isinstance(action, str) or (isinstance(action, dict) and "verb" not in action):
            answer = self._call(action)
        else:
            self._step = self.env.step(action)[1:]
            status, reason = self._step[3]["status"], self._step[3]["reason"]
            answer = Answer(f"{status} {reason}".strip(), status in ("success", "waited"))
        reward, terminated, truncated, info = self._step
        state = self._game_tools.status()
        said = state if answer.text == state else f"{answer}\n\n{state}"
        text = said.encode("ascii", "backslashreplace").decode()
        return text, reward, terminated, truncated, info | {"answer": answer.text, "ok": answer.ok}

    def _call(self, call: Any) -> Answer:
        if not self._step:
            raise gym.error.ResetNeeded("Call reset() first.")
        unmoved = {"status": "waited", "reason": "", "elapsed": 0, "tx_hash": ""}
        self._step = 0.0, *self._step[1:3], self._step[3] | unmoved
        try:
            tool = find_tool(self._tools, (call := _parsed(call)).get("name"))
            return self._game_tools.answer(tool.name, tool.checked(call.get("arguments")))
        except ConfigError as error:
            self._step[3].update(status="rejected", reason=str(error))
            return refusal(error)


def _parsed(call: Any) -> dict[str, Any]:
    try:
        return dict(json.loads(call) if isinstance(call, str) else call)
    except (ValueError, TypeError, RecursionError):
        raise ConfigError(f'A call looks like {{"name": "{STATUS.name}", "arguments": {{}}}}.') from None
