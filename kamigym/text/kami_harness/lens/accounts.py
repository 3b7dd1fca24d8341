"""Reads of accounts: who and where they are, what they hold, and what they have in the portal."""

import numpy as np

from kamigym.engine.figures import stamina_of
from kamigym.text.kami_harness.caller import Caller
from kamigym.text.kami_harness.declaration import Json, OwnIndex
from kamigym.text.kami_harness.lens.answers import Limit, fitting, paged, unavailable
from kamigym.text.kami_harness.lens.scope import Lens
from kamigym.units import SHARD_WEI
from kamigym.world.state.core_rows import from_words

_FACTIONS = "agency", "mina", "nursery"


def _address(number: int) -> str:
    return f"0x{number:040x}"


def lens_account(
    caller: Caller, account_key: str = "", prose: bool = False, offset: int = 0, limit: Limit = 50
) -> Json:
    """An account, by index or name (empty: yours): addresses, room, MUSU, stamina, reputation and kamis.
    No biographies are kept, so `prose` adds nothing."""
    lens, row = Lens.on_account(caller, account_key)
    world, account = lens.world, lens.world.accounts[row]
    marks = lens.rules.reputation_marks
    points = world.marks[row, marks].clip(0).tolist() if row < len(world.marks) else [None] * len(marks)
    return lens.answer(
        {
            "id": hex(lens.entity_of(row)),
            **lens.account_ref(row),
            "ownerAddress": _address(lens.entity_of(row)),
            "operatorAddress": _address(from_words(account["operator"])),
            "roomIndex": int(account["room"]),
            **lens.pushed_room(int(account["room"])),
            "musu": max(0, int(world.inventory[row, lens.rules.musu])),
            "stamina": dict(zip(("current", "total"), stamina_of(*lens.blocks, row), strict=True)),
            "reputation": dict(zip(_FACTIONS, points, strict=True)),
            **paged("kamis", lens.kamis_of(row), lens.kami_with_state, offset, limit),
        }
    )


def lens_inventory(caller: Caller, account_key: str = "", offset: int = 0, limit: Limit = 100) -> Json:
    """The items that an account holds, by its index or name (empty: yours)."""
    lens, row = Lens.on_account(caller, account_key)
    amounts = lens.world.inventory[row].tolist()
    held = sorted(pair for pair in zip(lens.catalog.item_rows, amounts, strict=True) if pair[1] > 0)
    items = paged(
        "items", held, lambda lot: {"balance": lot[1], "item": lens.item_entry(lot[0])}, offset, limit
    )
    return lens.answer({"account": lens.account_ref(row)} | items)


def _receipt(lens: Lens, row: int) -> Json:
    receipt = lens.world.receipts[row]
    amount, tax = int(receipt["amount"]), int(receipt["tax"])
    return {
        "timestamp": str(1000 * int(receipt["started_at"])),
        "claimableAt": str(1000 * int(receipt["due_at"])),
        "account": lens.account_id_ref(int(receipt["holder"])),
        "receiptId": str(from_words(receipt["id"])),
        "item": lens.item_ref(lens.item_at(receipt["item"])),
        "itemAmt": str(amount + tax),
        "taxAmt": str(tax),
        "tokenAddress": None,
        "tokenAmt": str(amount * SHARD_WEI) if receipt["item"] == lens.rules.ether_shard else None,
        **{"isWithdrawal": True, "isCanceled": False, "isClaimed": False},
    }


def lens_portal(caller: Caller, account_index: OwnIndex) -> Json:
    """An account's open withdrawals through the token portal, with times in ms. Settled ones are not kept."""
    lens, account = Lens.on_account(caller, account_index)
    world = lens.world
    if account >= len(world.marks) and lens.is_from_chain:
        raise unavailable(f"the portal record of account {account_index}", "only yours is read from a chain")
    rows = np.flatnonzero(world.in_use("receipts"))
    is_own = world.receipts["holder"][rows] == account
    own, others = (fitting(_receipt(lens, row) for row in rows[chosen]) for chosen in (is_own, ~is_own))
    others_shown = None if lens.is_from_chain or lens.hides else others
    return lens.answer(
        {"account": lens.account_ref(account), "receipts": own, "openWithdrawals": others_shown}
    )
