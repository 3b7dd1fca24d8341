"""The game's vocabulary as small integers. Member names are the chain's own words where it has them."""

from enum import auto

from kamigym.jit.codes import Codes

NONE = -1
"""No such row."""
IN_GACHA, NOBODY = -2, -3
"""Owners that have no row: the gacha's pool, and the id 0 that a sacrificed or unstaked kami has."""
ABSENT = -1
"""An amount whose cell does not exist on chain. It counts as 0, but a stored 0 is a different state."""


class State(Codes):
    OTHER = auto()  # outside the world
    RESTING = auto()
    HARVESTING = auto()
    DEAD = auto()
    LISTED = auto()  # on the kami market


class HarvestState(Codes):
    NEVER_STARTED = auto()
    ACTIVE = auto()
    INACTIVE = auto()


class Affinity(Codes):
    NORMAL = auto()
    EERIE = auto()
    SCRAP = auto()
    INSECT = auto()
    EMPTY = auto()


class Matchup(Codes):
    NEUTRAL = auto()
    STRONG = auto()
    WEAK = auto()
    SPECIAL = auto()


class Stat(Codes):
    HEALTH = auto()
    POWER = auto()
    VIOLENCE = auto()
    HARMONY = auto()
    SLOTS = auto()


MAX_SKILL_TREES = 8


class BonusType(Codes):
    """The nine that every step reads come first, to fall within `HOT_KAMI_BYTES`."""

    HARV_INTENSITY_BOOST = auto()
    HARV_BOUNTY_BOOST = auto()
    STND_STRAIN_BOOST = auto()
    HARV_FERTILITY_BOOST = auto()
    STND_COOLDOWN_SHIFT = auto()
    ATK_THRESHOLD_RATIO = auto()
    DEF_THRESHOLD_RATIO = auto()
    ATK_THRESHOLD_SHIFT = auto()
    DEF_THRESHOLD_SHIFT = auto()
    REST_METABOLISM_BOOST = auto()
    ATK_SPOILS_RATIO = auto()
    DEF_SALVAGE_RATIO = auto()
    ATK_RECOIL_BOOST = auto()
    DEF_RECOIL_BOOST = auto()
    EQUIP_CAPACITY_SHIFT = auto()
    STAT_HEALTH_SHIFT = auto()  # both runs of five are in the order of `Stat`
    STAT_POWER_SHIFT = auto()
    STAT_VIOLENCE_SHIFT = auto()
    STAT_HARMONY_SHIFT = auto()
    STAT_SLOTS_SHIFT = auto()
    STAT_HEALTH_BOOST = auto()
    STAT_POWER_BOOST = auto()
    STAT_VIOLENCE_BOOST = auto()
    STAT_HARMONY_BOOST = auto()
    STAT_SLOTS_BOOST = auto()
    FIRST_SKILL_TREE = auto()


BONUS_TYPES = BonusType.FIRST_SKILL_TREE + MAX_SKILL_TREES


class BonusEnding(Codes):
    """What removes a temporary bonus. These are bits."""

    UPON_HARVEST_ACTION = 1
    UPON_HARVEST_STOP = 2
    UPON_COOLDOWN_SET = 4
    UPON_LIQUIDATION = 8
    UPON_DEATH = 16
    UPON_KILL_OR_KILLED = 32
    UPON_UNEQUIP = 64


class ItemTarget(Codes):
    """What an item is for."""

    OTHER = auto()
    KAMI = auto()
    ANY_KAMI = auto()
    ENEMY_KAMI = auto()
    ACCOUNT = auto()
    RESPEC = auto()


class Quantity(Codes):
    """What a condition measures. A yes or no is 1 or 0."""

    UNMODELLED = auto()
    ITEM = auto()
    ROOM = auto()
    QUEST = auto()
    GOAL = auto()
    PHASE = auto()
    BLOCKTIME = auto()
    LEVEL = auto()
    SKILL = auto()
    STATE = auto()
    KAMI_CAN_EAT = auto()
    COOLDOWN = auto()
    KAMI_COUNTER = auto()
    KAMI_NUM_OWNED = auto()
    KAMI_LEVEL_HIGHEST = auto()
    KAMI_LEVEL_QUANTITY = auto()
    MARK = auto()  # from here on, known only of the accounts that have progress
    RISE = auto()  # of a mark, since the quest was accepted
    FALL = auto()
    OWN_QUEST = auto()
    QUEST_AGE = auto()  # seconds since it was completed


class Change(Codes):
    """What an effect does."""

    NOTHING = auto()
    ITEM = auto()
    STAMINA = auto()
    ROOM = auto()
    XP = auto()
    STAT = auto()
    BONUS = auto()
    CLEAR_BONUS = auto()
    COOLDOWN = auto()
    STATE = auto()
    KAMI_COUNTER = auto()
    MARK = auto()
    FLAG = auto()
    DROPS = auto()


class PriceRule(Codes):
    NOT_OFFERED = auto()
    UNMODELLED = auto()
    FIXED = auto()
    GDA = auto()
    SCALED = auto()


class ItemGroup(Codes):
    """How held items are sorted into the slots of the action table."""

    FOOD = auto()
    REVIVE = auto()
    BOOST = auto()
    ACCOUNT = auto()
