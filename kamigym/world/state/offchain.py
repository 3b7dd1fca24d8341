"""The rows of a world that no chain holds: the agents' books and slots, the rivals' intentions, calls."""

from enum import auto
from typing import Annotated, Any

from numpy import bool_, float32, float64, int16, int32, int64

from kamigym.jit.codes import Codes
from kamigym.jit.compile import record_type
from kamigym.jit.random import STREAM
from kamigym.jit.store import record
from kamigym.world.fields import field
from kamigym.world.rules.codes import NONE
from kamigym.world.rules.compiled import SPAN
from kamigym.world.state.core_rows import ID_WORDS, NAME

PARTY_SLOTS = 10
RIVAL_SLOTS = 6
EXIT_SLOTS = 6
NAMED_BATCHES = 6
ITEM_SLOTS_BY_GROUP = (2, 1, 3, 3)  # in the order of `ItemGroup`
KAMI_ITEM_SLOTS = sum(ITEM_SLOTS_BY_GROUP[:-1])
ITEM_SLOTS = sum(ITEM_SLOTS_BY_GROUP)

# Amounts of money are in wei.
LEDGER = record(
    account=int64,
    operator_wei=int64,
    owner_wei=int64,
    opened_at=int64,
    seed=int64,
    gas=int64,
    inference=int64,
    rent=int64,
    opening_shards=int64,
    opening_musu_value=int64,
    shards=int64,  # what was owned at the last reading, liquidity included
    musu=int64,
    musu_value=int64,
    gifted_shards=int64,  # the account's counters at the last reading
    gifted_musu=int64,
    unsold_gifts=int64,  # MUSU from others that has not been swapped yet
    marked_transfers=int64,
    realised_transfers=int64,
    topped_up=int64,  # ETH that came into the wallets, and that left them other than as gas
    lost=int64,
    opening_bounty=int64,  # MUSU that was being harvested at the start, and is still unclaimed
    game_wei=int64,  # ETH that the game paid the wallets, less what they paid it
    quests=int64,  # first completions since the start
    unbooked_sales=int64,  # what buyers of its kamis have paid since the last reading
    spent_on_kamis=int64,  # and not yet won back by sales
)


class Plan(Codes):
    """What an action still has to do after a call. The numbers are stored."""

    NO_PLAN = auto()
    WATCH = auto()
    TRAVEL = auto()  # to the room `goal`
    CLAIM = auto()
    WITHDRAW = auto()
    FIRST_BATCH = auto()  # plus a `PartyAction`, for the kamis whose index is above `goal`


AGENT = record(
    wakes_at=int64,  # in a world that several agents share, like the next
    has_left=bool_,
    plan=int16,
    goal=int16,
    decisions=int64,
    deaths=int64,
    reverts=int64,
    decided_at=int64,  # the time of its last decision, or 0
    profit_then_wei=int64,
    watch_until=int64,  # the rest is what a watch found at its last look
    quiet_until=int64,
    node_versions=field(int64, cache=True),
    threat=int32,
    at_risk=int16,
    dead=int16,
)

# What the slots of the last observation stand for. A `key` says what a cached part was made from.
SIGHTING = record(kami=int32, health=int32, bounty=int64)
MEMBER = record(
    kami=int16,
    killer=int16,  # the rival that the kill line is from
    health=int32,
    key=int64,
    bounty=int64,
    node_version=int32,
    kill_line=int32,
    first_rate=float32,  # units an hour at the start of a harvest
    rate_growth=float32,  # what each hour of intensity adds to that
    strain=float32,
    killer_version=int16,
)
_PROSPECT = record(rate=float32, best_rate=float32, best_moves=float32, best_score=float32)
VIEW = record(
    party_size=int32,
    rival_count=int32,
    first_unseen=int32,  # the row of the first own kami that has no slot
    best_room=int32,
    herd_key=int64,  # 0, unless the slots show the neediest of a larger party
    party_node_bits=int64,  # has a bit for each of the next, modulo 64
    party_nodes=(int16, PARTY_SLOTS),  # where each harvests, or NONE
    party=(MEMBER, PARTY_SLOTS),
    batches=(int16, NAMED_BATCHES),  # a bit for each party slot
    rivals=(SIGHTING, RIVAL_SLOTS),
    items_key=int64,
    items=(int16, ITEM_SLOTS),
    party_key=int64,
    prospects_room=int64,
    prospects=(_PROSPECT, 1 + EXIT_SLOTS),
)

PRICE_LIST = record(features=(float32, 40))  # what an observation says of one shop
RANKED = 12  # more than `RIVAL_SLOTS`, since some may be the agent's own
RANKING = record(at=int64, version=int64, keys=(int64, RANKED))

