"""From MUSU to ETH: a swap for Ether Shards, a withdrawal through the portal, and its claim 12 hours
later."""

import math

import numpy as np

from kamigym.care.hands import Hands
from kamigym.engine.harvest import BASIS_POINTS
from kamigym.transactions import CancelWithdrawal, ClaimWithdrawal, Swap, Withdraw, WithdrawToOperator
from kamigym.units import SHARD_WEI
from kamigym.world.rules.codes import NONE
from kamigym.world.rules.ruleset import ETHER_SHARD, MUSU
from kamigym.world.state.core_rows import from_words

MEAL_MUSU = 500  # which a refuel leaves, since a starving kami cannot be stopped


def receipts(hands: Hands) -> np.ndarray:
    """The account's open withdrawals of Ether Shards, the earliest first."""
    world, catalog = hands.state()
    rows = world.receipts[world.in_use("receipts")]
    own = rows[(rows["holder"] == 0) & (rows["item"] == catalog.rules.ether_shard) & ~rows["paused"]]
    return own[np.argsort(own["due_at"], kind="stable")]


def _pool(hands: Hands) -> tuple[int, int, float]:
    """Its MUSU, its shards, and the share of an input that its fee leaves."""
    world, catalog = hands.state()
    if (row := catalog.rules.cash_pool) == NONE:
        return 0, 0, 1
    musu, shards = world.pools[row]["reserves"].tolist()
    return musu, shards, 1 - int(catalog.rules.pools[row]["fee_bps"]) / BASIS_POINTS


def _shards_for(hands: Hands, musu: int) -> int:
    pooled_musu, shards, kept = _pool(hands)
    return int(shards * musu * kept / (pooled_musu + musu * kept)) if musu > 0 else 0


def _musu_for(hands: Hands, shards: int) -> float:
    musu, pooled_shards, kept = _pool(hands)
    return (
        math.ceil(musu * shards / (pooled_shards - shards) / kept) + 1 if shards < pooled_shards else math.inf
    )


def _tax(hands: Hands, shards: int) -> int:
    tax = hands.state()[1].rules.export_tax
    return shards * int(tax["bps"]) // BASIS_POINTS + int(tax["flat"])


def sale_of_shards(hands: Hands, musu: int) -> Swap | None:
    """For about this much, if any are held."""
    (pooled_musu, shards, _), held = _pool(hands), hands.held(ETHER_SHARD)
    if not (held and pooled_musu and shards):
        return None
    return Swap(ETHER_SHARD, MUSU, min(held, musu * shards // pooled_musu + 1), 1)


def recall(hands: Hands) -> CancelWithdrawal | None:
    """The last source of money for food: the smallest withdrawal gives its shards back."""
    rows = receipts(hands)
    return CancelWithdrawal(from_words(rows[rows["amount"].argmin()]["id"])) if len(rows) else None


def claim_due(hands: Hands, *, only_fuel: bool) -> str:
    """Returns why one could not be claimed, or nothing."""
    rows = receipts(hands)
    due = rows[(rows["due_at"] <= hands.state()[0].now) & (rows["to_operator"] | (not only_fuel))]
    return max([hands.attempt(ClaimWithdrawal(from_words(row["id"]))) for row in due], default="")


def refuel(hands: Hands, wanted_wei: int, least_wei: int) -> str:
    """Withdraw about this much to the operator, or what there is if that is worth `least_wei`."""
    wanted = math.ceil(wanted_wei / SHARD_WEI)
    wanted, held = wanted + _tax(hands, wanted), hands.held(ETHER_SHARD)
    spare_musu = max(0, min(hands.held(MUSU), hands.spendable_musu()) - MEAL_MUSU)
    musu = int(min(spare_musu, _musu_for(hands, wanted - held))) if held < wanted else 0
    bought = _shards_for(hands, musu)
    if (min(held + bought, wanted) - _tax(hands, wanted)) * SHARD_WEI < least_wei:
        return ""
    if bought and (reason := hands.attempt(Swap(MUSU, ETHER_SHARD, musu, 1))):
        return reason
    return hands.attempt(WithdrawToOperator(ETHER_SHARD, min(hands.held(ETHER_SHARD), wanted)))


def cash_out(hands: Hands) -> list[str]:
    """Claim what is due, and start to withdraw the rest. Returns what could not be done, in sentences."""
    problems = {"A withdrawal that is due was not claimed": claim_due(hands, only_fuel=False)}
    musu = int(min(hands.held(MUSU), hands.spendable_musu()))
    shards = hands.held(ETHER_SHARD) + _shards_for(hands, musu)
    if shards > _tax(hands, shards):  # else the portal's tax would take it all
        if _shards_for(hands, musu):
            problems["The MUSU was not swapped"] = hands.attempt(Swap(MUSU, ETHER_SHARD, musu, 1))
        held = hands.held(ETHER_SHARD)
        to_owner, to_operator = (kind(ETHER_SHARD, held) for kind in (Withdraw, WithdrawToOperator))
        problems["The shards were not withdrawn"] = hands.attempt(to_owner) and hands.attempt(to_operator)
    elif musu or shards:
        left = f"{musu:,} MUSU and {hands.held(ETHER_SHARD):,} shards were not cashed out"
        problems[left] = "the portal's tax would take all that they are worth"
    if (rest := hands.held(MUSU)) > hands.spendable_musu() and _shards_for(hands, rest):
        problems[f"{rest:,} MUSU were not swapped"] = "the caps on MUSU leave too little; raise them"
    return [f"{what}: {reason}." for what, reason in problems.items() if reason]
