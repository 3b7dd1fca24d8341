// SPDX-License-Identifier: MIT
pragma solidity ^0.8.30;

import {Column, FIRST_BARE} from "./store/Columns.sol";
import {Image} from "./store/Image.sol";
import {WORLD} from "./store/IWorld.sol";
import {Coord, Lanes} from "./store/Lanes.sol";

/// The read functions of every component. Two bytes after its code give its column and its shape.
///
/// What `get` returns depends on the shape, so it declares no type and encodes its own answer.
contract Component {
    error BareComponent__NotImplemented();

    enum Shape {
        Word,
        Flag,
        Dynamic,
        Stat,
        Coord
    }

    function id() external view returns (uint256) {
        return Image.componentId(Column.unwrap(column()));
    }

    function has(uint256 entity) external view returns (bool exists) {
        (exists,) = WORLD.readWord(column(), entity);
    }

    function getRaw(uint256 entity) external view returns (bytes memory) {
        return WORLD.read(column(), entity);
    }

    /// The World's answer is passed on as it is: decoding it would double the cost.
    function getRaw(uint256[] calldata entities) external view {
        (bool success, bytes memory cells) =
            address(WORLD).staticcall(abi.encodeCall(WORLD.readMany, (column(), entities)));
        require(success);
        answer(cells);
    }

    function get(uint256 entity) external view {
        answer(typed(WORLD.read(column(), entity), true));
    }

    function safeGet(uint256 entity) external view {
        answer(typed(WORLD.read(column(), entity), false));
    }

    function get(uint256[] calldata entities) external view {
        answer(typedArray(WORLD.readMany(column(), entities), true));
    }

    function safeGet(uint256[] calldata entities) external view {
        answer(typedArray(WORLD.readMany(column(), entities), false));
    }

    function getEntitiesWithValue(bytes memory value) public view returns (uint256[] memory) {
        if (Column.unwrap(column()) >= FIRST_BARE) revert BareComponent__NotImplemented();
        return WORLD.find(column(), value);
    }

    function getEntitiesWithValue(uint256 value) external view returns (uint256[] memory) {
        return getEntitiesWithValue(abi.encode(value));
    }

    function getEntitiesWithValue(address value) external view returns (uint256[] memory) {
        return getEntitiesWithValue(abi.encode(value));
    }

    function getEntitiesWithValue(string calldata value) external view returns (uint256[] memory) {
        return getEntitiesWithValue(abi.encode(value));
    }

    function getEntitiesWithValue(Coord calldata value) external view returns (uint256[] memory) {
        return getEntitiesWithValue(abi.encode(Lanes.pack(value)));
    }

    function size(bytes calldata value) external view returns (uint256) {
        return getEntitiesWithValue(value).length;
    }

    function getAt(bytes calldata value, uint256 position) external view returns (uint256) {
        return getEntitiesWithValue(value)[position];
    }

    function typed(bytes memory raw, bool strict) private pure returns (bytes memory) {
        Shape kind = shape();
        if (kind == Shape.Flag) return abi.encode(raw.length > 0);
        require(raw.length > 0 || !strict);
        if (kind == Shape.Dynamic) return raw.length > 0 ? raw : abi.encode("");
        uint256 word = uint256(bytes32(raw));
        if (kind == Shape.Stat) return abi.encode(Lanes.toStat(word));
        return kind == Shape.Coord ? abi.encode(Lanes.toCoord(word)) : abi.encode(word);
    }

    /// An ABI array. A dynamic value leaves its offset word behind, and gets a new one in the head.
    function typedArray(bytes[] memory cells, bool strict) private pure returns (bytes memory array) {
        uint256 head = shape() == Shape.Dynamic ? 32 : 0;
        uint256 total = 64;
        for (uint256 i; i < cells.length; ++i) {
            cells[i] = typed(cells[i], strict);
            total += cells[i].length;
        }
        array = new bytes(total);
        assembly ("memory-safe") {
            let count := mload(cells)
            mstore(add(array, 32), 32)
            mstore(add(array, 64), count)
            let body := add(array, 96)
            let end := mul(head, count)
            for { let i := 0 } lt(i, count) { i := add(i, 1) } {
                let value := mload(add(cells, shl(5, add(i, 1))))
                if head { mstore(add(body, shl(5, i)), end) }
                mcopy(add(body, end), add(add(value, 32), head), sub(mload(value), head))
                end := add(end, sub(mload(value), head))
            }
        }
    }

    function column() private pure returns (Column) {
        return Column.wrap(byteFromEnd(2));
    }

    function shape() private pure returns (Shape) {
        return Shape(byteFromEnd(1));
    }

    function byteFromEnd(uint256 distance) private pure returns (uint8 value) {
        assembly ("memory-safe") {
            codecopy(0, sub(codesize(), distance), 1)
            value := byte(0, mload(0))
        }
    }

    function answer(bytes memory data) private pure {
        assembly ("memory-safe") {
            return(add(data, 32), mload(data))
        }
    }
}
