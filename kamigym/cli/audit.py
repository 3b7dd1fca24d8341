"""`kamigym audit`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from kamigym.cli import options, output
from kamigym.errors import ConfigError, printable


@options.with_keywords(*options.TARGET, "network")
def command(
    keywords: dict[str, Any],
    from_block: options.FromBlock = None,
    to_block: options.ToBlock = None,
    journal: Annotated[
        Path | None, typer.Option(help="A live env's journal, to compare with the chain.")
    ] = None,
    run: Annotated[Path | None, typer.Option(help="A live run's folder, to compare with the chain.")] = None,
    as_json: options.Json = False,
) -> None:
    """Work out an account's gas, earnings and transfers from the chain alone. It needs no key."""
    from kamigym.bench.audit.claims import Claims
    from kamigym.bench.audit.verdict import audit
    from kamigym.chain.rpc.target import Target
    from kamigym.files import user_path

    if journal and run:
        raise ConfigError("An audit compares one record with the chain. Give --journal or --run.")
    claims = (
        Claims.of_run(user_path(run)) if run else Claims.of_journal(user_path(journal)) if journal else None
    )
    result = audit(Target(**keywords), from_block, to_block, claims)
    _print_terms(result)
    if claims:
        differences = result["differences"]
        print(f"Differences from {claims.source}: {len(differences)}", *differences, sep="\n  ")
    if as_json:
        output.print_json(result)
    raise typer.Exit(1 if result["differences"] else 0)


def _print_terms(result: dict[str, Any]) -> None:
    print(f"Account {result['account']}, blocks {result['from_block']:,} to {result['to_block']:,}")
    print(f"{result['transactions']:,} transactions, of which {result['reverts']:,} reverted")
    for term in ("gas", "reverted_gas", "realised_earnings", "marked_earnings", "transfers"):
        wei = result[f"{term}_wei"]
        print(f"{term.replace('_', ' '):<18}" + ("not known" if wei is None else f"{wei:>26,} wei"))
    print(f"Rule changes: {len(result['rule_changes'])}")
    for change in result["rule_changes"]:
        print(printable("  block {block}: {what}, {field} = {value}".format(**change)))
    print(*result["notes"], sep="\n")
