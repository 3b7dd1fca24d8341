"""What items do."""

from kamigym.engine.accounts import max_stamina
from kamigym.engine.bonuses import attach, expire
from kamigym.engine.inventory import credit
from kamigym.engine.stats import grant
from kamigym.jit.compile import kernel
from kamigym.world.codes import Change, Ending
from kamigym.world.layout import Kami
from kamigym.world.rules import Rules, Span
from kamigym.world.state import World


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
            credit(world, kami.owner, effect.index, effect.value)
        elif effect.change == Change.BONUS:
            attach(world, rules, kami, effect.bonuses)
        elif effect.change == Change.CLEAR_BONUS:
            expire(world, rules, kami, ~Ending.UPON_UNEQUIP)
        elif effect.change == Change.COOLDOWN:
            kami.ready_at = max(kami.ready_at, world.now) + effect.value
        elif effect.change == Change.KAMI_COUNTER:
            world.kami_counters[kami.row, effect.index] += effect.value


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
            credit(world, row, effect.index, effect.value * times)
        elif effect.change == Change.ROOM:
            account.room = effect.index
