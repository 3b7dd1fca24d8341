"""Each provider's API, as a model of pydantic-ai. Only the client library that is used is imported."""

from typing import Any

from kamigym.harness.config import LanguageModel

_ONLY_IN_CHAT = {"frequency_penalty", "logit_bias", "logprobs", "n", "presence_penalty", "response_format"}
_ONLY_IN_CHAT |= {"seed", "stop"}
_PLAIN_CHAT = {
    "json_schema_transformer": None,
    "openai_chat_function_tools_require_reasoning_off": False,  # the server decides, as it may be a gateway
    "openai_system_prompt_role": "system",
}


def endpoints(model: LanguageModel, key: str, http: Any) -> list[Any]:
    """The API to use, and then one for a server that lacks it."""
    access = {"api_key": key, "base_url": model.base_url, "http_client": http}
    settings = {"timeout": model.timeout_s, "max_retries": model.retries}
    make = {"anthropic": _anthropic, "openai": _openai, "google": _google}.get(model.provider, _chat)
    return make(model, access, settings)


def _anthropic(model: LanguageModel, access: dict[str, Any], settings: dict[str, Any]) -> list[Any]:
    from pydantic_ai.models.anthropic import AnthropicModel
    from pydantic_ai.providers.anthropic import AnthropicProvider

    settings |= {"extra_body": model.params, "cache": "cache_control" not in model.params}
    return [AnthropicModel(model.name, provider=AnthropicProvider(**access), settings=settings)]


def _google(model: LanguageModel, access: dict[str, Any], settings: dict[str, Any]) -> list[Any]:
    from google.genai import Client
    from pydantic_ai.models.google import GoogleModel
    from pydantic_ai.providers.google import GoogleProvider

    options = {
        "base_url": model.base_url,
        "httpx_async_client": access["http_client"],
        "extra_body": {"generationConfig": model.params},
    }
    client = Client(vertexai=False, api_key=access["api_key"], http_options=options)
    return [GoogleModel(model.name, provider=GoogleProvider(client=client), settings=settings)]


def _chat(model: LanguageModel, access: dict[str, Any], settings: dict[str, Any]) -> list[Any]:
    from pydantic_ai.providers.deepseek import DeepSeekProvider
    from pydantic_ai.providers.openai import OpenAIProvider

    from kamigym.harness.chat_model import ChatModel

    provider = (DeepSeekProvider if model.provider == "deepseek" else OpenAIProvider)(**access)
    profile = _PLAIN_CHAT | {"openai_chat_supports_max_completion_tokens": model.provider == "openai"}
    settings = settings | {"extra_body": model.params}
    return [ChatModel(model.name, provider=provider, profile=profile, settings=settings)]


def _openai(model: LanguageModel, access: dict[str, Any], settings: dict[str, Any]) -> list[Any]:
    """`params` may have been written for Chat Completions."""
    from pydantic_ai.models.openai import OpenAIResponsesModel
    from pydantic_ai.providers.openai import OpenAIProvider

    chat = _chat(model, access, settings)
    if _ONLY_IN_CHAT & set(model.params):
        return chat
    provider, params = OpenAIProvider(**access), dict(model.params)
    for name, setting in (("reasoning_effort", "reasoning_effort"), ("verbosity", "text_verbosity")):
        if name in params:
            settings[f"openai_{setting}"] = params.pop(name)
    if "max_completion_tokens" in params:
        params["max_output_tokens"] = params.pop("max_completion_tokens")
    if provider.model_profile(model.name).get("openai_supports_encrypted_reasoning_content"):
        settings["openai_store"] = False  # the transcript has the reasoning, so a run can resume at any time
    settings |= {"extra_body": params, "cache": True}
    return [OpenAIResponsesModel(model.name, provider=provider, settings=settings), *chat]
