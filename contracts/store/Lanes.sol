// SPDX-License-Identifier: MIT
pragma solidity ^0.8.30;

struct Stat {
    int32 base;
    int32 shift;
    int32 boost;
    int32 sync;
}

struct Coord {
    int32 x;
    int32 y;
    int32 z;
}

/// Stats and coordinates are one word each: 32 signed bits in the low half of each 64-bit lane.
library Lanes {
    function lane(uint256 word, uint256 shift) private pure returns (int32) {
        return int32(uint32(word >> shift));
    }

    function toStat(uint256 word) internal pure returns (Stat memory) {
        return Stat(lane(word, 192), lane(word, 128), lane(word, 64), lane(word, 0));
    }

    function toCoord(uint256 word) internal pure returns (Coord memory) {
        return Coord(lane(word, 128), lane(word, 64), lane(word, 0));
    }

    function pack(Stat memory stat) internal pure returns (uint256) {
        return (uint256(uint32(stat.base)) << 192) | pack(Coord(stat.shift, stat.boost, stat.sync));
    }

    function pack(Coord memory place) internal pure returns (uint256) {
        return (uint256(uint32(place.x)) << 128) | (uint256(uint32(place.y)) << 64) | uint32(place.z);
    }
}
