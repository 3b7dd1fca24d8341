"""The game's tools, for one player: each call gets an answer in words."""

from collections.abc import Callable
from dataclasses import fields
from typing import Any

import numpy as np

from kamigym.envs.player import Player
from kamigym.errors import ConfigError, printable
from kamigym.games.durations import duration
from kamigym.games.tools import SEARCH, Answer, Tool, integer, text
from kamigym.spaces import table
from kamigym.spaces.layouts import LAYOUTS
from kamigym.text.reference import Reference, reference_of
from kamigym.text.state import Situation, eth
from kamigym.text.verbs import spelled, to_tool_call, to_transaction, verb_tools
from kamigym.text.words import listed, quoted
from kamigym.transactions import Move, Transaction, Wait
from kamigym.transactions.arguments import Meaning
from kamigym.transactions.base import named
from kamigym.world.rules.codes import State

STATUS = Tool("get_status", "Your statement, account, kamis, surroundings and prices now.")
HISTORY = Tool(
    "history",
    "What other players have done lately, newest first.",
    optional={
        "limit": integer("how many, 20 by default"),
        "tool": text("only this tool's"),
        "player": text("only this player's"),
    },
)
WAIT = Tool("wait", "Let time pass.", {"seconds": integer("from 60 to 28800")})
_EXAMPLES = 4
Submit = Callable[[Transaction], dict[str, Any]]


def game_tools(verbs: str) -> list[Tool]:
    return [STATUS, HISTORY, *verb_tools(LAYOUTS[verbs].verb_set).values()]


class GameTools:
    """`pushes_facts` adds what the reference says of the items, rooms and rules that a call meets."""

    def __init__(self, player: Player, submit: Submit, pushes_facts: bool = False) -> None:
        self._player, self._submit, self._pushes_facts = player, submit, pushes_facts

    @property
    def _reference(self) -> Reference:
        return reference_of(self._player.published)

    def answer(self, name: str, arguments: dict[str, Any]) -> Answer:
        """The arguments are `Tool.checked`. Bad ones raise `ConfigError`, before anything has changed."""
        if name == STATUS.name:
            return Answer(self.status())
        if name == HISTORY.name:
            return Answer(self._history(**arguments))
        if name == SEARCH.name:
            return Answer(self._reference.search(arguments["query"]))
        if name == WAIT.name:
            info = self._submit(Wait(**arguments))
            return Answer(f"Waited {duration(info['elapsed'])}.", status="waited")
        return self._send(to_transaction(name, arguments, max(self._node(), 0)))

    def _node(self) -> int:
        return int(self._player.catalog.rules.rooms[self._room()]["node"])

    def _room(self) -> int:
        return int(self._player.world.accounts[self._player.row]["room"])

    def _held(self) -> dict[int, int]:
        player = self._player
        return dict(
            zip(player.catalog.item_rows, player.world.inventory[player.row].clip(0).tolist(), strict=True)
        )

    def status(self) -> str:
        items = [item for item, amount in self._held().items() if amount]
        return Situation(self._player).text() + self._facts(items, [self._room()])

    def whereabouts(self) -> str:
        return Situation(self._player).whereabouts()

    def _facts(self, items: list[int], rooms: list[int]) -> str:
        if not self._pushes_facts:
            return ""
        reference = self._reference
        facts = [*map(reference.room_facts, rooms), *map(reference.words.item_facts, dict.fromkeys(items))]
        return "".join(f"\nFact: {fact}" for fact in facts)

    def _history(self, limit: int = 20, tool: str = "", player: str = "") -> str:
        if self._player.world.drift["hides"]:
            return "This world keeps no public history. get_status shows who is on your node."
        lines = [
            f"{duration(self._player.now - seen.at)} ago, {quoted(seen.player)}: {spelled(seen.transaction)}"
            for seen in reversed(self._player.recent_actions())
            if tool in ("", to_tool_call(seen.transaction)[0]) and player in ("", seen.player)
        ]
        return "\n".join(lines[: min(limit, 100)]) or "No other player has been seen doing that lately."

    def _check_in_sight(self, transaction: Transaction) -> None:
        """A refusal, or its remedy, would tell what a far kami is doing."""
        world = self._player.world
        for index in named(transaction, Meaning.KAMI, Meaning.HARVEST, Meaning.KAMI_INDEX):
            kami = world.kamis[max(row := world.kami_row(index), 0)]
            is_here = kami["state"] == State.HARVESTING and kami["node"] == self._node()
            if row < 0 or not (is_here or kami["owner"] == self._player.row):
                raise ConfigError(f"Kami {index} is neither yours nor on this node, so you cannot see it.")

    def _send(self, transaction: Transaction) -> Answer:
        if self._player.world.drift["hides"]:
            self._check_in_sight(transaction)
        before, held = self._player.statement(), self._held()
        info = self._submit(transaction)
        status, reason, tx_hash = info["status"], printable(info["reason"]), info["tx_hash"]
        changes = {
            item: amount - held.get(item, 0)
            for item, amount in self._held().items()
            if amount != held.get(item, 0)
        }
        gas_wei = self._player.statement().gas_wei - before.gas_wei
        gas = f"Gas: {eth(gas_wei)} ETH." + f" Hash: {tx_hash}." * bool(tx_hash)
        if status == "success":
            words = self._reference.words
            lots = listed((f"{change:+} {words.item(item)}" for item, change in changes.items()), "unchanged")
            said = f"success: {spelled(transaction)}. {gas} Inventory: {lots}."
        elif status == "unconfirmed":
            said = f"unconfirmed: {reason}. It may still land, so do not send it again. {gas}"
        else:
            start = "validation failed; no transaction sent:" if status == "rejected" else "reverted:"
            said = f"{start} {reason}. {gas * bool(status == 'reverted')}{self._remedy(transaction)}"
        rooms = [transaction.room] if isinstance(transaction, Move) else []
        facts = self._facts([*named(transaction, Meaning.ITEM), *changes], rooms)
        return Answer(said + facts, status == "success", status, tx_hash)

    def _legal(self) -> list[Transaction]:
        """Without the actions that v1 adds, which have no tools."""
        mask = self._player.sight()[1][: LAYOUTS[self._player.settings.verbs].action_count]
        actions = [action for action in np.flatnonzero(mask).tolist() if action >= table.MOVE]
        return list(dict.fromkeys(filter(None, self._player.decode(actions))))

    def _remedy(self, transaction: Transaction) -> str:
        name, legal, world = to_tool_call(transaction)[0], self._legal(), self._player.world
        alike = [other for other in legal if other.spec.verb == transaction.spec.verb]
        alike.sort(key=lambda other: -_shared_arguments(other, transaction))
        notes = []
        for index in named(transaction, Meaning.KAMI, Meaning.HARVEST)[:_EXAMPLES]:
            if (row := world.kami_row(index)) >= 0:
                notes.append(Situation(self._player).kami(row).removeprefix("- ") + ".")
        if alike:
            notes.append(f"What would work now: {listed(map(spelled, alike[:_EXAMPLES]))}.")
        else:
            others = dict.fromkeys(to_tool_call(other)[0] for other in legal)
            notes.append(
                f"No usual {name} would work now. What would: "
                f"{', '.join(others) or 'only letting time pass'}."
            )
        if self._pushes_facts:
            notes.append(f"Rule: {self._reference.rule_for(name)}")
        return "".join(f"\n{note}" for note in notes)


def _shared_arguments(one: Transaction, other: Transaction) -> int:
    return sum(getattr(one, field.name) == getattr(other, field.name, None) for field in fields(one))
