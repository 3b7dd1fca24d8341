"""Line charts as SVG elements. Text goes in as text nodes, so nothing in it can become markup."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element

import numpy as np

COLOURS = ("#1f6fd0", "#d1491f", "#1b8a5a", "#8a4fc2", "#b8860b", "#0f8b9e", "#c2357f", "#555f6d")
DASHES = ("none", "7 4", "2 3", "10 3 2 3", "1 5")
WIDTH, HEIGHT, _LEFT, _RIGHT, _TOP, _BOTTOM = 520, 290, 62, 14, 30, 42


def tag(name: str, /, *children: Any, **attributes: Any) -> Element:
    """A child is an element, or the text that starts this one."""
    element = Element(
        name, {key.rstrip("_").replace("_", "-"): str(value) for key, value in attributes.items()}
    )
    element.text = "".join(child for child in children if isinstance(child, str))
    element.extend(child for child in children if isinstance(child, Element))
    return element


class Line(NamedTuple):
    style: int
    xs: Any
    ys: Any
    spreads: Any = None


def stroke(style: int) -> dict[str, Any]:
    return {
        "stroke": COLOURS[style % len(COLOURS)],
        "stroke_dasharray": DASHES[style % len(DASHES)],
        "stroke_width": 2,
        "fill": "none",
    }


def _ticks(low: float, high: float) -> list[float]:
    """Round numbers that enclose the range."""
    high = high if high - low > 1e-9 else low + 1
    power = 10 ** math.floor(math.log10((high - low) / 5))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor * 7 >= high - low)
    return [
        number * step for number in range(math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9) + 1)
    ]


def chart(title: str, x_label: str, y_label: str, lines: Sequence[Line]) -> Element:
    """Both axes include 0."""
    edges = [
        np.add(line.ys, sign * (0 if line.spreads is None else line.spreads))
        for line in lines
        for sign in (-1, 1)
    ]
    xs, ys = np.concatenate([[0], *(line.xs for line in lines)]), np.concatenate([[0], *edges])
    x_ticks, y_ticks = _ticks(0, xs.max()), _ticks(ys.min(), ys.max())

    def across(x: Any) -> Any:
        return np.interp(x, (0, x_ticks[-1]), (_LEFT, WIDTH - _RIGHT)).round(1)

    def down(y: Any) -> Any:
        return np.interp(y, (y_ticks[0], y_ticks[-1]), (HEIGHT - _BOTTOM, _TOP)).round(1)

    def points(x: Any, y: Any) -> str:
        return " ".join(f"{a:g},{b:g}" for a, b in zip(across(x), down(y), strict=True))

    parts = [tag("text", title, x=_LEFT, y=18, font_weight="bold", font_size=14)]
    for y in y_ticks:
        parts.append(
            tag("polyline", points=points([0, x_ticks[-1]], [y, y]), stroke="#e3e6ea" if y else "#8b929c")
        )
        parts.append(tag("text", f"{y:g}", x=_LEFT - 6, y=down(y) + 4, text_anchor="end"))
    parts += [
        tag("text", f"{x:g}", x=across(x), y=HEIGHT - _BOTTOM + 16, text_anchor="middle") for x in x_ticks
    ]
    parts.append(tag("text", x_label, x=(_LEFT + WIDTH) // 2, y=HEIGHT - 8, text_anchor="middle"))
    parts.append(
        tag("text", y_label, transform=f"translate(14 {HEIGHT // 2}) rotate(-90)", text_anchor="middle")
    )
    for line, low, high in zip(lines, edges[::2], edges[1::2], strict=True):
        colour = stroke(line.style)["stroke"]
        if line.spreads is not None:
            parts.append(
                tag(
                    "polygon",
                    points=points([*line.xs, *line.xs[::-1]], [*low, *high[::-1]]),
                    fill=colour,
                    opacity=0.13,
                )
            )
        parts.append(tag("polyline", points=points(line.xs, line.ys), **stroke(line.style)))
        if len(line.xs) == 1:
            parts.append(tag("circle", cx=across(line.xs[0]), cy=down(line.ys[0]), r=3, fill=colour))
    return tag(
        "svg",
        *parts,
        viewBox=f"0 0 {WIDTH} {HEIGHT}",
        role="img",
        aria_label=title,
        font_size=12,
        class_="chart",
    )
