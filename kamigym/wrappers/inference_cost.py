"""A bill for the thinking that a policy does outside the env."""

from decimal import Decimal
from typing import Any, SupportsFloat

import gymnasium as gym

from kamigym.envs.base import NEXT_SESSION
from kamigym.envs.keywords import json_form
from kamigym.envs.player import player_of
from kamigym.errors import ConfigError
from kamigym.files import Model
from kamigym.meter.inference import ETH_USD, Prices, Rate, Usage, Usd, usd_to_wei
from kamigym.meter.ledger import score


class _Rates(Model):
    usd_per_step: Usd
    prices: Prices | None
    eth_usd: Rate


class InferenceCost(gym.Wrapper[Any, Any, Any, Any], gym.utils.RecordConstructorArgs):
    """Bills a flat price for each step, and what `record_usage` is told. The next reward includes both.

    `prices` has `input` and `output`, and perhaps `cache_read` and `cache_write`, in USD a million tokens.
    It may have `tiers`, as a manifest's prices do.
    """

    def __init__(
        self,
        env: gym.Env[Any, Any],
        usd_per_step: float = 0,
        prices: dict[str, Any] | None = None,
        eth_usd: float = float(ETH_USD),
    ) -> None:
        rates = json_form({"usd_per_step": usd_per_step, "prices": prices, "eth_usd": eth_usd})
        gym.utils.RecordConstructorArgs.__init__(self, **rates)
        super().__init__(env)
        self._player, self._rates = player_of(env), _Rates.parse(rates, "InferenceCost")
        self._unrewarded_wei = 0

    def record_usage(self, **tokens: int) -> int:
        """Takes `input_tokens`, `output_tokens`, and `cache_read_tokens` or `cache_write_tokens`."""
        if self._rates.prices is None:
            raise ConfigError(
                'Tokens need prices, such as InferenceCost(env, prices={"input": 1, "output": 5}).'
            )
        return self._bill(self._rates.prices.usd(Usage.parse(tokens, "record_usage")))

    def _bill(self, usd: Decimal) -> int:
        wei = usd_to_wei(usd, self._rates.eth_usd)
        self._player.bill(wei)
        self._unrewarded_wei += wei
        return wei

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        self._unrewarded_wei *= bool(options and options.get(NEXT_SESSION))
        return self.env.reset(seed=seed, options=options)

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, dict[str, Any]]:
        observation, reward, terminated, truncated, info = self.env.step(action)
        if self._rates.usd_per_step:  # a live env writes its books at each bill
            self._bill(self._rates.usd_per_step)
        statement, billed_wei, self._unrewarded_wei = self._player.statement(), self._unrewarded_wei, 0
        cost, is_dead = score(self._player.setup.tariff, -billed_wei, 0, statement.spendable_wei)
        info = info | {"balance_wei": statement.balance_wei}
        return observation, float(reward) + cost, terminated or is_dead, truncated, info
