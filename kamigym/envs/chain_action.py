"""One agent's action on a chain, call by call, as the compiled step would carry it out."""

import numpy as np

from kamigym.chain.mirror.mirror import Mirror
from kamigym.chain.sending.outcome import TxOutcome
from kamigym.engine.call import from_call
from kamigym.engine.refusals import REFUSALS
from kamigym.meter.tariff import Tariff
from kamigym.sim.step_parts import advance
from kamigym.spaces.plans import FINISHED
from kamigym.transactions import Transaction, Wait
from kamigym.transactions.base import Verb
from kamigym.world.state.offchain import CALL, Plan


class ChainAction:
    transaction: Transaction | None
    """The next to send. It is None for an empty slot."""

    def __init__(
        self,
        mirror: Mirror,
        tariff: Tariff,
        agent: int,
        transaction: Transaction | None,
        call: np.void | None,
    ) -> None:
        """A decision. Only one from the action space has a `call`, which may begin a plan."""
        self._mirror, self._tariff, self._calls = mirror, tariff, np.zeros(1, CALL)
        self.transaction, self._call = transaction, self._calls[0]
        if transaction is not None and call is not None:
            self._calls[0] = call
        elif isinstance(transaction, Wait):
            self._call["amounts"][0] = transaction.seconds
        self._call["account"], self.outcome = agent, TxOutcome("waited")
        self._advance(is_new=True)

    def _advance(self, *, is_new: bool) -> int:
        mirror = self._mirror
        return advance(
            mirror.world.block, mirror.catalog.rules.block, self._tariff.block, self._calls, is_new
        )

    @property
    def is_watch(self) -> bool:
        return bool(self._call["plan"] == Plan.WATCH)

    @property
    def wait_s(self) -> int:
        """If the transaction is a wait: for a watch, only until its next look."""
        return int(self._call["amounts"][0]) if isinstance(self.transaction, Wait) else 0

    def note(self, outcome: TxOutcome) -> None:
        """How the transaction went. If a later one is not sent, the status stays that of the last."""
        is_cut_short = outcome.status == "rejected" and self.outcome.tx_hash
        self.outcome = self.outcome._replace(reason=outcome.reason) if is_cut_short else outcome
        state = self._mirror.world.agents[self._call["account"]]
        state["plan"] = self._call["plan"] * (outcome.status in ("success", "waited"))
        state["goal"] = self._call["goal"]

    def abandon(self) -> None:
        self._mirror.world.agents[self._call["account"]]["plan"] = Plan.NO_PLAN

    def goes_on(self) -> bool:
        """Ask when the agent wakes. If so, `transaction` is the next."""
        mirror = self._mirror
        if not mirror.world.agents[self._call["account"]]["plan"]:
            return False
        mirror.set_next_block()
        ending = self._advance(is_new=False)
        if ending not in (0, FINISHED):
            self.outcome = self.outcome._replace(reason=REFUSALS[ending].text)
        elif not ending and self._call["verb"] != Verb.WAIT:
            self.transaction = from_call(self._call, mirror.world, mirror.catalog)
        return not ending
