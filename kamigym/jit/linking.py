"""Compile kernels to unoptimised LLVM code, and optimise them only once, inside an entry.

Left alone, Numba optimises and emits every function together with all that it calls, so the time
grows with the depth of the call tree: minutes for this engine. This file alone depends on how
Numba's code libraries work.
"""

from collections.abc import Callable
from typing import Any

import llvmlite.binding as llvm
from numba.core import compiler
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target


class _Fragment(JITCodeLibrary):
    """One kernel's code, and the libraries that it calls."""

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self.codegen._data_layout

    def finalize(self) -> None:
        self._finalized = True

    def _reachable(self, found: dict[Any, None]) -> dict[Any, None]:
        found[self] = None
        for library in self._linking_libraries:
            if isinstance(library, _Fragment) and library not in found:
                library._reachable(found)
            found[library] = None
        return found

    def _get_module_for_linking(self) -> Any:
        module = self._final_module.clone()
        libraries = list(self._reachable({}))[1:]
        for fragment in (library for library in libraries if isinstance(library, _Fragment)):
            module.link_in(fragment._final_module, preserve=True)
        # Last, because the linker takes from Numba's own libraries only what is already called.
        for library in (library for library in libraries if not isinstance(library, _Fragment)):
            module.link_in(library._get_module_for_linking(), preserve=True)
        for function in module.functions:
            if not function.is_declaration and function.linkage == llvm.Linkage.external:
                function.linkage = "linkonce_odr"
        return module


@global_compiler_lock
def compile_fragment(function: Callable[..., Any], signature: Any, options: dict[str, Any]) -> Any:
    """Numba's compile result for `function`. Its library can be linked, but not run."""
    flags = compiler.Flags()
    cpu_target.options.parse_as_flags(flags, {"nopython": True, "no_cpython_wrapper": True, **options})
    flags.no_compile = flags.no_rewrites = True
    typing, target = cpu_target.typing_context, cpu_target.target_context
    library = _Fragment(target.codegen(), function.__qualname__)
    return compiler.compile_extra(typing, target, function, signature.args, signature.return_type, flags, {}, library)
