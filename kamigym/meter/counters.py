"""What an agent has done and suffered in an episode. Unlike features, these are not clipped."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from kamigym.engine.vitals import project
from kamigym.jit.compile import entry
from kamigym.jit.store import Block
from kamigym.transactions.base import Transaction, Verb
from kamigym.world.rules.codes import NONE, State
from kamigym.world.rules.compiled import as_rules
from kamigym.world.state.world import World, as_world


@entry
def unclaimed_bounty(world_block: Block, rules_at: int, account: int) -> int:
    world = as_world(world_block)
    rules, bounty = as_rules(rules_at + world.rules_offset), 0
    row = world.accounts[account].first_kami
    while row != NONE:
        bounty += project(rules, world.kamis[row], world.now)[1]
        row = world.kamis[row].next_owned
    return bounty


def counters_of(
    agents: np.ndarray, by_verb: np.ndarray, bounties: Sequence[int], shape: tuple[int, ...]
) -> dict[str, Any]:
    """From rows of a world's tables. Each is an array of this shape, or a number if the shape is empty."""

    def shaped(values: Any) -> Any:
        array = np.array(values, np.int64).reshape(shape)
        return array if shape else int(array)

    return {
        "decisions": shaped(agents["decisions"]),
        "kills": shaped(by_verb[:, Verb.LIQUIDATE]),
        "deaths": shaped(agents["deaths"]),
        "unclaimed_bounty": shaped(bounties),
        "reverts": shaped(agents["reverts"]),
        "transactions": {verb.name.lower(): shaped(by_verb[:, verb]) for verb in Verb if verb != Verb.WAIT},
    }


def count_transaction(world: World, agent: int, transaction: Transaction) -> None:
    """One that has succeeded on a chain."""
    world.transaction_counts[agent, transaction.spec.verb] += 1


class ChainCounter:
    """Keeps one agent's counters on a chain, whose transactions the engine does not run."""

    def __init__(self, world: World, agent: int = 0) -> None:
        self._agent = agent
        self._dead = self._dead_in(world)

    def _dead_in(self, world: World) -> set[int]:
        kamis = world.kamis
        return set(kamis["index"][(kamis["owner"] == self._agent) & (kamis["state"] == State.DEAD)].tolist())

    def count_step(self, world: World, status: str) -> None:
        counters, was_dead, self._dead = world.agents[self._agent], self._dead, self._dead_in(world)
        counters["deaths"] += len(self._dead - was_dead)
        counters["reverts"] += status == "reverted"
