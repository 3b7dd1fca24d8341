// SPDX-License-Identifier: MIT
pragma solidity ^0.8.30;

import {WORLD} from "./store/IWorld.sol";

/// The address that the game's own events come from.
contract Emitter {
    event WorldEvent(string indexed identifier, uint8[] schema, bytes value);

    /// `codes` has one byte for the type of each field.
    function announce(string calldata identifier, bytes calldata codes, bytes calldata value) external {
        require(WORLD.isSystem(msg.sender), "World: not a registered system");
        uint8[] memory schema = new uint8[](codes.length);
        for (uint256 i; i < codes.length; ++i) {
            schema[i] = uint8(codes[i]);
        }
        emit WorldEvent(identifier, schema, value);
    }
}
