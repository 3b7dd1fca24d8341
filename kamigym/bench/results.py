"""What a run's telemetry says of each life, and of each arm over its seeds."""

import statistics
from collections import Counter
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

import numpy as np

from kamigym.bench.folder import Run
from kamigym.bench.manifest import Arm
from kamigym.errors import ConfigError
from kamigym.evaluation.episodes import ci95
from kamigym.harness.life import BILLS, Event
from kamigym.units import DAY_S

TERMS = (
    "balance",
    "seed",
    "earnings",
    "realised_earnings",
    "marked_earnings",
    "gas",
    "inference",
    "rent",
    "transfers",
    "profit",
)
MILESTONES = {
    "buy a kami": ("newbie_vendor_buy", "gacha_reveal", "buy_kami"),
    "finish a quest": ("complete_quest",),
    "start a harvest": ("harvest_start",),
    "bank MUSU": ("harvest_collect", "harvest_stop"),
    "level up": ("level_up_kami",),
    "swap": ("pool_swap",),
}
_STRETCHES = 8
Interval = tuple[float, float | None]


def interval(values: list[float]) -> Interval:
    """The mean, and half its 95% interval if there are several."""
    return statistics.fmean(values), ci95(values) if len(values) > 1 else None


@dataclass
class Story:
    """One arm on one seed. A live account may have a past, so flows count from the run's start."""

    arm: str
    seed: int
    start: Event
    last: Event
    points: list[dict[str, int]] = field(default_factory=list)
    counts: Counter[str] = field(default_factory=Counter)
    milestones: dict[str, float] = field(default_factory=dict)
    transactions: list[Event] = field(default_factory=list)
    usd: Decimal = Decimal(0)
    billed_wei: int = 0
    end: Event = field(default_factory=dict)

    def take(self, event: Event) -> None:
        kind, age_s = event["event"], event["at"] - self.start["at"]
        self.counts.update([kind, event.get("status", "")])
        if kind in BILLS:
            self.usd = self.usd + Decimal(event["cost_usd"])
            self.billed_wei = self.billed_wei + event["cost_wei"]
        if event.get("tx_hash"):
            self.transactions.append(event)
        for name, tools in MILESTONES.items() if event.get("status") == "success" else ():
            if event["tool"] in tools:
                self.milestones.setdefault(name, age_s / 3600)
        if statement := event.get("statement"):
            opening = self.start["statement"]
            point = {term: int(statement[f"{term}_wei"] - opening[f"{term}_wei"]) for term in TERMS}
            point |= {
                "balance": int(statement["balance_wei"]),
                "seed": opening["balance_wei"],
                "age_s": age_s,
            }
            self.points.append(
                point | {"sessions": int(event["session"]), "quests": statement["quests"] - opening["quests"]}
            )
            self.last, self.end = event, event if kind == "run_complete" else self.end

    @property
    def ending(self) -> str:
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
        return self.curve("gas", days) + self.curve("inference", days) + self.curve("rent", days)

    def bend(self) -> Interval:
        """Daily marked profit in the second half, less that in the first. The interval is over stretches."""
        days = np.linspace(0, self.days, 2 * _STRETCHES + 1)
        daily = np.diff(self.curve("marked_earnings", days) - self.costs(days)) / max(days[1], 1e-9)
        return interval((daily[_STRETCHES:] - daily[:_STRETCHES]).tolist())

    def row(self) -> dict[str, Any]:
        final, sent = self.points[-1], self.counts["success"] + self.counts["reverted"]
        return {
            "arm": self.arm,
            "seed": self.seed,
            "ending": self.ending,
            "days": round(self.days, 4),
            "sessions": self.counts["session_start"],
            **{f"{term}_wei": final[term] for term in TERMS},
            "inference_usd": float(self.usd),
            "quests": final["quests"],
            "transactions": sent,
            "reverted": self.counts["reverted"],
            "rejected": self.counts["rejected"],
            "bend_wei_per_day": round(self.bend()[0]),
            **{
                f"hours_to_{name.lower().replace(' ', '_')}": self.milestones.get(name) for name in MILESTONES
            },
            "kamis": ", ".join(map(str, self.end.get("kamis", ()))),
        }


@dataclass
class Outcome:
    """One arm."""

    arm: Arm
    player: str
    usd_per_session: Decimal
    stories: list[Story]

    def total(self, kind: str) -> int:
        return sum(story.counts[kind] for story in self.stories)

    @property
    def metering(self) -> str:
        """The weakest evidence that any part of its bill rests on."""
        if self.total("usage"):
            return "self-reported"
        return "metered" if self.total("llm_call") else "unmetered"

    def final(self, term: str) -> Interval:
        return interval([story.points[-1][term] for story in self.stories])

    def bend(self) -> Interval:
        bends = [story.bend() for story in self.stories]
        return bends[0] if len(bends) == 1 else interval([bend for bend, _ in bends])

    def unit_costs(self) -> list[tuple[float, float]]:
        """For each stretch of the run that earned something: sessions so far, and cost over earnings."""
        days = np.linspace(0, max(story.days for story in self.stories), _STRETCHES + 1)
        spent = np.diff(np.sum([story.costs(days) for story in self.stories], axis=0))
        earned = np.diff(np.sum([story.curve("marked_earnings", days) for story in self.stories], axis=0))
        sessions = np.mean([story.curve("sessions", days[1:]) for story in self.stories], axis=0)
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
            "lives": len(self.stories),
            "endings": dict(Counter(story.ending for story in self.stories)),
        }
        if not self.stories:
            return summary
        sent = self.total("success") + self.total("reverted")
        (bend, spread) = self.bend()
        usd = sum(s.usd for s in self.stories)
        return summary | {
            **{
                f"mean_{term}_wei": sum(story.points[-1][term] for story in self.stories) // len(self.stories)
                for term in TERMS
            },
            "ci95_wei": round(self.final("profit")[1] or 0),
            "sessions": self.total("session_start") / len(self.stories),
            "inference_usd": float(usd) / len(self.stories),
            "quests": self.final("quests")[0],
            "revert_rate": self.total("reverted") / sent if sent else None,
            "bend_wei_per_day": round(bend),
            "ci95_bend_wei_per_day": spread and round(spread),
        }


def read_outcomes(run: Run) -> list[Outcome]:
    """A run that is under way, or was cut short, gives what it has so far."""
    manifest, stories = run.manifest, dict[tuple[str, int], Story]()
    for plot in run.plots:
        log = run.telemetry_of(plot)
        for line, (_, event) in enumerate(log.read(), 1):
            try:
                key = event["arm"], plot.seed
                if event["event"] == "run_start":
                    stories[key] = Story(*key, event, event)
                stories[key].take(event)
            except (KeyError, TypeError, ValueError, ArithmeticError):
                raise ConfigError(
                    f"Line {line} of {log.path} is not an event of this run. Restore the file."
                ) from None
    return [
        Outcome(
            arm,
            manifest.player_of(arm),
            manifest.terms_of(arm).usd_per_session,
            [s for s in stories.values() if s.arm == arm.name],
        )
        for arm in manifest.arms
    ]
