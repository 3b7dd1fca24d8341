"""The entity ids of a catalog's rows. Only code that meets a chain or a recording needs them."""

from kamigym.ecs import ids
from kamigym.world.catalog import Catalog
from kamigym.world.clauses import BonusOrigin

ACCOUNT_COUNTER = ids.counter(0, 0, "TOTAL_NUM_ACCOUNTS")


def _registry_id(origin: BonusOrigin) -> int:
    if origin.catalog in ("NODE", "SKILL"):
        anchor = ids.indexed(
            "node.bonus" if origin.catalog == "NODE" else "registry.skill.bonus", origin.entry
        )
    else:
        effects = ids.hashed("item.allo", ids.item_use(origin.entry, origin.catalog))
        anchor = ids.hashed("reward.instance", effects, "BONUS", ids.u32(1))
    return ids.hashed("bonus.registry", anchor, origin.bonus.type)


class Entities:
    def __init__(self, catalog: Catalog) -> None:
        origins = catalog.clauses.bonus_origins
        self.catalog = catalog
        self.bonuses = [_registry_id(origin) for origin in origins]
        self.bonus_rows = {entity: row for row, entity in enumerate(self.bonuses)}
        self.endings = sorted({origin.bonus.ends for origin in origins} - {""})
        self.nodes = {ids.indexed("node", node.index): node.index for node in catalog.ruleset.nodes}
