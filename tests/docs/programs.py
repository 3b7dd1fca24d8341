"""Running a script in this process, which saves the seconds that its imports take."""

import contextlib
import io
import runpy
import sys
from unittest import mock


def run_script(path, *arguments):
    """What it printed. It must succeed."""
    out = io.StringIO()
    with (
        mock.patch.object(sys, "argv", [str(path), *map(str, arguments)]),
        mock.patch.object(sys, "path", [str(path.parent), *sys.path]),
        mock.patch.dict("os.environ"),
        contextlib.redirect_stdout(out),
    ):
        try:
            runpy.run_path(str(path), run_name="__main__")
        except SystemExit as ending:
            assert not ending.code, out.getvalue()
    return out.getvalue()
