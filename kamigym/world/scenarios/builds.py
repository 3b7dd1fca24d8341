"""The orders in which drawn kamis have spent their skill points: a skill and how many levels of it.

These are our own, chosen so that yields and strain come out like those of levelled kamis on Yominet.
"""

BUILDS: dict[str, tuple[tuple[int, int], ...]] = {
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
}
