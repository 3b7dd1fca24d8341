// SPDX-License-Identifier: MIT
pragma solidity ^0.8.30;

import "../rules/Accounts.sol";
import "../rules/Inventory.sol";

/// @custom:system system.item.transfer
contract Transfer {
    uint256 private constant FEE_PER_LINE = 15;

    function execute(bytes calldata arguments) external returns (bytes memory) {
        (uint32[] memory items, uint256[] memory amounts, uint256 target) =
            abi.decode(arguments, (uint32[], uint256[], uint256));
        return executeTyped(items, amounts, target);
    }

    function executeTyped(uint32[] memory items, uint256[] memory amounts, uint256 target)
        public
        returns (bytes memory)
    {
        uint256 account = Accounts.ownedOrOperated();
        require(items.length == amounts.length, "ItemTransfer: arrays length mismatch");
        require(Accounts.exists(target), "ItemTransfer: target is not an account");
        for (uint256 i; i < items.length; ++i) {
            Inventory.requireTradable(items[i]);
        }

        for (uint256 i; i < items.length; ++i) {
            Inventory.move(account, target, items[i], amounts[i]);
            bytes memory fields = abi.encode(account, target, items[i], amounts[i], block.timestamp);
            announce("ITEM_TRANSFER", hex"0d0d0a0d0d", fields);
        }
        Inventory.debit(account, MUSU, FEE_PER_LINE * items.length);
        Accounts.seen(account);
        return "";
    }
}

/// @custom:system system.item.burn
contract Burn {
    function execute(bytes calldata arguments) external returns (bytes memory) {
        (uint32[] memory items, uint256[] memory amounts) = abi.decode(arguments, (uint32[], uint256[]));
        return executeTyped(items, amounts);
    }

    function executeTyped(uint32[] memory items, uint256[] memory amounts) public returns (bytes memory) {
        uint256 account = Accounts.operated();
        for (uint256 i; i < items.length; ++i) {
            require(!Inventory.flagged(items[i], "ITEM_UNBURNABLE"), "item not burnable");
        }

        for (uint256 i; i < items.length; ++i) {
            Inventory.debit(account, items[i], amounts[i]);
        }
        Accounts.seen(account);
        return "";
    }
}
