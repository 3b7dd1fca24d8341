"""An arm's settings in kami-agent's own terms: its manifest, its profile and its prompts."""

import re
from typing import Any

from kamigym.bench.kami_agent.process import adapter_for
from kamigym.errors import ConfigError
from kamigym.games.protocol import Game
from kamigym.harness.config import AgentConfig, Knowledge, LanguageModel

_PROFILES = "control", "orientation", "search", "pushed", "planning"
_PARAMS = "temperature", "reasoning_effort"
_NEVER = 10**6
_OBJECTIVE, _SLEEP_RANGE = r"(?m)^Your objective .*$", r"between \d+ minutes and \d+ hours"


def profile_of(knowledge: Knowledge) -> str:
    given = [is_given for _, is_given in knowledge]
    if not given[0] or given != sorted(given, reverse=True):
        raise ConfigError(
            "Each of kami-agent's profiles adds to the one before. Set knowledge to the first one to five of "
            f"{', '.join(Knowledge.model_fields)}."
        )
    return _PROFILES[sum(given) - 1]


def check_model(model: LanguageModel | None) -> None:
    if model is None:
        raise ConfigError("kami-agent needs a model. Give --model, such as anthropic:claude-haiku-5-5.")
    if model.provider == "deepseek":
        raise ConfigError(
            "kami-agent does not send DeepSeek's reasoning back, so its second request would be refused. "
            'Choose another provider, or agent = "llm".'
        )
    for name in sorted(model.params.keys() - {*_PARAMS}):
        raise ConfigError(f"kami-agent cannot send {name!r}. Keep only {' and '.join(_PARAMS)} in params.")


def manifest_of(config: AgentConfig, run_id: str) -> dict[str, Any]:
    """Our life decides when it ends, and our tools have their own time limits."""
    model, caps = config.models["model"], config.caps
    prices = {name: getattr(model.prices, name) for name in ("input", "output", "cache_read", "cache_write")}
    return {
        "run_id": run_id,
        "provider": adapter_for(model),
        "model": model.name,
        "price_table": {
            f"{name}_usd_per_mtok": float(usd) for name, usd in prices.items() if usd is not None
        },
        "params": {"max_tokens": model.max_output_tokens, **model.params},
        "scaffold_profile": profile_of(config.knowledge),
        "caps": {
            "session_token_cap": caps.tokens,
            "session_tool_cap": caps.tool_calls,
            "max_consecutive_errors": caps.errors_in_a_row,
            "repetition_identical_cap": caps.identical_calls,
            "repetition_min_distinct": caps.least_distinct_in_30,
            "repetition_same_tool_error_cap": caps.errors_of_one_tool,
            "retry_max_attempts": model.retries,
            "tool_timeout_s": _NEVER,
        },
        "workspace_quota_bytes": caps.workspace_bytes,
        "wake": {
            "min_minutes": caps.shortest_sleep_minutes,
            "max_minutes": caps.longest_sleep_minutes,
            "default_minutes": config.sleep_minutes,
        },
        "budget_usd": _NEVER**2,
        "t_max_days": _NEVER,
    }


def check_prompts(prompts: dict[str, str]) -> None:
    if not all(re.search(part, prompts["system.txt"]) for part in (_OBJECTIVE, _SLEEP_RANGE)):
        raise ConfigError(
            "This kami-agent's system prompt lacks its sentence on the objective, or that on sleep. "
            "Install it again, unchanged."
        )


def prompts_for(prompts: dict[str, str], game: Game, config: AgentConfig, objective: str) -> dict[str, str]:
    """Its own, but for what would be untrue here."""
    system, caps = prompts["system.txt"], config.caps
    if objective != "quests":
        bill = "Your inference is billed against your ETH. If you cannot fund a session, you die."
        ours = game.instructions(bill * (config.budget_usd is None)).strip()
        system = re.sub(_OBJECTIVE, lambda _: ours, system)
    if (sleeps := (caps.shortest_sleep_minutes, caps.longest_sleep_minutes)) != (5, 1440):
        system = re.sub(_SLEEP_RANGE, "between {:g} and {:g} minutes".format(*sleeps), system)
    return prompts | {"system.txt": system}
