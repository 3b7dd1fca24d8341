"""What a run's telemetry says of each life, and of each arm over its seeds."""

import statistics
from collections import Counter
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

import numpy as np

from kamigym.bench.folder import Run
from kamigym.bench.manifest import Arm
from kamigym.bench.wording import Wording
from kamigym.errors import ConfigError
from kamigym.evaluation.learning import Gain, paired_gain
from kamigym.evaluation.results import ci95
from kamigym.harness.life import BILLS, Event
from kamigym.units import DAY_S

_STRETCHES = 8
Interval = tuple[float, float | None]


def interval(values: list[float]) -> Interval:
    """The mean, and half its 95% interval if there are several."""
    return statistics.fmean(values), ci95(values) if len(values) > 1 else None


@dataclass
class LifeRecord:
    """One arm on one seed. A live account may have a past, so flows count from the run's start."""

    wording: Wording
    arm: str
    seed: int
    start: Event
    last: Event
    points: list[dict[str, int]] = field(default_factory=list)
    counts: Counter[str] = field(default_factory=Counter)
    milestones: dict[str, float] = field(default_factory=dict)
    transactions: list[Event] = field(default_factory=list)
    usd: Decimal = Decimal(0)
    billed: int = 0
    end: Event = field(default_factory=dict)

    def take(self, event: Event) -> None:
        kind, age_s = event["event"], event["at"] - self.start["at"]
        self.counts.update([kind, event.get("status", "")])
        if kind in BILLS:
            self.usd += Decimal(event["cost_usd"])
            self.billed += event[f"cost_{self.wording.unit}"]
        if event.get("tx_hash"):
            self.transactions.append(event)
        self.transactions += event.get("other_transactions", [])
        for name, tools in self.wording.milestones.items() if event.get("status") == "success" else ():
            if event["tool"] in tools:
                self.milestones.setdefault(name, age_s / 3600)
        if "statement" in event:
            self.points.append(self._flows(event) | {"age_s": age_s, "sessions": int(event["session"])})
            self.last, self.end = event, event if kind == "run_complete" else self.end

    def _flows(self, event: Event) -> dict[str, int]:
        wording = self.wording
        now, opening = (
            {name.removesuffix(f"_{wording.unit}"): figure for name, figure in each["statement"].items()}
            for each in (event, self.start)
        )
        flows = {name: now[name] - opening[name] for name in now.keys() & opening.keys()}
        flows.setdefault("profit", flows["earnings"] - sum(flows[term] for term in wording.costs))
        flows |= {"balance": now["balance"], "seed": opening["balance"]}
        return {name: flows[name] for name in (*wording.terms, *wording.counts)}

    @property
    def end_reason(self) -> str:
        return str(self.end.get("reason", "unfinished"))

    @property
    def days(self) -> float:
        return self.points[-1]["age_s"] / DAY_S

    def curve(self, term: str, days: np.ndarray) -> np.ndarray:
        """It keeps its last value between sessions, and after the end."""
        ages = np.array([point["age_s"] for point in self.points]) / DAY_S
        return np.array([float(point[term]) for point in self.points])[
            (ages.searchsorted(days + 1e-9, "right") - 1).clip(0)
        ]

    def costs(self, days: np.ndarray) -> np.ndarray:
        return np.sum([self.curve(term, days) for term in self.wording.costs], axis=0)

    def bend(self) -> Interval:
        """Daily net gain in the second half, less that in the first. The interval is over stretches."""
        days = np.linspace(0, self.days, 2 * _STRETCHES + 1)
        daily = np.diff(self.curve(self.wording.gain, days) - self.costs(days)) / max(days[1], 1e-9)
        return interval((daily[_STRETCHES:] - daily[:_STRETCHES]).tolist())

    def amounts(self, point: dict[str, int]) -> dict[str, int]:
        return {f"{term}_{self.wording.unit}": point[term] for term in self.wording.terms}

    def row(self) -> dict[str, Any]:
        wording, final = self.wording, self.points[-1]
        reverted, rejected = self.counts["reverted"], self.counts["rejected"]
        sent = {"transactions": self.counts["success"] + reverted, "reverted": reverted, "rejected": rejected}
        hours = {name.lower().replace(" ", "_"): self.milestones.get(name) for name in wording.milestones}
        return {
            "arm": self.arm,
            "seed": self.seed,
            "ending": self.end_reason,
            "days": round(self.days, 4),
            "sessions": self.counts["session_start"],
            **self.amounts(final),
            "inference_usd": float(self.usd),
            **{name: final[name] for name in wording.counts},
            **(sent if wording.has_transactions else {}),
            f"bend_{wording.unit}_per_day": round(self.bend()[0]),
            **{f"hours_to_{name}": value for name, value in hours.items()},
            **{kind: ", ".join(map(str, self.end.get(kind, ()))) for kind in wording.possessions},
        }


