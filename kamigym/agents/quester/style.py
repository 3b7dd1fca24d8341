"""The quester's settings."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Style:
    lookahead: int = 12
    """How many quests beyond an open one are planned for."""
    unlock_power: float = 0.3
    """A quest weighs (1 + the quests that it leads to) to this power."""
    move_h: float = 0.15
    """What a move costs, in hours of harvest."""
    safe_health: float = 0.25
    """Stop here even on a quiet node, since a predator can walk in at any time."""
    safe_health_in_herd: float = 0.5
    """The same for a party too large to be fed, which a predator can take one by one."""
    safety_margin: float = 0.05
    """Stay this far above what the rivals on the node could kill."""
    stop_all_within_h: float = 2
    """When one kami must stop, take all along if they have on average less than this left."""
    party: int = 3
    """Save for gacha tickets until the party is this large. Gas does not last for more."""
    ticket_musu: float = 40_000
    """The most that it pays for a ticket."""
    fed_party: int = 4
    """A party up to this size eats in place of resting. For a larger one, gas is scarcer than time."""
    pantry: int = 3000
    """The health that it likes to carry as food, for each kami."""
    skill_columns: tuple[int, ...] = (8,) * 5 + (11,) * 5 + (7,) * 5 + (8,) * 6 + (9,) * 5 + (7,) * 15
    """The column for each point: intensity, bounty, health, more intensity, power and more health."""
    rich_shards: int = 1000
    """With more ETH than this it buys and feeds all the kamis it can, except under the first ruleset."""
