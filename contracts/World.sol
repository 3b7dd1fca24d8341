// SPDX-License-Identifier: MIT
pragma solidity ^0.8.30;

import {Column, COMPONENTS, FIRST_BARE, FIRST_LIST, SYSTEMS} from "./store/Columns.sol";
import {Image} from "./store/Image.sol";
import {ADMIN, EMITTER, IWorld} from "./store/IWorld.sol";
import {Store} from "./store/Store.sol";

/// Holds every cell, and announces every write. A component is only a view of one column.
contract World is IWorld, Store {
    event ComponentValueSet(
        uint256 indexed componentId, address indexed component, uint256 indexed entity, bytes data
    );
    event ComponentValueRemoved(
        uint256 indexed componentId, address indexed component, uint256 indexed entity
    );
    event ComponentRegistered(uint256 indexed componentId, address indexed component);
    event SystemRegistered(uint256 indexed systemId, address indexed system);

    struct Write {
        Column column;
        uint256 entity;
        bytes content;
    }

    /// Saves a transaction from looking its system up at each write.
    address private transient checkedSystem;

    modifier onlyAdmin() {
        require(msg.sender == ADMIN, "World: not the admin");
        _;
    }

    function components() external view returns (address) {
        return addressOf(COMPONENTS);
    }

    function systems() external view returns (address) {
        return addressOf(SYSTEMS);
    }

    function _emitter() external pure returns (address) {
        return EMITTER;
    }

    function read(Column column, uint256 entity) external view returns (bytes memory) {
        return cell(Column.unwrap(column), entity);
    }

    function readWord(Column column, uint256 entity) external view returns (bool, uint256) {
        return wordCell(Column.unwrap(column), entity);
    }

    function readMany(Column column, uint256[] calldata entities)
        external
        view
        returns (bytes[] memory cells)
    {
        cells = new bytes[](entities.length);
        for (uint256 i; i < entities.length; ++i) {
            cells[i] = cell(Column.unwrap(column), entities[i]);
        }
    }

    function find(Column column, bytes calldata value) external view returns (uint256[] memory) {
        return listed(FIRST_LIST + Column.unwrap(column), listKey(value));
    }

    function isSystem(address caller) public view returns (bool) {
        return cell(Column.unwrap(SYSTEMS), uint160(caller)).length > 0;
    }

    function write(Column column, uint256 entity, bytes calldata content) external {
        if (msg.sender != checkedSystem || msg.sender == address(0)) {
            require(isSystem(msg.sender), "World: not a registered system");
            checkedSystem = msg.sender;
        }
        change(column, entity, content);
    }

    function adminWrite(Write[] calldata writes) external onlyAdmin {
        for (uint256 i; i < writes.length; ++i) {
            change(writes[i].column, writes[i].entity, writes[i].content);
        }
    }

    /// `id` is one word. The address that had it before is struck off.
    function adminRegister(bool system, bytes calldata id, address deployed) external onlyAdmin {
        uint8 registry = Column.unwrap(system ? SYSTEMS : COMPONENTS);
        uint256 key = abi.decode(id, (uint256));
        bytes memory present = cell(registry, uint160(deployed));
        require(present.length == 0 || listKey(present) == key, "World: the address has another id");
        // The new address goes in first, since a registry's own address is needed to announce its writes.
        uint256[] memory former = listed(FIRST_LIST + registry, key);
        change(Column.wrap(registry), uint160(deployed), id);
        for (uint256 i; i < former.length; ++i) {
            if (former[i] != uint160(deployed)) change(Column.wrap(registry), former[i], id[:0]);
        }
        if (system) emit SystemRegistered(key, deployed);
        else emit ComponentRegistered(key, deployed);
    }

    function addressOf(Column column) private view returns (address) {
        uint256 id = Image.componentId(Column.unwrap(column));
        uint256[] memory found = listed(FIRST_LIST + Column.unwrap(COMPONENTS), id);
        require(found.length > 0, "World: no such component");
        return address(uint160(found[0]));
    }

    /// Looked up once in a transaction. Its transient slots lie after `checkedSystem`.
    function announcer(Column column) private returns (address component) {
        uint256 slot = 1 + uint256(Column.unwrap(column));
        assembly ("memory-safe") {
            component := tload(slot)
        }
        if (component != address(0)) return component;
        component = addressOf(column);
        assembly ("memory-safe") {
            tstore(slot, and(component, sub(shl(160, 1), 1)))
        }
    }

    function change(Column column, uint256 entity, bytes calldata content) private {
        uint8 number = Column.unwrap(column);
        bool existed = store(number, entity, content);
        if (content.length > 0) {
            emit ComponentValueSet(Image.componentId(number), announcer(column), entity, content);
        } else if (existed || number >= FIRST_BARE) {
            emit ComponentValueRemoved(Image.componentId(number), announcer(column), entity);
        }
    }
}
