"""The agent's messages. They are JSON, since unpickling would run its code beside the keys."""

import json
from typing import Any

from kamigym.envs.base import Submission
from kamigym.envs.keywords import json_form
from kamigym.errors import ConfigError
from kamigym.transactions import KINDS, Transaction
from kamigym.transactions.arguments import EntityId

MAX_BYTES = 2**24
_KIND = "kamigym's kind"
_KINDS: dict[str, Any] = {kind.__name__: kind for kind in (*KINDS, Submission)}
_KINDS["EntityId"] = lambda number: EntityId(number)


def _tagged(value: Any) -> Any:
    """JSON would take an id for an index."""
    if isinstance(value, tuple):
        return [*map(_tagged, value)]
    return {_KIND: "EntityId", "number": int(value)} if isinstance(value, EntityId) else value


def _plain(value: Any) -> Any:
    if isinstance(value, Transaction | Submission):
        return {_KIND: type(value).__name__} | {name: _tagged(each) for name, each in vars(value).items()}
    plain = value.tolist() if hasattr(value, "tolist") else json_form(value)  # a tensor has that too
    if plain is value:
        raise ConfigError(f"An env takes no {type(value).__name__} as an action or an argument.")
    return plain


def _rebuilt(fields: dict[str, Any]) -> Any:
    return _KINDS[fields.pop(_KIND)](**fields) if _KIND in fields else fields


def encode(*message: Any) -> bytes:
    return json.dumps(message, default=_plain).encode()


def decode(data: bytes) -> list[Any]:
    return list(json.loads(data, object_hook=_rebuilt))
