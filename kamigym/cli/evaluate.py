"""`kamigym eval`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from kamigym.cli import ending, options, output
from kamigym.errors import ConfigError, printable

_EPISODES = {"sim": 20, "fork": 2, "live": 1}


@options.with_keywords(*options.EVERY_KEYWORD)
def command(
    keywords: dict[str, Any],
    agent: Annotated[list[str], typer.Option(help=f"{options.AGENTS} Repeat it to compare several.")],
    episodes: Annotated[
        int | None, typer.Option(min=1, max=100_000, help="One for each seed. [default: 20; fork 2; live 1]")
    ] = None,
    seed: options.Seed = 0,
    backend: options.Backend = "sim",
    any_ruleset: options.AnyRuleset = False,
    as_json: options.Json = False,
) -> None:
    """Play episodes with one agent or several, on the same seeds, and print the mean profits."""
    from kamigym.evaluation.running import evaluate_all

    names = list(dict.fromkeys(agent))
    if backend == "live" and len(names) > 1:
        raise ConfigError("A live chain has no seeds to compare agents on. Give one --agent.")
    with options.make_env(backend, keywords) as env:
        seeds = range(seed, seed + (episodes or _EPISODES[backend]))
        policies = {name: options.load_player(name, env, any_ruleset) for name in names}
        env.reset(seed=seed)  # a chain has a progress bar of its own, and may ask for a password
        try:
            evaluations = evaluate_all(env, policies, seeds)
        except KeyboardInterrupt:
            ending.interrupted(as_json, **{"agent": names[0]} if backend == "live" else {})
    is_chains_world = backend == "live" or "rpc_url" in keywords
    output.print_profits(evaluations, "" if is_chains_world else printable(Path(keywords["scenario"]).name))
    output.print_leads(evaluations)
    if as_json:
        first = evaluations[names[0]]
        agents = {name: output.summary(each) | output.lead(each, first) for name, each in evaluations.items()}
        output.print_json({"agent": names[0], "seed": seed, **output.summary(first), "agents": agents})
