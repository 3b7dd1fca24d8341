"""The game's tools, over one seat: each call gets an answer in words."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from kamigym.envs.player import Player
from kamigym.errors import ConfigError, printable, unknown
from kamigym.spaces import table
from kamigym.text.reference import reference_of
from kamigym.text.state import Situation, eth
from kamigym.text.tools import Tool, integer, text
from kamigym.text.verbs import spelled, to_tool_call, to_transaction, verb_tools
from kamigym.text.words import duration, listed, quoted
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
SEARCH = Tool("search_reference", "Search the game's rules and catalogs.", {"query": text("a few words")})
WAIT = Tool("wait", "Let time pass.", {"seconds": integer("from 60 to 28800")})
_EXAMPLES = 4


@dataclass(frozen=True)
class Answer:
    text: str
    ok: bool = True
    status: str = ""
    """For a transaction, as in a step's `info`; likewise the hash."""
    tx_hash: str = ""

    def __str__(self) -> str:
        return self.text


def game_tools(verbs: str) -> list[Tool]:
    return [STATUS, HISTORY, *verb_tools(verbs).values()]


def find_tool(tools: dict[str, Tool], name: Any) -> Tool:
    if not isinstance(name, str) or name not in tools:
        raise unknown("tool", printable(str(name)), tools)
    return tools[name]


class GameTools:
    """`pushes_facts` adds what the reference says of the items, rooms and rules that a call meets."""

    def __init__(
        self,
        seat: Player,
        submit: Callable[[Transaction], dict[str, Any]] | None = None,
        pushes_facts: bool = False,
    ) -> None:
        self._seat, self._submit, self._pushes_facts = seat, submit or seat.submit, pushes_facts

    def answer(self, name: str, arguments: dict[str, Any]) -> Answer:
        """The arguments are `Tool.checked`. Bad ones raise `ConfigError`, before anything has changed."""
        if name == STATUS.name:
            return Answer(self.status())
        if name == HISTORY.name:
            return Answer(self._history(**arguments))
        if name == SEARCH.name:
            return Answer(reference_of(self._seat.catalog).search(arguments["query"]))
        if name == WAIT.name:
            info = self._submit(Wait(**arguments))
            return Answer(f"Waited {duration(info['elapsed'])}.", status="waited")
        return self._send(self.transaction(name, arguments))

    def transaction(self, name: str, arguments: dict[str, Any]) -> Transaction:
        node = self._seat.catalog.rules.rooms[self._room()]["node"]
        return to_transaction(name, arguments, max(int(node), 0))

    def _room(self) -> int:
        return int(self._seat.world.accounts[self._seat.row]["room"])

    def _held(self) -> dict[int, int]:
        seat = self._seat
        return dict(zip(seat.catalog.item_rows, seat.world.inventory[seat.row].clip(0).tolist(), strict=True))

    def status(self) -> str:
        items = [item for item, amount in self._held().items() if amount]
        return Situation(self._seat).text() + self._facts(items, [self._room()])

    def _facts(self, items: list[int], rooms: list[int]) -> str:
        if not self._pushes_facts:
            return ""
        reference = reference_of(self._seat.catalog)
        facts = [*map(reference.room_facts, rooms), *map(reference.words.item_facts, dict.fromkeys(items))]
        return "".join(f"\nFact: {fact}" for fact in facts)

    def _history(self, limit: int = 20, tool: str = "", player: str = "") -> str:
        lines = [
            f"{duration(self._seat.now - doing.at)} ago, {quoted(doing.player)}: {spelled(doing.transaction)}"
            for doing in reversed(self._seat.recent_actions())
            if tool in ("", to_tool_call(doing.transaction)[0]) and player in ("", doing.player)
        ]
        return "\n".join(lines[: min(limit, 100)]) or "No other player has been seen doing that lately."

    def _send(self, transaction: Transaction) -> Answer:
        before, held = self._seat.statement(), self._held()
        info = self._submit(transaction)
        status, reason, tx_hash = info["status"], printable(info["reason"]), info["tx_hash"]
        changes = {
            item: amount - held.get(item, 0)
            for item, amount in self._held().items()
            if amount != held.get(item, 0)
        }
        gas = (
            f"Gas: {eth(self._seat.statement().gas_wei - before.gas_wei)} ETH."
            + f" Hash: {tx_hash}." * bool(tx_hash)
        )
        if status == "success":
            words = reference_of(self._seat.catalog).words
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
        actions = [
            action for action in np.flatnonzero(self._seat.sight()[1]).tolist() if action >= table.MOVE
        ]
        return list(dict.fromkeys(filter(None, self._seat.decode(actions))))

    def _remedy(self, transaction: Transaction) -> str:
        name, legal, world = to_tool_call(transaction)[0], self._legal(), self._seat.world
        alike = [other for other in legal if other.spec.verb == transaction.spec.verb]
        alike.sort(key=lambda other: -_shared_arguments(other, transaction))
        notes = []
        for index in named(transaction, Meaning.KAMI, Meaning.HARVEST)[:_EXAMPLES]:
            if (row := world.kami_row(index)) >= 0:
                notes.append(Situation(self._seat).kami(row).removeprefix("- ") + ".")
        if alike:
            notes.append(f"What would work now: {listed(map(spelled, alike[:_EXAMPLES]))}.")
        else:
            others = dict.fromkeys(to_tool_call(other)[0] for other in legal)
            notes.append(
                f"No usual {name} would work now. What would: "
                f"{', '.join(others) or 'only letting time pass'}."
            )
        if self._pushes_facts:
            notes.append(f"Rule: {reference_of(self._seat.catalog).rule_for(name)}")
        return "".join(f"\n{note}" for note in notes)


def _shared_arguments(one: Transaction, other: Transaction) -> int:
    return sum(getattr(one, field.name) == getattr(other, field.name, None) for field in fields(one))


def refusal(error: ConfigError) -> Answer:
    return Answer(f"invalid call; nothing was done: {error}", ok=False)
