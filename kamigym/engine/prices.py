"""Moving prices: a gradual Dutch auction, which rises with each sale and decays with time.

Floats give the price unless it lies too near a whole number to round safely. Then the chain's
fixed-point steps are redone in wide integers.
"""

import math

from kamigym.jit.compile import kernel
from kamigym.jit.wide import LARGEST, Wide, narrow, quotient, widen
from kamigym.world.rules.compiled import Listing, Rules
from kamigym.world.rules.fixed_point import ONE


@kernel
def _exp2(rules: Rules, exponent: Wide) -> Wide:
    if exponent < widen(-59_794_705_707) * 10**9 - 972_522_261:  # where the chain's gives 0
        return widen(0)
    bits = quotient((widen(0) - exponent if exponent < 0 else exponent) << 64, ONE)
    fraction = narrow(bits)
    result = widen(1) << 191
    for position in range(64):
        if (fraction >> (63 - position)) & 1:
            result = result + ((result * rules.exp2_fractions[position]) >> 64)
    result = (result * ONE) >> (191 - narrow(bits >> 64))
    return quotient(widen(ONE) * ONE, result) if exponent < 0 else result


@kernel
def _power(rules: Rules, base: int, log2_base: int, exponent: Wide) -> Wide:
    if exponent == 0:
        return widen(ONE)
    return widen(base) if exponent == ONE else _exp2(rules, quotient(exponent * log2_base, ONE))


@kernel
def exact_price(rules: Rules, listing: Listing, sold: int, elapsed_s: int, amount: int) -> int:
    periods_ahead = quotient(widen(elapsed_s) * ONE, listing.period_s) - quotient(
        widen(sold) * ONE, listing.rate
    )
    cost = _power(rules, listing.decay, listing.log2_decay, periods_ahead) * listing.price
    if amount != 1:
        series = _power(rules, listing.growth, listing.log2_growth, widen(amount) * ONE) - ONE
        cost = quotient(quotient(cost * series, ONE) * ONE, listing.growth - ONE)
    return narrow(quotient(cost + (ONE - 1), ONE))


@kernel
def _estimated_price(listing: Listing, sold: int, elapsed_s: int, amount: int) -> float:
    spot = listing.price * math.exp(listing.ln_decay * (elapsed_s / listing.period_s - sold / listing.rate))
    ln_growth = -listing.ln_decay / listing.rate
    return spot if amount == 1 else spot * math.expm1(ln_growth * amount) / math.expm1(ln_growth)


@kernel
def moving_price(rules: Rules, listing: Listing, sold: int, elapsed_s: int, amount: int) -> int:
    """What `amount` units cost together, rounded up."""
    if amount == 1 and widen(elapsed_s) * listing.rate == widen(sold) * listing.period_s:
        return listing.price  # exactly on schedule, where no estimate could be rounded safely
    estimate = _estimated_price(listing, sold, elapsed_s, amount)
    if not estimate < LARGEST / 2:
        return LARGEST
    doubt = 1e-6 + estimate * 1e-10
    if math.floor(estimate - doubt) == math.floor(estimate + doubt):
        return math.ceil(estimate)
    return exact_price(rules, listing, sold, elapsed_s, amount)
