"""What there is to see of a simulated life while it is played again from its recorded actions."""

from typing import Any

import numpy as np

from kamigym.engine.figures import vitals_of
from kamigym.envs.player import Player
from kamigym.sim.secrets import hidden_changes
from kamigym.text.changes import Holdings, OwnChanges
from kamigym.text.game_tools import changes_in_words
from kamigym.text.words import Words, plain
from kamigym.viewer.data_files import Json
from kamigym.viewer.life_pages import LifePages
from kamigym.world.rules.codes import NONE, State
from kamigym.world.rules.routes import find_doors
from kamigym.world.rules.ruleset import Ruleset

_MOST_KAMIS = 60
_CHANGES = {
    "deal": "A slot of the schedule gets another rich node",
    "slip": "The schedule jumps ahead",
    "patch": "A constant of the rules is patched",
}


def atlas_of(ruleset: Ruleset) -> Json:
    """The rooms, and the names of the items and of a kami's states."""
    doors = find_doors(ruleset)
    shops = {npc.room for npc in ruleset.shopkeepers}
    rooms = [
        {"index": room.index, "name": plain(room.name), "place": room.location}
        | {"doors": [other for other, _ in doors[room.index]]}
        | {"hasShop": room.index in shops}
        for room in ruleset.rooms
    ]
    items = {item.index: plain(item.name) for item in ruleset.items}
    return {"rooms": rooms, "items": items, "states": {int(state): state.name.lower() for state in State}}


class Onlooker:
    """Made at the start of the life. What the world hides is told only of one that `is_over`."""

    def __init__(self, player: Player, pages: LifePages, is_over: bool) -> None:
        self._player, self._pages, self._born_at, self._kills_seen = player, pages, player.now, 0
        self._words, self._tells_secrets = Words(player.published.ruleset), is_over
        self._items = np.array([item.index for item in self._words.ruleset.items])
        self.atlas, self.hides = atlas_of(self._words.ruleset), bool(player.world.drift["hides"])
        self._coming = [*hidden_changes(player.world, player.setup)] if is_over else []
        self._room, self.opening_wei = self._room_now(), player.statement().balance_wei
        pages.add_room(self._room)

    def _room_now(self) -> int:
        return int(self._player.world.accounts["room"][self._player.row])

    def moment(self) -> Json:
        """A kami is its index, level, state, health, most health, bounty and node."""
        player, world = self._player, self._player.world
        rows = np.flatnonzero(world.kamis["owner"] == player.row)
        kamis, vitals = world.kamis[rows], vitals_of(world, player.catalog.rules, rows)
        columns = (kamis[name] for name in ("index", "level", "state"))
        party = np.stack(
            [*columns, vitals["health"], kamis["max_health"], vitals["bounty"], kamis["node"]], 1
        )
        if len(party) > _MOST_KAMIS:
            party = party[np.sort(np.argsort(vitals["health"] / kamis["max_health"].clip(1))[:_MOST_KAMIS])]
        held = np.flatnonzero((amounts := world.inventory[player.row]) > 0)
        items = np.stack([self._items[held], amounts[held]], 1).tolist()
        moment = {"room": self._room_now(), "party": party.tolist(), "kamis": len(rows), "items": items}
        has_rich_node = self._tells_secrets and world.rich_node != NONE
        return moment | ({"richNode": int(world.rich_node)} if has_rich_node else {})

    def holdings(self) -> Holdings:
        return Holdings.of(self._player)

    def result_since(self, before: Holdings) -> str:
        return changes_in_words(self._words, OwnChanges(self._player, before))

    def note_walk(self) -> None:
        """After an action. One of several moves goes by the first door of each shortest way."""
        room, rules = self._room_now(), self._player.catalog.rules
        while self._room != room:
            door = rules.first_door[self._room, room] if rules.moves[self._room, room] > 1 else NONE
            start = rules.rooms[self._room]["doors"]["start"]
            self._room = room if door == NONE else int(rules.doors[start + door]["room"])
            self._pages.add_room(self._room)

    def note_marks(self) -> None:
        """Often enough that the world's log of kills has not turned over."""
        world, row, age_s = self._player.world, self._player.row, self._player.now - self._born_at
        while self._coming and self._coming[0].after_s <= age_s:
            after_s, kind = self._coming.pop(0)
            self._pages.add_mark(after_s, "change", _CHANGES[kind])
        seen, self._kills_seen = self._kills_seen, int(world.kills_logged)
        for number in range(max(seen, self._kills_seen - len(world.kills)), self._kills_seen):
            kill = world.kills[number % len(world.kills)]
            if row in (kill["victim_owner"], kill["killer_owner"]):
                self._pages.add_mark(int(kill["at"]) - self._born_at, *_told(kill, row))


def _told(kill: Any, row: int) -> tuple[str, str]:
    place = f"on node {kill['node']}"
    if kill["victim_owner"] == row:
        return "death", f"Kami {kill['victim']} is killed {place}, and loses a bounty of {kill['bounty']}"
    return (
        "kill",
        f"Kami {kill['killer']} kills kami {kill['victim']} {place}, for {kill['spoils']} in spoils",
    )
