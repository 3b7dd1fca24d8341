// SPDX-License-Identifier: MIT
pragma solidity ^0.8.30;

function min(uint256 a, uint256 b) pure returns (uint256) {
    return a < b ? a : b;
}

function max(uint256 a, uint256 b) pure returns (uint256) {
    return a > b ? a : b;
}

function atLeastZero(int256 value) pure returns (uint256) {
    return value < 0 ? 0 : uint256(value);
}

/// Where the game takes a signed sum as unsigned, a negative one reverts.
function unsigned(int256 value) pure returns (uint256) {
    require(value >= 0);
    return uint256(value);
}

function signed(uint256 value) pure returns (int256) {
    require(value <= uint256(type(int256).max));
    return int256(value);
}

function narrow(int256 value) pure returns (int32) {
    require(value == int32(value));
    return int32(value);
}
