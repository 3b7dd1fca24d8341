"""Entity ids: Keccak-256 of a label and a key, packed without padding."""

import functools

from Crypto.Hash import keccak as _keccak

MAX_KAMI_INDEX = 22_222
# The contracts cannot list these catalogs, so their indices are probed.
ROOM_INDICES = range(1, 256)
QUEST_INDICES = range(1, 11_001)


def keccak(data: bytes) -> bytes:
    return _keccak.new(digest_bits=256, data=data).digest()


@functools.lru_cache(maxsize=1 << 17)
def hashed(*parts: str | bytes | int) -> int:
    """Text is packed as UTF-8, an integer as 32 bytes, and bytes as they are."""
    packed = b"".join(
        part.encode() if isinstance(part, str) else part.to_bytes(32) if isinstance(part, int) else part
        for part in parts
    )
    return int.from_bytes(keccak(packed))


GACHA = hashed("gacha.id")
VENDOR = hashed("newbie.vendor")
LISTING_INDEX = hashed("kami.market.listing.index")


def u32(index: int) -> bytes:
    return index.to_bytes(4)


@functools.lru_cache(maxsize=1 << 16)
def indexed(label: str, index: int) -> int:
    """The id of a catalog entry or an anchor, such as `indexed("room", 13)`."""
    return hashed(label, u32(index))


def kami(index: int) -> int:
    return indexed("kami.id", index)


def harvest(kami_id: int) -> int:
    return hashed("harvest", kami_id)


def inventory(holder: int, item: int) -> int:
    return hashed("inventory.instance", holder, u32(item))


def counter(holder: int, index: int, name: str) -> int:
    return hashed("is.data", holder, u32(index), name)


def flag(holder: int, name: str) -> int:
    return hashed("has.flag", holder, name)


def item_use(item: int, case: str) -> int:
    """What an item's conditions and effects hang from. `case` is USE or EQUIP."""
    return hashed("reference.instance", case, indexed("item.usecase", item))


def listing(npc: int, item: int) -> int:
    return hashed("listing", u32(npc), u32(item))


def pool(low_item: int, high_item: int) -> int:
    return hashed("amm.pool", u32(low_item), u32(high_item))


def pool_share(pool_id: int, holder: int) -> int:
    return hashed("amm.pool.share", pool_id, holder)


def scavenge_points(node: int, account: int) -> int:
    return hashed("scavenge.instance", "NODE", u32(node), account)


def quest_instance(quest: int, account: int) -> int:
    return hashed("quest.instance", u32(quest), account)


def objective_start(instance: int, logic: str, counter_name: str, index: int) -> int:
    return hashed("quest.objective.snapshot", instance, logic, counter_name, u32(index))


def scavenge_bar(node: int) -> int:
    return hashed("registry.scavenge", "NODE", u32(node))


def goal_tier(goal: int, cutoff: int) -> int:
    return hashed("reference.instance", "goal.tier", cutoff, indexed("goal.tier", goal))


def effect(anchor: int, kind: str, index: int) -> int:
    return hashed("reward.instance", anchor, kind, u32(index))


def soulbond(kami_id: int) -> int:
    """The one id that is hashed from the padded ABI encoding."""
    return hashed(kami_id, 64, len("SOULBOUND"), b"SOULBOUND".ljust(32, b"\0"))


def equipment(kami_id: int, slot: str) -> int:
    return hashed("equipment.instance", kami_id, slot)


def bonus_ending(ending: str, holder: int) -> int:
    return hashed("bonus.ending.type", ending, holder)


@functools.cache
def _indices_by_id(highest: int) -> tuple[dict[int, int], dict[int, int]]:
    kamis = {kami(index): index for index in range(1, highest + 1)}
    return kamis, {harvest(kami_id): index for kami_id, index in kamis.items()}


def kami_index(entity: int, *, of_harvest: bool = False) -> int | None:
    """The kami whose id, or whose harvest's id, is `entity`."""
    for highest in (512, MAX_KAMI_INDEX):  # small worlds need not hash every kami
        index = _indices_by_id(highest)[of_harvest].get(entity)
        if index is not None:
            return index
    return None
