"""What things cost: Yominet's fee for each verb, rent and inference."""

from numpy import bool_, int64

from kamigym.engine.call import Call
from kamigym.engine.refusals import Refusal
from kamigym.jit.compile import kernel
from kamigym.jit.memory import viewer
from kamigym.jit.store import Store, record
from kamigym.transactions import KINDS, StopHarvests
from kamigym.transactions.base import Signer, Verb
from kamigym.transactions.harvest import LARGEST_BATCH
from kamigym.world.codes import NONE, State
from kamigym.world.offchain import Ledger
from kamigym.world.scenario import Money, to_wei
from kamigym.world.state import World

MAX_TRANSACTION_GAS = 31_500_000


class Tariff(Store):
    SCALARS = {  # noqa: RUF012
        "gas_price_wei": int64,
        "rent_wei_per_day": int64,
        "inference_wei_per_step": int64,
        "session_floor_wei": int64,
        "marked": bool_,  # the valuation that the balance and the reward use
    }
    TABLES = {  # noqa: RUF012
        "verbs": record(
            used=int64,
            used_if_harvesting=int64,
            used_per_extra=int64,
            limit=int64,
            limit_per_extra=int64,
            owner_signs=bool_,
        )
    }


as_tariff = viewer(Tariff)


def make_tariff(money: Money, *, marked: bool) -> Tariff:
    tariff = Tariff.allocate(verbs=len(Verb))
    for kind in KINDS:
        gas = kind.spec.gas
        used = gas.used, gas.used_if_harvesting or gas.used, gas.used_per_extra
        tariff.verbs[kind.spec.verb] = (
            *used,
            gas.limit,
            gas.limit_per_extra,
            kind.spec.signer is Signer.OWNER,
        )
    stop = StopHarvests.spec.gas
    full_batch_wei = (stop.limit + (LARGEST_BATCH - 1) * stop.limit_per_extra) * money.gas_price_wei + 1
    floor = money.session_floor_eth
    tariff.session_floor_wei = full_batch_wei if floor is None else to_wei(floor)
    tariff.gas_price_wei = money.gas_price_wei
    tariff.rent_wei_per_day = to_wei(money.rent_eth_per_day)
    tariff.inference_wei_per_step = to_wei(money.inference_eth_per_step)
    tariff.marked = marked
    return tariff


@kernel
def fee_wei(price_wei: int, limit: int, used: int, succeeded: bool) -> int:
    """Yominet takes the whole limit, and returns nine tenths of what a success leaves unused."""
    return price_wei * (limit - (limit - used) * 9 // 10 if succeeded else limit) + 1


@kernel
def _extra_entries(call: Call) -> int:
    return max(0, (call.kami_count if call.batched else call.item_count) - 1)


@kernel
def gas_limit(tariff: Tariff, call: Call) -> int:
    return tariff.verbs[call.verb].limit + tariff.verbs[call.verb].limit_per_extra * _extra_entries(call)


@kernel
def gas_used(world: World, tariff: Tariff, call: Call) -> int:
    """Ask before the call runs."""
    gas = tariff.verbs[call.verb]
    harvesting = (
        call.kami_count and call.kamis[0] != NONE and world.kamis[call.kamis[0]].state == State.HARVESTING
    )
    return (gas.used_if_harvesting if harvesting else gas.used) + gas.used_per_extra * _extra_entries(call)


@kernel
def check_sendable(tariff: Tariff, ledger: Ledger, call: Call) -> int:
    """Whether a node would take the transaction at all."""
    limit = gas_limit(tariff, call)
    if limit > MAX_TRANSACTION_GAS or call.kami_count > LARGEST_BATCH:
        return Refusal.BATCH_TOO_LARGE
    wallet_wei = ledger.owner_wei if tariff.verbs[call.verb].owner_signs else ledger.operator_wei
    return (
        Refusal.OK if wallet_wei >= fee_wei(tariff.gas_price_wei, limit, 0, False) else Refusal.CANNOT_PREPAY
    )
