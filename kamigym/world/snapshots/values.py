"""The kinds of value in a snapshot's players."""

from typing import Annotated, Any

import numpy as np
from pydantic import Field

from kamigym.world.rules.codes import ABSENT

Count = Annotated[int, Field(ge=0, le=2**62)]
Time = Annotated[int, Field(ge=0, le=2**36)]
Entity = Annotated[str, Field(pattern="^0x[0-9a-f]{1,64}$")]


def entries(row: np.ndarray, keys: Any, blank: int) -> dict[Any, int]:
    return {keys[column]: int(row[column]) for column in np.flatnonzero(row != blank).tolist()}


def unless_absent(amount: Any) -> int | None:
    return None if amount == ABSENT else int(amount)


def or_absent(amount: int | None) -> int:
    return ABSENT if amount is None else amount
