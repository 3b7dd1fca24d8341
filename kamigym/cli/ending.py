"""How a command ends early: a line on stderr, an exit status, and with `--json` still one JSON line."""

import functools
import sys
from collections.abc import Callable
from typing import Any, NoReturn

import typer

from kamigym.cli import output
from kamigym.errors import KamiError

_BAD_INPUT, _CTRL_C = 2, 130


def refused(as_json: bool, error: KamiError, /, **fields: Any) -> NoReturn:
    print(f"Error: {error}", file=sys.stderr)
    if as_json:
        output.print_json({"error": str(error), **fields})
    raise typer.Exit(_BAD_INPUT)


def interrupted(as_json: bool, advice: str = "", /, **fields: Any) -> NoReturn:
    print(f"Interrupted. {advice}".strip(), file=sys.stderr)
    if as_json:
        output.print_json({"interrupted": True, **fields})
    raise typer.Exit(_CTRL_C)


def with_endings(command: Callable[..., None]) -> Callable[..., None]:
    """For the errors and interruptions that the command has nothing to add to."""

    @functools.wraps(command)
    def run(**values: Any) -> None:
        try:
            command(**values)
        except KamiError as error:
            refused(values["as_json"], error)
        except KeyboardInterrupt:
            interrupted(values["as_json"])

    return run
