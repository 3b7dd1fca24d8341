"""The meter for Python callers: on a chain, a step is not one compiled call."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from kamigym.engine.dispatch import Calls
from kamigym.engine.refusals import REFUSALS, Refusal
from kamigym.jit.compile import entry
from kamigym.jit.store import Block
from kamigym.meter import ledger
from kamigym.meter.tariff import (
    Tariff,
    as_tariff,
    check_sendable,
    gas_limit,
    gas_used,
    owner_signs,
    pays_operator,
)
from kamigym.world.rules.compiled import Rules, as_rules
from kamigym.world.scenarios.values import MAX_ETH
from kamigym.world.state.world import World, as_world


class Quote(NamedTuple):
    unsendable: Refusal
    gas_limit: int
    gas_used: int
    by_owner: bool
    pays_operator: bool


@entry
def _quote(
    world_block: Block, rules_block: Block, tariff_block: Block, calls: Calls
) -> tuple[int, int, int, bool, bool]:
    world, tariff, call = as_world(world_block), as_tariff(tariff_block), calls[0]
    own = world.ledgers[call.account]
    return (
        check_sendable(world, as_rules(rules_block), tariff, own, call),
        gas_limit(world, tariff, call),
        gas_used(world, tariff, call),
        owner_signs(world, tariff, own, call),
        pays_operator(world, call),
    )


def quote(world: World, rules: Rules, tariff: Tariff, calls: np.ndarray) -> Quote:
    """Ask before the call runs."""
    unsendable, *others = _quote(world.block, rules.block, tariff.block, calls)
    return Quote._make([REFUSALS[unsendable], *others])


@entry
def _read(world_block: Block, rules_block: Block, agent: int, opening: bool) -> None:
    world, rules = as_world(world_block), as_rules(rules_block)
    if opening:
        ledger.open_books(world, rules, agent)
    else:
        ledger.read_holdings(world, rules, world.ledgers[agent])
        ledger.read_quests(world, agent)


def open_books(world: World, rules: Rules) -> None:
    for agent in range(len(world.ledgers)):
        _read(world.block, rules.block, agent, True)


def read_holdings(world: World, rules: Rules, agent: int = 0) -> None:
    _read(world.block, rules.block, agent, False)


@entry
def _bill_rent(world_block: Block, tariff_block: Block) -> None:
    world = as_world(world_block)
    for own in world.ledgers:
        ledger.bill_rent(world, as_tariff(tariff_block), own)


def bill_step(world: World, tariff: Tariff, agents: Iterable[int] = (0,)) -> None:
    """Everybody's rent up to now, and a decision of each of `agents`."""
    _bill_rent(world.block, tariff.block)
    for agent in agents:
        bill_inference(world, agent, tariff.inference_wei_per_step)
        world.agents[agent]["decisions"] += 1


def bill_inference(world: World, agent: int, wei: int) -> None:
    """A bill stops growing where it is beyond any wallet that the ledger can hold."""
    ledger = world.ledgers[agent]
    ledger["inference"] = min(int(ledger["inference"]) + wei, MAX_ETH * 10**18)
