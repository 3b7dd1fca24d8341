// SPDX-License-Identifier: MIT
pragma solidity ^0.8.30;

import "./Inventory.sol";
import "./Kamis.sol";

/// The conditions on gates, nodes, items, skills and listings.
library Conditions {
    using Cells for Column;

    function allHold(uint256 anchor, uint256 subject) internal view returns (bool) {
        uint256[] memory conditions = ID_ANCHOR.find(anchor);
        for (uint256 i; i < conditions.length; ++i) {
            if (!holds(conditions[i], subject)) return false;
        }
        return true;
    }

    function holds(uint256 condition, uint256 subject) internal view returns (bool) {
        subject = redirected(subject, FOR.text(condition));
        string memory kind = TYPE.text(condition);
        string memory logic = LOGIC.text(condition);
        uint32 index = uint32(INDEX.orZero(condition));
        uint256 value = VALUE.orZero(condition);
        if (same(logic, "BOOL_IS")) return predicate(subject, kind, index, value);
        if (same(logic, "BOOL_NOT")) return !predicate(subject, kind, index, value);
        if (same(logic, "CURR_MIN")) return quantity(subject, kind, index) >= value;
        if (same(logic, "CURR_MAX")) return quantity(subject, kind, index) <= value;
        if (same(logic, "CURR_EQUAL")) return quantity(subject, kind, index) == value;
        revert("Handler not yet implemented");
    }

    /// A kami's account, or any other entity itself.
    function accountOf(uint256 subject) internal view returns (uint256) {
        return isKami(subject) ? OWNS_KAMI.get(subject) : subject;
    }

    function redirected(uint256 subject, string memory to) private view returns (uint256) {
        if (same(to, "ACCOUNT")) return accountOf(subject);
        if (same(to, "ROOM")) return Ids.entry("room", uint32(roomOf(subject)));
        if (same(to, "GLOBAL")) return 0;
        require(!same(to, "KAMI") || isKami(subject), "LibCon: invalid for (exp kami, not kami)");
        return subject;
    }

    function quantity(uint256 subject, string memory kind, uint32 index) private view returns (uint256) {
        if (same(kind, "ITEM")) return Inventory.balance(subject, index);
        if (same(kind, "LEVEL")) return levelOf(subject);
        if (same(kind, "SKILL")) return SKILL_POINT.orZero(Ids.owned("skill.instance", subject, index));
        if (same(kind, "REPUTATION")) return VALUE.orZero(Ids.owned("faction.reputation", subject, index));
        if (same(kind, "BLOCKTIME")) return block.timestamp;
        if (same(kind, "KAMI_NUM_OWNED")) return OWNS_KAMI.find(subject).length;
        bool wantsHighest = same(kind, "KAMI_LEVEL_HIGHEST");
        if (!wantsHighest && !same(kind, "KAMI_LEVEL_QUANTITY")) {
            return VALUE.orZero(Ids.counter(subject, index, kind));
        }
        uint256[] memory kamis = OWNS_KAMI.find(subject);
        (uint256 highest, uint256 count) = (1, 0);
        for (uint256 i; i < kamis.length; ++i) {
            uint256 level = levelOf(kamis[i]);
            highest = max(highest, level);
            if (level >= index) ++count;
        }
        return wantsHighest ? highest : count;
    }

    function predicate(uint256 subject, string memory kind, uint32 index, uint256 value)
        private
        view
        returns (bool)
    {
        if (same(kind, "KAMI_CAN_EAT")) {
            return STATE.reads(subject, "RESTING") || STATE.reads(subject, "HARVESTING");
        }
        if (same(kind, "STATE")) return STATE.reads(subject, Kamis.stateNamed(index));
        if (same(kind, "COOLDOWN")) return Kamis.onCooldown(subject);
        if (same(kind, "COMPLETE_COMP")) return IS_COMPLETE.has(value);
        if (same(kind, "ROOM")) return roomOf(subject) == index;
        if (same(kind, "PHASE")) return (block.timestamp / 12 hours) % 3 + 1 == index;
        uint256 quest = Ids.from(abi.encodePacked("quest.instance", index, subject));
        if (same(kind, "QUEST")) return IS_COMPLETE.has(quest);
        if (same(kind, "QUEST_COMPLETED_DELAY")) {
            return IS_COMPLETE.has(quest) && block.timestamp > TIME_LAST.orZero(quest) + value;
        }
        return HAS_FLAG.has(Ids.flag(subject, kind));
    }

    function isKami(uint256 subject) private view returns (bool) {
        return ENTITY_TYPE.reads(subject, "KAMI");
    }

    function roomOf(uint256 subject) private view returns (uint256) {
        return isKami(subject) ? Kamis.room(subject) : INDEX_ROOM.get(subject);
    }

    function levelOf(uint256 subject) private view returns (uint256) {
        return LEVEL.has(subject) ? LEVEL.get(subject) : 1;
    }
}
