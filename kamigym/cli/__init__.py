"""The `kamigym` command. Each command imports its heavy parts only when it runs."""

import io
import os
import sys
import warnings

import typer

from kamigym.cli import (
    audit,
    devnet,
    doctor,
    ending,
    evaluate,
    history,
    mcp,
    replay,
    report,
    run,
    snapshot,
    train,
    watch,
)

app = typer.Typer(
    help="Train, evaluate and watch agents in KamiBench's world: in the simulator, on a fork or live.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,  # they would print local variables
)
_COMMANDS = {
    "train": train,
    "eval": evaluate,
    "watch": watch,
    "run": run,
    "report": report,
    "audit": audit,
    "history": history,
    "mcp": mcp,
    "replay": replay,
    "devnet": devnet,
    "snapshot": snapshot,
    "doctor": doctor,
}
for _name, _module in _COMMANDS.items():
    app.command(_name, cls=getattr(_module, "Command", None))(ending.with_endings(_module.command))


def main() -> None:
    """Exit 0 is success, 1 a failed check, 2 bad input, and 130 Ctrl-C."""
    sys.path.append(os.curdir)  # for agents given as module:attribute
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a user's names may not fit its encoding
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: print(f"Warning: {message}", file=sys.stderr)
        app(prog_name="kamigym")
