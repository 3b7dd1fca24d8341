import re
import tomllib

import pytest

from tests.docs.pages import PAGES, ROOT, anchors, links


def leads_somewhere(page, link):
    name, _, anchor = link.partition("#")
    target = page.parent / name if name else page
    return target.exists() and (not anchor or anchors(target).count(anchor) == 1)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_to_a_file_and_to_one_heading(page):
    own = [link for link in links(page) if not link.startswith("https://")]
    assert [link for link in own if not leads_somewhere(page, link)] == []


def test_the_overview_lists_every_page_and_example():
    wanted = {page.name for page in PAGES[1:]} | {
        f"../examples/{each.name}" for each in ROOT.glob("examples/*.py")
    }
    assert wanted - set(links(ROOT / "docs/index.md")) == {"index.md"}


def test_the_citation_and_the_changelog_have_the_version():
    version = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["version"]
    assert f"\nversion: {version}\n" in (ROOT / "CITATION.cff").read_text("utf-8")
    assert f"\n## {version}\n" in (ROOT / "CHANGELOG.md").read_text("utf-8")


def test_the_pages_that_the_source_names_exist():
    folders = "kamigym", "examples", "benchmarks", "scripts"
    named = [
        (path.name, link)
        for path in (path for folder in folders for path in (ROOT / folder).rglob("*.py"))
        for link in re.findall(r"docs/[\w-]+\.md(?:#[\w-]+)?", path.read_text("utf-8"))
    ]
    assert named and [each for each in named if not leads_somewhere(PAGES[0], each[1])] == []
