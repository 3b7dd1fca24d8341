"""The entity ids of a catalog's rows. Only code that meets a chain or a recording needs them."""

from kamigym.ecs import ids
from kamigym.ecs.cells import Described
from kamigym.world.rules.catalog import Catalog
from kamigym.world.rules.clauses import BonusOrigin, Origin
from kamigym.world.rules.ruleset import SACRIFICE_TABLES

ACCOUNT_COUNTER = ids.counter(0, 0, "TOTAL_NUM_ACCOUNTS")
UNKNOWN_SLOT = "Unknown"
"""Where a devnet keeps the bonuses of a snapshot that no entry of its ruleset accounts for."""


def _registry_id(origin: BonusOrigin) -> int:
    if origin.catalog in ("NODE", "SKILL"):
        anchor = ids.indexed(
            "node.bonus" if origin.catalog == "NODE" else "registry.skill.bonus", origin.entry
        )
    else:
        effects = ids.hashed("item.allo", ids.item_use(origin.entry, origin.catalog))
        anchor = ids.effect(effects, "BONUS", 1)
    return ids.hashed("bonus.registry", anchor, origin.bonus.type)


def _drop_table_id(origin: Origin, index: int) -> int:
    catalog, entry, cutoff = origin
    if catalog == "SACRIFICE":
        return ids.hashed(f"droptable.sacrifice.{SACRIFICE_TABLES[entry]}")
    anchors = {
        "ITEM": ids.hashed("item.allo", ids.item_use(entry, "USE")),
        "NODE": ids.hashed("scavenge.reward", ids.scavenge_bar(entry)),
        "QUEST": ids.indexed("registry.quest.reward", entry),
        "GOAL": ids.hashed("goal.reward", ids.goal_tier(entry, cutoff)),
    }
    return ids.effect(anchors[catalog], "ITEM_DROPTABLE", index)


def describe_inventory(label: str, holder: int, item: int, amount: int) -> Described:
    values = {"type.entity": "INVENTORY", "index.item": item, "id.inventory.owns": holder, "value": amount}
    yield f"{label}'s item {item}", ids.inventory(holder, item), values


class Entities:
    def __init__(self, catalog: Catalog) -> None:
        origins = catalog.clauses.bonus_origins
        self.catalog = catalog
        self.bonuses = [_registry_id(origin) for origin in origins]
        self.bonus_rows = {entity: row for row, entity in enumerate(self.bonuses)}
        self.drop_tables = [_drop_table_id(*origin) for origin in catalog.clauses.drop_origins]
        self.drop_table_rows = {entity: row for row, entity in enumerate(self.drop_tables)}
        ruleset = catalog.ruleset
        given = [origin.bonus for origin in origins] + [
            bonus for node in ruleset.nodes for bonus in node.bonuses
        ]
        for item in ruleset.items:  # also those that the engine has no model of
            effects = () if item.type == "EQUIPMENT" else item.effects
            given += [bonus for effect in effects for bonus in effect.bonuses]
        self.endings = sorted({bonus.ends or "TIMED" * bool(bonus.duration_s) for bonus in given} - {""})
        self.bonus_types = catalog.rules.bonuses["type"].tolist()
        self.rooms = {room.index for room in ruleset.rooms}
        self.bonus_names = catalog.clauses.bonus_names()
        worn = (item.target for item in catalog.ruleset.items if item.type == "EQUIPMENT")
        self.slots = sorted({UNKNOWN_SLOT, *worn} - {""})
        self.nodes = {ids.indexed("node", node.index): node.index for node in catalog.ruleset.nodes}
