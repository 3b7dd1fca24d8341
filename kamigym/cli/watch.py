"""`kamigym watch`."""

import dataclasses
import itertools
import sys
import time
from pathlib import Path
from typing import Annotated, Any

import typer

from kamigym.cli import options, output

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
    from kamigym.envs.render.picture import MAX_GIF_FRAMES, save_gif
    from kamigym.evaluation.episodes import play
    from kamigym.files import check_writable

    if gif:
        check_writable(gif)
        steps = min(steps or MAX_GIF_FRAMES, MAX_GIF_FRAMES - 1)
    with options.make_env(backend, keywords | {"render_mode": "rgb_array" if gif else "ansi"}) as env:
        player = options.load_player(agent, env, any_ruleset)
        narrator = None if hasattr(player, "run_session") else _Narrator(player)
        moments = itertools.islice(play(env, narrator or player, seed), steps and steps + 1)
        if gif:
            save_gif((env.render() for _ in moments), gif, fps)
            print(f"Wrote {gif}")
        else:
            for moment in moments:
                action = narrator.last_action if narrator else "a session, then sleep:"
                outcome = f"{moment.info['status']} {moment.info['reason']}" if moment.elapsed_s else ""
                _show(f"{env.render()}\n> {action} {outcome}\n", fps)
        if as_json:
            output.print_json({"agent": agent, "seed": seed, **dataclasses.asdict(env.unwrapped.statement())})


class _Narrator:
    """A policy that keeps its last action in words. After the step, the slots may mean something else."""

    def __init__(self, policy: Any) -> None:
        self._policy, self.last_action = policy, "start"

    def attach(self, env: Any) -> None:
        self._decode, self._names = env.unwrapped.decode, env.unwrapped.action_names
        if hasattr(self._policy, "attach"):
            self._policy.attach(env)

    def __call__(self, observation: Any, mask: Any) -> Any:
        import numpy as np

        action = self._policy(observation, mask)
        is_listed = isinstance(action, int | np.integer) and 0 <= action < len(self._names)
        name = self._names[action] if is_listed else ""
        is_several = name.startswith(("travel", "refuel"))  # of which `decode` gives only the first
        self.last_action = name if is_several else str(self._decode(action))
        return action


def _show(frame: str, fps: float) -> None:
    if sys.stdout.isatty():
        print(_CLEAR_SCREEN + frame, flush=True)
        time.sleep(1 / fps)
    else:
        print(frame, flush=True)
