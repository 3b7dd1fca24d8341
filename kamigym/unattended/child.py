"""The agent's process. It has no key and no node: it asks its parent, which answers for the env."""

import functools
import os
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from multiprocessing.connection import Connection
from typing import Any

from kamigym.agents.batches import BatchOfOne, batch_method
from kamigym.agents.checkpoint import Checkpoint
from kamigym.agents.llm import LlmAgent
from kamigym.agents.loading import load_agent
from kamigym.children import end_with_parent
from kamigym.errors import ConfigError, KamiError
from kamigym.games.protocol import ActionTable
from kamigym.harness.config import AgentConfig, LanguageModel
from kamigym.harness.life import Event, Life
from kamigym.harness.providers import Provider
from kamigym.harness.session import play_session
from kamigym.unattended import wire
from kamigym.unattended.memory import AgentMemory

ENV_METHODS = "action_masks", "counters", "decode", "encode", "statement", "submit", "twin"
ENV_VALUES = "action_names", "action_space", "feature_names", "observation_space", "ruleset_fingerprint"
GAME_METHODS = (
    *("bill", "call", "instructions", "mask", "now", "observation", "place", "possessions", "recorded"),
    *("reference", "sleep_until", "statement", "status", "step"),
)
GAME_VALUES = "can_rewind", "currency", "fingerprint", "tools", "was_woken"
_NEVER, _UNFUNDED_SLEEP_S = 2**62, 600
_parent: Connection


@dataclass(frozen=True)
class AgentChoice:
    name: str
    model: LanguageModel | None = None
    any_ruleset: bool = False


def _ask(target: str, name: str, *arguments: Any, **keywords: Any) -> Any:
    message = wire.encode(target, name, arguments, keywords)
    try:
        _parent.send_bytes(message)
        answer = _parent.recv()
    except (EOFError, OSError):  # the parent is gone
        os._exit(1)
    if isinstance(answer, KamiError):
        raise answer
    return answer


def _remote(target: str, name: str, methods: tuple[str, ...], values: tuple[str, ...]) -> Any:
    if name not in methods + values:
        raise AttributeError(
            f"In `kamigym play`, the {target} has no {name}. It has: {', '.join(methods + values)}."
        )
    return functools.partial(_ask, target, name) if name in methods else _ask(target, name)


class _RemoteEnv:
    """For a policy's `attach`. It holds nothing, so it can be part of a stored memory."""

    @property
    def unwrapped(self) -> "_RemoteEnv":
        return self

    def player(self, watches_others: bool) -> Any:
        raise ConfigError("This agent reads the env's inner state, which its process lacks. Choose another.")

    def __getattr__(self, name: str) -> Any:
        return _remote("env", name, ENV_METHODS, ENV_VALUES)


@ActionTable.register
class _RemoteGame:
    env = _RemoteEnv()

    def __getattr__(self, name: str) -> Any:
        return _remote("game", name, GAME_METHODS, GAME_VALUES)


class _Saver:
    """A memory that cannot be saved is an alert, and play goes on."""

    def __init__(self, memory: AgentMemory) -> None:
        self._memory = memory
        self._has_failed: bool | None = None

    def __call__(self, state: Any) -> None:
        try:
            self._memory.save(state)
            failure = ""
        except ConfigError as error:
            failure = str(error)
        if bool(failure) != self._has_failed:
            _ask("play", "report", "memory", failure)
        self._has_failed = bool(failure)


def _play_policy(policy: Any, memory: AgentMemory, on_decision: Callable[[], None]) -> None:
    save, has_rows = _Saver(memory), bool(batch_method(policy))
    if memory.states and not has_rows:
        policy = memory.states[0]
    elif hasattr(policy, "attach"):
        policy.attach(_RemoteEnv())
    if has_rows:  # its weights are not memory, and come from where they always do
        policy = BatchOfOne(policy, *memory.states)
    seen = _ask("play", "observe")
    while True:
        action = policy(*seen)
        save(policy.memory if has_rows else policy)
        seen = _ask("play", "step", action)
        on_decision()


def _play_sessions(
    agent: Any, memory: AgentMemory, config: AgentConfig, on_decision: Callable[[], None]
) -> None:
    def remember(event: Event) -> None:
        if memory.note(event):
            save(agent)

    agent, save = next(iter(memory.states), agent), _Saver(memory)
    _ask("play", "observe")
    game: Any = _RemoteGame()
    life = Life(game, config, remember)
    for event in list(memory.events.values()):
        life.replay(event)
    if not life.first_event:
        life.record("run_start")
    while True:
        if life.wake(_NEVER):
            _ask("play", "report", "funds", "")
            play_session(life, agent)
            _ask("play", "decided")
            on_decision()
        else:
            life.end_reason, life.wakes_at = "", game.now() + _UNFUNDED_SLEEP_S
            text = "The wallets, less the bills so far, cannot fund a session, so none starts. Send ETH."
            _ask("play", "report", "funds", text)


def _load(choice: AgentChoice) -> Any:
    if choice.model:
        Provider(choice.model).close()  # raises if its key is missing
    elif choice.name == "llm":
        raise ConfigError("The agent llm needs a model. Give --model PROVIDER:NAME.")
    agent = LlmAgent() if choice.name == "llm" else load_agent(choice.name)
    if choice.model and not hasattr(agent, "run_session"):
        raise ConfigError(f"{choice.name} is a policy, which calls no model. Leave out --model.")
    return agent


def main(parent: Connection, choice: AgentChoice) -> None:
    """Its last message says why it has ended, and whether that is a mistake in the settings."""
    global _parent
    _parent, progress = parent, {"loaded": False, "decided": False}
    end_with_parent()
    try:
        agent, progress["loaded"] = _load(choice), True
        memory = AgentMemory(_ask("play", "begin"), choice.name)
        has_played = memory.path.exists()
        if isinstance(agent, Checkpoint):  # it plays on if the rules change, and so does its restart
            agent.check_fits(_RemoteEnv(), any_ruleset=choice.any_ruleset or has_played)
        try:
            if has_played:
                memory.load()
        except ConfigError as error:
            _ask("play", "announce", "memory", str(error))
        on_decision = functools.partial(progress.update, decided=True)
        if hasattr(agent, "run_session"):
            config = AgentConfig(models={"model": choice.model} if choice.model else {})
            _play_sessions(agent, memory, config, on_decision)
        else:
            _play_policy(agent, memory, on_decision)
    except BaseException as error:
        is_ours = isinstance(error, KamiError)
        if not is_ours:
            traceback.print_exc()
        is_setting = not progress["loaded"] or (isinstance(error, ConfigError) and not progress["decided"])
        text = str(error) if is_ours else f"{type(error).__name__}: {error}"
        parent.send_bytes(wire.encode("play", "fail", [text, is_setting], {}))
