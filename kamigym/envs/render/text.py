"""A scene as plain text."""

import textwrap

from kamigym.envs.render.scene import KamiLine, Scene

_BAR_WIDTH = 20
_PAGE_WIDTH = 88


def _bar(kami: KamiLine) -> str:
    filled, line = (
        min(_BAR_WIDTH * points // max(kami.max_health, 1), _BAR_WIDTH)
        for points in (kami.health, kami.kill_line)
    )
    cells = ["#"] * filled + ["."] * (_BAR_WIDTH - filled)
    if kami.kill_line:
        cells[min(line, _BAR_WIDTH - 1)] = "|"
    return "".join(cells)


def _table(title: str, kamis: list[KamiLine]) -> list[str]:
    header = (
        f"{title:<11} {'level':>5}  {'body/hand':<14}{'state':<12}{'health (| kill line)':<30}{'bounty':>7}"
    )
    rows = [
        f"{slot} kami {kami.index:<4} {kami.level:>5}  {kami.affinities:<14}{kami.activity:<12}"
        f"{_bar(kami)} {kami.health:>4}/{kami.max_health:<4}{kami.bounty:>7,}"
        for slot, kami in enumerate(kamis)
    ]
    return ["", header, *rows] if kamis else []


def draw_text(scene: Scene) -> str:
    stock = textwrap.wrap(scene.stock, _PAGE_WIDTH)
    kamis = *_table("Party", scene.party), *_table("Rivals here", scene.rivals)
    quests = ["", "Open quests", *scene.quests] if scene.quests else []
    return "\n".join([*scene.headlines, *stock, *kamis, *quests, ""])
