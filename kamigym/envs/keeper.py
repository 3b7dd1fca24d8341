"""The keeper, which stops kamis that are in danger, and the refueller, which keeps the operator in gas."""

from typing import TYPE_CHECKING

from kamigym.care import money
from kamigym.care.danger import endangered
from kamigym.care.hands import harvesting
from kamigym.care.homeward import bring_home
from kamigym.care.winding_up import in_words
from kamigym.chain.account import reserve
from kamigym.chain.account.guards import TOP_UP
from kamigym.chain.rpc.networks import most_wei
from kamigym.chain.sending.journal import KEEPER, REFUEL
from kamigym.envs.minder import Minder
from kamigym.transactions import ClaimWithdrawal, FundOperator
from kamigym.units import DAY_S, SHARD_WEI

if TYPE_CHECKING:
    from kamigym.envs.live import LiveEnv

LOOK_S, _SHORTEST_LOOK_S, _LONGEST_BLIND_S = 5, 0.1, 60
_RETRY_S, _PAID_RETRY_S = 60, 3600
_KAMI_DAY_WEI = 12 * 10**12  # two harvests, in batches
_LOW_DAYS, _ORDER_DAYS = 2, 3  # of gas. The portal takes half a day, and an outage may add one
_LEAST_ORDER_WEI = 4 * SHARD_WEI  # the portal's flat tax and the gas take about two


class Keeper(Minder):
    """It has the account to itself while it works, so the agent's wait or action may end late."""

    def __init__(self, env: "LiveEnv", *, guards: bool = True, refuels: bool = False) -> None:
        super().__init__(is_patient=True)
        self.env, self.guards, self.refuels, self.look_s = env, guards, refuels, LOOK_S
        self._is_busy, self._looked_at, self._refuel_at = False, 0, 0
        self._left: dict[int, tuple[int, str]] = {}
        """By kami that could not be stopped: when to try again, and the reason."""

    def attached(self) -> None:
        self.env.account.guards.for_food_musu = money.MEAL_MUSU * self.guards
        if self.refuels:  # for a swap, a withdrawal and its claim
            self.env.account.guards.for_refuel_wei = 3 * most_wei(ClaimWithdrawal.spec.gas.limit)

    def tend(self) -> None:
        now = self.env.account.mirror.block_time
        gap_s, self._looked_at = now - (self._looked_at or now), now
        # A local chain may have a fast clock.
        faster = gap_s > _LONGEST_BLIND_S
        self.look_s = max(_SHORTEST_LOOK_S, self.look_s / 8) if faster else min(LOOK_S, self.look_s * 1.25)
        if self._is_busy:  # this is a look within one of its own waits
            return
        self._is_busy = True
        try:
            if self.guards:
                self._guard(min(max(gap_s, 0), _PAID_RETRY_S))
            if self.refuels and now >= self._refuel_at and not self.env.account.standstill():
                self._refuel()
        finally:
            self._is_busy = False

    def steps_in(self, kamis: set[int]) -> None:
        """Before it brings these home."""

    def _guard(self, gap_s: int) -> None:
        mirror, journal = self.env.account.mirror, self.env.account.journal

        def wanted() -> set[int]:
            resting = {kami for kami, (at, _) in self._left.items() if at > mirror.block_time}
            return endangered(mirror.world, mirror.catalog.rules, gap_s) - resting

        if kamis := wanted():
            if not kamis <= self._left.keys():
                self.steps_in(kamis)
            fees = journal.fees()
            left = bring_home(self.env.hands(KEEPER), wanted)
            is_free = journal.fees() == fees or self.env.account.standstill()
            retry_at = mirror.block_time + (_RETRY_S if is_free else _PAID_RETRY_S)
            self._left |= {kami: (retry_at, reason) for kami, reason in left.items()}
        self._left = {kami: self._left[kami] for kami in harvesting(mirror.world) if kami in self._left}
        sentences = in_words({kami: reason for kami, (_, reason) in self._left.items()})
        self.report(["keeper"], {"keeper": " ".join(["A kami is in danger."] * bool(sentences) + sentences)})

    def _refuel(self) -> None:
        account, hands = self.env.account, self.env.hands(REFUEL)
        mirror, fees = account.mirror, account.journal.fees()
        reason, statement = money.claim_due(hands, only_fuel=True), self.env.statement()
        wallets_wei, receipts = mirror.balances_wei(), money.receipts(hands)
        day_wei = max(
            account.journal.spending(mirror.block_time - DAY_S)[0], len(mirror.party) * _KAMI_DAY_WEI
        )
        needed_wei = reserve.largest_rise_wei(len(mirror.party), walk=5) + 2 * statement.session_floor_wei
        # The wallets must also cover the bills for inference and rent.
        fuel_wei = min(wallets_wei["operator"], statement.spendable_wei)
        coming_wei = fuel_wei + sum(receipts["amount"][receipts["to_operator"]].tolist()) * SHARD_WEI
        if (lacking_wei := needed_wei + _LOW_DAYS * day_wei - coming_wei) > 0:
            least_wei = max(_LEAST_ORDER_WEI, day_wei // 2 * (coming_wei > needed_wei))
            reason = (
                money.refuel(hands, lacking_wei + _ORDER_DAYS * day_wei + _LEAST_ORDER_WEI, least_wei)
                or reason
            )
        spare_wei = wallets_wei["owner"] - 2 * most_wei(FundOperator.spec.gas.limit)
        short_wei = needed_wei - mirror.balances_wei()["operator"]
        if TOP_UP in account.guards.allowed and short_wei > 0 and spare_wei > _LEAST_ORDER_WEI:
            reason = hands.attempt(FundOperator(min(short_wei + day_wei, spare_wei))) or reason
        has_paid_in_vain = reason and account.journal.fees() != fees
        self._refuel_at = mirror.block_time + (_PAID_RETRY_S if has_paid_in_vain else _RETRY_S)
        self.report(
            ["refuel"], {"refuel": reason and f"The operator needs gas, and refuelling failed: {reason}."}
        )
