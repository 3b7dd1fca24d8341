"""Harvesting and liquidation.

With `allow_failure`, an entry that the game refuses is skipped and the transaction still succeeds.
The gas of a batch lies on the line through the live medians for 1 and 12 kamis.
"""

from dataclasses import replace

from kamigym.transactions.arguments import Amount, Harvester, Harvesters, Holder, Kami, Kamis, Place
from kamigym.transactions.base import Gas, Spec, Transaction, Verb

LARGEST_BATCH = 10
"""Yominet's nodes cannot simulate a larger one."""


class StartHarvest(Transaction):
    """Put a resting kami on the node of the account's room. `taxer` gets `tax_bps` of each claim."""

    kami: Kami
    node: Place
    taxer: Holder = 0
    tax_bps: Amount = 0
    allow_failure: bool = False
    spec = Spec(
        Verb.START, "system.harvest.start", Gas(1_611_201, 2_250_000, 702_551, 950_000), topic="harvesting"
    )


class StartHarvests(Transaction):
    """`StartHarvest` for a batch."""

    kamis: Kamis
    node: Place
    taxer: Holder = 0
    tax_bps: Amount = 0
    allow_failure: bool = False
    spec = replace(StartHarvest.spec, function="executeBatched")


class CollectHarvest(Transaction):
    """Claim a kami's bounty and leave it harvesting."""

    kami: Harvester
    allow_failure: bool = False
    spec = Spec(
        Verb.COLLECT,
        "system.harvest.collect",
        Gas(2_359_919, 3_300_000, 1_316_750, 1_700_000),
        topic="harvesting",
    )


class CollectHarvests(Transaction):
    """`CollectHarvest` for a batch."""

    kamis: Harvesters
    allow_failure: bool = False
    spec = replace(CollectHarvest.spec, function="executeBatched")


class StopHarvest(Transaction):
    """Claim a kami's bounty and let it rest."""

    kami: Harvester
    allow_failure: bool = False
    spec = Spec(
        Verb.STOP, "system.harvest.stop", Gas(2_597_439, 3_550_000, 1_493_805, 1_950_000), topic="harvesting"
    )


class StopHarvests(Transaction):
    """`StopHarvest` for a batch."""

    kamis: Harvesters
    allow_failure: bool = False
    spec = replace(StopHarvest.spec, function="executeBatched")


class Liquidate(Transaction):
    """Kill a weakened kami on the same node, and take part of its bounty."""

    victim: Harvester
    killer: Kami
    spec = Spec(Verb.LIQUIDATE, "system.harvest.liquidate", Gas(4_343_014, 7_500_000), topic="liquidation")
