"""One function's code, compiled several times: with other types, or with other values in its closure."""

from collections.abc import Callable
from types import FunctionType
from typing import Any


def variant(function: Callable[..., Any], suffix: str, **annotations: Any) -> Callable[..., Any]:
    """A copy to make a `kernel` or a `callback` of. No other copy of the function may have this suffix.

    Machine code is linked and cached by name. The copy also joins its module under that name: Numba's
    cache pickles a callback's closure, and only a function that is found there pickles the same each time.
    """
    name, scope = f"{function.__name__}_{suffix}", function.__globals__
    copy = scope[name] = FunctionType(function.__code__, scope, name, None, function.__closure__)
    copy.__qualname__, copy.__annotations__ = name, function.__annotations__ | annotations
    return copy
