// SPDX-License-Identifier: MIT
pragma solidity ^0.8.30;

import "../rules/Accounts.sol";
import "../rules/Combat.sol";
import "../rules/Harvests.sol";

/// @custom:system system.harvest.liquidate
contract Liquidate {
    using Cells for Column;

    uint32 private constant OBOL = 1015;

    struct Fighter {
        uint256 kami;
        int32 health;
        uint256 maxHealth;
    }

    function execute(bytes calldata arguments) external returns (bytes memory) {
        (uint256 harvest, uint256 killer) = abi.decode(arguments, (uint256, uint256));
        return executeTyped(harvest, killer);
    }

    /// `harvest` is the victim's.
    function executeTyped(uint256 harvest, uint256 killer) public returns (bytes memory) {
        uint256 account = Accounts.operated();
        require(ENTITY_TYPE.reads(harvest, "HARVEST"), "not a harvest");
        Kamis.requireMineIn(account, killer, "HARVESTING");
        Kamis.requireReady(killer);
        require(STATE.reads(harvest, "ACTIVE"), "harvest inactive");
        Vitals.sync(killer);
        require(!Kamis.isStarving(killer), "kami starving..");
        require(ID_SOURCE.get(harvest) == ID_SOURCE.get(Kamis.harvest(killer)), "target too far");
        require(Kamis.isNear(account, killer), "node too far");
        uint256 victim = ID_HOLDER.get(harvest);
        Vitals.sync(victim);
        bool weakEnough = Stats.current(HEALTH, victim) < signed(Combat.threshold(killer, victim));
        require(weakEnough, "kami lacks violence (weak)");

        uint256 spoils = splitBounty(account, killer, victim);
        Kamis.adjustHealth(killer, -signed(Combat.recoil(killer, victim, spoils)));
        Inventory.credit(account, OBOL, 1);
        Bonuses.expire(killer, "UPON_LIQUIDATION");
        Bonuses.expire(killer, "UPON_KILL_OR_KILLED");
        Kamis.setCooldown(killer);
        kill(victim);
        Accounts.seen(account);
        return "";
    }

    /// What is neither salvage nor spoils is destroyed.
    function splitBounty(uint256 account, uint256 killer, uint256 victim) private returns (uint256 spoils) {
        uint256 node = ID_SOURCE.get(Kamis.harvest(victim));
        uint256 bounty = VALUE.get(Kamis.harvest(victim));
        uint256 salvage = Combat.share("KAMI_LIQ_SALVAGE", "DEF_SALVAGE_RATIO", victim, bounty);
        spoils = Combat.share("KAMI_LIQ_SPOILS", "ATK_SPOILS_RATIO", killer, bounty - salvage);
        if (salvage > 0) {
            bool inMusu = VALUE.orZero(Ids.config("SALVAGE_IN_MUSU")) > 0;
            Inventory.credit(OWNS_KAMI.get(victim), inMusu ? MUSU : INDEX_ITEM.index(node), salvage);
            EXPERIENCE.add(victim, salvage);
        }
        VALUE.add(Kamis.harvest(killer), spoils);
        bytes memory fields = abi.encode(account, block.timestamp, INDEX_NODE.get(node));
        fields = bytes.concat(fields, abi.encode(fighter(killer), fighter(victim), bounty, salvage, spoils));
        announce("KILL", hex"0d0d0a_0d0303_0d0303_0d0d0d", fields);
    }

    function fighter(uint256 kami) private view returns (Fighter memory) {
        return Fighter(kami, Stats.current(HEALTH, kami), Stats.total(HEALTH, kami));
    }

    function kill(uint256 victim) private {
        Stat memory health = Stats.stored(HEALTH, victim);
        health.sync = 0;
        HEALTH.set(victim, Lanes.pack(health));
        Harvests.end(victim, "DEAD");
        Bonuses.expire(victim, "UPON_DEATH");
        Bonuses.expire(victim, "UPON_KILL_OR_KILLED");
    }
}
