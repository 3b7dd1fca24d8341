"""From the lives to the result. docs/benchmark.md defines each figure."""

import hashlib
import json
import math
import statistics
from typing import Any

import numpy as np

from kamigym.benchmark.folder import SubmissionFolder
from kamigym.benchmark.lives import OWN, SWAPPED, WIPED, PlayedLife, Role
from kamigym.benchmark.recovery import recovery_days
from kamigym.benchmark.references import ReferenceResults, daily_terms, shipped_references
from kamigym.benchmark.suites import Suite
from kamigym.evaluation.learning import Gain, paired_gain
from kamigym.evaluation.results import ci95, t_quantile
from kamigym.transactions.account import LONGEST_WAIT_S
from kamigym.units import DAY_S
from kamigym.world.scenarios.values import to_wei

Lives = dict[Role, list[PlayedLife]]
_RESAMPLES, _DIGITS = 4000, 4
_CURVES = "balance_wei", "earnings_wei", "gas_wei", "inference_wei"


def counted_profits_wei(lives: list[PlayedLife], suite: Suite) -> list[int]:
    """A life that is lost counts as no better than `idle`, which pays for three decisions a day."""
    idle_wei = -suite.days * DAY_S // LONGEST_WAIT_S * to_wei(suite.scenario.money.inference_eth_per_step)
    return [min(life.outcome.profit_wei, idle_wei if life.ending == "lost" else 2**63) for life in lives]


def _has_score(suite: Suite, leads_wei: np.ndarray) -> bool:
    """Whether `informed` leads here, and by more than noise in the suite's own lives."""
    frozen, informed = shipped_references(suite)
    lead = paired_gain(np.subtract(informed.profits_wei, frozen.profits_wei).tolist(), 0)
    return lead.is_clear and leads_wei.mean() > 0


def score_interval(gains_wei: np.ndarray, leads_wei: np.ndarray) -> list[float] | None:
    """A bootstrap over lives. It is too narrow with few, so it is stretched as Student's t would be."""
    if (count := len(gains_wei)) < 2:
        return None
    draws = np.random.RandomState(0).randint(count, size=(_RESAMPLES, count))  # this stream never changes
    scores = gains_wei[draws].mean(axis=1) / np.maximum(leads_wei[draws].mean(axis=1), 1)
    score = gains_wei.mean() / leads_wei.mean()
    stretch = t_quantile(count - 1) / statistics.NormalDist().inv_cdf(0.975) * math.sqrt(count / (count - 1))
    return [
        round(float(score + stretch * (end - score)), _DIGITS) for end in np.quantile(scores, [0.025, 0.975])
    ]


def score_of(
    suite: Suite, own_wei: list[int], frozen: ReferenceResults, informed: ReferenceResults
) -> dict[str, Any]:
    gains, leads = (
        np.subtract(each, frozen.profits_wei, dtype=float) for each in (own_wei, informed.profits_wei)
    )
    has_score = _has_score(suite, leads)
    return {
        "score": round(float(gains.mean() / leads.mean()), _DIGITS) if has_score else None,
        "ci95": score_interval(gains, leads) if has_score else None,
        "profit_wei": _mean(own_wei),
        "ci95_profit_wei": round(ci95(own_wei)),
    }


def gains_over(own_wei: list[int], control: list[PlayedLife]) -> list[int]:
    """A control that was lost or needed no playing shows no gain."""
    return [
        0 if life.ending in ("lost", "unplayed") else profit_wei - life.outcome.profit_wei
        for profit_wei, life in zip(own_wei, control, strict=True)
    ]


def control_gain(own_wei: list[int], control: list[PlayedLife], frozen_wei: float) -> Gain:
    return paired_gain(gains_over(own_wei, control), frozen_wei)


def _mean(amounts: list[int]) -> int:
    return sum(amounts) // len(amounts)


def _curve(by_life: np.ndarray) -> list[int]:
    """To a gwei, so that no machine's rounding shows."""
    return [10**9 * round(each / 10**9) for each in by_life.mean(axis=0).tolist()]


def _curves(
    own: list[PlayedLife], terms: np.ndarray, frozen: ReferenceResults, informed: ReferenceResults
) -> dict[str, Any]:
    days = np.arange(terms.shape[1])
    profits = terms[:, :, 0] - terms[:, :1, 0]
    alive = np.array([(days * DAY_S <= life.outcome.lived_s) | (life.ending == "horizon") for life in own])
    return {
        **{name: _curve(terms[:, :, number]) for number, name in enumerate(_CURVES)},
        "survival": np.mean(alive, axis=0).round(_DIGITS).tolist(),
        "regret_wei": _curve(informed.curves_wei - profits),
        "frozen_regret_wei": _curve(informed.curves_wei - frozen.curves_wei),
    }


def _digest(lives: Lives) -> str:
    played = [[life.seed, life.actions, life.calls] for role in sorted(lives) for life in lives[role]]
    return hashlib.sha256(json.dumps(played, sort_keys=True).encode()).hexdigest()


def inference_of(lives: Lives) -> dict[str, Any]:
    """Of the agent's own lives together. `usd_in_all` includes its controls."""
    kinds = {life.metering for life in lives[OWN]}
    return {
        "usd": round(sum(life.usd for life in lives[OWN]), 6),
        "tokens": sum(life.tokens for life in lives[OWN]),
        "usd_in_all": round(sum(life.usd for each in lives.values() for life in each), 6),
        "metering": next(kind for kind in ("self-reported", "metered", "unmetered") if kind in kinds),
    }


def result_of(submission: SubmissionFolder, lives: Lives) -> dict[str, Any]:
    entry, suite, seeds = submission.entry, submission.suite, submission.seeds
    frozen, informed = shipped_references(suite, entry.lives)
    if submission.plays_references:
        frozen, informed = (
            ReferenceResults.of(lives["frozen"], suite.days),
            ReferenceResults.of(lives["informed"], suite.days),
        )
    own_wei, frozen_wei = counted_profits_wei(lives[OWN], suite), _mean(frozen.profits_wei)
    controls = {
        role: control_gain(own_wei, lives[role], frozen_wei) for role in (WIPED, SWAPPED) if role in lives
    }
    terms = daily_terms(lives[OWN], suite.days)
    return {
        "format": entry.format,
        **entry.model_dump(mode="json", exclude={"format", "controls"}),
        "fingerprint": suite.fingerprint(seeds, [frozen.profits_wei, informed.profits_wei]),
        "days": suite.days,
        **score_of(suite, own_wei, frozen, informed),
        "frozen_profit_wei": frozen_wei,
        "informed_profit_wei": _mean(informed.profits_wei),
        "learns": all(gain.is_clear for gain in controls.values()) if controls else None,
        "controls": {
            role: {
                "gain_wei": round(gain.mean),
                "ci95_gain_wei": gain.ci95 and round(gain.ci95),
                "least_gain_wei": round(gain.least),
                "is_beaten": gain.is_clear,
            }
            for role, gain in controls.items()
        },
        "inference": inference_of(lives),
        "lost": [
            {"life": number, "role": role, "error": life.error}
            for role, each in lives.items()
            for number, life in enumerate(each, 1)
            if life.ending == "lost"
        ],
        "recovery": recovery_days(suite, seeds, terms[:, :, 0], informed.curves_wei),
        "curves": _curves(lives[OWN], terms, frozen, informed),
        "by_life": {"seeds": seeds, "profits_wei": own_wei, "endings": [life.ending for life in lives[OWN]]},
        "actions_sha256": _digest(lives),
    }
