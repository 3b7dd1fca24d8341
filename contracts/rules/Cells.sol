// SPDX-License-Identifier: MIT
pragma solidity ^0.8.30;

import "../store/Columns.sol";
import "../store/Lanes.sol";
import "../maths/Integers.sol";
import {Emitter} from "../Emitter.sol";
import {EMITTER, WORLD} from "../store/IWorld.sol";

/// Typed reads and writes, for `using Cells for Column`.
library Cells {
    function has(Column column, uint256 entity) internal view returns (bool exists) {
        (exists,) = WORLD.readWord(column, entity);
    }

    /// Reverts with no data if the cell is absent, as the game does.
    function get(Column column, uint256 entity) internal view returns (uint256) {
        (bool exists, uint256 word) = WORLD.readWord(column, entity);
        require(exists);
        return word;
    }

    function orZero(Column column, uint256 entity) internal view returns (uint256 word) {
        (, word) = WORLD.readWord(column, entity);
    }

    function index(Column column, uint256 entity) internal view returns (uint32) {
        return uint32(get(column, entity));
    }

    function text(Column column, uint256 entity) internal view returns (string memory) {
        bytes memory raw = WORLD.read(column, entity);
        return raw.length == 0 ? "" : abi.decode(raw, (string));
    }

    function reads(Column column, uint256 entity, string memory expected) internal view returns (bool) {
        return same(text(column, entity), expected);
    }

    function numbers(Column column, uint256 entity) internal view returns (uint256[] memory values) {
        bytes memory raw = WORLD.read(column, entity);
        if (raw.length > 0) values = abi.decode(raw, (uint256[]));
    }

    function find(Column column, uint256 value) internal view returns (uint256[] memory) {
        return WORLD.find(column, abi.encode(value));
    }

    function set(Column column, uint256 entity, uint256 value) internal {
        WORLD.write(column, entity, abi.encode(value));
    }

    function setText(Column column, uint256 entity, string memory value) internal {
        WORLD.write(column, entity, abi.encode(value));
    }

    function add(Column column, uint256 entity, uint256 amount) internal {
        set(column, entity, orZero(column, entity) + amount);
    }

    function remove(Column column, uint256 entity) internal {
        WORLD.write(column, entity, "");
    }
}

/// Entity ids that more than one rule needs.
library Ids {
    function from(bytes memory packed) internal pure returns (uint256) {
        return uint256(keccak256(packed));
    }

    function entry(string memory label, uint32 index) internal pure returns (uint256) {
        return from(abi.encodePacked(label, index));
    }

    function under(string memory label, uint256 parent) internal pure returns (uint256) {
        return from(abi.encodePacked(label, parent));
    }

    function owned(string memory label, uint256 holder, uint32 index) internal pure returns (uint256) {
        return from(abi.encodePacked(label, holder, index));
    }

    function counter(uint256 holder, uint32 index, string memory name) internal pure returns (uint256) {
        return from(abi.encodePacked("is.data", holder, index, name));
    }

    function flag(uint256 holder, string memory name) internal pure returns (uint256) {
        return from(abi.encodePacked("has.flag", holder, name));
    }

    function config(string memory key) internal pure returns (uint256) {
        return from(abi.encodePacked("is.config", key));
    }
}

library Config {
    function number(string memory key) internal view returns (uint256) {
        return Cells.get(VALUE, Ids.config(key));
    }

    /// Slot 0 is the most significant.
    function slots(string memory key) internal view returns (uint256[8] memory values) {
        uint256 word = number(key);
        unchecked {
            for (uint256 i; i < 8; ++i) {
                values[i] = uint32(word >> (224 - 32 * i));
            }
        }
    }
}

function same(string memory a, string memory b) pure returns (bool) {
    return keccak256(bytes(a)) == keccak256(bytes(b));
}

/// The part of `text` from `start` up to `end`, as far as it has one.
function part(string memory text, uint256 start, uint256 end) pure returns (string memory) {
    end = min(end, bytes(text).length);
    bytes memory result = new bytes(end > start ? end - start : 0);
    assembly ("memory-safe") {
        mcopy(add(result, 32), add(add(text, 32), start), mload(result))
    }
    return string(result);
}

/// `schema` has a byte for each field: 03 is int32, 0a uint32 and 0d uint256.
function announce(string memory identifier, bytes memory schema, bytes memory fields) {
    Emitter(EMITTER).announce(identifier, schema, fields);
}
