"""Units of time and money."""

DAY_S = 86_400
SHARD_WEI = 10**13
MILLI_ETH_WEI = 10**15
MAX_POOL_SHARDS = 450_000  # their worth in wei must stay below where amounts saturate
GAS_PRICE_WEI = 2_500_000
"""Yominet's floor. The price offered is the price paid there, so nothing more is ever offered."""
