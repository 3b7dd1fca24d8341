"""The columns that a scenario's run and a chain's history are both turned into."""

import math

import numpy as np

from kamigym.transactions.base import Verb
from kamigym.units import DAY_S

KAMI_INDICES = 2**15
"""Arrays by kami have this length, and are read by the game's index."""
MAX_DAYS = 3650
OTHER_VERB = -1
BATCHED_VERBS = (Verb.START, Verb.COLLECT, Verb.STOP)
KAMI_VERBS = (*BATCHED_VERBS, Verb.LIQUIDATE, Verb.USE_ITEM, Verb.LEVEL_UP, Verb.UPGRADE_SKILL)
_SAMPLES_A_DAY = 48

# One row for each kami of a batch, and one for any other transaction. What does not apply is NONE.
ACTION = np.dtype(
    [
        ("time", np.int64),
        ("opens_transaction", np.bool_),
        ("succeeded", np.bool_),
        ("may_be_skipped", np.bool_),  # with `allow_failure`, success does not prove that it took effect
        ("verb", np.int16),
        ("account", np.int32),  # any small number that stands for it
        ("kami", np.int32),  # in a kill, the killer
        ("victim", np.int32),
        ("node", np.int32),  # of a start, like the next
        ("tax_bps", np.int32),
    ],
    align=True,
)


def sample_times(first: int, last: int) -> list[int]:
    """When the world is looked at: each half hour, or more often in less than a day. It ends with `last`."""
    count = math.ceil(_SAMPLES_A_DAY * max(1, (last - first) / DAY_S))
    return sorted({first + math.ceil((last - first) * number / count) for number in range(1, count + 1)})
