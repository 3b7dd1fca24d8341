"""What a model's tokens cost, in wei."""

import math
from decimal import Decimal
from fractions import Fraction
from typing import Annotated, Self

from pydantic import Field, StrictInt, model_validator

from kamigym.files import Model

ETH_USD = Decimal(3000)
"""Our assumption. KamiBench publishes no source for its rate."""
Usd = Annotated[Decimal, Field(ge=0, le=10**6)]
Rate = Annotated[Decimal, Field(ge=1, le=10**7)]
_Tokens = Annotated[StrictInt, Field(ge=0, le=10**10)]


class Usage(Model):
    """As in KamiBench, the input includes what was cached, and the output includes reasoning."""

    input_tokens: _Tokens = 0
    output_tokens: _Tokens = 0
    cache_read_tokens: _Tokens = 0
    cache_write_tokens: _Tokens = 0

    @model_validator(mode="after")
    def _cached_are_input(self) -> Self:
        if self.cache_read_tokens + self.cache_write_tokens > self.input_tokens:
            raise ValueError("input_tokens includes the cached tokens, so it cannot be less than their sum.")
        return self

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens


class FlatPrices(Model):
    """USD for a million tokens. A missing cache price is the input's."""

    input: Usd
    output: Usd
    cache_read: Usd | None = None
    cache_write: Usd | None = None

    def usd(self, usage: Usage) -> Decimal:
        read, write = (
            self.input if price is None else price for price in (self.cache_read, self.cache_write)
        )
        fresh = usage.input_tokens - usage.cache_read_tokens - usage.cache_write_tokens
        cached = usage.cache_read_tokens * read + usage.cache_write_tokens * write
        return (fresh * self.input + cached + usage.output_tokens * self.output) / 10**6


class PriceTier(FlatPrices):
    """The prices of all of a call's tokens, if its input has more than `above_tokens`."""

    above_tokens: _Tokens


class Prices(FlatPrices):
    tiers: Annotated[
        tuple[PriceTier, ...] | None, Field(max_length=16, exclude_if=lambda tiers: not tiers)
    ] = None
    """Left out of a dump without any, so that flat prices are stored as ever."""

    @model_validator(mode="after")
    def _tiers_differ(self) -> Self:
        if len({tier.above_tokens for tier in self.tiers or ()}) < len(self.tiers or ()):
            raise ValueError("Two tiers have the same above_tokens. Remove one.")
        return self

    def usd(self, usage: Usage) -> Decimal:
        """For one call."""
        reached = [tier for tier in self.tiers or () if usage.input_tokens > tier.above_tokens]
        return max(reached, key=lambda tier: tier.above_tokens).usd(usage) if reached else super().usd(usage)


def usd_to_wei(usd: Decimal, eth_usd: Decimal) -> int:
    """Rounded up, so that no call is free."""
    return math.ceil(Fraction(usd) * 10**18 / Fraction(eth_usd))
