"""A scene as an image: the floor's map on the left, the kamis on the right."""

import functools
import textwrap
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from kamigym.envs.render.scene import KamiLine, Scene
from kamigym.files import replacing

WIDTH, HEIGHT = 960, 560
MAX_GIF_FRAMES = 500
_MARGIN, _TOP, _MAP_WIDTH, _ROW = 16, 92, 380, 24
_PAPER, _INK, _FAINT, _TRACK, _DANGER, _OWN = "#fafaf7", "#1f2430", "#6b7280", "#e2e2dc", "#c2352b", "#17603a"
_AFFINITIES = {"NORMAL": "#d8d8d0", "EERIE": "#c9b6ea", "SCRAP": "#ecc99a", "INSECT": "#b5dca6"}
_STATES = {"resting": "#6c9bd2", "dead": _FAINT}


@functools.cache
def _font(size: int) -> Any:
    return ImageFont.load_default(size)


def _map(draw: ImageDraw.ImageDraw, scene: Scene) -> None:
    rooms = [room for room in scene.ruleset.rooms if room.location[2] == scene.room.location[2]]
    xs, ys = ([room.location[axis] for room in rooms] for axis in (0, 1))
    cell = min(48, _MAP_WIDTH // (max(xs) - min(xs) + 1), (HEIGHT - _TOP - 52) // (max(ys) - min(ys) + 1))
    affinities = {node.room: node.affinity.split("-") for node in scene.ruleset.nodes}
    for room in rooms:
        left, top = _MARGIN + (room.location[0] - min(xs)) * cell, _TOP + (max(ys) - room.location[1]) * cell
        right, bottom = left + cell - 3, top + cell - 3
        first, second = (_AFFINITIES.get(affinities.get(room.index, [""])[side], _PAPER) for side in (0, -1))
        draw.rectangle((left, top, right, bottom), first)
        draw.polygon([(right, top), (right, bottom), (left, bottom)], second)
        here = room.index == scene.room.index
        draw.rectangle((left, top, right, bottom), outline=_INK if here else _TRACK, width=3 if here else 1)
        draw.text((left + 4, top + 3), str(room.index), _FAINT, _font(10))
        if count := scene.own_harvesters[room.index]:
            draw.text((left + 3, bottom - 3), str(count), _OWN, _font(13), "ls")
        if count := scene.rival_harvesters[room.index]:
            draw.text((right - 3, bottom - 3), str(count), _DANGER, _font(13), "rs")
    for position, (name, colour) in enumerate(_AFFINITIES.items()):
        left = _MARGIN + 76 * position
        draw.rectangle((left, HEIGHT - 44, left + 11, HEIGHT - 33), colour)
        draw.text((left + 16, HEIGHT - 46), name.lower(), _FAINT, _font(12))
    draw.text((_MARGIN, HEIGHT - 26), "own harvesters", _OWN, _font(12))
    draw.text((_MARGIN + 100, HEIGHT - 26), "rival harvesters", _DANGER, _font(12))


def _kamis(draw: ImageDraw.ImageDraw, title: str, kamis: list[KamiLine], top: int) -> None:
    left, bar_left, bar_width = _MAP_WIDTH + _MARGIN, _MAP_WIDTH + 290, 160
    draw.text((left, top), title, _INK, _font(14))
    draw.text((WIDTH - _MARGIN, top), "bounty", _FAINT, _font(12), "ra")
    draw.text((bar_left, top), "health; red: kill line" if title == "Party" else "health", _FAINT, _font(12))
    for slot, kami in enumerate(kamis, 1):
        y = top + slot * _ROW
        for offset, text in (
            (0, f"#{kami.index}"),
            (46, f"L{kami.level}"),
            (84, kami.affinities),
            (186, kami.activity),
        ):
            draw.text((left + offset, y), text, _INK, _font(13))
        health, line = (
            bar_left + bar_width * min(1, x / max(kami.max_health, 1)) for x in (kami.health, kami.kill_line)
        )
        draw.rectangle((bar_left, y + 2, bar_left + bar_width, y + 14), _TRACK)
        if kami.health:
            draw.rectangle((bar_left, y + 2, health, y + 14), _STATES.get(kami.activity, "#4fa574"))
        if kami.kill_line:
            draw.line((line, y - 1, line, y + 17), _DANGER, 2)
        draw.text((bar_left + bar_width + 8, y), f"{kami.health}/{kami.max_health}", _FAINT, _font(12))
        draw.text((WIDTH - _MARGIN, y), f"{kami.bounty:,}", _INK, _font(13), "ra")


def draw_picture(scene: Scene) -> np.ndarray:
    image = Image.new("RGB", (WIDTH, HEIGHT), _PAPER)
    draw = ImageDraw.Draw(image)
    for line, (text, size) in enumerate(zip(scene.headlines, (17, 14), strict=True)):
        draw.text((_MARGIN, 12 + 25 * line), text, _INK, _font(size))
    draw.text((_MARGIN, 60), textwrap.shorten(scene.stock, 140, placeholder=" ..."), _FAINT, _font(13))
    _map(draw, scene)
    _kamis(draw, "Party", scene.party, _TOP)
    _kamis(draw, "Rivals here", scene.rivals, _TOP + 12 * _ROW - 8)
    return np.array(image)


def save_gif(frames: Iterable[np.ndarray], path: Path, fps: float) -> None:
    first, *others = (Image.fromarray(frame).quantize(64, Image.Quantize.FASTOCTREE) for frame in frames)
    with replacing(path) as temporary:
        first.save(temporary, "GIF", save_all=True, append_images=others, duration=round(1000 / fps), loop=0)
