"""The kinds of value that a scenario's keys take. An error about a number names its range."""

import functools
import warnings
from collections import Counter
from decimal import Decimal
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, StrictInt, ValidationError, WrapValidator

from kamigym.errors import quoted, unknown
from kamigym.world.rules.ruleset import MUSU, RULESETS, bundled_ruleset

MAX_ETH = 9
_MOST_WEIGHT = 300


def within(lowest: Any, highest: Any) -> WrapValidator:
    def check(value: Any, parse: Any) -> Any:
        span = f"The range is {lowest:,} to {highest:,}"
        try:
            number = parse(value)
        except ValidationError as error:
            raise ValueError(f"{error.errors()[0]['msg']}, not {quoted(value)}. {span}.") from None
        if not lowest <= number <= highest:
            raise ValueError(f"{span}, not {quoted(value)}.")
        return number

    return WrapValidator(check)


def _both_ends(value: Any) -> Any:
    if not isinstance(value, list | tuple):
        return value, value
    if len(value) != 2:
        raise ValueError(f"A range is [lowest, highest] or one number, not {quoted(value)}.")
    return value


def _in_order(ends: tuple[Any, Any]) -> tuple[Any, Any]:
    if ends[0] > ends[1]:
        raise ValueError(f"A range is [lowest, highest], not {list(ends)}.")
    return ends


def _by_weight(choices: Any) -> Any:
    """A table of weights, as the list in which each choice stands so many times."""
    if not isinstance(choices, dict):
        return choices
    weights = list(choices.values())
    if (
        not all(type(weight) is int and weight >= 0 for weight in weights)
        or not 0 < sum(weights) <= _MOST_WEIGHT
    ):
        raise ValueError(
            f"Weights are whole numbers from 0 up, which add up to between 1 and {_MOST_WEIGHT}."
        )
    return [choice for choice, weight in choices.items() for _ in range(weight)]


def _rooms_by_weight(rooms: Any) -> Any:
    is_table = isinstance(rooms, dict)
    return [int(room) if str(room).isdecimal() else room for room in _by_weight(rooms)] if is_table else rooms


def _known_room(index: int) -> int:
    rooms = [room.index for room in bundled_ruleset().rooms]
    if index not in rooms:
        raise unknown("room", index, rooms)
    return index


def _known_node(key: Any) -> int:
    nodes = [node.index for node in bundled_ruleset().nodes]
    if not str(key).isdecimal() or int(key) not in nodes:
        raise unknown("node", key, nodes)
    return int(key)


@functools.cache
def item_indices(ruleset: str) -> dict[str, int]:
    return {item.name: item.index for item in bundled_ruleset(ruleset).items}


def _item_index(key: Any) -> int:
    """An item is named by its index or by its name. The scenario checks that its ruleset has it."""
    for indices in map(item_indices, RULESETS):
        index = int(key) if str(key).isdecimal() else indices.get(key)
        if index in indices.values():
            return int(index or 0)
    raise unknown("item", key, indices)


def _once_each(items: Any) -> Any:
    counts = Counter(map(_item_index, items) if isinstance(items, dict) else ())
    for index in (index for index, count in counts.items() if count > 1):
        warnings.warn(f"A scenario names item {index} twice. Only the last amount counts.", stacklevel=2)
    return items


def _tradable(index: int) -> int:
    item = next(item for name in RULESETS for item in bundled_ruleset(name).items if item.index == index)
    if index == MUSU or "NOT_TRADABLE" in item.flags:
        raise ValueError(f"{item.name} cannot be traded for MUSU. Offer another item.")
    return index


def to_wei(eth: Decimal) -> int:
    return int(eth * 10**18)


RANGE = BeforeValidator(_both_ends), AfterValidator(_in_order)
ONCE_EACH = BeforeValidator(_once_each)
Level = Annotated[StrictInt, within(1, 150)]
Minutes = Annotated[float, within(1, 100_000)]
Seconds = Annotated[float, within(0, 86_400)]
Hour = Annotated[float, within(0, 48)]
Fraction = Annotated[float, within(0, 1)]
Multiple = Annotated[float, Field(strict=True), within(0.1, 10)]
Eth = Annotated[Decimal, Field(decimal_places=18), within(0, MAX_ETH)]
Bill = Annotated[Decimal, Field(decimal_places=18), within(0, Decimal("0.01"))]
Item = Annotated[int, BeforeValidator(_item_index)]
TradableItem = Annotated[Item, AfterValidator(_tradable)]
Items = Annotated[dict[Item, Annotated[StrictInt, within(0, 10**12)]], ONCE_EACH]
Node = Annotated[int, BeforeValidator(_known_node)]
Names = Annotated[tuple[str, ...], Field(min_length=1), BeforeValidator(_by_weight)]
Rooms = Annotated[
    tuple[Annotated[StrictInt, AfterValidator(_known_room)], ...],
    Field(min_length=1),
    BeforeValidator(_rooms_by_weight),
]
