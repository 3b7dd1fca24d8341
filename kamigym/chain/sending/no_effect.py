"""Transactions that the game would take, and charge for, although they do nothing or only a part."""

from dataclasses import replace
from typing import Any

from kamigym.chain.mirror.mirror import Mirror
from kamigym.chain.rpc import abi
from kamigym.chain.sending.forecast import forecast
from kamigym.ecs import ids
from kamigym.meter.tariff import Tariff
from kamigym.transactions import Transaction, WalletTransfer
from kamigym.transactions.arguments import EntityId, Meaning
from kamigym.transactions.base import arguments_of, named


def _kamis_that_may_fail(transaction: Transaction) -> list[int]:
    may_fail = getattr(transaction, "allow_failure", False)
    return named(transaction, Meaning.KAMI, Meaning.HARVEST) if may_fail else []


def expected_skips(transaction: Any, mirror: Mirror, tariff: Tariff) -> dict[int, str]:
    """By kami, why the game would skip it."""
    world, skips = mirror.world, {}
    for kami in dict.fromkeys(_kamis_that_may_fail(transaction)):
        alone = {"kamis": (kami,)} if transaction.spec.is_batch else {}
        expected = forecast(replace(transaction, allow_failure=False, **alone), world, mirror.catalog, tariff)
        if expected.is_refused:
            skips[kami] = expected.refusal.text
    return skips


def _in_words(skips: dict[int, str]) -> str:
    return ", ".join(f"kami {kami} ({reason})" for kami, reason in skips.items())


def why_no_effect(transaction: Transaction, skips: dict[int, str]) -> str:
    """Why it would do nothing at all, or nothing."""
    if skips and skips.keys() == set(_kamis_that_may_fail(transaction)):
        return f"it would only pay gas, since the game would skip {_in_words(skips)}"
    arguments = arguments_of(type(transaction))
    lists = [name for name, argument in arguments.items() if argument.is_list]
    if lists and not any(getattr(transaction, name) for name in lists):
        return f"it would only pay gas, since {lists[0]} is empty"
    amounts = [
        *getattr(transaction, "amounts", ()),
        *[getattr(transaction, "amount", 0)] * ("amount" in arguments),
    ]
    amounts += [transaction.value_wei] if isinstance(transaction, WalletTransfer) else []
    return "it would only pay gas, since its amount is 0" if amounts and not any(amounts) else ""


def skipped(
    transaction: Transaction, receipt: dict[str, Any], mirror: Mirror, expected: dict[int, str]
) -> str:
    """Names the kamis whose harvests a successful transaction has left as they were."""
    changes = abi.decode_logs(receipt["logs"], mirror.registry.world, mirror.registry.names)
    written = {entity for each in changes for _, entity, _ in each.writes}
    skips = {
        kami: expected.get(kami, "the game refused it")
        for kami in _kamis_that_may_fail(transaction)
        if written.isdisjoint([kami if isinstance(kami, EntityId) else ids.harvest(ids.kami(kami))])
    }
    return f"skipped {_in_words(skips)}" if skips else ""
