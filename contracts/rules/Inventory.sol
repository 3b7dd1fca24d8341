// SPDX-License-Identifier: MIT
pragma solidity ^0.8.30;

import "./Cells.sol";

uint32 constant MUSU = 1;

library Inventory {
    using Cells for Column;

    function itemId(uint32 item) internal pure returns (uint256) {
        return Ids.entry("registry.item", item);
    }

    function flagged(uint32 item, string memory flag) internal view returns (bool) {
        return HAS_FLAG.has(Ids.flag(itemId(item), flag));
    }

    function requireTradable(uint32 item) internal view {
        require(!flagged(item, "NOT_TRADABLE"), "Transfer includes untradeable item");
    }

    function balance(uint256 holder, uint32 item) internal view returns (uint256) {
        return VALUE.orZero(Ids.owned("inventory.instance", holder, item));
    }

    /// Makes new items, which those backed by a token cannot be.
    function credit(uint256 holder, uint32 item, uint256 amount) internal {
        require(!TOKEN_ADDRESS.has(itemId(item)), "LibItem: item has a token");
        deposit(holder, item, amount);
    }

    /// Panics if the balance is short. An inventory that reaches 0 is deleted.
    function debit(uint256 holder, uint32 item, uint256 amount) internal {
        uint256 inventory = Ids.owned("inventory.instance", holder, item);
        uint256 left = VALUE.orZero(inventory) - amount;
        if (left > 0) return VALUE.set(inventory, left);
        ENTITY_TYPE.remove(inventory);
        INDEX_ITEM.remove(inventory);
        OWNS_INVENTORY.remove(inventory);
        VALUE.remove(inventory);
    }

    function move(uint256 from, uint256 to, uint32 item, uint256 amount) internal {
        debit(from, item, amount);
        deposit(to, item, amount);
    }

    /// Even a deposit of nothing creates the inventory.
    function deposit(uint256 holder, uint32 item, uint256 amount) internal {
        uint256 inventory = Ids.owned("inventory.instance", holder, item);
        if (!OWNS_INVENTORY.has(inventory)) {
            ENTITY_TYPE.setText(inventory, "INVENTORY");
            INDEX_ITEM.set(inventory, item);
            OWNS_INVENTORY.set(inventory, holder);
        }
        VALUE.add(inventory, amount);
    }
}
