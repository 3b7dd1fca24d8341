"""Every block and command of the manual is run: here, in test_scripts.py or in tests/test_install.py."""

import pytest
from typer.main import get_command

from kamigym.bench.manifest import Manifest, load_manifest
from kamigym.cli import app
from kamigym.world.scenarios.groups import Rivals
from kamigym.world.scenarios.scenario import Scenario
from tests.docs.pages import PAGES, ROOT, SCRIPTS, commands, inline_code, snippets, snippets_in
from tests.docs.reader import Reader
from tests.support import scenario_file

FOLLOWED = {"python", "toml", "json", "ini", "text", "kamigym", "examples"}
RUN_ELSEWHERE = {"benchmarks", "scripts", "bootstrap.py", "pip", "npm"}


def without_a_rule(found):
    return [each.text for each in found if each.kind not in FOLLOWED | RUN_ELSEWHERE | {"name of a command"}]


def test_every_block_and_command_has_a_rule_that_runs_it():
    assert without_a_rule(each for page in PAGES for each in snippets(page)) == []


@pytest.mark.parametrize(
    "text",
    [
        "Then:\n\n    kamigym eval",
        "```\nkamigym eval\n```",
        "- a list\n  ```yaml\n  a: 1\n  ```",
        "```sh\nkamigym eval\nrm -r runs\n```",
        "| a |\n| - |\n| `python -m kamigym eval` |",
        "Run `viewer --logdir\nruns`.",
    ],
)
def test_a_block_or_command_with_no_rule_is_noticed(text):
    assert len(without_a_rule(snippets_in(text))) == 1


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if any(each.kind in FOLLOWED for each in snippets(page))],
    ids=lambda page: page.name,
)
def test_a_page_can_be_followed_from_top_to_bottom(page, tmp_path, monkeypatch, start_net):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    with Reader(monkeypatch, start_net) as reader:
        for snippet in snippets(page):
            if snippet.kind in FOLLOWED:
                print(snippet.text)
                reader.follow(snippet)


def test_every_command_of_kamigym_is_run_by_some_page_and_no_other_is_named():
    run, named = ({each.words[1] for each in commands(kind)} for kind in ("kamigym", "name of a command"))
    assert named <= run - {"--help"} == {command.name for command in app.registered_commands}


def test_every_flag_that_a_page_names_belongs_to_a_command():
    options = (option for each in get_command(app).commands.values() for option in each.params)
    known = {"--help", *(flag for option in options for flag in option.opts + option.secondary_opts)}
    scripts = "".join((ROOT / path).read_text("utf-8") for path in SCRIPTS.values())
    named = {text.split()[0] for page in PAGES for text in inline_code(page) if text.startswith("--")}
    assert named and {flag for flag in named - known if flag not in scripts} == set()


@pytest.mark.parametrize(
    ("page", "load", "defaults"),
    [
        ("scenarios.md", Scenario.load, Scenario(rivals=(Rivals(),))),
        ("experiments.md", load_manifest, Manifest(arms=[{"name": "mine"}])),
    ],
    ids=["scenario", "manifest"],
)
def test_the_example_of_a_file_shows_its_defaults(page, load, defaults, tmp_path):
    text = next(each.text for each in snippets(ROOT / "docs" / page) if each.language == "toml")
    assert load(scenario_file(tmp_path, text)) == defaults
