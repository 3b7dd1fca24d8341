"""What items and rewards do."""

from kamigym.engine.accounts import max_stamina
from kamigym.engine.bonuses import attach, expire
from kamigym.engine.commits import add_commit, check_room_for, fresh_id
from kamigym.engine.inventory import credit
from kamigym.engine.marks import has_progress, raise_mark
from kamigym.engine.refusals import Refusal
from kamigym.engine.stats import grant
from kamigym.jit.compile import kernel
from kamigym.jit.keccak import new_word
from kamigym.jit.wide import never_inline
from kamigym.world.rules.codes import ABSENT, BonusEnding, Change
from kamigym.world.rules.compiled import Effect, Rules, Span
from kamigym.world.state.core_rows import Kami
from kamigym.world.state.full_rows import CommitKind
from kamigym.world.state.world import World


@kernel
def affect_kami(world: World, rules: Rules, kami: Kami, effects: Span) -> None:
    for row in range(effects.start, effects.stop):
        effect = rules.effects[row]
        if effect.change == Change.STAT:
            grant(world, rules, kami, effect.index, effect.shift, effect.boost, effect.value)
        elif effect.change == Change.STATE:
            kami.state = effect.index
        elif effect.change == Change.XP:
            kami.xp += effect.value
        elif effect.change == Change.ITEM:
            credit(world, rules, kami.owner, effect.index, effect.value)
        elif effect.change == Change.BONUS:
            attach(world, rules, kami, effect.bonuses)
        elif effect.change == Change.CLEAR_BONUS:
            expire(world, rules, kami, ~BonusEnding.UPON_UNEQUIP)
        elif effect.change == Change.COOLDOWN:
            kami.ready_at = max(kami.ready_at, world.now) + effect.value
        elif effect.change == Change.KAMI_COUNTER:
            world.kami_counters[kami.row, effect.index] += effect.value


@kernel
def check_effects_between(world: World, rules: Rules, start: int, stop: int) -> int:
    """Whether the world has rows for the commits that these effects on an account make."""
    commits = 0
    for row in range(start, stop):
        commits += rules.effects[row].change == Change.DROPS
    return check_room_for(world, commits) if commits else Refusal.OK


@kernel
def check_effects(world: World, rules: Rules, effects: Span) -> int:
    return check_effects_between(world, rules, effects.start, effects.stop)


@kernel
def _reward(world: World, row: int, effect: Effect, amount: int) -> None:
    never_inline()
    if effect.change == Change.XP:
        world.accounts[row].xp += amount
    elif effect.change == Change.MARK:
        raise_mark(world, row, effect.index, amount)
    elif effect.change == Change.FLAG and has_progress(world, row):
        world.marks[row, effect.index] = 1 if amount > 0 else ABSENT
    elif effect.change == Change.DROPS:
        entity = new_word()
        fresh_id(world, entity)
        add_commit(world, CommitKind.ITEM_DROPTABLE_COMMIT, row, entity, effect.index, amount)


@kernel
def affect_account(world: World, rules: Rules, row: int, effects: Span, times: int) -> None:
    account = world.accounts[row]
    for effect_row in range(effects.start, effects.stop):
        effect = rules.effects[effect_row]
        if effect.change == Change.STAMINA:
            account.stamina_shift += effect.shift * times
            account.stamina_boost += effect.boost * times
            stamina = account.stamina + effect.value * times
            account.stamina = (
                min(max(stamina, 0), max_stamina(account)) if stamina > account.stamina else stamina
            )
        elif effect.change == Change.ITEM:
            credit(world, rules, row, effect.index, effect.value * times)
        elif effect.change == Change.ROOM:
            account.room = effect.index
        else:
            _reward(world, row, effect, effect.value * times)
