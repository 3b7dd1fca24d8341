"""Reads of the game's clock and settings, and of the lens itself."""

import functools

from kamigym.ecs import ids
from kamigym.ecs.values import config_slots
from kamigym.engine.conditions import PHASE_S, PHASES
from kamigym.engine.figures import phase_at
from kamigym.text.kami_harness.caller import Caller
from kamigym.text.kami_harness.declaration import Failure, Json, OwnIndex
from kamigym.text.kami_harness.lens.answers import unavailable
from kamigym.text.kami_harness.lens.scope import Lens, iso_time
from kamigym.text.words import quoted
from kamigym.world.cells.ruleset import describe_ruleset
from kamigym.world.rules.catalog import Catalog
from kamigym.world.rules.counters import PHASE_NAMES

LENS_VERSION = "0.3.0"


def lens_phase(caller: Caller) -> Json:
    """The phase of the game's 36-hour day, and the seconds until the next."""
    lens = Lens(caller)
    phase = phase_at(lens.now)
    return lens.answer(
        {
            **{"phase": phase, "name": PHASE_NAMES[phase - 1], "next": PHASE_NAMES[phase % PHASES]},
            "cycleHour": lens.now % (PHASES * PHASE_S) // 3600,
            "secondsToNext": PHASE_S - lens.now % PHASE_S,
            "at": 1000 * lens.now,
        }
    )


@functools.lru_cache(maxsize=4)
def _settings(catalog: Catalog) -> dict[str, int]:
    """By name, as the contracts store them."""
    cells = (cell for cell in describe_ruleset(catalog.ruleset) if cell[0].isupper())
    return {
        name: values["value"] or 0
        for name, entity, values in cells
        if entity == ids.hashed("is.config", name)
    }


def lens_config(caller: Caller, field_name: str, array: bool = False) -> Json:
    """One of the game's settings, such as KAMI_STANDARD_COOLDOWN. `array` unpacks one that holds eight
    numbers, such as KAMI_HARV_FERTILITY."""
    lens = Lens(caller)
    settings = _settings(caller.player.published)
    if not field_name:
        raise Failure(f"BAD_ARGS: field_name is empty. It takes: {', '.join(settings)}.")
    if field_name not in settings:
        raise unavailable(f"the setting {quoted(field_name)}", f"only these are read: {', '.join(settings)}")
    value = settings[field_name]
    return lens.answer(
        {"name": field_name, **({"values": [*config_slots(value)]} if array else {"value": value})}
    )


def lens_chat(
    caller: Caller, room_index: int, before_ms: OwnIndex = -1, size: OwnIndex = -1, oversize: bool = False
) -> Json:
    """Unavailable: there is no chat here."""
    raise Failure("CHAT_DISABLED: chat is unavailable: its messages are kept by a service outside the game.")


def lens_status(caller: Caller) -> Json:
    """The state of the service behind the lens_ tools, and the latest block."""
    lens = Lens(caller)
    return lens.answer(
        {
            **{"version": LENS_VERSION, "state": "LIVE", "liveBlockNumber": caller.block, "blockLag": 0},
            "startedAt": iso_time(int(lens.world.ledgers[lens.me]["opened_at"])),
            **{"degraded": [], "tripwires": {}, "clockOffsetMs": 0},
            **{"upstreamPin": None, "configSources": {}},
            "kamiden": {"configured": False} | dict.fromkeys(("url", "stream", "buffer", "unary")),
            "config": {"chatEnabled": False, "defaultOperator": lens.account_ref(lens.me)["index"] or None}
            | dict.fromkeys(("chainId", "worldAddress", "jsonRpcUrl", "dataDir")),
        }
    )
