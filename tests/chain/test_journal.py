"""Journals that earlier releases wrote."""

import shutil
from pathlib import Path

from kamigym.chain.books import Saved
from kamigym.chain.journal import Journal

SAMPLE = Path(__file__).parent.parent / "samples" / "journal-1.sqlite"


def test_a_journal_of_format_1_opens(tmp_path):
    identity = {
        "chain_id": 31337,
        "world": "0x4b414d4900000000000000000000000000000000",
        "account": "0x56d92167892266d1a118b7059e033f70ba9999c6",
    }
    journal = Journal.open(Path(shutil.copy(SAMPLE, tmp_path)), identity, writing=True)
    books, (entry,) = Saved.parse(journal.fact("books"), "the sample"), journal.unsettled()
    assert (books.ether.seed_wei, books.ledger["gas"]) == (2 * 10**16, journal.fees()[0])
    assert (entry.action[:5], journal.next_nonce(entry.signer), journal.spending()[1]) == ("Swap(", 3, 1400)
    journal.close()
