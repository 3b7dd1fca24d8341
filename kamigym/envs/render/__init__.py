"""Showing a world to a person."""

from typing import Any

from kamigym.envs.render.scene import make_scene
from kamigym.envs.render.text import draw_text
from kamigym.sim.batch import Batch


def render(mode: str | None, batch: Batch, number: int) -> Any:
    """As the world's first agent saw it last."""
    if mode is None:
        return None
    scene = make_scene(
        batch.world(number), batch.setups[number], batch.result.observations[number * batch.agents]
    )
    if mode == "ansi":
        return draw_text(scene)
    from kamigym.envs.render.picture import draw_picture

    return draw_picture(scene)
