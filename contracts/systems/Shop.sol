// SPDX-License-Identifier: MIT
pragma solidity ^0.8.30;

import "../rules/Accounts.sol";
import "../rules/Listings.sol";

/// An order runs line by line, so each line's price follows from those before it.
abstract contract Shop {
    function trade(uint256 account, uint256 listing, uint32 item, uint32 amount)
        internal
        virtual
        returns (string memory identifier, uint256 price);

    function execute(bytes calldata arguments) external returns (bytes memory) {
        (uint32 npc, uint32[] memory items, uint32[] memory amounts) =
            abi.decode(arguments, (uint32, uint32[], uint32[]));
        return executeTyped(npc, items, amounts);
    }

    function executeTyped(uint32 npc, uint32[] memory items, uint32[] memory amounts)
        public
        returns (bytes memory)
    {
        uint256 account = Accounts.operated();
        Listings.requireShop(account, npc);
        for (uint256 i; i < items.length; ++i) {
            uint256 listing = Listings.offered(account, npc, items[i]);
            settle(account, npc, listing, items[i], amounts[i]);
        }
        Accounts.seen(account);
        return "";
    }

    function settle(uint256 account, uint32 npc, uint256 listing, uint32 item, uint32 amount) private {
        (string memory identifier, uint256 price) = trade(account, listing, item, amount);
        bytes memory fields = abi.encode(account, npc, item, amount, currency(listing), price);
        announce(identifier, hex"0d0a0a0a0a0d", fields);
    }

    function currency(uint256 listing) internal view returns (uint32) {
        return Cells.index(INDEX_CURRENCY, listing);
    }
}

/// @custom:system system.listing.buy
contract Buy is Shop {
    function trade(uint256 account, uint256 listing, uint32 item, uint32 amount)
        internal
        override
        returns (string memory, uint256)
    {
        uint256 price = Listings.buyPrice(listing, amount);
        require(price > 0, "LibListing: invalid buy price");
        Listings.dropSurplusTime(listing);
        Listings.countSale(listing, signed(amount));
        Inventory.credit(account, item, amount);
        Inventory.debit(account, currency(listing), price);
        return ("LISTING_BUY", price);
    }
}

/// @custom:system system.listing.sell
contract Sell is Shop {
    function trade(uint256 account, uint256 listing, uint32 item, uint32 amount)
        internal
        override
        returns (string memory, uint256)
    {
        uint256 price = Listings.sellPrice(listing, amount);
        require(price > 0, "LibListing: invalid sell price");
        Listings.countSale(listing, -signed(amount));
        Inventory.debit(account, item, amount);
        Inventory.credit(account, currency(listing), price);
        return ("LISTING_SELL", price);
    }
}
