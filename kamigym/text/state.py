"""An agent's situation as text. It has what any player can read from the chain, and no horizon."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from kamigym.engine.commits import REVEAL_BLOCKS
from kamigym.engine.vitals import projected
from kamigym.envs.player import Player
from kamigym.games.durations import duration
from kamigym.meter.statement import Statement
from kamigym.spaces.layouts import in_units
from kamigym.text.reference import reference_of
from kamigym.text.words import label, listed, plain, quoted
from kamigym.transactions.account import BLOCK_S
from kamigym.units import SHARD_WEI
from kamigym.world.rules.codes import NONE, Affinity, State
from kamigym.world.rules.ruleset import ETHER_SHARD, MUSU
from kamigym.world.state.core_rows import from_name, from_words
from kamigym.world.state.full_rows import CommitKind, TradeState
from kamigym.world.state.offchain import BOARD_SLOTS
from kamigym.world.state.world import World

_MOST_KAMIS = 60
_PHASES = "daylight", "evenfall", "moonside"


def eth(wei: int) -> str:
    return f"{wei / 1e18:.8f}"


def statement_text(statement: Statement) -> str:
    terms = ("seed", "earnings", "gas", "inference", "rent", "transfers")
    return (
        f"Statement in ETH: balance {eth(statement.balance_wei)} = "
        + "seed {} + earnings {} - gas {} - inference {} - rent {} + transfers {}. ".format(
            *(eth(getattr(statement, f"{term}_wei")) for term in terms)
        )
        + f"Earnings are {eth(statement.realised_earnings_wei)} realised "
        f"and {eth(statement.marked_earnings_wei)} marked to "
        f"the pool. Spendable {eth(statement.spendable_wei)}; a session "
        f"needs {eth(statement.session_floor_wei)} for gas. "
        f"Quests completed: {statement.quests}."
    )


def kami_name(world: World, row: int) -> str:
    extras = world.kami_extras[row]
    return from_name({"words": extras["name_words"], "size_bytes": extras["name_bytes"]})


def own_kamis(player: Player) -> list[int]:
    """Rows, by index."""
    rows = np.flatnonzero(player.world.kamis["owner"] == player.row)
    return list(rows[player.world.kamis["index"][rows].argsort()].tolist())


def kami_line(player: Player, row: int) -> str:
    world = player.world
    kami, (health, bounty) = world.kamis[row], projected(world, player.catalog.rules, row)
    activity = State(kami["state"]).name.lower()
    if kami["state"] == State.HARVESTING:
        activity = f"{'harvesting' if health else 'starving'} on node {kami['node']}, bounty {bounty}"
    cooldown_s = int(kami["ready_at"]) - player.now
    return (
        f"- kami {kami['index']} {quoted(kami_name(world, row))}: {activity}, health "
        f"{health}/{kami['max_health']}"
        + f", cooldown {cooldown_s} s" * (cooldown_s > 0)
        + (
            f", level {kami['level']}, power {kami['power']}, violence "
            f"{kami['violence']}, harmony {kami['harmony']}, "
        )
        + f"body {Affinity(kami['body']).name.lower()}, hand {Affinity(kami['hand']).name.lower()}"
    )


class Situation:
    def __init__(self, player: Player) -> None:
        self._player, self._world, self._rules = player, player.world, player.catalog.rules
        self._reference, self._units = reference_of(player.published), in_units(player.sight()[0])
        self._words, self._view = self._reference.words, player.world.views[player.row]

    def text(self) -> str:
        is_full = "quests" in self._player.setup.layout.sections
        parts = [self._account(), self._party(), self._neighbours(), self._markets()]
        parts += [self._quests(), self._offers_and_claims()] * is_full
        return "\n".join(
            [statement_text(self._player.statement()), *(line for part in parts for line in part)]
        )

    def _account(self) -> Iterator[str]:
        account, features = self._world.accounts[self._player.row], self._units["account"][0]
        ledger = self._world.ledgers[self._player.row]
        phase = next(name for name in _PHASES if features[name])
        yield (
            f"Account {quoted(from_name(account['name']))}: {duration(self._player.statement().elapsed_s)} "
            f"since the start, {phase}. Stamina {features['stamina']:.0f}, XP {account['xp']}. ETH: "
            f"operator {eth(ledger['operator_wei'])}, owner {eth(ledger['owner_wei'])}."
        )
        yield self.whereabouts()
        held = zip(self._words.items, self._world.inventory[self._player.row].tolist(), strict=True)
        yield (
            "Inventory: "
            f"{self._words.lots((item, amount) for item, amount in held if amount > 0) or 'empty'}."
        )

    def whereabouts(self) -> str:
        room = int(self._world.accounts[self._player.row]["room"])
        node = self._words.nodes.get(room)
        here = f"node {node.index}, {label(node.affinity)}" if node else "no node"
        if node and self._world.drift["hides"]:
            multiplier = (
                self._world.rich_multiplier / node.multiplier if node.index == self._world.rich_node else 1
            )
            here += f", which now yields {multiplier:.2f} times what is published"
        return (
            f"You are in {self._words.room(room)}, {here}. Exits: "
            f"{listed(map(self._words.room, self._reference.doors(room)))}."
        )

    def _party(self) -> Iterator[str]:
        rows, costs = own_kamis(self._player), self._rules.levels["cost_xp"]
        lines = dict(self._view["party"][: self._view["party_size"]][["kami", "kill_line"]].tolist())
        yield f"Your kamis: {len(rows)}" + f", of which the first {_MOST_KAMIS} follow" * (
            len(rows) > _MOST_KAMIS
        )
        if self._view["herd_key"]:
            yield self._herd()
            others = sorted((row for row in rows if row not in lines), key=self._urgency)
            rows = [*lines, *others]
        for row in rows[:_MOST_KAMIS]:
            kami, worn = self._world.kamis[row], self._world.kami_extras[row]["worn"]
            yield (
                f"{kami_line(self._player, row)}, XP "
                f"{kami['xp']}/{costs[min(kami['level'], len(costs) - 1)]}, skill "
                f"points {kami['skill_points']}"
                + f", a rival on its node can kill it under {lines.get(row)} health" * bool(lines.get(row))
                + f", wears {self._item(worn)}" * bool(worn != NONE)
            )

    def _urgency(self, row: int) -> tuple[bool, float]:
        kami = self._world.kamis[row]
        health = projected(self._world, self._rules, row)[0] / max(int(kami["max_health"]), 1)
        return (True, -health) if kami["state"] == State.RESTING else (False, health)

    def _herd(self) -> str:
        totals, herd = self._units["totals"][0], self._units["herd"][0]
        return (
            f"In all: {totals['harvesting']:.0f} harvesting ({herd['endangered']:.0f} near or under their "
            f"kill lines, {totals['starving']:.0f} starving, {totals['away']:.0f} in other rooms), "
            f"{totals['resting']:.0f} resting ({herd['rested']:.0f} rested), {totals['dead']:.0f} dead. "
            "The ten that most need attention come first, and only they show a kill line."
        )

    def _item(self, row: Any) -> str:
        return self._words.item(int(self._rules.items["index"][row]))

    def _neighbours(self) -> Iterator[str]:
        rows = self._view["rivals"]["kami"][: self._view["rival_count"]].tolist()
        yield "Other players' kamis on this node" + (", the weakest first:" if rows else ": none")
        yield from (kami_line(self._player, row) for row in rows)

    def _markets(self) -> Iterator[str]:
        if self._rules.cash_pool != NONE:
            reserves = self._world.pools[self._rules.cash_pool]["reserves"].tolist()
            yield f"Pool: {self._words.lots(zip((MUSU, ETHER_SHARD), reserves, strict=True))}."
        npc = self._rules.rooms[self._world.accounts[self._player.row]["room"]]["nearest_shop"]
        if npc != NONE:
            shop = self._rules.npcs[npc]
            goods = zip(
                self._rules.listings["item"][slice(*shop["listings"].tolist())],
                self._units["prices"],
                strict=False,
            )
            prices = listed(
                f"{self._item(item)} {offer['price']:.0f}" for item, offer in goods if offer["price"]
            )
            is_listed = self._world.drift["hides"] and not self._units["account"][0]["at_shop"]
            kind = "List prices" if is_listed else "Prices"
            yield f"Nearest shop: npc {npc} in room {shop['room']}. {kind}: {prices}."

    def _quests(self) -> Iterator[str]:
        objectives = self._units["objectives"].reshape(BOARD_SLOTS["quests"], -1)
        yield "Quests:"
        for seen, steps in zip(self._units["quests"], objectives, strict=True):
            if quest := self._words.quests.get(round(float(seen["quest"]))):
                tasks = [*map(self._words.condition, quest.objectives)]
                for number, step in enumerate(steps[: len(tasks) if seen["open"] else 0]):
                    tasks[number] += f" ({step['left']:.0f} left)" if step["left"] else " (done)"
                state = "open" if seen["open"] else "can be accepted"
                yield f"- quest {quest.index} {plain(quest.name)}: {state}. Objectives: {listed(tasks)}."

    def _offers_and_claims(self) -> Iterator[str]:
        world, row, standing = self._world, self._player.row, self._units["standing"][0]
        board = world.boards[row]
        if standing["newcomer"]:
            yield (
                f"The newcomer vendor asks {int(np.ceil(standing['vendor_price'])) * SHARD_WEI} wei at "
                "most, for one of:"
            )
            yield from (kami_line(self._player, kami) for kami in board["display"].tolist() if kami != NONE)
        if rolls := [
            f"{int(bar['rolls'])} on node {bar['node']:.0f}"
            for bar in self._units["scavenging"]
            if bar["rolls"] >= 1
        ]:
            yield f"Scavenge rolls to claim: {listed(rolls)}."
        lots = ((round(item), price) for item, price in self._units["auctions"].tolist() if item)
        yield f"Auctions: {listed(f'{self._words.item(item)} for {price:.0f}' for item, price in lots)}."
        for commit in world.commits[world.in_use("commits") & (world.commits["holder"] == row)]:
            left = int(commit["block"]) + REVEAL_BLOCKS + 1 - world.block_offset - world.now // BLOCK_S
            if left > 0:
                yield (
                    f"Commit {from_words(commit['id'])}: {label(CommitKind(commit['kind']).name)}, {left} "
                    "blocks left to reveal."
                )
        for trade in (world.trades[entry] for entry in (*board["offers"], *board["trades"]) if entry != NONE):
            wanted, offered = (
                f"{amount} {self._item(item)}"
                for item, amount in zip(trade["items"], trade["amounts"], strict=True)
            )
            whose = "yours" if trade["maker"] == row else "another player's"
            yield (
                f"Trade {from_words(trade['id'])}, {whose}, {label(TradeState(trade['state']).name)}: "
                f"offers {offered} for {wanted}."
            )
        for receipt in (world.receipts[entry] for entry in board["receipts"] if entry != NONE):
            due = duration(int(receipt["due_at"]) - self._player.now)
            yield (
                f"Portal receipt {from_words(receipt['id'])}: {receipt['amount']} "
                f"{self._item(receipt['item'])}, due in {due}."
            )
