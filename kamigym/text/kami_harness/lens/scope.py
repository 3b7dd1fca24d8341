"""What one read can look at: it finds kamis and accounts, keeps `drift`'s secrets, and names things."""

import datetime
import functools
from collections.abc import Collection
from typing import Any

import numpy as np

from kamigym.ecs import ids
from kamigym.engine.vendor import DISPLAYED, displayed
from kamigym.errors import ChainError, printable
from kamigym.text.kami_harness.caller import Caller
from kamigym.text.kami_harness.declaration import Json
from kamigym.text.kami_harness.lens.answers import Authored, authored, authored_paths, not_found, unavailable
from kamigym.text.state import kami_name
from kamigym.text.words import quoted
from kamigym.world.rules import ruleset as schema
from kamigym.world.rules.codes import NONE, State
from kamigym.world.state.core_rows import from_name, from_words

OUT_OF_SIGHT = "this world shows you only your own account and kamis, and the room that you are in"
_STATES = {state.value: state.name for state in State} | {State.OTHER.value: "721_EXTERNAL"}


def iso_time(seconds: int) -> str:
    return f"{datetime.datetime.fromtimestamp(seconds, datetime.UTC):%Y-%m-%dT%H:%M:%S}.000Z"


class Lens:
    """The keywords say what a live chain must be asked for, beyond the caller's own account and kamis."""

    def __init__(
        self,
        caller: Caller,
        *,
        kamis: Collection[int] = (),
        nodes: Collection[int] = (),
        everyone: bool = False,
    ) -> None:
        try:
            caller.player.look_up(kamis, nodes, everyone)
        except ChainError as error:
            raise unavailable("this read", printable(str(error)).rstrip(".")) from None
        self.caller, self.me, self.world, self.hides = caller, caller.player.row, caller.world, caller.hides
        self.catalog, self.words = caller.player.catalog, caller.reference.words
        self.rules, self.now = self.catalog.rules, caller.player.now
        self.blocks = self.world.block, self.rules.block
        self.is_registered = bool(caller.account["registered"])
        self.here = int(caller.account["room"]) if self.is_registered else NONE
        self._account_refs: dict[int, Json] = {}

    @classmethod
    def on_account(cls, caller: Caller, key: int | str) -> tuple["Lens", int]:
        """With its `account_row`."""
        lens = cls(caller, everyone=not _is_own(caller, _parsed(key)))
        return lens, lens.account_row(key)

    def answer(self, data: Json) -> Json:
        meta = {"servedAt": iso_time(self.now), "blockNumber": self.caller.block, "stale": False}
        return {"data": data, "untrusted": authored_paths(data), "meta": meta | {"mode": "daemon"}}

    @property
    def is_from_chain(self) -> bool:
        """A fork, a live chain or a snapshot, which may have what the simulator has no model of."""
        return len(self.world.stray_bonuses) > 0 or not self.caller.player.can_rewind

    @property
    def knows_every_account(self) -> bool:
        """A chain cannot list them, so a mirror lacks most of those that have no kami."""
        known = int(self.world.accounts["registered"].sum())
        return not self.is_from_chain or known >= int(self.world.accounts_registered)

    def account_row(self, key: int | str) -> int:
        """By index or name. -1 and "" are the caller's."""
        if _is_own(self.caller, key := _parsed(key)):
            if not self.is_registered:
                raise not_found("account for your owner address yet", "register_account makes one.")
            return self.me
        what = f"account {quoted(key) if isinstance(key, str) else key}"
        if self.hides:
            raise unavailable(what, OUT_OF_SIGHT)
        accounts = self.world.accounts
        row = self.named_row(key) if isinstance(key, str) else _first(accounts["index"] == min(key, 2**62))
        if row != NONE and accounts[row]["registered"]:
            return row
        if not self.knows_every_account:
            raise unavailable(what, "only accounts that have a kami are known here, and it is none of them")
        raise not_found(what, "lens_room and lens_node show accounts.")

    def named_row(self, name: str) -> int:
        names, data = self.world.accounts["name"], name.encode(errors="replace")
        if not 0 < len(data) <= names["words"][0].nbytes:
            return NONE
        words = np.frombuffer(data.ljust(names["words"][0].nbytes, b"\0"), np.int64)
        return _first((names["size_bytes"] == len(data)) & (names["words"] == words).all(axis=1))

    def find_kami(self, index: int) -> int:
        """Its row, or NONE. In a drawn world that is the one before its index, which saves a search."""
        guess = self.world.kamis[index - 1] if 0 < index <= len(self.world.kamis) else None
        is_right = guess is not None and guess["index"] == index and guess["level"] > 0
        return index - 1 if is_right else self.world.kami_row(index)

    def kami_row(self, index: int) -> int:
        row = self.find_kami(index)
        if self.hides and (row == NONE or not self.sees_kami(row)):
            raise unavailable(f"kami {index}", OUT_OF_SIGHT)
        if row == NONE:
            raise not_found(f"kami {index}", "lens_party and lens_node show kamis.")
        return row

    def sees_room(self, room: int) -> bool:
        return not self.hides or room == self.here

    def sees_kami(self, row: int) -> bool:
        if not self.hides:
            return True
        kami = self.world.kamis[row]
        is_here = kami["state"] == State.HARVESTING and self.rules.nodes[kami["node"]]["room"] == self.here
        return bool(is_here or kami["owner"] == self.me or kami["index"] in self.on_display)

    @functools.cached_property
    def on_display(self) -> list[int]:
        """The indices of the kamis that the newcomer vendor sells now."""
        positions = (displayed(self.world, self.rules, slot) for slot in range(DISPLAYED))
        return [int(self.world.vendor[position]["index"]) for position in positions if position != NONE]

    def kamis_of(self, account: int) -> list[int]:
        """Rows, by index."""
        return self.by_index(self._owners == account)

    @functools.cached_property
    def _owners(self) -> np.ndarray:
        return np.ascontiguousarray(self.world.kamis["owner"])

    def by_index(self, is_chosen: np.ndarray) -> list[int]:
        rows = np.flatnonzero(is_chosen)
        return list(rows[self.world.kamis["index"][rows].argsort()].tolist())

    def kami_ref(self, row: int) -> Json:
        index = int(self.world.kamis[row]["index"])
        return {"id": hex(ids.kami(index)), "index": index, "name": authored(kami_name(self.world, row))}

    def state_of(self, row: int) -> str:
        return _STATES[int(self.world.kamis[row]["state"])]

    def kami_with_state(self, row: int) -> Json:
        return self.kami_ref(row) | {"state": self.state_of(row)}

    def entity_of(self, account: int) -> int:
        return from_words(self.world.accounts[account]["entity"])

    def account_ref(self, row: int) -> Json:
        """Index 0 stands for a holder that is no account."""
        if row not in self._account_refs:
            account = self.world.accounts[max(row, 0)]
            self._account_refs[row] = (
                {"index": int(account["index"]), "name": authored(from_name(account["name"]))}
                if row >= 0 and account["registered"]
                else {"index": 0, "name": Authored()}
            )
        return self._account_refs[row]

    def account_id_ref(self, row: int) -> Json:
        """As histories have it: the id is decimal."""
        ref = self.account_ref(row)
        return {"id": str(self.world.holder_id(row) or 0)} | (ref if ref["index"] else {})

    def item(self, index: int) -> schema.Item:
        if index not in self.words.items:
            raise not_found(f"item {index}", "lens_items lists them.")
        return self.words.items[index]

    def item_ref(self, index: int) -> Json:
        return {"index": index, "name": self.words.items[index].name if index in self.words.items else ""}

    def item_at(self, row: Any) -> int:
        return self.catalog.ruleset.items[row].index

    def item_entry(self, index: int) -> Json:
        item = self.item(index)
        entry = {"id": hex(ids.indexed("registry.item", index)), **self.item_ref(index), "type": item.type}
        return entry | ({"description": self.words.item_facts(index)} if self.caller.pushes_facts else {})

    def node(self, index: int) -> schema.Node:
        """As it is published."""
        for node in self.words.nodes.values():
            if node.index == index:
                return node
        raise not_found(f"node {index}", "A node has the index of its room, and some rooms have none.")

    def room_ref(self, index: int) -> Json:
        return {"index": index, "name": self.words.rooms[index].name if index in self.words.rooms else ""}

    def room_facts(self, room: int) -> str:
        return self.caller.reference.room_facts(room) if self.caller.pushes_facts else ""

    def pushed_room(self, room: int) -> Json:
        if not self.caller.pushes_facts:
            return {}
        exits = [*map(self.room_ref, self.caller.reference.doors(room))]
        return {"room": self.room_ref(room) | {"description": self.room_facts(room), "exits": exits}}


def _parsed(key: int | str) -> int | str:
    return int(key) if isinstance(key, str) and key.isascii() and key.isdigit() and len(key) < 19 else key


def _is_own(caller: Caller, key: int | str) -> bool:
    own = caller.account
    return key in (-1, "") or bool(own["registered"] and key in (int(own["index"]), from_name(own["name"])))


def _first(matches: np.ndarray) -> int:
    return int(matches.argmax()) if matches.any() else NONE
