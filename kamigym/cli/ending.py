"""How a command ends early: a line on stderr, an exit status, and with `--json` still one JSON line."""

import contextlib
import os
import sys
from typing import Any, NoReturn

import typer
from typer.core import TyperGroup

from kamigym.cli import output
from kamigym.errors import KamiError
from kamigym.evaluation import farewell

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


def leave_at_once(as_json: bool) -> NoReturn:
    """For a signal, while threads are blocked that nothing can wake. A journal is whole at any moment."""
    with contextlib.suppress(typer.Exit, OSError):
        interrupted(as_json)
    farewell.say()
    os._exit(_CTRL_C)


class Commands(TyperGroup):
    """Ends a command for the errors and interruptions that it has nothing to add to."""

    def invoke(self, context: Any) -> Any:
        as_json = "--json" in context.args  # known even if the other flags do not parse
        try:
            return super().invoke(context)
        except typer.Exit:
            raise
        except KamiError as error:
            refused(as_json, error)
        except KeyboardInterrupt:
            interrupted(as_json)
        except (Exception, SystemExit) as error:  # a wrong flag, a fault in a user's agent, or one of ours
            if as_json:
                output.print_json({"error": _in_words(error)})
            raise
        finally:
            farewell.say()


def _in_words(error: BaseException) -> str:
    if hasattr(error, "format_message"):  # a usage error, whose class Typer does not export
        return error.format_message()
    return f"{type(error).__name__}: {error}"
