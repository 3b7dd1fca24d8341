import re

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


def test_the_readme_lists_every_page_and_example():
    wanted = {path.relative_to(ROOT).as_posix() for path in [*PAGES[1:], *ROOT.glob("examples/*.py")]}
    assert wanted - set(links(PAGES[0])) == set()


def test_the_pages_that_the_source_names_exist():
    folders = "kamigym", "examples", "benchmarks", "scripts"
    named = [
        (path.name, link)
        for path in (path for folder in folders for path in (ROOT / folder).rglob("*.py"))
        for link in re.findall(r"docs/[\w-]+\.md(?:#[\w-]+)?", path.read_text("utf-8"))
    ]
    assert named and [each for each in named if not leads_somewhere(PAGES[0], each[1])] == []
