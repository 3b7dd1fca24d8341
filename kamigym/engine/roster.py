"""Making kamis, and who owns them."""

from kamigym.engine.naming import name_at_birth
from kamigym.engine.refusals import Refusal
from kamigym.engine.stats import refresh
from kamigym.jit.compile import kernel
from kamigym.world.rules.codes import NONE, Stat, State
from kamigym.world.rules.compiled import Rules
from kamigym.world.rules.ruleset import TRAIT_KINDS
from kamigym.world.state.core_rows import Kami
from kamigym.world.state.world import World

TRAIT_ROW_BITS = 12
KINDS = len(TRAIT_KINDS)
_BASE_STATS = (50, 10, 10, 10, 0)  # in the order of `Stat`
_HAND, _BODY = TRAIT_KINDS.index("hand"), TRAIT_KINDS.index("body")


@kernel
def create_kami(world: World, rules: Rules, kami: Kami, trait_rows: int) -> None:
    """In a blank row that has its index. `trait_rows` packs five rows, of `TRAIT_ROW_BITS` each."""
    for stat in range(len(_BASE_STATS)):
        kami.stats[stat].base = _BASE_STATS[stat]
    for kind in range(KINDS):
        trait = rules.traits[(trait_rows >> (TRAIT_ROW_BITS * kind)) & (2**TRAIT_ROW_BITS - 1)]
        kami.traits[kind] = trait.index
        for stat in range(len(_BASE_STATS)):
            kami.stats[stat].base += trait.stats[stat]
        if kind == _HAND:
            kami.hand = trait.affinity
        elif kind == _BODY:
            kami.body = trait.affinity
    kami.stats[Stat.SLOTS].current = kami.stats[Stat.SLOTS].base
    kami.state, kami.level, kami.skill_points = State.RESTING, 1, 1
    kami.health = kami.stats[Stat.HEALTH].base
    name_at_birth(world, kami)


@kernel
def find_kami(world: World, index: int) -> int:
    """The row with this index, which in a drawn world is the one before it."""
    if 0 < index <= len(world.kamis) and world.kamis[index - 1].index == index:
        return index - 1
    for row in range(len(world.kamis)):
        if world.kamis[row].index == index:
            return row
    return NONE


@kernel
def join_owner(world: World, kami: Kami) -> None:
    """Insert the kami into its owner's list, which is in the order of kami indices."""
    account = world.accounts[kami.owner]
    if account.first_kami == NONE or world.kamis[account.first_kami].index > kami.index:
        kami.next_owned, account.first_kami = account.first_kami, kami.row
        return
    previous = world.kamis[account.first_kami]
    while previous.next_owned != NONE and world.kamis[previous.next_owned].index < kami.index:
        previous = world.kamis[previous.next_owned]
    kami.next_owned, previous.next_owned = previous.next_owned, kami.row


@kernel
def _leave_owner(world: World, kami: Kami) -> None:
    account = world.accounts[kami.owner]
    if account.first_kami == kami.row:
        account.first_kami = kami.next_owned
        return
    previous = world.kamis[account.first_kami]
    while previous.next_owned != kami.row:
        previous = world.kamis[previous.next_owned]
    previous.next_owned = kami.next_owned


@kernel
def hand_over(world: World, rules: Rules, kami: Kami, owner: int) -> None:
    """Of a kami that does not harvest. Either owner may be one that has no row."""
    if kami.owner >= 0:
        _leave_owner(world, kami)
    kami.owner, kami.next_owned = owner, NONE
    if owner >= 0:
        join_owner(world, kami)
        world.scouted_kamis = 0  # or a kami from the gacha or the vendor would be safe from predators
    refresh(world, rules, kami)


@kernel
def check_unbound(world: World, kami: Kami) -> int:
    return Refusal.SOULBOUND if world.now < world.kami_extras[kami.row].bound_until else Refusal.OK
