"""The rows of a world that the chain holds too. Times are Unix seconds, and 0 means never."""

from collections.abc import Iterable
from typing import Annotated, Any

import numpy as np
from numpy import bool_, int8, int16, int32, int64, uint16

from kamigym.jit.compile import record_type
from kamigym.jit.store import record
from kamigym.world.fields import field
from kamigym.world.rules.codes import ABSENT, BONUS_TYPES, NONE, Stat
from kamigym.world.rules.compiled import MAX_TEMPORARY_BONUSES
from kamigym.world.rules.ruleset import TRAIT_KINDS

ID_WORDS = 4
MAX_NAME_BYTES = 16
NAME = record(words=(int64, MAX_NAME_BYTES // 8), size_bytes=int64)

NOT_PROJECTED = -(2**16)  # further from any stretch than a projection lasts
HOT_KAMI_BYTES = 128
"""What every step reads of a kami comes first, and fits in this: two cache lines."""
KAMI = record(
    state=int8,
    harvest_state=int8,
    body=int8,
    hand=int8,
    node=field(int16, default=NONE),
    tax_bps=int16,
    health=int16,  # as of `synced_at`
    projected_lasts_s=field(int16, cache=True),  # how much longer a stretch gives the same projection
    max_health=int32,  # derived, like the next three: bonuses included
    power=int16,
    violence=int16,
    harmony=int16,
    level=int16,
    owner=field(int16, default=NONE),
    row=int16,
    index=int16,
    version=int16,  # changes with the derived fields, so that observers can cache
    ready_at=int64,
    synced_at=int64,
    harvest_synced_at=int64,
    harvest_reset_at=int64,
    bounty=field(int64, default=ABSENT),  # as of `harvest_synced_at`, or ABSENT
    xp=int64,
    fertility=int32,  # derived: units a second x 10**6
    rest_rate=int32,  # derived: health a second x 10**9
    projected_for_s=field(int32, default=NOT_PROJECTED, cache=True),  # the stretch of the next two
    projected_gain=field(int32, cache=True),
    projected_health=field(int16, cache=True),
    previous_on_node=int16,
    multiplier=uint16,  # per mille
    next_on_node=field(int16, default=NONE),
    next_owned=field(int16, default=NONE),
    skill_points=int16,
    endings=int8,  # derived: the `Ending` bits of the temporary bonuses
    overdrawn=bool_,  # derived: a sum of bonuses is below what the contracts can sync with
    bonus=(int16, BONUS_TYPES),  # derived: the sum of each type
    stats=(record(base=int16, shift=int16, boost=int16, current=int16), len(Stat)),
    traits=(int8, len(TRAIT_KINDS)),
    taxer=field(int64, default=NONE),
    harvest_started_at=int64,
    temporary=(int64, MAX_TEMPORARY_BONUSES // 64),
)

# Anything that holds items has a row: a harvest's tax may go to an entity that is no account.
ACCOUNT = record(
    registered=bool_,
    has_dealings=bool_,  # derived: it may have a trade or a receipt
    room=int16,
    stamina=int32,  # as of `stamina_synced_at`
    stamina_base=int32,
    stamina_shift=int32,
    stamina_boost=int32,
    first_kami=field(int32, default=NONE),  # a list, by kami index
    stamina_synced_at=int64,
    stock_version=int64,  # changes when an item appears or runs out
    gifted_musu=int64,  # all that other accounts ever sent it, for the meter
    gifted_shards=int64,
    xp=int64,
    index=int64,
    registered_at=int64,
    entity=(int64, ID_WORDS),
    operator=(int64, ID_WORDS),
    name=NAME,
)

STAMINA_FIELDS = ["stamina_base", "stamina_shift", "stamina_boost", "stamina"]
GIFT_FIELDS = ["gifted_musu", "gifted_shards"]

STATS_CHANGE = 2**16
# Derived. `version` rises by 1 when a harvester comes or goes, and by `STATS_CHANGE` for any other change.
NODE_STATE = record(
    first_kami=field(int32, default=NONE),
    version=field(int32, default=1, cache=True),  # so that nothing counts as surveyed at first
    surveyed_version=field(int32, cache=True),
    harvesters=field(int16, cache=True),
    top_violence=field(int16, cache=True),
    top_owner=field(int16, cache=True),
    other_violence=field(int16, cache=True),  # the highest that another owner has
)
LISTING_STATE = record(sold=int64, started_at=int64)
POOL_STATE = record(reserves=(int64, 2), shares=int64)

Kami = Annotated[Any, record_type(KAMI)]
Account = Annotated[Any, record_type(ACCOUNT)]


def to_words(entity: int) -> np.ndarray:
    return np.frombuffer(entity.to_bytes(8 * ID_WORDS), int64)


def from_words(words: np.ndarray | np.void) -> int:
    return int.from_bytes(words.tobytes())


def to_word(entity: int) -> tuple[np.ndarray]:
    """A value for a field of the type `WORD`."""
    return (to_words(entity),)


def to_bits(rows: Iterable[int]) -> np.ndarray:
    """The field `temporary`, for these rows of the bonus table."""
    bits = sum(1 << row for row in set(rows))
    return np.frombuffer(bits.to_bytes(MAX_TEMPORARY_BONUSES // 8, "little"), "<i8")


def from_bits(words: np.ndarray) -> list[int]:
    return np.flatnonzero(np.unpackbits(words.astype("<i8").view(np.uint8), bitorder="little")).tolist()


def to_name(text: str) -> tuple[np.ndarray, int]:
    data = text.encode(errors="surrogateescape")
    return np.frombuffer(data[:MAX_NAME_BYTES].ljust(MAX_NAME_BYTES, b"\0"), int64), len(data)


def from_name(name: Any) -> str:
    return str(name["words"].tobytes()[: name["size_bytes"]].decode(errors="surrogateescape"))
