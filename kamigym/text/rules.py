"""The game's rules in words, with a ruleset's figures.

Each line is a whole rule. Its words with an underscore are tools, and a player who lacks one is not told it.
"""

import re
from collections.abc import Collection
from typing import Any

from kamigym.engine.casting import CAST_STAMINA
from kamigym.engine.commits import REVEAL_BLOCKS
from kamigym.engine.conditions import PHASE_S
from kamigym.engine.items import ONYX_REVIVE_SHARDS
from kamigym.engine.kami_market import FEE_PER_MILLE, NEW_OWNER_COOLDOWN_S
from kamigym.engine.transfers import TRANSFER_FEE_MUSU
from kamigym.engine.vendor import SOULBOUND_S
from kamigym.games.durations import duration
from kamigym.units import DAY_S, SHARD_WEI
from kamigym.world.rules.catalog import Catalog
from kamigym.world.rules.codes import Matchup
from kamigym.world.rules.tasks import NAMING_ROOM

GOALS = {
    "quests": "Your goal is to complete as many quests as you can.",
    "balance": "Your goal is to make your balance grow: seed + earnings - gas - inference - rent.",
}
_TOOL = re.compile(r"\b[a-z]+(?:_[a-z]+)+\b")
Tools = Collection[str] | None
"""The names of those that a player has. None is all."""


def has(tools: Tools, *names: str) -> bool:
    return tools is None or all(name in tools for name in names)


def orientation(tools: Tools) -> str:
    return (
        "You own an account that stands in one room, and creatures called kamis. A resting kami can harvest "
        "on the node of your room: its bounty grows and its health falls until you collect or stop, which "
        "pays the bounty to you as MUSU and to the kami as XP. Other players on the node can kill a weak "
        "harvester. Resting and food restore health. With enough XP a resting kami can gain a level and a "
        "skill point. "
        + "Quests are accepted, fulfilled and then completed. " * has(tools, "accept_quest")
        + "Every transaction costs gas, in ETH. MUSU becomes ETH by a swap for Ether Shards"
        + " and a withdrawal through the portal" * (has(tools, "portal_withdraw") or has(tools, "refuel"))
        + "."
    )


def _scaled(slots: tuple[int, ...]) -> str:
    return f"{slots[2] / 10 ** slots[3]:g}"


def _share(share: Any) -> str:
    base, per_power, whole = share.tolist()
    return f"{100 * base / whole:g}% plus {100 * per_power / whole:g}% for each point"


def _movement(catalog: Catalog) -> list[str]:
    stamina = catalog.ruleset.config["ACCOUNT_STAMINA"]
    return [
        (
            f"move_to_room goes through one exit, and costs {stamina[2]} stamina. "
            f"Stamina starts at {stamina[0]}, and a point comes back every {stamina[1]} "
            "seconds. use_account_item restores it with food meant for accounts."
        ),
        "travel_to_room takes the shortest way to any room, and pays gas and stamina for each room on it.",
        "A room may have a gate, which admits only an account that meets its condition. rooms.md lists them.",
        "A goal is a task of all players together. Once it is finished, its gates are open to everybody.",
        (
            "Resting and dead kamis travel with the account. A harvesting kami "
            "stays on its node, and can be reached only from that room."
        ),
        f"The world has three phases of {duration(PHASE_S)} each: daylight, evenfall and moonside.",
    ]


def _harvesting(catalog: Catalog) -> list[str]:
    config, rules = catalog.ruleset.config, catalog.rules
    body, hand = config["KAMI_HARV_EFFICACY_BODY"], config["KAMI_HARV_EFFICACY_HAND"]
    intensity, strain = config["KAMI_HARV_INTENSITY"], config["KAMI_HARV_STRAIN"]
    return [
        (
            "harvest_start needs a resting kami with health above 0, and a node in the "
            "account's room. After a start, a collect, a stop or a kill, the kami has a "
            f"cooldown of {rules.cooldown_s} seconds, in which it cannot do any of these, or be fed."
        ),
        (
            "harvest_collect pays the bounty and the kami goes on; harvest_stop pays it "
            "and the kami rests. Each unit paid also gives the kami 1 XP, and the "
            "account 1 scavenge point on that node. Neither works at 0 health."
        ),
        (
            "A harvest's hourly rate is fertility plus intensity. Fertility is "
            f"{_scaled(config['KAMI_HARV_FERTILITY'])} x power x efficacy."
        ),
        (
            "Efficacy starts at 1. A body that matches the node's affinity adds "
            f"{body[2] / 10 ** body[0]:g}, and one that clashes takes {body[3] / 10 ** body[0]:g}. A "
            f"hand adds {hand[2] / 10 ** hand[0]:g} or takes {hand[3] / 10 ** hand[0]:g}. Normal "
            "neither matches nor clashes. On a node with two affinities, the body meets one and the hand the "
            "other, whichever way suits the kami."
        ),
        (
            "A node pays its own item: MUSU on most, VIPP on some. rooms.md "
            "has each node's item and level limit."
        ),
        (
            f"Intensity is ({intensity[0]} x violence + minutes on the "
            f"node) x {intensity[6]} / {intensity[2]}, before skills. The minutes start again when the kami "
            "gets an item. The rate at the end of a stretch is paid for all of it."
        ),
        (
            f"Strain: each unit of bounty costs {_scaled(strain)} / "
            f"(harmony + {strain[0]}) health, before skills."
        ),
    ]


