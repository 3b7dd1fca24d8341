"""The caps on what a live env may spend."""

from dataclasses import dataclass

from kamigym.errors import ConfigError
from kamigym.transactions.arguments import whole_number


@dataclass(frozen=True, kw_only=True)
class Limits:
    """A run is the life of a journal, and a day is the last 24 hours on the chain. None lifts a cap."""

    wei_per_run: int | None = 2 * 10**16
    wei_per_day: int | None = 5 * 10**15
    musu_per_run: int | None = 1_000_000
    musu_per_day: int | None = 100_000
    keep_gas_to_stop: bool = True
    """Keep back, in the wallet and under both caps, the gas to reach, feed and stop each harvesting kami."""

    def __post_init__(self) -> None:
        for name in ("wei_per_run", "wei_per_day", "musu_per_run", "musu_per_day"):
            cap = getattr(self, name)
            if cap is not None:
                whole = int(cap) if isinstance(cap, float) and cap.is_integer() else cap  # 1e15 is natural
                object.__setattr__(self, name, whole_number(f"Limits.{name}", whole, 0, 2**256 - 1))
        if not isinstance(self.keep_gas_to_stop, bool):
            raise ConfigError("Limits.keep_gas_to_stop must be True or False.")


DEFAULT_LIMITS = Limits()
