// SPDX-License-Identifier: MIT
pragma solidity ^0.8.30;

import "./Stats.sol";

library Accounts {
    using Cells for Column;

    function exists(uint256 entity) internal view returns (bool) {
        return ENTITY_TYPE.reads(entity, "ACCOUNT");
    }

    /// The account that the sender operates.
    function operated() internal view returns (uint256 account) {
        account = CACHE_OPERATOR.orZero(uint160(msg.sender));
        require(account != 0, "Account: Operator not found");
    }

    /// The account that the sender owns.
    function owned() internal view returns (uint256 account) {
        account = uint160(msg.sender);
        require(exists(account), "Account: no account detected");
    }

    function ownedOrOperated() internal view returns (uint256 account) {
        account = uint160(msg.sender);
        if (!exists(account)) account = CACHE_OPERATOR.orZero(account);
        require(account != 0, "Account: no account detected");
    }

    /// The last write of every transaction.
    function seen(uint256 account) internal {
        TIME_LAST.set(account, block.timestamp);
    }

    function recovered(uint256 account) internal view returns (int256) {
        return signed((block.timestamp - TIME_LAST_ACTION.get(account)) / Config.slots("ACCOUNT_STAMINA")[1]);
    }

    /// The part of a period that has passed is lost.
    function syncStamina(uint256 account) internal {
        int256 points = recovered(account);
        TIME_LAST_ACTION.set(account, block.timestamp);
        Stats.adjust(STAMINA, account, points);
    }

    function spendStamina(uint256 account, uint256 points) internal {
        require(signed(points) <= Stats.current(STAMINA, account), "Account: insufficient stamina");
        Stats.adjust(STAMINA, account, -signed(points));
    }
}
