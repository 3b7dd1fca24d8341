// SPDX-License-Identifier: MIT
pragma solidity ^0.8.30;

import "./Kamis.sol";

/// What a harvest yields, and the health that it costs. `c` is always a config array.
library Bounty {
    using Cells for Column;

    /// Since the last sync. The rate at its end is paid for the whole stretch, until health runs out.
    function harvested(uint256 kami, uint256 harvest) internal view returns (uint256) {
        uint256[8] memory c = Config.slots("KAMI_HARV_BOUNTY");
        uint256 rate = fertility(kami, ID_SOURCE.get(harvest)) + intensity(kami, harvest);
        uint256 boost = unsigned(Bonuses.over(c[6], kami, "HARV_BOUNTY_BOOST"));
        uint256 amount = rate * (block.timestamp - TIME_LAST.get(harvest)) * boost / 10 ** (6 + c[3] + c[7]);
        (uint256 numerator, uint256 denominator) = strainRatio(kami);
        uint256 health = atLeastZero(Stats.current(HEALTH, kami));
        if (health == 0) return 0;
        return numerator == 0 ? amount : min(amount, health * denominator / numerator);
    }

    function strain(uint256 kami, uint256 amount) internal view returns (uint256) {
        (uint256 numerator, uint256 denominator) = strainRatio(kami);
        return (amount * numerator + denominator - 1) / denominator;
    }

    /// Per mille. A world from before multipliers has none.
    function multiplier(uint256 node) internal view returns (uint256 perMille) {
        perMille = uint16(HARVEST_MULTIPLIER.orZero(node));
        if (perMille == 0) perMille = 1000;
    }

    function strainRatio(uint256 kami) private view returns (uint256 numerator, uint256 denominator) {
        uint256[8] memory c = Config.slots("KAMI_HARV_STRAIN");
        numerator = c[2] * unsigned(Bonuses.over(c[6], kami, "STND_STRAIN_BOOST"));
        denominator = 10 ** (c[3] + c[7]) * (Stats.total(HARMONY, kami) + c[0]);
    }

    /// The steady part of the yield, in units a second x 10^6.
    function fertility(uint256 kami, uint256 node) private view returns (uint256) {
        uint256[8] memory c = Config.slots("KAMI_HARV_FERTILITY");
        uint256 efficacy = atLeastZero(signed(c[6]) + suitability(kami, node));
        return 10 ** (6 - c[3] - c[7]) * Stats.total(POWER, kami) * c[2] * efficacy / 1 hours;
    }

    /// The part that grows while a kami is left alone, in the same unit.
    function intensity(uint256 kami, uint256 harvest) private view returns (uint256) {
        uint256[8] memory c = Config.slots("KAMI_HARV_INTENSITY");
        uint256 idleMinutes = (block.timestamp - TIME_RESET.get(harvest)) / 1 minutes;
        uint256 points = c[0] * Stats.total(VIOLENCE, kami) + idleMinutes;
        uint256 boost = c[6] + atLeastZero(Bonuses.sum(kami, "HARV_INTENSITY_BOOST"));
        return 10 ** (6 + c[3] - c[7]) * points * boost / (1 hours * c[2]);
    }

    function suitability(uint256 kami, uint256 node) private view returns (int256) {
        (string memory body, string memory hand) = (Kamis.bodyAffinity(kami), Kamis.handAffinity(kami));
        (string memory forBody, string memory forHand) = sides(AFFINITY.text(node));
        if (same(body, forHand) || (!same(body, forBody) && same(hand, forBody))) {
            (forBody, forHand) = (forHand, forBody);
        }
        int256 boost = Bonuses.sum(kami, "HARV_FERTILITY_BOOST");
        return term("KAMI_HARV_EFFICACY_BODY", body, forBody, boost)
            + term("KAMI_HARV_EFFICACY_HAND", hand, forHand, boost);
    }

    /// A node has one affinity for both traits, or two written `A-B`.
    function sides(string memory affinity) private pure returns (string memory, string memory) {
        uint256 length = bytes(affinity).length;
        for (uint256 i; i < length; ++i) {
            if (bytes(affinity)[i] == "-") return (part(affinity, 0, i), part(affinity, i + 1, length));
        }
        return (affinity, affinity);
    }

    function term(string memory key, string memory trait, string memory side, int256 boost)
        private
        view
        returns (int256)
    {
        uint256[8] memory c = Config.slots(key);
        if (same(trait, "NORMAL")) return signed(c[1]) + boost / 2;
        if (same(side, "NORMAL") || same(side, "") || same(trait, "")) return signed(c[1]);
        return same(trait, side) ? signed(c[2]) + boost : -signed(c[3]);
    }
}
