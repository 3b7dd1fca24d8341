"""The keeper in a live experiment. It has a thread, and takes turns with the agent's calls."""

import contextlib
import functools
import threading
import warnings
from collections.abc import Iterator
from typing import Any

from kamigym.envs.keeper import Keeper
from kamigym.games.protocol import ActionTable

_LEAVING_S = 10


@ActionTable.register
class _TakingTurns:
    """Stands for a game, and for the env that a policy finds in it."""

    def __init__(self, target: Any, turn: Any) -> None:
        self._target, self._turn = target, turn

    def __getattr__(self, name: str) -> Any:
        found = getattr(self._target, name)
        if name in ("env", "unwrapped"):
            return _TakingTurns(found, self._turn)
        return functools.partial(self._call, found) if callable(found) else found

    def _call(self, method: Any, *arguments: Any, **keywords: Any) -> Any:
        with self._turn:
            return method(*arguments, **keywords)


@contextlib.contextmanager
def kept(game: Any, keeper: Keeper) -> Iterator[Any]:
    """While the agent sleeps, the env's own wait calls the keeper. The thread is for while it thinks."""
    turn, is_over = threading.RLock(), threading.Event()

    def keep() -> None:
        while not is_over.wait(keeper.look_s):
            try:
                with turn:
                    keeper.env.look(patiently=True)
                    keeper.tend()
            except Exception as error:
                if not is_over.is_set():
                    warnings.warn(f"The keeper has failed, and tries again: {error}", stacklevel=1)

    thread = threading.Thread(target=keep, name="kamigym-keeper", daemon=True)
    thread.start()
    try:
        yield _TakingTurns(game, turn)
    finally:
        is_over.set()
        thread.join(_LEAVING_S)
