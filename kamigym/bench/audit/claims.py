"""What a journal or a run says happened, and how that differs from the chain."""

import bisect
import contextlib
import json
import sqlite3
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from kamigym.bench.audit.evidence import AuditedTransaction, Evidence
from kamigym.bench.audit.tally import Tally
from kamigym.bench.folder import Run
from kamigym.bench.results import LifeRecord, read_outcomes
from kamigym.chain.account.books import Saved
from kamigym.chain.activity import Span, kept
from kamigym.chain.rpc.client import number
from kamigym.chain.rpc.target import checked_address
from kamigym.chain.sending.journal import Journal
from kamigym.ecs import ids
from kamigym.errors import ConfigError, printable
from kamigym.text.verbs import to_tool_call
from kamigym.transactions import Swap
from kamigym.transactions.account import BLOCK_S
from kamigym.units import SHARD_WEI
from kamigym.world.scenarios.scenario import MAX_WALLET_WEI

_NEW_JOURNAL_S = 10  # an older one has its own idea of which bounty was there at the start
_LANDED = "success", "reverted"
_RECEIPT_NUMBERS = "blockNumber", "status", "gasUsed", "effectiveGasPrice"


@dataclass
class Claims:
    source: str
    account: str
    world: str
    entries: dict[str, dict[str, Any]]
    """By hash: the fields that the chain can confirm."""
    totals: dict[str, int]
    last_block: int
    first_block: int | None = None
    opened_at: int = 0
    contradictions: tuple[str, ...] = ()
    """What is wrong with it, whatever the chain says."""
    future_operator: str | None = None
    """Of an account that it knew before it was registered."""

    @classmethod
    def of_journal(cls, path: Path) -> Self:
        if not path.is_file():
            raise ConfigError(f"There is no journal at {path}. Check the path.")
        with contextlib.closing(Journal.open(path, None, writing=False)) as journal:
            try:
                identity = journal.fact("identity")
                saved = Saved.parse(journal.fact("books"), str(path))
                rows, operator = journal.rows(), journal.fact("future operator")
                totals, account, world = _journal_totals(saved), identity["account"], identity["world"]
            except (sqlite3.Error, ValueError, KeyError, TypeError) as error:
                raise ConfigError(
                    f"The books of {path} cannot be read ({printable(str(error))}). Restore the file."
                ) from None
        entries = {str(row["hash"]): row for row in rows}
        return cls(
            "the journal",
            account,
            world,
            entries,
            totals,
            saved.block,
            None,
            saved.ledger.get("opened_at", 0),
            future_operator=checked_address(f"The operator in {path}", operator),
        )

    @classmethod
    def of_run(cls, folder: Path) -> Self:
        run = Run.load(folder)
        lives = [life for outcome in read_outcomes(run) for life in outcome.lives]
        if run.manifest.backend != "live" or not lives:
            raise ConfigError(
                f"No chain holds the run in {folder}. Only one that has "
                "played with the backend live can be audited."
            )
        (life,) = lives
        entries: dict[str, dict[str, Any]] = {
            event["tx_hash"]: {key: event[key] for key in ("status", "tool", "arguments") if key in event}
            for event in life.transactions
        }
        final = life.points[-1]
        transfers = "transfers_wei" if run.manifest.valuation == "realised" else "marked_transfers_wei"
        totals = {
            "gas_wei": final["gas"],
            "realised_earnings_wei": final["realised_earnings"],
            transfers: final["transfers"],
        }
        start = life.start
        operator = life.last.get("future_operator", start.get("future_operator"))
        if not final["transfers"] and start["statement"]["elapsed_s"] < _NEW_JOURNAL_S:
            totals["marked_earnings_wei"] = final["marked_earnings"]
        return cls(
            "the run",
            start["account"],
            start["world"],
            entries,
            totals,
            life.last["block"],
            start["block"] + 1,
            contradictions=tuple(_contradictions(life, run.manifest.valuation)),
            future_operator=checked_address(f"The operator in {folder}", operator),
        )

    def find_first_block(self, span: Span) -> int:
        """A journal keeps the time of its opening, not the block."""
        if self.first_block is None:
            blocks = range(span.first, min(self.last_block, span.last) + 1)

            def time_of(block: int) -> int:
                (header,) = kept(span.rpc, [("eth_getBlockByNumber", [hex(block), False])], f"block {block}")
                return number(header["timestamp"])

            later = bisect.bisect_right(blocks, self.opened_at - BLOCK_S, key=time_of)
            is_covered = later or span.first == 1 or time_of(span.first - 1) <= self.opened_at - BLOCK_S
            signed = [
                entry["signed_block"] + 1
                for entry in self.entries.values()
                if type(entry["signed_block"]) is int
            ]
            self.first_block = min([span.first + later if is_covered else 0, *signed])
        return self.first_block


def _contradictions(life: LifeRecord, valuation: str) -> Iterator[str]:
    final = life.points[-1]
    profit_wei = final["earnings"] - final["gas"] - final["inference"] - final["rent"]
    sums = {
        "earnings": final[f"{valuation}_earnings"],
        "profit": profit_wei,
        "balance": final["seed"] + profit_wei + final["transfers"],
    }
    for term, wei in sums.items():
        if final[term] != wei:
            yield f"The run's {term} is {final[term]}, and its other terms make it {wei}."
    if life.end and final["inference"] < min(life.billed, MAX_WALLET_WEI):
        yield f"The run's inference is {final['inference']}, and its own bills add up to {life.billed}."


