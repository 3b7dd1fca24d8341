"""A tool: a name, a description and a JSON schema. Models write its arguments, so it is lenient."""

import hashlib
import json
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from kamigym.errors import ConfigError, printable, unknown

Schema = dict[str, Any]
MAX_ARGUMENT_CHARS = 2**21


def text(description: str) -> Schema:
    return {"type": "string", "description": description}


def integer(description: str) -> Schema:
    return {"type": "integer", "minimum": 0, "description": description}


@dataclass(frozen=True)
class Tool:
    """Something that a player can call."""

    name: str
    """As the player calls it."""
    description: str
    """What it does, for a language model."""
    required: dict[str, Schema] = field(default_factory=dict)
    """The JSON schema of each argument that must be given, by name."""
    optional: dict[str, Schema] = field(default_factory=dict)
    """The same for those that may be left out."""

    def declaration(self) -> dict[str, Any]:
        """Its `name`, `description` and `input_schema`."""
        schema = {"type": "object", "properties": self.required | self.optional, "required": [*self.required]}
        return {
            "name": self.name,
            "description": self.description,
            "input_schema": schema | {"additionalProperties": False},
        }

    def checked(self, arguments: Any) -> dict[str, Any]:
        """`arguments` is a dict, or its JSON. A null counts as left out."""
        if isinstance(arguments, str) and len(arguments) <= MAX_ARGUMENT_CHARS:
            try:
                arguments = json.loads(arguments or "{}")
            except (ValueError, RecursionError):
                raise ConfigError(
                    f"The arguments of {self.name} are not valid JSON. {self._usage()}"
                ) from None
        if not isinstance(arguments, dict | None):
            raise ConfigError(f"The arguments of {self.name} must be an object. {self._usage()}")
        given = {name: value for name, value in (arguments or {}).items() if value is not None}
        schemas = self.required | self.optional
        for name in given:
            if name not in schemas:
                raise unknown(f"argument of {self.name}", printable(str(name)), schemas or ["none"])
        if missing := [name for name in self.required if name not in given]:
            raise ConfigError(f"{self.name} needs {', '.join(missing)}. {self._usage()}")
        return {name: _as_type(name, schemas[name], value) for name, value in given.items()}

    def _usage(self) -> str:
        names = [*self.required, *(f"{name} (optional)" for name in self.optional)]
        return f"It takes: {', '.join(names) or 'nothing'}."


SEARCH = Tool("search_reference", "Search the game's rules and catalogs.", {"query": text("a few words")})


@dataclass(frozen=True)
class Answer:
    """What a tool call returns."""

    text: str
    """For the agent to read."""
    ok: bool = True
    """False if the call was malformed or refused."""
    status: str = ""
    """For a transaction, as in a step's `info`."""
    tx_hash: str = ""
    """The transaction's hash, on a chain."""

    def __str__(self) -> str:
        return self.text


def find_tool(tools: dict[str, Tool], name: Any) -> Tool:
    if not isinstance(name, str) or name not in tools:
        raise unknown("tool", printable(str(name)), tools)
    return tools[name]


def refusal(error: ConfigError) -> Answer:
    return Answer(f"invalid call; nothing was done: {error}", ok=False)


def _as_type(name: str, schema: Schema, value: Any) -> Any:
    kind = schema["type"]
    if kind == "array":
        if isinstance(value, list | tuple | np.ndarray):
            return [_as_type(f"Each entry of {name}", schema["items"], entry) for entry in value]
        try:
            return [_as_type(name, schema["items"], value)]
        except ConfigError:
            raise _wrong_type(
                name, f"an array (a list), each entry {_wanted(schema['items'])}", value
            ) from None
    if _is_whole_number(schema):
        if isinstance(value, str) and re.fullmatch(r"-?[0-9]{1,78}|0x[0-9a-fA-F]{1,64}", value.strip()):
            value = int(value, 16 if "x" in value else 10)
        is_whole = isinstance(value, np.integer) or (isinstance(value, float) and value.is_integer())
        value = int(value) if is_whole else value
        if type(value) is int and _least(schema) <= value < 2**256:
            return value
    elif kind == "string" and isinstance(value, str) and value in schema.get("enum", [value]):
        return value.encode(errors="replace").decode()
    elif (kind, type(value)) in (("boolean", bool), ("number", int), ("number", float), ("object", dict)):
        return value
    raise _wrong_type(name, _wanted(schema), value)


def _is_whole_number(schema: Schema) -> bool:
    return schema["type"] == "integer" or "0x" in schema.get("pattern", "")  # an id travels as text


def _least(schema: Schema) -> int:
    return int(min(schema.get("minimum", 0), 0))


def _wanted(schema: Schema) -> str:
    if _is_whole_number(schema):
        return f"a whole number from {_least(schema)} up" + ", in a string" * (schema["type"] == "string")
    if "enum" in schema:
        return f"one of {', '.join(map(str, schema['enum']))}"
    return f"{'an' if schema['type'][0] in 'ao' else 'a'} {schema['type']}"


def _wrong_type(name: str, wanted: str, value: Any) -> ConfigError:
    given = "the string " * isinstance(value, str) + printable(repr(value)[:60])
    return ConfigError(f"{name} must be {wanted}, not {given}.")


def tools_hash(declarations: Iterable[dict[str, Any]]) -> str:
    declarations = sorted(declarations, key=lambda entry: entry["name"])
    return hashlib.sha256(json.dumps(declarations, sort_keys=True).encode()).hexdigest()