# The further slots of `verbs="full"`, by the number of each. Those that are not in use come last, as NONE.
BOARD_SLOTS = {
    "quests": 16,
    "held": 48,
    "gear": 3,
    "spells": 3,
    "bars": 8,
    "goals": 4,
    "offers": 8,
    "trades": 10,
    "receipts": 4,
    "display": 3,
}
# `supplied` has a bit for each recipe whose inputs are held.
BOARD = record(**{name: (int16, slots) for name, slots in BOARD_SLOTS.items()}, supplied=int64)

# How a player has done lately, in MUSU. `break_even` is what it would have if it had made nothing since `at`.
STANDING = record(
    at=int64,
    break_even=float64,
    income=float64,  # for each kami and day
    meals=int32,  # an agent's, up to `at`
    daily_meals=float32,  # for each kami
)
QUICKEST_PACE, SLOWEST_PACE = 0.25, 4.0
MIND = record(
    account=int16,
    group=int16,
    home=int16,  # a room: its node, a hunter's base, or where a predator last found prey
    next_home=int16,
    first_owned=int16,
    first_read=int16,  # the first of the kamis that the next visit looks at: its own, or those it scouts
    prey=int16,
    killer=int16,
    supplies=(int16, 2),  # the food and the revive item in use
    ran_out=bool_,
    stop_at=float32,
    feed_chance=float32,
    pace=float32,  # stretches the gaps between a predator's visits, or a harvester's with kamis out
    purse_wei=int64,  # its ETH less its gas. Its Ether Shards can pay for gas too, so this may be negative
    standing=STANDING,
    day_starts_s=int32,  # after midnight UTC
    reaction_s=int32,  # to a threat, or 0 if it never reacts
    chores=SPAN,
    intruder=field(int16, default=NONE),  # the kami that it will react to at `reacts_at`
    later_intruder=field(int16, default=NONE),  # the last to raise an alarm meanwhile
    shop_food=field(int16, default=NONE),
    reacts_at=int64,
    watched_bits=int64,  # has a bit for each room of its chores, modulo 64
    stop_shift=float32,  # this and the next are what a farmer has copied from others
    shop_feed_chance=float32,
    kills_left=int16,
    hunt_pace=field(float32, default=1),  # stretches the gaps between hunts, in a world with less prey
)
CHORE = record(due_at=int64, kami=int32, room=int32)  # when a farmer next looks at a kami, and where
WAKE_UP = record(at=int64, mind=int64)


class DriftKind(Codes):
    """What can happen unseen in a world that drifts. The numbers are stored."""

    SLOT = auto()  # the schedule goes on to its next slot
    DEAL = auto()  # a slot gets another node
    SLIP = auto()  # the schedule jumps ahead
    PATCH = auto()


MOST_SLOTS = 48
DRIFT = record(
    hides=bool_,  # far places show what is published
    due_at=(int64, len(DriftKind)),
    streams=(STREAM, len(DriftKind)),  # so that leaving out one kind changes no other
    slot_s=int64,
    slots=int64,
    slot=int64,
    schedule=(int16, MOST_SLOTS),  # rows of `Crowd.open_nodes`
    rich_yield=float64,
    patch=int64,  # which combination of patches holds
    # On a fork the rules are the true ones, so what they replace is kept here.
    published_multiplier=int64,
    published_fertility_gain=int64,
)

# Kamis by their indices, and accounts by their rows.
KILL = record(
    at=int64,
    bounty=int64,
    salvage=int64,
    spoils=int64,
    **dict.fromkeys(("killer", "victim", "killer_owner", "victim_owner", "node"), int16),
)

# A transaction with rows for indices; see `engine.call`.
MAX_ENTRIES = 32
CALL = record(
    verb=int64,
    account=int64,
    allow_failure=bool_,
    batched=bool_,
    names_holder=bool_,  # `holder` is NONE both for the id 0 and for one that has no row
    plan=int16,  # what its action does after it
    goal=int16,
    index=int64,  # a room, a node, a shopkeeper, or the row of a skill, quest, recipe, goal, trade or receipt
    holder=int64,
    kami_count=int64,
    item_count=int64,
    amount_count=int64,
    commit_count=int64,
    first_items=int64,  # how many of each belong to the first of two lists
    first_amounts=int64,
    value_wei=int64,
    sent_at=int64,  # set only in the log of rivals' calls
    paid_wei=int64,  # set when it has run: the ETH that it took from the signer, or less what it paid out
    commits=(int32, MAX_ENTRIES),  # or listings, which have the rows of their kamis
    kamis=(int32, MAX_ENTRIES),
    items=(int32, MAX_ENTRIES),
    amounts=(int64, MAX_ENTRIES),
    address=(int64, ID_WORDS),
    name=NAME,
)

Ledger = Annotated[Any, record_type(LEDGER)]
Ranking = Annotated[Any, record_type(RANKING)]
Board = Annotated[Any, record_type(BOARD)]
View = Annotated[Any, record_type(VIEW)]
Member = Annotated[Any, record_type(MEMBER)]
Standing = Annotated[Any, record_type(STANDING)]
Chore = Annotated[Any, record_type(CHORE)]
Mind = Annotated[Any, record_type(MIND)]
