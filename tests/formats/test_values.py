"""A whole file with one wrong value. Compiled code would take any of these indices as it comes."""

import math

import numpy as np
import pytest

from kamigym import ConfigError
from kamigym.bench.manifest import load_manifest
from kamigym.world.scenarios.scenario import Scenario
from tests.formats.table import FORMATS, SAMPLES

_KAMI = "players", "kamis", 0
_WRONG = [
    ("scenario", ("events", 0, "day"), math.nan, "finite"),
    ("scenario", ("rivals", 1, "feed_chance"), math.inf, "finite"),
    ("scenario", ("pool", "musu"), 2**1001, "1,000 bits"),
    ("manifest", ("days",), math.nan, "finite"),
    ("manifest", ("format",), "1", "bare number"),
    ("snapshot-2", ("players", "now"), math.nan, "finite"),
    ("snapshot-2", (*_KAMI, "stats", 2), [30_000, 30_000, 0, 0], "total of a kami's stat"),
    ("snapshot-2", ("players", "holders", 0, "account", "pool_shares"), {"-1": 1}, "pool_shares"),
    ("snapshot-2", ("ruleset", "items", 1, "index"), 1, "index 1 twice"),
    ("snapshot-2", ("ruleset", "config", "KAMI_LIQ_KARMA", 3), 2**31, "precision"),
    ("life", ("life.json", "clock", "hours"), math.nan, "finite"),
    ("life", ("life.json", "settings", "verbs"), "all", "Unknown verbs"),
    ("life", ("life.json", "ruleset", "traits", 0, "rarity"), 40, "rarity"),
    ("life", ("fair_price", 0), math.nan, "fair_price"),
    ("life", ("era", 0), 99, "era"),
    ("life", ("accounts.room", 0), 200, "accounts.room"),
    ("life", ("kamis.owner", 0), 5000, "kamis.owner"),
    ("life", ("kamis.node", 0), -2, "kamis.node"),
    ("life", ("kamis.next_owned", 0), 0, "list of an account's kamis"),
    ("life", ("kamis.violence", 0), -1, "kamis.violence"),
    ("life", ("minds.group", 0), 99, "minds.group"),
    ("life", ("minds.pace", 0), 0, "minds.pace"),
    ("life", ("wake_ups.mind", 0), 99, "wake_ups.mind"),
    ("life", ("wake_ups.at", 0), 0, "wake_ups.at"),
    ("life", ("ledgers.account", 0), 99, "first accounts"),
    ("life", ("entity_nonce", 0), -3, "entity_nonce"),
    ("life", ("kamis.index", 0), -1, "kamis.index"),
    ("life", ("gacha_size", 0), 99, "gacha_size"),
    ("recording", (1, "writes", 0, 1), -1, "256 bits"),
    ("genesis", (1, "entity"), math.nan, "256 bits"),
    ("journal-2", ("transactions", 0, "spent_wei"), -1, "transaction 1 is damaged"),
    ("journal-1", ("transactions", 2, "raw"), "0x00", "transaction 3 is damaged"),
    ("journal-1", ("facts", "identity", "chain_id"), 1, "belongs to"),
    ("checkpoint-1", ("clip",), math.nan, "finite"),
    ("checkpoint-1", ("layers",), 10**9, "lacks"),
    ("policy-1", ("std", 0), 0, "do not fit"),
    ("policy-2", ("kami_bias", 0), math.nan, "not finite"),
    ("learner", ("updates",), np.array(-1), "do not fit"),
    ("learner", ("kami_bias.exp_avg",), np.zeros(1), "do not fit"),
    ("run", ("manifest", "days"), math.inf, "finite"),
    ("telemetry", (0, "statement", "gas_wei"), math.nan, "Line 1 .*gas_wei"),
    ("telemetry", (1, "due_at"), 2**35, "before it is due"),
    ("telemetry", (2, "cost_usd"), "NaN", "cost_usd"),
    ("telemetry", (1, "event"), "session_end", "needs the key"),
    ("history", ("chain_id",), math.nan, "finite"),
]


@pytest.mark.parametrize(
    ("key", "place", "value", "words"), _WRONG, ids=[f"{key}-{words}" for key, *_, words in _WRONG]
)
def test_a_wrong_value_is_named(key, place, value, words, tmp_path):
    given = FORMATS[key].changed(tmp_path, place, value)
    with pytest.raises(ConfigError, match=words) as caught:
        FORMATS[key].use(given)
    assert given.name in str(caught.value)


@pytest.mark.parametrize("key", ["scenario", "manifest"])
@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("utf-16-be", "\n"), ("utf-8", "\r")]
)
def test_a_typed_file_means_the_same_however_it_is_saved(key, encoding, newline, tmp_path):
    load, sample = {"scenario": Scenario.load, "manifest": load_manifest}[key], SAMPLES / FORMATS[key].sample
    path = tmp_path / sample.name
    path.write_text(f"{sample.read_text()}# Café\n", encoding, newline=newline)
    assert load(path) == load(sample)


def test_text_in_a_code_page_is_not_guessed_at(tmp_path):
    (path := tmp_path / "manifest.toml").write_text('[[arms]]\nname = "Café"', "cp1252")
    with pytest.raises(ConfigError, match="Save it with the encoding UTF-8"):
        load_manifest(path)
