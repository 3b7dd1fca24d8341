"""The part with which every layout begins. Its kernels are written by hand, for speed."""

from kamigym import transactions as tx
from kamigym.engine.call import Call
from kamigym.jit.compile import inlined, kernel
from kamigym.meter.tariff import Tariff
from kamigym.spaces import features, table
from kamigym.spaces.decoder import decode
from kamigym.spaces.encoder import Values, encode
from kamigym.spaces.mask import Mask, fill_mask
from kamigym.spaces.outlook import update_outlook
from kamigym.spaces.parts import Form, Part
from kamigym.spaces.slots import fill_slots
from kamigym.transactions.base import Verb
from kamigym.world.rules.compiled import Rules
from kamigym.world.state.prefetch import warm_next_mask
from kamigym.world.state.world import World


@kernel
def _decode(world: World, rules: Rules, agent: int, action: int, call: Call) -> bool:
    return decode(world, rules, world.views[agent], agent, action, call)


@inlined
def _show(world: World, rules: Rules, tariff: Tariff, agent: int, observation: Values, mask: Mask) -> None:
    ledger, view = world.ledgers[agent], world.views[agent]
    update_outlook(world, rules, agent)
    fill_mask(world, rules, tariff, ledger, view, mask)
    warm_next_mask(mask)
    encode(world, rules, tariff, ledger, view, observation)


@kernel
def _observe(world: World, rules: Rules, tariff: Tariff, agent: int, observation: Values, mask: Mask) -> None:
    fill_slots(world, rules, world.views[agent], agent, False)
    _show(world, rules, tariff, agent, observation, mask)


@kernel
def _observe_all(
    world: World, rules: Rules, tariff: Tariff, agent: int, observation: Values, mask: Mask
) -> None:
    fill_slots(world, rules, world.views[agent], agent, True)
    _show(world, rules, tariff, agent, observation, mask)


_KEYS: dict[type[tx.Transaction], str] = {
    tx.Wait: "seconds",
    tx.Move: "room",
    tx.StartHarvest: "batch",
    tx.CollectHarvest: "batch",
    tx.StopHarvest: "batch",
    tx.Liquidate: "rival kami",
    tx.UseItem: "kami item",
    tx.UseAccountItem: "item amount",
    tx.LevelUp: "kami",
    tx.UpgradeSkill: "kami skill",
    tx.Buy: "npc item amount",
    tx.Swap: "item item_out amount min_out",
}
_FORMS = {kind.spec.verb.name.lower(): Form(kind, keys.split()) for kind, keys in _KEYS.items()}
_NAMES = [first.split("_")[0] if name == "batch" else name for name, first, *_ in table.ENTRIES]
PART = Part(features.SECTIONS, table.ENTRIES, [Verb[n.upper()] for n in _NAMES], _FORMS, _decode, _observe)
WHOLE_PARTY = PART._replace(observe=_observe_all)
"""The same for a party of any size."""
