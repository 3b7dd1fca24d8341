"""Reading again what has been read before: all questions at once, and no work if the answers are the same."""

from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

from kamigym.ecs.cells import Key, Source, Watched

A = TypeVar("A", bound=Hashable)
T = TypeVar("T")


class Memo(Generic[A, T]):
    """For a `read` whose result follows from its argument and the source's answers alone.

    As with `read` itself, a result is void if the source had misses.
    """

    def __init__(self, read: Callable[[Source, A], T]) -> None:
        self._read = read
        self._last: tuple[A, dict[Key, bytes], dict[Key, tuple[int, ...]], T] | None = None

    def __call__(self, source: Source, argument: A) -> T:
        misses, last = source.misses, self._last
        if last and last[0] == argument:
            _, cells, lists, result = last
            now = [source.raw(*key) for key in cells], [tuple(source.find(*key)) for key in lists]
            if source.misses != misses or now == ([*cells.values()], [*lists.values()]):
                return result
        answers = Watched(source)
        result = self._read(answers, argument)
        if source.misses == misses:
            self._last = argument, answers.cells, answers.lists, result
        return result
