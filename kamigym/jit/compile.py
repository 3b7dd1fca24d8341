"""The decorators of compiled code: `kernel` inside it, `entry` at its border with Python.

Both take their one signature from the annotations, so no function is compiled twice, and both
run without Numba's runtime: no allocation and no reference counts.
"""

import functools
import hashlib
import inspect
import pickle
import sys
import threading
import typing
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event, types
from numba.core.caching import FunctionCache
from numba.core.errors import NumbaError
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin

from kamigym.jit.linking import compile_fragment, link

F = TypeVar("F", bound=Callable[..., Any])

# The packages whose functions and constants end up in compiled code.
COMPILED_PACKAGES = ("jit", "transactions", "world", "engine", "meter", "population", "spaces", "sim")
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_SCALARS = {int: types.int64, float: types.float64, bool: types.boolean}


def record_type(dtype: np.dtype) -> Any:
    """For `Annotated[Any, ...]`: one row of a record array, passed by address."""
    return numba.from_dtype(dtype)


def array_type(dtype: Any, ndim: int = 1) -> Any:
    """For `Annotated[np.ndarray, ...]`: a C-contiguous array."""
    return types.Array(numba.from_dtype(np.dtype(dtype)), ndim, "C")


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


def _sources_digest() -> str:
    digest = hashlib.sha256(str(numba.config.BOUNDSCHECK).encode())
    root = Path(__file__).parent.parent
    for package in COMPILED_PACKAGES:
        for path in sorted((root / package).rglob("*.py")):
            digest.update(path.read_bytes())
    return digest.hexdigest()[:16]


class _Announcer(event.Listener):
    """Says once why nothing seems to happen. Numba sends the event only on a cache miss."""

    said = False
    cached = True

    def on_start(self, _: Any) -> None:
        if not self.said:
            self.said = True
            note = "" if self.cached else " No folder is writable: set NUMBA_CACHE_DIR to keep the result."
            print(f"kamigym: compiling the simulator, which takes under a minute.{note}", file=sys.stderr)

    def on_end(self, _: Any) -> None:
        pass


_SOURCES_DIGEST = _sources_digest()  # now, since an upgrade may replace the files while this runs
_announcer = _Announcer()
_lock = threading.Lock()


def _compile_entry(function: Callable[..., Any]) -> Any:
    # Numba's cache watches only the entry's own file, but it names its files after the function.
    function.__qualname__ = f"{function.__name__}_{_SOURCES_DIGEST}"
    build = functools.partial(numba.njit, _signature(function), nogil=True, **_OPTIONS)
    with event.install_listener("numba:compile", _announcer):
        try:
            try:
                return build(cache=True)(function)
            except (EOFError, pickle.UnpicklingError):  # a cache file is damaged
                FunctionCache(function).flush()
                return build(cache=True)(function)
        except (RuntimeError, OSError):  # no cache folder can be written, or the disk is full
            _announcer.cached = False
            return build()(function)


def entry(function: F) -> F:
    """Compile `function` at its first call, keep the result on disk, and release the GIL in it."""
    dispatcher = None

    @functools.wraps(function)
    def call(*args: Any) -> Any:
        nonlocal dispatcher
        if dispatcher is None:
            with _lock:
                dispatcher = dispatcher or _compile_entry(function)
        return dispatcher(*args)

    return cast(F, call)
