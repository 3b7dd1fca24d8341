// SPDX-License-Identifier: MIT
pragma solidity ^0.8.30;

import {Fixed, ONE} from "../maths/Fixed.sol";
import "../rules/Accounts.sol";
import "../rules/Items.sol";
import "../rules/Vitals.sol";

/// @custom:system system.kami.level
contract LevelUp {
    using Cells for Column;

    function execute(bytes calldata arguments) external returns (bytes memory) {
        return executeTyped(abi.decode(arguments, (uint256)));
    }

    function executeTyped(uint256 kami) public returns (bytes memory) {
        uint256 account = Accounts.operated();
        Kamis.requireMineIn(account, kami, "RESTING");
        (uint256 experience, uint256 cost) = (EXPERIENCE.orZero(kami), costOfLeaving(LEVEL.get(kami)));
        require(experience >= cost, "PetLevel: need more experience");

        Vitals.sync(kami);
        EXPERIENCE.set(kami, experience - cost);
        LEVEL.add(kami, 1);
        SKILL_POINT.add(kami, 1);
        Accounts.seen(account);
        return "";
    }

    function costOfLeaving(uint256 level) private view returns (uint256) {
        uint256 first = Config.number("KAMI_LVL_REQ_BASE");
        if (level <= 1) return first;
        uint256[8] memory growth = Config.slots("KAMI_LVL_REQ_MULT_BASE");
        int256 logGrowth = Fixed.ln(signed(growth[0] * 10 ** (18 - growth[1])));
        return unsigned(signed(first) * Fixed.exp(signed(level - 1) * logGrowth) / ONE);
    }
}

/// @custom:system system.skill.upgrade
contract UpgradeSkill {
    using Cells for Column;

    function execute(bytes calldata arguments) external returns (bytes memory) {
        (uint256 holder, uint32 index) = abi.decode(arguments, (uint256, uint32));
        return executeTyped(holder, index);
    }

    function executeTyped(uint256 holder, uint32 index) public returns (bytes memory) {
        uint256 account = Accounts.operated();
        uint256 skill = Ids.entry("registry.skill", index);
        require(ENTITY_TYPE.reads(skill, "SKILL"), "SkillUpgrade: skill not found");
        require(ENTITY_TYPE.reads(holder, FOR.text(skill)), "SkillUpgrade: invalid target");
        if (FOR.reads(skill, "KAMI")) {
            Kamis.requireMineIn(account, holder, "RESTING");
            Vitals.sync(holder);
        } else {
            require(holder == account, "SkillUpgrade: not ur account");
        }
        uint256 instance = Ids.owned("skill.instance", holder, index);
        require(qualifies(holder, skill, index, instance), "SkillUpgrade: unmet prerequisites");

        SKILL_POINT.set(holder, SKILL_POINT.orZero(holder) - COST.get(skill));
        if (!OWNS_SKILL.has(instance)) {
            ENTITY_TYPE.setText(instance, "SKILL");
            OWNS_SKILL.set(instance, holder);
            INDEX_SKILL.set(instance, index);
        }
        SKILL_POINT.add(instance, 1);
        Bonuses.raise(holder, Ids.entry("registry.skill.bonus", index), instance);
        Accounts.seen(account);
        return "";
    }

    function qualifies(uint256 holder, uint256 skill, uint32 index, uint256 instance)
        private
        view
        returns (bool)
    {
        uint256 inTree = atLeastZero(Bonuses.sum(holder, string.concat("SKILL_TREE_", TYPE.text(skill))));
        return SKILL_POINT.orZero(holder) >= COST.get(skill) && SKILL_POINT.orZero(instance) < MAX.get(skill)
            && inTree >= Config.slots("KAMI_TREE_REQ")[LEVEL.orZero(skill)]
            && Conditions.allHold(Ids.entry("registry.skill.requirement", index), holder);
    }
}

/// @custom:system system.skill.respec
contract Respec {
    using Cells for Column;

    uint32 private constant RESPEC_POTION = 11403;

    function execute(bytes calldata arguments) external returns (bytes memory) {
        return executeTyped(abi.decode(arguments, (uint256)));
    }

    function executeTyped(uint256 kami) public returns (bytes memory) {
        uint256 account = Accounts.operated();
        require(ENTITY_TYPE.reads(kami, "KAMI"), "SkillRespec: not a kami");
        Kamis.requireMineIn(account, kami, "RESTING");

        Items.use(account, RESPEC_POTION, 1, kami);
        uint256[] memory instances = OWNS_SKILL.find(kami);
        uint256 refund;
        for (uint256 i = instances.length; i > 0; --i) {
            refund += forget(instances[i - 1]);
        }
        SKILL_POINT.add(kami, refund);
        Vitals.sync(kami); // last, so the pending rest is paid without the skills
        Accounts.seen(account);
        return "";
    }

    function forget(uint256 instance) private returns (uint256 points) {
        points =
            SKILL_POINT.get(instance) * COST.get(Ids.entry("registry.skill", INDEX_SKILL.index(instance)));
        Bonuses.removeUnder(instance);
        ENTITY_TYPE.remove(instance);
        OWNS_SKILL.remove(instance);
        INDEX_SKILL.remove(instance);
        SKILL_POINT.remove(instance);
    }
}
