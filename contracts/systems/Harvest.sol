// SPDX-License-Identifier: MIT
pragma solidity ^0.8.30;

import "../rules/Accounts.sol";
import "../rules/Harvests.sol";

/// @custom:system system.harvest.start
contract Start {
    function execute(bytes calldata arguments) external returns (bytes memory) {
        (uint256 kami, uint32 node, uint256 taxer, uint256 tax) =
            abi.decode(arguments, (uint256, uint32, uint256, uint256));
        return executeTyped(kami, node, taxer, tax);
    }

    function executeTyped(uint256 kami, uint32 node, uint256 taxer, uint256 tax)
        public
        returns (bytes memory)
    {
        return start(Accounts.operated(), kami, node, taxer, tax);
    }

    function executeAllowFailure(bytes calldata arguments) external returns (bytes memory) {
        (uint256 kami, uint32 node, uint256 taxer, uint256 tax) =
            abi.decode(arguments, (uint256, uint32, uint256, uint256));
        return tryStart(Accounts.operated(), kami, node, taxer, tax);
    }

    function executeBatched(uint256[] memory kamis, uint32 node, uint256 taxer, uint256 tax)
        external
        returns (bytes[] memory results)
    {
        uint256 account = Accounts.operated();
        results = new bytes[](kamis.length);
        for (uint256 i; i < kamis.length; ++i) {
            results[i] = start(account, kamis[i], node, taxer, tax);
        }
    }

    function executeBatchedAllowFailure(uint256[] memory kamis, uint32 node, uint256 taxer, uint256 tax)
        external
        returns (bytes[] memory results)
    {
        uint256 account = Accounts.operated();
        Harvests.requireInRoom(account, Harvests.nodeAt(node));
        results = new bytes[](kamis.length);
        for (uint256 i; i < kamis.length; ++i) {
            results[i] = tryStart(account, kamis[i], node, taxer, tax);
        }
    }

    /// A call of its own, so that a refused entry is undone completely.
    function startEntry(uint256 account, uint256 kami, uint32 node, uint256 taxer, uint256 tax)
        external
        returns (bytes memory)
    {
        require(msg.sender == address(this), "Start: only for this system");
        return start(account, kami, node, taxer, tax);
    }

    function start(uint256 account, uint256 kami, uint32 node, uint256 taxer, uint256 tax)
        private
        returns (bytes memory result)
    {
        result = abi.encode(Harvests.start(account, kami, node, taxer, tax));
        Accounts.seen(account);
    }

    function tryStart(uint256 account, uint256 kami, uint32 node, uint256 taxer, uint256 tax)
        private
        returns (bytes memory)
    {
        try this.startEntry(account, kami, node, taxer, tax) returns (bytes memory result) {
            return result;
        } catch (bytes memory reason) {
            require(reason.length > 0, "start reverted without reason");
            return abi.encode(0);
        }
    }
}

/// Collect and stop have the same checks and the same five forms.
abstract contract Claim {
    function stops() internal pure virtual returns (bool);

    function execute(bytes calldata arguments) external returns (bytes memory) {
        return executeTyped(abi.decode(arguments, (uint256)));
    }

    function executeTyped(uint256 harvest) public returns (bytes memory) {
        return claim(Accounts.operated(), harvest, false);
    }

    function executeAllowFailure(bytes calldata arguments) external returns (bytes memory) {
        return claim(Accounts.operated(), abi.decode(arguments, (uint256)), true);
    }

    function executeBatched(uint256[] calldata harvests) external returns (bytes[] memory) {
        return claimEach(harvests, false);
    }

    function executeBatchedAllowFailure(uint256[] calldata harvests) external returns (bytes[] memory) {
        return claimEach(harvests, true);
    }

    function claimEach(uint256[] calldata harvests, bool mayFail) private returns (bytes[] memory results) {
        uint256 account = Accounts.operated();
        results = new bytes[](harvests.length);
        for (uint256 i; i < harvests.length; ++i) {
            results[i] = claim(account, harvests[i], mayFail);
        }
    }

    function claim(uint256 account, uint256 harvest, bool mayFail) private returns (bytes memory) {
        string memory refusal = Harvests.syncForClaim(account, harvest);
        if (bytes(refusal).length > 0) {
            require(mayFail, refusal);
            return abi.encode(0);
        }
        uint256 paid = Harvests.claim(account, harvest, stops());
        Accounts.seen(account);
        return abi.encode(paid);
    }
}

/// @custom:system system.harvest.collect
contract Collect is Claim {
    function stops() internal pure override returns (bool) {
        return false;
    }
}

/// @custom:system system.harvest.stop
contract Stop is Claim {
    function stops() internal pure override returns (bool) {
        return true;
    }
}
