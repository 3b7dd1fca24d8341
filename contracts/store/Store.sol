// SPDX-License-Identifier: MIT
pragma solidity ^0.8.30;

import {FIRST_BARE, FIRST_LIST} from "./Columns.sol";
import {Image} from "./Image.sol";

/// Cells and reverse lists: the image, with storage on top for what has changed since.
///
/// Slots are scarce twice over: anvil mines more slowly for each one that is set, and a fork makes a
/// request for each one that is read.
abstract contract Store {
    enum Held {
        InImage,
        Nowhere,
        InWords,
        InBlobs
    }

    /// Members are stored XOR this, so that an empty slot can mean "as in the image".
    uint256 private constant SALT = uint256(keccak256("kamigym.member"));

    /// A Bloom filter of the changed entities. Reading any other one needs no slot but these.
    uint256[32] private touched;
    /// Two bits of `Held` for each column, so that deleting a whole entity sets one slot.
    mapping(uint256 entity => uint256) private places;
    /// Cells of one word, and the lengths of lists.
    mapping(uint256 entity => uint256[128]) private words;
    /// Longer cells. A short text is kept without its ABI frame, and then fits one slot.
    mapping(uint256 entity => bytes[128]) private blobs;
    mapping(uint256 key => mapping(uint256 position => uint256)[128]) private members;

    function held(uint8 column, uint256 entity) private view returns (Held) {
        uint256 hash = Image.hash(entity);
        if ((touched[(hash >> 8) & 31] >> (hash & 255)) & 1 == 0) return Held.InImage;
        return Held((places[entity] >> (column << 1)) & 3);
    }

    function hold(uint8 column, uint256 entity, Held place) private {
        uint256 hash = Image.hash(entity);
        touched[(hash >> 8) & 31] |= 1 << (hash & 255);
        places[entity] =
            (places[entity] & ~(uint256(3) << (column << 1))) | (uint256(place) << (column << 1));
    }

    function cell(uint8 column, uint256 entity) internal view returns (bytes memory content) {
        Held place = held(column, entity);
        if (place == Held.InImage) return Image.read(column, entity);
        if (place == Held.InWords) return abi.encode(words[entity][column]);
        if (place == Held.InBlobs) {
            content = blobs[entity][column];
            if (content.length < 32) content = abi.encode(content);
        }
    }

    /// The same without memory, for the cells that rules read most.
    function wordCell(uint8 column, uint256 entity) internal view returns (bool exists, uint256 word) {
        Held place = held(column, entity);
        if (place == Held.InWords) return (true, words[entity][column]);
        if (place == Held.InBlobs) return (true, uint256(bytes32(cell(column, entity))));
        uint256 record = place == Held.InImage ? Image.find(column, entity) : 0;
        if (record != 0) return (true, Image.firstWord(record));
    }

    /// Empty content removes the cell. Returns whether there was one before.
    function store(uint8 column, uint256 entity, bytes calldata content) internal returns (bool) {
        require(content.length % 32 == 0, "World: a cell holds whole words");
        bytes memory old = cell(column, entity);
        if (column < FIRST_BARE) {
            if (old.length > 0) unlist(FIRST_LIST + column, listKey(old), entity);
            if (content.length > 0) enlist(FIRST_LIST + column, listKey(content), entity);
        }
        if (keccak256(old) != keccak256(content)) overlay(column, entity, content);
        return old.length > 0;
    }

    function overlay(uint8 column, uint256 entity, bytes calldata content) private {
        if (content.length == 0) return hold(column, entity, Held.Nowhere);
        if (content.length == 32) {
            words[entity][column] = uint256(bytes32(content));
            return hold(column, entity, Held.InWords);
        }
        uint256 size = uint256(bytes32(content[32:]));
        bool short = size < 32 && 64 + size <= content.length
            && keccak256(abi.encode(content[64:64 + size])) == keccak256(content);
        blobs[entity][column] = short ? content[64:64 + size] : content;
        hold(column, entity, Held.InBlobs);
    }

    function listKey(bytes memory value) internal pure returns (uint256) {
        return uint256(value.length == 32 ? bytes32(value) : keccak256(value));
    }

    function listed(uint8 list, uint256 key) internal view returns (uint256[] memory entities) {
        Held place = held(list, key);
        if (place == Held.Nowhere) return entities;
        uint256 first = Image.find(list, key);
        entities = new uint256[](place == Held.InImage ? Image.length(first) : words[key][list]);
        for (uint256 i; i < entities.length; ++i) {
            entities[i] = place == Held.InImage ? Image.member(first, i) : memberAt(list, key, first, i);
        }
    }

    function lengthOf(uint8 list, uint256 key) private view returns (uint256) {
        Held place = held(list, key);
        if (place == Held.InImage) return Image.length(Image.find(list, key));
        return place == Held.InWords ? words[key][list] : 0;
    }

    /// Of a list that may have changed. `first` is the list in the image.
    function memberAt(uint8 list, uint256 key, uint256 first, uint256 position)
        private
        view
        returns (uint256)
    {
        uint256 changed = members[key][list][position];
        return changed == 0 ? Image.member(first, position) : changed ^ SALT;
    }

    function enlist(uint8 list, uint256 key, uint256 entity) private {
        uint256 length = lengthOf(list, key);
        members[key][list][length] = entity ^ SALT;
        resize(list, key, length + 1);
    }

    /// The last member fills the gap.
    function unlist(uint8 list, uint256 key, uint256 entity) private {
        uint256 last = lengthOf(list, key) - 1;
        if (last > 0) {
            uint256 first = Image.find(list, key);
            uint256 filler = memberAt(list, key, first, last);
            if (filler != entity) {
                members[key][list][positionOf(list, key, first, last, entity)] = filler ^ SALT;
            }
        }
        resize(list, key, last);
    }

    /// A search spares a slot for each member. It tries the image first, which is cheap to read.
    function positionOf(uint8 list, uint256 key, uint256 first, uint256 end, uint256 entity)
        private
        view
        returns (uint256 position)
    {
        uint256 original = Image.length(first);
        for (; position < original && position < end; ++position) {
            if (Image.member(first, position) == entity && members[key][list][position] == 0) return position;
        }
        for (position = end - 1; members[key][list][position] != (entity ^ SALT);) --position;
    }

    function resize(uint8 list, uint256 key, uint256 length) private {
        if (length > 0) words[key][list] = length;
        hold(list, key, length == 0 ? Held.Nowhere : Held.InWords);
    }
}
