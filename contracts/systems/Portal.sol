// SPDX-License-Identifier: MIT
pragma solidity ^0.8.30;

import "../rules/Accounts.sol";
import "../rules/Inventory.sol";

/// Between Ether Shards and the chain's own ETH, of which the portal starts with plenty.
///
/// There is no ONYX token here, so Onyx Shards can leave the world but not enter it. Taxes go to nobody.
/// @custom:system system.erc20.portal
contract Portal {
    using Cells for Column;

    uint32 private constant ETHER_SHARD = 103;
    uint256 private constant BASIS_POINTS = 10_000;
    string private constant TO_OPERATOR = "PORTAL_TO_OPERATOR";

    function execute(bytes calldata) external pure returns (bytes memory) {
        revert("Token Portal: call deposit, withdraw, claim or cancel");
    }

    /// Yominet's ETH is also a token, which its portal pulls from the wallet. Here the call carries it.
    function deposit(uint32 item, uint256 amount) external payable {
        (uint256 account, uint256 token) = (Accounts.owned(), tokenOf(item));
        uint256 tax = taxOn(amount, "PORTAL_ITEM_IMPORT_TAX");
        require(item == ETHER_SHARD, "Devnet: only ETH can be deposited");
        require(msg.value == amount * unitsOf(item), "Devnet: a deposit must carry its ETH");

        Inventory.deposit(account, item, amount - tax);
        bytes memory fields = abi.encode(block.timestamp, account, item, amount, tax, token, msg.value);
        announce("PORTAL_TOKEN_DEPOSIT", hex"0d0d0a0d0d100d", fields);
        Accounts.seen(account);
    }

    function withdraw(uint32 item, uint256 amount) external returns (uint256) {
        return open(Accounts.owned(), item, amount, false);
    }

    function withdrawToOperator(uint32 item, uint256 amount) external returns (uint256) {
        return open(Accounts.ownedOrOperated(), item, amount, true);
    }

    function claim(uint256 receipt) external {
        (uint256 account, uint256 payee) = partiesOf(receipt);
        require(block.timestamp >= TIME_END.get(receipt), "withdrawal not ready");
        uint256 payout = INDEX_ITEM.index(receipt) == ETHER_SHARD ? VALUE.get(receipt) : 0;

        close("PORTAL_TOKEN_CLAIM", account, receipt);
        (bool paid,) = address(uint160(payee)).call{value: payout}("");
        require(paid, "Devnet: the payout failed");
    }

    function cancel(uint256 receipt) external {
        (uint256 account,) = partiesOf(receipt);
        uint32 item = INDEX_ITEM.index(receipt);

        Inventory.deposit(account, item, VALUE.get(receipt) / unitsOf(item));
        close("PORTAL_TOKEN_CANCEL", account, receipt);
    }

    function tokenOf(uint32 item) private view returns (uint256) {
        require(TOKEN_ADDRESS.has(Inventory.itemId(item)), "Token Portal: item not registered");
        return TOKEN_ADDRESS.get(Inventory.itemId(item));
    }

    /// How many of its token's smallest units an item stands for.
    function unitsOf(uint32 item) private pure returns (uint256) {
        return item == ETHER_SHARD ? 1e13 : 1e16;
    }

    /// The setting's first two slots are a flat number of items and basis points. Absent, it means no tax.
    function taxOn(uint256 amount, string memory setting) private view returns (uint256 tax) {
        uint256 slots = VALUE.orZero(Ids.config(setting));
        tax = (slots >> 224) + amount * uint32(slots >> 192) / BASIS_POINTS;
        require(tax < amount, "TokenPortal: tax exceeds item amount");
    }

    /// The id that the simulator would give. A snapshot brings its ids, but not the count behind them.
    function freshId() private returns (uint256 entity) {
        uint256 counter = Ids.config("ENTITY_NONCE");
        uint256 nonce = VALUE.orZero(counter);
        do {
            entity = Ids.from(abi.encode(++nonce));
        } while (ENTITY_TYPE.has(entity) || BLOCK_REVEAL.has(entity));
        VALUE.set(counter, nonce);
    }

    function open(uint256 account, uint32 item, uint256 amount, bool toOperator)
        private
        returns (uint256 receipt)
    {
        uint256 token = tokenOf(item);
        require(!toOperator || item == ETHER_SHARD, "Token Portal: item not on the operator lane");
        uint256 tax = taxOn(amount, "PORTAL_ITEM_EXPORT_TAX");
        Inventory.debit(account, item, amount);

        uint256 units = (amount - tax) * unitsOf(item);
        receipt = freshId();
        ENTITY_TYPE.setText(receipt, "TOKEN_RECEIPT");
        OWNS_WITHDRAWAL.set(receipt, account);
        INDEX_ITEM.set(receipt, item);
        TOKEN_ADDRESS.set(receipt, token);
        VALUE.set(receipt, units);
        TAX.set(receipt, tax);
        TIME_START.set(receipt, block.timestamp);
        TIME_END.set(receipt, block.timestamp + VALUE.orZero(Ids.config("PORTAL_TOKEN_EXPORT_DELAY")));
        if (toOperator) HAS_FLAG.set(Ids.flag(receipt, TO_OPERATOR), 1);
        bytes memory fields = abi.encode(block.timestamp, account, receipt, item, amount, tax, token, units);
        announce("PORTAL_TOKEN_WITHDRAW", hex"0d0d0d0a0d0d100d", fields);
        Accounts.seen(account);
    }

    /// Reverts unless the sender may settle the receipt now: its account's owner, or its payee.
    function partiesOf(uint256 receipt) private view returns (uint256 account, uint256 payee) {
        account = OWNS_WITHDRAWAL.get(receipt);
        payee = HAS_FLAG.has(Ids.flag(receipt, TO_OPERATOR)) ? ADDRESS_OPERATOR.get(account) : account;
        require(uint160(msg.sender) == account || uint160(msg.sender) == payee, "not receipt owner");
        require(!IS_DISABLED.has(receipt), "entity not enabled");
    }

    function close(string memory identifier, uint256 account, uint256 receipt) private {
        Column[8] memory columns =
            [ENTITY_TYPE, OWNS_WITHDRAWAL, INDEX_ITEM, TOKEN_ADDRESS, VALUE, TAX, TIME_START, TIME_END];
        for (uint256 i; i < columns.length; ++i) {
            columns[i].remove(receipt);
        }
        HAS_FLAG.remove(Ids.flag(receipt, TO_OPERATOR));
        announce(identifier, hex"0d0d0d", abi.encode(block.timestamp, account, receipt));
        Accounts.seen(account);
    }
}
