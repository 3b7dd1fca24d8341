"""What keeps an account from playing, each with its cause and its remedy. The keys are the kinds of alert."""

import time
from datetime import UTC, datetime

from kamigym.chain.account import reserve
from kamigym.chain.account.guards import Guards
from kamigym.chain.mirror.mirror import Mirror
from kamigym.chain.rpc.networks import Network
from kamigym.games.durations import duration
from kamigym.transactions.account import BLOCK_S
from kamigym.units import GAS_PRICE_WEI

STALE_S = 60
_CLOCK_TOLERANCE_S = 60
_LEAST_SWAP_MUSU = 1000


def _date(seconds: int) -> str:
    return datetime.fromtimestamp(min(seconds, 2**36), UTC).strftime("%Y-%m-%d %H:%M UTC")


class HeadWatch:
    """A local chain has a clock of its own, so there an old head is stale only if it does not move."""

    def __init__(self, mirror: Mirror, network: Network) -> None:
        self._mirror, self._keeps_real_time = mirror, bool(network.name)
        self._block, self._moved_at = mirror.block, time.monotonic()

    @property
    def _age_s(self) -> int:
        return round(time.time()) - self._mirror.block_time

    def await_block(self) -> None:
        """Once, on attaching: a head from another time gets a few seconds to show that it moves."""
        mirror = self._mirror
        for _ in range(3):
            if mirror.block != self._block or abs(self._age_s) < STALE_S:
                return
            mirror.rpc.pause(BLOCK_S)
            mirror.follow()
        self._moved_at -= STALE_S

    def trouble(self) -> dict[str, str]:
        mirror = self._mirror
        if mirror.block != self._block:
            self._block, self._moved_at = mirror.block, time.monotonic()
        if time.monotonic() - self._moved_at < STALE_S and not (
            self._keeps_real_time and self._age_s > STALE_S
        ):
            return {}
        age = f", {duration(self._age_s)} ago" * (self._age_s > STALE_S)
        return {
            "stale_head": f"The newest block of {mirror.rpc.url} is stale: block {mirror.block:,}, from "
            f"{_date(mirror.block_time)}{age}. The chain has halted, or the node is frozen or behind. "
            "Wait, or use another node."
        }


def _last_played_at(mirror: Mirror) -> int:
    kamis = mirror.world.kamis
    return int(
        kamis["synced_at"][kamis["owner"] == 0].max(initial=mirror.world.accounts[0]["stamina_synced_at"])
    )


def chain_standstill(mirror: Mirror) -> str:
    """Why this chain takes no transaction of ours, as a step's reason."""
    if mirror.base_fee_wei > GAS_PRICE_WEI:
        return f"the chain asks {mirror.base_fee_wei:,} wei a gas, over the {GAS_PRICE_WEI:,} offered"
    if (ahead_s := _last_played_at(mirror) - mirror.block_time) > _CLOCK_TOLERANCE_S:
        return f"the chain's clock has gone back, to {duration(ahead_s)} before the account's last action"
    return ""


def chain_troubles(mirror: Mirror, last_signed_at: int) -> dict[str, str]:
    found = {}
    if mirror.base_fee_wei > GAS_PRICE_WEI:
        found["fee"] = (
            f"The chain's base fee is {mirror.base_fee_wei:,} wei a gas, over the {GAS_PRICE_WEI:,} that "
            "kamigym offers, so nothing can be sent. Wait for it to fall, "
            "or stop the kamis with another wallet."
        )
    reached_at = max(_last_played_at(mirror), last_signed_at, int(mirror.world.now))
    if reached_at - mirror.block_time > _CLOCK_TOLERANCE_S:
        found["clock"] = (
            f"The chain's clock has gone back: block {mirror.block:,} is "
            f"from {_date(mirror.block_time)}, and "
            f"the account had reached {_date(reached_at)}. The contracts refuse to play until then. "
            f"On anvil, mine a block with evm_mine({reached_at + 1})."
        )
    return found


def money_troubles(
    mirror: Mirror, guards: Guards | None, floor_wei: int, known: dict[str, str]
) -> dict[str, str]:
    """One that is `known` lasts until there is room for another session, so that it does not flicker."""
    found, needed_wei, world = {}, floor_wei, mirror.world
    if guards and guards.limits.keep_gas_to_stop and mirror.party:
        kept_wei = reserve.reserve_wei(world, mirror.catalog)
        needed_wei = max(kept_wei + floor_wei, reserve.first_harvest_wei(world, mirror.catalog))
        needed_wei += guards.for_refuel_wei
    needs = f"a session needs {needed_wei / 1e18:.6f} ETH for gas"
    needs += ", with what is kept back to stop the harvests" * (needed_wei > floor_wei)
    if (balance_wei := mirror.wallets[mirror.operator].balance_wei) < needed_wei + floor_wei * (
        "gas" in known
    ):
        found["gas"] = (
            f"The operator has {balance_wei / 1e18:.6f} ETH, and {needs}. Send ETH to {mirror.operator} on "
            "this chain; on Yominet it has to be bridged in. FundOperator sends it from the owner's wallet."
        )
    (wei, musu), is_known = guards.caps_left() if guards else ({}, {}), "cap" in known
    least_wei, least_musu = needed_wei + floor_wei * is_known, _LEAST_SWAP_MUSU * (1 + is_known)
    spent = [f"{name} leaves {left:,} wei, and {needs}" for name, left in wei.items() if left < least_wei]
    spent += [f"{name} leaves {left:,} MUSU" for name, left in musu.items() if left < least_musu]
    if spent:
        found["cap"] = f"A cap is reached: {'; '.join(spent)}. Raise it to play on."
    return found
