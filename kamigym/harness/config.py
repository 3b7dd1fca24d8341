"""What an agent is given, and what it may spend. A manifest sets all of this."""

import re
from dataclasses import dataclass, field
from datetime import UTC, datetime
from decimal import Decimal
from typing import Annotated, Any, Literal, Self, get_args
from urllib.parse import urlsplit

from pydantic import Field, StrictBool, StrictInt, field_validator, model_validator

from kamigym.errors import ConfigError, needs_extra, unknown
from kamigym.files import Model
from kamigym.meter.inference import FlatPrices, Prices

_Count = Annotated[StrictInt, Field(ge=1, le=10**9)]
_Minutes = Annotated[float, Field(ge=1, le=10_080)]
_Provider = Literal["anthropic", "openai", "openai-compatible", "google", "deepseek"]
PROVIDERS = get_args(_Provider)


class Caps(Model):
    """The defaults are those of kami-agent's example."""

    tokens: _Count = 120_000
    tool_calls: _Count = 50
    errors_in_a_row: _Count = 5
    identical_calls: _Count = 5
    least_distinct_in_30: Annotated[StrictInt, Field(ge=0, le=30)] = 4
    errors_of_one_tool: _Count = 8
    workspace_bytes: _Count = 10 * 2**20
    shortest_sleep_minutes: _Minutes = 5
    longest_sleep_minutes: _Minutes = 1440

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.shortest_sleep_minutes > self.longest_sleep_minutes:
            raise ValueError("shortest_sleep_minutes is over longest_sleep_minutes. Swap them.")
        return self


class Knowledge(Model):
    folder: StrictBool = True
    orientation: StrictBool = False
    search: StrictBool = False
    pushed: StrictBool = False
    plan: StrictBool = False

    @model_validator(mode="before")
    @classmethod
    def _from_names(cls, data: Any) -> Any:
        if not isinstance(names := [data] if isinstance(data, str) else data, list):
            return data
        for name in names:
            if name not in list(cls.model_fields):
                raise unknown("kind of knowledge", name, cls.model_fields)
        return {name: name in names for name in cls.model_fields}


class LanguageModel(Model):
    provider: _Provider
    name: Annotated[str, Field(min_length=1, max_length=200)]
    base_url: str | None = None
    api_key_variable: str | None = None
    max_output_tokens: _Count = 4096
    retries: Annotated[StrictInt, Field(ge=0, le=20)] = 5
    timeout_s: Annotated[float, Field(gt=0, le=3600)] = 300
    params: dict[str, Any] = {}  # noqa: RUF012
    prices: Prices | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_text(cls, data: Any) -> Any:
        if not isinstance(data, str):
            return data
        provider, _, name = data.partition(":")
        if provider not in PROVIDERS or not name:
            raise ValueError(
                f"A model is PROVIDER:NAME, with one of these providers: {', '.join(PROVIDERS)}."
            )
        return {"provider": provider, "name": name}

    @field_validator("base_url")
    @classmethod
    def _holds_no_secret(cls, url: str | None) -> str | None:
        parts = urlsplit(url or "")
        if url is not None and (
            parts.scheme not in ("http", "https")
            or not parts.hostname
            or parts.port == 0
            or "@" in url
            or parts.query
        ):
            raise ValueError(
                "It must look like http://127.0.0.1:8000/v1, with no "
                "key in it. Set api_key_variable for that."
            )
        return url

    @field_validator("api_key_variable")
    @classmethod
    def _names_a_variable(cls, name: str | None) -> str | None:
        if name is not None and (
            not re.fullmatch("[A-Z][A-Z0-9_]{0,62}", name) or name.startswith("KAMIGYM_")
        ):
            raise ValueError(
                "It is the name of an environment variable, such as "
                "MY_API_KEY: not a key, and not one of kamigym's."
            )
        return name

    @model_validator(mode="after")
    def _can_be_found(self) -> Self:
        if self.provider == "openai-compatible" and not self.base_url:
            raise ValueError("An openai-compatible model needs a base_url (--base-url).")
        return self

    def priced(self) -> Self:
        """With the prices that `genai-prices` ships, unless it has its own. Nothing is fetched."""
        if self.prices:
            return self
        with needs_extra("llm"):
            from genai_prices.data_snapshot import get_snapshot
        provider = None if self.provider == "openai-compatible" else self.provider
        try:
            known = get_snapshot().find_provider_model(
                self.name, None, provider, None if provider else self.base_url
            )[1]
            table = known.get_prices(datetime.now(UTC))
        except LookupError:
            table = None
        found = {name: getattr(table, f"{name}_mtok", None) for name in FlatPrices.model_fields}
        if found["input"] is None or found["output"] is None:
            raise ConfigError(
                f"genai-prices has no price for the model {self.name!r}. Give it "
                "prices = { input = 1, output = 5 } in the manifest, "
                "or --prices 1,5: USD for a million tokens."
            )
        starts = sorted({tier.start for price in found.values() for tier in getattr(price, "tiers", ())})
        tiers = [{"above_tokens": start} | _prices_above(found, start) for start in starts]
        prices = Prices.model_validate(_prices_above(found, -1) | {"tiers": tiers or None})
        return self.model_copy(update={"prices": prices})


def _prices_above(listed: dict[str, Any], tokens: int) -> dict[str, Any]:
    """In `genai-prices`, each price has tiers of its own."""
    return {
        name: [
            getattr(price, "base", price),
            *(tier.price for tier in getattr(price, "tiers", ()) if tier.start <= tokens),
        ][-1]
        for name, price in listed.items()
    }


@dataclass(frozen=True)
class AgentConfig:
    caps: Caps = field(default_factory=Caps)
    knowledge: Knowledge = field(default_factory=Knowledge)
    models: dict[str, LanguageModel] = field(default_factory=dict)
    """By role: the agent's own is "model"."""
    usd_per_session: Decimal = Decimal(0)
    budget_usd: Decimal | None = None
    """With one, the experimenter pays for inference, and the wallet only for the game's own costs."""
    memory: bool = True
    sleep_minutes: float = 60
    is_external: bool = False
    cap_rules: int = 2
    """2 is KamiBench's. 1 is for a stored run whose caps sum tokens, and count a tool's errors in all."""
