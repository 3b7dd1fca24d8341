"""Kamigotchi as a `Game`, in any of its three worlds."""

from decimal import Decimal
from typing import Any

import numpy as np

from kamigym.envs.player import Player
from kamigym.errors import printable
from kamigym.games.protocol import ActionTable, Currency, Game
from kamigym.games.tools import Answer
from kamigym.meter.inference import ETH_USD
from kamigym.meter.statement import Statement
from kamigym.spaces.v1 import WATCHES_S
from kamigym.text.rules import GOALS
from kamigym.text.state import kami_name, own_kamis
from kamigym.text.tool_sets import DEFAULT_TOOLS, ToolSet
from kamigym.text.v1_tools import KEEP_WATCH
from kamigym.text.verbs import to_tool_call, to_transaction, verb_tools
from kamigym.transactions import Transaction, Wait
from kamigym.transactions.arguments import whole_number

_INTRODUCTION = "You play Kamigotchi, a game that goes on while you sleep, among other players."
_DRIFT = " Its rules and players can differ from the reference, and change. You see only the room you are in."


class Kamigotchi(Game, ActionTable):
    """Made after the env's reset. `orients` adds a paragraph of rules to the instructions."""

    def __init__(
        self,
        player: Player,
        eth_usd: Decimal = ETH_USD,
        tool_set: ToolSet = DEFAULT_TOOLS,
        orients: bool = False,
        pushes_facts: bool = False,
    ) -> None:
        self.player, self._settings, self._orients = player, player.settings, orients
        self.env, self.can_rewind = player.env, player.can_rewind
        self.currency = Currency("ETH", "wei", 10**18, eth_usd)
        self.fingerprint = player.setup.ruleset_fingerprint
        self.tools = tool_set.tools(self._settings.verbs)
        self._answerer = tool_set.answerer(player, self._submit, pushes_facts)
        self._sent: list[dict[str, Any]] = []
        self._may_watch, self._watches, self.was_woken = tool_set.is_v1, False, False

    def now(self) -> int:
        return self.player.now

    def sleep_until(self, time: int) -> None:
        self.was_woken, watches, self._watches = False, self._watches, False
        while watches and (spans_s := [span_s for span_s in WATCHES_S if span_s <= time - self.now()]):
            if self._watch(spans_s[-1]) < spans_s[-1]:
                self.was_woken = True
                return
        self.player.sleep_until(time)

    def _watch(self, seconds: int) -> int:
        """Returns the seconds that have passed."""
        return int(self.env.step(self.player.setup.layout.actions["watch", seconds])[4]["elapsed"])

    def _keep_watch(self) -> Answer:
        self._watches, self._sent = True, [{"tool": KEEP_WATCH.name, "arguments": {}}]
        return Answer("Your next sleep will end early at a danger.")

    def statement(self) -> Statement:
        return self.player.statement()

    def bill(self, amount: int) -> None:
        self.player.bill(amount)

    def instructions(self, session_rules: str) -> str:
        orientation = f"\n\n{self._answerer.reference.orientation}" * self._orients
        warning = _DRIFT * bool(self.player.world.drift["hides"])
        return f"{_INTRODUCTION}{warning} {GOALS[self._settings.objective]} {session_rules}{orientation}"

    def status(self) -> str:
        return self._answerer.status()

    def call(self, name: str, arguments: dict[str, Any]) -> Answer:
        self._sent = []
        answer = self._keep_watch() if name == KEEP_WATCH.name else self._answerer.answer(name, arguments)
        if answer.ok and name in self._answerer.REPLAYED:
            self._sent = [{"tool": name, "arguments": arguments}]
        return answer

    def _submit(self, transaction: Transaction) -> dict[str, Any]:
        info, (tool, arguments) = self.player.submit(transaction), to_tool_call(transaction)
        outcome = {"status": info["status"], "tx_hash": info["tx_hash"], "error": printable(info["reason"])}
        self._sent.append({"tool": tool, "arguments": arguments} | outcome)
        return info

    def recorded(self, arguments: dict[str, Any]) -> list[dict[str, Any]]:
        """Each transaction as its verb's tool has it, whichever call sent it."""
        return self._sent

    def replay(self, event: dict[str, Any]) -> None:
        if event["tool"] in (KEEP_WATCH.name, *self._answerer.REPLAYED):
            self.call(event["tool"], event["arguments"])
            return
        tool = verb_tools("all")[event["tool"]]
        self.player.submit(to_transaction(tool.name, tool.checked(event["arguments"]), 0))

    def reference(self) -> dict[str, str]:
        return self._answerer.reference.folder(self._settings.objective)

    def place(self) -> dict[str, Any]:
        return self.player.place()

    def sent_by_others(self, after_block: int) -> list[dict[str, str]]:
        return self.player.sent_by_others(after_block) if self.player.sent_by_others else []

    def possessions(self) -> dict[str, list[str]]:
        return {"kamis": [kami_name(self.player.world, row) for row in own_kamis(self.player)]}

    def observation(self) -> Any:
        flat = self.player.sight()[0]
        return flat if self._settings.obs_mode == "flat" else self.player.setup.layout.as_dict(flat)

    def mask(self) -> np.ndarray:
        mask = self.player.sight()[1]
        mask[[*self.player.setup.layout.ranges.get("watch", ())]] &= self._may_watch
        return mask

    def step(self, action: Any) -> tuple[str, Answer] | int:
        self._sent = []
        info: dict[str, Any] = {}
        number = whole_number("The action", action, 0, len(self.mask()) - 1)
        for transaction in self.player.transactions_of(number):
            if isinstance(transaction, Wait):
                if self._may_watch and number in self.player.setup.layout.ranges["watch"]:
                    self._keep_watch()
                return transaction.seconds
            if (info := self._submit(transaction))["status"] != "success":
                break
        if not info:
            return "step", Answer("the action's slot is empty", ok=False)
        status, said = info["status"], f"{info['status']} {info['reason']}".strip()
        return self._sent[0]["tool"], Answer(said, status == "success", status, info["tx_hash"])
