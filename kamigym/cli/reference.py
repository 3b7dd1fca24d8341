"""`kamigym reference`."""

from pathlib import Path
from typing import Annotated

import typer

from kamigym.cli import options, output
from kamigym.errors import ConfigError


def command(
    out: Annotated[Path, typer.Option(help="A new or empty folder, or one that this command wrote.")],
    scenario: Annotated[
        str, typer.Option(help="Whose rules: a bundled name, a file or a snapshot.")
    ] = "district",
    tools: Annotated[str, typer.Option(help="kami-harness, kamigym or kamigym-v1.")] = "kami-harness",
    verbs: Annotated[str, typer.Option(help="core or full, for the last two.")] = "core",
    objective: Annotated[
        str, typer.Option(help="What the agent is told to grow: balance or quests.")
    ] = "balance",
    as_json: options.Json = False,
) -> None:
    """Write the game's rules, its catalogs and the objective as the folder that an agent reads."""
    from kamigym.errors import unknown
    from kamigym.files import user_path
    from kamigym.sim.settings import Settings
    from kamigym.sim.setup import Setup
    from kamigym.text.reference import reference_of
    from kamigym.text.rules import GOALS
    from kamigym.text.tool_sets import find_tool_set

    tool_set, folder = find_tool_set(tools), user_path(out)
    if objective not in GOALS:
        raise unknown("objective", objective, GOALS)
    catalog = Setup.build(Settings(scenario, verbs=verbs)).catalog
    pages = reference_of(catalog, frozenset(tool.name for tool in tool_set.tools(verbs))).folder(objective)
    _write(folder, pages, outdated=reference_of(catalog).pages.keys() - pages.keys())
    size_bytes = sum(map(len, pages.values()))
    print(f"Wrote {len(pages)} pages ({size_bytes // 1000} kB) to {folder}, for the objective {objective}.")
    if as_json:
        facts = {"objective": objective, "tools": tools, "ruleset": catalog.ruleset.fingerprint}
        output.print_json({"out": str(folder), "pages": len(pages), **facts})


def _write(folder: Path, pages: dict[str, str], outdated: set[str]) -> None:
    from kamigym.files import write_text
    from kamigym.text.reference import INDEX, TITLE

    try:
        is_ours = (folder / INDEX).is_file() and (folder / INDEX).read_bytes().startswith(TITLE.encode())
        if folder.exists() and any(folder.iterdir()) and not is_ours:
            raise ConfigError(f"{folder} holds other files. Give --out a new folder.")
        for path, text in pages.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            write_text(folder / path, text)
        for path in outdated:
            (folder / path).unlink(missing_ok=True)
    except OSError as error:
        raise ConfigError(f"Cannot write to the folder {folder}: {error.strerror}. Choose another.") from None
