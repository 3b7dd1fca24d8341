// SPDX-License-Identifier: MIT
pragma solidity ^0.8.30;

import "./Bonuses.sol";

/// Bonuses are never written into a stat. They are added whenever it is read.
library Stats {
    using Cells for Column;

    function stored(Column stat, uint256 holder) internal view returns (Stat memory) {
        return Lanes.toStat(stat.orZero(holder));
    }

    /// Health or stamina, as of the last sync.
    function current(Column stat, uint256 holder) internal view returns (int32) {
        return stored(stat, holder).sync;
    }

    function withBonuses(Column stat, uint256 holder, Stat memory own) internal view returns (Stat memory) {
        string memory name = nameOf(stat);
        int256 shift = own.shift + Bonuses.sum(holder, string.concat("STAT_", name, "_SHIFT"));
        int256 boost = own.boost + Bonuses.sum(holder, string.concat("STAT_", name, "_BOOST"));
        return Stat(own.base, narrow(shift), narrow(boost), own.sync);
    }

    function total(Column stat, uint256 holder) internal view returns (uint256) {
        return totalOf(stat, holder, stored(stat, holder));
    }

    function adjust(Column stat, uint256 holder, int256 change) internal {
        Stat memory own = stored(stat, holder);
        own.sync = clamped(stat, holder, own, own.sync + change);
        stat.set(holder, Lanes.pack(own));
    }

    /// What an item gives. Only a gain is clamped, and to the new total.
    function grant(Column stat, uint256 holder, Stat memory gift, uint256 times) internal {
        Stat memory own = stored(stat, holder);
        int32 factor = narrow(signed(times));
        own.shift += gift.shift * factor;
        own.boost += gift.boost * factor;
        own.sync += gift.sync * factor;
        if (gift.sync * factor > 0) own.sync = clamped(stat, holder, own, own.sync);
        stat.set(holder, Lanes.pack(own));
    }

    /// As effects number them.
    function numbered(uint32 number) internal pure returns (Column) {
        return [HEALTH, HARMONY, POWER, SLOTS, STAMINA, VIOLENCE][number - 1];
    }

    function totalOf(Column stat, uint256 holder, Stat memory own) private view returns (uint256) {
        Stat memory all = withBonuses(stat, holder, own);
        return atLeastZero((1000 + int256(all.boost)) * (int256(all.base) + all.shift) / 1000);
    }

    function clamped(Column stat, uint256 holder, Stat memory own, int256 amount)
        private
        view
        returns (int32)
    {
        return narrow(signed(min(atLeastZero(amount), totalOf(stat, holder, own))));
    }

    function nameOf(Column stat) private pure returns (string memory) {
        uint8 column = Column.unwrap(stat);
        if (column == Column.unwrap(HEALTH)) return "HEALTH";
        if (column == Column.unwrap(HARMONY)) return "HARMONY";
        if (column == Column.unwrap(POWER)) return "POWER";
        if (column == Column.unwrap(VIOLENCE)) return "VIOLENCE";
        return column == Column.unwrap(STAMINA) ? "STAMINA" : "SLOTS";
    }
}
