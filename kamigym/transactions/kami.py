"""Caring for a kami and training it."""

from kamigym.transactions.arguments import Item, Kami, KamiIndex, Skill, Slot, Text
from kamigym.transactions.base import Gas, Spec, Transaction, Verb

EQUIPMENT_SLOT = "Kami_Pet_Slot"


class UseItem(Transaction):
    """Feed, revive or boost one of the account's kamis."""

    kami: Kami
    item: Item
    spec = Spec(
        Verb.USE_ITEM,
        "system.kami.use.item",
        Gas(1_100_000, 3_500_000, used_if_harvesting=2_000_000),
        topic="health",
    )


class OnyxRevive(Transaction):
    """Revive a dead kami for 33 Onyx Shards, from any room."""

    kami: KamiIndex
    spec = Spec(
        Verb.ONYX_REVIVE, "system.kami.onyx.revive", Gas(750_000, 1_500_000, measured=False), topic="health"
    )


class LevelUp(Transaction):
    """Trade a resting kami's experience for one level and one skill point."""

    kami: Kami
    spec = Spec(Verb.LEVEL_UP, "system.kami.level", Gas(900_000, 1_500_000, measured=False), topic="levels")


class UpgradeSkill(Transaction):
    """Spend a resting kami's skill point."""

    kami: Kami
    skill: Skill
    spec = Spec(
        Verb.UPGRADE_SKILL, "system.skill.upgrade", Gas(1_500_000, 2_500_000, measured=False), topic="levels"
    )


class Respec(Transaction):
    """Use a Respec Potion to get all of a resting kami's skill points back."""

    kami: Kami
    spec = Spec(Verb.RESPEC, "system.skill.respec", Gas(4_347_883, 8_000_000), topic="levels")


class Equip(Transaction):
    """Have a resting kami wear an item, in place of the one that it wears."""

    kami: Kami
    item: Item
    spec = Spec(Verb.EQUIP, "system.kami.equip", Gas(1_139_006, 3_000_000), topic="levels")


class Unequip(Transaction):
    """Take back what a resting kami wears."""

    kami: Kami
    slot: Slot = EQUIPMENT_SLOT
    spec = Spec(Verb.UNEQUIP, "system.kami.unequip", Gas(903_198, 3_000_000), topic="levels")


class CastItem(Transaction):
    """Use an item on another player's kami that harvests in the room, for 10 stamina."""

    target: Kami
    item: Item
    spec = Spec(Verb.CAST, "system.kami.cast.item", Gas(2_323_182, 4_000_000), topic="liquidation")


class NameKami(Transaction):
    """Give a kami in room 11 a name of up to 16 bytes, for one Holy Dust."""

    kami: Kami
    name: Text
    spec = Spec(Verb.NAME, "system.kami.name", Gas(800_000, 1_500_000, measured=False))
