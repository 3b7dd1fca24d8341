"""Why a transaction does not succeed."""

from typing import Self

from kamigym.jit.codes import Codes

_PANIC = "Panic(0x11)"


class Refusal(Codes):
    """`revert` is the contracts' reason. `text` is the same, or an explanation where they give none."""

    revert: str
    text: str

    def __new__(cls, revert: str, text: str = "") -> Self:
        member = int.__new__(cls, len(cls.__members__))
        member._value_, member.revert, member.text = int(member), revert, text or revert
        return member

    OK = ""
    # These stop a transaction before it is sent.
    EMPTY_SLOT = "", "the action's slot is empty"
    CANNOT_PREPAY = "", "the signer's ETH does not cover the gas limit"
    BATCH_TOO_LARGE = "", "the batch is too large for Yominet; split it"
    UNMODELLED = "", "the simulator has no model of this content"

    NO_OPERATOR = "Account: Operator not found"
    NO_ACCOUNT = "Account: no account detected"
    OWNER_TAKEN = "Account: exists for Owner"
    OPERATOR_TAKEN = "Account: exists for Operator"
    NAME_EMPTY = "Account: name cannot be empty"
    NAME_TOO_LONG = "Account: name must be < 16chars"
    NAME_TAKEN = "Account: name taken"
    NO_STAMINA = "Account: insufficient stamina"
    NO_ROOM = "", "no such room"
    UNREACHABLE = "AccMove: unreachable room"
    GATE_CLOSED = "AccMove: inaccessible room"

    NO_KAMI = "", "no such kami"
    NOT_MINE = "kami not urs"
    NOT_RESTING = "kami not RESTING"
    NOT_HARVESTING = "kami not HARVESTING"
    NOT_DEAD = "kami is not dead"
    ON_COOLDOWN = "kami on cooldown"
    STARVING = "kami starving.."
    KAMI_TOO_FAR = "kami too far"
    BAD_BONUS = "", "a bonus or stat of the kami is outside the range that the contracts compute"

    NO_NODE = "node does not exist"
    WRONG_ROOM = "not in same room"
    NODE_CONDITIONS = "node reqs not met"
    TAX_TOO_HIGH = "LibTax: cannot be more than 20%"
    START_FAILED = "start reverted without reason"
    NO_HARVEST = "", "the kami has never harvested"
    NOT_A_HARVEST = "not a harvest"
    HARVEST_INACTIVE = "harvest inactive"
    TARGET_TOO_FAR = "target too far"
    NODE_TOO_FAR = "node too far"
    TOO_WEAK = "kami lacks violence (weak)"

    NOT_ENOUGH = _PANIC, f"not enough items: {_PANIC}"
    MISSING_AMOUNT = "Panic(0x32)", "fewer amounts than items: Panic(0x32)"
    ITEM_DISABLED = "item is disabled"
    NOT_FOR_KAMI = "not for KAMI or ANY_KAMI"
    NOT_FOR_ACCOUNT = "not for ACCOUNT"
    ITEM_CONDITIONS = "Item: requirements not met"
    TOKEN_ITEM = "LibItem: item has a token"
    UNTRADABLE = "Transfer includes untradeable item"
    UNBURNABLE = "item not burnable"
    UNEVEN_LISTS = "ItemTransfer: arrays length mismatch"
    NOT_AN_ACCOUNT = "ItemTransfer: target is not an account"

    NEEDS_XP = "PetLevel: need more experience"
    NO_SKILL = "SkillUpgrade: skill not found"
    NOT_A_SKILL_HOLDER = "SkillUpgrade: invalid target"
    SKILL_CONDITIONS = "SkillUpgrade: unmet prerequisites"
    NOT_A_KAMI = "SkillRespec: not a kami"

    NO_SHOP = "merchant does not exist"
    SHOP_TOO_FAR = "must be in same room as npc"
    NO_LISTING = "listing does not exist"
    LISTING_CONDITIONS = "reqs not met"
    NOT_OFFERED = "", "the shop does not trade this item that way"
    OVERSOLD = "", "the shop has bought back more than it sold, so it has no price"
    ORDER_TOO_LARGE = "LibListing: batch too large"
    NO_BUY_PRICE = "LibListing: invalid buy price"
    NO_SELL_PRICE = "LibListing: invalid sell price"

    NO_POOL = "Pool does not exist"
    POOL_DISABLED = "entity not enabled"
    ZERO_INPUT = "Pool: zero input"
    ZERO_OUTPUT = "Pool: insufficient output"
    SLIPPAGE = "Pool: slippage exceeded"
    TOO_LITTLE_A = "Pool: insufficient A amount"
    TOO_LITTLE_B = "Pool: insufficient B amount"
    NOTHING_MINTED = "Pool: insufficient liquidity minted"
    ZERO_SHARES = "Pool: zero shares"
    NOTHING_BURNED = "Pool: insufficient liquidity burned"


REFUSALS = tuple(Refusal)
"""By number."""
