"""The tools of services that kamigym does not reach. They are listed, so that a call gets the reason."""

from typing import Any

from kamigym.games.tools import Schema, Tool
from kamigym.text.kami_harness.declaration import Declared, Json
from kamigym.text.kami_harness.sending import unavailable

_TEXT, _INDEX, _FLAG = {"type": "string"}, {"type": "integer"}, {"type": "boolean"}
_BOTS = "Kamibots", "it is a third party's service, which this server does not use", "OUTSOURCE_UNAVAILABLE"
_BRIDGE = (
    "bridging",
    "this server reaches no mainnet, and your ETH is already on the game's chain",
    "UNAVAILABLE",
)
_CHAT = "chat", "this server neither reads nor sends messages", "CHAT_DISABLED"


def _absent(
    name: str, service: tuple[str, str, str], required: Schema | None = None, **optional: Schema
) -> Declared:
    def function(*_: Any, **__: Any) -> Json:
        raise unavailable(*service)

    return Declared(Tool(name, f"Unavailable ({service[0]}).", required or {}, optional), function)


_STRATEGY = {"strategy_type": _TEXT, "kami_id": _INDEX, "node_id": _INDEX, "config": {"type": "object"}}
TOOLS = [
    _absent("bridge_eth_from_mainnet", _BRIDGE, {"amount_eth": _TEXT}, dry_run=_FLAG),
    _absent("bridge_status", _BRIDGE, {"tx_hash": _TEXT}),
    _absent("chat_send", _CHAT, {"message": _TEXT}),
    _absent("register_kamibots", _BOTS),
    _absent("kamibots_enable_strategies", _BOTS),
    _absent("get_tier", _BOTS),
    _absent("get_all_strategies", _BOTS),
    _absent("get_all_strategy_statuses", _BOTS),
    _absent("get_strategy_status", _BOTS, {"kami_id": _INDEX}),
    _absent("get_strategy_logs", _BOTS, {"container_id": _TEXT}, tail=_INDEX),
    _absent("start_strategy", _BOTS, _STRATEGY),
    _absent("stop_strategy", _BOTS, {"kami_id": _TEXT}, permanent=_FLAG),
]
