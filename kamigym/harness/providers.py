"""One request to a model, through pydantic-ai. The library is imported only once a model is used."""

import contextlib
import os
import re
from typing import Any
from urllib.parse import urlsplit

from kamigym.errors import ConfigError, KamiError, needs_extra, printable
from kamigym.harness.config import LanguageModel
from kamigym.harness.endpoints import endpoints
from kamigym.harness.replies import Message, Reply
from kamigym.loopback import is_loopback

_KEY_VARIABLES = {
    "anthropic": "ANTHROPIC_API_KEY",
    "deepseek": "DEEPSEEK_API_KEY",
    "google": "GEMINI_API_KEY",
    "openai": "OPENAI_API_KEY",
}
_NO_SUCH_API = 404, 405, 501
_TOO_LONG = re.compile(
    r"context[ _](length|size|window|limit)|(prompt|input) is too (long|large)|`inputs` tokens", re.IGNORECASE
)
"""The words of servers that the library does not know, such as llama.cpp."""
_MALFORMED = LookupError, TypeError, ValueError, AttributeError, AssertionError, RuntimeError


class ProviderError(KamiError):
    """No reply came, so nothing was billed. `is_too_long` if the conversation does not fit the model."""

    def __init__(self, message: str, is_too_long: bool = False) -> None:
        super().__init__(message)
        self.is_too_long = is_too_long


def api_key(model: LanguageModel) -> str:
    """Another party's URL gets a key only if the manifest names one for it."""
    variable = model.api_key_variable or _KEY_VARIABLES.get(model.provider, "")
    key = os.environ.get(variable, "").strip() if variable else ""
    if not key and (model.api_key_variable or not model.base_url):
        raise ConfigError(f"The model {model.name!r} needs a key. Set the environment variable {variable}.")
    return key or "no-key"


class Provider:
    def __init__(self, model: LanguageModel) -> None:
        self._model, self._key, self._open = model, api_key(model), contextlib.ExitStack()
        is_local = is_loopback(urlsplit(model.base_url or "").hostname or "")
        with needs_extra("llm"):
            import httpx2
            import pydantic_ai  # noqa: F401
            from anyio.from_thread import start_blocking_portal

            http = httpx2.AsyncClient(trust_env=not is_local, timeout=model.timeout_s, follow_redirects=True)
            try:
                self._endpoints = endpoints(model, self._key, http)
            except ImportError as error:  # the library words a missing client in its own way
                raise error.__cause__ or error from None
        # The library is asynchronous, and the caller's thread may already run an event loop.
        self._portal = self._open.enter_context(start_blocking_portal())
        self._open.callback(self._portal.call, self._portal.stop, True)  # a request may outlast a Ctrl-C
        self._open.callback(self._portal.call, http.aclose)

    def close(self) -> None:
        self._open.close()

    def complete(
        self, system: str, messages: list[Message], tools: list[dict[str, Any]], most_tokens: int
    ) -> Reply:
        """What may pass is retried, with a growing pause."""
        from pydantic_ai.exceptions import ModelAPIError, UserError
        from pydantic_ai.models import ModelRequestParameters
        from pydantic_ai.tools import ToolDefinition

        from kamigym.harness.conversation import to_history, to_reply

        history = to_history(system, messages, self._model.provider)
        offered = [
            ToolDefinition(
                name=tool["name"],
                description=tool.get("description"),
                parameters_json_schema=tool["input_schema"],
                strict=False,
            )
            for tool in tools
        ]
        settings = {"max_tokens": min(most_tokens, self._model.max_output_tokens)}
        try:
            parameters = ModelRequestParameters(function_tools=offered)
            reply = to_reply(self._portal.call(self._request, history, settings, parameters))
        except (ModelAPIError, UserError) as error:
            raise self._failure(error) from None
        except _MALFORMED:
            raise ProviderError(
                f"The reply of {self._model.name!r} is malformed, or has "
                "no usage to bill. Check its provider and URL."
            ) from None
        return reply

    async def _request(self, history: list[Any], settings: dict[str, Any], parameters: Any) -> Any:
        from pydantic_ai.direct import model_request
        from pydantic_ai.exceptions import ModelHTTPError

        options = {"model_settings": settings, "model_request_parameters": parameters, "instrument": False}
        for endpoint in self._endpoints:
            try:
                response = await model_request(endpoint, history, **options)
            except ModelHTTPError as error:
                if error.status_code not in _NO_SUCH_API or endpoint is self._endpoints[-1]:
                    raise
            else:
                self._endpoints = [endpoint]
                return response

    def _failure(self, error: Exception) -> ProviderError:
        from pydantic_ai.exceptions import ModelContextWindowExceededError, ModelRequestRejectedError

        status, body = getattr(error, "status_code", 0), getattr(error, "body", None)
        said = (f"HTTP {status}: {body}" if status else str(error)).replace(self._key, "***")
        is_too_long = isinstance(error, ModelContextWindowExceededError) or status == 413
        is_too_long |= status in (400, 422, 500) and bool(_TOO_LONG.search(said))
        if is_too_long:
            remedy = "The prompt is too long for it. Give it a longer context, or choose another model."
        elif 0 < status < 429 or isinstance(error, ModelRequestRejectedError):
            remedy = "Check its name, its key, its URL and its params. The same command resumes the run."
        else:
            remedy = "Run the same command again later."
        return ProviderError(
            f"The model {self._model.name!r} failed: {printable(said)} {remedy}", is_too_long
        )
