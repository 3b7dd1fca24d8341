"""The kernels of every style, by the number that a group holds."""

import importlib

import numpy as np

from kamigym.jit.switch import switch
from kamigym.population.styles import RivalStyle
from kamigym.world.scenarios.rival_presets import STYLES

_STYLES: dict[int, RivalStyle] = {
    number: importlib.import_module(f"{__package__}.{name}").STYLE for number, name in enumerate(STYLES)
}

visit = switch({number: style.visit for number, style in _STYLES.items()})
begin = switch({number: style.begin for number, style in _STYLES.items()})
imitate = switch({number: style.imitate for number, style in _STYLES.items()})
HARVESTS = np.array([style.harvests for style in _STYLES.values()])
HUNTS = np.array([style.hunts for style in _STYLES.values()])
