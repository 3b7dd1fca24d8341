import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numba import njit

from kamigym.engine import prices
from kamigym.world.rules.catalog import bundled_catalog
from kamigym.world.rules.compiled import as_rules
from kamigym.world.rules.fixed_point import ONE, power, truncated

CATALOG = bundled_catalog()
MOVING = [(row, listing) for row, listing in enumerate(CATALOG.ruleset.listings) if listing.buy.type == "GDA"]


def unbounded_cost(price, elapsed_s, period_s, decay, rate, sold, amount):
    decay *= 10**12
    spot = power(decay, elapsed_s * ONE // period_s - sold * ONE // rate) * price
    growth = power(decay, -(ONE // rate))
    return (
        spot
        if amount == 1
        else truncated(spot * (power(growth, amount * ONE) - ONE) // ONE * ONE, growth - ONE)
    )


@njit
def both_prices(block, row, sold, elapsed_s, amount):
    rules = as_rules(block)
    listing = rules.listings[row]
    quick = prices.moving_price(rules, listing, sold, elapsed_s, amount)
    return quick, prices.exact_price(rules, listing, sold, elapsed_s, amount)


@pytest.mark.parametrize(
    ("terms", "cost"),
    [
        ((100, 3600, 86400, 500000, 150, 40, 1), 116877724856124553100),
        ((60, 200000, 86400, 500000, 150, 100, 10), 195469217164460718627),
        ((32000, 864000, 86400, 750000, 32, 300, 3), 80928326197315246441087),
    ],
)
def test_the_unbounded_formula_has_the_chains_digits(terms, cost):
    assert unbounded_cost(*terms) == cost


@settings(max_examples=1500)
@given(
    st.sampled_from(MOVING), st.floats(0, 5), st.floats(0, 1) | st.just(1.0), st.just(1) | st.integers(2, 40)
)
def test_compiled_prices_equal_unbounded_ones_also_at_the_floor(entry, periods_sold, decayed, amount):
    row, listing = entry
    terms = listing.buy
    sold = int(periods_sold * terms.rate)
    elapsed_s = int(decayed * (sold * terms.period_s // terms.rate + 3 * terms.period_s))
    cost = unbounded_cost(listing.price, elapsed_s, terms.period_s, terms.decay, terms.rate, sold, amount)

    assert np.array_equal(
        both_prices(CATALOG.rules.block, row, sold, elapsed_s, amount), [-(-cost // ONE)] * 2
    )
