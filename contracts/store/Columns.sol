// SPDX-License-Identifier: MIT
pragma solidity ^0.8.30;

/// A component's number in the store. It is below 128, so one word can give two bits to each.
type Column is uint8;

// Columns below this have a reverse look-up.
uint8 constant FIRST_BARE = 24;
// The entities with a value are kept as a cell of that value, in column `FIRST_LIST + column`.
uint8 constant FIRST_LIST = 104;

// scripts/compile_contracts.py reads each component's name and type from the comment beside it.
Column constant COMPONENTS = Column.wrap(0); // world.component.components: uint256
Column constant SYSTEMS = Column.wrap(1); // world.component.systems: uint256
Column constant ADDRESS_OPERATOR = Column.wrap(2); // address.operator: address
Column constant ADDRESS_OWNER = Column.wrap(3); // address.owner: address
Column constant ID_ANCHOR = Column.wrap(4); // id.anchor: uint256
Column constant OWNS_EQUIPMENT = Column.wrap(5); // id.equipment.owns: uint256
Column constant OWNS_FLAG = Column.wrap(6); // id.flag.owns: uint256
Column constant ID_FROM = Column.wrap(7); // id.from: uint256
Column constant OWNS_INVENTORY = Column.wrap(8); // id.inventory.owns: uint256
Column constant OWNS_KAMI = Column.wrap(9); // id.kami.owns: uint256
Column constant OWNS_QUEST = Column.wrap(10); // id.quest.owns: uint256
Column constant OWNS_RELATIONSHIP = Column.wrap(11); // id.relationship.owns: uint256
Column constant OWNS_SKILL = Column.wrap(12); // id.skill.owns: uint256
Column constant OWNS_TAX = Column.wrap(13); // id.tax.owns: uint256
Column constant ID_TO = Column.wrap(14); // id.to: uint256
Column constant OWNS_WITHDRAWAL = Column.wrap(15); // id.token.withdraw.owns: uint256
Column constant OWNS_TRADE = Column.wrap(16); // id.trade.owns: uint256
Column constant ID_TYPE = Column.wrap(17); // id.type: uint256
Column constant LOCATION = Column.wrap(18); // location: Coord
Column constant NAME = Column.wrap(19); // name: string
Column constant TOKEN_ADDRESS = Column.wrap(20); // token.address: address
Column constant INDEX_KAMI_LISTING = Column.wrap(21); // index.kami.listing: uint32

