"""Showing a world to a person."""

from typing import Any

import numpy as np

from kamigym.envs.render.scene import make_scene
from kamigym.envs.render.text import draw_text
from kamigym.sim.batch import Batch


def render(mode: str | None, batch: Batch, number: int, observation: np.ndarray) -> Any:
    if mode is None:
        return None
    scene = make_scene(batch.world(number), batch.setup, observation)
    if mode == "ansi":
        return draw_text(scene)
    from kamigym.envs.render.picture import draw_picture

    return draw_picture(scene)
