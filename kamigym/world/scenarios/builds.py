"""The orders in which drawn kamis have spent their skill points: a skill and how many levels of it.

These are our own, chosen so that yields and strain come out like those of levelled kamis on Yominet.
"""

from collections import Counter
from typing import Annotated

from pydantic import Field, StrictInt

from kamigym.errors import printable, unknown
from kamigym.world.rules.catalog import bundled_catalog

Build = Annotated[tuple[tuple[StrictInt, StrictInt], ...], Field(max_length=150)]

BUILDS: dict[str, Build] = {
    "untrained": (),
    "guardian": (
        *((311, 5), (313, 5), (312, 5), (332, 1), (413, 5), (421, 5), (323, 5), (322, 4)),
        *((342, 5), (411, 5), (343, 5), (322, 1), (422, 5)),
    ),
    "enlightened": (
        *((213, 5), (223, 5), (221, 5), (232, 1), (311, 5), (313, 5), (212, 5), (222, 4)),
        *((241, 5), (243, 5), (211, 5), (252, 5), (222, 1)),
    ),
    "harvester": (
        *((413, 5), (421, 5), (411, 5), (433, 1), (311, 5), (313, 5), (412, 5), (422, 4)),
        *((443, 5), (312, 5), (442, 5), (423, 5), (451, 5)),
    ),
    "predator": (
        *((111, 5), (122, 5), (112, 5), (131, 1), (121, 5), (113, 4), (142, 5), (123, 5)),
        *((143, 5), (151, 5), (312, 5), (311, 5)),
    ),
    "defender": (
        *((313, 5), (311, 5), (323, 5), (332, 1), (312, 5), (321, 4), (342, 5), (413, 5)),
        *((321, 1), (341, 5), (343, 5), (421, 5), (411, 5)),
    ),
    "ambusher": (
        *((111, 5), (122, 5), (123, 5), (131, 1), (112, 5), (121, 4), (143, 5), (142, 5)),
        *((121, 1), (113, 4), (151, 5), (113, 1), (153, 5), (141, 4), (163, 1)),
    ),
    "assassin": (
        *((111, 5), (122, 5), (123, 5), (131, 1), (112, 5), (121, 4), (142, 5), (143, 5)),
        *((121, 1), (113, 4), (151, 5), (113, 1), (153, 5), (141, 4), (162, 1)),
    ),
}


def check_build(name: str, build: Build, ruleset: str) -> None:
    """Raises a ValueError unless the game would let a kami learn it in this order."""
    catalog, place = bundled_catalog(ruleset), f"in builds.{printable(name)}:"
    skills = {skill.index: skill for skill in catalog.ruleset.skills}
    learned, tree_points = Counter[int](), Counter[str]()
    for index, levels in build:
        if index not in skills:
            raise ValueError(f"{place} {unknown('skill', index, skills)}")
        skill, needed = skills[index], catalog.rules.skills["tree_points"][catalog.skill_rows[index]]
        if levels < 1 or learned[index] + levels > skill.max_level:
            raise ValueError(f"{place} Skill {index} takes 1 to {skill.max_level} levels in all.")
        if tree_points[skill.tree] < needed:
            raise ValueError(
                f"{place} Skill {index} needs {needed} points in the {skill.tree} tree before it."
            )
        for other in (each.index for each in skill.conditions if each.logic == "CURR_MAX"):
            if learned[other]:
                raise ValueError(f"{place} Skills {other} and {index} exclude each other. Keep one.")
        learned[index] += levels
        tree_points[skill.tree] += levels
