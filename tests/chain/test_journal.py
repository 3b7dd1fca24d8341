"""Journals that earlier releases wrote."""

import shutil
from pathlib import Path

import pytest

from kamigym.chain.account.books import Saved
from kamigym.chain.sending.journal import Journal

SAMPLES = Path(__file__).parent.parent / "samples"
IDENTITY = {
    "chain_id": 31337,
    "world": "0x4b414d4900000000000000000000000000000000",
    "account": "0x56d92167892266d1a118b7059e033f70ba9999c6",
}


@pytest.mark.parametrize("writing", [True, False])
def test_a_journal_of_format_1_opens_and_is_upgraded_only_for_writing(tmp_path, writing):
    path = Path(shutil.copy(SAMPLES / "journal-1.sqlite", tmp_path))
    Journal.open(path, IDENTITY, writing=writing).close()
    assert (path.read_bytes() != (SAMPLES / path.name).read_bytes()) == writing
    journal = Journal.open(path, IDENTITY, writing=writing)
    assert journal.paid_wei() == 0
    books, (entry,) = Saved.parse(journal.fact("books"), "the sample"), journal.unsettled()
    assert (books.ether.seed_wei, books.ledger["gas"]) == (2 * 10**16, journal.fees()[0])
    assert (entry.action[:5], journal.next_nonce(entry.signer), journal.spending()[1]) == ("Swap(", 3, 1400)
    journal.close()


def test_a_journal_of_format_2_opens(tmp_path):
    journal = Journal.open(Path(shutil.copy(SAMPLES / "journal-2.sqlite", tmp_path)), IDENTITY, writing=True)
    books = Saved.parse(journal.fact("books"), "the sample")
    assert (journal.paid_wei(), books.ledger["game_wei"], books.quests) == (4 * 10**15, -4 * 10**15, [1])
    assert [escrow.payout for escrow in books.escrows.values()] == [(103, 7)]
    journal.close()
