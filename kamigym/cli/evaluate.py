"""`kamigym eval`."""

from typing import Annotated, Any

import typer

from kamigym.cli import options, output
from kamigym.progress import progress

_EPISODES = {"sim": 20, "fork": 2, "live": 1}


@options.with_keywords(*options.EVERY_KEYWORD)
def command(
    keywords: dict[str, Any],
    agent: options.Agent,
    episodes: Annotated[
        int | None, typer.Option(min=1, max=100_000, help="One for each seed. [default: 20; fork 2; live 1]")
    ] = None,
    seed: options.Seed = 0,
    backend: options.Backend = "sim",
    any_ruleset: options.AnyRuleset = False,
    as_json: options.Json = False,
) -> None:
    """Play episodes with an agent, and print its mean profit."""
    from kamigym.agents.evaluation import evaluate

    with options.make_env(backend, keywords) as env:
        seeds = range(seed, seed + (episodes or _EPISODES[backend]))
        policy = options.load_player(agent, env, any_ruleset)
        env.reset(seed=seed)  # a chain has a progress bar of its own, and may ask for a password
        with progress("Episodes", len(seeds)) as update:
            evaluation = evaluate(env, policy, seeds, update)
    output.print_profits({agent: evaluation}, seeds)
    if as_json:
        output.print_json({"agent": agent, "seed": seed, **output.summary(evaluation)})
