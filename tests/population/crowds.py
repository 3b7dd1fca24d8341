"""Small crowds, and a record of what they send."""

from kamigym import transactions as tx
from kamigym.envs.recent_actions import logged
from tests.support import make, world_of

HOUR_S = 3600


def crowd(*rivals, seed=0, party=None, keywords=None, **sections):
    scenario = {"ruleset": "2026-10", "party": party or {"kamis": 0}, "rivals": rivals, **sections}
    return make(seed, scenario=scenario, horizon_days=None, **(keywords or {}))


def watch(env, hours, kind=tx.Transaction):
    """Wait, and return the rivals' actions of this kind."""
    env._batch.log_rivals(4096)
    actions = []
    for _ in range(hours):
        world_of(env).rival_transactions = 0
        env.submit(tx.Wait(HOUR_S))
        actions += logged(world_of(env), env._batch.setup.catalog)
    return [action for action in actions if isinstance(action.transaction, kind)]


def kamis_of(transaction):
    return list(transaction.kamis) if hasattr(transaction, "kamis") else [transaction.kami]


def holding(env, item, account):
    return max(0, int(world_of(env).inventory[account, env._batch.setup.catalog.item_rows[item]]))
