"""What must hold of a world from a file, or compiled code would read past its rows or loop for ever."""

from collections.abc import Sequence

import numpy as np

from kamigym.ecs.ids import MAX_KAMI_INDEX
from kamigym.world.rules.catalog import Catalog
from kamigym.world.rules.codes import (
    ABSENT,
    IN_GACHA,
    NOBODY,
    NONE,
    Affinity,
    BonusType,
    HarvestState,
    Stat,
    State,
)
from kamigym.world.rules.compiled import Rules
from kamigym.world.state import core_rows
from kamigym.world.state.full_rows import CommitKind, QuestState, TradeState
from kamigym.world.state.offchain import MOST_SLOTS, QUICKEST_PACE, SLOWEST_PACE, DriftKind
from kamigym.world.state.world import World

_STAT_STOP = 2**15  # a higher total would wrap in its field, and then be a negative index
_TIME_STOP = 2**61


def _within(name: str, values: np.ndarray | float, start: float, stop: float) -> None:
    numbers = np.asarray(values)
    if (outside := numbers[~((start <= numbers) & (numbers < stop))]).size:
        raise ValueError(f"{name} cannot be {outside[0]}")


def _check_fields(table: str, rows: np.ndarray, /, **ranges: tuple[float, float]) -> None:
    for field, (start, stop) in ranges.items():
        _within(f"{table}.{field}", rows[field], start, stop)


def check_stored(world: World, catalog: Catalog) -> None:
    """The part that a chain holds. Raises a ValueError."""
    rules, accounts = catalog.rules, len(world.accounts)
    _check_fields("accounts", world.accounts, room=(0, len(rules.rooms)))
    _check_kamis(world, rules)
    _within("quest_states", world.quest_states, 0, len(QuestState))
    _within("inventory", world.inventory, ABSENT, 2**63 - 1)
    item, holder = (0, len(rules.items)), (0, accounts)
    _check_fields(
        "commits",
        world.commits[world.in_use("commits")],
        kind=(0, len(CommitKind)),
        holder=(0, len(world.marks)),
        table=(NONE, len(rules.drop_tables)),
        value=(ABSENT, 2**63 - 1),
    )
    trades = world.trades[world.in_use("trades")]
    _check_fields(
        "trades", trades, state=(0, len(TradeState)), maker=holder, taker=(NONE, accounts), items=item
    )
    _check_fields("receipts", world.receipts[world.in_use("receipts")], holder=holder, item=item)
    for name in ("gacha", "vendor"):
        _within(f"{name}_size", getattr(world, f"{name}_size"), 0, len(getattr(world, name)) + 1)
    owned_by_gacha = world.kamis["index"][world.kamis["owner"] == IN_GACHA]
    if sorted(world.gacha["index"][: world.gacha_size].tolist()) != sorted(owned_by_gacha.tolist()):
        raise ValueError("the gacha's list is not the kamis that it owns")


def _check_kamis(world: World, rules: Rules) -> None:
    kamis, accounts = world.kamis, len(world.accounts)
    _check_fields(
        "kamis",
        kamis,
        state=(0, len(State)),
        harvest_state=(0, len(HarvestState)),
        body=(0, len(Affinity)),
        hand=(0, len(Affinity)),
        node=(NONE, len(rules.nodes)),
        owner=(NOBODY, accounts),
        taxer=(NONE, accounts),
        level=(0, _STAT_STOP),
    )
    _check_fields("kami_extras", world.kami_extras, worn=(NONE, len(rules.items)))
    _check_fields("kami_listings", world.kami_listings, price_wei=(0, 2**63 - 1))
    is_for_sale = (kamis["state"] == State.LISTED) & (kamis["owner"] >= 0)
    for index in kamis["index"][(world.kami_listings["price_wei"] > 0) & ~is_for_sale]:
        raise ValueError(f"kami {index} has a listing, but no owner or another state")
    is_active = kamis["harvest_state"] == HarvestState.ACTIVE
    is_placed = is_active & (kamis["owner"] >= 0) & (kamis["node"] >= 0)
    for index in kamis["index"][(is_active | (kamis["state"] == State.HARVESTING)) & ~is_placed]:
        raise ValueError(f"kami {index} harvests without an owner or an active harvest")
    _within("the total of a kami's stat", _stat_totals(kamis, _summed_bonuses(world, rules)), 0, _STAT_STOP)


