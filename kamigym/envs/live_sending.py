"""The part of the live env that judges one transaction, and sends it."""

from kamigym.chain.account.guards import APPROVE, with_minimum
from kamigym.chain.account.live_account import LiveAccount
from kamigym.chain.account.live_settings import LiveSettings
from kamigym.chain.rpc.keys import KEY_VARIABLES
from kamigym.chain.rpc.networks import most_wei
from kamigym.chain.sending import no_effect
from kamigym.chain.sending.approvals import needed_approval
from kamigym.chain.sending.dry_run import Rehearsed, hint, not_deployed, rehearse, unfunded
from kamigym.chain.sending.forecast import NO_VERDICT, Forecast
from kamigym.chain.sending.journal import AGENT, APPROVAL, KEEPER
from kamigym.chain.sending.outcome import TxOutcome
from kamigym.chain.sending.payments import Payment, at_stake_wei, payment_of
from kamigym.engine.refusals import Refusal
from kamigym.envs.mirrored import MirroredEnv, worded
from kamigym.meter.tariff import MAX_TRANSACTION_GAS
from kamigym.transactions import Transaction
from kamigym.transactions.account import BLOCK_S

_FRESH_S = 1  # an observation younger than this is acted on without asking the chain again
_MOST_BLOCK_WAITS = 3
_CHANGES = {AGENT: "an earlier transaction has landed", KEEPER: "the keeper has acted"}


