"""The tool set `kamigym-v1`: the first one, and a tool for each action that the v1 spaces add."""

from typing import Any

from kamigym.errors import ConfigError
from kamigym.games.tools import Answer, Tool, integer
from kamigym.text.game_tools import GameTools, game_tools

TRAVEL = Tool(
    "travel",
    "Walk to a node by the shortest way, or with 0 to the nearest shop. Each room is a transaction.",
    {"node": integer("index")},
)
REFUEL = Tool(
    "refuel",
    "Claim your withdrawals that are due, as ETH for gas. If none is, swap all MUSU for Ether Shards and "
    "withdraw them all, which takes 12 hours.",
)
KEEP_WATCH = Tool("keep_watch", "Your next sleep ends early if a harvesting kami comes into more danger.")


def v1_tools(verbs: str) -> list[Tool]:
    return [*game_tools(verbs), TRAVEL, REFUEL, KEEP_WATCH]


class V1Tools(GameTools):
    offered = staticmethod(v1_tools)

    def answer(self, name: str, arguments: dict[str, Any]) -> Answer:
        if name not in (TRAVEL.name, REFUEL.name):
            return super().answer(name, arguments)
        entry = (name, arguments["node"] or "shop") if name == TRAVEL.name else (name,)
        action, answers = self._player.setup.layout.actions.get(entry), list[Answer]()
        for transaction in () if action is None else self._player.transactions_of(action):
            answers.append(self._send(transaction))
            if not answers[-1].ok:
                break
        if not answers:
            cause = "There is no way from here to another room with that node or a shop."
            raise ConfigError(
                cause if name == TRAVEL.name else "Nothing is due, and you hold too little to withdraw."
            )
        last = answers[-1]
        said = f"Transactions: {len(answers)}. The last: {last.text}"
        return Answer(f"{said}\n{self.whereabouts()}", last.ok, last.status, last.tx_hash)
