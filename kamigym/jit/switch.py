"""A table of kernels, compiled to one jump."""

from collections.abc import Callable, Mapping
from typing import Any

from numba.core import cgutils, types
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin

Kernel = Callable[..., Any]


def switch(cases: Mapping[Any, Kernel | None], otherwise: Kernel | None = None) -> Kernel:
    """A kernel `(key, *args)` that calls `cases[key](*args)`. Keys are integers.

    The kernels take the same arguments, and those that return something return the same type. One
    that returns nothing gives 0, and so does None in place of a kernel. The jump is written out at
    each call: to share it, or to keep it out of line, call it from one kernel.
    """
    kernels = [each for each in dict.fromkeys([*cases.values(), otherwise]) if each]

    def choose(key: int, *args: Any) -> Any:
        chosen = cases.get(key, otherwise)
        result = chosen(*args) if chosen else None
        return 0 if result is None else result

    def signature_of(typing: Any, kernel: Kernel, args: Any) -> Any:
        return typing.resolve_function_type(typing.resolve_value_type(kernel), args, {})

    class Template(AbstractTemplate):
        key = staticmethod(choose)

        def generic(self, args: Any, kws: Any) -> Any:
            signatures = [signature_of(self.context, kernel, args[1:]) for kernel in kernels]
            results = {each.return_type for each in signatures} - {types.none} or {types.int64}
            if len(results) > 1 or len({each.args for each in signatures}) > 1:
                raise TypeError(f"The kernels of a switch differ in their signatures: {signatures}")
            return results.pop()(types.int64, *signatures[0].args)

    @lower_builtin(choose, types.VarArg(types.Any))
    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        typing, zero = context.typing_context, context.get_constant_null(signature.return_type)
        result = cgutils.alloca_once_value(builder, zero)
        blocks = {kernel: builder.append_basic_block() for kernel in [*kernels, None]}
        jump = builder.switch(args[0], blocks[otherwise])
        for key, kernel in cases.items():
            jump.add_case(int(key), blocks[kernel])
        for kernel in kernels:
            builder.position_at_end(blocks[kernel])
            called = signature_of(typing, kernel, signature.args[1:])
            value = context.get_function(typing.resolve_value_type(kernel), called)(builder, args[1:])
            if called.return_type != types.none:
                builder.store(value, result)
            builder.branch(blocks[None])
        builder.position_at_end(blocks[None])
        return builder.load(result)

    infer_global(choose, types.Function(Template))
    return choose
