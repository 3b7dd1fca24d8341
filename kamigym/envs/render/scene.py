"""What both kinds of rendering show."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from kamigym.errors import printable
from kamigym.meter.statement import Statement, make_statement
from kamigym.sim.setup import Setup
from kamigym.spaces.layouts import in_units
from kamigym.world.rules.codes import NONE, Affinity, State
from kamigym.world.rules.ruleset import Room, Ruleset
from kamigym.world.state.world import World


@dataclass(frozen=True)
class KamiLine:
    index: int
    level: int
    affinities: str
    activity: str
    health: int
    max_health: int
    kill_line: int
    bounty: int


@dataclass(frozen=True)
class Scene:
    ruleset: Ruleset
    room: Room
    stamina: int
    statement: Statement
    party: list[KamiLine]
    rivals: list[KamiLine]
    items: dict[str, int]
    own_harvesters: Counter[int]
    rival_harvesters: Counter[int]
    quests: list[str]
    """A line for each that is open."""

    @property
    def headlines(self) -> list[str]:
        hours, seconds = divmod(self.statement.elapsed_s, 3600)
        node = next(
            (f"{node.affinity} node" for node in self.ruleset.nodes if node.room == self.room.index),
            "no node",
        )
        money = self.statement
        return [
            f"Day {hours // 24 + 1}, {hours % 24:02}:{seconds // 60:02}   {printable(self.room.name)} (room "
            f"{self.room.index}, {printable(node.lower())})   stamina {self.stamina}",
            f"Balance {money.balance_wei / 1e18:.6f} ETH   profit {money.profit_wei / 1e18:+.6f}   "
            f"earnings {money.earnings_wei / 1e18:.6f}   gas {money.gas_wei / 1e18:.6f}"
            + f"   quests {money.quests}"
            * bool(money.quests),
        ]

    @property
    def stock(self) -> str:
        return ", ".join(f"{amount:,} {name}" for name, amount in self.items.items()) or "no items"


def _line(world: World, seen: np.void, room: int) -> KamiLine:
    kami = world.kamis[seen["kami"]]
    activity = State(kami["state"]).name.lower()
    if kami["state"] == State.HARVESTING and seen["health"] == 0:
        activity = "starving"
    elif kami["state"] == State.HARVESTING and kami["node"] != room:
        activity = f"at node {kami['node']}"
    return KamiLine(
        index=int(kami["index"]),
        level=int(kami["level"]),
        affinities="/".join(Affinity(kami[part]).name.lower() for part in ("body", "hand")),
        activity=activity,
        health=int(seen["health"]),
        max_health=int(kami["max_health"]),
        kill_line=int(seen["kill_line"]) if "kill_line" in (seen.dtype.names or ()) else 0,
        bounty=int(seen["bounty"]),
    )


def _quest_lines(ruleset: Ruleset, units: np.void) -> list[str]:
    if "quests" not in (units.dtype.names or ()):
        return []
    names = {quest.index: printable(quest.name) for quest in ruleset.quests}
    shown = ((int(seen["quest"]), seen["progress"]) for seen in units["quests"] if seen["open"])
    return [f"{index:>5} {progress:>4.0%}  {names.get(index, '')}" for index, progress in shown]


def make_scene(world: World, setup: Setup, observation: np.ndarray) -> Scene:
    ruleset, view, account = setup.catalog.ruleset, world.views[0], world.ledgers[0]["account"]
    room = next(room for room in ruleset.rooms if room.index == world.accounts[account]["room"])
    harvesters = world.kamis[(world.kamis["state"] == State.HARVESTING) & (world.kamis["node"] != NONE)]
    rooms, is_own = setup.catalog.rules.nodes["room"][harvesters["node"]], harvesters["owner"] == account
    held = zip(ruleset.items, world.inventory[account].tolist(), strict=True)
    units = in_units(observation)
    return Scene(
        ruleset=ruleset,
        room=room,
        stamina=round(float(units["account"]["stamina"][0])),
        statement=make_statement(world, setup.tariff),
        party=[_line(world, seen, room.index) for seen in view["party"][: view["party_size"]]],
        rivals=[_line(world, seen, room.index) for seen in view["rivals"][: view["rival_count"]]],
        items={printable(item.name): amount for item, amount in held if amount > 0},
        own_harvesters=Counter(rooms[is_own].tolist()),
        rival_harvesters=Counter(rooms[~is_own].tolist()),
        quests=_quest_lines(ruleset, units),
    )
