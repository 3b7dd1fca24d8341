"""The chain's 18-decimal functions on Python's unbounded integers, for building tables.

`ln` and `exp` are Remco Bloemen's rational approximations, `log2` and `exp2` follow the bit-by-bit
method of PRBMath, and the normal distribution is the `erfc` fit of Numerical Recipes. Each is
written from its formula, because the game's results depend on how they round.
"""

import functools
import math
from collections.abc import Sequence

import numpy as np

ONE = 10**18

_LN_NUMERATOR = (
    3273285459638523848632254066296,
    24828157081833163892658089445524,
    43456485725739037958740375743393,
    -11111509109440967052023855526967,
    -45023709667254063763336534515857,
    -14706773417378608786704636184526,
)
_LN_DENOMINATOR = (
    5573035233440673466300451813936,
    71694874799317883764090561454958,
    283447036172924575727196451306956,
    401686690394027663651624208769553,
    204048457590392012362485061816622,
    31853899698501571402653359427138,
    909429971244387300277376558375,
)
_EXP_DENOMINATOR = (
    -2855989394907223263936484059900,
    50020603652535783019961831881945,
    -533845033583426703283633433725380,
    3604857256930695427073651918091429,
    -14423608567350463180887372962807573,
    26449188498355588339934803723976023,
)
_ERFC_OFFSET = 126551223  # this and the next are scaled by 10**8
_ERFC_TERMS = (100002368, 37409196, 9678418, -18628806, 27886807, -113520398, 148851587, -82215223, 17087277)


def truncated(numerator: int, denominator: int) -> int:
    """Division that rounds toward zero."""
    magnitude = abs(numerator) // abs(denominator)
    return magnitude if (numerator < 0) == (denominator < 0) else -magnitude


def _horner(z: int, terms: Sequence[int]) -> int:
    return functools.reduce(lambda total, term: (total * z >> 96) + term, terms[1:], z + terms[0])


def ln(x: int) -> int:
    k = x.bit_length() - 97
    z = x >> k if k >= 0 else x << -k
    p = _horner(z, _LN_NUMERATOR) * z - (795164235651350426258249787498 << 96)
    return (
        truncated(p, _horner(z, _LN_DENOMINATOR)) * 1677202110996718588342820967067443963516166
        + k * 16597577552685614221487285958193947469193820559219878177908093499208371
        + 600920179829731861736702779321621459595472258049074101567377883020018308
    ) >> 174


def exp(x: int) -> int:
    if x <= -42139678854452767551:
        return 0
    ln_2 = 54916777467707473351141471128
    u = truncated(x << 78, 5**18)
    k = (truncated(u << 96, ln_2) + 2**95) >> 96
    z = u - k * ln_2
    y = _horner(z, (1346386616545796478920950773328, 57155421227552351082224309758442))
    p = (((y + z - 94201549194550492254356042504812) * y >> 96) + 28719021644029726153956944680412240) * z
    p += 4385272521454847904659076985693276 << 96
    return (
        truncated(p, _horner(z, _EXP_DENOMINATOR)) * 3822833074963236453042738258902158003155416615667
        >> 195 - k
    )


def log2(x: int) -> int:
    if x < ONE:
        return -log2(ONE * ONE // x)
    whole = (x // ONE).bit_length() - 1
    y, result, weight = x >> whole, whole * ONE, ONE // 2
    while weight and y != ONE:
        y = y * y // ONE
        if y >= 2 * ONE:
            y, result = y >> 1, result + weight
        weight >>= 1
    return result


@functools.cache
def exp2_factors() -> tuple[int, ...]:
    """`2**(2**-j)` for j = 1..64, scaled by 2**64 and rounded: repeated square roots of 2."""
    root, factors = 2 << 256, []
    for _ in range(64):
        root = math.isqrt(root << 256)
        factors.append((root + (1 << 191)) >> 192)
    return tuple(factors)


def exp2(x: int) -> int:
    if x < 0:
        return 0 if x < -59794705707972522261 else ONE * ONE // exp2(-x)
    bits, result = (x << 64) // ONE, 1 << 191
    for j, factor in enumerate(exp2_factors()):
        if bits >> 63 - j & 1:
            result = result * factor >> 64
    return result * ONE >> 191 - (bits >> 64)


def power(base: int, exponent: int) -> int:
    if base == ONE or exponent == 0:
        return ONE
    return base if exponent == ONE else exp2(truncated(log2(base) * exponent, ONE))


def advantage(x: int, y: int) -> int:
    """The normal distribution function of `ln(x / y)`: how far stat `x` outweighs stat `y`."""
    u = -truncated(ln(ONE * x // y) * ONE, 1414213562373095048)
    if u == 0:
        return ONE // 2
    if abs(u) >= 624 * 10**16:
        return 0 if u > 0 else ONE
    tau = ONE * ONE // (ONE + abs(u) // 2)
    series = functools.reduce(
        lambda total, a: truncated(tau * (a * 10**10 + total), ONE), _ERFC_TERMS[::-1], 0
    )
    tail = tau * exp(series - u * u // ONE - _ERFC_OFFSET * 10**10) // ONE
    return (tail if u > 0 else 2 * ONE - tail) // 2


@functools.cache
def advantage_table(size: int, factor: int, divisor: int) -> np.ndarray:
    """`advantage(x, y) * factor // divisor` for `0 < x, y < size`.

    Floats fill the table. The few cells that they leave too near a whole number are redone exactly.
    """
    logs = np.log(np.arange(1, size))
    u = (logs[None, :] - logs[:, None]) / math.sqrt(2)
    tau = 1 / (1 + np.abs(u) / 2)
    series = np.polyval([*_ERFC_TERMS[::-1], -_ERFC_OFFSET], tau) / 1e8
    tail = tau * np.exp(series - u * u)
    scale = ONE * factor / divisor
    values = np.where(u > 0, tail, 2 - tail) / 2 * scale
    table = np.zeros((size, size), np.int32)
    table[1:, 1:] = values
    for x, y in (np.argwhere(np.abs(values - values.round()) < scale * 1e-13) + 1).tolist():
        table[x, y] = advantage(x, y) * factor // divisor
    np.fill_diagonal(table, ONE // 2 * factor // divisor)
    return table
