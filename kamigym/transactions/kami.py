"""Caring for a kami and training it."""

from dataclasses import dataclass

from kamigym.transactions.arguments import Item, Kami, KamiIndex, Skill
from kamigym.transactions.base import Gas, Spec, Transaction, Verb


@dataclass(frozen=True)
class UseItem(Transaction):
    """Feed, revive or boost one of the account's kamis."""

    kami: Kami
    item: Item
    spec = Spec(
        Verb.USE_ITEM, "system.kami.use.item", Gas(1_100_000, 3_500_000, used_if_harvesting=2_000_000)
    )


@dataclass(frozen=True)
class OnyxRevive(Transaction):
    """Revive a dead kami for 33 Onyx Shards, from any room."""

    kami: KamiIndex
    spec = Spec(Verb.ONYX_REVIVE, "system.kami.onyx.revive", Gas(750_000, 1_500_000, measured=False))


@dataclass(frozen=True)
class LevelUp(Transaction):
    """Trade a resting kami's experience for one level and one skill point."""

    kami: Kami
    spec = Spec(Verb.LEVEL_UP, "system.kami.level", Gas(900_000, 1_500_000, measured=False))


@dataclass(frozen=True)
class UpgradeSkill(Transaction):
    """Spend a resting kami's skill point."""

    kami: Kami
    skill: Skill
    spec = Spec(Verb.UPGRADE_SKILL, "system.skill.upgrade", Gas(1_500_000, 2_500_000, measured=False))


@dataclass(frozen=True)
class Respec(Transaction):
    """Use a Respec Potion to get all of a resting kami's skill points back."""

    kami: Kami
    spec = Spec(Verb.RESPEC, "system.skill.respec", Gas(4_347_883, 8_000_000))