def _health(catalog: Catalog) -> list[str]:
    rest = catalog.ruleset.config["KAMI_REST_METABOLISM"]
    return [
        (
            f"A resting kami heals {_scaled(rest)} x (harmony + {rest[0]}) health "
            "an hour, before skills. A harvesting kami does not heal."
        ),
        (
            "feed_kami uses any item on your own kami: food on a living one that is off "
            "cooldown, a revive item on a dead one."
        ),
        f"revive_kami revives a dead kami for {ONYX_REVIVE_SHARDS} Onyx Shards, from any room.",
        (
            "At 0 health a harvester is starving: its bounty stops growing, and it must be "
            "fed before it can collect or stop. It dies only if it is liquidated."
        ),
    ]


def _liquidation(catalog: Catalog) -> list[str]:
    config, paid = catalog.ruleset.config, ", always as MUSU" * catalog.ruleset.salvage_in_musu
    matchup = catalog.rules.attack_efficacy / 10 ** config["KAMI_LIQ_THRESHOLD"][3]
    return [
        (
            "liquidate_kami needs both kamis harvesting on the node of your room, the killer off "
            "cooldown and above 0 health, and the victim's health under the kill line."
        ),
        (
            "The kill line is a share of the victim's maximum health: "
            f"{_scaled(config['KAMI_LIQ_ANIMOSITY'])} x Phi(ln(killer's "
            "violence / victim's harmony)) x matchup, "
            "moved by skills. Phi is the standard normal distribution function."
        ),
        (
            "The matchup is of the killer's hand against the victim's "
            f"body: {matchup[Matchup.STRONG]:g} if it "
            f"wins, {matchup[Matchup.WEAK]:g} if it loses, {matchup[Matchup.SPECIAL]:g} if both "
            f"are normal, and else {matchup[Matchup.NEUTRAL]:g}. "
            "Eerie beats scrap, scrap beats insect, and insect beats eerie."
        ),
        (
            f"The victim dies, and its owner salvages a part of its bounty{paid}. Part of the rest joins the "
            "killer's bounty as spoils. The killer loses health as recoil, and its owner gets an Obol."
        ),
        (
            f"Before skills, salvage is {_share(catalog.rules.salvage)} of the victim's power, and spoils "
            f"are {_share(catalog.rules.spoils)} of the killer's power."
        ),
        f"cast_item uses an item on another player's harvester in your room, for {CAST_STAMINA} stamina.",
    ]


def _levels(catalog: Catalog) -> list[str]:
    config = catalog.ruleset.config
    growth = config["KAMI_LVL_REQ_MULT_BASE"]
    return [
        (
            f"level_up_kami needs a resting kami with {config['KAMI_LVL_REQ_BASE'][-1]} x "
            f"{growth[0] / 10 ** growth[1]:g}^(level - 1) XP, which it spends. Each level gives one "
            "skill point."
        ),
        (
            "upgrade_skill spends a resting kami's points. A skill of tier 0, 1, 2 and "
            f"so on needs {', '.join(map(str, config['KAMI_TREE_REQ']))} points in its "
            "tree."
        ),
        "skill_respec gives a resting kami all of its points back, for a Respec Potion.",
        "equip_item has a resting kami wear one item of equipment, and unequip_item takes it back.",
        (
            "Bonuses of skills and items: a stat shift adds points to that stat, and a cooldown shift adds "
            "seconds. An intensity boost adds to the multiplier of intensity. All others are in thousandths."
        ),
        (
            "A bounty boost raises a whole harvest, and a fertility boost "
            "the efficacy of a body or hand that "
            "matches the node. A strain boost changes the health lost, and a metabolism boost the healing. "
            "A threshold shift moves the kill line by a share of maximum health, and a threshold ratio "
            "changes a favourable matchup. Atk is for the killer, and def for the victim."
        ),
    ]


