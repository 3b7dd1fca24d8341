// SPDX-License-Identifier: MIT
pragma solidity ^0.8.30;

/// The world's first cells, held as the code of data contracts. kamigym/chain/image.py writes them.
///
/// The chunks form one run of bytes. Pointers into it take 4 bytes, and 0 means none.
///   head     the number of home slots (a word), then each column's component id (128 words)
///   index    slots of (hash: 4, pointer to an entity's record), in the order of their hashes
///   record   size: 3, count: 1, the content, `count` columns of 1 byte, `count` pointers
///   list     length: 4, then pointers to the members' records
/// Entities and values share the records, so each is stored once, near where it was first used.
library Image {
    uint256 private constant FIRST_CHUNK = 0xda7a << 144;
    uint256 private constant CHUNK_BITS = 19;
    uint256 private constant INDEX = 32 + 128 * 32;

    /// A chunk starts with STOP and repeats the next one's first word, so no word lies across two.
    function load(uint256 offset) private view returns (uint256 word) {
        assembly ("memory-safe") {
            let chunk := shr(CHUNK_BITS, offset)
            extcodecopy(add(FIRST_CHUNK, chunk), 0, add(1, sub(offset, shl(CHUNK_BITS, chunk))), 32)
            word := mload(0)
        }
    }

    /// 32 well-mixed bits, by steps that NumPy can take for a million entities at once.
    function hash(uint256 entity) internal pure returns (uint256) {
        unchecked {
            entity ^= entity >> 128;
            return (uint64(entity ^ (entity >> 64)) * uint64(0x9e3779b97f4a7c15)) >> 32;
        }
    }

    function componentId(uint8 column) internal view returns (uint256) {
        return load(32 + 32 * uint256(column));
    }

    function record(uint256 entity) private view returns (uint256) {
        unchecked {
            uint256 wanted = hash(entity);
            for (uint256 slot = INDEX + 8 * ((wanted * load(0)) >> 32);; slot += 8) {
                uint256 entry = load(slot);
                uint256 pointer = uint32(entry >> 192);
                if (pointer == 0 || entry >> 224 > wanted) break;
                if (entry >> 224 == wanted && load(pointer + 4) == entity) return pointer;
            }
            return 0;
        }
    }

    /// A pointer to the cell's record, or to its list.
    function find(uint8 column, uint256 entity) internal view returns (uint256) {
        unchecked {
            uint256 start = record(entity);
            if (start == 0) return 0;
            uint256 count = uint8(load(start) >> 224);
            uint256 columns;
            for (uint256 i; i < count; ++i) {
                columns = i & 31 == 0 ? load(start + 36 + i) : columns << 8;
                if (columns >> 248 == column) return load(start + 36 + count + 4 * i) >> 224;
            }
            return 0;
        }
    }

    function read(uint8 column, uint256 entity) internal view returns (bytes memory content) {
        unchecked {
            uint256 start = find(column, entity);
            if (start == 0) return content;
            content = new bytes(load(start) >> 232);
            for (uint256 done; done < content.length; done += 32) {
                uint256 word = load(start + 4 + done);
                assembly ("memory-safe") {
                    mstore(add(add(content, 32), done), word)
                }
            }
        }
    }

    function length(uint256 list) internal view returns (uint256) {
        return list == 0 ? 0 : load(list) >> 224;
    }

    function member(uint256 list, uint256 position) internal view returns (uint256) {
        unchecked {
            return load((load(list + 4 + 4 * position) >> 224) + 4);
        }
    }
}
