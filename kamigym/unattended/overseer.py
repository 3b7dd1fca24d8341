"""The minder of `kamigym play`: the keeper, with a log, alerts, a status file and an end."""

import contextlib
import dataclasses
import os
import time
from collections import deque
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from kamigym.care.hands import harvesting
from kamigym.chain.account.live_account import TROUBLES
from kamigym.chain.rpc.client import NoNodeError
from kamigym.chain.sending.outcome import TxOutcome
from kamigym.envs.keeper import LOOK_S, Keeper
from kamigym.envs.live import LiveEnv
from kamigym.errors import ChainError, ConfigError
from kamigym.files import Model
from kamigym.transactions import Transaction
from kamigym.unattended import status
from kamigym.unattended.alerts import AlertCommand, log
from kamigym.units import DAY_S

_FACT = "play"
_RECENT_ALERTS, _LONGEST_ALERT_CHARS = 20, 2000
_LASTING = *TROUBLES, "agent", "disk", "funds", "keeper", "loss", "memory", "outage", "refuel"
"""A restart takes these over from the status file, and does not raise them again."""


class PlayOver(BaseException):
    """Its days have passed, or it was told to stop."""


@dataclasses.dataclass(frozen=True)
class PlayOptions:
    days: float | None
    on_alert: str | None
    status_file: Path | None
    keeper: bool
    refuel: bool
    wind_up: bool
    loss_wei: int


class _PlayRecord(Model):
    """What a restart needs. The journal keeps it."""

    days: float | None = None
    """None also once they have passed."""
    started_at: int = 0
    started_wall_at: float = 0
    peak_profit_wei: int = 0
    rules: dict[str, str | None] = {}  # noqa: RUF012


