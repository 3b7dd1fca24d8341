"""The layout of a compiled ruleset. Rooms, nodes and shopkeepers sit at their game index."""

from typing import Annotated, Any

from numpy import bool_, float64, int8, int16, int32, int64

from kamigym.jit.compile import record_type
from kamigym.jit.memory import viewer
from kamigym.jit.store import Store, record
from kamigym.world.rules.codes import Affinity, ItemGroup, Matchup, Stat
from kamigym.world.rules.ruleset import SACRIFICE_TABLES, TRAIT_KINDS

STAT_LIMIT = 256
"""Violence and harmony are tabulated below this. Real kamis stay under 80."""
MAX_TEMPORARY_BONUSES = 128
UNREACHABLE = 127
FACTIONS = 3

SPAN = record(start=int16, stop=int16)
# `start` is the column of `World.objective_starts` that a rise or a fall counts from.
CONDITION = record(quantity=int8, start=int16, index=int32, low=int64, high=int64)
BONUS = record(type=int8, ending=int8, value=int16)
EFFECT = record(change=int8, index=int32, value=int64, shift=int32, boost=int32, bonuses=SPAN)
DOOR = record(room=int16, gates=SPAN)
ROOM = record(exists=bool_, doors=SPAN, node=int16, nearest_shop=int16)
NODE = record(
    exists=bool_,
    modelled=bool_,
    scavenges=bool_,
    affinities=(int8, 2),
    room=int16,
    item=int16,
    multiplier=int32,
    conditions=SPAN,
    bonuses=SPAN,
    scavenge_cost=int32,  # 0 with no bar, and NONE if its rewards have no model
    scavenge_rewards=SPAN,
)
ITEM = record(
    target=int8,
    modelled=bool_,
    disabled=bool_,
    is_token=bool_,
    tradable=bool_,
    burnable=bool_,
    keeps_bonuses=bool_,
    revives=bool_,
    is_equipment=bool_,
    has_slot=bool_,
    is_box=bool_,
    states=int8,  # a bit for each `State` in which its conditions hold, or NONE if they read more than that
    worn=SPAN,
    conditions=SPAN,
    effects=SPAN,
    index=int32,
    health=int32,  # these three sum up the effects, for players
    stamina=int32,
    xp=int32,
)
SKILL = record(
    modelled=bool_,
    tree=int8,
    cost=int16,
    max_level=int16,
    tree_points=int16,
    conditions=SPAN,
    bonuses=SPAN,
    index=int32,
)
TRAIT = record(index=int16, affinity=int8, stats=(int16, len(Stat)), weight=int64)
NPC = record(exists=bool_, room=int16, listings=SPAN)
LISTING = record(
    buy=int8,
    sell=int8,
    item=int16,
    currency=int16,
    conditions=SPAN,
    price=int64,
    period_s=int64,
    rate=int64,
    sell_scale=int64,
    decay=int64,  # these four have 18 decimals
    log2_decay=int64,
    growth=int64,  # the factor between one unit's price and the next's
    log2_growth=int64,
    ln_decay=float64,
    supply=int64,  # of an auction
)
POOL = record(items=(int16, 2), fee_bps=int16, disabled=bool_)
QUEST = record(
    modelled=bool_,
    disabled=bool_,
    is_main=bool_,
    gate=int16,  # its column of `World.quests_done`, or NONE
    follows=int16,  # the row of a quest that its requirements need complete, or NONE
    requirements=SPAN,
    objectives=SPAN,
    rewards=SPAN,
    index=int64,
    repeat_s=int64,  # or NONE
)
TASK = record(task=int8, room=int16, item=int16, subject=int64)
RECIPE = record(
    modelled=bool_, conditions=SPAN, inputs=SPAN, outputs=SPAN, index=int64, stamina=int64, xp=int64
)
GOAL = record(
    modelled=bool_,
    disabled=bool_,
    state=int16,  # its row of `World.goals`
    item=int16,
    contribution_mark=int16,
    claim_mark=int16,
    conditions=SPAN,
    tiers=SPAN,
    index=int64,
    room=int64,
    target=int64,
)
_TAX = record(flat=int64, bps=int64)
_EFFICACY = record(neutral=int64, match=int64, clash=int64)
_SHARE = record(base=int64, per_power=int64, whole=int64)

