// SPDX-License-Identifier: MIT
pragma solidity ^0.8.30;

import {Column} from "./Columns.sol";

// Nothing is deployed by a constructor, so the addresses are fixed. kamigym/chain/local/image.py has the same.
IWorld constant WORLD = IWorld(address(0x4b414d49 << 128));
address constant EMITTER = address((0x4b414d49 << 128) + 1);
address constant ADMIN = 0xf39Fd6e51aad88F6F4ce6aB8827279cffFb92266;

/// How components and systems reach the cells. The real World has no such functions.
interface IWorld {
    function read(Column column, uint256 entity) external view returns (bytes memory);
    function readWord(Column column, uint256 entity) external view returns (bool exists, uint256 word);
    function readMany(Column column, uint256[] calldata entities) external view returns (bytes[] memory);
    function find(Column column, bytes calldata value) external view returns (uint256[] memory);
    function write(Column column, uint256 entity, bytes calldata content) external;
    function isSystem(address caller) external view returns (bool);
}
