import re
import runpy
from pathlib import Path

import pytest

from kamigym.bench.manifest import Manifest, load_manifest
from kamigym.transactions import StartHarvest
from kamigym.world.scenario import Rivals, Scenario, load_scenario
from tests.support import scenario_file

ROOT = Path(__file__).parent.parent
PAGES = {
    path.name: path.read_text(encoding="utf-8") for path in [ROOT / "README.md", *ROOT.glob("docs/*.md")]
}


def blocks(text, language):
    return re.findall(rf"(?s)```{language}\n(.*?)```", text)


@pytest.mark.parametrize(
    "code",
    [code for text in PAGES.values() for code in blocks(text, "python")],
    ids=lambda code: str(len(code)),
)
def test_every_python_example_runs(code):
    exec(code, {})


def test_the_live_examples_run_on_a_devnet(net, monkeypatch):
    monkeypatch.setenv("KAMIGYM_RPC_URL", net.url)
    play, stop = blocks(PAGES["live.md"], "py")
    net.play(0, StartHarvest(10, net.node))
    net.pass_time(600)
    exec(stop, {})
    assert net.nonce() == 2
    exec(play, {})
    assert net.nonce() > 2


def test_the_example_scenario_shows_the_defaults(tmp_path):
    (text,) = blocks(PAGES["scenarios.md"], "toml")
    assert load_scenario(scenario_file(tmp_path, text)) == Scenario(rivals=(Rivals(),))


def test_the_example_manifest_shows_the_defaults(tmp_path):
    (text,) = blocks(PAGES["experiments.md"], "toml")
    assert load_manifest(scenario_file(tmp_path, text)) == Manifest(arms=[{"name": "mine"}])


def test_generated_tables_are_current():
    regenerated = runpy.run_path(str(ROOT / "scripts" / "write_doc_tables.py"))["regenerated"]
    assert [name for name, text in PAGES.items() if regenerated(text) != text] == []