class SendingEnv(MirroredEnv):
    _chain: LiveAccount
    live_settings: LiveSettings
    _known_counts: dict[str, int]
    """`_counts`, as of the last observation."""

    def _sleep(self, seconds: float) -> None:
        raise NotImplementedError

    def _counts(self) -> dict[str, int]:
        totals = self._chain.journal.by_origin()
        return {origin: totals[origin]["transactions"] for origin in _CHANGES}

    def _gas_limit(self, transaction: Transaction, expected: Forecast) -> int:
        """The ceiling, and half as much again for each time that this system ran out of gas."""
        times = self._chain.journal.times_out_of_gas(transaction.spec.system)
        return int(min(expected.quote.gas_limit * 3**times // 2**times, MAX_TRANSACTION_GAS))

    def _guard(
        self, transaction: Transaction, expected: Forecast, gas_limit: int = 0, origin: str = AGENT
    ) -> str:
        signer, gas_limit = (
            self._chain.signer_of(transaction),
            gas_limit or self._gas_limit(transaction, expected),
        )
        return self._chain.guards.objection(transaction, signer, gas_limit, expected, origin)

    def _hindrance(self, transaction: Transaction, expected: Forecast, origin: str = AGENT) -> str:
        if expected.quote.unsendable in (Refusal.CANNOT_PREPAY, Refusal.CANNOT_PAY):
            held_wei = payment_of(transaction, expected, self._mirror).held_wei
            needed_wei = most_wei(self._gas_limit(transaction, expected)) + held_wei
            lack = unfunded(self._mirror, self._chain.signer_of(transaction), needed_wei)
            return f"{expected.quote.unsendable.text}: {lack}"
        refusal = self._objection(expected) or self._guard(transaction, expected, origin=origin)
        if origin != AGENT:  # only an agent may ask for a revert
            return refusal or expected.refusal.text * expected.is_refused
        return refusal or no_effect.why_no_effect(transaction, self._skips(transaction)) * self._validates

    @property
    def _validates(self) -> bool:
        return self._setup.settings.validate

    def _skips(self, transaction: Transaction) -> dict[int, str]:
        return no_effect.expected_skips(transaction, self._mirror, self._setup.tariff)

    def _bar(self, transaction: Transaction) -> str:
        """Why it cannot be sent, whatever the game's state."""
        if transaction.spec.system in self._missing_systems():
            return not_deployed(transaction)
        return self._chain.guards.forbidden(transaction) or self._chain.unable(transaction)

    def _watch_names(self, transaction: Transaction) -> bool:
        block, has_read = self._mirror.block, super()._watch_names(transaction)
        if self._mirror.block != block:
            self._chain.catch_up(look_around=False)
        return has_read

    def _verdict(self, transaction: Transaction, expected: Forecast) -> str:
        refusal = self._bar(transaction) or self._hindrance(transaction, expected)
        if refusal or expected.refusal not in NO_VERDICT:
            return refusal or expected.refusal.text
        plan = self._rehearse(transaction, expected, binding=True)
        return plan if isinstance(plan, str) else ""

    def _rehearse(self, transaction: Transaction, expected: Forecast, *, binding: bool) -> Rehearsed | str:
        chain, mirror, gas_limit = self._chain, self._mirror, self._gas_limit(transaction, expected)
        plan = rehearse(
            mirror, chain.network, transaction, chain.signer_of(transaction), gas_limit, binding=binding
        )
        if not isinstance(plan, str):
            return plan
        return worded(plan, expected.refusal) + hint(mirror, transaction) * (
            APPROVE not in chain.guards.allowed
        )

    def _act(self, transaction: Transaction, origin: str, was_off_mask: bool = False) -> TxOutcome:
        """Returns without a hash only if nothing has landed, or ever will."""
        chain, mirror = self._chain, self._mirror
        refusal = self._bar(transaction)
        if was_off_mask and not refusal:
            refusal = self._hindrance(transaction, self._forecast(transaction)) or "it was off the mask"
        if refusal:
            chain.sender.settle(patiently=chain.can_send)
            return TxOutcome("rejected", refusal)
        if mirror.age_s > _FRESH_S or chain.is_behind:
            chain.catch_up(look_around=False)
        self._watch_names(transaction)
        expected = self._forecast(transaction)
        for _ in range(_MOST_BLOCK_WAITS if self._validates or origin != AGENT else 0):
            if expected.is_refused or not self._forecast(transaction, BLOCK_S).is_refused:
                break
            self._sleep(BLOCK_S)  # it is legal only from the next block, and a dry run sees the last one's
            chain.catch_up(look_around=False)
            expected = self._forecast(transaction)
        for sender, count in self._counts().items() if origin == AGENT else ():
            if count != self._known_counts[sender]:  # so this action may be a repeat, or mean something else
                return TxOutcome("rejected", f"{_CHANGES[sender]} since the last observation")
        bounded = with_minimum(transaction, mirror.world, expected.after, mirror.catalog)
        return self._send(bounded, expected, origin)

    def _approve(self, transaction: Transaction) -> str:
        """Sends any approval that it needs, if that is allowed. Returns why it must not follow, or
        nothing."""
        chain, owner = self._chain, self._mirror.owner
        if APPROVE not in chain.guards.allowed:
            return ""
        if not (plan := needed_approval(self._mirror, transaction, chain.journal.pledged_wei())):
            return ""
        if self.live_settings.dry_run:
            return f"dry run: it would first send {plan.action}, and nothing was signed"
        if chain.lacks_key(owner):
            return f"it needs the owner's approval; set {KEY_VARIABLES['owner']} to the key of {owner}"
        if refusal := chain.guards.gas_objection(owner, plan.gas_limit):
            return f"its approval was not sent: {refusal}"
        outcome = chain.sender.send(chain.keys[owner], plan, APPROVAL, Payment(), 0, 0)
        chain.catch_up(look_around=False)
        return f"its approval is {outcome.status}: {outcome.reason}" * (outcome.status != "success")

    def _send(self, transaction: Transaction, expected: Forecast, origin: str) -> TxOutcome:
        chain, mirror = self._chain, self._mirror
        refusal = self._hindrance(transaction, expected, origin) or chain.unable(transaction)
        if refusal := refusal or self._approve(transaction):
            return TxOutcome("rejected", refusal)
        signer, payment = chain.signer_of(transaction), payment_of(transaction, expected, mirror)
        plan = self._rehearse(
            transaction, expected, binding=self._validates or self.live_settings.dry_run or origin != AGENT
        )
        if isinstance(plan, str):
            return TxOutcome("rejected", plan)
        if refusal := self._guard(transaction, expected, plan.gas_limit, origin):
            return TxOutcome("rejected", refusal)
        if self.live_settings.dry_run:
            return TxOutcome("rejected", "dry run: it would succeed, and nothing was signed")
        skips, stake_wei = self._skips(transaction), at_stake_wei(transaction, payment)
        outcome = chain.sender.send(chain.keys[signer], plan, origin, payment, stake_wei, expected.spent_musu)
        if outcome.status != "success":
            return outcome._replace(reason=worded(outcome.reason, expected.refusal))
        receipt = chain.journal.receipt(outcome.tx_hash)
        return outcome._replace(reason=no_effect.skipped(transaction, receipt, mirror, skips))
