"""Reads of items, and of the pools that swap them."""

from kamigym.ecs import ids
from kamigym.engine.figures import swap_pays
from kamigym.engine.harvest import BASIS_POINTS
from kamigym.engine.pools import MAX_POOL_AMOUNT
from kamigym.engine.refusals import Refusal
from kamigym.text.kami_harness.caller import Caller
from kamigym.text.kami_harness.declaration import Failure, Json
from kamigym.text.kami_harness.lens.answers import Limit, paged
from kamigym.text.kami_harness.lens.scope import Lens


def _item(lens: Lens, index: int) -> Json:
    entry = lens.item_entry(index)
    return entry | {
        "description": entry.get("description", ""),
        "for": lens.item(index).target,
        "rarity": None,
    }


def _pools(lens: Lens) -> list[Json]:
    pools = []
    for pool, state in zip(lens.catalog.ruleset.pools, lens.world.pools, strict=True):
        first, second = reserves = state["reserves"].tolist()
        shown = {"id": hex(ids.pool(*pool.items)), "items": [*pool.items], "reserves": reserves}
        shown |= {"feeBps": pool.fee_bps, "lpSupply": int(state["shares"]), "startTime": None}
        if pool.disabled:
            shown["disabled"] = True
        if first > 0 and second > 0:
            shown["impliedRate"] = {"item0PerItem1": first / second, "item1PerItem0": second / first}
        pools.append(shown)
    return pools


def lens_item(caller: Caller, item_index: int) -> Json:
    """An item, and the pools that swap it. `impliedRate` is before the fee and the price impact."""
    lens = Lens(caller)
    pools = [pool for pool in _pools(lens) if item_index in pool["items"]]
    return lens.answer(_item(lens, item_index) | {"pools": pools})


def lens_items(caller: Caller, offset: int = 0, limit: Limit = 100) -> Json:
    """Every item, and every pool."""
    lens = Lens(caller)
    items = paged("items", sorted(lens.words.items), lambda index: _item(lens, index), offset, limit)
    return lens.answer(items | {"pools": _pools(lens)})


def _refused(why: str) -> Failure:
    return Failure(f"validation failed; no transaction sent: {why}")


def _find_pool(lens: Lens, item_in: int, item_out: int) -> int:
    pools = lens.catalog.ruleset.pools
    for row, pool in enumerate(pools):
        if sorted(pool.items) == sorted((item_in, item_out)) and lens.world.pools[row]["reserves"].min() > 0:
            if pool.disabled:
                raise _refused(f"the pool is closed ({Refusal.DISABLED.text})")
            return row
    pairs = "; ".join(" and ".join(map(lens.words.item, pool.items)) for pool in pools) or "none"
    raise _refused(f"no pool with liquidity swaps item {item_in} for item {item_out}. The pools: {pairs}")


def pool_swap_quote(
    caller: Caller, item_in: int, item_out: int, amount_in: int, slippage_bps: int = 100
) -> Json:
    """What a pool pays for amount_in now, after its fee. min_amount_out is slippage_bps under that."""
    if not 0 < amount_in <= MAX_POOL_AMOUNT:
        raise _refused(f"amount_in must be from 1 to {MAX_POOL_AMOUNT}")
    if slippage_bps > BASIS_POINTS:
        raise _refused(f"slippage_bps must be from 0 to {BASIS_POINTS}")
    lens = Lens(caller)
    row = _find_pool(lens, item_in, item_out)
    pool, reserves = lens.catalog.ruleset.pools[row], lens.world.pools[row]["reserves"].tolist()
    side = pool.items.index(item_in)
    amount_out = swap_pays(*lens.blocks, row, side, amount_in)
    if not amount_out:
        price = f"One {lens.words.item(item_out)} costs over {reserves[side] // reserves[1 - side]}"
        raise _refused(f"{lens.words.lots([(item_in, amount_in)])} would buy nothing. {price}")
    spot, effective = reserves[1 - side] / reserves[side], amount_out / amount_in
    return {
        "pool_id": hex(ids.pool(*pool.items)),
        **{"item_in": lens.item(item_in).name, "item_in_index": item_in},
        **{"item_out": lens.item(item_out).name, "item_out_index": item_out},
        **{"amount_in": amount_in, "amount_out": amount_out},
        "min_amount_out": amount_out * (BASIS_POINTS - slippage_bps) // BASIS_POINTS,
        **{"slippage_bps": slippage_bps, "fee_bps": pool.fee_bps},
        **{"reserve_in": reserves[side], "reserve_out": reserves[1 - side]},
        **{"spot_rate": round(spot, 8), "effective_rate": round(effective, 8)},
        "price_impact_pct": round(max(0.0, 100 * (1 - effective / spot)), 4),
    }
