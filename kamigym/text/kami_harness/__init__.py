"""The tool set `kami-harness`: the tools of kami-harness 2.2.0, which KamiBench's agents play with."""

import functools
import json
from typing import Any

from kamigym.games.tools import Answer, Tool
from kamigym.text.game_tools import GameTools
from kamigym.text.kami_harness import lens
from kamigym.text.kami_harness.caller import Caller
from kamigym.text.kami_harness.declaration import Declared, Failure, declare


@functools.cache
def _declared() -> dict[str, Declared]:
    return {function.__name__: declare(function) for function in (*lens.READS, *lens.UNLISTED)}


def harness_tools(verbs: str) -> list[Tool]:
    """They are the same for both sets of verbs."""
    return [each.tool for each in _declared().values() if each.function not in lens.UNLISTED]


class HarnessTools(GameTools):
    def answer(self, name: str, arguments: dict[str, Any]) -> Answer:
        if name not in _declared():
            return super().answer(name, arguments)
        caller = Caller(self._player, self._submit, self._pushes_facts)
        try:
            return Answer(json.dumps(_declared()[name].function(caller, **arguments), separators=(",", ":")))
        except Failure as failure:
            return Answer(str(failure), ok=False)
