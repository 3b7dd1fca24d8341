"""The rows of a world that only the full game uses, all of which the chain holds too."""

from enum import auto
from typing import Annotated, Any

from numpy import bool_, int8, int16, int32, int64

from kamigym.jit.codes import Codes
from kamigym.jit.compile import record_type
from kamigym.jit.keccak import WORD
from kamigym.jit.store import record
from kamigym.world.fields import field
from kamigym.world.rules.codes import ABSENT, NONE
from kamigym.world.state.core_rows import MAX_NAME_BYTES

MOST_MINTS = 5


class QuestState(Codes):
    NOT_TAKEN = auto()
    OPEN = auto()
    COMPLETE = auto()


class CommitKind(Codes):
    """The names are the chain's."""

    FREE = auto()  # a row that is not in use, here and below
    ITEM_DROPTABLE_COMMIT = auto()
    GACHA_COMMIT = auto()
    KAMI_SACRIFICE_COMMIT = auto()


class TradeState(Codes):
    FREE = auto()
    PENDING = auto()
    EXECUTED = auto()
    CLOSED = auto()  # deleted on chain, but for the tax in its inventory


class Side(Codes):
    """Of a trade, as its maker sees it."""

    WANTED = auto()
    OFFERED = auto()


KAMI_EXTRAS = record(
    name_words=(int64, MAX_NAME_BYTES // 8),
    bound_until=int64,
    rerolls=int32,
    worn=field(int16, default=NONE),  # an item's row
    name_bytes=int8,
)
KAMI_LISTING = record(id=WORD, price_wei=int64, listed_at=int64, expires_at=int64)  # the price 0 is none
GOAL_STATE = record(finished=bool_, progress=field(int64, default=ABSENT))
AUCTION_STATE = record(sold=int64, started_at=int64, paused=(int64, 2))
COMMIT = record(
    id=WORD,
    block=int64,
    value=int64,  # rolls; the index of a sacrificed kami; the rerolls that a gacha draw carries, or ABSENT
    holder=int16,
    table=int16,
    kind=int8,
)
TRADE = record(
    id=WORD,
    amounts=(int64, len(Side)),
    escrow=(int64, len(Side)),
    items=(int16, len(Side)),
    maker=int16,
    taker=int16,
    state=int8,
)
RECEIPT = record(
    id=WORD,
    amount=int64,  # in items, after the tax; 0 in a row that is not in use
    tax=int64,
    started_at=int64,
    due_at=int64,
    holder=int16,
    item=int16,
    to_operator=bool_,
    paused=bool_,
)
BLOCK_HASH = record(block=int64, hash=WORD)

Extras = Annotated[Any, record_type(KAMI_EXTRAS)]
Commit = Annotated[Any, record_type(COMMIT)]
Trade = Annotated[Any, record_type(TRADE)]
Receipt = Annotated[Any, record_type(RECEIPT)]
