// SPDX-License-Identifier: MIT
pragma solidity ^0.8.30;

import {Fixed} from "../maths/Fixed.sol";
import "./Bounty.sol";

/// The formulas of a liquidation. `c` is always a config array.
library Combat {
    /// The killer can liquidate the victim while its health is below this.
    function threshold(uint256 killer, uint256 victim) internal view returns (uint256) {
        uint256[8] memory c = Config.slots("KAMI_LIQ_THRESHOLD");
        int256 ratio =
            Bonuses.sum(killer, "ATK_THRESHOLD_RATIO") - Bonuses.sum(victim, "DEF_THRESHOLD_RATIO");
        int256 shift =
            Bonuses.sum(killer, "ATK_THRESHOLD_SHIFT") - Bonuses.sum(victim, "DEF_THRESHOLD_SHIFT");
        uint256 efficacy = atLeastZero(signed(c[2]) + matchup("KAMI_LIQ_EFFICACY", killer, victim, ratio));
        uint256 animosity = advantage("KAMI_LIQ_ANIMOSITY", 12, killer, victim);
        int256 reach = signed(animosity * efficacy) + signed(10 ** (6 + c[3] - c[5])) * shift;
        return atLeastZero(reach) * Stats.total(HEALTH, victim) / 10 ** (6 + c[3] + c[7]);
    }

    /// A kami's salvage or spoils out of `amount`.
    function share(string memory key, string memory bonus, uint256 kami, uint256 amount)
        internal
        view
        returns (uint256)
    {
        uint256[8] memory c = Config.slots(key);
        uint256 ratio = c[2] + (c[0] + Stats.total(POWER, kami)) * 10 ** (c[3] - c[1]);
        ratio += unsigned(Bonuses.sum(kami, bonus));
        return amount * min(ratio, 10 ** c[3]) / 10 ** c[3];
    }

    function recoil(uint256 killer, uint256 victim, uint256 spoils) internal view returns (uint256) {
        uint256[8] memory c = Config.slots("KAMI_LIQ_RECOIL");
        uint256 karma = advantage("KAMI_LIQ_KARMA", 15, victim, killer);
        karma += atLeastZero(signed(c[0]) + matchup("KAMI_LIQ_KARMA_EFFICACY", victim, killer, 0));
        int256 boost =
            Bonuses.over(c[6], killer, "ATK_RECOIL_BOOST") + Bonuses.sum(victim, "DEF_RECOIL_BOOST");
        return karma * Bounty.strain(killer, spoils) * atLeastZero(boost) / 10 ** (c[1] + c[3] + c[7]);
    }

    /// Of one kami's violence over the other's harmony, less `dropped` of its 18 decimals.
    function advantage(string memory key, uint256 dropped, uint256 attacker, uint256 defender)
        private
        view
        returns (uint256)
    {
        uint256[8] memory c = Config.slots(key);
        uint256 odds = Fixed.advantage(Stats.total(VIOLENCE, attacker), Stats.total(HARMONY, defender));
        return odds * c[2] / 10 ** (dropped + c[3]);
    }

    /// Of one kami's hand against the other's body. `bonus` counts only where the hand is favoured.
    function matchup(string memory key, uint256 attacker, uint256 defender, int256 bonus)
        private
        view
        returns (int256)
    {
        uint256[8] memory c = Config.slots(key);
        (string memory hand, string memory body) =
            (Kamis.handAffinity(attacker), Kamis.bodyAffinity(defender));
        if (beats(hand, body)) return signed(c[2]) + bonus;
        if (beats(body, hand)) return -signed(c[3]);
        return same(hand, "NORMAL") && same(body, "NORMAL") ? signed(c[4]) + bonus : signed(c[1]);
    }

    function beats(string memory a, string memory b) private pure returns (bool) {
        return (same(a, "EERIE") && same(b, "SCRAP")) || (same(a, "SCRAP") && same(b, "INSECT"))
            || (same(a, "INSECT") && same(b, "EERIE"));
    }
}
