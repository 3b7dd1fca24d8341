"""Raw memory, for kernels: copying, prefetching, reinterpreting and the stack."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from kamigym.jit.compile import record_type

CACHE_LINE_BYTES = 64


def _address(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    if isinstance(kind, types.Integer):
        return builder.inttoptr(value, cgutils.voidptr_t)
    data = context.make_array(kind)(context, builder, value).data if isinstance(kind, types.Array) else value
    return builder.bitcast(data, cgutils.voidptr_t)


@intrinsic
def copy_block(_: Any, source: Any, target: Any) -> Any:
    """Overwrite `target` with as many bytes of `source`, which may be given by its address."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        copy = context.make_array(target)(context, builder, args[1])
        cgutils.raw_memcpy(builder, copy.data, _address(context, builder, source, args[0]), copy.nitems, 1)

    return types.none(source, target), generate


@intrinsic
def part(_: Any, rows: Any, start: Any, count: Any) -> Any:
    """`rows[start : start + count]`, without the many tests that a slice makes of its ends."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        array = context.make_array(rows)(context, builder, args[0])
        array.data, array.nitems = builder.gep(array.data, [args[1]]), args[2]
        array.shape = cgutils.pack_array(builder, [args[2]])
        return array._getvalue()

    return rows(rows, types.intp, types.intp), generate


@intrinsic
def prefetch(_: Any, target: Any, offset_bytes: Any, size_bytes: Any) -> Any:
    """Start loading memory into the cache. `target` is an array, a record, a store or an address."""
    if not isinstance(size_bytes, types.IntegerLiteral):
        return None

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        start = builder.gep(_address(context, builder, target, args[0]), [args[1]])
        for offset in range(0, size_bytes.literal_value, CACHE_LINE_BYTES):
            read_data_keep = [cgutils.int32_t(flag) for flag in (0, 3, 1)]
            builder.call(function, [builder.gep(start, [cgutils.intp_t(offset)]), *read_data_keep])

    return types.none(target, types.intp, size_bytes), generate


def viewer(target: Any) -> Any:
    """A function for kernels that reads an array, a record or an address as this store class or dtype."""
    result = record_type(target) if isinstance(target, np.dtype) else target.numba_type

    def typed(_: Any, array: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return builder.bitcast(_address(context, builder, array, args[0]), context.get_value_type(result))

        return result(array), generate

    return intrinsic(typed)


def stack_allocator(dtype: np.dtype) -> Any:
    """A function for kernels that gives a record of zeros, valid until the caller returns."""
    result = record_type(dtype)

    def typed(_: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            words = cgutils.alloca_once(builder, ir.ArrayType(cgutils.intp_t, -(-dtype.itemsize // 8)))
            return builder.bitcast(words, context.get_value_type(result))

        return result(), generate

    return intrinsic(typed)
