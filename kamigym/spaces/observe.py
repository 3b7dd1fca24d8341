"""One agent's look at a world: its slots, its observation and its mask."""

from kamigym.jit.compile import kernel
from kamigym.meter.tariff import Tariff
from kamigym.spaces.encoder import Values, encode
from kamigym.spaces.mask import Mask, fill_mask
from kamigym.spaces.outlook import update_outlook
from kamigym.spaces.slots import fill_slots
from kamigym.world.rules import Rules
from kamigym.world.state import World


@kernel
def observe(world: World, rules: Rules, tariff: Tariff, agent: int, values: Values, mask: Mask) -> None:
    ledger, view = world.ledgers[agent], world.views[agent]
    fill_slots(world, rules, view, ledger.account)
    update_outlook(world, rules, view, ledger.account)
    fill_mask(world, rules, tariff, ledger, view, mask)
    encode(world, rules, tariff, ledger, view, values)
