"""A live account's journal, for the site. It has the transactions and the latest books, and no world."""

import contextlib
import functools
import itertools
import json
from pathlib import Path
from types import SimpleNamespace

from kamigym.chain.account.books import Saved
from kamigym.chain.rpc import abi
from kamigym.chain.sending.journal import APPROVAL, KEEPER, REFUEL, WIND_UP, Journal
from kamigym.ecs import ids
from kamigym.meter import ledger as books
from kamigym.transactions import Liquidate, Move, Swap
from kamigym.transactions.calldata import from_calldata
from kamigym.units import DAY_S, MILLI_ETH_WEI, SHARD_WEI
from kamigym.viewer.data_files import Json, rounded, shown_text
from kamigym.viewer.entries import MILLI_ETH, curve_of, life_row, write_entry
from kamigym.viewer.life_pages import LifePages
from kamigym.viewer.onlooker import atlas_of
from kamigym.viewer.sessions import call_step
from kamigym.viewer.sources import Findings, SiteSource
from kamigym.world.rules.ruleset import ETHER_SHARD, RULESETS, bundled_ruleset
from kamigym.world.state.offchain import LEDGER

_PAUSE_S = 60
_SENDERS = {
    KEEPER: "The keeper sent it.",
    REFUEL: "It was sent to refuel.",
    WIND_UP: "It was sent to wind up.",
    APPROVAL: "It was sent for the next transaction.",
}
_NOTE = (
    "A journal keeps its transactions and only the latest books. So the curve is rebuilt from fees, payments "
    "and swaps, and only its last point has the rest, such as inference, the portal's tax and unsold MUSU. "
    "A session is a run of transactions with no pause of over a minute."
)


class _JournalReader:
    def __init__(self, journal: Journal, path: Path, pages: LifePages) -> None:
        self._pages, self._identity, stored = pages, journal.fact("identity"), journal.fact("books")
        self._saved = stored and Saved.parse(stored, f"The journal {path}")
        self._ledger = SimpleNamespace(
            **dict.fromkeys(LEDGER.names or (), 0) | (self._saved.ledger if stored else {})
        )
        self._rows = sorted(
            journal.rows(), key=lambda row: (row["signed_at"], row["block"] or 2**62, row["nonce"])
        )
        self._born_at = min([self._ledger.opened_at or 2**62, *(row["signed_at"] for row in self._rows[:1])])
        self._gas_wei = self._earnings_wei = self.age_s = 0
        self._shards = self._ledger.opening_shards
        self.profits: list[tuple[float, int]] = []

    def _add_point(self, unsold_wei: int = 0, inference_wei: int = 0) -> None:
        profit_wei = self._earnings_wei - self._gas_wei - inference_wei
        balance_wei, earnings_wei = self._ledger.seed + profit_wei, self._earnings_wei + unsold_wei
        amounts = {"balance": balance_wei, "marked": balance_wei + unsold_wei, "earnings": earnings_wei}
        self._pages.add_point(self.age_s, amounts | {"gas": self._gas_wei, "inference": inference_wei})
        self.profits.append((self.age_s / DAY_S, profit_wei))

    def _shards_after(self, receipt: str) -> int:
        own = ids.inventory(int(self._identity["account"], 16), ETHER_SHARD)
        changes = abi.decode_logs(
            json.loads(receipt)["logs"], self._identity["world"], {abi.component_id("value"): ""}
        )
        writes = [content for each in changes for _, entity, content in each.writes if entity == own]
        return int.from_bytes(writes[-1] or b"") if writes else self._shards

    def _step(self, row: Json) -> Json:
        self.age_s, status = row["signed_at"] - self._born_at, row["status"]
        self._gas_wei += row["fee_wei"] or 0
        tool, _, arguments = row["action"].partition("(")
        if status == "success":
            shards, self._shards = self._shards, self._shards_after(row["receipt"])
            if tool == Swap.__name__:
                self._earnings_wei += (self._shards - shards) * SHARD_WEI
            elif tool in ("BuyFirstKami", "BuyListedKamis"):
                self._earnings_wei -= row["paid_wei"]
            elif tool == Liquidate.__name__:
                self._pages.add_mark(self.age_s, "kill", shown_text(row["action"]))
            elif tool == Move.__name__:
                self._pages.add_room(from_calldata(row["system"], bytes.fromhex(row["calldata"][2:])).room)  # type: ignore[attr-defined]
        error = "" if status == "success" else shown_text(row["reason"] or f"Its status is {status}.")
        result = (
            "" if row["fee_wei"] is None else f"Block {row['block']}. Fee: {row['fee_wei'] / 1e18:.8f} ETH."
        )
        result = " ".join(filter(None, [result, _SENDERS.get(row["origin"])]))
        status = "unconfirmed" if status == "open" else status
        return call_step(
            tool, arguments.removesuffix(")"), status, error=error, result=result, hash=row["hash"]
        )

    def read(self) -> None:
        self._add_point()
        times = [row["signed_at"] for row in self._rows]
        starts = [n for n, at in enumerate(times) if not n or at - times[n - 1] > _PAUSE_S]
        for start, end in itertools.pairwise([*starts, len(times)]):
            steps = [*map(self._step, self._rows[start:end])]
            self._pages.add_session(times[start] - self._born_at, {"steps": steps})
            self._add_point()
        if self._saved:
            ledger = self._ledger
            self._earnings_wei = books.earnings_wei(ledger, False)
            self._gas_wei = max(ledger.gas, self._gas_wei)
            self._add_point(
                books.earnings_wei(ledger, True) - self._earnings_wei, ledger.inference + ledger.rent
            )


def _read(source: SiteSource, out: Path) -> Findings:
    pages = LifePages(out / "journal" / "life", MILLI_ETH_WEI)
    with contextlib.closing(Journal.open(source.path, None, writing=False)) as journal:
        if (identity := journal.fact("identity")) is None:
            return Findings([], [f"{source.name} is an empty journal. Play with it first."])
        reader = _JournalReader(journal, source.path, pages)
    reader.read()
    note = f"The account {identity['account']} on the chain {identity['chain_id']}."
    counts = pages.finish(why=_NOTE, atlas=atlas_of(bundled_ruleset(RULESETS[-1])))
    days, profits_wei = zip(*reader.profits, strict=True)
    life = life_row("life", 0, "unfinished", days[-1], rounded(profits_wei[-1], MILLI_ETH_WEI), **counts)
    board = {
        "id": source.slug,
        "title": f"Live journal {source.name}",
        "note": f"{note} Profit uses realised earnings.",
    }
    row = {
        "name": source.name,
        "player": "",
        "source": source.name,
        "board": board,
        "world": note,
        "unit": MILLI_ETH,
        "isFinished": False,
    }
    curve = curve_of(days, profits_wei, MILLI_ETH_WEI)
    return Findings(
        [write_entry(out / "journal", row, [life], curve, ["`kamigym audit` checks it against the chain."])]
    )


class JournalSource:
    def __init__(self, source: SiteSource, out: Path) -> None:
        self.tasks = [functools.partial(_read, source, out)]

    def findings(self, results: list[Findings]) -> Findings:
        return results[0]
