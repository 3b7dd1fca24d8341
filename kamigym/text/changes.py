"""What a transaction has changed for its sender, and what it has left to do."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from kamigym.engine.commits import REVEAL_BLOCKS
from kamigym.envs.player import Player
from kamigym.transactions.account import BLOCK_S
from kamigym.world.rules.codes import State
from kamigym.world.state.core_rows import from_words
from kamigym.world.state.full_rows import CommitKind

REVEALERS = {
    CommitKind.ITEM_DROPTABLE_COMMIT: "droptable_reveal",
    CommitKind.GACHA_COMMIT: "gacha_reveal",
    CommitKind.KAMI_SACRIFICE_COMMIT: "sacrifice_reveal",
}

_KAMI_FIELDS = "state", "level", "skill_points", "health"


class DueCommit(NamedTuple):
    id: int
    tool: str
    """That reveals it."""
    left_s: int


def _own(player: Player, table: str, holder: str) -> dict[int, Any]:
    rows = getattr(player.world, table)
    return {
        from_words(row["id"]): row for row in rows[player.world.in_use(table) & (rows[holder] == player.row)]
    }


@dataclass(frozen=True)
class Holdings:
    items: dict[int, int]
    kamis: dict[int, tuple[int, ...]]
    """By index, the fields of `_KAMI_FIELDS`."""
    commits: dict[int, Any]
    trades: dict[int, Any]
    receipts: dict[int, Any]
    gas_wei: int
    wallets_wei: int

    @classmethod
    def of(cls, player: Player) -> Self:
        world, statement = player.world, player.statement()
        rows = np.flatnonzero(world.kamis["owner"] == player.row)
        indices, *columns = (world.kamis[name][rows].tolist() for name in ("index", *_KAMI_FIELDS))
        return cls(
            dict(zip(player.catalog.item_rows, world.inventory[player.row].clip(0).tolist(), strict=True)),
            dict(zip(indices, zip(*columns, strict=True), strict=True)),
            _own(player, "commits", "holder"),
            _own(player, "trades", "maker"),
            _own(player, "receipts", "holder"),
            statement.gas_wei,
            statement.spendable_wei + statement.inference_wei + statement.rent_wei,
        )


class OwnChanges:
    def __init__(self, player: Player, before: Holdings) -> None:
        after, world = Holdings.of(player), player.world
        self.gas_wei = after.gas_wei - before.gas_wei
        self.received_wei = after.wallets_wei - before.wallets_wei + self.gas_wei
        self.items = {
            item: change
            for item, amount in after.items.items()
            if (change := amount - before.items.get(item, 0))
        }
        self.kamis = {
            index: _kami_change(before.kamis.get(index), after.kamis.get(index))
            for index in sorted(before.kamis | after.kamis)
            if before.kamis.get(index) != after.kamis.get(index)
        }
        next_block = int(world.block_offset + world.now // BLOCK_S)
        self.commits = [
            DueCommit(
                entity, REVEALERS[row["kind"]], (int(row["block"]) + REVEAL_BLOCKS - next_block) * BLOCK_S
            )
            for entity, row in after.commits.items()
            if entity not in before.commits
        ]
        self.trades = [entity for entity in after.trades if entity not in before.trades]
        self.receipts_due_s = {
            entity: int(row["due_at"]) - player.now
            for entity, row in after.receipts.items()
            if entity not in before.receipts
        }


def _kami_change(before: tuple[int, ...] | None, after: tuple[int, ...] | None) -> str:
    """The first that there is. A transaction that touches a kami brings its health up to date."""
    if before is None or after is None:
        return "is now yours" if after else "is no longer yours"
    state, level, points, health = after
    changes = (
        f"is now {State(state).name.lower()}",
        f"is now level {level}",
        f"now has {points} skill points",
        f"now has {health} health",
    )
    return next(change for change, old, new in zip(changes, before, after, strict=True) if old != new)
