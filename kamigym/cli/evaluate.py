"""`kamigym eval`."""

from typing import Annotated, Any

import typer

from kamigym.cli import options, output


@options.with_env_options
def command(
    keywords: dict[str, Any],
    agent: options.Agent,
    episodes: Annotated[int, typer.Option(min=1, max=100_000, help="One for each seed.")] = 20,
    seed: options.Seed = 0,
    backend: options.Backend = "sim",
    any_ruleset: options.AnyRuleset = False,
    as_json: options.Json = False,
) -> None:
    """Play episodes with an agent, and print its mean profit."""
    from kamigym.agents.evaluation import evaluate

    env, seeds = options.make_env(backend, keywords), range(seed, seed + episodes)
    policy = options.load_player(agent, env, any_ruleset)
    with env, output.progress("Episodes", episodes) as update:
        evaluation = evaluate(env, policy, seeds, update)
    output.print_profits({agent: evaluation}, seeds)
    if as_json:
        output.print_json({"agent": agent, "seed": seed, **output.summary(evaluation)})
