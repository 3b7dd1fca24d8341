// SPDX-License-Identifier: MIT
pragma solidity ^0.8.30;

import "./Conditions.sol";

/// Who may use an item, and what it does.
library Items {
    using Cells for Column;

    function requireEnabled(uint32 item) internal view {
        require(!IS_DISABLED.has(Inventory.itemId(item)), "item is disabled");
    }

    function isFor(uint32 item, string memory target) internal view returns (bool) {
        return FOR.reads(Inventory.itemId(item), target);
    }

    function requireUsable(uint32 item, uint256 target) internal view {
        bool usable = Conditions.allHold(Ids.under("item.requirement", useCase(item)), target);
        require(usable, "Item: requirements not met");
    }

    function use(uint256 account, uint32 item, uint256 amount, uint256 target) internal {
        Inventory.debit(account, item, amount);
        uint256[] memory effects = ID_ANCHOR.find(Ids.under("item.allo", useCase(item)));
        for (uint256 i; i < effects.length; ++i) {
            give(effects[i], target, amount);
        }
    }

    function useCase(uint32 item) private pure returns (uint256) {
        return Ids.under("reference.instanceUSE", Ids.entry("item.usecase", item));
    }

    function give(uint256 effect, uint256 target, uint256 times) private {
        string memory kind = TYPE.text(effect);
        uint32 index = uint32(INDEX.orZero(effect));
        uint256 value = VALUE.orZero(effect);
        if (same(kind, "STAT")) return Stats.grant(Stats.numbered(index), target, Lanes.toStat(value), times);
        if (same(kind, "ITEM")) return Inventory.credit(Conditions.accountOf(target), index, value * times);
        if (same(kind, "XP")) return EXPERIENCE.add(target, value * times);
        if (same(kind, "BONUS")) return Bonuses.attach(target, effect);
        if (same(kind, "CLEAR_BONUS")) return Bonuses.clear(target);
        if (same(kind, "STATE")) return STATE.setText(target, Kamis.stateNamed(index));
        if (same(kind, "ROOM")) return INDEX_ROOM.set(target, index);
        if (same(kind, "COOLDOWN")) return extendCooldown(target, int256(value) * signed(times));
        if (same(kind, "REPUTATION")) return addReputation(target, index, value * times);
        if (same(kind, "VIP") || same(kind, "DISPLAY_ONLY")) return; // VIP points are only a leaderboard
        require(!same(kind, "ITEM_DROPTABLE"), "Devnet: loot boxes are not supported");
        if (!same(part(kind, 0, 5), "FLAG_")) {
            return VALUE.add(Ids.counter(target, index, kind), value * times);
        }
        uint256 flag = Ids.flag(target, part(kind, 5, bytes(kind).length));
        if (value * times > 0) HAS_FLAG.set(flag, 1);
        else HAS_FLAG.remove(flag);
    }

    function extendCooldown(uint256 kami, int256 change) private {
        TIME_NEXT.set(kami, unsigned(signed(max(TIME_NEXT.orZero(kami), block.timestamp)) + change));
    }

    function addReputation(uint256 account, uint32 faction, uint256 amount) private {
        uint256 score = Ids.owned("faction.reputation", account, faction);
        if (!ID_TYPE.has(score)) {
            ID_TYPE.set(score, Ids.entry("faction", faction));
            ID_HOLDER.set(score, account);
        }
        VALUE.add(score, amount);
    }
}
