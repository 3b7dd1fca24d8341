"""The account that calls a tool, and its world."""

import functools
from dataclasses import dataclass, field
from typing import Any

from kamigym.envs.player import Player
from kamigym.text.game_tools import Submit
from kamigym.text.reference import Reference, reference_of
from kamigym.transactions.account import BLOCK_S
from kamigym.world.state.world import World


@dataclass
class Keyring:
    """Outside a live chain no real key exists, so this is all that making an operator changes."""

    has_operator: bool = False


@dataclass
class Caller:
    """It lasts for one call."""

    player: Player
    submit: Submit
    pushes_facts: bool = False
    tool_names: frozenset[str] | None = None
    keyring: Keyring = field(default_factory=Keyring)

    @property
    def world(self) -> World:
        """Ask again after a transaction: a chain's mirror may have made a new one."""
        return self.player.world

    @property
    def account(self) -> Any:
        return self.world.accounts[self.player.row]

    @property
    def hides(self) -> bool:
        """Whether it may see only its own room, and the published rules."""
        return bool(self.world.drift["hides"])

    @functools.cached_property
    def reference(self) -> Reference:
        return reference_of(self.player.published, self.tool_names)

    @property
    def block(self) -> int:
        """The number of the latest block."""
        return int(self.world.block_offset + self.world.now // BLOCK_S) - 1
