"""The game's rules in words, with a ruleset's figures. Each line is a whole rule."""

from kamigym.engine.commits import REVEAL_BLOCKS
from kamigym.engine.conditions import PHASE_S
from kamigym.games.durations import duration
from kamigym.units import SHARD_WEI
from kamigym.world.rules.catalog import Catalog

ORIENTATION = (
    "You own an account that stands in one room, and creatures called kamis. A resting kami can harvest on "
    "the node of your room: its bounty grows and its health falls until you collect or stop, which pays the "
    "bounty to you as MUSU and to the kami as XP. Other players on the node can kill a weak harvester. "
    "Resting and food restore health. With enough XP a resting kami can gain a level and a skill point. "
    "Quests are accepted, fulfilled and then completed. Every transaction costs gas, in ETH. MUSU becomes "
    "ETH by a swap for Ether Shards and a withdrawal through the portal."
)


def _scaled(slots: tuple[int, ...]) -> str:
    return f"{slots[2] / 10 ** slots[3]:g}"


def _movement(catalog: Catalog) -> list[str]:
    stamina = catalog.ruleset.config["ACCOUNT_STAMINA"]
    return [
        (
            f"move_to_room goes through one exit, and costs {stamina[2]} stamina. "
            f"Stamina starts at {stamina[0]}, and a point comes back every {stamina[1]} "
            "seconds. use_account_item restores it with food meant for accounts."
        ),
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
            f"cooldown of {rules.cooldown_s} seconds, in which it can do nothing."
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
            "neither matches nor clashes."
        ),
        (
            f"Intensity is ({intensity[0]} x violence + minutes on the "
            f"node) x {intensity[6]} / {intensity[2]}, before skills."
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
            "cooldown, a revive item on a dead one. revive_kami takes Onyx Shards instead."
        ),
        (
            "At 0 health a harvester is starving: its bounty stops growing, and it must be "
            "fed before it can collect or stop. It dies only if it is liquidated."
        ),
    ]


def _liquidation(catalog: Catalog) -> list[str]:
    config, paid = catalog.ruleset.config, ", always as MUSU" * catalog.ruleset.salvage_in_musu
    return [
        (
            "liquidate_kami needs both kamis harvesting on the node of your room, the killer off "
            "cooldown and above 0 health, and the victim's health under the kill line."
        ),
        (
            "The kill line is a share of the victim's maximum health: up to "
            f"{_scaled(config['KAMI_LIQ_ANIMOSITY'])} as the killer's violence outweighs the victim's "
            "harmony, times the matchup of the killer's hand against the victim's body, and moved by "
            "skills. Eerie beats scrap, scrap beats insect, and insect beats eerie."
        ),
        (
            f"The victim dies, and its owner salvages a part of its bounty{paid}. Part of the rest joins the "
            "killer's bounty as spoils. The killer loses health as recoil, and its owner gets an Obol."
        ),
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
            "tree. Skills, equipment and their changes need the kami to rest."
        ),
    ]


def _quests() -> list[str]:
    return [
        (
            "accept_quest needs the quest's requirements, and complete_quest its objectives. An "
            "objective that counts deeds counts from the acceptance. drop_quest forgets the progress."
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
        "craft_item takes a recipe's inputs and stamina, and gives its outputs.",
    ]


def _getting_kamis(catalog: Catalog) -> list[str]:
    terms = catalog.ruleset.terms
    return [
        (
            "newbie_vendor_buy sells one of the kamis on display to an account that is under a day old, "
            f"once, for at least {terms.vendor_least_wei} wei of the owner's ETH, sent as value_wei."
        ),
        (
            "auction_buy sells Gacha Tickets. gacha_use spends them and makes commits, and "
            f"gacha_reveal turns those into kamis within {REVEAL_BLOCKS} blocks."
        ),
    ]


def _money(catalog: Catalog) -> list[str]:
    terms = catalog.ruleset.terms
    return [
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
            "After another player's take_trade, complete_trade collects the payment."
        ),
    ]


def rules_by_topic(catalog: Catalog) -> dict[str, list[str]]:
    return {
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
