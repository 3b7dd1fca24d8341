"""`kamigym watch`."""

import sys
import time
from pathlib import Path
from typing import Annotated, Any

import typer

from kamigym.cli import options, output
from kamigym.errors import ConfigError

_CLEAR_SCREEN = "\x1b[H\x1b[2J"


@options.with_keywords(*options.EVERY_KEYWORD)
def command(
    keywords: dict[str, Any],
    agent: options.Agent = "scripted",
    seed: options.Seed = 0,
    steps: Annotated[
        int | None, typer.Option(min=1, help="Stop after this many. [default: the episode]")
    ] = None,
    fps: Annotated[
        float, typer.Option(min=0.1, max=50, help="Frames a second, on a terminal and in a GIF.")
    ] = 4,
    gif: Annotated[
        Path | None, typer.Option(help="Write pictures to this file instead; 500 at most.")
    ] = None,
    backend: options.Backend = "sim",
    any_ruleset: options.AnyRuleset = False,
    as_json: options.Json = False,
) -> None:
    """Show an agent playing one episode, step by step."""
    import dataclasses
    import itertools

    from kamigym.agents.evaluation import play
    from kamigym.envs.render.picture import MAX_GIF_FRAMES, save_gif

    if gif and gif.is_dir():
        raise ConfigError(f"{gif} is a folder. Give --gif the name of a file, such as episode.gif.")
    if gif and not gif.parent.is_dir():
        raise ConfigError(
            f"The folder {gif.parent} does not exist. Create it, or choose another place for --gif."
        )
    with options.make_env(backend, keywords | {"render_mode": "rgb_array" if gif else "ansi"}) as env:
        policy, last_action = options.load_player(agent, env, any_ruleset), ["start"]

        def narrated(observation: Any, mask: Any) -> Any:
            action = policy(observation, mask)
            last_action[0] = str(env.unwrapped.decode(action))
            return action

        vars(narrated)["attach"] = getattr(policy, "attach", lambda env: None)
        player = narrated
        if hasattr(policy, "run_session"):
            player, last_action[0] = policy, "a session, then sleep:"
        limit = min(steps or MAX_GIF_FRAMES, MAX_GIF_FRAMES - 1) if gif else steps
        moments = itertools.islice(play(env, player, seed), None if limit is None else limit + 1)
        if gif:
            save_gif((env.render() for _ in moments), gif, fps)
            print(f"Wrote {gif}")
        for moment in moments:
            outcome = f"{moment.info['status']} {moment.info['reason']}" if moment.elapsed_s else ""
            print(
                f"{_CLEAR_SCREEN * sys.stdout.isatty()}{env.render()}\n> {last_action[0]} {outcome}\n",
                flush=True,
            )
            time.sleep(sys.stdout.isatty() / fps)
        if as_json:
            output.print_json({"agent": agent, "seed": seed, **dataclasses.asdict(env.unwrapped.statement())})
