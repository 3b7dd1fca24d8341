"""`kamigym history`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from kamigym.cli import options, output
from kamigym.errors import ConfigError, needs_extra


@options.with_keywords(*options.EVERY_KEYWORD)
def command(
    keywords: dict[str, Any],
    from_block: options.FromBlock = None,
    to_block: options.ToBlock = None,
    out: Annotated[
        Path | None, typer.Option(help="A folder for the Parquet files. Name it again to go on.")
    ] = None,
    minari: Annotated[
        str | None, typer.Option(help="Instead, record episodes as the Minari dataset of this id.")
    ] = None,
    agent: options.Agent = "scripted",
    episodes: Annotated[int, typer.Option(min=1, max=100_000, help="How many to record.")] = 10,
    seed: options.Seed = 0,
    backend: options.Backend = "sim",
    any_ruleset: options.AnyRuleset = False,
    as_json: options.Json = False,
) -> None:
    """Save every player's actions in a range of blocks as Parquet, or an agent's episodes for Minari."""
    is_history = minari is None and from_block is not None and out is not None
    is_dataset = minari is not None and (from_block, to_block, out) == (None, None, None)
    if not (is_history or is_dataset):
        raise ConfigError(
            "Give --from-block N and --out FOLDER for a chain's "
            "history, or only --minari ID to record episodes."
        )
    if minari is None:
        result = _export_actions(keywords, from_block or 0, to_block, out or Path())
    else:
        with needs_extra("data"):
            from kamigym.bench.datasets import record
        with options.make_env(backend, keywords) as env:
            player = options.load_player(agent, env, any_ruleset)
            result = record(env, player, agent, range(seed, seed + episodes), minari)
        print(f"Wrote {result['episodes']:,} episodes, with {result['steps']:,} steps, to {result['out']}.")
    if as_json:
        output.print_json(result)


def _export_actions(
    keywords: dict[str, Any], from_block: int, to_block: int | None, folder: Path
) -> dict[str, Any]:
    with needs_extra("data"):
        from kamigym.bench.history import export
    from kamigym.chain.rpc.target import Target
    from kamigym.files import user_path

    if "account" in keywords:
        raise ConfigError("A history has every player. Leave out --account, and filter its column `account`.")
    target = Target(**{name: keywords.get(name) for name in ("rpc_url", "network", "world")})
    result = export(target, from_block, to_block, user_path(folder))
    print(f"Read {result['blocks_read']:,} blocks. {result['out']} has {result['actions']:,} actions.")
    return result
