"""A tool is a function. Its name, docstring and annotations are its name, description and schema."""

import inspect
import typing
from collections.abc import Callable
from typing import Annotated, Any, Literal, NamedTuple

from kamigym.games.tools import Schema, Tool

Json = dict[str, Any]
Function = Callable[..., Json]
OwnIndex = Annotated[int, {"minimum": -1}]
"""An index for which -1 means the caller's own, or all."""
Id = Annotated[int, {"type": "string", "pattern": "^(0x[0-9a-fA-F]+|[0-9]+)$"}]
"""An entity id, which travels as text."""
_TYPES = {int: "integer", float: "number", str: "string", bool: "boolean", dict: "object"}


class Failure(Exception):
    """Its text is the whole answer. Clients sort errors by words in it, so nothing may be put before it."""


class Declared(NamedTuple):
    tool: Tool
    function: Function


def _schema(kind: Any) -> Schema:
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if origin is Annotated:
        return arguments[1] if "type" in arguments[1] else _schema(arguments[0]) | arguments[1]
    if origin is Literal:
        return {"type": "string", "enum": list(arguments)}
    if origin is list:
        return {"type": "array", "items": _schema(arguments[0])}
    return {"type": _TYPES[origin or kind]} | ({"minimum": 0} if kind is int else {})


def declare(function: Function) -> Declared:
    """The first parameter is the `Caller`. The description says what the others mean."""
    required, optional = dict[str, Schema](), dict[str, Schema]()
    for parameter in [*inspect.signature(function).parameters.values()][1:]:
        schema = _schema(parameter.annotation)
        if parameter.default is parameter.empty:
            required[parameter.name] = schema
        else:
            optional[parameter.name] = schema | {"default": parameter.default}
    description = " ".join((function.__doc__ or "").split())
    return Declared(Tool(function.__name__, description, required, optional), function)
