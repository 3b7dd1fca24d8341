"""The game's tools, for one player: each call gets an answer in words."""

from collections.abc import Callable
from dataclasses import fields
from typing import Any

import numpy as np

from kamigym.envs.player import Player
from kamigym.errors import printable
from kamigym.games.durations import duration
from kamigym.games.tools import SEARCH, Answer, Tool, integer, text
from kamigym.spaces import table
from kamigym.spaces.layouts import LAYOUTS
from kamigym.text.changes import Holdings, OwnChanges
from kamigym.text.reference import Reference, reference_of
from kamigym.text.refusals import check_in_sight, facts_of_the_rules, facts_of_the_state, time_lost
from kamigym.text.state import Situation, eth
from kamigym.text.verbs import spelled, to_tool_call, to_transaction, verb_tools
from kamigym.text.words import Words, listed, quoted
from kamigym.transactions import Move, Transaction, Wait
from kamigym.transactions.arguments import Meaning
from kamigym.transactions.base import named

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

    offered = staticmethod(game_tools)
    REPLAYED: tuple[str, ...] = ()
    """The tools that change something without a transaction, so that a resumed run must call them again."""

    def __init__(self, player: Player, submit: Submit, pushes_facts: bool = False) -> None:
        self._player, self._submit, self._pushes_facts = player, submit, pushes_facts
        self._names = frozenset(tool.name for tool in self.offered(player.settings.verbs))

    @property
    def reference(self) -> Reference:
        return reference_of(self._player.published, self._names)

    def answer(self, name: str, arguments: dict[str, Any]) -> Answer:
        """The arguments are `Tool.checked`. Bad ones raise `ConfigError`, before anything has changed."""
        if name == STATUS.name:
            return Answer(self.status())
        if name == HISTORY.name:
            return Answer(self._history(**arguments))
        if name == SEARCH.name:
            return Answer(self.reference.search(arguments["query"]))
        if name == WAIT.name:
            info = self._submit(Wait(**arguments))
            return Answer(f"Waited {duration(info['elapsed'])}.", status="waited")
        return self._send(to_transaction(name, arguments, max(self._node(), 0)))

    def _node(self) -> int:
        return int(self._player.catalog.rules.rooms[self._room()]["node"])

    def _room(self) -> int:
        return int(self._player.world.accounts[self._player.row]["room"])

    def status(self) -> str:
        items = [item for item, amount in Holdings.of(self._player).items.items() if amount]
        return Situation(self._player).text() + self._facts(items, [self._room()])

    def whereabouts(self) -> str:
        return Situation(self._player).whereabouts()

    def _facts(self, items: list[int], rooms: list[int]) -> str:
        if not self._pushes_facts:
            return ""
        reference = self.reference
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

    def _send(self, transaction: Transaction) -> Answer:
        check_in_sight(self._player, transaction)
        before = Holdings.of(self._player)
        info = self._submit(transaction)
        status, reason, tx_hash = info["status"], printable(info["reason"]), info["tx_hash"]
        changes = OwnChanges(self._player, before)
        gas = f"Gas: {eth(changes.gas_wei)} ETH." + f" Hash: {tx_hash}." * bool(tx_hash)
        if status == "success":
            said = f"success: {spelled(transaction)}. {gas} {changes_in_words(self.reference.words, changes)}"
        elif status == "unconfirmed":
            said = f"unconfirmed: {reason}. It may still land, so do not send it again. {gas}"
        else:
            start = "validation failed; no transaction sent:" if status == "rejected" else "reverted:"
            cost = gas if status == "reverted" else time_lost(self._player, info)
            said = f"{start} {reason}. {cost}{self._remedy(transaction, reason)}"
        rooms = [transaction.room] if isinstance(transaction, Move) else []
        facts = self._facts([*named(transaction, Meaning.ITEM), *changes.items], rooms)
        return Answer(said + facts, status == "success", status, tx_hash)

    def _advisable(self, refused: Transaction) -> list[Transaction]:
        """What would work and gives nothing away, without the actions that v1 adds, which have no tools."""
        mask = self._player.sight()[1][: LAYOUTS[self._player.settings.verbs].action_count]
        actions = [action for action in np.flatnonzero(mask).tolist() if action >= table.MOVE]
        return [
            other
            for other in dict.fromkeys(filter(None, self._player.decode(actions)))
            if not other.spec.gives_away and spelled(other) != spelled(refused)
        ]

    def _remedy(self, transaction: Transaction, reason: str) -> str:
        legal = self._advisable(transaction)
        alike = [other for other in legal if other.spec.verb == transaction.spec.verb]
        alike.sort(key=lambda other: -_shared_arguments(other, transaction))
        notes = [*facts_of_the_state(self._player, self.reference, transaction, reason)]
        if alike:
            notes.append(f"What would work now: {listed(map(spelled, alike[:_EXAMPLES]))}.")
        else:
            others = dict.fromkeys(to_tool_call(other)[0] for other in legal)
            notes.append(f"What would work now: {', '.join(others) or 'only letting time pass'}.")
        if self._pushes_facts:
            notes += facts_of_the_rules(self._player, self.reference, transaction)
        return "".join(f"\n{note}" for note in notes)


def changes_in_words(words: Words, changes: OwnChanges) -> str:
    lots = (f"{change:+} {words.item(item)}" for item, change in changes.items.items())
    sentences = [
        f"Inventory: {listed(lots, 'unchanged')}.",
        *[f"ETH besides gas: {changes.received_wei / 1e18:+.8f}."] * bool(changes.received_wei),
        *(f"Kami {index} {change}." for index, change in changes.kamis.items()),
        *(
            f"Commit {commit.id} pays nothing until {commit.tool}, and is lost in {duration(commit.left_s)}."
            for commit in changes.commits
        ),
        *(f"Trade {trade} is open." for trade in changes.trades),
        *(
            f"Portal receipt {receipt} is due in {duration(due_s)}."
            for receipt, due_s in changes.receipts_due_s.items()
        ),
    ]
    return " ".join(sentences)


def _shared_arguments(one: Transaction, other: Transaction) -> int:
    return sum(getattr(one, field.name) == getattr(other, field.name, None) for field in fields(one))
