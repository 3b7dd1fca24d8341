"""What things cost: Yominet's fee for each verb, rent and inference."""

import numpy as np
from numpy import bool_, int64

from kamigym.engine.accounts import has_one_wallet
from kamigym.engine.call import Call
from kamigym.engine.drops import MOST_ROLLS, rolls_of
from kamigym.engine.refusals import Refusal
from kamigym.jit.compile import kernel
from kamigym.jit.memory import viewer
from kamigym.jit.store import Store, record
from kamigym.jit.wide import mul_div
from kamigym.transactions import SPECS, StopHarvests
from kamigym.transactions.base import Signer, Verb
from kamigym.transactions.harvest import LARGEST_BATCH
from kamigym.units import SHARD_WEI
from kamigym.world.rules.codes import NONE, State
from kamigym.world.rules.compiled import Rules
from kamigym.world.scenarios.scenario import Money
from kamigym.world.scenarios.values import to_wei
from kamigym.world.state.full_rows import MOST_MINTS
from kamigym.world.state.offchain import Ledger
from kamigym.world.state.world import World

MAX_TRANSACTION_GAS = 31_500_000
_GAS_PER_ROLL, _LIMIT_PER_ROLL = 1130, 1700


class Tariff(Store):
    SCALARS = {  # noqa: RUF012
        "gas_price_wei": int64,
        "rent_wei_per_day": int64,
        "inference_wei_per_step": int64,
        "session_floor_wei": int64,
        "marked": bool_,  # the valuation that the balance and the reward use
        "rewards_quests": bool_,  # in place of the balance
    }
    TABLES = {  # noqa: RUF012
        "verbs": record(
            used=int64,
            used_if_harvesting=int64,
            used_per_extra=int64,
            limit=int64,
            limit_per_extra=int64,
            signer=int64,
        )
    }


as_tariff = viewer(Tariff)


def gas_table() -> np.ndarray:
    verbs = np.zeros(len(Verb), Tariff.TABLES["verbs"])
    for verb, spec in SPECS.items():
        gas = spec.gas
        used = gas.used, gas.used_if_harvesting or gas.used, gas.used_per_extra
        verbs[verb] = *used, gas.limit, gas.limit_per_extra, spec.signer
    return verbs


def make_tariff(money: Money, *, marked: bool, rewards_quests: bool = False) -> Tariff:
    tariff = Tariff.holding(verbs=gas_table())
    stop = StopHarvests.spec.gas
    full_batch_wei = (stop.limit + (LARGEST_BATCH - 1) * stop.limit_per_extra) * money.gas_price_wei + 1
    floor = money.session_floor_eth
    tariff.session_floor_wei = full_batch_wei if floor is None else to_wei(floor)
    tariff.gas_price_wei = money.gas_price_wei
    tariff.rent_wei_per_day = to_wei(money.rent_eth_per_day)
    tariff.inference_wei_per_step = to_wei(money.inference_eth_per_step)
    tariff.marked, tariff.rewards_quests = marked, rewards_quests
    return tariff


@kernel
def charged_gas(limit: int, used: int) -> int:
    """Yominet takes the whole limit, and returns nine tenths of what a success leaves unused."""
    return limit - (limit - used) * 9 // 10


@kernel
def fee_wei(price_wei: int, limit: int, used: int, succeeded: bool) -> int:
    return price_wei * (charged_gas(limit, used) if succeeded else limit) + 1


@kernel
def _extra_entries(call: Call) -> int:
    if call.verb == Verb.MINT:
        return min(max(0, call.amounts[0] - 1), MOST_MINTS)
    return max(1, call.kami_count, call.item_count, call.commit_count) - 1


@kernel
def _rolls(world: World, call: Call) -> int:
    rolls = 0
    for entry in range(call.commit_count if call.verb == Verb.REVEAL_DROPS else 0):
        if call.commits[entry] != NONE:
            rolls = min(rolls + rolls_of(world.commits[call.commits[entry]]), MOST_ROLLS)
    return rolls


@kernel
def gas_limit(world: World, tariff: Tariff, call: Call) -> int:
    """Ask before the call runs, here and below."""
    gas = tariff.verbs[call.verb]
    return gas.limit + gas.limit_per_extra * _extra_entries(call) + _LIMIT_PER_ROLL * _rolls(world, call)


@kernel
def names_harvester(world: World, call: Call) -> bool:
    return (
        call.kami_count > 0 and call.kamis[0] != NONE and world.kamis[call.kamis[0]].state == State.HARVESTING
    )


@kernel
def gas_used(world: World, tariff: Tariff, call: Call) -> int:
    gas = tariff.verbs[call.verb]
    extra = gas.used_per_extra * _extra_entries(call) + _GAS_PER_ROLL * _rolls(world, call)
    return (gas.used_if_harvesting if names_harvester(world, call) else gas.used) + extra


@kernel
def pays_operator(world: World, call: Call) -> bool:
    """Whether the call makes or settles a receipt for the operator."""
    if call.verb == Verb.CLAIM_WITHDRAWAL or call.verb == Verb.CANCEL_WITHDRAWAL:
        return call.index != NONE and world.receipts[call.index].to_operator
    return call.verb == Verb.WITHDRAW_TO_OPERATOR


@kernel
def owner_signs(world: World, tariff: Tariff, ledger: Ledger, call: Call) -> bool:
    """An address that is both has all its ETH in the operator's wallet."""
    signer = tariff.verbs[call.verb].signer
    if signer == Signer.OPERATOR or signer == Signer.EITHER or has_one_wallet(world.accounts[call.account]):
        return False
    if signer == Signer.OWNER:
        return True
    prepaid_wei = fee_wei(tariff.gas_price_wei, gas_limit(world, tariff, call), 0, False)
    if signer == Signer.OWNER_FIRST:
        return ledger.owner_wei >= prepaid_wei
    is_for_owner = call.index != NONE and not pays_operator(world, call)
    return is_for_owner or ledger.operator_wei < prepaid_wei <= ledger.owner_wei


@kernel
def check_sendable(world: World, rules: Rules, tariff: Tariff, ledger: Ledger, call: Call) -> int:
    """Whether a node would take the transaction at all, and the wallet holds what it pays."""
    limit = gas_limit(world, tariff, call)
    if limit > MAX_TRANSACTION_GAS or call.kami_count > LARGEST_BATCH:
        return Refusal.BATCH_TOO_LARGE
    wallet_wei = ledger.owner_wei if owner_signs(world, tariff, ledger, call) else ledger.operator_wei
    left_wei = wallet_wei - fee_wei(tariff.gas_price_wei, limit, 0, False)
    if left_wei < 0:
        return Refusal.CANNOT_PREPAY
    deposits = call.verb == Verb.DEPOSIT and call.items[0] == rules.ether_shard
    payment_wei = mul_div(call.amounts[0], SHARD_WEI, 1) if deposits else call.value_wei
    return Refusal.OK if left_wei >= payment_wei else Refusal.CANNOT_PAY
