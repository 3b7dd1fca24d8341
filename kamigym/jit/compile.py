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

from kamigym.errors import ConfigError
from kamigym.jit.cache import compile_cached, sources_digest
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


class Compiled:
    """A function that is compiled at its first use, is kept on disk, and releases the GIL."""

    def __init__(self, function: Callable[..., Any], **options: bool) -> None:
        self._function, self._options = function, _OPTIONS | options
        self._digest = sources_digest(function.__code__.co_filename)
        self.companions: list[Compiled] = []

    @functools.cached_property
    def dispatcher(self) -> Any:
        if numba.config.DISABLE_JIT:
            raise ConfigError("kamigym's rules run only as compiled code. Unset NUMBA_DISABLE_JIT.")
        build = functools.partial(numba.njit, _signature(self._function), nogil=True, **self._options)
        with _lock:
            dispatcher = compile_cached(self._function, self._digest, build)
        for companion in self.companions if dispatcher.stats.cache_misses else ():
            _ = companion.dispatcher
        return dispatcher

    @functools.cached_property
    def address(self) -> int:
        """Of the machine code, in this process."""
        (result,) = self.dispatcher.overloads.values()
        return int(result.library.get_pointer_to_function(result.fndesc.llvm_func_name))


def entry(function: F) -> F:
    """Make `function` compiled code that Python can call."""
    compiled = Compiled(function)

    @functools.wraps(function)
    def call(*args: Any) -> Any:
        return compiled.dispatcher(*args)

    vars(call)["compiled"] = compiled
    return cast(F, call)


def compile_together(first: Callable[..., Any], companion: Callable[..., Any]) -> None:
    """For entries that share most kernels. A later process would take four times as long for the second."""
    vars(first)["compiled"].companions.append(vars(companion)["compiled"])


def callback(function: Callable[..., Any]) -> Compiled:
    """Compile `function` on its own, for compiled code to call by its `address`. See `caller`."""
    return Compiled(function, no_cpython_wrapper=True)


def caller(prototype: Callable[..., Any]) -> Any:
    """A function for kernels: `(address, *arguments)` calls a `callback` that is annotated as `prototype` is.

    So one compiled entry serves every callback, and neither is compiled again when the other changes.
    """
    declared = _signature(prototype)

    class Template(AbstractTemplate):
        key = staticmethod(prototype)

        def generic(self, args: Any, kws: Any) -> Any:
            return declared.return_type(types.intp, *declared.args)

    @lower_builtin(prototype, types.VarArg(types.Any))
    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        convention, (address, *arguments) = context.call_conv, args
        kind = convention.get_function_type(declared.return_type, declared.args).as_pointer()
        status, result = convention.call_function(
            builder, builder.inttoptr(address, kind), declared.return_type, declared.args, arguments
        )
        with builder.if_then(status.is_error, likely=False):
            convention.return_status_propagate(builder, status)
        return result

    infer_global(prototype, types.Function(Template))
    return prototype