def _quests() -> list[str]:
    return [
        (
            "accept_quest needs the quest's requirements, and complete_quest its objectives. An "
            "objective that counts deeds counts from the acceptance. drop_quest forgets the progress."
        ),
        (
            "For complete_quest, all of the account's kamis count together. Harvest time counts when a kami "
            "stops, in that moment's phase of the day, and not if it is killed."
        ),
        "An objective that asks for items to be burned is met with burn_items, which destroys them.",
    ]


def _loot() -> list[str]:
    return [
        (
            "scavenge_claim turns the points of a node into rolls, and makes a commit. "
            "droptable_reveal rolls a commit, from the next block on and within "
            f"{REVEAL_BLOCKS} blocks of about two seconds; after that it is lost."
        ),
        "scavenge_claim_and_reveal does both at once.",
        "A loot box makes a commit when use_account_item opens it, and droptable_reveal rolls that too.",
        "craft_item takes a recipe's inputs and stamina, and gives its outputs.",
    ]


def _getting_kamis(catalog: Catalog) -> list[str]:
    terms = catalog.ruleset.terms
    return [
        (
            "newbie_vendor_buy sells one of the kamis on display to an account that is under a day old, "
            f"once, for at least {terms.vendor_least_wei / 1e18:g} ETH from the owner's wallet. The display "
            f"changes every {duration(terms.vendor_cycle_s)}. The kami is soulbound for "
            f"{SOULBOUND_S // DAY_S} days: it cannot be sold, given away, rerolled or sacrificed."
        ),
        (
            "buy_kami buys kamis that other players have listed on the market, with the owner's ETH. "
            "list_kami offers a resting kami of yours, and cancel_kami_listing takes it back. A listed kami "
            "wears nothing and cannot play. A sale pays the owner's wallet without notice, less about "
            f"{FEE_PER_MILLE / 10:g}%. A bought kami has a cooldown of {NEW_OWNER_COOLDOWN_S} seconds."
        ),
        (
            "auction_buy sells Gacha Tickets. gacha_use spends them on random kamis. Its commits must be "
            f"revealed within {REVEAL_BLOCKS} blocks, with gacha_reveal if its answer does not show them so."
        ),
        "gacha_reroll trades resting kamis for random ones, at a Reroll Ticket each.",
        "sacrifice_kami destroys a kami for ever, for one random item of equipment.",
        f"name_kami needs the kami in room {NAMING_ROOM}, and takes a Holy Dust.",
    ]


def _money(catalog: Catalog) -> list[str]:
    terms = catalog.ruleset.terms
    return [
        (
            "If you have no account yet: create_operator_wallet makes the operator, fund_operator sends it "
            "ETH from the owner, and register_account opens the account, in room 1 and with no kami."
        ),
        (
            "Each transaction's gas is paid in ETH by its signer: the operator for daily play, "
            "and the owner for what moves value. A batch costs less gas than its entries would "
            "one by one. A call that is refused before it is sent costs none."
        ),
        (
            "listing_buy needs the account in the shopkeeper's room. A "
            "shop's prices rise with what it sells and fall with time."
        ),
        (
            "pool_swap trades at the ratio of the pool's reserves, less its fee, and moves "
            f"the price. An output of 0 is refused. One Ether Shard is {SHARD_WEI} wei."
        ),
        (
            "portal_withdraw and portal_withdraw_to_operator turn shards into a receipt, "
            f"less a tax of {terms.export_tax[0]} shard and {terms.export_tax[1] / 100:g}%. "
            f"portal_claim pays it in ETH after {duration(terms.export_delay_s)}."
        ),
        (
            f"create_trade costs {terms.trade_creation_musu} MUSU, and one side must be MUSU. "
            "After another player's take_trade, complete_trade collects the payment. Outside room 66, each "
            f"step costs {terms.trade_delivery_musu} MUSU more."
        ),
        f"transfer_items gives items to another account, for {TRANSFER_FEE_MUSU} MUSU for each kind.",
    ]


def rules_by_topic(catalog: Catalog, tools: Tools = None) -> dict[str, list[str]]:
    """Without the topics of which nothing is left."""
    topics = {
        "movement": _movement(catalog),
        "harvesting": _harvesting(catalog),
        "health": _health(catalog),
        "liquidation": _liquidation(catalog),
        "levels": _levels(catalog),
        "quests": _quests(),
        "loot": _loot(),
        "getting-kamis": _getting_kamis(catalog),
        "money": _money(catalog),
    }
    kept = {
        topic: [line for line in lines if has(tools, *_TOOL.findall(line))] for topic, lines in topics.items()
    }
    return {topic: lines for topic, lines in kept.items() if lines}
