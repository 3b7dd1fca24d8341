// SPDX-License-Identifier: MIT
pragma solidity ^0.8.30;

import "../rules/Accounts.sol";
import "../rules/Kamis.sol";

/// Views for clients. As in the game, health is not projected and stamina is not capped.
/// @custom:system system.getter
contract Getter {
    using Cells for Column;

    struct Account {
        uint32 index;
        string name;
        int32 stamina;
        uint32 room;
    }

    struct Kami {
        uint256 id;
        uint32 index;
        string name;
        string mediaURI;
        Stat[4] stats;
        uint32[5] traits;
        string[] affinities;
        uint256 account;
        uint256 level;
        uint256 xp;
        uint32 room;
        string state;
    }

    function getAccount(uint256 id) external view returns (Account memory) {
        int32 stamina = narrow(Stats.current(STAMINA, id) + Accounts.recovered(id));
        return Account(INDEX_ACCOUNT.index(id), NAME.text(id), stamina, INDEX_ROOM.index(id));
    }

    function getKamiByIndex(uint32 index) external view returns (Kami memory) {
        uint256 id = Ids.entry("kami.id", index);
        require(ENTITY_TYPE.reads(id, "KAMI"), "Kami not found");
        return getKami(id);
    }

    function getKami(uint256 id) public view returns (Kami memory kami) {
        (kami.id, kami.index) = (id, INDEX_KAMI.index(id));
        (kami.name, kami.mediaURI, kami.state) = (NAME.text(id), MEDIA_URI.text(id), STATE.text(id));
        Column[4] memory stats = [HEALTH, POWER, HARMONY, VIOLENCE];
        for (uint256 i; i < stats.length; ++i) {
            kami.stats[i] = Stats.withBonuses(stats[i], id, Stats.stored(stats[i], id));
        }
        Column[5] memory traits = [INDEX_FACE, INDEX_HAND, INDEX_BODY, INDEX_BACKGROUND, INDEX_COLOR];
        for (uint256 i; i < traits.length; ++i) {
            kami.traits[i] = traits[i].index(id);
        }
        kami.affinities = new string[](2);
        (kami.affinities[0], kami.affinities[1]) = (Kamis.bodyAffinity(id), Kamis.handAffinity(id));
        (kami.account, kami.room) = (OWNS_KAMI.get(id), uint32(Kamis.room(id)));
        (kami.level, kami.xp) = (LEVEL.get(id), EXPERIENCE.orZero(id));
    }
}
