"""Integer arithmetic beyond 64 bits, for the few rules that need the chain's word size."""

import operator
from typing import Annotated, Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import intrinsic, lower_builtin, lower_cast, models, register_model

from kamigym.jit.compile import inlined, kernel

_BITS = ir.IntType(320)  # any 256-bit value with room for a sign


class _WideType(types.Type):
    pass


_wide_type = _WideType("wide")
Wide = Annotated[Any, _wide_type]
"""A signed 320-bit integer. It has `+ - * << >> < ==`, and mixes with ordinary integers."""


@register_model(_WideType)
class _WideModel(models.PrimitiveModel):
    def __init__(self, manager: Any, wide_type: _WideType) -> None:
        super().__init__(manager, wide_type, _BITS)


@lower_cast(types.Integer, _WideType)
@lower_cast(types.IntegerLiteral, _WideType)
def _extend(context: Any, builder: Any, source: Any, target: Any, value: Any) -> Any:
    return builder.sext(value, _BITS) if source.signed else builder.zext(value, _BITS)


def _define(operation: Any, result: Any, emit: Any) -> None:
    @infer_global(operation)
    class Template(AbstractTemplate):
        def generic(self, args: Any, kws: Any) -> Any:
            return result(_wide_type, _wide_type) if _wide_type in args else None

    @lower_builtin(operation, _WideType, _WideType)
    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return emit(builder, *args)


_define(operator.add, _wide_type, ir.IRBuilder.add)
_define(operator.sub, _wide_type, ir.IRBuilder.sub)
_define(operator.mul, _wide_type, ir.IRBuilder.mul)
_define(operator.lshift, _wide_type, ir.IRBuilder.shl)
_define(operator.rshift, _wide_type, ir.IRBuilder.ashr)
_define(operator.lt, types.boolean, lambda builder, a, b: builder.icmp_signed("<", a, b))
_define(operator.eq, types.boolean, lambda builder, a, b: builder.icmp_signed("==", a, b))


@intrinsic
def widen(_: Any, value: Any) -> Any:
    return _wide_type(_wide_type), lambda context, builder, signature, args: args[0]


@intrinsic
def narrow(_: Any, value: Any) -> Any:
    """The low 64 bits."""
    return types.int64(value), lambda context, builder, sig, args: builder.trunc(args[0], ir.IntType(64))


@intrinsic
def _bit_length(_: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        length = builder.sub(_BITS(_BITS.width), builder.ctlz(args[0], ir.IntType(1)(0)))
        return builder.trunc(length, ir.IntType(64))

    return types.int64(_wide_type), generate


@kernel
def quotient(numerator: Wide, denominator: Wide) -> Wide:
    """Division by a positive number that rounds toward zero, as on chain.

    It is long division because LLVM's own can call a C runtime function that the JIT lacks.
    """
    never_inline()
    left, result = widen(0) - numerator if numerator < 0 else numerator, widen(0)
    places = max(0, _bit_length(left) - _bit_length(denominator))
    part = denominator << places
    for _ in range(places + 1):
        result = result + result
        if not left < part:
            left, result = left - part, result + 1
        part = part >> 1
    return widen(0) - result if numerator < 0 else result


LARGEST = 2**62
"""Amounts saturate here. Nobody holds as much, so what asks for more fails as it would on chain."""


@intrinsic
def div(_: Any, numerator: Any, denominator: Any) -> Any:
    """`//` without its branches, for a numerator that is not negative and a positive denominator."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        word = args[1].type
        divisor = builder.select(builder.icmp_signed("<", args[1], word(1)), word(1), args[1])  # never trap
        # The xor changes nothing, but stops LLVM from first testing whether 32 bits would do:
        # a branch that cannot be predicted here.
        return builder.udiv(builder.xor(args[0], builder.ashr(args[0], word(63))), divisor)

    return types.int64(types.int64, types.int64), generate


@intrinsic
def trailing_zeros(_: Any, bits: Any) -> Any:
    """The position of the lowest bit that is set."""
    return bits(bits), lambda context, builder, sig, args: builder.cttz(args[0], ir.IntType(1)(0))


@intrinsic
def never_inline(_: Any) -> Any:
    return types.none(), lambda context, builder, sig, args: builder.function.attributes.add("noinline")


@kernel
def _large_mul_div(a: int, b: int, divisor: int) -> int:
    never_inline()  # keeps the common case small
    product = float(a) * b
    if product < 2.0**110 and divisor < 2**60 and product < 2.0**61 * divisor:
        # The estimate is so near that the remainder fits, although both of its terms wrap.
        estimate = int(product / divisor)
        return estimate + (a * b - estimate * divisor) // divisor
    exact = quotient(widen(a) * b, max(divisor, 1))
    return narrow(exact) if exact < LARGEST else LARGEST


@intrinsic
def _product(_: Any, a: Any, b: Any) -> Any:
    """`a * b`, and whether that has overflowed."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        parts = cgutils.unpack_tuple(builder, builder.smul_with_overflow(*args), 2)
        return context.make_tuple(builder, signature.return_type, parts)

    return types.Tuple((types.int64, types.boolean))(types.int64, types.int64), generate


@inlined
def mul_div(a: int, b: int, divisor: int) -> int:
    """Exactly `min(a * b // divisor, LARGEST)`, for `a, b >= 0` and `divisor > 0`."""
    product, overflowed = _product(a, b)
    return _large_mul_div(a, b, divisor) if overflowed else min(div(product, divisor), LARGEST)
