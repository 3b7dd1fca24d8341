// SPDX-License-Identifier: MIT
pragma solidity ^0.8.30;

import "./Stats.sol";

library Kamis {
    using Cells for Column;

    function harvest(uint256 kami) internal pure returns (uint256) {
        return Ids.under("harvest", kami);
    }

    function room(uint256 kami) internal view returns (uint256) {
        string memory state = STATE.text(kami);
        if (same(state, "721_EXTERNAL")) return 0;
        return INDEX_ROOM.get(same(state, "HARVESTING") ? ID_SOURCE.get(harvest(kami)) : OWNS_KAMI.get(kami));
    }

    /// As conditions and effects number them.
    function stateNamed(uint32 number) internal pure returns (string memory) {
        return number > 4 ? "" : ["", "RESTING", "HARVESTING", "DEAD", "721_EXTERNAL"][number];
    }

    function bodyAffinity(uint256 kami) internal view returns (string memory) {
        return AFFINITY.text(Ids.entry("registry.traitBODY", INDEX_BODY.index(kami)));
    }

    function handAffinity(uint256 kami) internal view returns (string memory) {
        return AFFINITY.text(Ids.entry("registry.traitHAND", INDEX_HAND.index(kami)));
    }

    function isNear(uint256 account, uint256 kami) internal view returns (bool) {
        return room(kami) == INDEX_ROOM.get(account);
    }

    function isStarving(uint256 kami) internal view returns (bool) {
        return Stats.current(HEALTH, kami) <= 0;
    }

    function onCooldown(uint256 kami) internal view returns (bool) {
        return block.timestamp < TIME_NEXT.orZero(kami);
    }

    function requireMine(uint256 account, uint256 kami) internal view {
        require(OWNS_KAMI.get(kami) == account, "kami not urs");
    }

    function requireMineIn(uint256 account, uint256 kami, string memory state) internal view {
        requireMine(account, kami);
        require(STATE.reads(kami, state), string.concat("kami not ", state));
    }

    function requireReady(uint256 kami) internal view {
        require(!onCooldown(kami), "kami on cooldown");
    }

    function setCooldown(uint256 kami) internal {
        int256 length = Bonuses.over(Config.number("KAMI_STANDARD_COOLDOWN"), kami, "STND_COOLDOWN_SHIFT");
        TIME_NEXT.set(kami, block.timestamp + atLeastZero(length));
        Bonuses.expire(kami, "UPON_COOLDOWN_SET");
    }

    /// No change means no clamp: health can stay above a maximum that has fallen.
    function adjustHealth(uint256 kami, int256 change) internal {
        if (change != 0) Stats.adjust(HEALTH, kami, change);
    }
}
