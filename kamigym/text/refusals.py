"""What a player is told beside the game's own words for a refusal, which are few and often cryptic."""

from collections.abc import Iterator
from typing import Any

from kamigym import transactions as tx
from kamigym.engine.refusals import Refusal
from kamigym.envs.player import Player
from kamigym.errors import ConfigError
from kamigym.games.durations import duration
from kamigym.text.changes import Holdings
from kamigym.text.reference import Reference
from kamigym.text.state import eth, kami_line
from kamigym.text.verbs import to_tool_call
from kamigym.transactions.arguments import Meaning
from kamigym.transactions.base import Signer, named
from kamigym.world.rules.codes import State
from kamigym.world.rules.ruleset import MUSU

_KAMIS = Meaning.KAMI, Meaning.HARVEST, Meaning.KAMI_INDEX
_KAMIS_SHOWN = 4


def check_in_sight(player: Player, transaction: tx.Transaction) -> None:
    """Where the world hides things, a refusal, or its remedy, would tell what a far kami is doing."""
    world = player.world
    if not world.drift["hides"] or isinstance(transaction, tx.BuyFirstKami):
        return
    node = player.catalog.rules.rooms[world.accounts[player.row]["room"]]["node"]
    for index in named(transaction, *_KAMIS):
        kami = world.kamis[max(row := world.kami_row(index), 0)]
        is_here = kami["state"] == State.HARVESTING and kami["node"] == node
        if row < 0 or not (is_here or kami["owner"] == player.row):
            raise ConfigError(f"Kami {index} is neither yours nor on this node, so you cannot see it.")


def time_lost(player: Player, info: dict[str, Any]) -> str:
    """A live chain's clock goes on whatever is called."""
    return f"The attempt took {info['elapsed']} s." * bool(info["elapsed"] and player.can_rewind)


def _wallet(player: Player, reference: Reference, refused: tx.Transaction) -> str:
    wallets, by_owner = player.wallets(), refused.spec.signer is Signer.OWNER
    needed_wei = player.fee_limit_wei(refused) + getattr(refused, "value_wei", 0)
    return (
        f"Your {'owner' if by_owner else 'operator'} wallet must hold "
        f"{eth(needed_wei)} ETH for it. The owner "
        f"has {eth(wallets.owner_wei)}, and the operator {eth(wallets.operator_wei)}."
        + " fund_operator moves ETH to the operator."
        * (not by_owner and reference.has("fund_operator"))
    )


def _stock(player: Player, reference: Reference, refused: tx.Transaction) -> str:
    items = [] if isinstance(refused, tx.Buy | tx.BuyAtAuction) else named(refused, Meaning.ITEM)
    held = Holdings.of(player).items
    lots = reference.words.lots((item, held.get(item, 0)) for item in dict.fromkeys([*items, MUSU]))
    return f"You hold too little of something that it costs. You have {lots}."


def facts_of_the_state(
    player: Player, reference: Reference, refused: tx.Transaction, reason: str
) -> Iterator[str]:
    world, account = player.world, player.world.accounts[player.row]
    if reason.startswith((Refusal.CANNOT_PREPAY.text, Refusal.CANNOT_PAY.text)):
        yield _wallet(player, reference, refused)
    if not account["registered"]:
        if refused.spec.system and not isinstance(refused, tx.Register):
            yield "You have no account yet." + " register_account opens one." * reference.has(
                "register_account"
            )
        return
    if reason == Refusal.NOT_ENOUGH.text:
        yield _stock(player, reference, refused)
    if reason in (Refusal.UNREACHABLE.text, Refusal.WRONG_ROOM.text, Refusal.SHOP_TOO_FAR.text):
        yield f"You are in {reference.words.room(int(account['room']))}."
    meanings = _KAMIS if isinstance(refused, tx.ListKami | tx.Sacrifice) else _KAMIS[:2]
    for row in map(world.kami_row, named(refused, *meanings)[:_KAMIS_SHOWN]):
        if row >= 0:
            bound_s = int(world.kami_extras[row]["bound_until"]) - player.now
            yield (
                kami_line(player, row).removeprefix("- ")
                + ", not yours" * bool(world.kamis[row]["owner"] != player.row)
                + f", bound to you for {duration(bound_s)} more"
                * (reason == Refusal.SOULBOUND.text and bound_s > 0)
                + "."
            )


def facts_of_the_rules(player: Player, reference: Reference, refused: tx.Transaction) -> Iterator[str]:
    """Only with the knowledge `pushed`: whether they help is what an experiment asks."""
    yield f"Rule: {reference.rule_for(to_tool_call(refused)[0])}"
    words = reference.words
    if isinstance(refused, tx.Move):
        yield f"Fact: {reference.room_facts(int(player.world.accounts[player.row]['room']))}"
    for quest in filter(None, map(words.quests.get, named(refused, Meaning.QUEST, Meaning.OWN_QUEST))):
        yield f"Fact: {words.quest_facts(quest)}"
