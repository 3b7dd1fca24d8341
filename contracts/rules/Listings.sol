// SPDX-License-Identifier: MIT
pragma solidity ^0.8.30;

import {Fixed, ONE} from "../maths/Fixed.sol";
import "./Conditions.sol";

/// What shops sell and buy, and at which price.
library Listings {
    using Cells for Column;

    uint256 private constant MAX_DECAY_PERIODS = 3;
    uint256 private constant MAX_ORDER_PERIODS = 100;

    function requireShop(uint256 account, uint32 npc) internal view {
        uint256 shop = Ids.entry("NPC", npc);
        require(ENTITY_TYPE.reads(shop, "NPC"), "merchant does not exist");
        uint256 room = INDEX_ROOM.orZero(shop);
        require(room == 0 || room == INDEX_ROOM.get(account), "must be in same room as npc");
    }

    function offered(uint256 account, uint32 npc, uint32 item) internal view returns (uint256 listing) {
        listing = Ids.from(abi.encodePacked("listing", npc, item));
        require(ENTITY_TYPE.reads(listing, "LISTING"), "listing does not exist");
        require(Conditions.allHold(Ids.under("listing.requirement", listing), account), "reqs not met");
    }

    function buyPrice(uint256 listing, uint256 amount) internal view returns (uint256) {
        uint256 side = Ids.under("listing.buy", listing);
        if (TYPE.reads(side, "FIXED")) return VALUE.get(listing) * amount;
        require(TYPE.reads(side, "GDA"));
        if (amount == 0) return 0;
        require(amount <= MAX_ORDER_PERIODS * RATE.get(side), "LibListing: batch too large");
        return max(unsigned((auctionCost(listing, side, amount) + ONE - 1) / ONE), amount);
    }

    function sellPrice(uint256 listing, uint256 amount) internal view returns (uint256) {
        uint256 side = Ids.under("listing.sell", listing);
        if (TYPE.reads(side, "FIXED")) return VALUE.get(listing) * amount;
        require(TYPE.reads(side, "SCALED"));
        return buyPrice(listing, amount) * unsigned(int256(SCALE.get(side))) / 1e9;
    }

    /// Forgets the time that a moving price has spent at its floor.
    function dropSurplusTime(uint256 listing) internal {
        uint256 side = Ids.under("listing.buy", listing);
        if (!TYPE.reads(side, "GDA")) return;
        uint256 start = block.timestamp - decayTime(listing, side);
        if (start != TIME_START.get(listing)) TIME_START.set(listing, start);
    }

    function countSale(uint256 listing, int256 amount) internal {
        BALANCE.set(listing, uint256(int256(narrow(int256(BALANCE.orZero(listing)) + amount))));
    }

    /// Its limit gives the price a floor.
    function decayTime(uint256 listing, uint256 side) private view returns (uint256) {
        uint256 period = PERIOD.get(side);
        uint256 sold = unsigned(int256(BALANCE.orZero(listing)));
        uint256 elapsed = unsigned(signed(block.timestamp) - signed(TIME_START.get(listing)));
        return min(elapsed, sold * period / RATE.get(side) + MAX_DECAY_PERIODS * period);
    }

    /// A gradual Dutch auction: the price decays with time and rises with each unit. 18 decimals.
    function auctionCost(uint256 listing, uint256 side, uint256 amount) private view returns (int256) {
        (int256 decay, int256 rate) = (int256(DECAY.get(side)) * 1e12, signed(RATE.get(side)));
        int256 periods = signed(decayTime(listing, side)) * ONE / int256(PERIOD.get(side));
        periods -= int256(BALANCE.orZero(listing)) * ONE / rate;
        int256 spot = Fixed.power(decay, periods) * signed(VALUE.get(listing));
        if (amount == 1) return spot;
        int256 growth = Fixed.power(decay, -(ONE / rate));
        return (spot * (Fixed.power(growth, signed(amount) * ONE) - ONE) / ONE) * ONE / (growth - ONE);
    }
}
