"""The tool set `kami-harness`: the tools of kami-harness 2.2.0, which KamiBench's agents play with."""

import functools
import json
from dataclasses import replace
from typing import Any

from kamigym.envs.player import Player
from kamigym.games.tools import Answer, Tool
from kamigym.text.game_tools import GameTools, Submit
from kamigym.text.kami_harness import (
    absent,
    harvests,
    kamis,
    lens,
    progress,
    roster,
    trading,
    travel,
    wallets,
)
from kamigym.text.kami_harness.caller import Caller, Keyring
from kamigym.text.kami_harness.declaration import Declared, Failure, declare
from kamigym.text.kami_harness.sending import LABEL, NotDone, catch_up

_ACTIONS = wallets, harvests, travel, kamis, progress, trading, roster
_READS = {function.__name__ for function in (*lens.READS, *lens.UNLISTED)}
"""They catch up with a live chain themselves, and fetch what they name."""


def _with_label(declared: Declared) -> Declared:
    """An action takes the label of the account that signs. There is one, so its function does not."""
    tool, function = declared
    if "account" in tool.required | tool.optional:
        return declared

    def without_label(caller: Caller, account: str = LABEL, **arguments: Any) -> Any:
        return function(caller, **arguments)

    label = {"account": {"type": "string", "default": LABEL}}
    return Declared(replace(tool, optional=tool.optional | label), without_label)


@functools.cache
def _declared() -> dict[str, Declared]:
    actions = [*(declare(function) for module in _ACTIONS for function in module.TOOLS), *absent.TOOLS]
    reads = map(declare, (wallets.list_accounts, *lens.READS, *lens.UNLISTED))
    return {each.tool.name: each for each in (*reads, *map(_with_label, actions))}


def harness_tools(verbs: str) -> list[Tool]:
    """They are the same for both sets of verbs."""
    return [each.tool for each in _declared().values() if each.function not in lens.UNLISTED]


class HarnessTools(GameTools):
    offered = staticmethod(harness_tools)
    REPLAYED = (wallets.create_operator_wallet.__name__,)

    def __init__(self, player: Player, submit: Submit, pushes_facts: bool = False) -> None:
        super().__init__(player, submit, pushes_facts)
        self._keyring = Keyring()

    def answer(self, name: str, arguments: dict[str, Any]) -> Answer:
        if name not in _declared():
            return super().answer(name, arguments)
        wallets.check_label(arguments.get("account", ""))
        caller = Caller(self._player, self._submit, self._pushes_facts, self._names, self._keyring)
        try:
            if name not in _READS:
                catch_up(caller)
            result = _declared()[name].function(caller, **arguments)
        except NotDone as failure:
            sent = failure.receipt
            return Answer(str(failure), False, sent.get("status", "rejected"), sent.get("tx_hash", ""))
        except Failure as failure:
            return Answer(str(failure), ok=False)
        sent = result if "tx_hash" in result else {}
        text = json.dumps(result, separators=(",", ":"), ensure_ascii=False).encode(errors="replace").decode()
        return Answer(text, True, sent.get("status", ""), sent.get("tx_hash", ""))
