"""`kamigym view`."""

import hashlib
import os
import sys
import webbrowser
from pathlib import Path
from typing import Annotated

import typer

from kamigym.cli import options, output
from kamigym.errors import ConfigError

_SHOWN_PROBLEMS = 20


def command(
    paths: Annotated[
        list[Path],
        typer.Argument(
            metavar="DIR...", help="Runs, benchmark results, journals, or folders that hold some."
        ),
    ],
    out: Annotated[
        Path | None,
        typer.Option(help="The site's folder. [default: one in the cache, opened in the browser]"),
    ] = None,
    jobs: options.Jobs = None,
    as_json: options.Json = False,
) -> None:
    """Write a static site that shows what agents did, why, and how they rank."""
    import platformdirs

    from kamigym.files import user_path
    from kamigym.viewer.site import build_site
    from kamigym.viewer.sources import find_sources

    given = [user_path(path) for path in paths]
    sources, key = find_sources(given), b"\0".join(sorted(os.fsencode(path.resolve()) for path in given))
    cached = platformdirs.user_cache_path("kamigym") / "sites" / hashlib.sha256(key).hexdigest()[:16]
    folder = (user_path(out) if out else cached).resolve()
    site, page = build_site(sources, folder, jobs), folder / "index.html"
    for problem in site.problems[:_SHOWN_PROBLEMS]:
        print(f"Warning: {problem}", file=sys.stderr)
    if not site.entries:
        raise ConfigError(f"Nothing could be read, so {page} has only the baselines. {site.problems[0]}")
    print(f"The site has {site.pages:,} pages: {page.as_uri()}")
    if not out and not webbrowser.open(page.as_uri()):
        print("No browser could be opened. Open that address in one.")
    if as_json:
        output.print_json(
            {"site": str(folder), "index": str(page), "pages": site.pages, "problems": site.problems}
        )
