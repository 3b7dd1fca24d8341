"""Roughly what a model's play will cost, before any of it is bought."""

import json
import math
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, NamedTuple

from kamigym.harness.config import AgentConfig, LanguageModel
from kamigym.harness.life import Event, Life
from kamigym.harness.prompts import instructions, opening
from kamigym.meter.inference import Usage
from kamigym.units import DAY_S

_CHARS_PER_TOKEN, _CALLS, _RESULT_TOKENS, _REPLY_TOKENS = 4, 8, 400, 150
_LOG_TOKENS, _PLAYBOOK_TOKENS = 8000, 1500
_SESSIONS_TO_GO_BY = 5


class LifeLeft(NamedTuple):
    days: float
    most_usd: float | None
    """What its budget or its wallet still allows, if that is known."""
    lived_days: float = 0
    sessions: int = 0
    spent_usd: float = 0


def life_left(events: Iterable[Event], days: float, allowed_usd: float | None) -> LifeLeft:
    """From the telemetry of one life that is not over."""
    events = list(events)
    spent_usd = float(sum(Decimal(event.get("cost_usd", 0)) for event in events))
    ends = [event for event in events if event["event"] == "session_end"]
    lived_days = (ends[-1]["next_wake_at"] - events[0]["at"]) / DAY_S if ends else 0
    most_usd = allowed_usd and max(allowed_usd - spent_usd, 0)
    return LifeLeft(max(days - lived_days, 0), most_usd, lived_days, len(ends), spent_usd)


def bundled_prompt(life: Life) -> list[Any]:
    return [instructions(life), opening(life, None), *(tool.declaration() for tool in life.tools.values())]


def _usd(model: LanguageModel, **tokens: int) -> float:
    assert model.prices
    return float(model.prices.usd(Usage(**tokens)))


@dataclass(frozen=True)
class Estimate:
    """Of one arm. `prompt` is what each of its requests starts with."""

    name: str
    config: AgentConfig
    prompt: list[Any]
    lives: list[LifeLeft]
    optimises_every_hours: float | None = None
    is_live: bool = False
    """Otherwise one session follows another at once, and finds the prompt in the provider's cache."""

    @property
    def _prompt_tokens(self) -> int:
        return len(json.dumps(self.prompt, separators=(",", ":"))) // _CHARS_PER_TOKEN

    @property
    def _calls(self) -> int:
        return min(_CALLS, self.config.caps.tool_calls)

    @property
    def _is_cached(self) -> bool:
        return getattr(self.config.models["model"].prices, "cache_read", None) is not None

    @property
    def _is_measured(self) -> bool:
        return sum(life.sessions for life in self.lives) >= _SESSIONS_TO_GO_BY

    def _session_usd(self) -> float:
        usd, known = float(self.config.usd_per_session), self._prompt_tokens * (not self.is_live)
        for call in range(self._calls):
            sent = self._prompt_tokens + _RESULT_TOKENS + call * (_RESULT_TOKENS + _REPLY_TOKENS)
            cached = (
                {"cache_read_tokens": known, "cache_write_tokens": sent - known} if self._is_cached else {}
            )
            usd += _usd(self.config.models["model"], input_tokens=sent, output_tokens=_REPLY_TOKENS, **cached)
            known = sent
        return usd

    @property
    def _sleep_minutes(self) -> float:
        caps = self.config.caps
        return min(max(self.config.sleep_minutes, caps.shortest_sleep_minutes), caps.longest_sleep_minutes)

    def _life_usd(self, days: float) -> float:
        if self._is_measured:
            return (
                days
                * sum(life.spent_usd for life in self.lives)
                / sum(life.lived_days for life in self.lives)
            )
        sessions = math.ceil(days * 1440 / self._sleep_minutes)
        usd = sessions * self._session_usd()
        if self.optimises_every_hours:
            tokens = {"input_tokens": _LOG_TOKENS + _PLAYBOOK_TOKENS, "output_tokens": _PLAYBOOK_TOKENS}
            turns = min(sessions, math.ceil(days * 24 / self.optimises_every_hours))
            usd += turns * _usd(self.config.models["optimiser"], **tokens)
        return usd

    def figures(self) -> dict[str, Any]:
        wanted, limits = (
            [self._life_usd(life.days) for life in self.lives],
            [life.most_usd for life in self.lives],
        )
        known = [limit for limit in limits if limit is not None]
        return {
            "name": self.name,
            "lives": len(self.lives),
            "usd": sum(map(min, wanted, known) if known else wanted),
            "unlimited_usd": sum(wanted),
            "most_usd": sum(known) if known else None,
            "limit": "wallet" if self.config.budget_usd is None else "budget",
            "prompt_tokens": self._prompt_tokens,
            "assumptions": self._assumptions(),
        }

    def _assumptions(self) -> str:
        days = f"{sum(life.days for life in self.lives):,.1f} game days in all"
        if self._is_measured:
            sessions = sum(life.sessions for life in self.lives)
            return f"{days} at the daily cost of the {sessions:,} sessions so far"
        return (
            f"{days}, a session every {self._sleep_minutes:g} minutes with {self._calls} model calls, "
            f"a prompt of {self._prompt_tokens:,} tokens that grows by {_RESULT_TOKENS + _REPLY_TOKENS} "
            f"a call, replies of {_REPLY_TOKENS}, and {'' if self._is_cached else 'no '}caching"
        )
