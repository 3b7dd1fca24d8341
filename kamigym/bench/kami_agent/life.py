"""A life whose sessions kami-agent plays, in one child process."""

import json
import re
import warnings
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any

from kamigym.bench.kami_agent import settings
from kamigym.bench.kami_agent.lens import ROSTER, answer_query
from kamigym.bench.kami_agent.process import Driver, DriverEnded, Json, installed
from kamigym.bench.kami_agent.run_folder import AgentFolder
from kamigym.bench.offers import uncapped
from kamigym.bench.private_paths import without_folders
from kamigym.errors import printable
from kamigym.files import write_text
from kamigym.games.protocol import Game
from kamigym.games.tools import tools_hash
from kamigym.harness.config import AgentConfig, Knowledge, LanguageModel
from kamigym.harness.life import Event, Life
from kamigym.harness.providers import ProviderError, api_key
from kamigym.harness.replies import Reply, encodable, marked_as_cut
from kamigym.harness.session import Session

_BALANCE, _CUTS = "get_gas_balance", ("max_tokens", "refusal")
_TOO_LONG = re.compile("too long|context.(length|window|size)|maximum number of tokens", re.IGNORECASE)


def check_installation(model: LanguageModel | None, knowledge: Knowledge) -> str:
    """Before anything is written. Returns its version."""
    settings.check_model(model)
    settings.profile_of(knowledge)
    settings.check_prompts(installed().prompts)
    return installed().version


def fixed_prompt(game: Game, config: AgentConfig, objective: str) -> list[Any]:
    """About what each request starts with."""
    driver = installed()
    prompts = settings.prompts_for(driver.prompts, game, config, objective)
    return [prompts["system.txt"], *driver.own_tools, *(tool.declaration() for tool in game.tools)]


class _Exchange:
    """The talk with the child. To a life it is a provider too, so replies are kept and billed as any are."""

    def __init__(self, driver: Driver, game: Game, model: LanguageModel) -> None:
        self.driver, self._game, self._model = driver, game, model
        self.said: Json = {}
        self.close = driver.close

    def answer(self, **fields: Any) -> None:
        self.said = self.driver.answer(self._game.now(), **fields)

    def complete(self, *_: Any, **__: Any) -> Reply:
        self.answer(reply=None)
        if self.said["kind"] == "reply":
            return Reply(**encodable({name: value for name, value in self.said.items() if name != "kind"}))
        error = printable(self.said["error"].replace(api_key(self._model), "***"))
        remedy = (
            "Run the same command again later." if self.said["may_pass"] else "Check its name, key and URL."
        )
        kind = _BadConversation if _is_about_the_conversation(self.said) else ProviderError
        raise kind(f"kami-agent got no reply from the model {self._model.name!r}: {error} {remedy}")


class _BadConversation(ProviderError):
    """It is too long, or the model has said what kami-agent cannot read. Asking again would not help."""


def _is_about_the_conversation(failure: Json) -> bool:
    if failure["status"] is None:
        return not failure["may_pass"]
    return failure["status"] in (400, 413, 422) and bool(_TOO_LONG.search(failure["error"]))


class KamiAgentLife(Life):
    """The caps are kami-agent's to apply. `on_own_call` comes for each tool call that it answers itself."""

    def __init__(
        self,
        game: Game,
        config: AgentConfig,
        write: Callable[[Event], None],
        folder: Path,
        objective: str,
        on_own_call: Callable[[], None] = lambda: None,
    ) -> None:
        super().__init__(game, uncapped(config), write, folder)
        self._given, self._objective, self._on_own_call = config, objective, on_own_call
        self._files = AgentFolder(folder / "kami-agent", self.workspace)
        self._manifest = settings.manifest_of(config, f"{folder.parent.name}/{folder.name}")
        self._exchange: _Exchange | None = None
        self._has_had_a_reply = self._was_cut = False

    def _remember(self, event: Event) -> None:
        super()._remember(event)
        self._has_had_a_reply |= event["event"] == "llm_call"

    def close(self) -> None:
        if self._exchange:
            self._exchange.close()
        self._exchange = None
        self._providers.clear()

    def _start(self) -> _Exchange:
        model, files = self.config.models["model"], self._files
        files.rewind(self.sessions)
        driver = Driver(model, files.path)
        self._exchange = _Exchange(driver, self.game, model)
        self._providers["model"] = self._exchange  # type: ignore[assignment]
        files.provide(
            "prompts", settings.prompts_for(driver.prompts, self.game, self._given, self._objective)
        )
        shown = self._manifest | {"model": without_folders(model.name), "version": driver.version}
        write_text(files.path / "config.json", json.dumps(shown, indent=2) + "\n")
        return self._exchange

    def run_session(self, session: Session) -> None:
        """A session that is cut short ends the child, and the next starts another."""
        try:
            exchange = self._exchange or self._start()
            self._files.provide("reference", self.reference())
            self._files.provide_workspace()
            tools = [tool.declaration() for tool in self.game.tools]
            exchange.answer(manifest=self._manifest, tools=tools, tools_hash=tools_hash(tools))
            failure = self._serve(exchange, session)
            self._files.tidy(self.sessions)
        except BaseException:
            self.close()
            raise
        if failure and not (isinstance(failure, _BadConversation) and self._has_had_a_reply):
            raise failure
        if failure:
            self.record("error", error=str(failure))
            warnings.warn(f"A session ended early, and the life goes on. {failure}", stacklevel=2)

    def _serve(self, exchange: _Exchange, session: Session) -> ProviderError | None:
        """Returns why the last request got no reply. kami-agent retries, and then goes to sleep."""
        failure, is_opening, is_recorded, self._was_cut = None, True, False, False
        while True:
            for event in self._files.new_events():
                if event["event"] != "tool_call":
                    self._follow(event, session)
                elif event["initiator"] == "model" and not event.get("skipped"):
                    if not is_recorded:
                        self._record_own_call(event)
                    is_recorded = False
            match said := exchange.said:
                case {"kind": "query"}:
                    exchange.answer(**answer_query(said, lambda: self.game.call(ROSTER, {})))
                case {"kind": "call"}:
                    arguments = marked_as_cut(said["arguments"]) if self._was_cut else said["arguments"]
                    is_free = is_opening and said["name"] == _BALANCE  # as any agent's opening is
                    answer = (self.game if is_free else session).call(said["name"], arguments)
                    is_recorded = not is_free
                    exchange.answer(text=answer.text, ok=answer.ok)
                case {"kind": "request"}:
                    failure, is_opening = self._relay(exchange), False
                case {"outcome": "session_ran"}:
                    return failure
                case _:
                    raise DriverEnded(f"kami-agent played no session: {said}. Start in a new folder.")

    def _relay(self, exchange: _Exchange) -> ProviderError | None:
        request = exchange.said
        try:
            reply = self.ask_model("model", request["system"], request["messages"], request["tools"])
        except ProviderError as error:
            exchange.answer()
            return error
        self._was_cut = reply.stop_reason in _CUTS
        exchange.answer(reply=asdict(reply))
        return None

    def _record_own_call(self, event: Json) -> None:
        self._on_own_call()
        tool, error = printable(event["tool"])[:64], event.get("error", "")[:500]
        self.record("tool_call", tool=tool, ok=event["ok"], given=None, error=error)

    def _follow(self, event: Json, session: Session) -> None:
        if event["event"] == "session_end" and event["reason"] != "crash":
            self.usage.end(event["reason"])
        elif event["event"] == "schedule_next" and "requested_min" in event:
            session.set_next_wake(event["requested_min"])