Span = Annotated[Any, record_type(SPAN)]
Efficacy = Annotated[Any, record_type(_EFFICACY)]
Share = Annotated[Any, record_type(_SHARE)]
Listing = Annotated[Any, record_type(LISTING)]
Quest = Annotated[Any, record_type(QUEST)]
Goal = Annotated[Any, record_type(GOAL)]
Recipe = Annotated[Any, record_type(RECIPE)]
Effect = Annotated[Any, record_type(EFFECT)]
Condition = Annotated[Any, record_type(CONDITION)]

_SETTINGS = """
    stamina_start stamina_period_s move_stamina move_xp cooldown_s
    rest_harmony rest_gain rest_boost fertility_gain efficacy_base
    intensity_violence intensity_gain intensity_boost intensity_divisor bounty_boost bounty_divisor
    strain_harmony strain_gain strain_boost strain_divisor
    threshold_shift_scale threshold_divisor recoil_boost recoil_divisor salvage_in_musu
    musu ether_shard onyx_shard obol respec_potion cash_pool cheapest_skill
    gacha_ticket reroll_ticket holy_dust pity_mark vendor_mark
    trade_creation_musu trade_delivery_musu trade_tax trade_tax_divisor most_trades
    export_delay_s vendor_open vendor_least_wei vendor_cycle_s
"""


class Rules(Store):
    """Everything that is the same in every world of a batch."""

    SCALARS = {  # noqa: RUF012
        **dict.fromkeys(_SETTINGS.split(), int64),
        "body_efficacy": _EFFICACY,
        "hand_efficacy": _EFFICACY,
        "salvage": _SHARE,
        "spoils": _SHARE,
        "attack_efficacy": (int64, len(Matchup)),
        "karma_efficacy": (int64, len(Matchup)),
        "matchups": (int8, (len(Affinity), len(Affinity))),  # by hand and body
        "item_groups": (SPAN, len(ItemGroup)),  # into `grouped_items`
        "exp2_fractions": (int64, 64),
        "reputation_marks": (int64, FACTIONS),
        "import_tax": _TAX,
        "export_tax": _TAX,
        "sacrifice_tables": (int64, len(SACRIFICE_TABLES)),
        "trait_kinds": (SPAN, len(TRAIT_KINDS)),
    }
    TABLES = {  # noqa: RUF012
        "conditions": CONDITION,
        "bonuses": BONUS,  # the temporary ones first: their rows are the bits of `KAMI.temporary`
        "effects": EFFECT,
        "doors": DOOR,
        "rooms": ROOM,
        "nodes": NODE,
        "items": ITEM,
        "skills": SKILL,
        "traits": TRAIT,
        "npcs": NPC,
        "listings": LISTING,
        "pools": POOL,
        "grouped_items": record(row=int16),
        "levels": record(cost_xp=int64),
        "skill_columns": int16,  # each row is one column of one tree, lowest tier first
        "moves": int8,  # between two rooms, through doors that are open to everybody
        "first_door": int8,  # which of a room's doors begins that walk
        "nearby_nodes": int16,  # for each room, the nodes that such a walk reaches, nearest first
        "animosity": int32,  # by violence and harmony
        "karma": int32,
        "quests": QUEST,
        "tasks": TASK,  # by the row of an objective's condition
        "recipes": RECIPE,
        "lots": record(item=int64, amount=int64),
        "goals": GOAL,
        "tiers": record(cutoff=int64, rewards=SPAN),
        "auctions": LISTING,
        "drop_tables": record(drops=SPAN),
        "drops": record(item=int64, reach=int64),  # `reach` sums the weights up to this one
        "event_starts": int16,  # by event and key, into `event_marks`; the next key's is the end
        "event_marks": int16,
    }


as_rules = viewer(Rules)