class Overseer(Keeper):
    def __init__(self, env: LiveEnv, agent: str, options: PlayOptions) -> None:
        super().__init__(env, guards=options.keeper, refuels=options.refuel)
        self.state, self.agent_pid, self.tended_at = "attaching", 0, -float("inf")
        self.on_look: Callable[[], None] = lambda: None
        self.commands = AlertCommand(options.on_alert)
        self._agent, self._options, self._has_attached = agent, options, False
        self._is_asleep = self._must_stop = self._has_stake = False
        self.has_decided = False
        """Whether the agent's present process has."""
        self._record = self._stored = _PlayRecord()
        self._recent: deque[dict[str, Any]] = deque(maxlen=_RECENT_ALERTS)
        self._status_path, self._written_at, self._last_rejection = options.status_file, -float("inf"), ""

    def waits_to_attach(self, error: ChainError) -> bool:
        if "outage" in self.troubles or "disk" in self.troubles:
            return True
        earlier = status.earlier_status(self.env.live_settings, self._options.status_file)
        if earlier:
            self._take_over(earlier)
        return bool(earlier) or not isinstance(error, NoNodeError)

    def is_needed(self) -> bool:
        """Whether play has begun, here or in a process that was killed, so that the keeper must stay."""
        if self._has_attached or self._has_stake:
            return self._has_stake
        earlier = status.earlier_status(self.env.live_settings, self._options.status_file)
        return earlier is not None and status.read_status(earlier).get("state") != "stopped"

    def _take_over(self, path: Path) -> None:
        earlier, self._status_path = status.read_status(path), path
        self._has_stake |= earlier.get("state", "stopped") != "stopped"
        alerts = earlier.get("alerts", {}) if earlier.get("state") != "stopped" else {}
        self.troubles |= {kind: str(alerts[kind]) for kind in _LASTING if kind in alerts}

    def attached(self) -> None:
        super().attached()
        account, days = self.env.account, self._options.days
        self._take_over(self._options.status_file or status.beside(account.journal.path))
        stored = account.journal.fact(_FACT) or {"peak_profit_wei": self.env.statement().profit_wei}
        self._record = self._stored = _PlayRecord.parse(stored, f"The journal {account.journal.path}")
        if days and days == self._record.days:
            passed_days = (account.mirror.block_time - self._record.started_at) / DAY_S
            log(
                f"Going on with the {days:g} days of an earlier start, of "
                f"which {passed_days:.2f} have passed."
            )
        else:
            self._change(days=days, started_at=account.mirror.block_time, started_wall_at=time.time())
        self.state, self._has_attached = "playing", True
        log(
            f"Playing the account {account.mirror.owner} with {self._agent}. "
            f"The status is in {self._status_path}."
        )
        self._watch_books()

    def _change(self, **changes: Any) -> None:
        self._record = self._record.model_copy(update=changes)
        if self._record != self._stored:
            with contextlib.suppress(ChainError):  # the env tells of a full disk, and this is tried again
                self.env.account.journal.set_fact(_FACT, self._record.model_dump())
                self._stored = self._record

    def _days_have_passed(self) -> bool:
        if not (self._has_attached and (days := self._record.days)):
            return False
        passed_s = self.env.account.mirror.block_time - self._record.started_at
        return max(passed_s, time.time() - self._record.started_wall_at) >= days * DAY_S

    def finish_days(self) -> None:
        if self._days_have_passed():
            self._change(days=None)

    def stop(self) -> None:
        """For a signal. The first ends play where nothing is half done, and the second at once."""
        if self._must_stop:
            raise KeyboardInterrupt
        self._must_stop = True
        if self.state == "playing" and self._options.wind_up:
            log("Bringing the kamis home. A second signal leaves at once.")
        elif self._options.wind_up:
            log("It stops once the kamis are home. A second signal leaves at once.")
        if self._is_asleep:
            self._check_end()

    def _check_end(self) -> None:
        can_end = self.state == "playing" or not self._options.wind_up
        if can_end and (self._must_stop or self._days_have_passed()):
            self.state = "winding up"
            raise PlayOver

    @contextlib.contextmanager
    def asleep(self) -> Iterator[None]:
        if time.monotonic() - self._written_at >= LOOK_S:
            self.write_status()
        try:
            self._is_asleep = True
            self._check_end()
            yield
        finally:
            self._is_asleep = False

    def rest(self, seconds: float) -> None:
        with self.asleep():
            time.sleep(seconds)

    def tend(self) -> None:
        self._watch_books()
        if self.state == "playing":
            self.on_look()
            super().tend()
        self.tended_at = time.monotonic()

    def _watch_books(self) -> None:
        mirror, profit_wei = self.env.account.mirror, self.env.statement().profit_wei
        rules, old = (
            {"its ruleset": mirror.catalog.ruleset.full_fingerprint, **mirror.registry.systems},
            self._record.rules,
        )
        if changed := [name for name in rules if old.get(name, rules[name]) != rules[name]]:
            self.began(
                "rule_change",
                f"The game has changed {', '.join(changed)}. Play goes on by the new rules. "
                "Check with `kamigym doctor --agent` that the agent still earns.",
            )
        self._change(rules=rules, peak_profit_wei=max(profit_wei, self._record.peak_profit_wei))
        loss_wei, limit_wei = self._record.peak_profit_wei - profit_wei, self._options.loss_wei
        text = (
            f"The profit is {profit_wei / 1e18:+.6f} ETH, which is "
            f"{loss_wei / 1e18:.6f} below its peak and past "
            f"the loss limit of {limit_wei / 1e18:.6f}. Play goes on. Check the agent, or stop it."
        )
        self.report(["loss"], {"loss": text * (loss_wei > limit_wei // (1 + ("loss" in self.troubles)))})

    def alert(self, kind: str, text: str) -> dict[str, Any]:
        self._recent.append(
            {"kind": kind, "message": text[:_LONGEST_ALERT_CHARS], "time": round(time.time())}
        )
        return self._recent[-1] | self._place()

    def began(self, kind: str, text: str) -> None:
        log(f"ALERT {kind}:", text[:_LONGEST_ALERT_CHARS])
        self.commands.send(self.alert(kind, text))
        self.write_status()

    def ended(self, kind: str) -> None:
        log(f"The alert {kind} is over.")
        self.write_status()

    def sent(self, origin: str, transaction: Transaction, outcome: TxOutcome) -> None:
        self._has_stake |= bool(outcome.tx_hash)
        rejection = f"{transaction} {outcome.reason}" * (outcome.status == "rejected")
        if not rejection or rejection != self._last_rejection:
            log(f"{origin}:", transaction, *outcome)
        self._last_rejection = rejection

    def steps_in(self, kamis: set[int]) -> None:
        log(f"keeper: in danger of starving or of being killed: {', '.join(map(str, sorted(kamis)))}")

    def _place(self) -> dict[str, Any]:
        if not self._has_attached:
            return dict.fromkeys(("account", "block", "block_time", "harvesting"))
        mirror = self.env.account.mirror
        out = len(harvesting(mirror.world))
        return {
            "account": mirror.owner,
            "block": mirror.block,
            "block_time": mirror.block_time,
            "harvesting": out,
        }

    def write_status(self) -> None:
        """Before attaching, only once it waits: the file may be that of another process, which still
        plays."""
        if not (self._status_path and (self._has_attached or self.troubles)):
            return
        nodes = [str(url) for url in self.env.live_settings.with_variables().urls]
        fields = {"state": self.state, "time": round(time.time()), "pid": os.getpid(), "nodes": nodes}
        fields |= {"agent": self._agent, "agent_pid": self.agent_pid or None} | self._place()
        fields |= {"alerts": {kind: text[:_LONGEST_ALERT_CHARS] for kind, text in self.troubles.items()}}
        fields |= {"recent_alerts": list(self._recent)}
        if self._has_attached:
            account = self.env.account
            fields |= {
                "node": str(account.mirror.rpc.url),
                "operator_wei": account.mirror.balances_wei()["operator"],
                "statement": dataclasses.asdict(self.env.statement()),
                "sent": account.journal.by_origin(),
            }
        self._written_at = time.monotonic()
        try:
            status.write_status(self._status_path, fields)
            failure = ""
        except ConfigError as error:
            failure = str(error)
        if bool(failure) != ("status" in self.troubles):
            self.report(["status"], {"status": failure})
