"""A result's curves as one SVG picture, which needs no other library."""

from collections.abc import Iterator
from typing import Any
from xml.etree.ElementTree import Element, tostring

import numpy as np

from kamigym.bench.charts import HEIGHT, WIDTH, Line, chart, stroke, tag
from kamigym.errors import printable
from kamigym.units import MILLI_ETH_WEI

_TITLE_HEIGHT, _KEY_HEIGHT, _KEY_WIDTH = 34, 26, 150
_Panel = tuple[str, str, dict[str, tuple[int, Any]]]


def _panels(result: dict[str, Any]) -> Iterator[_Panel]:
    """Each has a title, a unit, and by name the style and the values of each line."""
    curves = {
        name.removesuffix("_wei"): np.array(values) / MILLI_ETH_WEI
        for name, values in result["curves"].items()
    }
    profit = curves["balance"] - curves["balance"][0]
    informed = profit + curves["regret"]
    profits = {
        "the agent": (0, profit),
        "frozen": (1, informed - curves["frozen_regret"]),
        "informed": (2, informed),
    }
    yield "Balance, less the seed", "milli-ETH", profits
    regrets = {"the agent": (0, curves["regret"]), "frozen": (1, curves["frozen_regret"])}
    yield "Regret: informed's lead so far", "milli-ETH", regrets
    terms = {name: (style, curves[name]) for style, name in ((3, "earnings"), (4, "gas"), (7, "inference"))}
    yield "The agent's earnings and costs", "milli-ETH", terms
    yield "Survival", "alive, %", {"the agent": (0, 100 * np.array(result["curves"]["survival"]))}


def _placed(number: int, title: str, unit: str, lines: dict[str, tuple[int, Any]]) -> Element:
    drawn = chart(
        title, "game days", unit, [Line(style, np.arange(len(ys)), ys) for style, ys in lines.values()]
    )
    drawn.attrib |= {"width": str(WIDTH), "height": str(HEIGHT)}
    keys = []
    for place, (name, (style, _)) in enumerate(lines.items()):
        x, y = 62 + place * _KEY_WIDTH, HEIGHT + 8
        keys += [
            tag("polyline", points=f"{x},{y} {x + 34},{y}", **stroke(style)),
            tag("text", name, x=x + 40, y=y + 4),
        ]
    corner = number % 2 * WIDTH, _TITLE_HEIGHT + number // 2 * (HEIGHT + _KEY_HEIGHT)
    return tag("g", drawn, *keys, transform="translate({} {})".format(*corner))


def plot(result: dict[str, Any]) -> str:
    title = printable(f"{result['agent'][-60:]} in {result['suite']}: means over lives ({result['lives']})")
    width, height = 2 * WIDTH, _TITLE_HEIGHT + 2 * (HEIGHT + _KEY_HEIGHT)
    picture = tag(
        "svg",
        tag("rect", width=width, height=height, fill="white"),
        tag("text", title, x=62, y=22, font_size=17, font_weight="bold"),
        *(_placed(number, *panel) for number, panel in enumerate(_panels(result))),
        xmlns="http://www.w3.org/2000/svg",
        viewBox=f"0 0 {width} {height}",
        font_family="sans-serif",
        font_size=12,
    )
    return tostring(picture, "unicode") + "\n"
