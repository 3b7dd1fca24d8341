"""Bringing the whole party home, and the report of it."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

from kamigym.care import money
from kamigym.care.hands import Hands, harvesting
from kamigym.care.homeward import bring_home
from kamigym.meter.statement import Statement
from kamigym.transactions import Transaction, Wait
from kamigym.units import SHARD_WEI


@dataclass(frozen=True)
class WindUp:
    """What `wind_up` has done, or in a dry run would do."""

    steps: tuple[Transaction, ...]
    """The transactions that succeeded, and the waits between them."""
    gas_wei: int
    """The fees of those transactions."""
    elapsed_s: int
    """The game time that it took."""
    harvesting: tuple[int, ...]
    """The indices of the kamis that are still out."""
    in_portal_wei: int
    """What the open withdrawals will pay once they are due. Cashing out again claims them."""
    problems: tuple[str, ...]
    """What was left undone, and why, in sentences."""


def in_words(left: dict[int, str]) -> list[str]:
    by_reason = defaultdict(list)
    for kami, reason in left.items():
        by_reason[reason].append(str(kami))
    return [
        f"Kami{'s' * (len(kamis) > 1)} {', '.join(kamis)} cannot be stopped: {reason}."
        for reason, kamis in by_reason.items()
    ]


def wind_up(hands: Hands, statement: Callable[[], Statement], cash_out: bool) -> WindUp:
    steps, before = list[Transaction](), statement()

    def attempt(step: Transaction) -> str:
        if not (reason := hands.attempt(step)):
            last = steps[-1] if steps else None
            if isinstance(step, Wait) and isinstance(last, Wait) and last.seconds < 3600:
                steps[-1] = Wait(last.seconds + step.seconds)
            else:
                steps.append(step)
        return reason

    noting = hands._replace(attempt=attempt)
    if harvesting(hands.state()[0]):  # the way home may need that gas
        money.claim_due(noting, only_fuel=True)
    problems = in_words(bring_home(noting, lambda: harvesting(hands.state()[0])))
    if cash_out:  # it would spend the gas and the MUSU that the rest may need
        problems += (
            ["Nothing was cashed out, since kamis are still out."] if problems else money.cash_out(noting)
        )
    after = statement()
    return WindUp(
        tuple(steps),
        after.gas_wei - before.gas_wei,
        after.elapsed_s - before.elapsed_s,
        tuple(harvesting(hands.state()[0])),
        sum(money.receipts(hands)["amount"].tolist()) * SHARD_WEI,
        tuple(problems),
    )
