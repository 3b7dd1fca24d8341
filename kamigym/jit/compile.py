"""The decorators of compiled code: `kernel` inside it, `entry` at its border with Python.

Both take their one signature from the annotations, so no function is compiled twice, and both
run without Numba's runtime: no allocation and no reference counts.
"""

import functools
import inspect
import threading
import typing
from collections.abc import Callable
from typing import Annotated, Any, TypeVar, cast

import numba
import numpy as np
from numba.core import types
from numba.core.errors import NumbaError
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin

from kamigym.jit.cache import compile_cached
from kamigym.jit.linking import compile_fragment, link

F = TypeVar("F", bound=Callable[..., Any])

_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_SCALARS = {int: types.int64, float: types.float64, bool: types.boolean}
_lock = threading.Lock()


def record_type(dtype: np.dtype) -> Any:
    """For `Annotated[Any, ...]`: one row of a record array, passed by address."""
    return numba.from_dtype(dtype)


def array_type(dtype: Any, ndim: int = 1, *, contiguous: bool = True) -> Any:
    """For `Annotated[np.ndarray, ...]`. A field of a record is not known to be contiguous."""
    return types.Array(numba.from_dtype(np.dtype(dtype)), ndim, "C" if contiguous else "A")


def _numba_type(annotation: Any) -> Any:
    if annotation is None:
        return types.none
    if typing.get_origin(annotation) is Annotated:
        return annotation.__metadata__[0]
    if typing.get_origin(annotation) is tuple:
        return types.BaseTuple.from_types([_numba_type(part) for part in typing.get_args(annotation)])
    return _SCALARS.get(annotation) or annotation.numba_type


def _signature(function: Callable[..., Any]) -> Any:
    declared = inspect.signature(function)
    arguments = [_numba_type(parameter.annotation) for parameter in declared.parameters.values()]
    return _numba_type(declared.return_annotation)(*arguments)


def kernel(function: F, *, inline: bool = False) -> F:
    """Make `function` callable from compiled code. Python callers get the plain function."""

    @functools.cache
    def compiled() -> Any:
        try:
            return compile_fragment(function, _signature(function), _OPTIONS | {"forceinline": inline})
        except NumbaError as error:  # every caller would retry, and wrap the message once more
            raise TypeError(f"The kernel {function.__name__} does not compile: {error}") from None

    class Template(AbstractTemplate):
        key = staticmethod(function)

        def generic(self, args: Any, kws: Any) -> Any:
            signature = compiled().signature
            return signature if len(args) == len(signature.args) and not kws else None

    @lower_builtin(function, types.VarArg(types.Any))
    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        link(context, compiled())
        return context.call_internal(builder, compiled().fndesc, signature, args)

    infer_global(function, types.Function(Template))
    return function


def inlined(function: F) -> F:
    """A kernel that runs so often that it is worth copying into each caller."""
    return kernel(function, inline=True)


def entry(function: F) -> F:
    """Compile `function` at its first call, keep the result on disk, and release the GIL in it."""
    dispatcher = None

    @functools.wraps(function)
    def call(*args: Any) -> Any:
        nonlocal dispatcher
        if dispatcher is None:
            build = functools.partial(numba.njit, _signature(function), nogil=True, **_OPTIONS)
            with _lock:
                dispatcher = dispatcher or compile_cached(function, build)
        return dispatcher(*args)

    return cast(F, call)