def _summed_bonuses(world: World, rules: Rules) -> np.ndarray:
    """By kami and type, as the engine will derive them."""
    sums = np.zeros_like(world.kamis["bonus"])
    if len(world.stray_bonuses):
        sums += world.stray_bonuses
    for row, (start, stop) in enumerate(rules.skills["bonuses"].tolist()):
        for bonus in rules.bonuses[start:stop]:
            sums[:, bonus["type"]] += bonus["value"] * world.skills[:, row].astype(np.int16)
    for kami in np.flatnonzero(world.kamis["temporary"].any(axis=1)):
        rows = core_rows.from_bits(world.kamis[kami]["temporary"])
        _within("the row of a kami's bonus", np.array(rows), 0, len(rules.bonuses))
        np.add.at(sums[kami], rules.bonuses["type"][rows], rules.bonuses["value"][rows])
    return sums


def _stat_totals(kamis: np.ndarray, bonuses: np.ndarray) -> np.ndarray:
    shifts, boosts = (
        bonuses[:, first : first + len(Stat)].astype(np.int64)
        for first in (BonusType.STAT_HEALTH_SHIFT, BonusType.STAT_HEALTH_BOOST)
    )
    stats = kamis["stats"]
    totals = (1000 + boosts + stats["boost"]) * (shifts + stats["base"] + stats["shift"]) // 1000
    return np.asarray(totals[:, [Stat.VIOLENCE, Stat.HARMONY]].clip(0))


def check_derived(world: World) -> None:
    """The part that a snapshot works out anew, and a life keeps. After `check_stored`."""
    kamis = world.kamis
    if not np.array_equal(kamis["row"], np.arange(len(kamis))):
        raise ValueError("the kamis are not in their rows")
    _check_fields(
        "kamis", kamis, index=(0, MAX_KAMI_INDEX + 1), violence=(0, _STAT_STOP), harmony=(0, _STAT_STOP)
    )
    _within("the total of a kami's stat", _stat_totals(kamis, kamis["bonus"]), 0, _STAT_STOP)
    _check_lists("an account", world.accounts["first_kami"], kamis["next_owned"], kamis["owner"])
    nodes = np.where(kamis["harvest_state"] == HarvestState.ACTIVE, kamis["node"], NONE)
    previous = _check_lists("a node", world.nodes["first_kami"], kamis["next_on_node"], nodes)
    if not np.array_equal(previous[nodes >= 0], kamis["previous_on_node"][nodes >= 0]):
        raise ValueError("the list of a node's kamis is broken")


def _check_lists(what: str, firsts: np.ndarray, links: np.ndarray, belongs_to: np.ndarray) -> np.ndarray:
    """Each kami is once in the list that it belongs to, and in no other. Returns the row before each."""
    following, unseen = (
        links.tolist(),
        {row: head for row, head in enumerate(belongs_to.tolist()) if head >= 0},
    )
    previous = np.full(len(links), NONE)
    for head, row in enumerate(firsts.tolist()):
        before = NONE
        while row != NONE:
            if unseen.pop(row, None) != head:
                raise ValueError(f"the list of {what}'s kamis is broken")
            previous[row], before, row = before, row, following[row]
    if unseen:
        raise ValueError(f"the list of {what}'s kamis is broken")
    return previous


def check_clock(world: World, catalog: Catalog, event_count: int) -> None:
    for name in ("now", "ends_at", "rival_transactions", "entity_nonce"):
        _within(name, getattr(world, name), 0, _TIME_STOP)
    _within("era", world.era, 0, event_count + 1)
    is_last = world.era == event_count and not world.drift["hides"]
    if world.next_era_at and (is_last or world.next_era_at < world.now):
        raise ValueError("its next event is not in its scenario")
    if event_count and catalog.rules.cash_pool == NONE:
        raise ValueError("it has events, but no pool for them to move")


