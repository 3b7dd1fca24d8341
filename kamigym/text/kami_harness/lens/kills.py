"""Reads of past kills, and the leaderboards."""

from collections import Counter
from typing import Any

import numpy as np

from kamigym.text.kami_harness.caller import Caller
from kamigym.text.kami_harness.declaration import Json, OwnIndex
from kamigym.text.kami_harness.lens.answers import Limit, fitting, paged, unavailable
from kamigym.text.kami_harness.lens.logs import UNKNOWN, Logs
from kamigym.text.words import quoted

_BATTLES_SHOWN = 30


def kill_entry(logs: Logs, kill: Any, viewer: int = 0) -> Json:
    """`viewer` is the index of the kami whose history it is in."""
    room = None if kill["node"] == UNKNOWN else logs.lens.node(int(kill["node"])).room
    return {
        "timestamp": 1000 * int(kill["at"]),
        **{"roomIndex": room, "room": room and logs.lens.room_ref(room)},
        "isDeath": bool(kill["victim"] == viewer),
        **{role: logs.kami(int(kill[role])) for role in ("killer", "victim")},
        "account": logs.killer_account(int(kill["killer_owner"])),
        **{"killerHealth": None, "victimHealth": None},
        **{name: str(kill[name]) if logs.has_outcomes else None for name in ("bounty", "salvage", "spoils")},
    }


def lens_battles(caller: Caller, kami_index: int, before_ms: OwnIndex = -1) -> Json:
    """A kami's kills and deaths before a time (-1: now), newest first. `pnl` is its spoils less the harvests
    that it lost. `coverage` says how far back they are known."""
    logs = Logs(caller, "a kami's battle history", (kami_index,))
    lens, kills = logs.lens, logs.kills()
    ref = lens.kami_ref(lens.kami_row(kami_index))
    is_killer, is_victim = kills["killer"] == kami_index, kills["victim"] == kami_index
    pnl = int(kills["spoils"][is_killer].sum() - (kills["bounty"] - kills["salvage"])[is_victim].sum())
    stats = {"kills": int(is_killer.sum()), "deaths": int(is_victim.sum())}
    before = before_ms if before_ms >= 0 else 1000 * (lens.now + 1)
    earlier = kills[(is_killer | is_victim) & (1000 * kills["at"] < min(before, 2**62))][::-1]
    last_at = earlier["at"][:_BATTLES_SHOWN].min(initial=2**62)  # a page ends with a whole second
    shown = fitting(kill_entry(logs, kill, kami_index) for kill in earlier[earlier["at"] >= last_at])
    return lens.answer(
        {
            **{"kami": ref, "before": before, "stats": stats | {"pnl": pnl if logs.has_outcomes else None}},
            "kills": shown,
            "nextBeforeMs": shown[-1]["timestamp"] if len(shown) < len(earlier) else None,
            "coverage": logs.kills_reach(kills),
        }
    )


def lens_killers(caller: Caller, size: int = 50) -> Json:
    """Kamis ranked by their kills, as far back as `coverage` says."""
    logs = Logs(caller, "the ranking of killers")
    kills = logs.kills()
    indices, counts = np.unique(kills["killer"], return_counts=True)

    def show(rank: int, position: int) -> Json:
        kami = logs.kami(int(indices[position]))
        entry = {"rank": rank, "name": kami.get("name"), "kills": str(counts[position])}
        return entry | {"kamiId": hex(int(kami["id"])), "kamiIndex": kami["index"]}

    rows = fitting(show(*pair) for pair in enumerate(np.argsort(-counts, kind="stable")[:size], 1))
    ranking = {"totalRanked": len(indices), "size": len(rows), "rows": rows}
    return logs.lens.answer(ranking | {"coverage": logs.kills_reach(kills)})


def _by_kills(logs: Logs) -> tuple[list[tuple[int, int]], Json]:
    kills = logs.kills()
    owners = kills["killer_owner"].tolist()
    if not logs.has_outcomes:  # then each kill has a number of its own, so one stands for each sender
        firsts: dict[str, int] = {}
        owners = [firsts.setdefault(str(logs.killer_account(owner)), owner) for owner in owners]
    return Counter(owners).most_common(), logs.kills_reach(kills)


def _by_harvests(logs: Logs) -> tuple[list[tuple[int, int]], Json]:
    claimed = Counter(
        {row: amount for row, amount in enumerate(logs.lens.world.claimed["amount"].tolist()) if amount}
    )
    return claimed.most_common(), {"sinceMs": None, "source": "every harvest since this world was made"}


def lens_leaderboard(
    caller: Caller,
    board_type: str = "COLLECT",
    epoch: int = 1,
    item_index: int = 1,
    offset: int = 0,
    limit: Limit = 50,
) -> Json:
    """Accounts ranked by a score, as far back as `coverage` says. board_type COLLECT counts what their
    harvests have paid, and LIQUIDATE their kills."""
    logs = Logs(caller, "a leaderboard")
    boards = {"LIQUIDATE": _by_kills} | ({"COLLECT": _by_harvests} if logs.has_outcomes else {})
    if board_type not in boards or epoch != 1:
        what = f"the board {quoted(board_type)} of epoch {epoch}"
        raise unavailable(what, f"its scores are not kept. Ask for {' or '.join(boards)}, and epoch 1")
    ranking, coverage = boards[board_type](logs)

    def show(position: int) -> Json:
        owner, count = ranking[position]
        account = logs.killer_account(owner)
        account["id"] = account["id"] and hex(int(account["id"]))
        return {"rank": position + 1, "account": account, "value": count}

    board = {"type": board_type, "epoch": epoch, "itemIndex": item_index, "coverage": coverage}
    return logs.lens.answer(board | paged("rows", range(len(ranking)), show, offset, limit))
