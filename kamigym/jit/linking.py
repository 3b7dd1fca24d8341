"""Compile kernels to unoptimised LLVM code, and optimise them only once, inside an entry.

Left alone, Numba optimises and emits every function together with all that it calls, so the time
grows with the depth of the call tree: minutes for this engine. This file alone depends on how
Numba's code libraries work.
"""

from collections.abc import Callable
from typing import Any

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


class _Bundle(_Fragment):
    """All the kernels that one entry needs. Only those that it calls itself stay visible."""

    def __init__(self, codegen: Any, entry_name: str) -> None:
        super().__init__(codegen, entry_name)
        self.called: set[str] = set()

    def _get_module_for_linking(self) -> Any:
        libraries, module = list(dict.fromkeys(self._linking_libraries)), self._final_module
        for library in libraries:  # which grows meanwhile
            if isinstance(library, _Fragment):
                module.link_in(library._final_module, preserve=True)
                libraries += [
                    new for new in dict.fromkeys(library._linking_libraries) if new not in libraries
                ]
        # Last, because the linker takes from Numba's own libraries only what is already called.
        for library in libraries:
            if not isinstance(library, _Fragment):
                module.link_in(library._get_module_for_linking(), preserve=True)
        for function in [function for function in module.functions if not function.is_declaration]:
            if function.name in self.called:
                function.linkage = "linkonce_odr"
            else:
                # LLVM changes how an internal function is called, and the JIT has one table of names.
                # Under its old name, another entry would take this copy for its own.
                function.linkage, function.name = "internal", f"{function.name}.in.{self.name}"
        return module


def link(context: Any, compiled: Any) -> None:
    """Note that the function being compiled calls this kernel."""
    caller = context.active_code_library
    if not isinstance(caller, _Fragment):
        if not hasattr(caller, "kernels"):
            caller.kernels = _Bundle(context.codegen(), caller.name)
            caller.add_linking_library(caller.kernels)
        caller = caller.kernels
        caller.called.add(compiled.fndesc.mangled_name)
    caller.add_linking_library(compiled.library)


@global_compiler_lock
def compile_fragment(function: Callable[..., Any], signature: Any, options: dict[str, Any]) -> Any:
    """Numba's compile result for `function`. Its library can be linked, but not run."""
    flags = compiler.Flags()
    cpu_target.options.parse_as_flags(flags, {"nopython": True, "no_cpython_wrapper": True, **options})
    flags.no_compile = flags.no_rewrites = True
    typing, target = cpu_target.typing_context, cpu_target.target_context
    library = _Fragment(target.codegen(), function.__qualname__)
    return compiler.compile_extra(
        typing, target, function, signature.args, signature.return_type, flags, {}, library
    )
