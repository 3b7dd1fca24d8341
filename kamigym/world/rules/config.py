"""The config arrays of a ruleset, under the names that the engine's formulas use."""

import functools
from typing import Any

import numpy as np

from kamigym.errors import ConfigError
from kamigym.jit.wide import LARGEST
from kamigym.world.rules import fixed_point
from kamigym.world.rules.codes import Affinity, Matchup
from kamigym.world.rules.compiled import STAT_LIMIT

Config = dict[str, tuple[int, ...]]
_MAX_LEVELS = 1024
_BEATS = {Affinity.EERIE: Affinity.SCRAP, Affinity.SCRAP: Affinity.INSECT, Affinity.INSECT: Affinity.EERIE}


def _ten_to(exponent: int) -> int:
    if not 0 <= exponent <= 18:
        raise ConfigError(
            f"The game's config asks for a precision of 10**{exponent}, which is not supported."
        )
    return 10**exponent


def _matchup(hand: Affinity, body: Affinity) -> Matchup:
    if _BEATS.get(hand) is body:
        return Matchup.STRONG
    if _BEATS.get(body) is hand:
        return Matchup.WEAK
    return Matchup.SPECIAL if hand is body is Affinity.NORMAL else Matchup.NEUTRAL


def _by_matchup(base: int, slots: tuple[int, ...]) -> list[int]:
    return [base + slots[1], base + slots[2], base - slots[3], base + slots[4]]


def _share(slots: tuple[int, ...]) -> tuple[int, int, int]:
    per_power = _ten_to(slots[3] - slots[1])
    return slots[2] + slots[0] * per_power, per_power, _ten_to(slots[3])


def scalar_settings(config: Config) -> dict[str, Any]:
    stamina, rest = config["ACCOUNT_STAMINA"], config["KAMI_REST_METABOLISM"]
    fertility, intensity = config["KAMI_HARV_FERTILITY"], config["KAMI_HARV_INTENSITY"]
    bounty, strain = config["KAMI_HARV_BOUNTY"], config["KAMI_HARV_STRAIN"]
    threshold, recoil = config["KAMI_LIQ_THRESHOLD"], config["KAMI_LIQ_RECOIL"]
    return {
        "stamina_start": stamina[0],
        "stamina_period_s": stamina[1],
        "move_stamina": stamina[2],
        "move_xp": stamina[3],
        "cooldown_s": config["KAMI_STANDARD_COOLDOWN"][-1],
        "rest_harmony": rest[0],
        "rest_gain": _ten_to(9 - rest[3] - rest[7]) * rest[2],
        "rest_boost": rest[6],
        "fertility_gain": _ten_to(6 - fertility[3] - fertility[7]) * fertility[2],
        "efficacy_base": fertility[6],
        "body_efficacy": config["KAMI_HARV_EFFICACY_BODY"][1:4],
        "hand_efficacy": config["KAMI_HARV_EFFICACY_HAND"][1:4],
        "intensity_violence": intensity[0],
        "intensity_gain": _ten_to(6 - intensity[7] + intensity[3]),
        "intensity_boost": intensity[6],
        "intensity_divisor": 3600 * intensity[2],
        "bounty_boost": bounty[6],
        "bounty_divisor": _ten_to(6 + bounty[3] + bounty[7]),
        "strain_harmony": strain[0],
        "strain_gain": strain[2],
        "strain_boost": strain[6],
        "strain_divisor": _ten_to(strain[3] + strain[7]),
        "attack_efficacy": _by_matchup(threshold[2], config["KAMI_LIQ_EFFICACY"]),
        "threshold_shift_scale": _ten_to(6 + threshold[3] - threshold[5]),
        "threshold_divisor": _ten_to(6 + threshold[3] + threshold[7]),
        "salvage": _share(config["KAMI_LIQ_SALVAGE"]),
        "spoils": _share(config["KAMI_LIQ_SPOILS"]),
        "karma_efficacy": _by_matchup(recoil[0], config["KAMI_LIQ_KARMA_EFFICACY"]),
        "recoil_boost": recoil[6],
        "recoil_divisor": _ten_to(recoil[1] + recoil[3] + recoil[7]),
        "matchups": [[_matchup(hand, body) for body in Affinity] for hand in Affinity],
        "exp2_fractions": [factor - 2**64 for factor in fixed_point.exp2_factors()],
    }


@functools.cache
def level_costs(first_xp: int, growth: int, decimals: int) -> list[int]:
    """The experience that leaving each level takes, until it is more than any kami can have."""
    log_growth = fixed_point.ln(growth * _ten_to(18 - decimals))
    costs = [first_xp, first_xp]
    while costs[-1] < LARGEST and len(costs) < _MAX_LEVELS:
        cost = first_xp * fixed_point.exp((len(costs) - 1) * log_growth) // fixed_point.ONE
        costs.append(min(cost, LARGEST))
    return costs


def combat_tables(config: Config) -> dict[str, np.ndarray]:
    animosity, karma = config["KAMI_LIQ_ANIMOSITY"], config["KAMI_LIQ_KARMA"]
    return {
        "animosity": fixed_point.advantage_table(STAT_LIMIT, animosity[2], 10**12 * _ten_to(animosity[3])),
        "karma": fixed_point.advantage_table(STAT_LIMIT, karma[2], 10**15 * _ten_to(karma[3])),
    }