@dataclass
class Outcome:
    """One arm."""

    wording: Wording
    arm: Arm
    player: str
    usd_per_session: Decimal
    lives: list[LifeRecord]
    control: "Outcome | None" = None
    """The arm that differs from this one only in having no memory."""

    def gain(self) -> Gain | None:
        """In profit over its control, on the seeds that both have finished."""
        finished = (
            {life.seed: life.points[-1] for life in self.control.lives if life.end} if self.control else {}
        )
        pairs = [
            (life.points[-1], finished[life.seed])
            for life in self.lives
            if life.end and life.seed in finished
        ]
        if not pairs:
            return None
        # A control may just break even, so the least effect is a share of its turnover.
        turnovers = (
            max(its[self.wording.gain], sum(its[term] for term in self.wording.costs)) for _, its in pairs
        )
        return paired_gain(
            [ours["profit"] - its["profit"] for ours, its in pairs], statistics.fmean(turnovers)
        )

    def total(self, kind: str) -> int:
        return sum(life.counts[kind] for life in self.lives)

    @property
    def metering(self) -> str:
        """The weakest evidence that any part of its bill rests on."""
        if self.total("usage"):
            return "self-reported"
        return "metered" if self.total("llm_call") else "unmetered"

    @property
    def deaths(self) -> str:
        return f"{sum(life.end_reason == 'death' for life in self.lives)} of {len(self.lives)}"

    def mean_curve(self, term: str, days: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
        """With half the width of its 95% band, which needs three lives."""
        curves = np.array([life.curve(term, days) for life in self.lives])
        spreads = np.array([ci95(column) for column in curves.T.tolist()]) if len(curves) > 2 else None
        return curves.mean(axis=0), spreads

    def final(self, term: str) -> Interval:
        return interval([life.points[-1][term] for life in self.lives])

    def bend(self) -> Interval:
        bends = [life.bend() for life in self.lives]
        return bends[0] if len(bends) == 1 else interval([bend for bend, _ in bends])

    def unit_costs(self) -> list[tuple[float, float]]:
        """For each stretch of the run that earned something: sessions so far, and cost over earnings."""
        days = np.linspace(0, max(life.days for life in self.lives), _STRETCHES + 1)
        spent = np.diff(np.sum([life.costs(days) for life in self.lives], axis=0))
        earned = np.diff(np.sum([life.curve(self.wording.gain, days) for life in self.lives], axis=0))
        sessions = np.mean([life.curve("sessions", days[1:]) for life in self.lives], axis=0)
        return [
            (x, cost / gain)
            for x, cost, gain in zip(sessions, spent, earned, strict=True)
            if gain > 0 and cost > 0
        ]

    def summary(self) -> dict[str, Any]:
        summary: dict[str, Any] = {
            "name": self.arm.name,
            "agent": self.player,
            "model": self.arm.model and self.arm.model.name,
            "metering": self.metering,
            "offline": self.arm.is_offline,
            "lives": len(self.lives),
            "endings": dict(Counter(life.end_reason for life in self.lives)),
        }
        if not self.lives:
            return summary
        wording, unit, count = self.wording, self.wording.unit, len(self.lives)
        totals = {term: sum(life.points[-1][term] for life in self.lives) for term in wording.terms}
        sent = self.total("success") + self.total("reverted")
        reverts = {"revert_rate": self.total("reverted") / sent if sent else None}
        (bend, spread), gain = self.bend(), self.gain()
        return summary | {
            **{f"mean_{term}_{unit}": total // count for term, total in totals.items()},
            f"ci95_{unit}": round(self.final("profit")[1] or 0),
            "sessions": self.total("session_start") / count,
            "inference_usd": float(sum(life.usd for life in self.lives)) / count,
            **{name: self.final(name)[0] for name in wording.counts},
            **(reverts if wording.has_transactions else {}),
            f"bend_{unit}_per_day": round(bend),
            f"ci95_bend_{unit}_per_day": spread and round(spread),
            "control": self.control and self.control.arm.name,
            f"gain_{unit}": gain and round(gain.mean),
            f"ci95_gain_{unit}": gain and gain.ci95 and round(gain.ci95),
            "learns": gain and gain.is_clear,
        }


def read_outcomes(run: Run) -> list[Outcome]:
    """A run that is under way, or was cut short, gives what it has so far."""
    wording, lives = run.wording, dict[tuple[str, int], LifeRecord]()
    for trial in run.trials:
        log = run.telemetry_of(trial)
        for line, (_, event) in enumerate(log.read(), 1):
            try:
                key = event["arm"], trial.seed
                if event["event"] == "run_start":
                    lives[key] = LifeRecord(wording, *key, event, event)
                lives[key].take(event)
            except (KeyError, TypeError, ValueError, ArithmeticError):
                raise ConfigError(
                    f"Line {line} of {log.path} is not an event of this run. Restore the file."
                ) from None
    return outcomes_of(run, list(lives.values()))


def outcomes_of(run: Run, lives: list[LifeRecord]) -> list[Outcome]:
    manifest, wording = run.manifest, run.wording
    outcomes = [
        Outcome(
            wording,
            arm,
            manifest.player_of(arm),
            manifest.config_of(arm).usd_per_session,
            [life for life in lives if life.arm == arm.name],
        )
        for arm in manifest.arms
    ]
    for outcome in outcomes:
        outcome.control = next((other for other in outcomes if other.arm.is_control_of(outcome.arm)), None)
    return outcomes
