"""What looks after a live env between its agent's decisions. This one only warns."""

import contextlib
import warnings
from collections.abc import Collection, Mapping

from kamigym.chain.sending.outcome import TxOutcome
from kamigym.errors import ChainError
from kamigym.transactions import Transaction


class Minder:
    look_s: float = 600
    """A wait reads the chain this often, since the logs of hours are too many for one request."""

    def __init__(self, *, is_patient: bool = False) -> None:
        self.is_patient = is_patient
        """Whether the env waits out a failing node or a full disk, in place of raising."""
        self.troubles: dict[str, str] = {}
        """Those that have begun and not ended, by kind."""

    def report(self, kinds: Collection[str], found: Mapping[str, str]) -> None:
        """Of these kinds, those that are `found` hold now. Each is told once, when it begins."""
        for kind in kinds:
            had_begun = kind in self.troubles
            if found.get(kind):
                self.troubles[kind] = found[kind]
            else:
                self.troubles.pop(kind, None)
            if had_begun != (kind in self.troubles):
                self.ended(kind) if had_begun else self.began(kind, found[kind])

    def began(self, kind: str, text: str) -> None:
        # Without a registry, so that the same words are shown again when it comes back.
        warnings.warn_explicit(text, UserWarning, "kamigym", 0)

    def ended(self, kind: str) -> None:
        if kind in ("outage", "disk"):
            self.began(kind, f"The {'node' if kind == 'outage' else 'disk'} works again, and play goes on.")

    def waits_to_attach(self, error: ChainError) -> bool:
        return False

    def attached(self) -> None:
        """Before the first trouble of the account is reported."""

    def asleep(self) -> contextlib.AbstractContextManager[None]:
        """Around each sleep. Nothing is half done then, so it may raise."""
        return contextlib.nullcontext()

    def tend(self) -> None:
        """After each look at the chain during a wait."""

    def sent(self, origin: str, transaction: Transaction, outcome: TxOutcome) -> None:
        """After each transaction, whether or not it was rejected."""
