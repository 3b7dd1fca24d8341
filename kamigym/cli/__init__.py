"""The `kamigym` command. Each command imports its heavy parts only when it runs."""

import os
import sys

import typer

from kamigym.cli import evaluate, replay, train, watch
from kamigym.errors import KamiError

app = typer.Typer(
    help="Train, evaluate and watch agents in KamiBench's world, and check the simulator against recordings.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,  # they would print local variables
)
app.command("train")(train.command)
app.command("eval")(evaluate.command)
app.command("watch")(watch.command)
app.command("replay")(replay.command)


def main() -> None:
    """Exit 0 is success, 1 a failed check, and 2 bad input."""
    sys.path.append(os.curdir)  # for agents given as module:attribute
    try:
        app(prog_name="kamigym")
    except KamiError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
