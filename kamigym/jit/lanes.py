"""Vectors of 32 floats and products of small matrices, for kernels.

A product sums in one fixed order, so a row's result depends neither on the other rows nor on threads.
"""

import operator
from typing import Annotated, Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import intrinsic, lower_builtin, models, register_model

from kamigym.jit.compile import array_type, entry, kernel

LANES = 32
_FLOAT = ir.FloatType()
_VECTOR = ir.VectorType(_FLOAT, LANES)
_MATRIX = array_type(np.float32, 2, contiguous=False)
Matrix = Annotated[np.ndarray, _MATRIX]
"""It may be a view of some columns of another."""


class _LanesType(types.Type):
    pass


_lanes = _LanesType("lanes")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: _LanesType) -> None:
        super().__init__(manager, lanes, _VECTOR)


def matrices_type(fields: Any, *, named: bool = True) -> Any:
    """For `Annotated[Any, ...]`: a named tuple of matrices. An entry can take it only as a plain tuple."""
    count = len(fields._fields)
    return types.NamedUniTuple(_MATRIX, count, fields) if named else types.UniTuple(_MATRIX, count)


def aligned(rows: int, columns: int) -> np.ndarray:
    """Zeros that start on a cache line, since a vector that spans one more takes longer to load."""
    memory = np.zeros(rows * columns + 16, np.float32)
    return memory[-memory.ctypes.data % 64 // 4 :][: rows * columns].reshape(rows, columns)


def _spread(builder: Any, value: Any) -> Any:
    first = builder.insert_element(ir.Constant(_VECTOR, None), value, cgutils.int32_t(0))
    return builder.shuffle_vector(first, first, ir.Constant(ir.VectorType(cgutils.int32_t, LANES), None))


def _define(operation: Any, emit: Any) -> None:
    """On two vectors, or on a vector and then a number."""

    @infer_global(operation)
    class Template(AbstractTemplate):
        def generic(self, args: Any, kws: Any) -> Any:
            if len(args) == 2 and args[0] == _lanes:
                return _lanes(_lanes, _lanes if args[1] == _lanes else types.float32)

    @lower_builtin(operation, _LanesType, types.float32)
    @lower_builtin(operation, _LanesType, _LanesType)
    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return emit(builder, args[0], args[1] if args[1].type == _VECTOR else _spread(builder, args[1]))


def larger(a: Any, b: Any) -> Any:
    """For kernels, as is `smaller`."""


def smaller(a: Any, b: Any) -> Any:
    """In each lane."""


_define(operator.add, ir.IRBuilder.fadd)
_define(operator.sub, ir.IRBuilder.fsub)
_define(operator.mul, ir.IRBuilder.fmul)
_define(operator.truediv, ir.IRBuilder.fdiv)
# A comparison gives ones and zeros.
_define(operator.gt, lambda builder, a, b: builder.uitofp(builder.fcmp_ordered(">", a, b), _VECTOR))
_define(operator.ge, lambda builder, a, b: builder.uitofp(builder.fcmp_ordered(">=", a, b), _VECTOR))
_define(larger, lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))
_define(smaller, lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), a, b))


def _cell(context: Any, builder: Any, kind: Any, matrix: Any, row: Any, column: Any, of: Any) -> Any:
    array = context.make_array(kind)(context, builder, matrix)
    down, across = cgutils.unpack_tuple(builder, array.strides)
    offset = builder.add(builder.mul(row, down), builder.mul(column, across))
    start = builder.bitcast(array.data, cgutils.voidptr_t)
    return builder.bitcast(builder.gep(start, [offset]), of.as_pointer())


@intrinsic
def load(_: Any, matrix: Any, row: Any, column: Any) -> Any:
    """`matrix[row, column : column + LANES]`, which must lie side by side."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_cell(context, builder, matrix, *args, _VECTOR), align=4)  # type: ignore[call-arg]

    return _lanes(matrix, types.intp, types.intp), generate


@intrinsic
def store(_: Any, matrix: Any, row: Any, column: Any, value: Any) -> Any:
    """`value` is a vector, or one number for all the lanes."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        lanes = args[3] if value == _lanes else _spread(builder, args[3])
        builder.store(lanes, _cell(context, builder, matrix, *args[:3], _VECTOR), align=4)  # type: ignore[call-arg]

    return types.none(matrix, types.intp, types.intp, value if value == _lanes else types.float32), generate


@intrinsic
def _tile(_: Any, left: Any, right: Any, out: Any, row: Any, column: Any, adds: Any) -> Any:
    """As many rows of a product as the registers hold. It returns their number."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        height = 8 if "+avx512f" in context.codegen().magic_tuple()[2] else 2
        rows = [builder.add(args[3], cgutils.intp_t(offset)) for offset in range(height)]
        places = [_cell(context, builder, out, args[2], each, args[4], _VECTOR) for each in rows]
        zeros = ir.Constant(_VECTOR, None)
        firsts = [builder.select(args[5], builder.load(place, align=4), zeros) for place in places]
        sums = [cgutils.alloca_once_value(builder, first) for first in firsts]
        kind = ir.FunctionType(_VECTOR, [_VECTOR] * 3)
        fused = cgutils.get_or_insert_function(builder.module, kind, f"llvm.fmuladd.v{LANES}f32")
        depth = builder.extract_value(context.make_array(right)(context, builder, args[1]).shape, 0)
        with cgutils.for_range(builder, depth) as loop:
            line = builder.load(
                _cell(context, builder, right, args[1], loop.index, args[4], _VECTOR), align=4
            )
            for each, total in zip(rows, sums, strict=True):
                factor = builder.load(_cell(context, builder, left, args[0], each, loop.index, _FLOAT))
                builder.store(
                    builder.call(fused, [_spread(builder, factor), line, builder.load(total)]), total
                )
        for place, total in zip(places, sums, strict=True):
            builder.store(builder.load(total), place, align=4)
        return cgutils.intp_t(height)

    return types.intp(left, right, out, types.intp, types.intp, types.boolean), generate


@intrinsic
def transposed(_: Any, matrix: Any) -> Any:
    """A view."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        array = context.make_array(matrix)(context, builder, args[0])
        for name in ("shape", "strides"):
            pair = cgutils.unpack_tuple(builder, getattr(array, name))
            setattr(array, name, cgutils.pack_array(builder, pair[::-1]))
        return array._getvalue()

    return _MATRIX(matrix), generate


@kernel
def multiply(left: Matrix, right: Matrix, out: Matrix, adds: bool) -> None:
    """`out = left @ right`, or `+=`, in whole tiles of 8 rows by `LANES`. Only `left` may be transposed."""
    for column in range(0, out.shape[1], LANES):
        row = 0
        while row < len(out):
            row += _tile(left, right, out, row, column, adds)


@entry
def _multiply(left: Matrix, right: Matrix, out: Matrix) -> None:
    multiply(left, right, out, False)


def product(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """`multiply`, for Python."""
    if len(left) % 8 or right.shape[1] % LANES or left.shape[1] != len(right):
        raise ValueError(f"Cannot multiply matrices of the shapes {left.shape} and {right.shape}.")
    out = np.empty((len(left), right.shape[1]), np.float32)
    _multiply(left, np.ascontiguousarray(right), out)
    return out
