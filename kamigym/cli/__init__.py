"""The `kamigym` command. Each command imports its heavy parts only when it runs."""

import contextlib
import io
import os
import sys
import warnings

import typer

from kamigym.cli import (
    audit,
    benchmark,
    devnet,
    doctor,
    ending,
    evaluate,
    history,
    mcp,
    play,
    reference,
    replay,
    report,
    run,
    snapshot,
    survey,
    train,
    view,
    watch,
)

app = typer.Typer(
    cls=ending.Commands,
    help="Train, evaluate and watch agents in KamiBench's world: in the simulator, on a fork or live.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,  # they would print local variables
)
app.command("benchmark", cls=run.Command)(benchmark.command)
app.command("verify")(benchmark.verify_command)
app.command("train")(train.command)
app.command("eval")(evaluate.command)
app.command("watch")(watch.command)
app.command("run", cls=run.Command)(run.command)
app.command("report")(report.command)
app.command("view")(view.command)
app.command("audit")(audit.command)
app.command("history")(history.command)
app.command("survey")(survey.command)
app.command("mcp")(mcp.command)
app.command("reference")(reference.command)
app.command("replay")(replay.command)
app.command("devnet")(devnet.command)
app.command("snapshot")(snapshot.command)
app.command("doctor")(doctor.command)
app.command("play")(play.command)
app.command("wind-up")(play.wind_up_command)


def _show_warning(message: object, *_: object, **__: object) -> None:
    with contextlib.suppress(OSError):  # a log on a full disk must not end a live run
        print(f"Warning: {message}", file=sys.stderr)


def main() -> None:
    """Exit 0 is success, 1 a failed check, 2 bad input, and 130 Ctrl-C."""
    sys.path.append(os.curdir)  # for agents given as module:attribute
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a user's names may not fit its encoding
    with warnings.catch_warnings():
        warnings.showwarning = _show_warning
        app(prog_name="kamigym")
