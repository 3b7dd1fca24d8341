// SPDX-License-Identifier: MIT
pragma solidity ^0.8.30;

import "./Conditions.sol";
import "./Vitals.sol";

library Harvests {
    using Cells for Column;

    uint256 private constant BASIS_POINTS = 10_000;
    uint256 private constant MAX_TAX = 2000;

    function nodeAt(uint32 index) internal view returns (uint256 node) {
        node = Ids.entry("node", index);
        require(ENTITY_TYPE.reads(node, "NODE"), "node does not exist");
    }

    function requireInRoom(uint256 account, uint256 node) internal view {
        require(INDEX_ROOM.get(account) == INDEX_ROOM.get(node), "not in same room");
    }

    function start(uint256 account, uint256 kami, uint32 index, uint256 taxer, uint256 tax)
        internal
        returns (uint256 harvest)
    {
        uint256 node = nodeAt(index);
        Kamis.requireMineIn(account, kami, "RESTING");
        Kamis.requireReady(kami);
        Vitals.sync(kami);
        require(!Kamis.isStarving(kami), "kami starving..");
        requireInRoom(account, node);
        require(Conditions.allHold(Ids.entry("node.requirement", index), kami), "node reqs not met");

        Bonuses.attach(kami, Ids.entry("node.bonus", index));
        harvest = Kamis.harvest(kami);
        if (!ID_HOLDER.has(harvest)) {
            ENTITY_TYPE.setText(harvest, "HARVEST");
            ID_HOLDER.set(harvest, kami);
        }
        ID_SOURCE.set(harvest, node);
        replaceTax(harvest, taxer, tax);
        STATE.setText(harvest, "ACTIVE");
        TIME_START.set(harvest, block.timestamp);
        TIME_RESET.set(harvest, block.timestamp);
        TIME_LAST.set(harvest, block.timestamp);
        HARVEST_MULTIPLIER.set(harvest, Bounty.multiplier(node));
        STATE.setText(kami, "HARVESTING");
        Kamis.setCooldown(kami);
    }

    /// Why collect or stop is refused, or nothing. It does not revert, since a batch may go on, and
    /// then the sync among these checks is kept.
    function syncForClaim(uint256 account, uint256 harvest) internal returns (string memory refusal) {
        uint256 kami = ID_HOLDER.get(harvest);
        if (!ENTITY_TYPE.reads(harvest, "HARVEST")) return "not a harvest";
        if (OWNS_KAMI.get(kami) != account) return "kami not urs";
        if (!STATE.reads(kami, "HARVESTING")) return "kami not HARVESTING";
        if (Kamis.onCooldown(kami)) return "kami on cooldown";
        Vitals.sync(kami);
        if (Kamis.isStarving(kami)) return "kami starving..";
        if (!Kamis.isNear(account, kami)) return "kami too far";
    }

    /// Returns what the account gets after tax.
    function claim(uint256 account, uint256 harvest, bool stop) internal returns (uint256 paid) {
        (uint256 kami, uint256 node) = (ID_HOLDER.get(harvest), ID_SOURCE.get(harvest));
        paid = payOut(account, harvest, INDEX_ITEM.index(node));
        if (stop) end(kami, "RESTING");
        EXPERIENCE.add(kami, paid);
        Kamis.setCooldown(kami);
        uint32 index = INDEX_NODE.index(node);
        if (VALUE.has(Ids.entry("registry.scavengeNODE", index))) {
            VALUE.add(Ids.from(abi.encodePacked("scavenge.instanceNODE", index, account)), paid);
        }
        if (!stop) Bonuses.expire(kami, "UPON_HARVEST_ACTION");
        bytes memory fields = abi.encode(account, kami, index, paid);
        announce(stop ? "HARVEST_STOP" : "HARVEST_COLLECT", hex"0d0d0a0d", fields);
    }

    function end(uint256 kami, string memory state) internal {
        Bonuses.expire(kami, "UPON_HARVEST_ACTION");
        Bonuses.expire(kami, "UPON_HARVEST_STOP");
        STATE.setText(Kamis.harvest(kami), "INACTIVE");
        VALUE.set(Kamis.harvest(kami), 0);
        STATE.setText(kami, state);
    }

    function payOut(uint256 account, uint256 harvest, uint32 item) private returns (uint256 left) {
        uint256 bounty = left = VALUE.get(harvest);
        VALUE.set(harvest, 0);
        uint256[] memory taxes = OWNS_TAX.find(harvest);
        for (uint256 i; i < taxes.length; ++i) {
            uint256 due = bounty * VALUE.get(taxes[i]) / BASIS_POINTS;
            Inventory.credit(ID_TARGET.get(taxes[i]), item, due);
            left -= due;
        }
        Inventory.credit(account, item, left);
    }

    function replaceTax(uint256 harvest, uint256 taxer, uint256 basisPoints) private {
        uint256[] memory old = OWNS_TAX.find(harvest);
        for (uint256 i; i < old.length; ++i) {
            ENTITY_TYPE.remove(old[i]);
            OWNS_TAX.remove(old[i]);
            ID_TARGET.remove(old[i]);
            VALUE.remove(old[i]);
        }
        if (basisPoints == 0) return;
        require(basisPoints <= MAX_TAX, "LibTax: cannot be more than 20%");
        uint256 tax = Ids.from(abi.encodePacked("tax.instance", harvest, taxer));
        ENTITY_TYPE.setText(tax, "TAX");
        OWNS_TAX.set(tax, harvest);
        ID_TARGET.set(tax, taxer);
        VALUE.set(tax, basisPoints);
    }
}
