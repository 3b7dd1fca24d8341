"""For a watchdog, which must not take a compilation for a hang."""

from collections.abc import Callable
from typing import Any

from numba.core import event


class _CompileListener(event.Listener):
    def __init__(self, tell: Callable[[bool], None]) -> None:
        self._tell, self._depth = tell, 0

    def on_start(self, _: Any) -> None:
        self._depth += 1
        if self._depth == 1:
            self._tell(True)

    def on_end(self, _: Any) -> None:
        self._depth -= 1
        if not self._depth:
            self._tell(False)


def on_compiling(tell: Callable[[bool], None]) -> None:
    """From now on, `tell` gets True as Numba starts to compile in this process, and False as it ends."""
    event.register("numba:compile", _CompileListener(tell))
