// SPDX-License-Identifier: MIT
pragma solidity ^0.8.30;

import "../rules/Accounts.sol";
import "../rules/Inventory.sol";

/// Constant-product pools. A pool's reserves are its inventories.
/// @custom:system system.pool
contract Pool {
    using Cells for Column;

    uint256 private constant BASIS_POINTS = 10_000;

    /// A pool before the call, with its items in the caller's order.
    struct Market {
        uint256 account;
        uint256 pool;
        uint32 itemA;
        uint32 itemB;
        uint256 reserveA;
        uint256 reserveB;
        uint256 shares;
    }

    function execute(bytes calldata) external pure returns (bytes memory) {
        revert("Pool: call swap, addLiquidity or removeLiquidity");
    }

    function swap(uint32 itemIn, uint32 itemOut, uint256 amount, uint256 minOut)
        external
        returns (uint256 out)
    {
        Market memory m = open(itemIn, itemOut);
        require(amount > 0, "Pool: zero input");
        uint256 afterFee = amount * (BASIS_POINTS - RATE.orZero(m.pool));
        out = afterFee * m.reserveB / (BASIS_POINTS * m.reserveA + afterFee);
        require(out > 0, "Pool: insufficient output");
        require(out >= minOut, "Pool: slippage exceeded");

        Inventory.move(m.account, m.pool, itemIn, amount);
        Inventory.move(m.pool, m.account, itemOut, out);
        bytes memory fields = abi.encode(m.account, m.pool, itemIn, itemOut, amount, out, block.timestamp);
        announce("POOL_SWAP", hex"0d0d0a0a0d0d0d", fields);
        finish(m);
    }

    function addLiquidity(
        uint32 itemA, uint32 itemB, uint256 mostA, uint256 mostB, uint256 minA, uint256 minB
    )
        external
        returns (uint256 a, uint256 b, uint256 shares)
    {
        Market memory m = open(itemA, itemB);
        (a, b) = (mostA, mostA * m.reserveB / m.reserveA);
        if (b <= mostB) {
            require(b >= minB, "Pool: insufficient B amount");
        } else {
            (a, b) = (mostB * m.reserveA / m.reserveB, mostB);
            require(a >= minA, "Pool: insufficient A amount");
        }
        shares = min(a * m.shares / m.reserveA, b * m.shares / m.reserveB);
        require(shares > 0, "Pool: insufficient liquidity minted");

        Inventory.move(m.account, m.pool, m.itemA, a);
        Inventory.move(m.account, m.pool, m.itemB, b);
        mint(m, shares);
        finishLiquidity("POOL_LIQUIDITY_ADD", m, a, b, shares);
    }

    /// Works on a disabled pool too.
    function removeLiquidity(uint32 itemA, uint32 itemB, uint256 shares, uint256 minA, uint256 minB)
        external
        returns (uint256 a, uint256 b)
    {
        Market memory m = market(itemA, itemB);
        require(shares > 0, "Pool: zero shares");
        (a, b) = (shares * m.reserveA / m.shares, shares * m.reserveB / m.shares);
        require(a > 0 || b > 0, "Pool: insufficient liquidity burned");
        require(a >= minA && b >= minB, "Pool: slippage exceeded");

        burn(m, shares);
        Inventory.move(m.pool, m.account, itemA, a);
        Inventory.move(m.pool, m.account, itemB, b);
        finishLiquidity("POOL_LIQUIDITY_REMOVE", m, a, b, shares);
    }

    function market(uint32 a, uint32 b) private view returns (Market memory) {
        uint256 account = Accounts.operated();
        uint256 pool = Ids.from(abi.encodePacked("amm.pool", uint32(min(a, b)), uint32(max(a, b))));
        require(ENTITY_TYPE.reads(pool, "POOL"), "Pool does not exist");
        return Market(
            account, pool, a, b, Inventory.balance(pool, a), Inventory.balance(pool, b), VALUE.get(pool)
        );
    }

    function open(uint32 a, uint32 b) private view returns (Market memory m) {
        m = market(a, b);
        require(!IS_DISABLED.has(m.pool), "entity not enabled");
        Inventory.requireTradable(a);
        Inventory.requireTradable(b);
    }

    function holding(Market memory m) private pure returns (uint256) {
        return Ids.from(abi.encodePacked("amm.pool.share", m.pool, m.account));
    }

    function mint(Market memory m, uint256 shares) private {
        uint256 entity = holding(m);
        if (!ID_TYPE.has(entity)) {
            ENTITY_TYPE.setText(entity, "POOL_SHARE");
            ID_HOLDER.set(entity, m.account);
            ID_TYPE.set(entity, m.pool);
        }
        VALUE.add(entity, shares);
        VALUE.set(m.pool, m.shares + shares);
    }

    function burn(Market memory m, uint256 shares) private {
        uint256 entity = holding(m);
        uint256 left = VALUE.orZero(entity) - shares;
        VALUE.set(m.pool, m.shares - shares);
        if (left > 0) return VALUE.set(entity, left);
        ENTITY_TYPE.remove(entity);
        ID_HOLDER.remove(entity);
        ID_TYPE.remove(entity);
        VALUE.remove(entity);
    }

    function finishLiquidity(string memory identifier, Market memory m, uint256 a, uint256 b, uint256 shares)
        private
    {
        announce(identifier, hex"0d0d0d0d0d0d", abi.encode(m.account, m.pool, a, b, shares, block.timestamp));
        finish(m);
    }

    function finish(Market memory m) private {
        (uint32 low, uint32 high) = m.itemA < m.itemB ? (m.itemA, m.itemB) : (m.itemB, m.itemA);
        uint256[2] memory reserves = [Inventory.balance(m.pool, low), Inventory.balance(m.pool, high)];
        bytes memory fields = abi.encode(m.pool, low, high, reserves, VALUE.get(m.pool), block.timestamp);
        announce("POOL_SYNC", hex"0d0a0a0d0d0d0d", fields);
        Accounts.seen(m.account);
    }
}
