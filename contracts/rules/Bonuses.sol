// SPDX-License-Identifier: MIT
pragma solidity ^0.8.30;

import "./Cells.sol";

/// A bonus instance is listed twice: under its type, to be summed, and under what ends it.
library Bonuses {
    using Cells for Column;

    function sum(uint256 holder, string memory kind) internal view returns (int256 total) {
        uint256[] memory instances = ID_TYPE.find(typeId(holder, kind));
        for (uint256 i; i < instances.length; ++i) {
            total += int256(VALUE.get(ID_SOURCE.get(instances[i]))) * signed(LEVEL.get(instances[i]));
        }
    }

    /// A configured base and the holder's bonuses on top of it.
    function over(uint256 base, uint256 holder, string memory kind) internal view returns (int256) {
        return signed(base) + sum(holder, kind);
    }

    /// Gives each bonus of a skill one more level.
    function raise(uint256 holder, uint256 anchor, uint256 skillInstance) internal {
        uint256[] memory entries = ID_ANCHOR.find(anchor);
        for (uint256 i; i < entries.length; ++i) {
            uint256 instance = instanceId(entries[i], holder, 0);
            if (!ID_SOURCE.has(instance)) create(instance, entries[i], holder, skillInstance);
            LEVEL.add(instance, 1);
        }
    }

    /// Gives temporary bonuses. A second dose from the same source changes nothing.
    function attach(uint256 holder, uint256 anchor) internal {
        uint256[] memory entries = ID_ANCHOR.find(anchor);
        for (uint256 i; i < entries.length; ++i) {
            uint256 duration = TIME.orZero(entries[i]);
            uint256 end = duration == 0 ? 0 : block.timestamp + duration;
            uint256 instance = instanceId(entries[i], holder, end);
            if (ID_SOURCE.has(instance)) continue;
            create(instance, entries[i], holder, endingId(holder, SUBTYPE.text(entries[i])));
            LEVEL.set(instance, 1);
            if (end > 0) TIME.set(instance, end);
        }
    }

    function expire(uint256 holder, string memory ending) internal {
        removeUnder(endingId(holder, ending));
    }

    /// All that is temporary, but for equipment.
    function clear(uint256 holder) internal {
        expire(holder, "UPON_HARVEST_ACTION");
        expire(holder, "UPON_HARVEST_STOP");
        expire(holder, "UPON_COOLDOWN_SET");
        expire(holder, "UPON_LIQUIDATION");
        expire(holder, "UPON_DEATH");
        expire(holder, "UPON_KILL_OR_KILLED");
        expire(holder, "TIMED");
    }

    /// From the end of the list, where no member has to move.
    function removeUnder(uint256 anchor) internal {
        uint256[] memory instances = ID_ANCHOR.find(anchor);
        for (uint256 i = instances.length; i > 0; --i) {
            uint256 instance = instances[i - 1];
            ID_SOURCE.remove(instance);
            ID_ANCHOR.remove(instance);
            ID_TYPE.remove(instance);
            LEVEL.remove(instance);
            if (TIME.has(instance)) TIME.remove(instance);
        }
    }

    function create(uint256 instance, uint256 entry, uint256 holder, uint256 anchor) private {
        ID_SOURCE.set(instance, entry);
        ID_ANCHOR.set(instance, anchor);
        ID_TYPE.set(instance, typeId(holder, TYPE.text(entry)));
    }

    function instanceId(uint256 entry, uint256 holder, uint256 end) private pure returns (uint256) {
        return Ids.from(abi.encodePacked("bonus.instance", entry, holder, end));
    }

    function typeId(uint256 holder, string memory kind) private pure returns (uint256) {
        return Ids.from(abi.encodePacked("bonus.type", kind, holder));
    }

    function endingId(uint256 holder, string memory ending) private pure returns (uint256) {
        return Ids.from(abi.encodePacked("bonus.ending.type", ending, holder));
    }
}