def check_drift(world: World, catalog: Catalog, open_nodes: int, patches: int, happens: np.ndarray) -> None:
    """`happens` says of each kind of change whether the scenario has it at random times."""
    drift = world.drift
    _within("rich_node", world.rich_node, NONE, len(catalog.rules.nodes))
    _within("rich_multiplier", world.rich_multiplier, 0, 2**16)
    _check_fields("drift", drift, patch=(0, patches + 1), rich_yield=(0, 11))
    if drift["hides"] and world.next_era_at:
        _check_fields("drift", drift, slots=(1, MOST_SLOTS + 1), slot=(0, drift["slots"]))
        _check_fields("drift", drift, slot_s=(3600, 2**32), due_at=(world.next_era_at, _TIME_STOP))
        _within("drift.schedule", drift["schedule"], 0, open_nodes)
        _within("drift.due_at", drift["due_at"][DriftKind.SLOT], world.now, world.now + drift["slot_s"] + 1)
        _within("drift.due_at", drift["due_at"][1:][~happens[1:]], 2**60, _TIME_STOP)


def check_players(world: World, catalog: Catalog, hunters: Sequence[bool], *, idle: bool) -> None:
    """The agents' books and the rivals' minds. `hunters` tells the predators among the crowd's groups."""
    rules, minds, agents, kamis = catalog.rules, world.minds, len(world.ledgers), len(world.kamis)
    _within("the number of agents", agents, 1, len(world.accounts) + 1)
    if not np.array_equal(world.ledgers["account"], np.arange(agents)):
        raise ValueError("the agents do not have the first accounts")
    _within("accounts_registered", world.accounts_registered, 1, 2**63 - 1)
    _within("kami_room", world.kami_room, 0, 1)
    _within("scouted_kamis", world.scouted_kamis, 0, kamis + 1)
    if world.dealers_due_at:
        _within("first_dealer", world.first_dealer, agents, len(world.accounts))
        _within("dealers", world.dealers, 1, len(world.accounts) - world.first_dealer + 1)
        _within("dealers_due_at", world.dealers_due_at, 0 if idle else world.now, _TIME_STOP)
    room, kami = (0, len(rules.rooms)), (NONE, kamis)
    _check_fields("agents", world.agents, plan=(0, 1))  # a life is saved between actions
    _check_fields(
        "minds",
        minds,
        account=(agents, len(world.accounts)),
        group=(1, len(hunters)),
        home=room,
        next_home=room,
        first_owned=kami,
        prey=kami,
        killer=kami,
        supplies=(NONE, len(rules.items)),
        pace=(QUICKEST_PACE, SLOWEST_PACE + 0.001),
        intruder=kami,
        later_intruder=kami,
        hunt_pace=(1, 10**6),
        shop_food=(NONE, len(rules.items)),
        reaction_s=(0, 2**31),
        reacts_at=(0, _TIME_STOP),
    )
    _check_fields("minds.chores", minds["chores"], start=(0, 2**15), stop=(0, len(world.chores) + 1))
    _check_fields("chores", world.chores, kami=(0, kamis), room=room, due_at=(0, _TIME_STOP))
    _within("price_drift", world.price_drift, -100, 100)
    scouts = minds[np.array(hunters)[minds["group"]] & (kamis > 0)]
    _check_fields("minds", scouts, first_read=(0, kamis))
    for mind in minds[minds["prey"] != NONE]:
        if mind["killer"] == NONE or world.kamis[mind["killer"]]["owner"] != mind["account"]:
            raise ValueError("a rival hunts with a kami that is not its own")
    _check_fields("wake_ups", world.wake_ups, mind=(0, len(minds)), at=(0 if idle else world.now, _TIME_STOP))
