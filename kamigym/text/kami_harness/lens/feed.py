"""Reads of what other players have done lately: the feed, and transfers."""

from collections import Counter
from typing import Any, NamedTuple

import numpy as np

from kamigym.text.kami_harness.caller import Caller
from kamigym.text.kami_harness.declaration import Failure, Json, OwnIndex
from kamigym.text.kami_harness.lens.answers import Limit, fitting, paged, unavailable
from kamigym.text.kami_harness.lens.kills import kill_entry
from kamigym.text.kami_harness.lens.logs import Logs
from kamigym.text.kami_harness.lens.scope import Lens
from kamigym.text.words import quoted
from kamigym.transactions.arguments import Meaning
from kamigym.transactions.base import Verb, named
from kamigym.world.rules.codes import NONE

_TYPES: dict[int, str] = {Verb.MOVE: "movement", Verb.STOP: "harvestEnd", Verb.CAST: "kamiCast"}
_KEPT = *_TYPES.values(), "kill"
_NOT_KEPT = (
    *("trade", "droptableReveal", "sacrificeReveal"),
    *(f"kamiMarket{what}" for what in ("List", "Buy", "Offer", "Accept", "Cancel")),
)
_STREAM = {"state": "live", "topics": _KEPT, "lastError": None} | dict.fromkeys(
    ("silentMs", "retries", "framesReceived", "feedFrames", "messagesDropped")
)
# A `seq` is made of an event's second and its place in it, so it is the same in every read. A kill comes
# after the other events of its second, since the caller's own may still be added.
_SEQS_A_SECOND, _FIRST_KILL = 10_000, 9_000


class FeedEvent(NamedTuple):
    seq: int
    type: str
    number: int
    """Among the logged transactions, or kills."""
    part: int = 0
    """Which of a batch's kamis it is about."""


def _transaction_events(logs: Logs) -> list[FeedEvent]:
    events, places, deeds = [], Counter[int](), logs.deeds
    for number, (at, verb) in enumerate(zip(deeds.times, deeds.verbs, strict=True)):
        if kind := _TYPES.get(verb):
            for part in range(deeds.kami_counts[number] if verb == Verb.STOP else 1):
                place, places[at] = min(places[at], _FIRST_KILL - 1), places[at] + 1
                events.append(FeedEvent(at * _SEQS_A_SECOND + place, kind, number, part))
    return events


def _kill_seqs(kills: np.ndarray) -> np.ndarray:
    places = np.arange(len(kills)) - np.searchsorted(kills["at"], kills["at"])
    seqs: np.ndarray = kills["at"] * _SEQS_A_SECOND + _FIRST_KILL + places
    return seqs


def _harvest_end(logs: Logs, event: FeedEvent, transaction: Any) -> Json:
    lens, index = logs.lens, named(transaction, Meaning.HARVEST)[event.part]
    row, room = lens.find_kami(index), None
    if (
        row != NONE
        and 0 < (kami := lens.world.kamis[row])["harvest_started_at"] < logs.deeds.times[event.number]
    ):
        room = lens.room_ref(lens.node(int(kami["node"])).room)  # else a later harvest has replaced it
    ref = logs.kami(index)
    return {"kamiId": ref["id"], "kami": ref, "room": room} | (
        {"mayHaveFailed": True} if transaction.allow_failure else {}
    )


def _details(logs: Logs, event: FeedEvent) -> Json:
    transaction: Any = logs.deeds.transaction(event.number)
    if event.type == "harvestEnd":
        return _harvest_end(logs, event, transaction)
    account = logs.deeds.sender(event.number)
    sender = {"accountId": account["id"], "account": account}
    if event.type == "movement":
        return sender | {"room": logs.lens.room_ref(transaction.room)}
    target = logs.kami(transaction.target)
    return sender | {
        "targetId": target["id"],
        "target": target,
        "itemIndex": transaction.item,
        "nodeIndex": None,
    }


def lens_feed(caller: Caller, since_seq: OwnIndex = -1, event_type: str = "", limit: Limit = 20) -> Json:
    """Recent events, oldest first: those after since_seq, or with -1 the latest. event_type is movement,
    harvestEnd, kamiCast or kill, or empty for all. `coverage` says how far back they are known."""
    if event_type in _NOT_KEPT:
        raise unavailable(f"the feed of {event_type}", f"only these are kept: {', '.join(_KEPT)}")
    if event_type not in ("", *_KEPT):
        raise Failure(
            f"BAD_ARGS: no feed type is called {quoted(event_type)}. There are: {', '.join(_KEPT)}."
        )
    if limit < 1:
        raise Failure("BAD_ARGS: limit must be at least 1.")
    logs = Logs(caller, "the feed")
    kills, events = logs.kills(), _transaction_events(logs)
    seqs, since = _kill_seqs(kills), min(since_seq, 2**62)
    buffer = {
        "size": len(events) + len(kills),
        "newestSeq": max(int(seqs.max(initial=0)), *(e.seq for e in events[-1:]), 0),
    }
    numbers = np.flatnonzero((seqs > since) & (event_type in ("", "kill")))
    near = numbers[: min(limit, len(numbers)) + 1] if since >= 0 else numbers[-min(limit, len(numbers)) :]
    events = [event for event in events if event.seq > since and event_type in ("", event.type)]
    events = sorted([*events, *(FeedEvent(int(seqs[n]), "kill", n) for n in near)], reverse=since < 0)

    def show(event: FeedEvent) -> Json:
        at_ms = event.seq // _SEQS_A_SECOND * 1000
        details = kill_entry(logs, kills[event.number]) if event.type == "kill" else _details(logs, event)
        head = {"seq": event.seq, "receivedAtWallMs": at_ms, "type": event.type}
        return head | {event.type: details | {"timestamp": at_ms}}

    shown = sorted(fitting(map(show, events[:limit])), key=lambda event: event["seq"])
    return logs.lens.answer(
        {
            **{"stream": _STREAM, "buffer": buffer | {"capacity": None, "evicted": None}, "events": shown},
            "nextSinceSeq": shown[-1]["seq"] if since >= 0 and len(shown) < len(events) else None,
            "coverage": {"kill": logs.kills_reach(kills), "others": logs.transactions_reach()},
        }
    )


def lens_transfers(caller: Caller, account_index: OwnIndex, offset: int = 0, limit: Limit = 50) -> Json:
    """Items that an account has sent or been sent, newest first, as far back as `coverage` says. Those that
    you sent are not kept."""
    if caller.hides:
        raise unavailable("the history of transfers", "this world keeps no public history")
    account = Lens.on_account(caller, account_index)[1]
    logs = Logs(caller, "the history of transfers")
    lens, deeds, transfers = logs.lens, logs.deeds, []
    for number in reversed(range(len(deeds.verbs))):
        if deeds.verbs[number] == Verb.TRANSFER:
            transfer: Any = deeds.transaction(number)
            sender, row = deeds.sender(number), lens.world.account_row(transfer.account)
            recipient = {"id": str(transfer.account)} if row == NONE else lens.account_id_ref(row)
            if str(lens.entity_of(account)) in (sender["id"], recipient["id"]):
                transfers += [
                    {
                        "sender": sender,
                        "recipient": recipient,
                        "item": lens.item_ref(item),
                        "amount": str(amount),
                    }
                    for item, amount in zip(transfer.items, transfer.amounts, strict=False)
                ]
    data = {"account": lens.account_ref(account), "coverage": logs.transactions_reach()}
    return lens.answer(data | paged("transfers", transfers, dict, offset, limit))
