// SPDX-License-Identifier: MIT
pragma solidity ^0.8.30;

/// The world's first cells, held as the code of data contracts. kamigym/chain/local/image.py writes them.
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
    uint256 private constant IN_CHUNK = 2 ** 19 - 1;
    uint256 private constant INDEX = 32 + 128 * 32;

    /// A chunk starts with STOP and repeats the next one's first word, so no word lies across two.
    function load(uint256 offset) private view returns (uint256 word) {
        assembly ("memory-safe") {
            extcodecopy(add(FIRST_CHUNK, shr(CHUNK_BITS, offset)), 0, add(1, and(offset, IN_CHUNK)), 32)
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
        return load((uint256(column) + 1) << 5);
    }

    /// A pointer to the cell's record, or to its list. Every read ends here, hence the assembly.
    function find(uint8 column, uint256 entity) internal view returns (uint256 pointer) {
        uint256 wanted = hash(entity);
        assembly ("memory-safe") {
            function fetch(offset) -> word {
                extcodecopy(add(FIRST_CHUNK, shr(CHUNK_BITS, offset)), 0, add(1, and(offset, IN_CHUNK)), 32)
                word := mload(0)
            }
            let record
            let slot := add(INDEX, shl(3, shr(32, mul(wanted, fetch(0)))))
            for {} 1 { slot := add(slot, 8) } {
                let entry := fetch(slot)
                record := and(shr(192, entry), 0xffffffff)
                if or(iszero(record), gt(shr(224, entry), wanted)) {
                    record := 0
                    break
                }
                if eq(shr(224, entry), wanted) { if eq(fetch(add(record, 4)), entity) { break } }
            }
            if record {
                let count := byte(3, fetch(record))
                let columns
                for { let i := 0 } lt(i, count) { i := add(i, 1) } {
                    if iszero(and(i, 31)) { columns := fetch(add(add(record, 36), i)) }
                    if eq(byte(and(i, 31), columns), and(column, 0xff)) {
                        pointer := shr(224, fetch(add(add(record, 36), add(count, shl(2, i)))))
                        break
                    }
                }
            }
        }
    }

    function firstWord(uint256 record) internal view returns (uint256) {
        unchecked {
            return load(record + 4);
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
            return firstWord(load(list + 4 + 4 * position) >> 224);
        }
    }
}
