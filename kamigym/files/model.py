"""Checking what a file holds: its format version, its keys and its values."""

from typing import Any, ClassVar, Self

import pydantic

from kamigym.errors import ConfigError, quoted, unknown

_LONGEST_KEY = 200


class Model(pydantic.BaseModel):
    """Frozen, validated data, in which a mistyped key is an error that lists the right ones."""

    model_config: ClassVar[pydantic.ConfigDict] = {
        "frozen": True,
        "allow_inf_nan": False,
        "defer_build": True,
        "hide_input_in_errors": True,
    }

    @pydantic.model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, data: Any) -> Any:
        for key in data if isinstance(data, dict) and not issubclass(cls, Outline) else ():
            if key not in cls.model_fields:
                raise unknown("key", str(key)[:_LONGEST_KEY], cls.model_fields)
        return data

    @classmethod
    def parse(cls, data: Any, origin: str, remedy: str = "") -> Self:
        """Validate `data`. `origin` names the file in the error. One that nobody types needs a `remedy`."""
        try:
            return cls.model_validate(data)
        except pydantic.ValidationError as error:
            raise ConfigError(f"{origin}: {_describe(error.errors()[0])} {remedy}".rstrip()) from None


class Outline(Model):
    """Only the keys that a reader relies on. It takes the data as it is, so no value may need converting."""

    model_config: ClassVar[pydantic.ConfigDict] = {"strict": True}


class KeywordModel(Model):
    """What a program passes, not a file: calling the class with a wrong value raises a `ConfigError`."""

    def __init__(self, **keywords: Any) -> None:
        try:
            super().__init__(**keywords)
        except pydantic.ValidationError as error:
            problem = error.errors()[0]
            if problem["type"] == "value_error":
                raise ConfigError(str(problem["ctx"]["error"])) from None
            if problem["type"] == "literal_error":
                choices = problem["ctx"]["expected"].replace("'", "").replace(" or ", ", ").split(", ")
                raise unknown(str(problem["loc"][0]), problem["input"], choices) from None
            rule = problem["msg"].replace("Input should", "must").replace("a valid boolean", "True or False")
            raise ConfigError(f"{problem['loc'][0]} {rule}, not {quoted(problem['input'])}.") from None


def _describe(problem: Any) -> str:
    place = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in problem["loc"])
    if problem["type"] == "value_error":
        message = str(problem["ctx"]["error"])
    elif problem["type"] == "missing":
        message = "This key is required."
    else:
        message = f"{problem['msg']}, not {quoted(problem['input'])}."
    return f"in {place.lstrip('.')[:_LONGEST_KEY]}: {message}" if place else message


def check_format(found: Any, newest: int, origin: str) -> None:
    """Refuse a file whose format version this release cannot read. Ask before looking at anything else."""
    if found is None:
        raise ConfigError(f"{origin} has no 'format', such as {newest}. Is it the right file?")
    if type(found) is not int or found < 1:
        raise ConfigError(f"{origin}: 'format' must be a bare number, such as {newest}, not {quoted(found)}.")
    if found > newest:
        raise ConfigError(
            f"{origin} has format {found}, and this release reads up to {newest}. Upgrade kamigym."
        )
