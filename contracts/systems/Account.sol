// SPDX-License-Identifier: MIT
pragma solidity ^0.8.30;

import "../rules/Accounts.sol";
import "../rules/Conditions.sol";

/// @custom:system system.account.register
contract Register {
    using Cells for Column;

    uint256 private constant FIRST_ROOM = 1;

    function execute(bytes calldata arguments) external returns (bytes memory) {
        (address operator, string memory name) = abi.decode(arguments, (address, string));
        return executeTyped(operator, name);
    }

    function executeTyped(address operator, string memory name) public returns (bytes memory) {
        uint256 account = uint160(msg.sender);
        bool admitted =
            !VALUE.has(Ids.config("WORLD_PRIVATE")) || HAS_FLAG.has(Ids.flag(account, "WORLD_WHITELIST"));
        require(admitted, "LibAccount: account not whitelisted");
        require(!Accounts.exists(account), "Account: exists for Owner");
        require(!CACHE_OPERATOR.has(uint160(operator)), "Account: exists for Operator");
        requireFree(name);

        uint256 counter = Ids.counter(0, 0, "TOTAL_NUM_ACCOUNTS");
        int32 stamina = narrow(signed(Config.slots("ACCOUNT_STAMINA")[0]));
        ENTITY_TYPE.setText(account, "ACCOUNT");
        VALUE.add(counter, 1);
        INDEX_ACCOUNT.set(account, VALUE.get(counter));
        ADDRESS_OWNER.set(account, account);
        ADDRESS_OPERATOR.set(account, uint160(operator));
        INDEX_ROOM.set(account, FIRST_ROOM);
        TIME_START.set(account, block.timestamp);
        CACHE_OPERATOR.set(uint160(operator), account);
        STAMINA.set(account, Lanes.pack(Stat(stamina, 0, 0, stamina)));
        TIME_LAST_ACTION.set(account, block.timestamp);
        NAME.setText(account, name);
        Accounts.seen(account);
        return abi.encode(account);
    }

    function requireFree(string memory name) private view {
        require(bytes(name).length > 0, "Account: name cannot be empty");
        require(bytes(name).length <= 16, "Account: name must be < 16chars");
        uint256[] memory namesakes = WORLD.find(NAME, abi.encode(name));
        for (uint256 i; i < namesakes.length; ++i) {
            require(!Accounts.exists(namesakes[i]), "Account: name taken");
        }
    }
}

/// @custom:system system.account.move
contract Move {
    using Cells for Column;

    function execute(bytes calldata arguments) external returns (bytes memory) {
        return executeTyped(abi.decode(arguments, (uint32)));
    }

    function executeTyped(uint32 room) public returns (bytes memory) {
        uint256 account = Accounts.operated();
        uint32 here = INDEX_ROOM.index(account);
        require(isReachable(here, room), "AccMove: unreachable room");
        require(gatesOpen(account, here, room), "AccMove: inaccessible room");

        uint256[8] memory terms = Config.slots("ACCOUNT_STAMINA");
        Accounts.syncStamina(account);
        Accounts.spendStamina(account, terms[2]);
        INDEX_ROOM.set(account, room);
        EXPERIENCE.add(account, terms[3]);
        announce("MOVE", hex"0d0a", abi.encode(account, room));
        Accounts.seen(account);
        return "";
    }

    function isReachable(uint32 from, uint32 to) private view returns (bool) {
        Coord memory a = Lanes.toCoord(LOCATION.get(Ids.entry("room", from)));
        Coord memory b = Lanes.toCoord(LOCATION.get(Ids.entry("room", to)));
        if (a.z == b.z && (int256(a.x) - b.x) ** 2 + (int256(a.y) - b.y) ** 2 == 1) return true;
        uint256[] memory exits = EXITS.numbers(Ids.entry("room", from));
        for (uint256 i; i < exits.length; ++i) {
            if (exits[i] == to) return true;
        }
        return false;
    }

    function gatesOpen(uint256 account, uint32 from, uint32 to) private view returns (bool) {
        uint256[] memory gates = ID_TO.find(Ids.entry("room.gate.to", to));
        for (uint256 i; i < gates.length; ++i) {
            uint256 source = ID_FROM.orZero(gates[i]);
            bool applies = source == 0 || source == Ids.entry("room.gate.from", from);
            if (applies && !Conditions.holds(gates[i], account)) return false;
        }
        return true;
    }
}
