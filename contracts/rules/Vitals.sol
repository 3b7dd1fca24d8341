// SPDX-License-Identifier: MIT
pragma solidity ^0.8.30;

import "./Bounty.sol";

/// What time does to a kami. Nothing ticks: a sync settles the whole stretch since the last one.
library Vitals {
    using Cells for Column;

    function sync(uint256 kami) internal {
        string memory state = STATE.text(kami);
        if (same(state, "RESTING")) rest(kami);
        if (same(state, "HARVESTING")) work(kami);
        TIME_LAST.set(kami, block.timestamp);
    }

    function rest(uint256 kami) private {
        uint256[8] memory c = Config.slots("KAMI_REST_METABOLISM");
        uint256 boost = c[6] + unsigned(Bonuses.sum(kami, "REST_METABOLISM_BOOST"));
        uint256 rate = 10 ** (9 - c[3] - c[7]) * (Stats.total(HARMONY, kami) + c[0]) * c[2] * boost / 1 hours;
        Kamis.adjustHealth(kami, signed((block.timestamp - TIME_LAST.orZero(kami)) * rate / 1e9));
    }

    /// The stretch is paid at the multiplier that it began with, and strains as if there were none.
    function work(uint256 kami) private {
        uint256 harvest = Kamis.harvest(kami);
        uint256 amount = Bounty.harvested(kami, harvest);
        uint256 began = uint16(HARVEST_MULTIPLIER.orZero(harvest));
        uint256 present = Bounty.multiplier(ID_SOURCE.get(harvest));
        VALUE.add(harvest, (amount * (began == 0 ? present : began) + 500) / 1000);
        if (began != present) HARVEST_MULTIPLIER.set(harvest, present);
        TIME_LAST.set(harvest, block.timestamp);
        Kamis.adjustHealth(kami, -signed(Bounty.strain(kami, amount)));
    }
}
