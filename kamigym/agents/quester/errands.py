"""What the account does itself: quests, drops, crafts, walks and its gas money."""

from kamigym.agents.quester.needs import Kind, Needs
from kamigym.agents.quester.party import wait
from kamigym.agents.quester.shopping import shops_to_visit
from kamigym.agents.quester.sight import Sight, Wishes, slots_of, whole
from kamigym.world.rules.tasks import Task
from kamigym.world.state.offchain import BOARD_SLOTS, ITEM_SLOTS, KAMI_ITEM_SLOTS

_MOVE_STAMINA = 5
_PACING_STAMINA = 60
_ROLLS_WORTH_GAS = 10
_AMPLE_SHARDS = 500
"""The operator's ETH is observed only up to 512 shards."""
_SCANT_SHARDS, _LAST_SHARDS = 100, 20
_DEPOSITS = 100, 10
_PURSE_MUSU = 5000
_CASH_OUT_MUSU = 40_000, 6000
"""What it keeps before it sells half for gas: when gas is no longer ample, and when it is scant."""


def reveal(sight: Sight, needs: Needs) -> Wishes:
    """At once, since a commit lapses within nine minutes."""
    if sight.standing["commits"]:
        yield from (("reveal_drops",), ("reveal_kamis",))


def report(sight: Sight, needs: Needs) -> Wishes:
    """Accept every quest at once, since most count only what is done afterwards."""
    for verb in ("complete_quest", "accept_quest"):
        yield from ((verb, slot) for slot, quest in enumerate(sight.quests) if quest not in sight.repeats)
    yield from (("give", *gift) for gift in needs.gifts)
    if Task.EXECUTE_TRADE in needs.tasks:
        yield from (("execute_trade", slot) for slot in slots_of(sight.units["offers"]["item"]))
    if Task.NAME_KAMI in needs.tasks:
        yield from (("name", slot) for slot in slots_of(sight.present))


def scavenge(sight: Sight, needs: Needs) -> Wishes:
    """Points keep, and can be claimed anywhere. So rolls that a later quest would count are saved for it."""
    for slot, (node, rolls) in enumerate(sight.bars.items()):
        if rolls >= 1:
            served = [w for w in needs.wants if node in w.costs and w.takes_rolls]
            is_saved = any(want.kind != Kind.ITEM for want in served)
            if any(want.is_open for want in served) or (
                not is_saved and (served or rolls >= _ROLLS_WORTH_GAS)
            ):
                yield "scavenge", slot
    for slot, item in enumerate(sight.held):
        if item in sight.almanac.boxes and needs.spare[item]:
            yield "use_held", slot


def _refresh() -> Wishes:
    yield from (("use_account_item", slot) for slot in range(KAMI_ITEM_SLOTS, ITEM_SLOTS))


def craft(sight: Sight, needs: Needs) -> Wishes:
    yield from (("craft", sight.recipes.index(r.index)) for r in needs.crafts if r.index in sight.recipes)


def next_stop(sight: Sight, needs: Needs) -> int | None:
    """The nearest room where an errand waits."""
    return sight.nearest([*needs.rooms, *shops_to_visit(sight, needs)])


def walk(sight: Sight, room: int) -> Wishes:
    """One move, or else a wait: to turn to something else half way would waste the gas."""
    exits, way = whole(sight.units["exits"]["room"]), sight.walks.get(room)
    if way and way.first_room in exits:
        yield "move", exits.index(way.first_room)
        if sight.account["stamina"] < _MOVE_STAMINA:
            yield from _refresh()
    yield from wait(0.1 if sight.is_out else 0.25)


def pace(sight: Sight, needs: Needs) -> Wishes:
    """Step out for a quest that counts moves, with stamina that would go to waste. The walk back follows."""
    if Task.MOVE not in needs.tasks or needs.crafts:
        return
    if sight.account["stamina"] < _PACING_STAMINA - 0.5:
        return
    if needs.urgent_moves or sight.standing["operator_eth"] > _AMPLE_SHARDS:
        for slot, room in enumerate(whole(sight.units["exits"]["room"])):
            if room and sight.walks_back(room):
                yield "move", slot


def refuel(sight: Sight, needs: Needs) -> Wishes:
    """Turn spare MUSU into gas money, through the pool and the portal."""
    yield from (("claim_withdrawal", slot) for slot in range(BOARD_SLOTS["receipts"]))
    shards = sight.standing["operator_eth"]
    if shards < _AMPLE_SHARDS and sight.account["time_left"] > 24:
        if sight.account["shards"] > 3:
            yield ("withdraw_to_operator",)
        elif sight.is_rich and _spare_shards(sight) > _DEPOSITS[0]:
            yield "deposit", _DEPOSITS[0]
        elif sight.musu > _CASH_OUT_MUSU[int(shards < _SCANT_SHARDS)]:
            yield "swap", "half_musu"


def _spare_shards(sight: Sight) -> float:
    """The owner's ETH, less what a first kami may yet cost."""
    is_due = sight.standing["newcomer"] and not sight.size
    return float(sight.standing["owner_eth"] - is_due * sight.standing["vendor_price"])


def invest(sight: Sight, needs: Needs) -> Wishes:
    """Turn the owner's ETH into MUSU for tickets, tools and food, through the portal and the pool."""
    lacks_musu = sight.musu < (sight.ticket_musu if sight.wants_ticket else _PURSE_MUSU)
    if sight.is_rich and lacks_musu and not sight.is_ending:
        yield "swap", "all_shards"
        yield from (("deposit", shards) for shards in _DEPOSITS)


def is_broke(sight: Sight) -> bool:
    """What is left is kept for stopping the harvests, and for staying above the session floor."""
    return bool(sight.standing["operator_eth"] < _LAST_SHARDS or sight.account["runway"] < 3)
