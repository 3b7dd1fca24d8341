// SPDX-License-Identifier: MIT
pragma solidity ^0.8.30;

import "../rules/Accounts.sol";
import "../rules/Items.sol";
import "../rules/Vitals.sol";

/// @custom:system system.kami.use.item
contract UseOnKami {
    using Cells for Column;

    function execute(bytes calldata arguments) external returns (bytes memory) {
        (uint256 kami, uint32 item) = abi.decode(arguments, (uint256, uint32));
        return executeTyped(kami, item);
    }

    function executeTyped(uint256 kami, uint32 item) public returns (bytes memory) {
        uint256 account = Accounts.operated();
        Items.requireEnabled(item);
        Kamis.requireMine(account, kami);
        require(Kamis.isNear(account, kami), "kami too far");
        Kamis.requireReady(kami);
        require(Items.isFor(item, "KAMI") || Items.isFor(item, "ANY_KAMI"), "not for KAMI or ANY_KAMI");
        Items.requireUsable(item, kami);

        // Before the sync, so the whole stretch loses these bonuses.
        if (!Inventory.flagged(item, "BYPASS_BONUS_RESET")) Bonuses.expire(kami, "UPON_HARVEST_ACTION");
        Vitals.sync(kami);
        Items.use(account, item, 1, kami);
        if (STATE.reads(kami, "HARVESTING")) TIME_RESET.set(Kamis.harvest(kami), block.timestamp);
        Accounts.seen(account);
        return "";
    }
}

/// @custom:system system.account.use.item
contract UseOnAccount {
    function execute(bytes calldata arguments) external returns (bytes memory) {
        (uint32 item, uint256 amount) = abi.decode(arguments, (uint32, uint256));
        return executeTyped(item, amount);
    }

    function executeTyped(uint32 item, uint256 amount) public returns (bytes memory) {
        uint256 account = Accounts.operated();
        Items.requireEnabled(item);
        require(Items.isFor(item, "ACCOUNT"), "not for ACCOUNT");
        Items.requireUsable(item, account);

        Accounts.syncStamina(account);
        Items.use(account, item, amount, account);
        Accounts.seen(account);
        return "";
    }
}

/// @custom:system system.kami.onyx.revive
contract OnyxRevive {
    using Cells for Column;

    uint32 private constant ONYX_SHARD = 100;
    uint256 private constant PRICE = 33;
    int256 private constant HEALING = 33;

    function execute(bytes calldata arguments) external returns (bytes memory) {
        return executeTyped(abi.decode(arguments, (uint256)));
    }

    /// Unlike the other systems, this takes the kami's index.
    function executeTyped(uint256 index) public returns (bytes memory) {
        uint256 account = Accounts.operated();
        require(index <= type(uint32).max);
        uint256 kami = Ids.entry("kami.id", uint32(index));
        Kamis.requireMine(account, kami);
        require(STATE.reads(kami, "DEAD"), "kami is not dead");

        Inventory.debit(account, ONYX_SHARD, PRICE);
        Vitals.sync(kami);
        STATE.setText(kami, "RESTING");
        Kamis.adjustHealth(kami, HEALING);
        Accounts.seen(account);
        return "";
    }
}