def _journal_totals(saved: Saved) -> dict[str, int]:
    ledger, ether = saved.ledger, saved.ether
    gained_wei = (
        (ledger["shards"] - ledger["opening_shards"]) * SHARD_WEI + ledger.get("game_wei", 0) - ether.lost_wei
    )
    marked_wei = gained_wei + ledger["musu_value"] - ledger["opening_musu_value"] - ledger["marked_transfers"]
    has_musu_gifts = ledger["unsold_gifts"] or ledger["marked_transfers"] != ledger["realised_transfers"]
    return ({} if has_musu_gifts else {"marked_earnings_wei": marked_wei}) | {
        "gas_wei": ledger["gas"],
        "realised_earnings_wei": gained_wei - ledger["realised_transfers"],
        "transfers_wei": ledger["realised_transfers"] + ether.topped_up_wei,
    }


def _on_chain(evidence: Evidence, record: AuditedTransaction) -> dict[str, Any]:
    sent, transaction = record.sent, evidence.transaction_of(record.sent)
    tool, arguments = to_tool_call(transaction) if transaction else (None, None)
    return sent._asdict() | {
        "status": _LANDED[not record.succeeded],
        "signer": sent.sender,
        "system": evidence.activity.systems.get(sent.to),
        "fee_wei": evidence.span.network.fee_wei(record.receipt, sent.sender, sent.gas_limit),
        "action": transaction and repr(transaction),
        "tool": tool,
        "arguments": None if isinstance(transaction, Swap) else arguments,  # the env may have set its minimum
        "raw": sent.hash,
        "receipt": _essence(record.receipt),
    }


def _essence(receipt: dict[str, Any]) -> str:
    logs = [(log["topics"], log["data"]) for log in receipt["logs"]]
    numbers = ", ".join(f"{key} {number(receipt.get(key) or 0)}" for key in _RECEIPT_NUMBERS)
    return f"{numbers}, logs {ids.keccak(json.dumps(logs).encode()).hex()[:8]}"


def _as_claimed(entry: dict[str, Any]) -> dict[str, Any]:
    """With its long fields in the form that `_on_chain` has."""
    shortened = {
        "raw": lambda raw: f"0x{ids.keccak(bytes.fromhex(raw[2:])).hex()}",
        "receipt": lambda text: _essence(json.loads(text)),
    }
    claimed = dict(entry)
    for key in shortened.keys() & entry.keys():
        claimed[key] = "unreadable"
        with contextlib.suppress(Exception):
            claimed[key] = shortened[key](entry[key])
    return claimed


def _entry_differences(source: str, entry: dict[str, Any], actual: dict[str, Any]) -> Iterator[str]:
    for key, value in _as_claimed(entry).items():
        if actual.get(key) not in (None, value) and (key, value) != ("status", "unconfirmed"):
            ours, theirs = printable(str(value)), printable(str(actual[key]))
            yield f"{actual['hash']}: {key} is {ours} in {source}, and {theirs} on the chain."


def _transaction_differences(
    claims: Claims, evidence: Evidence, sent: dict[str, AuditedTransaction], is_whole: bool
) -> Iterator[str]:
    span, source = evidence.span, claims.source
    for tx_hash, record in sent.items():
        entry, actual, block = claims.entries.get(tx_hash), _on_chain(evidence, record), record.sent.block
        if entry:
            yield from _entry_differences(source, entry, actual)
        elif claims.find_first_block(span) <= block <= claims.last_block:
            action = actual["action"] or "no game action"
            yield f"{tx_hash} ({action}, block {block}) is on the chain, but not in {source}."
    for tx_hash, entry in claims.entries.items():
        is_due = is_whole or (type(entry.get("block")) is int and span.first <= entry["block"] <= span.last)
        if entry["status"] in _LANDED and tx_hash not in sent and is_due:
            yield f"{printable(tx_hash)} is in {source}, but not on the chain."


def differences(claims: Claims, evidence: Evidence, notes: list[str]) -> Iterator[str]:
    span, source = evidence.span, claims.source
    first, last = claims.find_first_block(span), claims.last_block
    sent = {record.sent.hash: record for record in evidence.records if record.sent.sender in evidence.wallets}
    is_whole = span.first <= first and last <= span.last
    yield from claims.contradictions
    if last > (head := number(span.rpc.ask("eth_blockNumber"))) + span.network.replica_lag_blocks:
        yield f"Block {last} is where {source} ends, and the chain has reached only block {head}."
    if first > last + 1:
        yield f"Block {first} is where {source} starts, which is after its end."
    yield from _transaction_differences(claims, evidence, sent, is_whole)
    if later := sum(sent[tx_hash].sent.block > last for tx_hash in sent.keys() - claims.entries.keys()):
        notes.append(f"The wallets sent {later} more transactions after block {last}, where {source} ends.")
    if not is_whole:
        notes.append(
            f"The range does not cover all of {source}, so transactions were compared, but not totals."
        )
        return
    totals, blocks = vars(Tally(evidence, first, last).totals), f"blocks {first} to {last}"
    for term, wei in claims.totals.items():
        if totals[term] not in (None, wei):
            yield f"{term} is {wei} in {source}, and {totals[term]} on the chain, over {blocks}."
