"""`kamigym snapshot`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from kamigym.cli import options, output
from kamigym.errors import ConfigError


@options.with_keywords(*options.FORK, "network")
def command(
    keywords: dict[str, Any],
    out: Annotated[Path, typer.Option(help="The file to write; compressed if its name ends in .gz.")],
    as_json: options.Json = False,
) -> None:
    """Read a chain's world and rules into a file that loads as a scenario."""
    from kamigym.chain.capture import capture
    from kamigym.chain.rpc.target import Target
    from kamigym.files import check_writable, user_path
    from kamigym.world.snapshots.snapshot import is_snapshot

    block, out = keywords.pop("block", None), user_path(out)
    check_writable(out)
    if out.exists() and out.stat().st_size and not is_snapshot(out):
        raise ConfigError(f"{out} exists and is not a snapshot. Choose another name, or delete it.")
    mirror = capture(Target(**keywords), block, out)
    kamis, accounts = len(mirror.world.kamis), int(mirror.world.accounts["registered"].sum())
    ruleset = mirror.catalog.ruleset.fingerprint
    print(f"Wrote {out}: block {mirror.block}, ruleset {ruleset}, {kamis:,} kamis, {accounts:,} accounts.")
    if as_json:
        counts = {"kamis": kamis, "accounts": accounts, "requests": mirror.rpc.round_trips}
        output.print_json(
            {"block": mirror.block, "ruleset": ruleset, "account": mirror.owner, "out": str(out), **counts}
        )