Column constant AFFINITY = Column.wrap(24); // affiinity: string
Column constant BALANCE = Column.wrap(25); // balance: int32
Column constant BLACKLIST = Column.wrap(26); // blacklist: uint32[]
Column constant BLOCK_REVEAL = Column.wrap(27); // block.reveal: uint256
Column constant CACHE_OPERATOR = Column.wrap(28); // cache.operator: uint256
Column constant PROXY_PERMISSIONS = Column.wrap(29); // components.proxy.Permissions.ERC721: uint256
Column constant COST = Column.wrap(30); // cost: uint256
Column constant DECAY = Column.wrap(31); // decay: int32
Column constant DESCRIPTION = Column.wrap(32); // description: string
Column constant DESCRIPTION_ALT = Column.wrap(33); // description.alt: string
Column constant EXITS = Column.wrap(34); // exits: uint32[]
Column constant EXPERIENCE = Column.wrap(35); // experience: uint256
Column constant FOR = Column.wrap(36); // for: string
Column constant HARVEST_MULTIPLIER = Column.wrap(37); // harvest.multiplier: uint256
Column constant HAS_FLAG = Column.wrap(38); // has.flag: bool
Column constant ID_HOLDER = Column.wrap(39); // id.holder: uint256
Column constant ID_SOURCE = Column.wrap(40); // id.source: uint256
Column constant ID_TARGET = Column.wrap(41); // id.target: uint256
Column constant INDEX = Column.wrap(42); // index: uint32
Column constant INDEX_ACCOUNT = Column.wrap(43); // index.account: uint32
Column constant INDEX_BACKGROUND = Column.wrap(44); // index.background: uint32
Column constant INDEX_BODY = Column.wrap(45); // index.body: uint32
Column constant INDEX_COLOR = Column.wrap(46); // index.color: uint32
Column constant INDEX_CURRENCY = Column.wrap(47); // index.currency: uint32
Column constant INDEX_FACE = Column.wrap(48); // index.face: uint32
Column constant INDEX_FACTION = Column.wrap(49); // index.faction: uint32
Column constant INDEX_HAND = Column.wrap(50); // index.hand: uint32
Column constant INDEX_ITEM = Column.wrap(51); // index.item: uint32
Column constant INDEX_KAMI = Column.wrap(52); // index.kami: uint32
Column constant INDEX_NODE = Column.wrap(53); // index.node: uint32
Column constant INDEX_NPC = Column.wrap(54); // index.npc: uint32
Column constant INDEX_QUEST = Column.wrap(55); // index.quest: uint32
Column constant INDEX_RECIPE = Column.wrap(56); // index.recipe: uint32
Column constant INDEX_RELATIONSHIP = Column.wrap(57); // index.relationship: uint32
Column constant INDEX_ROOM = Column.wrap(58); // index.room: uint32
Column constant INDEX_SKILL = Column.wrap(59); // index.skill: uint32
Column constant IS_COMPLETE = Column.wrap(60); // is.complete: bool
Column constant IS_DISABLED = Column.wrap(61); // is.disabled: bool
Column constant IS_REGISTRY = Column.wrap(62); // is.registry: bool
Column constant KEYS = Column.wrap(63); // keys: uint32[]
Column constant LEVEL = Column.wrap(64); // level: uint256
Column constant LOGIC = Column.wrap(65); // logictype: string
Column constant MAX = Column.wrap(66); // max: uint256
Column constant MEDIA_URI = Column.wrap(67); // mediaURI: string
Column constant PERIOD = Column.wrap(68); // period: int32
Column constant PROXY_VIP_SCORE = Column.wrap(69); // proxy.vip.score: uint256
Column constant RARITY = Column.wrap(70); // rarity: uint256
Column constant RATE = Column.wrap(71); // rate: uint256
Column constant REROLL = Column.wrap(72); // reroll: uint256
Column constant SCALE = Column.wrap(73); // scale: int32
Column constant SKILL_POINT = Column.wrap(74); // skill.point: uint256
Column constant HARMONY = Column.wrap(75); // stat.harmony: Stat
Column constant HEALTH = Column.wrap(76); // stat.health: Stat
Column constant POWER = Column.wrap(77); // stat.power: Stat
Column constant SLOTS = Column.wrap(78); // stat.slots: Stat
Column constant STAMINA = Column.wrap(79); // stat.stamina: Stat
Column constant VIOLENCE = Column.wrap(80); // stat.violence: Stat
Column constant STATE = Column.wrap(81); // state: string
Column constant SUBTYPE = Column.wrap(82); // subtype: string
Column constant TAX = Column.wrap(83); // tax: uint256
Column constant TIME = Column.wrap(84); // Time: uint256
Column constant TIME_END = Column.wrap(85); // Time.End: uint256
Column constant TIME_LAST = Column.wrap(86); // Time.Last: uint256
Column constant TIME_LAST_ACTION = Column.wrap(87); // Time.LastAction: uint256
Column constant TIME_NEXT = Column.wrap(88); // Time.Next: uint256
Column constant TIME_PAUSE = Column.wrap(89); // time.pause: uint256
Column constant TIME_RESET = Column.wrap(90); // Time.Reset: uint256
Column constant TIME_START = Column.wrap(91); // Time.Start: uint256
Column constant TOKEN_ALLOWANCE = Column.wrap(92); // token.allowance: uint256
Column constant TOKEN_HOLDER = Column.wrap(93); // token.holder: uint256
Column constant TYPE = Column.wrap(94); // type: string
Column constant ENTITY_TYPE = Column.wrap(95); // type.entity: string
Column constant VALUE = Column.wrap(96); // value: uint256
Column constant VALUES = Column.wrap(97); // values: uint256[]
Column constant WEIGHTS = Column.wrap(98); // weights: uint256[]
Column constant WHITELIST = Column.wrap(99); // whitelist: uint32[]
